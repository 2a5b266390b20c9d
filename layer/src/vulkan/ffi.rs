//! C's arrays and strings as Rust's, and back.
//!
//! Vulkan allows a null pointer wherever a count is zero, and Rust's slices do not, so all conversions come here.

use ash::prelude::VkResult;
use ash::vk;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::slice;

/// The `pAllocator` argument of a command.
pub type Allocator<'a> = Option<&'a vk::AllocationCallbacks<'a>>;

/// An array that may be null.
///
/// # Safety
/// `first` is null or points to `count` elements that outlive the result.
pub unsafe fn array<'a, T>(first: *const T, count: impl TryInto<usize>) -> &'a [T] {
    let count = count.try_into().unwrap_or(0);
    if first.is_null() || count == 0 {
        return &[];
    }
    // SAFETY: the pointer is not null, so the caller vouches for its elements.
    unsafe { slice::from_raw_parts(first, count) }
}

/// An array that a command is to fill.
///
/// # Safety
/// `first` is null or has room for `count` elements, which nothing else uses while the result lives.
pub unsafe fn output_array<'a, T>(first: *mut T, count: u32) -> &'a mut [MaybeUninit<T>] {
    if first.is_null() {
        return &mut [];
    }
    // SAFETY: the caller vouches for the room, and `MaybeUninit` asks nothing of its content.
    unsafe { slice::from_raw_parts_mut(first.cast(), count as usize) }
}

/// Sets each handle of an output array to null, after which the array may be read.
pub fn fill_with_null<H: vk::Handle>(handles: &mut [MaybeUninit<H>]) -> &mut [H] {
    for handle in handles.iter_mut() {
        handle.write(H::from_raw(0));
    }
    // SAFETY: every element has just been written.
    unsafe { slice::from_raw_parts_mut(handles.as_mut_ptr().cast(), handles.len()) }
}

/// A string that may be null.
///
/// # Safety
/// `text` is null or points to a string that outlives the result.
pub unsafe fn string<'a>(text: *const c_char) -> &'a CStr {
    if text.is_null() {
        return c"";
    }
    // SAFETY: the pointer is not null, so the caller vouches for the string.
    unsafe { CStr::from_ptr(text) }
}

/// `text` with its NULs, which C cannot hold, spelled out.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Answers either call of Vulkan's two-call enumeration.
///
/// # Safety
/// `out` is null or has room for `*count` elements.
pub unsafe fn enumerate<T: Copy>(items: &[T], count: &mut u32, out: *mut T) -> VkResult<()> {
    if out.is_null() {
        *count = items.len() as u32;
        return Ok(());
    }
    let written = items.len().min(*count as usize);
    // SAFETY: no more is written than there is room for.
    unsafe { out.copy_from_nonoverlapping(items.as_ptr(), written) };
    *count = written as u32;
    if written < items.len() { Err(vk::Result::INCOMPLETE) } else { Ok(()) }
}

/// Answers either call of a two-call query for data that is of no use in part.
///
/// # Safety
/// `out` is null or has room for `*size` bytes.
pub unsafe fn write_whole(data: &[u8], size: &mut usize, out: *mut u8) -> VkResult<()> {
    if !out.is_null() {
        if *size < data.len() {
            *size = 0;
            return Err(vk::Result::INCOMPLETE);
        }
        // SAFETY: there is room for all of the data.
        unsafe { out.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
    }
    *size = data.len();
    Ok(())
}
