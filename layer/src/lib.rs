//! `VK_LAYER_AIRLIFT_metal_air`: takes Metal libraries wherever Vulkan takes shader code, and hands SPIR-V down.
//!
//! Each `extern "system"` function stands in for the Vulkan command of its name, and has that command's valid usage
//! as its safety contract. `SAFETY: valid usage` refers to that.

// The loader's convention for the library's file name.
#![allow(non_snake_case)]

#[cfg(not(target_pointer_width = "64"))]
compile_error!("the structure sizes in chain/sizes.rs are those of 64-bit targets");

mod api;
mod cache;
mod chain;
mod commands;
mod device;
mod driver;
mod dump;
mod failure;
mod ffi;
mod identifier;
mod instance;
mod layout;
mod loader;
mod lookup;
mod module;
mod newer;
mod owned;
mod pipeline;
mod program;
mod records;
mod registry;
mod report;
mod request;
mod samplers;
mod settings;
mod shader_object;
mod tooling;
mod translator;

use ash::vk;

/// The library's only export. Exported `vk*` commands could be bound to the loader's own.
///
/// # Safety
/// `interface` is null or points to a `VkNegotiateLayerInterface`.
#[unsafe(no_mangle)]
unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(interface: *mut loader::Negotiation) -> vk::Result {
    // SAFETY: the caller's promise.
    match unsafe { interface.as_mut() } {
        Some(interface) if interface.kind == loader::NEGOTIATION && interface.version >= loader::INTERFACE_VERSION => {
            interface.version = loader::INTERFACE_VERSION;
            interface.get_instance_proc_addr = Some(lookup::get_instance_proc_addr);
            interface.get_device_proc_addr = Some(lookup::get_device_proc_addr);
            interface.get_physical_device_proc_addr = None;
            vk::Result::SUCCESS
        }
        _ => vk::Result::ERROR_INITIALIZATION_FAILED,
    }
}
