//! The layer's own commands. `include/airlift.h` documents them, and states their valid usage.

use super::guard::guard_or_default;
use super::state::{with_device, with_device_void};
use crate::objects::workgroup_size;
use crate::reflection::{self, Reflection};
use crate::vulkan::{Valid, ffi};
use airlift_vulkan::sys::{CacheStatistics, Function};
use ash::vk;
use std::mem::MaybeUninit;
use std::ptr;

pub unsafe extern "system" fn enumerate_functions(
    device: Valid<vk::Device>,
    module: vk::ShaderModule,
    count: &mut u32,
    out: *mut Function,
) -> vk::Result {
    with_device(device, |state| {
        let functions = reflection::list_functions(&state.context, module);
        let functions = functions.map_err(|failure| failure.report(&state.device().reporter))?;
        // SAFETY: `out` is null or has room for `count` functions.
        unsafe { ffi::enumerate(&functions, count, out) }
    })
}

pub unsafe extern "system" fn reflect_function(
    device: Valid<vk::Device>,
    stage: &Valid<vk::PipelineShaderStageCreateInfo>,
    out: &mut MaybeUninit<*mut Reflection>,
) -> vk::Result {
    with_device(device, |state| {
        // A refusal leaves the pointer null.
        let out = out.write(ptr::null_mut());
        let reflection = reflection::reflect(&state.context, stage);
        let reflection = reflection.map_err(|failure| failure.report(&state.device().reporter))?;
        *out = Box::into_raw(Box::new(reflection));
        Ok(())
    })
}

pub unsafe extern "system" fn free_reflection(_device: vk::Device, reflection: *mut Reflection) {
    if !reflection.is_null() {
        // SAFETY: it came from `reflect_function`, and is freed once.
        drop(unsafe { Box::from_raw(reflection) });
    }
}

pub unsafe extern "system" fn get_cache_statistics(device: Valid<vk::Device>, out: &mut MaybeUninit<CacheStatistics>) {
    with_device_void(device, |state| {
        out.write(state.context.cache.statistics());
    });
}

pub extern "system" fn set_workgroup_size(module: vk::ShaderModule, x: u32, y: u32, z: u32) {
    guard_or_default(|| workgroup_size::set(module, [x, y, z]));
}

pub unsafe extern "system" fn get_target(
    device: Valid<vk::Device>,
    stage: vk::ShaderStageFlags,
    size: &mut u32,
    out: *mut u8,
) -> vk::Result {
    with_device(device, |state| {
        let target = state.device().capabilities.target(stage);
        let json = ffi::c_string(&serde_json::to_string(&target).unwrap_or_default());
        // SAFETY: `out` is null or has room for `size` bytes.
        unsafe { ffi::enumerate(json.as_bytes_with_nul(), size, out) }
    })
}
