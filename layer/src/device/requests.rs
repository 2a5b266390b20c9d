//! What the application itself has enabled on a device, where that changes how its later calls must be read.

use crate::vulkan::Valid;
use ash::vk;

pub struct Requests {
    /// `VK_EXT_graphics_pipeline_library`
    pub pipeline_libraries: bool,
    /// `advancedBlendCoherentOperations`
    pub coherent_advanced_blending: bool,
}

impl Requests {
    pub(super) fn read(info: &Valid<vk::DeviceCreateInfo>) -> Self {
        let blending = info.find::<vk::PhysicalDeviceBlendOperationAdvancedFeaturesEXT>();
        Self {
            pipeline_libraries: info.enabled_extension_names().contains(&vk::EXT_GRAPHICS_PIPELINE_LIBRARY_NAME),
            coherent_advanced_blending: blending.is_some_and(|it| it.advanced_blend_coherent_operations != vk::FALSE),
        }
    }
}
