//! Puts off the destruction of objects that a recipe names. The application may destroy them once its library exists.

use crate::device::Device;
use crate::driver::{Allocator, Driver};
use crate::owned::{Object, Owned};
use ash::vk;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use std::hash::Hash;
use std::sync::{Arc, Weak};

/// Takes the object over when the application destroys it.
pub type Pin<H> = OnceCell<Owned<H>>;

#[derive(Default)]
pub struct Pins<H: Object + Hash + Eq>(DashMap<H, Weak<Pin<H>>>);

impl<H: Object + Hash + Eq> Pins<H> {
    /// `None` for a null handle.
    pub fn pin(&self, handle: H) -> Option<Arc<Pin<H>>> {
        let mut entry = (!handle.is_null()).then(|| self.0.entry(handle).or_default())?;
        let pin = entry.upgrade().unwrap_or_default();
        *entry = Arc::downgrade(&pin);
        Some(pin)
    }

    /// Destroys the object now, or with its last pin.
    ///
    /// # Safety
    /// The arguments are those of the application's call to destroy it.
    pub unsafe fn destroy(&self, driver: &Arc<Driver>, handle: H, allocator: Allocator) {
        let pin = self.0.remove(&handle).and_then(|(_, pin)| pin.upgrade());
        // SAFETY: the caller's promise.
        let object = unsafe { Owned::adopt(driver, handle, allocator) };
        if let Some(pin) = pin {
            pin.get_or_init(|| object);
        }
    }
}

pub unsafe extern "system" fn destroy_render_pass(device: vk::Device, pass: vk::RenderPass, allocator: Allocator) {
    // SAFETY: valid usage.
    unsafe {
        Device::call_void(device, |state| state.objects.pinned_render_passes.destroy(&state.driver, pass, allocator))
    }
}
