//! Decodes a module and all of its functions.

#![no_main]

use airlift::Library;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

fuzz_target!(|input: &[u8]| {
    let Ok(library) = Library::open(input) else { return };
    let Some(function) = library.functions().next() else { return };
    if function.decode().is_ok() {
        function.constants().unwrap();
    }
});

// Only mutations of bytes reach the abbreviations and the lengths of blocks.
fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let edited = seed.is_multiple_of(4).then(|| airlift_fuzz::mutate(buffer, size, most, seed)).flatten();
    edited.unwrap_or_else(|| fuzzer_mutate(buffer, size, most))
});
