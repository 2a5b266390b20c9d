//! Descriptor set layouts and pipeline layouts.
//!
//! Vulkan has no query for what a layout holds, so each is recorded as it is created. The layer may have to build on
//! one after the application has destroyed it, so the records own the objects. They then outlive the application's
//! allocator too, which is therefore not used for them.

use crate::device::Device;
use crate::vulkan::{HandleMap, Owned, Valid};
use airlift::layout::{Layout as StageLayout, LayoutBinding as StageBinding};
use airlift_vulkan::descriptor_types;
use ash::prelude::VkResult;
use ash::vk::{self, ShaderStageFlags as Stages};
use once_cell::sync::OnceCell;
use std::sync::Arc;

/// The stages that may be Metal functions.
const METAL_STAGES: [Stages; 7] = [
    Stages::COMPUTE,
    Stages::VERTEX,
    Stages::TESSELLATION_CONTROL,
    Stages::TESSELLATION_EVALUATION,
    Stages::FRAGMENT,
    Stages::MESH_EXT,
    Stages::TASK_EXT,
];

/// `VkDescriptorSetLayoutBinding`, less its immutable samplers.
#[derive(PartialEq)]
pub struct LayoutBinding {
    pub binding: u32,
    pub descriptor_type: vk::DescriptorType,
    pub descriptor_count: u32,
    pub stages: Stages,
}

impl From<&vk::DescriptorSetLayoutBinding<'_>> for LayoutBinding {
    fn from(binding: &vk::DescriptorSetLayoutBinding) -> Self {
        Self {
            binding: binding.binding,
            descriptor_type: binding.descriptor_type,
            descriptor_count: binding.descriptor_count,
            stages: binding.stage_flags,
        }
    }
}

pub struct SetLayout {
    object: Owned<vk::DescriptorSetLayout>,
    flags: vk::DescriptorSetLayoutCreateFlags,
    pub bindings: Vec<LayoutBinding>,
}

impl SetLayout {
    pub fn is_updated_after_bind(&self) -> bool {
        self.flags.contains(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
    }
}

/// What a pipeline layout or a shader object declares.
pub struct Layout {
    pub flags: vk::PipelineLayoutCreateFlags,
    /// Independent sets may be null.
    sets: Vec<Option<Arc<SetLayout>>>,
    pub push_constants: Vec<vk::PushConstantRange>,
    by_stage: [OnceCell<StageLayout>; METAL_STAGES.len()],
}

impl Layout {
    pub fn set_count(&self) -> u32 {
        self.sets.len() as u32
    }

    pub fn set(&self, index: u32) -> Option<&SetLayout> {
        self.sets.get(index as usize)?.as_deref()
    }

    /// The layout as the translator is to see it for `stage`. It is worked out once, so a cache hit does not pay for
    /// it.
    pub fn for_stage(&self, stage: Stages) -> Option<&StageLayout> {
        let index = METAL_STAGES.iter().position(|&known| known == stage)?;
        Some(self.by_stage[index].get_or_init(|| self.describe_for(stage)))
    }

    fn describe_for(&self, stage: Stages) -> StageLayout {
        let mut bindings = Vec::new();
        for (set, index) in self.sets.iter().zip(0..) {
            for given in set.iter().flat_map(|set| &set.bindings) {
                let descriptor = descriptor_types::from_vulkan(given.descriptor_type);
                let mut binding = StageBinding::new(index, given.binding, descriptor, given.descriptor_count);
                binding.visible = given.stages.contains(stage);
                bindings.push(binding);
            }
        }
        // Vulkan gives a stage at most one range.
        let range = self.push_constants.iter().find(|range| range.stage_flags.contains(stage));
        StageLayout::new(bindings, range.map(|range| range.offset..range.offset.saturating_add(range.size)))
    }

    /// The handles of the set layouts, as the application gave them.
    pub fn set_handles(&self) -> Vec<vk::DescriptorSetLayout> {
        let handle_of = |set: &Option<Arc<SetLayout>>| match set {
            Some(set) => set.object.handle(),
            None => vk::DescriptorSetLayout::null(),
        };
        self.sets.iter().map(handle_of).collect()
    }

    /// Whether the layouts are surely compatible for their first `set_count` sets. Set layouts that are equal but
    /// distinct objects are taken to differ.
    pub fn is_compatible(&self, other: &Self, set_count: u32) -> bool {
        let range_fields = |range: &vk::PushConstantRange| (range.stage_flags, range.offset, range.size);
        let is_same_set = |index| match (self.set(index), other.set(index)) {
            (Some(own), Some(others)) => std::ptr::eq(own, others),
            _ => false,
        };
        self.flags == other.flags
            && self.push_constants.iter().map(range_fields).eq(other.push_constants.iter().map(range_fields))
            && (0..set_count).all(is_same_set)
    }

    pub fn has_independent_sets(&self) -> bool {
        self.flags.contains(vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT)
    }

    pub fn uses_descriptor_buffers(&self) -> bool {
        let mut sets = self.sets.iter().flatten();
        sets.any(|set| set.flags.contains(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT))
    }
}

pub struct PipelineLayout {
    object: Owned<vk::PipelineLayout>,
    pub layout: Arc<Layout>,
}

impl PipelineLayout {
    pub fn handle(&self) -> vk::PipelineLayout {
        self.object.handle()
    }
}

/// A device's layouts.
#[derive(Default)]
pub struct Layouts {
    set_layouts: HandleMap<vk::DescriptorSetLayout, SetLayout>,
    pipeline_layouts: HandleMap<vk::PipelineLayout, PipelineLayout>,
}

impl Layouts {
    pub fn create_set_layout(
        &self,
        device: &Device,
        info: &Valid<vk::DescriptorSetLayoutCreateInfo>,
    ) -> VkResult<vk::DescriptorSetLayout> {
        // SAFETY: the create-info is the application's, unchanged.
        let object = unsafe { Owned::create(&device.dispatch, &**info) }?;
        let handle = object.handle();
        let bindings = info.bindings().iter().map(LayoutBinding::from).collect();
        self.set_layouts.insert(handle, SetLayout { object, flags: info.flags, bindings });
        Ok(handle)
    }

    pub fn create_pipeline_layout(
        &self,
        device: &Device,
        info: &Valid<vk::PipelineLayoutCreateInfo>,
    ) -> VkResult<vk::PipelineLayout> {
        // SAFETY: the create-info is the application's, unchanged.
        let object = unsafe { Owned::create(&device.dispatch, &**info) }?;
        let handle = object.handle();
        let layout = self.describe(info.flags, info.set_layouts(), info.push_constant_ranges());
        self.pipeline_layouts.insert(handle, PipelineLayout { object, layout });
        Ok(handle)
    }

    /// Drops the application's reference. The object goes with the last one.
    pub fn release_set_layout(&self, handle: vk::DescriptorSetLayout) {
        self.set_layouts.remove(handle);
    }

    /// Drops the application's reference. The object goes with the last one.
    pub fn release_pipeline_layout(&self, handle: vk::PipelineLayout) {
        self.pipeline_layouts.remove(handle);
    }

    pub fn pipeline_layout(&self, handle: vk::PipelineLayout) -> Option<Arc<PipelineLayout>> {
        self.pipeline_layouts.get(handle)
    }

    /// The layout that these members of a create-info declare.
    pub fn describe(
        &self,
        flags: vk::PipelineLayoutCreateFlags,
        sets: &[vk::DescriptorSetLayout],
        push_constants: &[vk::PushConstantRange],
    ) -> Arc<Layout> {
        let sets = sets.iter().map(|&set| self.set_layouts.get(set)).collect();
        Arc::new(Layout { flags, sets, push_constants: push_constants.to_vec(), by_stage: Default::default() })
    }
}
