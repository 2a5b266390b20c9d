//! The `constexpr` samplers that the layer supplies, in a descriptor set after the application's.
//!
//! Metal declares such a sampler in the shader, and Vulkan needs it bound. A list of samplers goes in, and a filled
//! [`SamplerSet`] comes out. An [`ExtendedLayout`] then appends that set to a layout of the application's.

use super::layout::{Layout, SetLayout};
use crate::device::Device;
use crate::vulkan::{Owned, Valid};
use airlift_vulkan::sampler::SamplerDescription;
use ash::prelude::VkResult;
use ash::vk::{self, DescriptorType};
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use std::hash::Hash;
use std::ptr;
use std::sync::Arc;

/// One binding of a sampler set. Its place in the list is its binding number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SamplerBinding {
    pub stage: vk::ShaderStageFlags,
    pub sampler: SamplerDescription,
}

/// A descriptor set of samplers, which never changes once it is made.
pub struct SamplerSet {
    handle: vk::DescriptorSet,
    _pool: Owned<vk::DescriptorPool>,
    layout: Owned<vk::DescriptorSetLayout>,
    /// For the indices between the application's sets and this one.
    empty_layout: Owned<vk::DescriptorSetLayout>,
    /// The stage of each sampler.
    stages: Vec<vk::ShaderStageFlags>,
}

impl SamplerSet {
    /// A set whose descriptors are still to be written.
    fn allocate(device: &Device, bindings: &[SamplerBinding]) -> VkResult<Self> {
        let mut layout_bindings = Vec::new();
        for (number, binding) in (0..).zip(bindings) {
            let layout_binding = vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(DescriptorType::SAMPLER)
                .descriptor_count(1)
                .stage_flags(binding.stage);
            layout_bindings.push(layout_binding);
        }
        let layout_info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&layout_bindings);
        // SAFETY: the create-info borrows its bindings, and their numbers differ.
        let layout = unsafe { Owned::create(&device.dispatch, &layout_info) }?;
        // SAFETY: a set layout may have no bindings.
        let empty_layout = unsafe { Owned::create(&device.dispatch, &vk::DescriptorSetLayoutCreateInfo::default()) }?;

        let sizes = [vk::DescriptorPoolSize { ty: DescriptorType::SAMPLER, descriptor_count: bindings.len() as u32 }];
        let pool_info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: the create-info borrows its sizes.
        let pool = unsafe { Owned::create(&device.dispatch, &pool_info) }?;

        let layouts = [layout.handle()];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle()).set_layouts(&layouts);
        let mut handle = vk::DescriptorSet::null();
        // SAFETY: the pool was made for this one set, and no other thread has it.
        unsafe { (device.dispatch.allocate_descriptor_sets)(device.handle(), &info, &mut handle) }.result()?;
        let stages = bindings.iter().map(|binding| binding.stage).collect();
        Ok(Self { handle, _pool: pool, layout, empty_layout, stages })
    }

    fn write(&mut self, device: &Device, binding: u32, sampler: &Owned<vk::Sampler>) {
        let descriptors = [vk::DescriptorImageInfo::default().sampler(sampler.handle())];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.handle)
            .dst_binding(binding)
            .descriptor_type(DescriptorType::SAMPLER)
            .image_info(&descriptors);
        // SAFETY: the set is not shared yet, so no command buffer uses it.
        unsafe { (device.dispatch.update_descriptor_sets)(device.handle(), 1, &write, 0, ptr::null()) };
    }
}

/// A device's sampler sets and their samplers. Shaders use few distinct ones, so they last as long as the device.
#[derive(Default)]
pub struct SamplerSets {
    sets: OnceMap<Vec<SamplerBinding>, SamplerSet>,
    samplers: OnceMap<SamplerDescription, Owned<vk::Sampler>>,
}

impl SamplerSets {
    /// The set of `bindings`, at an index after the application's `set_count` sets. It starts the tracking of binds.
    pub fn supply(&self, device: &Device, bindings: &[SamplerBinding], set_count: u32) -> VkResult<SuppliedSamplers> {
        let set = self.get_or_create(device, bindings)?;
        device.tracking.start();
        // Where there is room, keep clear of the sets that could not be bound again.
        let unseen_count = device.tracking.unseen_set_count();
        let has_room = unseen_count < device.capabilities.limits.max_bound_descriptor_sets;
        let set_index = if has_room { set_count.max(unseen_count) } else { set_count };
        Ok(SuppliedSamplers { set, set_index, application_set_count: set_count })
    }

    fn get_or_create(&self, device: &Device, bindings: &[SamplerBinding]) -> VkResult<Arc<SamplerSet>> {
        get_or_create(&self.sets, bindings.to_vec(), || {
            let mut set = SamplerSet::allocate(device, bindings)?;
            for (number, binding) in (0..).zip(bindings) {
                let sampler = self.sampler(device, binding.sampler)?;
                set.write(device, number, &sampler);
            }
            Ok(set)
        })
    }

    fn sampler(&self, device: &Device, description: SamplerDescription) -> VkResult<Arc<Owned<vk::Sampler>>> {
        get_or_create(&self.samplers, description, || {
            // SAFETY: a description is within the device's limits and features.
            unsafe { Owned::create(&device.dispatch, &description.create_info()) }
        })
    }
}

/// A map whose values are each created once, with no lock on the map held meanwhile.
type OnceMap<K, T> = DashMap<K, Arc<OnceCell<Arc<T>>>>;

fn get_or_create<K: Hash + Eq, T>(
    map: &OnceMap<K, T>,
    key: K,
    create: impl FnOnce() -> VkResult<T>,
) -> VkResult<Arc<T>> {
    let cell = map.entry(key).or_default().clone();
    cell.get_or_try_init(|| create().map(Arc::new)).cloned()
}

/// A sampler set, and the index at which some translated code expects it.
#[derive(Clone)]
pub struct SuppliedSamplers {
    set: Arc<SamplerSet>,
    pub set_index: u32,
    /// The number of sets in the layout of the whole pipeline.
    application_set_count: u32,
}

impl PartialEq for SuppliedSamplers {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.set, &other.set) && self.set_index == other.set_index
    }
}

impl SuppliedSamplers {
    /// The set layouts of `base`, and then the sampler set's.
    pub fn set_layouts_after(&self, base: &Layout) -> Vec<vk::DescriptorSetLayout> {
        let mut layouts = base.set_handles();
        // A library's layout may be shorter than that of the whole pipeline.
        layouts.resize(self.application_set_count as usize, vk::DescriptorSetLayout::null());
        layouts.resize(self.set_index as usize, self.set.empty_layout.handle());
        layouts.push(self.set.layout.handle());
        layouts
    }

    /// The name of a limit of the device that `base` and these samplers together would pass, if there is one.
    pub fn find_exceeded_limit(&self, device: &Device, base: &Layout) -> Option<&'static str> {
        let is_exceeded = |limit: u32, sets: &[&SetLayout], stages: vk::ShaderStageFlags| {
            let supplied = self.set.stages.iter().filter(|stage| stage.intersects(stages)).count() as u64;
            let declared: u64 = sets.iter().map(|set| count_samplers(set, stages)).sum();
            supplied + declared > limit.into()
        };
        let is_exceeded_in_a_stage =
            |limit, sets: &[&SetLayout]| self.set.stages.iter().any(|&stage| is_exceeded(limit, sets, stage));

        // The first two limits leave out the sets that are updated after binding, and the other two count all.
        let all_sets: Vec<_> = (0..base.set_count()).filter_map(|index| base.set(index)).collect();
        let plain_sets: Vec<_> = all_sets.iter().copied().filter(|set| !set.is_updated_after_bind()).collect();
        let plain = &device.capabilities.limits;
        let updated = &device.capabilities.update_after_bind_limits;
        let any_stage = vk::ShaderStageFlags::ALL;
        if is_exceeded_in_a_stage(plain.max_per_stage_descriptor_samplers, &plain_sets) {
            Some("maxPerStageDescriptorSamplers")
        } else if is_exceeded(plain.max_descriptor_set_samplers, &plain_sets, any_stage) {
            Some("maxDescriptorSetSamplers")
        } else if plain_sets.len() == all_sets.len() {
            None
        } else if is_exceeded_in_a_stage(updated.max_per_stage_descriptor_update_after_bind_samplers, &all_sets) {
            Some("maxPerStageDescriptorUpdateAfterBindSamplers")
        } else if is_exceeded(updated.max_descriptor_set_update_after_bind_samplers, &all_sets, any_stage) {
            Some("maxDescriptorSetUpdateAfterBindSamplers")
        } else {
            None
        }
    }
}

/// The samplers of `set` that any of `stages` can reach.
fn count_samplers(set: &SetLayout, stages: vk::ShaderStageFlags) -> u64 {
    let mut count = 0;
    for binding in &set.bindings {
        let has_sampler =
            matches!(binding.descriptor_type, DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER);
        if has_sampler && binding.stages.intersects(stages) {
            count += u64::from(binding.descriptor_count);
        }
    }
    count
}

/// A layout of the application's with a sampler set appended: all that it takes to bind that set.
///
/// It is compatible with its base for each of the application's sets and for push constants.
pub struct ExtendedLayout {
    object: Owned<vk::PipelineLayout>,
    pub base: Arc<Layout>,
    samplers: SuppliedSamplers,
}

impl ExtendedLayout {
    pub fn create(device: &Device, base: &Arc<Layout>, samplers: &SuppliedSamplers) -> VkResult<Arc<Self>> {
        let set_layouts = samplers.set_layouts_after(base);
        let info = vk::PipelineLayoutCreateInfo::default()
            .flags(base.flags)
            .set_layouts(&set_layouts)
            .push_constant_ranges(&base.push_constants);
        // SAFETY: `base` and `samplers` keep the set layouts alive.
        let object = unsafe { Owned::create(&device.dispatch, &info) }?;
        Ok(Arc::new(Self { object, base: base.clone(), samplers: samplers.clone() }))
    }

    pub fn handle(&self) -> vk::PipelineLayout {
        self.object.handle()
    }

    pub fn sampler_set_index(&self) -> u32 {
        self.samplers.set_index
    }

    /// Records a bind of the sampler set.
    pub fn bind_samplers(&self, device: &Device, commands: Valid<vk::CommandBuffer>, point: vk::PipelineBindPoint) {
        let SuppliedSamplers { set, set_index, .. } = &self.samplers;
        let bind_sets = device.dispatch.cmd_bind_descriptor_sets;
        // SAFETY: this layout has the set's layout at that index, and the set has no dynamic offsets.
        unsafe { bind_sets(*commands, point, self.handle(), *set_index, 1, &set.handle, 0, ptr::null()) };
    }
}
