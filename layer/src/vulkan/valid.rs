//! Vulkan's valid usage, as a type.
//!
//! An application promises that what it passes is well formed. A hook accepts that promise once, by naming [`Valid`]
//! in its signature, and the code that it calls can then follow the structure's pointers without `unsafe`.

use super::chain::{Chain, Editor};
use super::ffi;
use ash::vk::{self, Handle, TaggedStructure};
use bumpalo::Bump;
use std::ops::Deref;
use std::ptr;

/// A structure or a handle that meets the valid usage of the command that it is for.
///
/// For a structure, each pointer that Vulkan does not ignore is null or leads to valid data, and each handle is null
/// or alive. The `members` module has the methods that follow those pointers.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Valid<T>(T);

impl<T> Valid<T> {
    /// # Safety
    /// `value` is valid for as long as the result, or a copy of it, is used.
    pub unsafe fn new(value: T) -> Self {
        Self(value)
    }

    /// # Safety
    /// `value` is valid for as long as it is borrowed.
    pub unsafe fn from_ref(value: &T) -> &Self {
        // SAFETY: `Valid<T>` has the layout of `T`.
        unsafe { &*ptr::from_ref(value).cast() }
    }

    /// # Safety
    /// `value` is null, or points to a value that is valid for `'a`.
    pub unsafe fn from_ptr<'a>(value: *const T) -> Option<&'a Self> {
        // SAFETY: the caller vouches for the pointer, and `Valid<T>` has the layout of `T`.
        unsafe { value.cast::<Self>().as_ref() }
    }

    /// # Safety
    /// `first` is null, or points to `count` values that are valid for `'a`.
    pub unsafe fn array<'a>(first: *const T, count: u32) -> &'a [Self] {
        // SAFETY: the caller vouches for the array, and `Valid<T>` has the layout of `T`.
        unsafe { ffi::array(first.cast(), count) }
    }

    pub fn as_ptr(&self) -> *const T {
        &self.0
    }
}

impl<H: Handle> Valid<H> {
    /// The null handle, for an argument that is optional.
    pub fn null() -> Self {
        Self(H::from_raw(0))
    }
}

impl<T: TaggedStructure> Valid<T> {
    /// The structures behind this one.
    pub fn chain(&self) -> Chain<'_> {
        // SAFETY: every tagged structure starts with this header.
        let header = unsafe { &*self.as_ptr().cast::<vk::BaseInStructure>() };
        // SAFETY: the chain of a valid structure is valid.
        unsafe { Chain::new(header.p_next.cast()) }
    }

    /// Every chained structure of type `U`.
    pub fn find_all<'a, U: TaggedStructure + 'a>(&'a self) -> impl Iterator<Item = &'a Valid<U>> {
        // SAFETY: a structure is valid only if all that is chained to it is.
        self.chain().find_all().map(|found| unsafe { Valid::from_ref(found) })
    }

    /// The first chained structure of type `U`.
    pub fn find<U: TaggedStructure>(&self) -> Option<&Valid<U>> {
        self.find_all().next()
    }

    /// Starts on an edited copy of the chain.
    pub fn edit_chain<'a>(&'a self, arena: &'a Bump) -> Editor<'a> {
        Editor::new(self.chain(), arena)
    }
}

impl<T> Deref for Valid<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
