//! Descriptor set layouts and pipeline layouts: recorded, and checked against what a function uses.
//!
//! The layer may have to build on a layout after the application has destroyed it, so the records own the objects.
//! They then outlive the application's allocator too, which is therefore not used for them.

use crate::device::Device;
use crate::driver::Allocator;
use crate::ffi;
use crate::owned::Owned;
use airlift::{Binding, Descriptor};
use ash::vk::{self, DescriptorType};
use std::sync::Arc;

pub struct SetLayout {
    pub object: Owned<vk::DescriptorSetLayout>,
    pub flags: vk::DescriptorSetLayoutCreateFlags,
    pub slots: Vec<Slot>,
}

#[derive(PartialEq)]
pub struct Slot {
    binding: u32,
    kind: DescriptorType,
    count: u32,
    stages: vk::ShaderStageFlags,
}

/// What a pipeline layout or a shader object declares.
pub struct Layout {
    pub flags: vk::PipelineLayoutCreateFlags,
    /// Independent sets may be null.
    pub sets: Vec<Option<Arc<SetLayout>>>,
    pub push_constants: Vec<vk::PushConstantRange>,
}

pub struct PipelineLayout {
    pub object: Owned<vk::PipelineLayout>,
    pub layout: Arc<Layout>,
}

impl Layout {
    /// # Safety
    /// The arrays of `info` are valid.
    pub unsafe fn new(device: &Device, info: &vk::PipelineLayoutCreateInfo) -> Arc<Self> {
        // SAFETY: the caller's promise.
        let (sets, push_constants) = unsafe {
            (
                ffi::array(info.p_set_layouts, info.set_layout_count),
                ffi::array(info.p_push_constant_ranges, info.push_constant_range_count),
            )
        };
        let sets = sets.iter().map(|&set| device.objects.set_layouts.get(set)).collect();
        Arc::new(Self { flags: info.flags, sets, push_constants: push_constants.to_vec() })
    }

    /// The application's set layouts.
    pub fn handles(&self) -> Vec<vk::DescriptorSetLayout> {
        self.sets.iter().map(|set| set.as_ref().map_or_else(Default::default, |set| set.object.handle())).collect()
    }

    pub fn set(&self, index: u32) -> Option<&SetLayout> {
        self.sets.get(index as usize)?.as_deref()
    }

    pub fn slot(&self, used: &Binding) -> Option<&Slot> {
        self.set(used.set)?.slots.iter().find(|slot| slot.binding == used.binding && slot.count > 0)
    }

    /// Says what is wrong with the layout's slot for `used`.
    pub fn check_binding(&self, used: &Binding, stage: vk::ShaderStageFlags) -> Result<(), String> {
        let accepted = accepted_types(used.descriptor);
        let wanted = accepted[0];
        let problem = match self.slot(used) {
            None => format!("the layout lacks it; add a {wanted:?} there"),
            Some(Slot { kind, .. }) if !accepted.contains(kind) && *kind != DescriptorType::MUTABLE_EXT => {
                format!("the layout has a {kind:?} there; make it a {wanted:?}")
            }
            Some(Slot { count, .. }) if *count < used.count => {
                format!("the layout has {count} descriptors there; make it {}", used.count)
            }
            Some(slot) if !slot.stages.contains(stage) => {
                format!("its stageFlags in the layout lack {stage:?}; add it")
            }
            Some(_) => return Ok(()),
        };
        Err(format!(
            "it uses the argument {:?} at set {}, binding {}, and {problem}",
            used.name, used.set, used.binding
        ))
    }

    /// Says so if `stage` cannot read the first `size` bytes of push constants.
    pub fn check_push_constants(&self, size: u32, stage: vk::ShaderStageFlags) -> Result<(), String> {
        let covers = |range: &vk::PushConstantRange| {
            range.stage_flags.contains(stage) && range.offset == 0 && range.size >= size
        };
        if size == 0 || self.push_constants.iter().any(covers) {
            return Ok(());
        }
        Err(format!(
            "it reads {size} bytes of push constants from offset 0, and the layout lacks them; add a range for {stage:?}"
        ))
    }
}

/// The contract's type first, and then others that Vulkan lets a shader read the same way.
pub fn accepted_types(descriptor: Descriptor) -> &'static [DescriptorType] {
    match descriptor {
        Descriptor::StorageBuffer => &[DescriptorType::STORAGE_BUFFER, DescriptorType::STORAGE_BUFFER_DYNAMIC],
        Descriptor::SampledImage => &[DescriptorType::SAMPLED_IMAGE, DescriptorType::COMBINED_IMAGE_SAMPLER],
        Descriptor::Sampler => &[DescriptorType::SAMPLER, DescriptorType::COMBINED_IMAGE_SAMPLER],
        Descriptor::StorageImage => &[DescriptorType::STORAGE_IMAGE],
        Descriptor::UniformTexelBuffer => &[DescriptorType::UNIFORM_TEXEL_BUFFER],
        Descriptor::StorageTexelBuffer => &[DescriptorType::STORAGE_TEXEL_BUFFER],
        Descriptor::InputAttachment => &[DescriptorType::INPUT_ATTACHMENT],
    }
}

pub unsafe extern "system" fn create_set_layout(
    device: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    _: Allocator,
    handle: *mut vk::DescriptorSetLayout,
) -> vk::Result {
    let slot = |binding: &vk::DescriptorSetLayoutBinding| Slot {
        binding: binding.binding,
        kind: binding.descriptor_type,
        count: binding.descriptor_count,
        stages: binding.stage_flags,
    };
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            let object = Owned::create(&state.driver, &*info)?;
            let slots = ffi::array((*info).p_bindings, (*info).binding_count).iter().map(slot).collect();
            *handle = object.handle();
            state.objects.set_layouts.insert(*handle, SetLayout { object, flags: (*info).flags, slots });
            Ok(())
        })
    }
}

pub unsafe extern "system" fn destroy_set_layout(device: vk::Device, handle: vk::DescriptorSetLayout, _: Allocator) {
    // SAFETY: valid usage.
    unsafe { Device::call_void(device, |state| drop(state.objects.set_layouts.remove(handle))) }
}

pub unsafe extern "system" fn create_pipeline_layout(
    device: vk::Device,
    info: *const vk::PipelineLayoutCreateInfo,
    _: Allocator,
    handle: *mut vk::PipelineLayout,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            let object = Owned::create(&state.driver, &*info)?;
            *handle = object.handle();
            state
                .objects
                .pipeline_layouts
                .insert(*handle, PipelineLayout { object, layout: Layout::new(state, &*info) });
            Ok(())
        })
    }
}

pub unsafe extern "system" fn destroy_pipeline_layout(device: vk::Device, handle: vk::PipelineLayout, _: Allocator) {
    // SAFETY: valid usage.
    unsafe { Device::call_void(device, |state| drop(state.objects.pipeline_layouts.remove(handle))) }
}
