//! The live instances and devices: a handle goes in, and all that the layer holds for it comes out.
//!
//! Only hooks see a whole [`DeviceState`]. They hand each module the parts that it needs.

use super::guard::{guard, guard_or_default};
use crate::commands::{Recordings, UpdateTemplates};
use crate::context::Context;
use crate::device::Device;
use crate::instance::Instance;
use crate::pipeline::Pipelines;
use crate::shader_object::ShaderObjects;
use crate::vulkan::{DispatchMap, Dispatchable, Valid};
use ash::prelude::VkResult;
use ash::vk;

pub static INSTANCES: DispatchMap<Instance> = DispatchMap::new();
pub static DEVICES: DispatchMap<DeviceState> = DispatchMap::new();

/// The fields are dropped in this order, so that objects go before those that they were made from.
pub struct DeviceState {
    pub recordings: Recordings,
    pub templates: UpdateTemplates,
    pub shader_objects: ShaderObjects,
    pub pipelines: Pipelines,
    pub context: Context,
}

impl DeviceState {
    pub fn new(device: Device) -> Self {
        Self {
            recordings: Recordings::default(),
            templates: UpdateTemplates::default(),
            shader_objects: ShaderObjects::default(),
            pipelines: Pipelines::default(),
            context: Context::new(device),
        }
    }

    #[inline]
    pub fn device(&self) -> &Device {
        &self.context.device
    }
}

/// Runs, under the guard, the body of a command of a device or a command buffer that has a result code.
#[inline]
pub fn with_device(handle: Valid<impl Dispatchable>, body: impl FnOnce(&DeviceState) -> VkResult<()>) -> vk::Result {
    guard(|| {
        let state = DEVICES.get(&handle).ok_or(vk::Result::ERROR_UNKNOWN)?;
        body(state)
    })
}

/// [`with_device`] for a command that returns nothing.
#[inline]
pub fn with_device_void(handle: Valid<impl Dispatchable>, body: impl FnOnce(&DeviceState)) {
    guard_or_default(|| {
        if let Some(state) = DEVICES.get(&handle) {
            body(state);
        }
    });
}
