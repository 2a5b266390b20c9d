//! Finds the state of an instance or a device from any dispatchable handle of it.
//!
//! This is on the path of every hooked command, so a lookup takes no lock and writes nothing. A process has few
//! instances and devices: a list of reusable slots is the fastest map for them.

use super::valid::Valid;
use ash::vk::{self, Handle};
use once_cell::race::OnceBox;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// A handle that is a pointer to an object which starts with the loader's dispatch table.
pub trait Dispatchable: Handle + Copy {}

impl Dispatchable for vk::Instance {}
impl Dispatchable for vk::PhysicalDevice {}
impl Dispatchable for vk::Device {}
impl Dispatchable for vk::CommandBuffer {}

/// The address of the loader's dispatch table, which an instance or a device shares with its children.
#[inline]
fn dispatch_key(handle: Valid<impl Dispatchable>) -> Option<usize> {
    let object = handle.as_raw() as *const usize;
    // SAFETY: the handle is null or alive, and the loader puts a pointer at the start of each dispatchable object.
    unsafe { object.as_ref() }.copied()
}

/// The key of a slot that is not in use.
const FREE: usize = 0;

/// A slot, and the list of slots after it. Slots are never freed, so a reader cannot lose its place.
pub struct DispatchMap<T> {
    key: AtomicUsize,
    state: AtomicPtr<T>,
    rest: OnceBox<DispatchMap<T>>,
}

impl<T: Send + Sync> DispatchMap<T> {
    pub const fn new() -> Self {
        Self { key: AtomicUsize::new(FREE), state: AtomicPtr::new(ptr::null_mut()), rest: OnceBox::new() }
    }

    /// Adds an instance or a device that the application has not yet received.
    pub fn insert(&self, handle: Valid<impl Dispatchable>, state: T) {
        let Some(key) = dispatch_key(handle) else { return };
        let mut slot = self;
        while slot.key.compare_exchange(FREE, key, AcqRel, Relaxed).is_err() {
            slot = slot.rest.get_or_init(|| Box::new(Self::new()));
        }
        slot.state.store(Box::into_raw(Box::new(state)), Release);
    }

    /// The state, for as long as the handle is known to be alive.
    #[inline]
    pub fn get<'a>(&self, handle: &'a Valid<impl Dispatchable>) -> Option<&'a T> {
        let state = self.find_slot(*handle)?.state.load(Acquire);
        // SAFETY: the state is freed only when the instance or device is destroyed, which ends the handle's life.
        unsafe { state.as_ref() }
    }

    /// Takes the state out. Do so before the object is destroyed: another thread may get its key right afterwards.
    ///
    /// # Safety
    /// No other thread is using the instance or device.
    pub unsafe fn remove(&self, handle: Valid<impl Dispatchable>) -> Option<Box<T>> {
        let slot = self.find_slot(handle)?;
        let state = slot.state.swap(ptr::null_mut(), AcqRel);
        slot.key.store(FREE, Release);
        // SAFETY: the pointer came from `Box::into_raw`, and the caller vouches that nothing borrows it.
        Some(unsafe { Box::from_raw(state) })
    }

    #[inline]
    fn find_slot(&self, handle: Valid<impl Dispatchable>) -> Option<&Self> {
        let key = dispatch_key(handle)?;
        let mut slot = self;
        while slot.key.load(Acquire) != key {
            slot = slot.rest.get()?;
        }
        Some(slot)
    }
}
