//! Opens a library, and finds each function that it lists.

#![no_main]

use airlift::Library;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(library) = Library::open(input) else { return };
    for function in library.functions() {
        assert_eq!(library.function(function.name()).unwrap().name(), function.name());
        assert!(function.bitcode().len() <= input.len());
    }
});
