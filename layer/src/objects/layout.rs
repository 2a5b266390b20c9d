//! Descriptor set layouts and pipeline layouts.
//!
//! Vulkan has no query for what a layout holds, so each is recorded as it is created. The layer may have to build on
//! one after the application has destroyed it, so the records own the objects. They then outlive the application's
//! allocator too, which is therefore not used for them.

use crate::device::Device;
use crate::vulkan::{HandleMap, Owned, Valid};
use ash::prelude::VkResult;
use ash::vk;
use std::sync::Arc;

/// Where a descriptor is in a layout.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub set: u32,
    pub binding: u32,
}

impl From<&airlift::Binding> for Place {
    fn from(binding: &airlift::Binding) -> Self {
        Self { set: binding.set, binding: binding.binding }
    }
}

/// `VkDescriptorSetLayoutBinding`, less its immutable samplers.
#[derive(PartialEq)]
pub struct LayoutBinding {
    pub binding: u32,
    pub descriptor_type: vk::DescriptorType,
    pub descriptor_count: u32,
    pub stages: vk::ShaderStageFlags,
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

/// What a pipeline layout or a shader object declares.
pub struct Layout {
    pub flags: vk::PipelineLayoutCreateFlags,
    /// Independent sets may be null.
    sets: Vec<Option<Arc<SetLayout>>>,
    pub push_constants: Vec<vk::PushConstantRange>,
}

impl Layout {
    pub fn set_count(&self) -> u32 {
        self.sets.len() as u32
    }

    pub fn set(&self, index: u32) -> Option<&SetLayout> {
        self.sets.get(index as usize)?.as_deref()
    }

    /// A binding with no descriptors counts as absent.
    pub fn binding(&self, place: Place) -> Option<&LayoutBinding> {
        let bindings = &self.set(place.set)?.bindings;
        bindings.iter().find(|binding| binding.binding == place.binding && binding.descriptor_count > 0)
    }

    /// The handles of the set layouts, as the application gave them.
    pub fn set_handles(&self) -> Vec<vk::DescriptorSetLayout> {
        let handle_of = |set: &Option<Arc<SetLayout>>| match set {
            Some(set) => set.object.handle(),
            None => vk::DescriptorSetLayout::null(),
        };
        self.sets.iter().map(handle_of).collect()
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
        Arc::new(Layout { flags, sets, push_constants: push_constants.to_vec() })
    }
}
