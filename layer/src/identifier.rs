//! `VK_EXT_shader_module_identifier`.

use crate::device::Device;
use crate::module::metal_code;
use ash::vk;

const TAG: &[u8] = b"Airlift\0";

pub fn is_ours(identifier: &[u8]) -> bool {
    identifier.starts_with(TAG)
}

fn identify(code: &[u8], out: &mut vk::ShaderModuleIdentifierEXT) {
    let hash = blake3::Hasher::new().update(airlift::VERSION.as_bytes()).update(code).finalize();
    out.identifier = *hash.as_bytes();
    out.identifier[..TAG.len()].copy_from_slice(TAG);
    out.identifier_size = out.identifier.len() as u32;
}

pub unsafe extern "system" fn of_module(
    device: vk::Device,
    handle: vk::ShaderModule,
    out: *mut vk::ShaderModuleIdentifierEXT,
) {
    // SAFETY: valid usage.
    unsafe {
        Device::call_void(device, |state| match state.objects.modules.get(handle) {
            Some(module) => identify(module.library.bytes(), &mut *out),
            None => state.driver.get_module_identifier.map_or((), |get| get(device, handle, out)),
        });
    }
}

pub unsafe extern "system" fn of_code(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    out: *mut vk::ShaderModuleIdentifierEXT,
) {
    // SAFETY: valid usage.
    unsafe {
        Device::call_void(device, |state| match metal_code((*info).p_code, (*info).code_size) {
            Some(code) => identify(code, &mut *out),
            None => state.driver.get_code_identifier.map_or((), |get| get(device, info, out)),
        });
    }
}
