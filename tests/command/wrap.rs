//! `wrap`, and the other commands on what it writes.

use crate::all::metallib;
use crate::{Sandbox, storing};
use airlift_test_support::containers::{behind_moltenvk_word, fat};
use airlift_test_support::libraries;

/// A kernel that stores 1000 plus its function constant 3.
fn adding(name: &str, constant: &str) -> Vec<u8> {
    storing(name, &format!("add i32 %{constant}, 1000")).function_constant(3, "uint", constant).assemble()
}

fn translate(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.succeed(&format!("translate {arguments} -o out"));
    sandbox.spirv("out")
}

#[test]
fn a_wrapped_files_constants_lie_under_the_flags() {
    let sandbox = Sandbox::with(&[("k.air", &adding("k", "n"))]);
    let outcome =
        sandbox.airlift("wrap k.air --entry k --as main --constant n=234 --threadgroup 8 --place buffer0=1.5 -o k.spv");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    sandbox.spirv("k.spv");

    let direct = translate(&sandbox, "k.air --entry k --constant n=234 --threadgroup 8 --place buffer0=1.5");
    assert!(direct.contains(" 1234\n") && direct.contains("Binding 5"), "{direct}");
    assert_eq!(translate(&sandbox, "k.spv --entry main"), direct);
    let overridden = translate(&sandbox, "k.air --entry k --constant n=1 --threadgroup 8 --place buffer0=2.0");
    assert_eq!(translate(&sandbox, "k.spv --entry k --constant 3=1 --place buffer0=2.0"), overridden);

    sandbox.succeed("wrap k.spv --constant n=1 --place buffer0=2.0 -o k.spv");
    assert_eq!(translate(&sandbox, "k.spv --entry main"), overridden);
}

#[test]
fn without_an_entry_a_constant_must_mean_one_thing() {
    let agreeing = metallib(&[("a", adding("a", "n")), ("b", adding("b", "n"))]);
    let differing = metallib(&[("a", adding("a", "n")), ("b", adding("b", "m"))]);
    let sandbox = Sandbox::with(&[("agreeing", &agreeing), ("differing", &differing)]);
    sandbox.succeed("wrap agreeing --constant n=234 -o wrapped");
    assert!(translate(&sandbox, "wrapped --entry b").contains(" 1234\n"));
    sandbox.assert_fails("wrap agreeing --constant m=1 -o wrapped", 1, "no function declares");
    sandbox.assert_fails("wrap differing --constant n=1 -o wrapped", 1, "--entry");
}

#[test]
fn of_a_large_library_only_the_entry_is_kept() {
    let sandbox = Sandbox::with(&[]);
    std::os::unix::fs::symlink(libraries::path_with("mlx", "vv_Addfloat32"), sandbox.path().join("mlx")).unwrap();
    let outcome = sandbox.airlift("wrap mlx --entry vv_Addfloat32 -o add.spv");
    assert!(outcome.status == 0 && outcome.stderr.contains("--threadgroup"), "{}", outcome.stderr);
    assert_eq!(sandbox.succeed("list add.spv"), "kernel       vv_Addfloat32\n");
}

#[test]
fn every_container_lists_and_translates_alike() {
    let library = libraries::library_with("metal-rs", "clear_rect_vertex");
    let files = [("plain", library), ("fat", &fat(&[b"other", library])), ("mvk", &behind_moltenvk_word(library))];
    let sandbox = Sandbox::with(&files);
    sandbox.succeed("wrap fat --entry triangle_vertex -o wrapped");
    let expected = translate(&sandbox, "plain --entry clear_rect_vertex");
    for name in ["fat", "mvk", "wrapped"] {
        assert_eq!(sandbox.succeed(&format!("list {name}")), sandbox.succeed("list plain"));
        assert_eq!(translate(&sandbox, &format!("{name} --entry clear_rect_vertex")), expected);
    }
}

#[test]
fn a_failure_leaves_the_output_alone() {
    let sandbox = Sandbox::with(&[("k.air", &adding("kernel", "n")), ("out", b"old")]);
    for (flags, status, words) in [
        ("--entry kernal", 1, "Did you mean \"kernel\"?"),
        ("--entry kernel --constant m=1", 1, "it declares"),
        ("--threadgroup 64,32", 1, "1024 threads"),
        ("--constant 0x10001=0", 1, "1024 threads"),
        ("--entry kernel --as=", 2, "--as"),
        ("--place buffer0=0.0:uniform_buffer", 2, "no type"),
    ] {
        sandbox.assert_fails(&format!("wrap k.air -o out {flags}"), status, words);
    }
    assert_eq!(sandbox.read("out"), b"old");
}
