//! `list`, `reflect`, and `translate` of one function.

use crate::{AIRLIFT, Outcome, Sandbox, storing, untranslatable};
use airlift_test_support::{Air, libraries, tools};
use serde_json::{Value, json};
use std::process::Command;

fn window() -> Sandbox {
    Sandbox::with(&[("window.metallib", libraries::library_with("metal-rs", "clear_rect_vertex"))])
}

#[test]
fn list_gives_each_stage_and_name() {
    let listing = window().succeed("list window.metallib");
    let rows: Vec<Vec<_>> = listing.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(rows.len() == 4 && rows.contains(&vec!["vertex", "triangle_vertex"]), "{listing}");
    assert!(rows.contains(&vec!["fragment", "clear_rect_fragment"]), "{listing}");
}

#[test]
fn reflect_gives_the_bindings_under_the_given_constants() {
    let sandbox = Sandbox::with(&[("add.air", libraries::function("mlx", "vv_Addfloat32").bitcode())]);
    let bindings = |flags| {
        let reflection: Value =
            serde_json::from_str(&sandbox.succeed(&format!("reflect add.air --entry vv_Addfloat32 {flags}"))).unwrap();
        assert_eq!(reflection["stage"], "kernel");
        reflection["bindings"].as_array().unwrap().iter().map(|it| it["binding"].clone()).collect::<Value>()
    };
    assert_eq!(bindings(""), json!([0, 1, 2]));
    assert_eq!(bindings("--constant 0x10004=0x4 --constant 0x10201=0"), json!([0, 31]));
}

#[test]
fn constants_and_the_threadgroup_size_are_baked_in_only_when_given() {
    let code = storing("k", "add i32 %n, 1000").function_constant(3, "uint", "n").assemble();
    let sandbox = Sandbox::with(&[("k.air", &code)]);
    let translate = |flags| {
        sandbox.succeed(&format!("translate k.air --entry k -o k.spv {flags}"));
        sandbox.spirv("k.spv")
    };
    let plain = translate("");
    assert!(plain.contains("\"k\"") && plain.contains(" 1000\n") && plain.contains("SpecId 65536"), "{plain}");
    let baked = translate("--constant 3=234 --threadgroup 8,4 --subgroup-size 8");
    assert!(baked.contains(" 1234\n") && !baked.contains("SpecId"), "{baked}");
    assert_eq!(translate("--constant n=0xEA --threadgroup 8,4,1 --subgroup-size 8"), baked);
    sandbox.assert_fails("translate k.air --entry k -o k.spv --constant 3=-1", 1, "\"uint\"");
    sandbox.assert_fails("translate k.air --entry k -o k.spv --constant 4=1", 1, "it declares 3 \"n\"");
}

#[test]
fn a_fragment_function_takes_its_locations_from_its_partner() {
    let vertex =
        Air::vertex("v").position_out().varying_out("user(a)", "float", "a").varying_out("user(b)", "float4", "b");
    let fragment =
        Air::fragment("f").varying_in("user(b)", "float4", "b").color_out(0, "float4").body("ret <4 x float> %b");
    let sandbox = Sandbox::with(&[
        ("v.air", &vertex.body("ret %out zeroinitializer").assemble()),
        ("f.air", &fragment.assemble()),
    ]);
    let location =
        |line| serde_json::from_str::<Value>(&sandbox.succeed(line)).unwrap()["varyings"][0]["location"].clone();
    assert_eq!(location("reflect f.air --entry f"), 0);
    assert_eq!(location("reflect f.air --entry f --partner v.air --partner-entry v"), 1);
    sandbox.assert_fails("reflect f.air --entry f --spirv-partner", 1, "user(locnN)");
    sandbox.assert_fails(
        "reflect f.air --entry f --partner f.air --partner-entry f",
        1,
        "name a vertex or mesh function",
    );
}

#[test]
fn the_flip_can_be_turned_off() {
    let sandbox = window();
    sandbox.succeed("translate window.metallib --entry triangle_vertex -o flipped.spv");
    sandbox.succeed("translate window.metallib --entry triangle_vertex -o plain.spv --no-flip-y");
    assert_ne!(sandbox.spirv("flipped.spv"), sandbox.spirv("plain.spv"));
}

#[test]
fn refused_input_gives_1_and_leaves_the_output_alone() {
    let files: [(_, &[u8]); 4] =
        [("bad.air", &untranslatable("bad")), ("source", b"#include <metal_stdlib>"), ("empty", b""), ("out", b"old")];
    let sandbox = Sandbox::with(&files);
    for (line, words) in [
        ("list absent", "No such file"),
        ("list .", "directory"),
        ("list empty", "an empty file"),
        ("list source", "xcrun metal"),
        ("translate bad.air --entry other -o out", "no function of this name"),
        ("translate bad.air --entry bad -o out", "air.no_such_thing"),
        ("translate bad.air --entry bad -o out --options source", "cannot read the options"),
    ] {
        sandbox.assert_fails(line, 1, words);
    }
    assert_eq!((sandbox.names_in(".").len(), std::fs::read(sandbox.path().join("out")).unwrap()), (4, b"old".into()));
}

#[test]
fn wrong_usage_gives_2() {
    let sandbox = Sandbox::with(&[]);
    for line in
        ["", "frobnicate", "run", "audit", "extract x", "translate x --all -o -", "translate x --all --entry k -o y"]
    {
        sandbox.assert_fails(line, 2, "");
    }
    for flag in [
        "--constant 3",
        "--constant 0x10005=9",
        "--constant 0x100FF=1",
        "--constant 0x10003=x",
        "--threadgroup 0",
        "--subgroup-size 24",
        "--partner x",
    ] {
        sandbox.assert_fails(&format!("translate x --entry k -o y {flag}"), 2, "");
    }
}

#[test]
fn output_may_be_a_pipe_or_a_link() {
    let sandbox = Sandbox::with(&[("k.air", &storing("k", "add i32 1, 2").assemble()), ("real", b"")]);
    assert!(sandbox.succeed("translate k.air --entry k -o /dev/stdout").starts_with("\x03\x02\x23\x07"));
    std::os::unix::fs::symlink("real", sandbox.path().join("link")).unwrap();
    sandbox.succeed("translate k.air --entry k -o link");
    assert!(sandbox.spirv("real").contains("GLCompute"));
}

#[test]
fn a_dash_is_stdout() {
    let sandbox = Sandbox::with(&[("k.air", &storing("k", "add i32 1, 2").assemble())]);
    for command in ["translate", "wrap"] {
        sandbox.succeed(&format!("{command} k.air -o k.spv"));
        let piped =
            tools::pipe(Command::new(AIRLIFT).current_dir(sandbox.path()).args([command, "k.air", "-o", "-"]), b"");
        assert_eq!(piped.unwrap(), sandbox.read("k.spv"));
    }
    assert_eq!(sandbox.names_in("."), ["k.air", "k.spv"]);
}

#[test]
fn only_a_library_of_several_functions_needs_an_entry() {
    let visible = Air::new("visible", "shade").body("ret void").assemble();
    let sandbox = Sandbox::with(&[("k.air", &storing("k", "add i32 1, 2").assemble()), ("visible.air", &visible)]);
    assert_eq!(sandbox.reflect("k.air")["name"], "k");
    sandbox.succeed("wrap k.air --as main -o k.spv");
    assert_eq!(sandbox.reflect("k.spv --entry main")["name"], "k");
    sandbox.assert_fails("reflect visible.air", 1, "no function that is a stage");
    for line in ["reflect window.metallib", "translate window.metallib -o x", "wrap window.metallib --as main -o x"] {
        window().assert_fails(line, 2, "has 4 functions; choose one, as in '--entry triangle_vertex'");
    }
}

#[test]
fn a_name_is_taken_as_it_is_and_as_it_is_listed() {
    let name = "it's a \"naïve\"\n\\ name";
    let code = storing(r"it's a \22naïve\22\0A\5C name", "add i32 1, 2").assemble();
    let sandbox = Sandbox::with(&[("k.air", &code)]);
    let json: Value = serde_json::from_str(&sandbox.succeed("list k.air --json")).unwrap();
    assert_eq!(json, json!({"version": 1, "functions": [{"name": name, "stage": "kernel"}]}));

    let listed = r#"it\'s a \"naïve\"\n\\ name"#;
    assert_eq!(sandbox.succeed("list k.air"), format!("kernel       {listed}\n"));
    for entry in [name, listed] {
        let arguments = ["reflect", "k.air", "--entry", entry];
        let outcome = Outcome::of(Command::new(AIRLIFT).current_dir(sandbox.path()).args(arguments));
        assert_eq!(serde_json::from_str::<Value>(&outcome.stdout).unwrap()["name"], name);
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = Sandbox::with(&[]).succeed("completions bash");
    let complete = |words: &str| {
        let request = format!(
            "COMP_WORDS=(airlift {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _airlift airlift ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        tools::pipe(&mut Command::new("bash"), (script.clone() + &request).as_bytes()).unwrap()
    };
    assert_eq!(complete("au"), b"audit\n");
    assert_eq!(complete("translate --threadg"), b"--threadgroup\n");
}
