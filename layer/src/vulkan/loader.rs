//! The loader's interface for layers, from `vk_layer.h`, which ash lacks.
//!
//! The loader chains a list of links to the create-info of each instance and device. Each layer takes the first, which
//! has the `vkGet*ProcAddr` of the layer below it.

use super::chain::Chain;
use ash::vk;
use std::ffi::c_void;

/// The version of the interface that the layer speaks.
pub const INTERFACE_VERSION: u32 = 2;
/// `LAYER_NEGOTIATE_INTERFACE_STRUCT`
pub const NEGOTIATE_INTERFACE_STRUCT: u32 = 1;
/// `VK_LAYER_LINK_INFO`
const LAYER_LINK_INFO: u32 = 0;

/// `VkNegotiateLayerInterface`
#[repr(C)]
pub struct NegotiateLayerInterface {
    pub s_type: u32,
    p_next: *mut c_void,
    pub version: u32,
    pub get_instance_proc_addr: vk::PFN_vkVoidFunction,
    pub get_device_proc_addr: vk::PFN_vkVoidFunction,
    pub get_physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

/// `VkLayerInstanceLink` and `VkLayerDeviceLink`, which have one shape.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LayerLink {
    p_next: *mut LayerLink,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// Only in a device's link.
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// The start of `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LayerCreateInfo {
    s_type: vk::StructureType,
    p_next: *const c_void,
    /// Says what the structure holds. Only with [`LAYER_LINK_INFO`] is it `links`.
    function: u32,
    links: *mut LayerLink,
}

/// Takes this layer's link from the chain of a `VkInstanceCreateInfo`.
pub fn take_instance_link(chain: Chain) -> Option<LayerLink> {
    take_link(chain, vk::StructureType::LOADER_INSTANCE_CREATE_INFO)
}

/// Takes this layer's link from the chain of a `VkDeviceCreateInfo`.
pub fn take_device_link(chain: Chain) -> Option<LayerLink> {
    take_link(chain, vk::StructureType::LOADER_DEVICE_CREATE_INFO)
}

/// Takes the first link off the loader's list, which leaves the next layer's at its head.
fn take_link(chain: Chain, structure: vk::StructureType) -> Option<LayerLink> {
    for entry in chain.filter(|entry| entry.structure == structure) {
        // SAFETY: structures of this type are the loader's own, and it expects layers to write to them.
        let info = unsafe { &mut *entry.node.cast_mut().cast::<LayerCreateInfo>() };
        if info.function == LAYER_LINK_INFO {
            // SAFETY: the loader's list lives until the creation returns.
            let link = *unsafe { info.links.as_ref() }?;
            info.links = link.p_next;
            return Some(link);
        }
    }
    None
}
