//! Opens a library in any container, and finds each function that it lists.
//!
//! No mutation gets past a wrapped file's checksum, so each input is also tried as the payload of a sound one.

#![no_main]

use airlift::{Library, Wrapping};

fn check(input: &[u8]) {
    let Ok(library) = Library::open(input) else { return };
    let alias = &library.envelope().alias;
    for function in library.functions() {
        assert!(function.bitcode().len() <= input.len());
        let is_hidden = alias.as_ref().is_some_and(|alias| alias.name == function.name());
        assert!(is_hidden || library.function(function.name()).unwrap().name() == function.name());
    }
    if let Err(refusal) = library.function("main") {
        assert!(refusal.to_string().contains("no function"));
    }

    let again = Library::open(airlift::wrap(input, &Wrapping::default()).unwrap()).unwrap();
    assert!(again.functions().map(|it| it.bitcode()).eq(library.functions().map(|it| it.bitcode())));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
    check(&airlift::seal_payload(input).unwrap());
});
