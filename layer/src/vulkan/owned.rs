//! Vulkan objects that are destroyed when they are dropped, as an `OwnedFd` is closed.
//!
//! They are the objects that the layer creates below itself, and those that it takes over from the application.

use super::dispatch::DeviceDispatch;
use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use std::ptr;
use std::sync::Arc;

type DestroyCommand<H> = unsafe extern "system" fn(vk::Device, H, *const vk::AllocationCallbacks<'_>);

/// The handle of an object that has a `vkDestroy*` command.
pub trait Object: Handle + Copy + Default {
    fn destroy_command(dispatch: &DeviceDispatch) -> Option<DestroyCommand<Self>>;
}

macro_rules! objects {
    ($($object:ident: $destroy:ident,)*) => {$(
        impl Object for vk::$object {
            fn destroy_command(dispatch: &DeviceDispatch) -> Option<DestroyCommand<Self>> {
                dispatch.$destroy.into()
            }
        }
    )*};
}

objects! {
    ShaderModule: destroy_shader_module,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    PipelineLayout: destroy_pipeline_layout,
    Sampler: destroy_sampler,
    DescriptorPool: destroy_descriptor_pool,
    Pipeline: destroy_pipeline,
    ShaderEXT: destroy_shader,
    RenderPass: destroy_render_pass,
}

/// A create-info from which one `vkCreate*` call makes one object.
pub trait CreateInfo {
    type Object: Object;

    /// # Safety
    /// The create-info is valid.
    unsafe fn create(&self, dispatch: &DeviceDispatch) -> VkResult<Self::Object>;
}

macro_rules! create_infos {
    ($($info:ident: $create:ident -> $object:ident,)*) => {$(
        impl CreateInfo for vk::$info<'_> {
            type Object = vk::$object;

            unsafe fn create(&self, dispatch: &DeviceDispatch) -> VkResult<vk::$object> {
                let mut object = vk::$object::null();
                // SAFETY: the caller vouches for the create-info, and the command is this device's.
                let result = unsafe { (dispatch.$create)(dispatch.handle, self, ptr::null(), &mut object) };
                result.result_with_success(object)
            }
        }
    )*};
}

create_infos! {
    ShaderModuleCreateInfo: create_shader_module -> ShaderModule,
    DescriptorSetLayoutCreateInfo: create_descriptor_set_layout -> DescriptorSetLayout,
    PipelineLayoutCreateInfo: create_pipeline_layout -> PipelineLayout,
    SamplerCreateInfo: create_sampler -> Sampler,
    DescriptorPoolCreateInfo: create_descriptor_pool -> DescriptorPool,
}

/// An object that is destroyed when this is dropped. All are dropped before their device is destroyed.
pub struct Owned<H: Object> {
    dispatch: Arc<DeviceDispatch>,
    handle: H,
}

impl<H: Object> Owned<H> {
    /// Creates an object with the driver's own allocator.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn create(dispatch: &Arc<DeviceDispatch>, info: &impl CreateInfo<Object = H>) -> VkResult<Self> {
        // SAFETY: the caller vouches for the create-info.
        let handle = unsafe { info.create(dispatch) }?;
        Ok(Self { dispatch: dispatch.clone(), handle })
    }

    /// Takes over an object that exists.
    ///
    /// # Safety
    /// `handle` was created with no allocator, and nothing else will destroy it.
    pub unsafe fn from_raw(dispatch: &Arc<DeviceDispatch>, handle: H) -> Self {
        Self { dispatch: dispatch.clone(), handle }
    }

    pub fn handle(&self) -> H {
        self.handle
    }
}

impl<H: Object> Drop for Owned<H> {
    fn drop(&mut self) {
        if let Some(destroy) = H::destroy_command(&self.dispatch) {
            // SAFETY: nothing else destroys the object, and its device is alive.
            unsafe { destroy(self.dispatch.handle, self.handle, ptr::null()) };
        }
    }
}
