//! Memory for the strings and lists that C reads. It does not move, and is freed at once with its owner.

use bumpalo::Bump;
use std::ffi::{CString, c_char};
use std::ptr;

#[derive(Default)]
pub struct Arena(Bump);

impl Arena {
    /// `T` is never dropped.
    pub fn value<T: Copy>(&self, value: T) -> *const T {
        self.0.alloc(value)
    }

    pub fn string(&self, text: &str) -> *const c_char {
        self.0.alloc_slice_copy(c_string(text).as_bytes_with_nul()).as_ptr().cast()
    }

    /// A list that ends with null.
    pub fn list<T>(&self, items: impl Iterator<Item = *const T>) -> *const *const T {
        let pointers: Vec<_> = items.chain([ptr::null()]).collect();
        self.0.alloc_slice_copy(&pointers).as_ptr()
    }
}

/// A NUL would end the text early, so it is spelt out.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
