//! The hooks of `VK_EXT_shader_object`, apart from its bind. A call with no Metal code goes down as it came.

use super::state::{with_device, with_device_void};
use crate::objects::module::warn_of_unknown_code;
use crate::shader_object::{self, INCOMPATIBLE_BINARY};
use crate::vulkan::dispatch::require;
use crate::vulkan::{Allocator, Valid, ffi};
use ash::{RawPtr, vk};
use std::ffi::c_void;

pub unsafe extern "system" fn create_shaders(
    device: Valid<vk::Device>,
    count: u32,
    first_info: *const vk::ShaderCreateInfoEXT,
    allocator: Allocator,
    first_shader: *mut vk::ShaderEXT,
) -> vk::Result {
    with_device(device, |state| {
        // SAFETY: the application passes `count` create-infos.
        let infos = unsafe { Valid::array(first_info, count) };
        for info in infos.iter().filter(|info| info.code_type == vk::ShaderCodeTypeEXT::SPIRV) {
            warn_of_unknown_code(state.device(), info.code());
        }
        if !shader_object::has_air(infos) {
            let create = require(state.device().dispatch.create_shaders)?;
            // SAFETY: the application's call goes down unchanged.
            return unsafe { create(*device, count, first_info, allocator.as_raw_ptr(), first_shader) }.result();
        }
        // SAFETY: the application passes room for `count` shaders.
        let shaders = unsafe { ffi::output_array(first_shader, count) };
        shader_object::create(&state.context, &state.shader_objects, infos, allocator, ffi::fill_with_null(shaders))
    })
}

pub unsafe extern "system" fn destroy_shader(device: Valid<vk::Device>, shader: vk::ShaderEXT, allocator: Allocator) {
    with_device_void(device, |state| {
        // SAFETY: these are the application's arguments.
        unsafe { state.shader_objects.destroy(state.device(), shader, allocator) };
    });
}

pub unsafe extern "system" fn get_shader_binary_data(
    device: Valid<vk::Device>,
    shader: vk::ShaderEXT,
    size: &mut usize,
    data: *mut c_void,
) -> vk::Result {
    with_device(device, |state| {
        if state.shader_objects.contains(shader) {
            // SAFETY: `data` is null or has room for `size` bytes.
            return unsafe { ffi::write_whole(INCOMPATIBLE_BINARY, size, data.cast()) };
        }
        let get_binary = require(state.device().dispatch.get_shader_binary_data)?;
        // SAFETY: the application's call goes down unchanged.
        unsafe { get_binary(*device, shader, size, data) }.result()
    })
}
