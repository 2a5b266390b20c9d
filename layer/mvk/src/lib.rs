//! `libairlift_mvk.so`: MoltenVK's `vkSetWorkgroupSizeMVK`, for applications that link it or find it with `dlsym`.
//!
//! The layer cannot export the command itself: the loader opens layers privately, and too late for the linker. So this
//! library finds the layer among those that the process has loaded, and asks it for the command as the loader would.

use ash::vk;
use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::ptr;

const LAYER_EXPORT: &CStr = c"vkNegotiateLoaderLayerInterfaceVersion";
const NEGOTIATE_INTERFACE_STRUCT: u32 = 1;
const INTERFACE_VERSION: u32 = 2;

/// The loader's `VkNegotiateLayerInterface`.
#[repr(C)]
struct LayerInterface {
    s_type: u32,
    p_next: *mut c_void,
    version: u32,
    get_instance_proc_addr: vk::PFN_vkVoidFunction,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

type Negotiate = unsafe extern "system" fn(&mut LayerInterface) -> vk::Result;
type SetWorkgroupSize = extern "system" fn(vk::ShaderModule, u32, u32, u32);

/// Sets the threadgroup size of the kernels in `module`. It does nothing if the layer is off.
#[unsafe(no_mangle)]
pub extern "system" fn vkSetWorkgroupSizeMVK(module: vk::ShaderModule, x: u32, y: u32, z: u32) {
    if let Some(set_workgroup_size) = layer_command() {
        set_workgroup_size(module, x, y, z);
    }
}

fn layer_command() -> Option<SetWorkgroupSize> {
    let negotiate = layer_export()?;
    let mut interface = LayerInterface {
        s_type: NEGOTIATE_INTERFACE_STRUCT,
        p_next: ptr::null_mut(),
        version: INTERFACE_VERSION,
        get_instance_proc_addr: None,
        get_device_proc_addr: None,
        get_physical_device_proc_addr: None,
    };
    // SAFETY: the structure is the one that the loader passes. The layer only fills it in.
    unsafe { negotiate(&mut interface) }.result().ok()?;
    let get_device_proc_addr = interface.get_device_proc_addr?;
    // SAFETY: the layer looks its own commands up without a device.
    let command = unsafe { get_device_proc_addr(vk::Device::null(), c"vkSetWorkgroupSizeMVK".as_ptr()) };
    // SAFETY: this is the signature of that name.
    unsafe { transmute::<vk::PFN_vkVoidFunction, Option<SetWorkgroupSize>>(command) }
}

/// The layer's one export, if the layer is loaded. The layer is never unloaded, so it stays valid.
#[cfg(unix)]
fn layer_export() -> Option<Negotiate> {
    /// The name that the layer's library gives itself, wherever it is installed.
    const LAYER_LIBRARY: &CStr = c"libVkLayer_airlift.so";
    // SAFETY: with `RTLD_NOLOAD` no library is loaded and no code is run.
    let library = unsafe { libc::dlopen(LAYER_LIBRARY.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    if library.is_null() {
        return None;
    }
    // SAFETY: the library is open, and the name is a terminated string.
    let symbol = unsafe { libc::dlsym(library, LAYER_EXPORT.as_ptr()) };
    // SAFETY: this gives back the reference that `dlopen` has just taken.
    unsafe { libc::dlclose(library) };
    // SAFETY: the symbol is null, or a function with the signature that the loader gives that name.
    unsafe { transmute::<*mut c_void, Option<Negotiate>>(symbol) }
}

#[cfg(windows)]
fn layer_export() -> Option<Negotiate> {
    let library = libloading::os::windows::Library::open_already_loaded("VkLayer_airlift.dll").ok()?;
    // SAFETY: this is the signature that the loader gives that name.
    let symbol = unsafe { library.get::<Negotiate>(LAYER_EXPORT.to_bytes_with_nul()) }.ok()?;
    Some(*symbol)
}
