//! `airlift translate --all` on MLX's library, with two threads beside one.

use airlift_test_support::timing::{compare, time};
use airlift_test_support::{libraries, tools};
use nix::sys::resource::{UsageWho, getrusage};
use std::process::Command;

fn main() {
    // A command's peak memory counts that of the process that starts it, so this one never reads the library.
    let library = &libraries::paths("mlx")[0];
    let on_threads = |count: &str| {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_airlift"));
        command.env("RAYON_NUM_THREADS", count).arg("translate").arg(library).args(["--all", "-o"]).arg(folder.path());
        time(|| tools::run(&mut command))
    };
    compare("translate --all on one thread, against two", 5, || on_threads("1"), || on_threads("2"));
    let peak = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() as f64 * 1024.0;
    println!("peak memory {:.0} MB, for a library of {} MB", peak / 1e6, library.metadata().unwrap().len() / 1_000_000);
}
