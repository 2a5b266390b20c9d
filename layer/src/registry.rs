//! Finds the state of an instance or device from any dispatchable handle of it.
//!
//! This is on the path of every hooked command, so a lookup takes no lock and writes nothing. A process has few
//! instances and devices: a list of reusable slots is the fastest map for them.

use ash::vk::Handle;
use once_cell::race::OnceBox;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

const FREE: usize = 0;

pub struct Registry<T> {
    key: AtomicUsize,
    state: AtomicPtr<T>,
    rest: OnceBox<Registry<T>>,
}

/// The loader's dispatch table pointer, which an instance or device shares with its children.
///
/// # Safety
/// `handle` is a live dispatchable handle.
unsafe fn key_of(handle: impl Handle) -> usize {
    // SAFETY: the loader puts a pointer at the start of each dispatchable object.
    unsafe { *(handle.as_raw() as *const usize) }
}

impl<T: Send + Sync> Registry<T> {
    pub const fn new() -> Self {
        Self { key: AtomicUsize::new(FREE), state: AtomicPtr::new(ptr::null_mut()), rest: OnceBox::new() }
    }

    /// # Safety
    /// `handle` is a dispatchable handle that the application has not yet received.
    pub unsafe fn insert(&self, handle: impl Handle, state: T) {
        // SAFETY: the caller's promise.
        let key = unsafe { key_of(handle) };
        let mut slot = self;
        while slot.key.compare_exchange(FREE, key, AcqRel, Relaxed).is_err() {
            slot = slot.rest.get_or_init(|| Box::new(Self::new()));
        }
        slot.state.store(Box::into_raw(Box::new(state)), Release);
    }

    /// # Safety
    /// `handle` is null, or a dispatchable handle whose instance or device outlives the result.
    #[inline]
    pub unsafe fn get<'a>(&self, handle: impl Handle + Copy) -> Option<&'a T> {
        // SAFETY: the state is freed only when the instance or device is destroyed.
        unsafe { self.slot(handle)?.state.load(Acquire).as_ref() }
    }

    /// # Safety
    /// `handle` is null, or an instance or device that no other thread is using.
    pub unsafe fn remove(&self, handle: impl Handle + Copy) -> Option<Box<T>> {
        // SAFETY: the caller's promise; the pointer came from `Box::into_raw`.
        unsafe {
            let slot = self.slot(handle)?;
            let state = Box::from_raw(slot.state.swap(ptr::null_mut(), AcqRel));
            slot.key.store(FREE, Release);
            Some(state)
        }
    }

    #[inline]
    unsafe fn slot(&self, handle: impl Handle + Copy) -> Option<&Self> {
        // SAFETY: the callers' promise.
        let key = (!handle.is_null()).then(|| unsafe { key_of(handle) })?;
        let mut slot = self;
        while slot.key.load(Acquire) != key {
            slot = slot.rest.get()?;
        }
        Some(slot)
    }
}
