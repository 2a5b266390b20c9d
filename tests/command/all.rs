//! `translate --all`.

use crate::{AIRLIFT, Sandbox, storing, untranslatable};
use airlift_test_support::{Air, libraries, tools};
use std::process::Command;

/// A metallib. A name that ends with `vertex` or `fragment` has that stage, and the rest are kernels.
pub fn metallib(functions: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let words = |words: &[usize]| words.iter().flat_map(|&word| (word as u64).to_le_bytes()).collect::<Vec<_>>();
    let mut table = (functions.len() as u32).to_le_bytes().to_vec();
    let mut bitcode = Vec::<u8>::new();
    for (name, code) in functions {
        table.extend([0; 4]);
        let stage = ["vertex", "fragment"].iter().position(|stage| name.ends_with(stage)).unwrap_or(2) as u8;
        let name = format!("{name}\0").into_bytes();
        for (tag, content) in [
            ("NAME", name),
            ("TYPE", vec![stage]),
            ("OFFT", words(&[0, 0, bitcode.len()])),
            ("MDSZ", words(&[code.len()])),
        ] {
            table.extend([tag.as_bytes(), &(content.len() as u16).to_le_bytes(), &content].concat());
        }
        table.extend(b"ENDT");
        bitcode.extend(code);
    }
    let start = 88 + table.len();
    let header = words(&[0, 0, start + bitcode.len(), 88, table.len(), 0, 0, 0, 0, start, bitcode.len()]);
    [b"MTLB", &header[4..], &table, &bitcode].concat()
}

fn good(name: &str) -> (&str, Vec<u8>) {
    (name, storing(name, "add i32 1, 2").assemble())
}

#[test]
fn each_function_gets_the_file_that_it_would_get_alone() {
    let sandbox = Sandbox::with(&[("sdl.metallib", libraries::library_with("sdl2", "SDL_Copy_fragment"))]);
    sandbox.succeed("translate sdl.metallib --all -o new/out");
    let names = sandbox.names_in("new/out");
    assert_eq!(names.len(), sandbox.succeed("list sdl.metallib").lines().count());
    for name in names {
        sandbox.succeed(&format!("translate sdl.metallib --entry {} -o alone", name.trim_end_matches(".spv")));
        assert_eq!(sandbox.spirv("alone"), sandbox.spirv(&format!("new/out/{name}")));
    }
}

#[test]
fn it_goes_on_past_failures_with_one_line_for_each() {
    let library = metallib(&[good("a"), ("bad", untranslatable("bad")), ("cut", vec![0; 8]), good("a"), good("z")]);
    let sandbox = Sandbox::with(&[("library", &library)]);
    let outcome = sandbox.airlift("translate library --all -o out --constant 9=1");
    assert_eq!((outcome.status, sandbox.names_in("out")), (1, vec!["a.spv".into(), "z.spv".into()]));
    let mut lines: Vec<_> = outcome.stderr.lines().map(|line| line.split(": ").nth(1).unwrap()).collect();
    lines.sort();
    assert_eq!(lines, ["3 of 5 functions were refused", "function \"a\"", "function \"bad\"", "function \"cut\""]);
}

#[test]
fn no_name_leaves_the_folder_or_takes_anothers_file() {
    let long = ["a", "b"].map(|end| "x".repeat(300) + end);
    let names = ["../x", "..%2Fx", "/x", "..", "new\nline", "é", "planted", &long[0], &long[1]];
    let sandbox = Sandbox::with(&[("library", &metallib(&names.map(good))), ("outside", b"untouched")]);
    std::fs::create_dir(sandbox.path().join("out")).unwrap();
    std::os::unix::fs::symlink("../outside", sandbox.path().join("out/planted.spv")).unwrap();
    sandbox.succeed("translate library --all -o out");
    assert_eq!(sandbox.names_in("."), ["library", "out", "outside"]);
    assert_eq!(
        (sandbox.names_in("out").len(), std::fs::read(sandbox.path().join("outside")).unwrap()),
        (names.len(), b"untouched".into())
    );
    assert_eq!(sandbox.succeed("list library").lines().count(), names.len());
}

#[test]
fn a_pair_whose_locations_disagree_is_warned_of_with_the_command_that_mends_it() {
    let sandbox = Sandbox::with(&[("it's.metallib", libraries::library_with("sdl3", "SDL_Solid_fragment"))]);
    let outcome = sandbox.airlift("translate it's.metallib --all -o out");
    let lines: Vec<&str> = outcome.stderr.lines().collect();
    assert_eq!(outcome.status, 0);
    assert!(
        lines[0].contains("\"SDL_Solid_vertex\" writes") && lines[0].contains("\"SDL_Solid_fragment\""),
        "{lines:?}"
    );

    let before = sandbox.spirv("out/SDL_Solid_fragment.spv");
    let script = format!("airlift() {{ \"$0\" \"$@\"; }}; {}", lines[1]);
    tools::run(Command::new("sh").args(["-c", &script, AIRLIFT]).current_dir(sandbox.path()));
    assert_ne!(sandbox.spirv("out/SDL_Solid_fragment.spv"), before);
}

#[test]
fn only_pairs_that_metal_would_link_are_warned_of_and_briefly() {
    let vertex = Air::vertex("vertex").position_out();
    let vertex = vertex.varying_out("user(a)", "float", "a").varying_out("user(b)", "float", "b");
    let vertex = ("vertex", vertex.body("ret %out zeroinitializer").assemble());
    let fragment = |name: &str, key: &str, type_name: &str, llvm_type: &str| {
        let function = Air::fragment(name).varying_in(key, type_name, "it").color_out(0, type_name);
        function.body(&format!("ret {llvm_type} %it")).assemble()
    };
    let warnings = |functions: &[(&str, Vec<u8>)]| {
        Sandbox::with(&[("library", &metallib(functions))]).airlift("translate library --all -o out").stderr
    };

    let harmless = [
        vertex.clone(),
        ("agreeing_fragment", fragment("agreeing_fragment", "user(a)", "float", "float")),
        ("other_name_fragment", fragment("other_name_fragment", "user(c)", "float", "float")),
        ("other_type_fragment", fragment("other_type_fragment", "user(b)", "float4", "<4 x float>")),
    ];
    assert_eq!(warnings(&harmless), "");

    let names: Vec<String> = (0..10).map(|number| format!("f{number}_fragment")).collect();
    let mut functions = vec![vertex];
    functions.extend(names.iter().map(|name| (name.as_str(), fragment(name, "user(b)", "float", "float"))));
    let text = warnings(&functions);
    assert!(text.contains("\"user(b)\" at location 1") && text.contains("need a --partner: 7"), "{text}");
    assert_eq!(text.lines().count(), 7);
}
