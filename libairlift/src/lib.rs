//! `libairlift`: the translator for C. `include/libairlift.h` documents each function, and states what it requires.
//!
//! This file has the exports. They turn pointers into references, and run all that can fail under a guard.

#![allow(clippy::missing_safety_doc, reason = "the header states what each function requires")]

mod arena;
mod failure;
mod input;
mod library;
mod options;
mod shader;

use failure::{Failure, Status, guard};
use library::{Function, Library};
use shader::{Reflection, Shader};
use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

/// A result that the caller may not want.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

#[unsafe(no_mangle)]
pub extern "C" fn airlift_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn airlift_open(
    code: *const c_void,
    size: usize,
    library: Out<*mut Library>,
    message: Out<*mut c_char>,
) -> Status {
    create(library, message, || {
        airlift::limits::LIBRARY_SIZE.check(size)?;
        // SAFETY: the header requires `size` bytes there.
        Library::open(unsafe { input::array(code.cast(), size, "code") }?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn airlift_list(library: Option<&Library>, count: Out<usize>) -> *const *const Function {
    let list = library.and_then(|library| guard(|| Ok(library.list())).ok());
    set(count, list.map_or(0, |list| list.count));
    list.map_or(ptr::null(), |list| list.first)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn airlift_translate(
    library: Option<&Library>,
    name: *const c_char,
    options: *const options::Given,
    shader: Out<*mut Shader>,
    message: Out<*mut c_char>,
) -> Status {
    create(shader, message, || {
        let library = library.ok_or_else(|| Failure::null("library"))?;
        // SAFETY: the header requires a string.
        let name = unsafe { input::string(name, "name") }?;
        let function = library.source.function(name)?;
        // SAFETY: the header requires null, or options whose pointers are as it describes.
        let options = unsafe { options::read(options, library, function) }?;
        Ok(Shader::new(function.translate(&options)?))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn airlift_spirv(shader: Option<&Shader>, size: Out<usize>) -> *const u32 {
    let words = shader.map(|shader| shader.source.spirv.as_slice());
    set(size, words.map_or(0, size_of_val));
    words.map_or(ptr::null(), <[u32]>::as_ptr)
}

#[unsafe(no_mangle)]
pub extern "C" fn airlift_reflect(shader: Option<&Shader>) -> Option<&Reflection> {
    Some(&shader?.reflection)
}

#[unsafe(no_mangle)]
pub extern "C" fn airlift_free_library(library: Option<Box<Library>>) {
    drop(library);
}

#[unsafe(no_mangle)]
pub extern "C" fn airlift_free_shader(shader: Option<Box<Shader>>) {
    drop(shader);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn airlift_free_message(message: *mut c_char) {
    if !message.is_null() {
        // SAFETY: it came from `create`, and is freed once.
        drop(unsafe { CString::from_raw(message) });
    }
}

/// Hands the caller what `make` makes, or else why it failed.
fn create<T>(out: Out<*mut T>, message: Out<*mut c_char>, make: impl FnOnce() -> Result<T, Failure>) -> Status {
    let made = if out.is_some() { guard(make) } else { Err(Failure::null("the pointer to the result")) };
    match made {
        Ok(object) => {
            set(out, Box::into_raw(Box::new(object)));
            set(message, ptr::null_mut());
            Status::Ok
        }
        Err(failure) => {
            set(out, ptr::null_mut());
            if let Some(message) = message {
                message.write(arena::c_string(&failure.message).into_raw());
            }
            failure.status
        }
    }
}

fn set<T>(out: Out<T>, value: T) {
    if let Some(out) = out {
        out.write(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let mut object = MaybeUninit::new(ptr::dangling_mut::<u8>());
        let mut message = MaybeUninit::uninit();
        let status = create(Some(&mut object), Some(&mut message), || panic!("on purpose"));
        assert_eq!(status, Status::Internal);
        // SAFETY: `create` has set both.
        let (object, message) = unsafe { (object.assume_init(), CString::from_raw(message.assume_init())) };
        assert!(object.is_null());
        assert_eq!(message.to_str(), Ok("internal error: on purpose; please report it to Airlift"));
    }
}
