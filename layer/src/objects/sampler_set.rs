//! The `constexpr` samplers that the layer supplies, in a descriptor set after the application's.
//!
//! Metal declares such a sampler in the shader, and Vulkan needs it bound. A list of samplers goes in, and a filled
//! [`SamplerSet`] comes out. An [`ExtendedLayout`] then appends that set to a layout of the application's.

use super::layout::Layout;
use super::sampler::SamplerDescription;
use crate::device::Device;
use crate::vulkan::{Owned, Valid};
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

        let sizes = [vk::DescriptorPoolSize { ty: DescriptorType::SAMPLER, descriptor_count: bindings.len() as u32 }];
        let pool_info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: the create-info borrows its sizes.
        let pool = unsafe { Owned::create(&device.dispatch, &pool_info) }?;

        let layouts = [layout.handle()];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle()).set_layouts(&layouts);
        let mut handle = vk::DescriptorSet::null();
        // SAFETY: the pool was made for this one set, and no other thread has it.
        unsafe { (device.dispatch.allocate_descriptor_sets)(device.handle(), &info, &mut handle) }.result()?;
        Ok(Self { handle, _pool: pool, layout })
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
    pub fn get_or_create(&self, device: &Device, bindings: &[SamplerBinding]) -> VkResult<Arc<SamplerSet>> {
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
    pub set: Arc<SamplerSet>,
    pub set_index: u32,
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
        layouts.resize(self.set_index as usize, vk::DescriptorSetLayout::null());
        layouts.push(self.set.layout.handle());
        layouts
    }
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

    /// Records a bind of the sampler set.
    pub fn bind_samplers(&self, device: &Device, commands: Valid<vk::CommandBuffer>, point: vk::PipelineBindPoint) {
        let SuppliedSamplers { set, set_index } = &self.samplers;
        let bind_sets = device.dispatch.cmd_bind_descriptor_sets;
        // SAFETY: this layout has the set's layout at that index, and the set has no dynamic offsets.
        unsafe { bind_sets(*commands, point, self.handle(), *set_index, 1, &set.handle, 0, ptr::null()) };
    }
}
