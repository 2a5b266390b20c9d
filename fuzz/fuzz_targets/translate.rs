//! Translates a module's first function. Debug assertions verify the IR after each pass.

#![no_main]

use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    airlift_fuzz::translate(input);
});

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    airlift_fuzz::mutate(buffer, size, most, seed).unwrap_or(size.min(most))
});

fuzz_crossover!(|first: &[u8], second: &[u8], into: &mut [u8], seed: u32| {
    airlift_fuzz::cross_over(first, second, into, seed).unwrap_or(0)
});
