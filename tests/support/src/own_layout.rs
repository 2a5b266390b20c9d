//! Bindings in a layout of the test's own choosing, as an engine that knows nothing of Airlift makes.

use crate::{Bindings, Buffer, Gpu, Image, Owned};
use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};

/// A pipeline layout, with what is to be bound in it.
#[derive(Clone, Default)]
pub struct OwnLayout {
    slots: Vec<Slot>,
    pushed: Vec<Pushed>,
}

/// One binding with its descriptors. Only one of the lists has any.
#[derive(Clone, Default)]
struct Slot {
    set: u32,
    binding: u32,
    stages: Stages,
    kind: Type,
    buffers: Vec<vk::DescriptorBufferInfo>,
    images: Vec<vk::DescriptorImageInfo>,
    inline_bytes: Vec<u8>,
}

/// One range of push constants with its bytes.
#[derive(Clone)]
pub(crate) struct Pushed {
    pub range: vk::PushConstantRange,
    pub bytes: Vec<u8>,
}

impl Slot {
    fn count(&self) -> u32 {
        (self.buffers.len() + self.images.len() + self.inline_bytes.len()) as u32
    }

    fn is_dynamic(&self) -> bool {
        matches!(self.kind, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
    }
}

impl OwnLayout {
    /// `place` is a set and a binding. It is visible to every stage.
    pub fn buffers(self, place: (u32, u32), kind: Type, buffers: &[&Buffer]) -> Self {
        let whole = |buffer: &&Buffer| vk::DescriptorBufferInfo::default().buffer(*buffer.handle).range(vk::WHOLE_SIZE);
        self.add(place, Slot { kind, buffers: buffers.iter().map(whole).collect(), ..Slot::default() })
    }

    /// Combined image samplers.
    pub fn combined(self, place: (u32, u32), images: &[&Image], sampler: &Owned<vk::Sampler>) -> Self {
        let general = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL).sampler(**sampler);
        let images = images.iter().map(|image| general.image_view(*image.view)).collect();
        self.add(place, Slot { kind: Type::COMBINED_IMAGE_SAMPLER, images, ..Slot::default() })
    }

    pub fn inline_block(self, place: (u32, u32), bytes: &[u8]) -> Self {
        self.add(place, Slot { kind: Type::INLINE_UNIFORM_BLOCK, inline_bytes: bytes.to_vec(), ..Slot::default() })
    }

    /// Makes the last binding visible to `stages` alone.
    pub fn only_for(mut self, stages: Stages) -> Self {
        self.slots.last_mut().unwrap().stages = stages;
        self
    }

    pub fn push_constants(mut self, stage_flags: Stages, offset: u32, bytes: &[u8]) -> Self {
        let range = vk::PushConstantRange { stage_flags, offset, size: bytes.len() as u32 };
        self.pushed.push(Pushed { range, bytes: bytes.to_vec() });
        self
    }

    fn add(mut self, (set, binding): (u32, u32), slot: Slot) -> Self {
        self.slots.push(Slot { set, binding, stages: Stages::ALL, ..slot });
        self
    }
}

impl Gpu {
    pub fn own_bindings(&self, own: &OwnLayout) -> Bindings<'_> {
        let set_count = own.slots.iter().map(|slot| slot.set + 1).max().unwrap_or(1);
        let set_layouts: Vec<_> = (0..set_count).map(|set| self.own_set_layout(own, set)).collect();
        let handles: Vec<_> = set_layouts.iter().map(|layout| **layout).collect();
        let push_constants: Vec<_> = own.pushed.iter().map(|pushed| pushed.range).collect();
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&handles).push_constant_ranges(&push_constants);
        // SAFETY: the create-info borrows all that it points to.
        let layout =
            self.own(unsafe { self.create_pipeline_layout(&info, None) }, ash::Device::destroy_pipeline_layout);

        let pool = self.own_pool(own, set_count);
        let allocation = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&handles);
        // SAFETY: the pool was sized for these layouts.
        let sets = unsafe { self.allocate_descriptor_sets(&allocation) }.unwrap();
        for slot in &own.slots {
            self.write_slot(sets[slot.set as usize], slot);
        }
        let dynamic_count: u32 = own.slots.iter().filter(|slot| slot.is_dynamic()).map(Slot::count).sum();
        Bindings {
            layout,
            set_layouts,
            sets,
            push_constants,
            dynamic_offsets: vec![0; dynamic_count as usize],
            pushed: own.pushed.clone(),
            _pool: pool,
            _address_tables: Vec::new(),
        }
    }

    fn own_set_layout(&self, own: &OwnLayout, set: u32) -> Owned<'_, vk::DescriptorSetLayout> {
        let mut bindings = Vec::new();
        for slot in own.slots.iter().filter(|slot| slot.set == set) {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(slot.binding).stage_flags(slot.stages);
            bindings.push(binding.descriptor_type(slot.kind).descriptor_count(slot.count()));
        }
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the create-info borrows all that it points to.
        self.own(unsafe { self.create_descriptor_set_layout(&info, None) }, ash::Device::destroy_descriptor_set_layout)
    }

    fn own_pool(&self, own: &OwnLayout, set_count: u32) -> Owned<'_, vk::DescriptorPool> {
        // A pool may not be empty.
        let mut sizes = vec![vk::DescriptorPoolSize { ty: Type::SAMPLER, descriptor_count: 1 }];
        for slot in &own.slots {
            sizes.push(vk::DescriptorPoolSize { ty: slot.kind, descriptor_count: slot.count() });
        }
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default()
            .max_inline_uniform_block_bindings(own.slots.len() as u32);
        let info =
            vk::DescriptorPoolCreateInfo::default().max_sets(set_count).pool_sizes(&sizes).push_next(&mut inline);
        // SAFETY: the create-info borrows all that it points to.
        self.own(unsafe { self.create_descriptor_pool(&info, None) }, ash::Device::destroy_descriptor_pool)
    }

    fn write_slot(&self, set: vk::DescriptorSet, slot: &Slot) {
        let mut inline = vk::WriteDescriptorSetInlineUniformBlock::default().data(&slot.inline_bytes);
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(slot.binding).descriptor_type(slot.kind);
        let mut write = write.buffer_info(&slot.buffers).image_info(&slot.images).descriptor_count(slot.count());
        if slot.kind == Type::INLINE_UNIFORM_BLOCK {
            write = write.push_next(&mut inline);
        }
        // SAFETY: the write borrows all that it points to, and the test keeps its resources alive.
        unsafe { self.update_descriptor_sets(&[write], &[]) };
    }
}
