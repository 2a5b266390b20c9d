//! The hooks of shader modules and their identifiers. SPIR-V goes down as it came.

use super::state::{with_device, with_device_void};
use crate::objects::identifier;
use crate::objects::module::{is_metal_code, warn_of_unknown_code};
use crate::vulkan::{Allocator, Valid};
use ash::{RawPtr, vk};
use std::mem::MaybeUninit;

pub unsafe extern "system" fn create_shader_module(
    device: Valid<vk::Device>,
    info: &Valid<vk::ShaderModuleCreateInfo>,
    allocator: Allocator,
    module: &mut MaybeUninit<vk::ShaderModule>,
) -> vk::Result {
    with_device(device, |state| {
        let allocator = state.device().allocator_for_retained(allocator);
        if !is_metal_code(info.code()) {
            warn_of_unknown_code(state.device(), info.code());
            let create = state.device().dispatch.create_shader_module;
            // SAFETY: the application's call goes down unchanged.
            return unsafe { create(*device, info.as_ptr(), allocator.as_raw_ptr(), module.as_mut_ptr()) }.result();
        }
        // A refusal leaves the handle null.
        let module = module.write(vk::ShaderModule::null());
        *module = state.context.modules.create(state.device(), info, allocator)?;
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_shader_module(
    device: Valid<vk::Device>,
    module: vk::ShaderModule,
    allocator: Allocator,
) {
    with_device_void(device, |state| {
        let allocator = state.device().allocator_for_retained(allocator);
        // SAFETY: these are the application's arguments, with the allocator that the module was created with.
        unsafe { state.context.modules.destroy(state.device(), module, allocator) };
    });
}

pub unsafe extern "system" fn get_shader_module_identifier(
    device: Valid<vk::Device>,
    module: vk::ShaderModule,
    out: &mut vk::ShaderModuleIdentifierEXT,
) {
    with_device_void(device, |state| {
        if let Some(module) = state.context.modules.get(module) {
            identifier::write(module.library.bytes(), out);
        } else if let Some(get_identifier) = state.device().dispatch.get_shader_module_identifier {
            // SAFETY: the application's call goes down unchanged.
            unsafe { get_identifier(*device, module, out) };
        }
    });
}

pub unsafe extern "system" fn get_shader_module_create_info_identifier(
    device: Valid<vk::Device>,
    info: &Valid<vk::ShaderModuleCreateInfo>,
    out: &mut vk::ShaderModuleIdentifierEXT,
) {
    with_device_void(device, |state| {
        if is_metal_code(info.code()) {
            identifier::write(info.code(), out);
        } else if let Some(get_identifier) = state.device().dispatch.get_shader_module_create_info_identifier {
            // SAFETY: the application's call goes down unchanged.
            unsafe { get_identifier(*device, info.as_ptr(), out) };
        }
    });
}
