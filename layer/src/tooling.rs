//! `VK_EXT_tooling_info`: puts the layer first in the list of tools, so that an application can see that it is on.

use crate::instance::Instance;
use crate::vulkan::{Valid, ffi};
use ash::prelude::VkResult;
use ash::vk::{self, PhysicalDeviceToolProperties as Tool};
use std::ptr;

/// Answers either call of the enumeration. `tools`, if given, has `count` elements.
pub fn enumerate_tools(
    instance: &Instance,
    physical_device: Valid<vk::PhysicalDevice>,
    count: &mut u32,
    tools: Option<&mut [Tool]>,
) -> VkResult<()> {
    let mut tools_below = ptr::null_mut();
    if let Some(tools) = tools {
        let (ours, rest) = tools.split_first_mut().ok_or(vk::Result::INCOMPLETE)?;
        *ours = describe_layer(*ours).map_err(|_| vk::Result::ERROR_UNKNOWN)?;
        *count = rest.len() as u32;
        tools_below = rest.as_mut_ptr();
    }
    let Some(get_tool_properties) = instance.dispatch.get_tool_properties else {
        *count = 1;
        return Ok(());
    };
    // SAFETY: the array is null, or has `count` of the application's own structures.
    let result = unsafe { get_tool_properties(*physical_device, count, tools_below) };
    *count += 1;
    result.result()
}

/// Fills in everything but the application's `sType` and `pNext`.
fn describe_layer(tool: Tool) -> Result<Tool, vk::CStrTooLargeForStaticArray> {
    tool.purposes(vk::ToolPurposeFlags::ADDITIONAL_FEATURES)
        .name(c"Airlift")?
        .version(&ffi::c_string(airlift::VERSION))?
        .description(&ffi::c_string(env!("CARGO_PKG_DESCRIPTION")))?
        .layer(&ffi::c_string(airlift::contract::LAYER_NAME))
}
