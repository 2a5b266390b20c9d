//! Turns on what translated code may need, in a copy of the application's `VkDeviceCreateInfo`.
//!
//! The application cannot know which Vulkan features its Metal functions will use, and features are fixed before any
//! function is seen. So the layer enables each one that the device supports, and records what is on in the end.

mod float_controls;
mod table;

use super::physical::PhysicalDevice;
use crate::report::Reporter;
use crate::vulkan::Valid;
use crate::vulkan::chain::{Editor, Node, UnknownStructure};
use airlift::{Feature, Features};
use ash::vk::{self, TaggedStructure};
use bumpalo::Bump;
use std::ffi::CStr;
use std::mem::offset_of;
use table::{ChainedFeature, CoreFeature, Member, Source};

const FEATURES2: vk::StructureType = vk::PhysicalDeviceFeatures2::STRUCTURE_TYPE;

/// What is on, whether the application or the layer asked for it.
#[derive(Clone, Copy)]
pub struct EnabledFeatures {
    /// Those that the translator knows. The rest concern only the layer.
    pub translator: Features,
    pub sampler_anisotropy: bool,
    pub subgroup_size_control: bool,
    pub full_subgroups: bool,
    pub rasterization_order: bool,
    pub viewport_layer_extension: bool,
}

/// The create-info to pass down, which points into `info` and `arena`, and what it enables.
pub fn enable<'a>(
    physical: &'a PhysicalDevice,
    info: &'a Valid<vk::DeviceCreateInfo<'a>>,
    arena: &'a Bump,
    reporter: &'a Reporter,
) -> (vk::DeviceCreateInfo<'a>, EnabledFeatures) {
    let mut builder = Builder {
        physical,
        arena,
        reporter,
        chain: info.edit_chain(arena),
        core_features: info.enabled_features().map(|features| **features).unwrap_or_default(),
        extensions: info.enabled_extension_names(),
    };
    let translator = Feature::ALL.iter().copied().filter(|&feature| builder.enable_for_translator(feature)).collect();
    // Without it, a `[[point_size]]` other than 1 has no effect that Vulkan promises.
    builder.enable("largePoints", table::LARGE_POINTS, Policy::Enable);
    let enabled = EnabledFeatures {
        translator,
        sampler_anisotropy: builder.enable("samplerAnisotropy", table::SAMPLER_ANISOTROPY, Policy::Enable),
        subgroup_size_control: builder.enable("subgroupSizeControl", table::SUBGROUP_SIZE_CONTROL, Policy::Enable),
        full_subgroups: builder.enable("computeFullSubgroups", table::FULL_SUBGROUPS, Policy::Enable),
        rasterization_order: builder.is_set(table::RASTERIZATION_ORDER),
        viewport_layer_extension: builder.extensions.contains(&vk::EXT_SHADER_VIEWPORT_INDEX_LAYER_NAME),
    };
    (builder.finish(**info), enabled)
}

/// What to do about a supported feature that the application has left off.
#[derive(Clone, Copy, PartialEq)]
enum Policy {
    Enable,
    LeaveOff,
}

/// The parts of the create-info that name features, as they are being changed.
struct Builder<'a> {
    physical: &'a PhysicalDevice<'a>,
    arena: &'a Bump,
    reporter: &'a Reporter,
    chain: Editor<'a>,
    /// `pEnabledFeatures`, which counts only if the chain has no `VkPhysicalDeviceFeatures2`.
    core_features: vk::PhysicalDeviceFeatures,
    extensions: Vec<&'a CStr>,
}

impl<'a> Builder<'a> {
    fn finish(self, original: vk::DeviceCreateInfo<'a>) -> vk::DeviceCreateInfo<'a> {
        let names = self.arena.alloc_slice_fill_iter(self.extensions.iter().map(|name| name.as_ptr()));
        let mut info = original.enabled_extension_names(names);
        if self.chain.find(FEATURES2).is_none() {
            info = info.enabled_features(self.arena.alloc(self.core_features));
        }
        info.p_next = self.chain.finish();
        info
    }

    /// Returns whether translated code may use the feature.
    fn enable_for_translator(&mut self, feature: Feature) -> bool {
        let is_on = match table::source(feature) {
            Some(source) => self.enable(feature.name(), source, self.policy_for(feature)),
            None => false,
        };
        // Vulkan 1.3 states these for each format instead.
        let is_per_format = matches!(feature, Feature::ReadWithoutFormat | Feature::WriteWithoutFormat);
        is_on || (is_per_format && self.physical.minor_version >= 3)
    }

    /// Leaves off the features that would make a valid application invalid, or that are its own to choose.
    fn policy_for(&self, feature: Feature) -> Policy {
        // An application that uses shader objects has to bind each enabled stage.
        let may_add_stages = !self.is_set(table::SHADER_OBJECT);
        let is_harmless = match feature {
            Feature::Geometry | Feature::Tessellation => may_add_stages,
            Feature::MeshShader | Feature::TaskShader => {
                may_add_stages && self.extensions.contains(&vk::EXT_MESH_SHADER_NAME)
            }
            // It depends on these extensions, and without the first there is nothing to search.
            Feature::RayQuery => {
                self.extensions.contains(&vk::KHR_ACCELERATION_STRUCTURE_NAME)
                    && (self.physical.minor_version >= 2 || self.extensions.contains(&vk::KHR_SPIRV_1_4_NAME))
            }
            // Only cooperative matrices need these. The memory model alone would forbid other shaders the device scope.
            Feature::CooperativeMatrix
            | Feature::MemoryModel
            | Feature::MemoryModelDeviceScope
            | Feature::BFloat16
            | Feature::BFloat16Matrix => self.physical.has_matrices_with_device_scope(),
            // The feature and this older extension exclude each other.
            Feature::DeviceAddress => !self.extensions.contains(&vk::EXT_BUFFER_DEVICE_ADDRESS_NAME),
            // The first would slow every access to a buffer, and only the application can bind a null descriptor.
            Feature::RobustBuffers | Feature::NullDescriptor => false,
            // Only the application can make a pass with several views.
            Feature::Multiview => false,
            _ => true,
        };
        if is_harmless { Policy::Enable } else { Policy::LeaveOff }
    }

    /// Returns whether the feature is on in the end, as do the other `enable_*` methods.
    fn enable(&mut self, name: &str, source: Source, policy: Policy) -> bool {
        let outcome = match source {
            Source::Core(feature) => self.enable_core(feature, policy),
            Source::Chained(feature) => self.enable_chained(feature, policy),
            Source::Extension(extension) => Ok(self.enable_extension(extension)),
            Source::Subgroup(operations) => {
                let subgroups: vk::PhysicalDeviceSubgroupProperties = self.physical.properties();
                Ok(subgroups.supported_operations.contains(operations))
            }
            Source::FloatControl(is_offered) => {
                let has_controls =
                    self.physical.minor_version >= 2 || self.enable_extension(vk::KHR_SHADER_FLOAT_CONTROLS_NAME);
                Ok(has_controls && is_offered(&self.physical.properties()))
            }
        };
        match outcome {
            Ok(is_on) => is_on,
            Err(UnknownStructure(structure)) => {
                self.reporter.defer_warning(format_args!(
                    "cannot enable {name} behind a structure of the unknown type {structure:?}; \
                     enable it in the application, or chain that structure last"
                ));
                false
            }
        }
    }

    fn enable_core(&mut self, feature: CoreFeature, policy: Policy) -> Result<bool, UnknownStructure> {
        let mut supported = self.physical.core_features;
        let should_enable = policy == Policy::Enable && *(feature.select)(&mut supported) != vk::FALSE;

        if self.chain.find(FEATURES2).is_none() {
            let flag = (feature.select)(&mut self.core_features);
            if should_enable {
                *flag = vk::TRUE;
            }
            return Ok(*flag != vk::FALSE);
        }

        let offset = offset_of!(vk::PhysicalDeviceFeatures2, features) + feature.offset;
        let member = Member { structure: FEATURES2, offset };
        if should_enable && !self.is_set(member) {
            self.set(member)?;
        }
        Ok(self.is_set(member))
    }

    fn enable_chained(&mut self, feature: ChainedFeature, policy: Policy) -> Result<bool, UnknownStructure> {
        // An aggregate and the single structures that it covers exclude each other, so none is ever added.
        let member = match feature.aggregate {
            Some(aggregate) if self.chain.find(aggregate.structure).is_some() => Some(aggregate),
            _ => feature.single,
        };
        let is_core = feature.is_core_in(self.physical.minor_version);
        let has_extension = feature.extension.is_some_and(|name| self.extensions.contains(&name));
        let is_requested = member.is_some_and(|member| self.is_set(member));
        if is_requested && (is_core || has_extension) {
            return Ok(true);
        }
        if policy == Policy::LeaveOff || !self.is_supported(feature) {
            return Ok(false);
        }

        if let Some(member) = member {
            self.set(member)?;
            if is_core {
                return Ok(true);
            }
        }
        // A feature with no structure of its own is implied by the extension that it came from.
        Ok(feature.extension.is_some_and(|name| self.enable_extension(name)))
    }

    fn enable_extension(&mut self, name: &'static CStr) -> bool {
        let is_supported = self.physical.minor_version >= 1 && self.physical.has_extension(name);
        if is_supported && !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
        is_supported
    }

    fn is_supported(&self, feature: ChainedFeature) -> bool {
        let member = if feature.is_core_in(self.physical.minor_version) {
            feature.single.or(feature.aggregate)
        } else if feature.extension.is_some_and(|name| self.physical.has_extension(name)) {
            feature.single
        } else {
            None
        };
        let Some(member) = member else { return false };
        let Some(node) = self.physical.features(member.structure, self.arena) else { return false };
        // SAFETY: the device has filled a structure of the member's type.
        unsafe { read_member(node, member) }
    }

    /// Whether the chain has the member's structure, with the member true.
    fn is_set(&self, member: Member) -> bool {
        let Some(node) = self.chain.find(member.structure) else { return false };
        // SAFETY: the node was found by the member's type.
        unsafe { read_member(node, member) }
    }

    /// Makes the member true, and adds its structure if the chain lacks it.
    fn set(&mut self, member: Member) -> Result<(), UnknownStructure> {
        let node = match self.chain.edit_node(member.structure)? {
            Some(node) => node,
            None => self.chain.prepend_zeroed(member.structure)?,
        };
        let flag = node.wrapping_byte_add(member.offset).cast::<vk::Bool32>();
        // SAFETY: the node is the editor's own structure of the member's type.
        unsafe { flag.write(vk::TRUE) };
        Ok(())
    }
}

/// # Safety
/// `node` points to a structure of the member's type.
unsafe fn read_member(node: *const Node, member: Member) -> bool {
    let flag = node.wrapping_byte_add(member.offset).cast::<vk::Bool32>();
    // SAFETY: the offset is that of a `VkBool32` in such a structure.
    unsafe { flag.read() != vk::FALSE }
}
