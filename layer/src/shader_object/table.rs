//! What the layer holds for a device's shader objects, and for the combinations in which they have been bound.
//!
//! A SPIR-V shader has no entry, unless it was created linked with a Metal function.

use super::bound::BoundShaders;
use super::shader::ShaderObject;
use crate::device::Device;
use crate::objects::sampler_set::ExtendedLayout;
use crate::vulkan::{Allocator, HandleMap, Owned};
use ash::RawPtr;
use ash::vk;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use std::sync::Arc;

/// The binary of each shader that has an entry. The driver's own would come back without that entry. Drivers answer
/// this one with `VK_INCOMPATIBLE_SHADER_BINARY_EXT`, which sends the application back to the code.
pub const INCOMPATIBLE_BINARY: &[u8] = &[0xA1; 256];

/// What it takes to draw with one combination of shaders.
#[derive(Default)]
pub(super) struct Link {
    pub variants: Vec<Variant>,
    pub extended_layout: Option<Arc<ExtendedLayout>>,
}

/// A shader that is bound in place of one whose own code does not fit its neighbours.
pub(super) struct Variant {
    pub stage: vk::ShaderStageFlags,
    pub shader: Owned<vk::ShaderEXT>,
}

/// Empty until the combination has linked. Threads that race for it wait here, and not on the map.
type LinkSlot = Arc<OnceCell<Link>>;

#[derive(Default)]
pub struct ShaderObjects {
    pub(super) shaders: HandleMap<vk::ShaderEXT, ShaderObject>,
    /// Each combination is linked once, and lasts until one of its shaders is destroyed.
    links: DashMap<BoundShaders, LinkSlot>,
}

impl ShaderObjects {
    pub fn contains(&self, shader: vk::ShaderEXT) -> bool {
        self.shaders.get(shader).is_some()
    }

    /// `None` unless the layer supplies samplers to the shader.
    pub fn extended_layout(&self, shader: vk::ShaderEXT) -> Option<Arc<ExtendedLayout>> {
        self.shaders.get(shader)?.extended_layout.clone()
    }

    pub(super) fn link_slot(&self, bound: BoundShaders) -> LinkSlot {
        self.links.entry(bound).or_default().clone()
    }

    /// Does the work of `vkDestroyShaderEXT`.
    ///
    /// # Safety
    /// The arguments are those of the application's call.
    pub unsafe fn destroy(&self, device: &Device, shader: vk::ShaderEXT, allocator: Allocator) {
        // The entries go before the handle can be reused, and what they own goes after the shader.
        let record = self.shaders.remove(shader);
        let links = self.remove_links_with(shader);
        if let Some(destroy) = device.dispatch.destroy_shader {
            // SAFETY: the application's call goes down unchanged.
            unsafe { destroy(device.handle(), shader, allocator.as_raw_ptr()) };
        }
        drop(record);
        drop(links);
    }

    /// The links are returned, so that their variants are destroyed with no lock held.
    fn remove_links_with(&self, shader: vk::ShaderEXT) -> Vec<LinkSlot> {
        let mut removed = Vec::new();
        self.links.retain(|bound, link| {
            let is_affected = bound.contains(shader);
            if is_affected {
                removed.push(link.clone());
            }
            !is_affected
        });
        removed
    }
}
