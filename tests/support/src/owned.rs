//! Objects that destroy themselves.

use crate::Gpu;
use ash::prelude::VkResult;
use ash::vk;
use std::ops::Deref;

type Destroy<H> = unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks>);

/// A handle that is destroyed when this is dropped.
pub struct Owned<'g, H: Copy> {
    pub(crate) gpu: &'g Gpu,
    handle: H,
    destroy: Destroy<H>,
}

impl Gpu {
    /// Takes charge of a new object.
    #[track_caller]
    pub fn own<H: Copy>(&self, created: VkResult<H>, destroy: Destroy<H>) -> Owned<'_, H> {
        Owned { gpu: self, handle: created.unwrap(), destroy }
    }
}

impl<H: Copy> Deref for Owned<'_, H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.handle
    }
}

impl<H: Copy> Drop for Owned<'_, H> {
    fn drop(&mut self) {
        // SAFETY: `Gpu::submit` waits, so nothing is in use.
        unsafe { (self.destroy)(self.gpu, self.handle, None) };
    }
}
