//! The hook of dynamic vertex input, which only looks at the formats.

use super::state::with_device_void;
use crate::device::fast_path;
use crate::vulkan::{Valid, ffi};
use ash::vk;

pub unsafe extern "system" fn cmd_set_vertex_input(
    commands: Valid<vk::CommandBuffer>,
    binding_count: u32,
    bindings: *const vk::VertexInputBindingDescription2EXT,
    attribute_count: u32,
    attributes: *const vk::VertexInputAttributeDescription2EXT,
) {
    let call_down = |command: Option<vk::PFN_vkCmdSetVertexInputEXT>| {
        if let Some(command) = command {
            // SAFETY: the application's call goes down unchanged.
            unsafe { command(*commands, binding_count, bindings, attribute_count, attributes) };
        }
    };
    // SAFETY: the command buffer's device outlives this call.
    if let Some(dispatch) = unsafe { fast_path::dispatch() } {
        return call_down(dispatch.cmd_set_vertex_input);
    }
    with_device_void(commands, |state| {
        call_down(state.device().dispatch.cmd_set_vertex_input);
        // SAFETY: the application passes `attribute_count` attributes.
        let attributes = unsafe { ffi::array(attributes, attribute_count) };
        state.context.float_attributes.check(&state.device().reporter, attributes);
    });
}
