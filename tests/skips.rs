//! A skipped test shows in plain `cargo test` output, and fails where skips are forbidden.

use airlift_test_support::skip;
use std::process::{Command, Output};

#[test]
#[ignore = "the other tests here run it, in a process of its own"]
fn skipper() {
    skip("it has no driver");
}

/// Runs [`skipper`], with libtest capturing its output as usual.
fn run_skipper(no_skips: &str) -> Output {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "skipper"]).env("AIRLIFT_TEST_NO_SKIPS", no_skips);
    command.env_remove("RUST_TEST_NOCAPTURE").output().unwrap()
}

#[test]
fn a_skip_is_printed_with_the_name_of_its_test() {
    let output = run_skipper("0");
    assert!(output.status.success(), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "SKIPPED skipper: it has no driver\n");
}

#[test]
fn a_forbidden_skip_fails_its_test() {
    let output = run_skipper("1");
    assert!(!output.status.success(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("forbids skipping: it has no driver"), "{output:?}");
}
