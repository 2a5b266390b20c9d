//! `--place`, `--convention`, `--binding` and `--push-constants`.

use crate::Sandbox;
use airlift::Options;
use airlift_test_support::containers::behind_moltenvk_word;
use airlift_test_support::libraries;
use serde_json::json;

const ADD: &str = "add.air --entry vv_Addfloat32";
const THREE_BUFFERS: &str = "--binding 0.4=storage_buffer --binding 1.0=storage_buffer --binding 2.0=uniform_buffer";

fn sandbox() -> Sandbox {
    let add = libraries::function("mlx", "vv_Addfloat32").bitcode();
    Sandbox::with(&[
        ("add.air", add),
        ("add.mvk", &behind_moltenvk_word(add)),
        ("vertex", libraries::library_with("sdl3", "FullscreenVert")),
        ("fragment", libraries::library_with("sdl3", "BlitFrom2D")),
    ])
}

/// Each binding in reflection, as `NAME SET.BINDING TYPE`.
fn bindings(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let reflection = sandbox.reflect(arguments);
    let bindings = reflection["bindings"].as_array().unwrap().iter();
    let lines = bindings.map(|it| format!("{} {}.{} {}", it["name"], it["set"], it["binding"], it["descriptor"]));
    lines.map(|line| line.replace('"', "")).collect()
}

#[test]
fn a_place_moves_one_argument_and_leaves_the_rest() {
    let sandbox = sandbox();
    let moved = bindings(&sandbox, &format!("{ADD} --place buffer0=2.1:uniform_buffer"));
    assert_eq!(moved, ["b 0.1 storage_buffer", "c 0.2 storage_buffer", "a 2.1 uniform_buffer"]);
    sandbox.assert_fails(&format!("reflect {ADD} --place buffer2=2.1:uniform_buffer"), 1, "\"c\"");

    let flags = "fragment --entry BlitFrom2D --place buffer0=push.16 \
                 --place texture0=0.1.2:combined_image_sampler --place sampler0=0.1.2";
    assert_eq!(sandbox.reflect(flags)["push_constants"][0]["offset"], 16);
    sandbox.succeed(&format!("translate {flags} -o out"));
    assert!(sandbox.spirv("out").contains("PushConstant"));
}

#[test]
fn a_convention_counts_off_the_given_layout() {
    let sandbox = sandbox();
    for convention in ["--convention sdl", "--constant 0x10005=2"] {
        let counted = bindings(&sandbox, &format!("{ADD} {convention} {THREE_BUFFERS}"));
        assert_eq!(counted, ["b 0.4 storage_buffer", "c 1.0 storage_buffer", "a 2.0 uniform_buffer"]);
    }
    sandbox.assert_fails(&format!("reflect {ADD} --convention sdl"), 1, "--binding");
}

#[test]
fn moltenvks_word_chooses_its_convention_if_there_is_a_layout() {
    let sandbox = sandbox();
    let layout = "--binding 3.3=uniform_buffer --binding 3.5=storage_buffer:2";
    assert_eq!(sandbox.reflect(&format!("add.mvk --entry vv_Addfloat32 {layout}"))["convention"], "moltenvk");
    assert_eq!(sandbox.reflect("add.mvk --entry vv_Addfloat32"), sandbox.reflect(ADD));
}

#[test]
fn a_convention_sets_the_flip_unless_a_flag_does() {
    let sandbox = sandbox();
    sandbox.succeed("wrap vertex --convention sdl -o wrapped");
    let translate = |arguments: &str| {
        sandbox.succeed(&format!("translate {arguments} --entry FullscreenVert -o out"));
        sandbox.read("out")
    };
    let flipped = translate("vertex");
    let plain = translate("vertex --no-flip-y");
    assert_ne!(flipped, plain);
    for arguments in ["vertex --convention wgpu", "vertex --constant 0x10005=2", "wrapped"] {
        assert_eq!(translate(arguments), plain, "{arguments}");
    }
    for arguments in ["vertex --convention sdl --flip-y", "wrapped --flip-y", "wrapped --convention moltenvk"] {
        assert_eq!(translate(arguments), flipped, "{arguments}");
    }
}

#[test]
fn a_partner_needs_no_layout() {
    let sandbox = Sandbox::with(&[("sdl", libraries::library_with("sdl3", "SDL_Solid_fragment"))]);
    sandbox.succeed("wrap sdl --convention sdl -o wrapped");
    let partner = "--partner wrapped --partner-entry SDL_Solid_vertex";
    let reflection =
        sandbox.reflect(&format!("wrapped --entry SDL_Solid_fragment --binding 3.0=uniform_buffer {partner}"));
    assert_eq!(reflection["bindings"][0]["set"], 3);
}

#[test]
fn flags_that_make_no_layout_are_wrong_usage() {
    let sandbox = Sandbox::with(&[]);
    for (flags, words) in [
        ("--place buffer0", "ARGUMENT=PLACE"),
        ("--place buffer31=0.0", "buffer30"),
        ("--place buffer0=1", "SET.BINDING"),
        ("--place buffer0=0.0:ubo", "uniform_buffer"),
        ("--place buffer0=push:16", "push.OFFSET"),
        ("--place buffer0=0.0 --place buffer0=0.1", "more than one"),
        ("--place buffer0=0.0:uniform_buffer --binding 0.0=sampler", "SAMPLER"),
        ("--binding 0=sampler", "SET.BINDING=TYPE"),
        ("--binding 0.0=sampler:x", "no count"),
        ("--binding 0.0=inline_uniform_block", "size in bytes"),
        ("--binding 0.0=sampler --binding 0.0=sampler:2", "differ"),
        ("--push-constants 64", "OFFSET:SIZE"),
        ("--push-constants 0:6", "multiples of 4"),
        ("--push-constants 4294967292:8", "4 GiB"),
        ("--convention metal", "moltenvk"),
        ("--flip-y --no-flip-y", "cannot be used with"),
    ] {
        sandbox.assert_fails(&format!("reflect absent --entry k {flags}"), 2, words);
    }
}

#[test]
fn options_of_a_later_version_are_refused() {
    let sandbox = sandbox();
    let line = format!("reflect {ADD} --options options.json");
    let mut options = serde_json::to_value(Options::default()).unwrap();
    let write = |options: &serde_json::Value| std::fs::write(sandbox.path().join("options.json"), options.to_string());
    write(&options).unwrap();
    sandbox.succeed(&line);
    for version in [2, 3] {
        options["version"] = json!(version);
        write(&options).unwrap();
        sandbox.succeed(&line);
    }
    write(&json!({"version": 4, "all": "else has changed"})).unwrap();
    sandbox.assert_fails(&line, 1, "version 4");
}
