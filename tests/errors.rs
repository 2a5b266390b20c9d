//! A program can tell refusals apart by their kind, and those that were a `Cause::Mismatch` still are.

use airlift::{Cause, Error, ErrorKind, Library, Options, Producer};
use airlift_test_support::{Air, libraries};

fn refusal(code: &[u8], options: &Options) -> Error {
    Library::open(code).unwrap().function("main").unwrap().translate(options).unwrap_err()
}

#[track_caller]
fn assert_mismatch(error: &Error, kind: ErrorKind, words: &str) {
    assert_eq!(error.kind(), kind, "{error}");
    assert!(matches!(&error.cause, Cause::Mismatch(message) if message.contains(words)), "{error}");
    assert!(error.function.is_some(), "{error}");
}

#[test]
fn a_bad_target_is_refused_by_the_field_that_is_wrong() {
    let code = Air::kernel("main").body("ret void").assemble();
    let mut options = Options::default();
    options.target.simd_width = 24;
    assert_mismatch(&refusal(&code, &options), ErrorKind::InvalidTarget, "a SIMD width of 24");
    options.target.subgroup_size = 3;
    assert_mismatch(&refusal(&code, &options), ErrorKind::InvalidTarget, "a subgroup size of 3");
}

#[test]
fn two_textures_with_one_index_are_a_duplicate() {
    let code = Air::kernel("main")
        .buffer(0, "out")
        .texture(1, "texture2d<float, read>", "first")
        .texture(1, "texture2d<float, read>", "second")
        .globals("declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)")
        .body(
            "%a = call i32 @air.get_width_texture_2d(ptr addrspace(1) %first, i32 0)
             %b = call i32 @air.get_width_texture_2d(ptr addrspace(1) %second, i32 0)
             %sum = add i32 %a, %b
             store i32 %sum, ptr addrspace(1) %out
             ret void",
        )
        .assemble();
    assert_mismatch(&refusal(&code, &Options::default()), ErrorKind::DuplicateIndex, r#""first" and "second""#);
}

#[test]
fn storing_a_bound_buffers_address_is_an_escape() {
    let code = Air::kernel("main")
        .buffer(0, "out")
        .buffer(1, "data")
        .body("store ptr addrspace(1) %data, ptr addrspace(1) %out\nret void")
        .assemble();
    assert_mismatch(&refusal(&code, &Options::default()), ErrorKind::AddressEscapes, "by address");
}

#[test]
fn a_varying_that_nothing_writes_is_unlinked() {
    let mut options = Options::default();
    options.producer = Producer::Air(Vec::new());
    let error = libraries::function("sdl3", "SDL_Solid_fragment").translate(&options).unwrap_err();
    assert_mismatch(&error, ErrorKind::UnlinkedVarying, "does not write its input");
}

#[test]
fn other_causes_have_kinds_of_their_own() {
    let library = Library::open(Air::kernel("main").body("ret void").assemble()).unwrap();
    assert_eq!(library.function("other").err().unwrap().kind(), ErrorKind::NoSuchFunction);
    assert_eq!(Library::open(b"text").err().unwrap().kind(), ErrorKind::NotAir);
    assert_eq!(Error::from(Cause::Mismatch("made by a caller".into())).kind(), ErrorKind::OtherMismatch);
}
