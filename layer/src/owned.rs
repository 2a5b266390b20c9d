//! Objects that the layer creates below itself, or takes over.

use crate::driver::{Allocator, Driver};
use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use std::ffi::c_void;
use std::ptr::null;
use std::sync::Arc;

pub type Destroy<H> = unsafe extern "system" fn(vk::Device, H, Allocator<'_>);

/// A kind of object that one create-info makes.
pub trait Object: Handle + Copy + Default {
    fn destructor(driver: &Driver) -> Option<Destroy<Self>>;
}

pub trait CreateInfo {
    type Object: Object;

    /// # Safety
    /// The create-info is valid.
    unsafe fn create(&self, driver: &Driver, object: &mut Self::Object) -> vk::Result;
}

macro_rules! objects {
    ($($object:ident: $destroy:ident $(, $info:ident: $create:ident)?;)*) => {$(
        impl Object for vk::$object {
            fn destructor(driver: &Driver) -> Option<Destroy<Self>> {
                driver.$destroy.into()
            }
        }
        $(impl CreateInfo for vk::$info<'_> {
            type Object = vk::$object;

            unsafe fn create(&self, driver: &Driver, object: &mut vk::$object) -> vk::Result {
                // SAFETY: the caller's promise.
                unsafe { (driver.$create)(driver.handle, self, null(), object) }
            }
        })?
    )*};
}

objects! {
    ShaderModule: destroy_module, ShaderModuleCreateInfo: create_module;
    DescriptorSetLayout: destroy_set_layout, DescriptorSetLayoutCreateInfo: create_set_layout;
    PipelineLayout: destroy_pipeline_layout, PipelineLayoutCreateInfo: create_pipeline_layout;
    Sampler: destroy_sampler, SamplerCreateInfo: create_sampler;
    DescriptorPool: destroy_pool, DescriptorPoolCreateInfo: create_pool;
    Pipeline: destroy_pipeline;
    ShaderEXT: destroy_shader;
    RenderPass: destroy_render_pass;
}

/// An object that is destroyed when this is dropped. All are dropped before their device is destroyed.
pub struct Owned<H: Object> {
    driver: Arc<Driver>,
    handle: H,
    allocator: Option<vk::AllocationCallbacks<'static>>,
}

impl<H: Object> Owned<H> {
    /// # Safety
    /// `info` is valid.
    pub unsafe fn create(driver: &Arc<Driver>, info: &impl CreateInfo<Object = H>) -> VkResult<Self> {
        let mut handle = H::default();
        // SAFETY: the caller's promise; the new object is ours.
        unsafe {
            info.create(driver, &mut handle).result()?;
            Ok(Self::adopt(driver, handle, null()))
        }
    }

    /// # Safety
    /// `handle` was created with `allocator`, and nothing else will destroy it.
    pub unsafe fn adopt(driver: &Arc<Driver>, handle: H, allocator: Allocator) -> Self {
        // SAFETY: the callbacks must stay usable for as long as the object lives.
        let allocator = unsafe { allocator.cast::<c_void>().cast::<vk::AllocationCallbacks>().as_ref() }.copied();
        Self { driver: driver.clone(), handle, allocator }
    }

    pub fn handle(&self) -> H {
        self.handle
    }
}

impl<H: Object> Drop for Owned<H> {
    fn drop(&mut self) {
        if let Some(destroy) = H::destructor(&self.driver) {
            let allocator = self.allocator.as_ref().map_or(null(), std::ptr::from_ref);
            // SAFETY: the object is ours, and its device is alive.
            unsafe { destroy(self.driver.handle, self.handle, allocator) };
        }
    }
}
