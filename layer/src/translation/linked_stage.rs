//! One translated function, fitted to its layout.
//!
//! A translation from the cache goes in. Out come the parts of the create-info that the driver gets: the code, the
//! entry point and the subgroup size. Supplied samplers are moved by patching a copy of the SPIR-V, so that one cached
//! translation serves every layout.

use super::air_stage::AirStage;
use crate::device::Device;
use crate::failure::Failure;
use crate::objects::cache::Translation;
use crate::objects::layout::Layout;
use crate::objects::sampler_set::SamplerBinding;
use crate::vulkan::Owned;
use crate::vulkan::chain::Editor;
use airlift::layout::Argument;
use airlift::{Descriptor, Error, ErrorKind, Feature, Reflection};
use airlift_vulkan::sampler::SamplerDescription;
use ash::prelude::VkResult;
use ash::vk::{self, PipelineShaderStageRequiredSubgroupSizeCreateInfo as RequiredSubgroupSize};
use bumpalo::Bump;
use std::borrow::Cow;
use std::ffi::c_char;
use std::sync::Arc;

pub struct LinkedStage<'a> {
    pub air: &'a AirStage,
    pub translation: Arc<Translation>,
    moved_samplers: Vec<MovedSampler>,
    /// The index of the layer's set. It is known only once all stages have their samplers.
    pub(super) sampler_set_index: u32,
}

/// A `constexpr` sampler that the layer supplies, and its binding in the layer's set.
struct MovedSampler {
    argument: Argument,
    binding: u32,
}

/// The sampler set of a program, as its stages add to it.
pub(super) struct SamplerSetBuilder {
    /// The number of the application's sets.
    pub set_count: u32,
    pub bindings: Vec<SamplerBinding>,
}

/// What translated code asks of its subgroups.
#[derive(Clone, Copy, PartialEq)]
pub enum SubgroupRequirement {
    /// Nothing, so the application's flags stand.
    None,
    /// The size that it was translated for.
    FixedSize,
    /// That size, with every invocation of each subgroup active.
    FullSubgroups,
}

impl<'a> LinkedStage<'a> {
    pub(super) fn new(air: &'a AirStage, translation: Arc<Translation>) -> Self {
        Self { air, translation, moved_samplers: Vec::new(), sampler_set_index: 0 }
    }

    pub fn reflection(&self) -> &Reflection {
        &self.translation.shader.reflection
    }

    /// Whether the function uses framebuffer fetch.
    pub(super) fn reads_framebuffer(&self) -> bool {
        self.reflection().bindings.iter().any(|used| used.descriptor == Descriptor::InputAttachment)
    }

    /// Moves the `constexpr` samplers that `layout` lacks to `samplers`.
    pub(super) fn supply_samplers(
        &mut self,
        device: &Device,
        layout: &Layout,
        samplers: &mut SamplerSetBuilder,
    ) -> Result<(), Error> {
        let stage = self.air.stage;
        for used in &self.translation.shader.reflection.bindings {
            let Some(state) = &used.sampler else { continue };
            if !layout.for_stage(stage).is_some_and(|layout| used.must_be_supplied(layout)) {
                continue;
            }
            if let Some(obstacle) = find_obstacle_to_set(device, layout, samplers.set_count) {
                return Err(self.cannot_supply(used.argument, obstacle));
            }
            let binding = samplers.bindings.len() as u32;
            samplers.bindings.push(SamplerBinding {
                stage,
                sampler: SamplerDescription::new(state, device.capabilities.anisotropy_limit()),
            });
            self.moved_samplers.push(MovedSampler { argument: used.argument, binding });
        }
        Ok(())
    }

    /// Refuses the function if it needs supplied samplers, which `obstacle` rules out.
    pub(super) fn forbid_supplied_samplers(&self, obstacle: &str) -> Result<(), Failure> {
        match self.moved_samplers.first() {
            Some(sampler) => Err(self.air.refuse(self.cannot_supply(sampler.argument, obstacle))),
            None => Ok(()),
        }
    }

    /// The error for a `constexpr` sampler that the layout lacks. `obstacle` says when or where none can be supplied.
    fn cannot_supply(&self, sampler: Argument, obstacle: &str) -> Error {
        let reflection = self.reflection();
        let place = if reflection.convention.is_counting() {
            format!("a place that you name with the constant {:#x}", sampler.place_constant())
        } else {
            sampler.default_place(reflection.stage).to_string()
        };
        let message = format!(
            "it has a constexpr sampler, which Airlift cannot supply {obstacle}; \
             bind the sampler that reflection describes at {place}"
        );
        Error::mismatch(ErrorKind::LayoutMismatch, message)
    }

    /// Sends the translator's warnings, and those that depend on the device.
    pub(super) fn send_warnings(&self, device: &Device) {
        let reflection = self.reflection();
        for warning in &reflection.warnings {
            self.warn(device, warning);
        }
        let feature = Feature::ReadWithoutFormat;
        let unreadable = &device.capabilities.unreadable_formats;
        if reflection.features.contains(feature) && !unreadable.is_empty() {
            let warning = format!(
                "it reads a read_write texture, and the device lacks {feature} for {unreadable:?}; \
                 bind a texture of another format, or use a device that has the feature"
            );
            self.warn(device, &warning);
        }
    }

    pub(super) fn warn(&self, device: &Device, warning: &str) {
        let AirStage { module_handle, name, .. } = self.air;
        device.reporter.send(log::Level::Warn, *module_handle, format_args!("function {name:?}: {warning}"));
    }

    /// The name of the SPIR-V entry point, as a C string in `arena`.
    pub fn entry_point(&self, arena: &Bump) -> *const c_char {
        // It came from a C string, so it has no NUL of its own.
        let name = self.air.name.as_bytes();
        let terminated = arena.alloc_slice_fill_copy(name.len() + 1, 0);
        terminated[..name.len()].copy_from_slice(name);
        terminated.as_ptr().cast()
    }

    /// The code, with supplied samplers in the layer's set.
    pub fn spirv(&self) -> Cow<'_, [u32]> {
        let shader = &self.translation.shader;
        if self.moved_samplers.is_empty() {
            return Cow::Borrowed(&shader.spirv);
        }
        Cow::Owned(shader.with_moved_arguments(|argument| {
            let sampler = self.moved_samplers.iter().find(|sampler| sampler.argument == argument)?;
            Some((self.sampler_set_index, sampler.binding))
        }))
    }

    /// A module of [`Self::spirv`]. It is the cache's own unless the code had to be patched.
    pub fn module(&self, device: &Device) -> VkResult<Arc<Owned<vk::ShaderModule>>> {
        if self.moved_samplers.is_empty() {
            self.translation.module.get_or_try_init(|| self.create_module(device)).cloned()
        } else {
            self.create_module(device)
        }
    }

    fn create_module(&self, device: &Device) -> VkResult<Arc<Owned<vk::ShaderModule>>> {
        let spirv = self.spirv();
        let info = vk::ShaderModuleCreateInfo::default().code(&spirv);
        // SAFETY: the translator's output is valid SPIR-V for this device.
        let module = unsafe { Owned::create(&device.dispatch, &info) }?;
        Ok(Arc::new(module))
    }

    /// If the code depends on the subgroup size, puts that size in the stage's `chain` in place of the application's.
    /// The caller sets the stage's flags from the result.
    pub fn require_subgroup_size(&self, device: &Device, chain: &mut Editor) -> Result<SubgroupRequirement, Failure> {
        let reflection = self.reflection();
        let Some(size) = reflection.subgroup_size else { return Ok(SubgroupRequirement::None) };
        device.check_reconvergence();
        chain.remove::<RequiredSubgroupSize>().map_err(|structure| self.air.refuse(structure))?;
        if device.capabilities.can_require_subgroup_size(self.air.stage) {
            chain.prepend(RequiredSubgroupSize::default().required_subgroup_size(size));
        }
        if reflection.full_subgroups && device.capabilities.enabled.full_subgroups {
            Ok(SubgroupRequirement::FullSubgroups)
        } else {
            Ok(SubgroupRequirement::FixedSize)
        }
    }
}

/// Says why no set can be added to `layout` after `set_count` sets, if that is so.
fn find_obstacle_to_set(device: &Device, layout: &Layout, set_count: u32) -> Option<&'static str> {
    if layout.uses_descriptor_buffers() {
        Some("beside descriptor buffers")
    } else if set_count >= device.capabilities.limits.max_bound_descriptor_sets {
        Some("when the layout has all the sets that the device allows")
    } else {
        None
    }
}
