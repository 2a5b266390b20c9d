//! The caller's arrays, strings and growing structures, with each mistake that can be seen turned into a failure.

use crate::failure::Failure;
use std::ffi::{CStr, c_char};
use std::slice;

/// A larger `size` was never set.
const MAX_STRUCTURE_SIZE: usize = 4096;

/// # Safety
/// `first` is null, or leads to `count` elements that outlive `'a`.
pub unsafe fn array<'a, T>(first: *const T, count: usize, what: &str) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    if first.is_null() {
        return Err(Failure::null(what));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(first, count) })
}

/// # Safety
/// `text` is null, or a terminated string that outlives `'a`.
pub unsafe fn string<'a>(text: *const c_char, what: &str) -> Result<&'a str, Failure> {
    if text.is_null() {
        return Err(Failure::null(what));
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|_| Failure::invalid(format!("{what} is not UTF-8")))
}

/// A structure that starts with its size, from this version of the header or a later one. Every structure is still at
/// its first version; once one grows, a shorter one must be read into a copy that ends in zeros.
///
/// # Safety
/// `T` starts with a `usize`. `given` leads to one, and to as many bytes as it says, which outlive `'a`.
pub unsafe fn sized<'a, T>(given: *const T, name: &str) -> Result<&'a T, Failure> {
    // SAFETY: the caller's promise.
    let size = unsafe { given.cast::<usize>().read() };
    if !(size_of::<T>()..=MAX_STRUCTURE_SIZE).contains(&size) || size % align_of::<T>() != 0 {
        return Err(Failure::invalid(format!("the size of an {name} is {size}; set it to sizeof({name})")));
    }
    // SAFETY: the structure has that many bytes.
    let bytes = unsafe { slice::from_raw_parts(given.cast::<u8>(), size) };
    if bytes[size_of::<T>()..].iter().any(|&byte| byte != 0) {
        let version = airlift::VERSION;
        return Err(Failure::invalid(format!(
            "an {name} sets members that libairlift {version} lacks; use a newer one"
        )));
    }
    // SAFETY: it starts with a whole `T`.
    Ok(unsafe { &*given })
}
