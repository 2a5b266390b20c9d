//! The `constexpr` samplers that the layer supplies, in a descriptor set after the application's.

use crate::device::Device;
use crate::layout::Layout;
use crate::owned::Owned;
use airlift::{AddressMode, BorderColor, CompareFunction, Filter, SamplerState};
use ash::prelude::VkResult;
use ash::vk;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use std::hash::Hash;
use std::ptr::null;
use std::sync::Arc;

/// `VkSamplerCreateInfo` in a form that can be hashed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sampler {
    address: [vk::SamplerAddressMode; 3],
    filters: [vk::Filter; 2],
    mipmap: vk::SamplerMipmapMode,
    compare: Option<vk::CompareOp>,
    anisotropy: u32,
    lod_bits: [u32; 2],
    border: vk::BorderColor,
}

impl Sampler {
    pub fn new(device: &Device, state: &SamplerState) -> Self {
        let abilities = &device.abilities;
        let most_anisotropy =
            if abilities.enabled.anisotropy { abilities.limits.max_sampler_anisotropy as u32 } else { 1 };
        // Vulkan's way to stay on the base level and still tell minification from magnification.
        let lod = if state.mip_filter.is_none() { [0.0, 0.25] } else { [state.min_lod, state.max_lod] };
        let least_lod = if lod[0].is_nan() { 0.0 } else { lod[0].clamp(0.0, vk::LOD_CLAMP_NONE) };
        Self {
            address: state.address.map(|mode| match mode {
                AddressMode::ClampToBorder => vk::SamplerAddressMode::CLAMP_TO_BORDER,
                AddressMode::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
                AddressMode::Repeat => vk::SamplerAddressMode::REPEAT,
                AddressMode::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
            }),
            filters: [state.mag_filter, state.min_filter].map(|filter| match filter {
                Filter::Nearest => vk::Filter::NEAREST,
                Filter::Linear => vk::Filter::LINEAR,
            }),
            mipmap: match state.mip_filter {
                Some(Filter::Linear) => vk::SamplerMipmapMode::LINEAR,
                _ => vk::SamplerMipmapMode::NEAREST,
            },
            compare: state.compare.map(|function| match function {
                CompareFunction::Never => vk::CompareOp::NEVER,
                CompareFunction::Less => vk::CompareOp::LESS,
                CompareFunction::Equal => vk::CompareOp::EQUAL,
                CompareFunction::LessOrEqual => vk::CompareOp::LESS_OR_EQUAL,
                CompareFunction::Greater => vk::CompareOp::GREATER,
                CompareFunction::NotEqual => vk::CompareOp::NOT_EQUAL,
                CompareFunction::GreaterOrEqual => vk::CompareOp::GREATER_OR_EQUAL,
                CompareFunction::Always => vk::CompareOp::ALWAYS,
            }),
            anisotropy: state.max_anisotropy.min(most_anisotropy).max(1),
            lod_bits: [least_lod, lod[1].min(vk::LOD_CLAMP_NONE).max(least_lod)].map(f32::to_bits),
            border: match (state.border, state.integer_border) {
                (BorderColor::TransparentBlack, false) => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
                (BorderColor::TransparentBlack, true) => vk::BorderColor::INT_TRANSPARENT_BLACK,
                (BorderColor::OpaqueBlack, false) => vk::BorderColor::FLOAT_OPAQUE_BLACK,
                (BorderColor::OpaqueBlack, true) => vk::BorderColor::INT_OPAQUE_BLACK,
                (BorderColor::OpaqueWhite, false) => vk::BorderColor::FLOAT_OPAQUE_WHITE,
                (BorderColor::OpaqueWhite, true) => vk::BorderColor::INT_OPAQUE_WHITE,
            },
        }
    }

    pub fn info(self) -> vk::SamplerCreateInfo<'static> {
        vk::SamplerCreateInfo::default()
            .mag_filter(self.filters[0])
            .min_filter(self.filters[1])
            .mipmap_mode(self.mipmap)
            .address_mode_u(self.address[0])
            .address_mode_v(self.address[1])
            .address_mode_w(self.address[2])
            .anisotropy_enable(self.anisotropy > 1)
            .max_anisotropy(self.anisotropy as f32)
            .compare_enable(self.compare.is_some())
            .compare_op(self.compare.unwrap_or_default())
            .min_lod(f32::from_bits(self.lod_bits[0]))
            .max_lod(f32::from_bits(self.lod_bits[1]))
            .border_color(self.border)
    }
}

/// For each binding of a set, from 0: the stage that reads it and its sampler.
pub type Contents = Vec<(vk::ShaderStageFlags, Sampler)>;

/// A device's samplers and sets. Shaders use few distinct ones, so they are shared and kept.
#[derive(Default)]
pub struct Samplers {
    sets: Shared<Contents, SamplerSet>,
    samplers: Shared<Sampler, Owned<vk::Sampler>>,
}

type Shared<K, T> = DashMap<K, Arc<OnceCell<Arc<T>>>>;

fn shared<K: Hash + Eq, T>(map: &Shared<K, T>, key: K, create: impl FnOnce() -> VkResult<T>) -> VkResult<Arc<T>> {
    let cell = map.entry(key).or_default().clone();
    cell.get_or_try_init(|| create().map(Arc::new)).cloned()
}

pub struct SamplerSet {
    set: vk::DescriptorSet,
    _pool: Owned<vk::DescriptorPool>,
    layout: Owned<vk::DescriptorSetLayout>,
}

impl SamplerSet {
    pub fn get(device: &Device, contents: &Contents) -> VkResult<Arc<Self>> {
        shared(&device.objects.samplers.sets, contents.clone(), || Self::create(device, contents))
    }

    fn create(device: &Device, contents: &Contents) -> VkResult<Self> {
        const KIND: vk::DescriptorType = vk::DescriptorType::SAMPLER;
        let driver = &device.driver;
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(KIND).descriptor_count(1);
        let bindings: Vec<_> = (0..).zip(contents).map(|(at, slot)| binding.binding(at).stage_flags(slot.0)).collect();
        let sizes = [vk::DescriptorPoolSize { ty: KIND, descriptor_count: contents.len() as u32 }];
        // SAFETY: each create-info is complete and borrows what it points to; the set is not yet in use.
        unsafe {
            let layout = Owned::create(driver, &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings))?;
            let pool = Owned::create(driver, &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes))?;
            let (layouts, mut set) = ([layout.handle()], vk::DescriptorSet::null());
            let allocation =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle()).set_layouts(&layouts);
            (driver.allocate_sets)(driver.handle, &allocation, &mut set).result()?;
            for (at, &(_, sampler)) in (0..).zip(contents) {
                let object =
                    shared(&device.objects.samplers.samplers, sampler, || Owned::create(driver, &sampler.info()))?;
                let info = [vk::DescriptorImageInfo::default().sampler(object.handle())];
                let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(at).descriptor_type(KIND);
                (driver.update_sets)(driver.handle, 1, &write.image_info(&info), 0, null());
            }
            Ok(Self { set, _pool: pool, layout })
        }
    }
}

/// A sampler set and its index.
#[derive(Clone)]
pub struct Placement {
    pub samplers: Arc<SamplerSet>,
    pub index: u32,
}

impl PartialEq for Placement {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.samplers, &other.samplers) && self.index == other.index
    }
}

impl Placement {
    /// The set layouts of `base`, and then ours.
    pub fn extend(&self, base: &Layout) -> Vec<vk::DescriptorSetLayout> {
        let mut sets = base.handles();
        sets.resize(self.index as usize, vk::DescriptorSetLayout::null());
        sets.push(self.samplers.layout.handle());
        sets
    }
}

/// All that it takes to bind a sampler set. Its layout is compatible with the application's for each of the
/// application's sets and for push constants.
pub struct Supply {
    pub layout: Owned<vk::PipelineLayout>,
    pub base: Arc<Layout>,
    placement: Placement,
}

impl Supply {
    pub fn new(device: &Device, base: &Arc<Layout>, placement: &Placement) -> VkResult<Arc<Self>> {
        let sets = placement.extend(base);
        let info = vk::PipelineLayoutCreateInfo::default().flags(base.flags).set_layouts(&sets);
        // SAFETY: `base` and `placement` keep the set layouts alive.
        let layout = unsafe { Owned::create(&device.driver, &info.push_constant_ranges(&base.push_constants))? };
        Ok(Arc::new(Self { layout, base: base.clone(), placement: placement.clone() }))
    }

    /// # Safety
    /// `commands` is being recorded.
    pub unsafe fn bind(&self, device: &Device, commands: vk::CommandBuffer, point: vk::PipelineBindPoint) {
        let Placement { samplers, index } = &self.placement;
        // SAFETY: the caller's promise; the set lives as long as the device.
        unsafe { (device.driver.bind_sets)(commands, point, self.layout.handle(), *index, 1, &samplers.set, 0, null()) }
    }
}
