//! The outside programs that tests use. `scripts/setup.sh` installs them.

use crate::pack;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The root of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// What `command` prints for `input`, or its complaint.
pub fn pipe(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let output = command.stdin(file).output();
    let output = output.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}; run scripts/setup.sh"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if !output.status.success() {
        return Err(format!("{command:?}: {}\n{stderr}{stdout}", output.status));
    }
    Ok(output.stdout)
}

/// What `command` prints. It must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    String::from_utf8_lossy(&pipe(command, b"").unwrap_or_else(|complaint| panic!("{complaint}"))).into_owned()
}

fn llvm_as(program: &str, text: &str) -> Vec<u8> {
    let name = pack::bitcode_name((program, text));
    let place_in = |pack: PathBuf| pack.join("bitcode").join(&name);
    if let Some(path) = pack::filled().map(place_in) {
        return std::fs::read(path)
            .expect("the pack lacks this fixture: it was filled on a device that asked for others");
    }
    let bitcode = pipe(Command::new(program).args(["-o", "-"]), text.as_bytes());
    let bitcode = bitcode.unwrap_or_else(|error| panic!("{error}\n{text}"));
    if let Some(path) = pack::to_fill().map(place_in) {
        pack::keep(&path, &bitcode);
    }
    // The fuzzer starts from these too, since no real library has every intrinsic.
    if let Some(folder) = std::env::var_os("AIRLIFT_TEST_KEEP_BITCODE") {
        std::fs::write(Path::new(&folder).join(name), &bitcode).unwrap();
    }
    bitcode
}

/// Bitcode from LLVM text with opaque pointers.
pub fn assemble(text: &str) -> Vec<u8> {
    llvm_as("llvm-as-19", text)
}

/// Bitcode from LLVM text with typed pointers, which Apple's compiler writes.
pub fn assemble_typed(text: &str) -> Vec<u8> {
    llvm_as("llvm-as-14", text)
}

/// SPIR-V from GLSL. `stage` is `comp`, `vert`, `frag`, `mesh` and so on.
pub fn glsl(stage: &str, source: &str) -> Vec<u8> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new("glslangValidator");
    command.args(["--target-env", "vulkan1.2", "--stdin", "-S", stage, "-o"]).arg(output.path());
    pipe(&mut command, source.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    std::fs::read(output.path()).unwrap()
}

/// `spirv-val`'s verdict for Vulkan 1.3.
pub fn spirv_val(words: &[u32]) -> Result<(), String> {
    pipe(Command::new("spirv-val").args(["--target-env", "vulkan1.3", "-"]), bytemuck::cast_slice(words)).map(drop)
}

/// What `airlift wrap` makes of `code` and `constants`, with its function `entry` as `main`.
pub fn wrap(code: &[u8], entry: &str, constants: &airlift::Constants) -> Vec<u8> {
    let mut wrapping = airlift::Wrapping::default();
    wrapping.alias = Some(airlift::Alias { name: "main".into(), function: entry.into() });
    wrapping.constants = constants.clone();
    airlift::wrap(code, &wrapping).unwrap()
}
