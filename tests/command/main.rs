//! The `airlift` command.

mod all;
mod device;
mod emit;
mod layer;
mod layout;
mod linking;
mod one;
mod sdl;
mod search;
mod tessellation;
mod wrap;

use airlift_test_support::{Air, tools};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const AIRLIFT: &str = env!("CARGO_BIN_EXE_airlift");

/// A folder to run the command in.
struct Sandbox(TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }
}

impl Sandbox {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, bytes) in files {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        Self(folder)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    /// `line` is split at spaces.
    fn airlift(&self, line: &str) -> Outcome {
        Outcome::of(Command::new(AIRLIFT).current_dir(self.path()).args(line.split_whitespace()))
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let outcome = self.airlift(line);
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        outcome.stdout
    }

    #[track_caller]
    fn assert_fails(&self, line: &str, status: i32, words: &str) {
        let outcome = self.airlift(line);
        assert!(
            outcome.status == status && outcome.stderr.contains(words),
            "{line}: {} {}",
            outcome.status,
            outcome.stderr
        );
    }

    /// What `airlift reflect ARGUMENTS` prints.
    #[track_caller]
    fn reflect(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.succeed(&format!("reflect {arguments}"))).unwrap()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path().join(name)).unwrap()
    }

    /// Validates a SPIR-V file, and gives its text.
    #[track_caller]
    fn spirv(&self, name: &str) -> String {
        let path = self.path().join(name);
        tools::spirv_val(&bytemuck::pod_collect_to_vec(&std::fs::read(&path).unwrap())).unwrap();
        tools::run(Command::new("spirv-dis").arg(path))
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path().join(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

/// A kernel that stores the `i32` that `instruction` gives.
fn storing(name: &str, instruction: &str) -> Air {
    let kernel = Air::kernel(name).buffer(0, "result").globals("declare i32 @air.no_such_thing.i32()");
    kernel.body(&format!("%it = {instruction}\n store i32 %it, ptr addrspace(1) %result\n ret void"))
}

fn untranslatable(name: &str) -> Vec<u8> {
    storing(name, "call i32 @air.no_such_thing.i32()").assemble()
}
