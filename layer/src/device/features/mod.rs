//! Turns on what translated code may need, in a copy of the application's `VkDeviceCreateInfo`.

use super::gpu::Gpu;
use crate::chain::{Editor, Node, UnknownNode};
use crate::ffi;
use crate::report::Reporter;
use airlift::{Feature, Features};
use ash::vk::{self, TaggedStructure};
use bumpalo::Bump;
use std::ffi::CStr;
use std::mem::offset_of;

mod table;

use table::{Member, Source, Switch};

/// What is really on.
#[derive(Clone, Copy)]
pub struct Enabled {
    pub features: Features,
    pub anisotropy: bool,
    pub subgroup_size_control: bool,
    pub full_subgroups: bool,
    pub rasterization_order: bool,
    pub viewport_layer_extension: bool,
}

/// # Safety
/// `info` is valid for as long as the result is used.
pub unsafe fn enable<'a>(
    gpu: &Gpu,
    info: &vk::DeviceCreateInfo<'a>,
    arena: &'a Bump,
    reporter: &Reporter,
) -> (vk::DeviceCreateInfo<'a>, Enabled) {
    // SAFETY: the caller's promise.
    let mut draft = unsafe {
        let names = ffi::array(info.pp_enabled_extension_names, info.enabled_extension_count);
        Draft {
            gpu,
            arena,
            reporter,
            chain: Editor::new(arena, info.p_next),
            core: info.p_enabled_features.as_ref().copied().unwrap_or_default(),
            extensions: names.iter().map(|&name| ffi::string(name)).collect(),
        }
    };
    let enabled = Enabled {
        features: Feature::ALL.iter().copied().filter(|&feature| draft.enable_feature(feature)).collect(),
        anisotropy: draft.enable("samplerAnisotropy", table::ANISOTROPY, true),
        subgroup_size_control: draft.enable("subgroupSizeControl", table::SUBGROUP_SIZE_CONTROL, true),
        full_subgroups: draft.enable("computeFullSubgroups", table::FULL_SUBGROUPS, true),
        rasterization_order: draft.is_set(table::RASTERIZATION_ORDER),
        viewport_layer_extension: draft.extensions.contains(&vk::EXT_SHADER_VIEWPORT_INDEX_LAYER_NAME),
    };

    let names = arena.alloc_slice_fill_iter(draft.extensions.iter().map(|name| name.as_ptr()));
    let mut info = info.enabled_extension_names(names);
    if draft.chain.find(vk::PhysicalDeviceFeatures2::STRUCTURE_TYPE).is_none() {
        info = info.enabled_features(arena.alloc(draft.core));
    }
    info.p_next = draft.chain.finish();
    (info, enabled)
}

struct Draft<'a> {
    gpu: &'a Gpu<'a>,
    arena: &'a Bump,
    reporter: &'a Reporter,
    chain: Editor<'a>,
    /// `pEnabledFeatures`, which counts only if the chain has no `VkPhysicalDeviceFeatures2`.
    core: vk::PhysicalDeviceFeatures,
    extensions: Vec<&'a CStr>,
}

impl Draft<'_> {
    fn enable_feature(&mut self, feature: Feature) -> bool {
        // Shader objects need a bind for each enabled stage, so another stage would make the application invalid.
        let may_add_stages = !self.is_set(table::SHADER_OBJECT);
        let may_add = match feature {
            Feature::Geometry => may_add_stages,
            Feature::MeshShader | Feature::TaskShader => {
                may_add_stages && self.extensions.contains(&vk::EXT_MESH_SHADER_NAME)
            }
            Feature::DeviceAddress => !self.extensions.contains(&vk::EXT_BUFFER_DEVICE_ADDRESS_NAME),
            _ => true,
        };
        let is_on = table::source(feature).is_some_and(|source| self.enable(feature.name(), source, may_add));
        // Vulkan 1.3 states these for each format instead.
        is_on || (self.gpu.minor >= 3 && matches!(feature, Feature::ReadWithoutFormat | Feature::WriteWithoutFormat))
    }

    /// Whether the feature is on in the end.
    fn enable(&mut self, name: &str, source: Source, may_add: bool) -> bool {
        let outcome = match source {
            Source::Core(offset) => self.enable_core(offset, may_add),
            Source::Switch(switch) => self.enable_switch(switch, may_add),
            Source::Extension(extension) => Ok(self.add_extension(extension)),
            Source::Subgroup(operations) => {
                let subgroups: vk::PhysicalDeviceSubgroupProperties = self.gpu.properties(true);
                Ok(subgroups.supported_operations.contains(operations))
            }
            Source::FloatControl(is_offered) => {
                let known = self.gpu.minor >= 2 || self.add_extension(vk::KHR_SHADER_FLOAT_CONTROLS_NAME);
                Ok(is_offered(&self.gpu.properties(known)))
            }
        };
        outcome.unwrap_or_else(|UnknownNode(kind)| {
            self.reporter.warn_later(format_args!(
                "cannot enable {name} behind a structure of the unknown type {kind:?}; \
                 enable it in the application, or chain that structure last"
            ));
            false
        })
    }

    fn enable_core(&mut self, offset: usize, may_add: bool) -> Result<bool, UnknownNode> {
        // SAFETY: the offset is that of a member of this structure.
        let may_add = may_add && unsafe { *(&raw const self.gpu.core_features).byte_add(offset).cast::<u32>() } != 0;
        let chained = Member {
            structure: vk::PhysicalDeviceFeatures2::STRUCTURE_TYPE,
            offset: offset_of!(vk::PhysicalDeviceFeatures2, features) + offset,
        };
        if self.chain.find(chained.structure).is_some() {
            return Ok(self.is_set(chained) || (may_add && self.set(chained)?));
        }
        // SAFETY: as above.
        let bit = unsafe { &mut *(&raw mut self.core).byte_add(offset).cast::<vk::Bool32>() };
        *bit |= vk::Bool32::from(may_add);
        Ok(*bit != 0)
    }

    fn enable_switch(&mut self, switch: Switch, may_add: bool) -> Result<bool, UnknownNode> {
        let is_core = self.gpu.minor >= switch.core_since;
        // An aggregate and the single structures that it covers exclude each other, so none is ever added.
        let member = switch.aggregate.filter(|member| self.chain.find(member.structure).is_some()).or(switch.single);
        let has_extension = switch.extension.is_some_and(|name| self.extensions.contains(&name));
        if (is_core || has_extension) && member.is_some_and(|member| self.is_set(member)) {
            return Ok(true);
        }
        if !may_add || !self.is_supported(switch) {
            return Ok(false);
        }
        if let Some(member) = member {
            self.set(member)?;
        }
        // With no structure of its own, a feature is implied by the extension that it came from.
        Ok((is_core && member.is_some()) || switch.extension.is_some_and(|name| self.add_extension(name)))
    }

    fn is_supported(&self, switch: Switch) -> bool {
        let member = if self.gpu.minor >= switch.core_since {
            switch.single.or(switch.aggregate)
        } else {
            switch.single.filter(|_| switch.extension.is_some_and(|name| self.gpu.has_extension(name)))
        };
        member.is_some_and(|member| is_true(member, self.gpu.features(member.structure, self.arena)))
    }

    fn is_set(&self, member: Member) -> bool {
        is_true(member, self.chain.find(member.structure))
    }

    fn set(&mut self, member: Member) -> Result<bool, UnknownNode> {
        let node = self.chain.edit(member.structure)?.map_or_else(|| self.chain.prepend(member.structure), Ok)?;
        // SAFETY: the node is the editor's copy of the structure that has this member.
        unsafe { *node.byte_add(member.offset).cast() = vk::TRUE };
        Ok(true)
    }

    fn add_extension(&mut self, name: &'static CStr) -> bool {
        let is_supported = self.gpu.minor >= 1 && self.gpu.has_extension(name);
        if is_supported && !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
        is_supported
    }
}

fn is_true(member: Member, node: Option<*const Node>) -> bool {
    // SAFETY: callers pass a node of the structure that has this member.
    node.is_some_and(|node| unsafe { *node.byte_add(member.offset).cast::<vk::Bool32>() } != 0)
}
