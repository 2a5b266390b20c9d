//! `translate --all`.

use crate::{Sandbox, storing, untranslatable};
use airlift_test_support::libraries;

/// A metallib of kernels.
fn metallib(kernels: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let words = |words: &[usize]| words.iter().flat_map(|&word| (word as u64).to_le_bytes()).collect::<Vec<_>>();
    let mut table = (kernels.len() as u32).to_le_bytes().to_vec();
    let mut bitcode = Vec::<u8>::new();
    for (name, code) in kernels {
        table.extend([0; 4]);
        let name = format!("{name}\0").into_bytes();
        for (tag, content) in
            [("NAME", name), ("TYPE", vec![2]), ("OFFT", words(&[0, 0, bitcode.len()])), ("MDSZ", words(&[code.len()]))]
        {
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
    assert_eq!(sandbox.airlift("translate sdl.metallib --all -o new/out").stderr, "");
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
