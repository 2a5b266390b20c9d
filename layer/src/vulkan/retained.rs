//! Deferred destruction: keeps an object of the application's alive after the application has destroyed it.
//!
//! Vulkan lets an application destroy a module or a render pass as soon as a pipeline has been made from it. Where the
//! layer makes that pipeline later, it retains them, and the destruction happens when the last retention is dropped.

use super::dispatch::DeviceDispatch;
use super::ffi::Allocator;
use super::owned::{Object, Owned};
use ash::RawPtr;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use std::hash::Hash;
use std::sync::{Arc, Weak};

/// Keeps an object alive.
pub struct Retention<H: Object> {
    /// Empty until the application destroys the object.
    _owner: Arc<OnceCell<Owned<H>>>,
}

/// The objects of one type that have been retained.
#[derive(Default)]
pub struct Retained<H: Object + Hash + Eq> {
    owners: DashMap<H, Weak<OnceCell<Owned<H>>>>,
}

impl<H: Object + Hash + Eq> Retained<H> {
    /// `None` for a null handle.
    pub fn retain(&self, handle: H) -> Option<Retention<H>> {
        if handle.is_null() {
            return None;
        }
        let mut entry = self.owners.entry(handle).or_default();
        let owner = entry.upgrade().unwrap_or_default();
        *entry = Arc::downgrade(&owner);
        Some(Retention { _owner: owner })
    }

    /// Destroys the object now, or with its last retention.
    ///
    /// # Safety
    /// The arguments are those of the application's call to destroy it. An object that has been retained has no
    /// allocator, since that may be gone by the time of the last retention.
    pub unsafe fn destroy(&self, dispatch: &Arc<DeviceDispatch>, handle: H, allocator: Allocator) {
        if let Some(owner) = self.owners.remove(&handle).and_then(|(_, owner)| owner.upgrade()) {
            // SAFETY: the application has just given the object up.
            let object = unsafe { Owned::from_raw(dispatch, handle) };
            drop(owner.set(object));
        } else if let Some(destroy) = H::destroy_command(dispatch) {
            // SAFETY: the application's call goes down unchanged.
            unsafe { destroy(dispatch.handle, handle, allocator.as_raw_ptr()) };
        }
    }
}
