//! The hooks that create and destroy instances and devices, and the one that lists an instance's tools.

use super::guard::{guard, guard_or_default};
use super::state::{DEVICES, DeviceState, INSTANCES};
use crate::device::Device;
use crate::instance::Instance;
use crate::tooling;
use crate::vulkan::{Allocator, Valid};
use airlift_vulkan::CacheStatistics;
use ash::{RawPtr, vk};
use std::slice;

pub unsafe extern "system" fn create_instance(
    info: &Valid<vk::InstanceCreateInfo>,
    allocator: Allocator,
    handle: &mut vk::Instance,
) -> vk::Result {
    guard(|| {
        let instance = Instance::create(info, allocator, handle)?;
        // SAFETY: the instance has just been created.
        let handle = unsafe { Valid::new(*handle) };
        INSTANCES.insert(handle, instance);
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_instance(handle: Valid<vk::Instance>, allocator: Allocator) {
    guard_or_default(|| {
        // SAFETY: the application may not use an instance while it destroys it.
        let Some(instance) = (unsafe { INSTANCES.remove(handle) }) else { return };
        // SAFETY: the application's call goes down unchanged.
        unsafe { (instance.dispatch.destroy_instance)(*handle, allocator.as_raw_ptr()) };
    });
}

pub unsafe extern "system" fn create_device(
    physical_device: Valid<vk::PhysicalDevice>,
    info: &Valid<vk::DeviceCreateInfo>,
    allocator: Allocator,
    handle: &mut vk::Device,
) -> vk::Result {
    guard(|| {
        let instance = INSTANCES.get(&physical_device).ok_or(vk::Result::ERROR_INITIALIZATION_FAILED)?;
        let device = Device::create(instance, physical_device, info, allocator, handle)?;
        // SAFETY: the device has just been created.
        let handle = unsafe { Valid::new(*handle) };
        DEVICES.insert(handle, DeviceState::new(device));
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_device(handle: Valid<vk::Device>, allocator: Allocator) {
    guard_or_default(|| {
        // SAFETY: the application may not use a device while it destroys it.
        let Some(state) = (unsafe { DEVICES.remove(handle) }) else { return };
        let CacheStatistics { hits, misses, evictions, .. } = state.context.cache.statistics();
        let reporter = &state.device().reporter;
        reporter.log(log::Level::Info, format_args!("cache: {hits} hits, {misses} misses, {evictions} evictions"));

        let destroy = state.device().dispatch.destroy_device;
        drop(state);
        // SAFETY: the application's call goes down unchanged, and the layer's own objects went with the state.
        unsafe { destroy(*handle, allocator.as_raw_ptr()) };
    });
}

pub unsafe extern "system" fn get_physical_device_tool_properties(
    physical_device: Valid<vk::PhysicalDevice>,
    count: &mut u32,
    first_tool: *mut vk::PhysicalDeviceToolProperties,
) -> vk::Result {
    guard(|| {
        let instance = INSTANCES.get(&physical_device).ok_or(vk::Result::ERROR_UNKNOWN)?;
        let mut tools = None;
        if !first_tool.is_null() {
            // SAFETY: with an array, `count` is its length.
            tools = Some(unsafe { slice::from_raw_parts_mut(first_tool, *count as usize) });
        }
        tooling::enumerate_tools(instance, physical_device, count, tools)
    })
}
