//! Translates a module's first function. Debug assertions verify the IR after each pass, and `spirv-val` the output.

#![no_main]

use airlift::{Cause, Feature, Library, Target};
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Mutex;

/// libFuzzer cannot save an input that overflows the stack, since its signal handler has none of its own.
const LAST_INPUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/artifacts/translate/last-input");

/// `spirv-val`'s time grows with the square of the blocks, and over a larger module it would run out the input's.
const MAX_VALIDATED_WORDS: usize = 1 << 17;

fuzz_target!(|input: &[u8]| {
    // A file that is overwritten goes to the disk at once, and a new one does not.
    let _ = std::fs::remove_file(LAST_INPUT);
    std::fs::write(LAST_INPUT, input).unwrap();
    let Some(Ok(library)) = airlift_fuzz::modules(input).next().map(Library::open) else { return };
    let Some(function) = library.functions().next() else { return };
    let options = airlift_fuzz::options(input, &function);
    match function.translate(&options) {
        Ok(shader) => {
            for feature in shader.reflection.features.iter() {
                assert!(
                    options.target.features.contains(feature),
                    "the output needs {feature}, which the device lacks"
                );
            }
            if shader.spirv.len() <= MAX_VALIDATED_WORDS {
                validate_once(&shader.spirv, &options.target);
            }
        }
        Err(error) => assert!(!matches!(error.cause, Cause::Internal(_)), "{error}"),
    }
});

/// Many mutations leave the output as it was, and starting a process takes longer than translating.
fn validate_once(words: &[u32], target: &Target) {
    static SEEN: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    if !SEEN.lock().unwrap().insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(words)) {
        return;
    }
    // Mesh functions need it, and it is an extension of Vulkan 1.1.
    const SPIRV_1_4: u32 = 0x1_0400;
    let version = words[1];
    let extension = if version == SPIRV_1_4 { "spv1.4" } else { "" };
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", &format!("vulkan1.{}{extension}", target.vulkan_minor), "-"]);
    if target.features.contains(Feature::Maintenance8) {
        command.arg("--allow-offset-texture-operand");
    }
    let mut validator = command.stdin(Stdio::piped()).spawn().unwrap();
    validator.stdin.take().unwrap().write_all(bytemuck::cast_slice(words)).unwrap();
    assert!(validator.wait().unwrap().success(), "the output is invalid");
}

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    airlift_fuzz::mutate(buffer, size, most, seed).unwrap_or(size.min(most))
});

fuzz_crossover!(|first: &[u8], second: &[u8], into: &mut [u8], seed: u32| {
    airlift_fuzz::cross_over(first, second, into, seed).unwrap_or(0)
});
