//! A layout and descriptor sets for exactly what the test has bound, as an application that knows only Metal makes.

use crate::function::Descriptors;
use crate::own_layout::Pushed;
use crate::{Buffer, Function, Gpu, Owned};
use airlift::contract;
use ash::vk::{self, ShaderStageFlags as Stages};
use std::collections::BTreeMap;

pub struct Bindings<'g> {
    pub layout: Owned<'g, vk::PipelineLayout>,
    pub set_layouts: Vec<Owned<'g, vk::DescriptorSetLayout>>,
    pub sets: Vec<vk::DescriptorSet>,
    /// The grid of `dispatchThreads`, if the function asks for it.
    pub push_constants: Vec<vk::PushConstantRange>,
    pub(crate) dynamic_offsets: Vec<u32>,
    /// What [`Self::bind`] pushes.
    pub(crate) pushed: Vec<Pushed>,
    pub(crate) _pool: Owned<'g, vk::DescriptorPool>,
    pub(crate) _address_tables: Vec<Buffer<'g>>,
}

fn set_of(stage: Stages) -> usize {
    match stage {
        Stages::FRAGMENT => 1,
        Stages::TASK_EXT => 2,
        _ => 0,
    }
}

impl Gpu {
    pub fn bindings(&self, functions: &[(Stages, &Function)]) -> Bindings<'_> {
        let set_count = functions.iter().map(|(stage, _)| set_of(*stage) + 1).max().unwrap();
        let mut contents = vec![(Stages::empty(), BTreeMap::new()); set_count];
        let (mut address_tables, mut push_constants) = (Vec::new(), Vec::new());
        for &(stage, function) in functions {
            let mut bindings = function.bindings.clone();
            if !function.addresses.is_empty() {
                let table: Vec<_> =
                    (0..contract::BUFFER_COUNT).map(|n| *function.addresses.get(&n).unwrap_or(&0)).collect();
                let table = self.buffer(&table);
                bindings.insert(contract::ADDRESS_TABLE_BINDING, Descriptors::of_buffer(&table));
                address_tables.push(table);
            }
            if function.constants.get(contract::EXACT_GRID).is_some() {
                push_constants.push(vk::PushConstantRange {
                    stage_flags: stage,
                    offset: 0,
                    size: contract::GRID_PUSH_CONSTANT_SIZE,
                });
            }
            let supplied = if stage == Stages::TESSELLATION_EVALUATION { Stages::TESSELLATION_CONTROL } else { stage };
            contents[set_of(stage)] = (stage | supplied, bindings);
        }
        let all = contents.iter().flat_map(|(_, bindings)| bindings.values());
        let mut sizes: Vec<_> =
            all.map(|it| vk::DescriptorPoolSize { ty: it.kind, descriptor_count: it.count() }).collect();
        // A pool may not be empty.
        sizes.push(vk::DescriptorPoolSize { ty: vk::DescriptorType::SAMPLER, descriptor_count: 1 });

        let set_layouts: Vec<_> = contents.iter().map(|(stage, bindings)| self.set_layout(*stage, bindings)).collect();
        let handles: Vec<_> = set_layouts.iter().map(|layout| **layout).collect();
        let layout =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&handles).push_constant_ranges(&push_constants);
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(set_count as u32).pool_sizes(&sizes);
        // SAFETY: the create-infos borrow all that they point to, and the functions borrow their resources.
        unsafe {
            let layout = self.own(self.create_pipeline_layout(&layout, None), ash::Device::destroy_pipeline_layout);
            let pool = self.own(self.create_descriptor_pool(&pool, None), ash::Device::destroy_descriptor_pool);
            let allocation = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&handles);
            let sets = self.allocate_descriptor_sets(&allocation).unwrap();
            for (&set, (_, bindings)) in sets.iter().zip(&contents) {
                for (&binding, it) in bindings {
                    let write =
                        vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(it.kind);
                    let write = write.buffer_info(&it.buffers).image_info(&it.images).texel_buffer_view(&it.views);
                    let mut structures = vk::WriteDescriptorSetAccelerationStructureKHR::default()
                        .acceleration_structures(&it.structures);
                    let write = if it.structures.is_empty() { write } else { write.push_next(&mut structures) };
                    self.update_descriptor_sets(&[write.descriptor_count(it.count())], &[]);
                }
            }
            Bindings {
                layout,
                set_layouts,
                sets,
                push_constants,
                dynamic_offsets: Vec::new(),
                pushed: Vec::new(),
                _pool: pool,
                _address_tables: address_tables,
            }
        }
    }

    fn set_layout(&self, stage: Stages, bindings: &BTreeMap<u32, Descriptors>) -> Owned<'_, vk::DescriptorSetLayout> {
        let slot = vk::DescriptorSetLayoutBinding::default().stage_flags(stage);
        let slots: Vec<_> = bindings
            .iter()
            .map(|(&at, it)| slot.binding(at).descriptor_type(it.kind).descriptor_count(it.count()))
            .collect();
        // SAFETY: the create-info borrows all that it points to.
        let created = unsafe {
            self.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots), None)
        };
        self.own(created, ash::Device::destroy_descriptor_set_layout)
    }
}

impl Bindings<'_> {
    pub fn bind(&self, commands: vk::CommandBuffer, point: vk::PipelineBindPoint) {
        let gpu = self.layout.gpu;
        // SAFETY: the buffer is being recorded, and the sets have these layouts.
        unsafe { gpu.cmd_bind_descriptor_sets(commands, point, *self.layout, 0, &self.sets, &self.dynamic_offsets) };
        for Pushed { range, bytes } in &self.pushed {
            // SAFETY: the layout has this range.
            unsafe { gpu.cmd_push_constants(commands, *self.layout, range.stage_flags, range.offset, bytes) };
        }
    }
}
