//! Metal's command buffer and its encoders, on a Vulkan command buffer.

use crate::gpu::{Buffer, Gpu};
use crate::launch::{Argument, Launch};
use crate::pipeline::{BUFFER, Constant, Pipeline};
use airlift::contract::{ADDRESS_TABLE_BINDING, BUFFER_COUNT, BY_ADDRESS, EXACT_GRID, THREADGROUP_SIZE};
use anyhow::{Context, Result, ensure};
use ash::vk;
use std::collections::hash_map::{Entry, HashMap};

/// Every device can bind this much of a storage buffer, at a multiple of this offset.
const MAX_BOUND_BYTES: u64 = 128 << 20;
const BOUND_ALIGNMENT: u64 = 256;
const SCRATCH_SIZE: u64 = 4 << 20;

fn is_bindable(buffer: Buffer) -> bool {
    buffer.size <= MAX_BOUND_BYTES && buffer.offset.is_multiple_of(BOUND_ALIGNMENT)
}

pub struct Encoder<'g> {
    gpu: &'g Gpu,
    push_descriptors: ash::khr::push_descriptor::Device,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    /// By kernel and specialization constants.
    pipelines: HashMap<(&'static str, Vec<Constant>), Pipeline<'g>>,
    /// Holds the bytes of `setBytes:` and the address tables, until the commands have run.
    scratch: Buffer,
    scratch_contents: Vec<u8>,
}

impl<'g> Encoder<'g> {
    pub fn new(gpu: &'g Gpu) -> Result<Self> {
        let scratch = gpu.buffer(SCRATCH_SIZE)?;
        let push_descriptors = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu.device);
        // SAFETY: the pool and its buffer are new.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue_family);
            let pool = gpu.device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = gpu.device.allocate_command_buffers(&info)?[0];
            gpu.device.begin_command_buffer(commands, &Default::default())?;
            Ok(Self {
                gpu,
                push_descriptors,
                pool,
                commands,
                pipelines: HashMap::new(),
                scratch,
                scratch_contents: Vec::new(),
            })
        }
    }

    pub fn dispatch(&mut self, launch: Launch) -> Result<()> {
        // [[buffer(n)]] is binding n. What a descriptor cannot hold goes by address, in entry n of a table.
        let mut bound = HashMap::new();
        let mut addresses = [0; BUFFER_COUNT as usize];
        let mut by_address = 0;
        for (index, argument) in launch.arguments {
            addresses[index as usize] = match argument {
                Argument::Buffer(buffer) if is_bindable(buffer) => {
                    bound.insert(index, buffer);
                    continue;
                }
                Argument::Buffer(buffer) => buffer.address,
                Argument::Bytes(bytes) => self.stash(&bytes)?.address,
            };
            by_address |= 1 << index;
        }
        bound.insert(ADDRESS_TABLE_BINDING, self.stash(bytemuck::cast_slice(&addresses))?);

        // Metal takes these at the dispatch. Here they are part of the pipeline.
        let mut constants = vec![(BY_ADDRESS, by_address), (EXACT_GRID, launch.exact_grid.is_some().into())];
        constants.extend((THREADGROUP_SIZE..).zip(launch.threads_per_group));
        constants.extend(launch.function_constants.iter().map(|&(index, value)| (index, value.into())));
        let kernel = launch.kernel;
        let pipeline = match self.pipelines.entry((kernel, constants)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let pipeline = Pipeline::new(self.gpu, kernel, &entry.key().1);
                entry.insert(pipeline.with_context(|| format!("cannot build the kernel {kernel}"))?)
            }
        };

        let device = &self.gpu.device;
        let commands = self.commands;
        let compute = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the buffer is being recorded, and everything that the kernel uses is bound.
        unsafe {
            device.cmd_bind_pipeline(commands, compute, pipeline.handle);
            for used in &pipeline.reflection.bindings {
                let index = used.layout_binding.binding;
                let name = &used.name;
                let buffer = bound.get(&index).with_context(|| format!("{kernel} needs {name} as buffer {index}"))?;
                let range =
                    [vk::DescriptorBufferInfo { buffer: buffer.handle, offset: buffer.offset, range: buffer.size }];
                let write =
                    vk::WriteDescriptorSet::default().dst_binding(index).descriptor_type(BUFFER).buffer_info(&range);
                self.push_descriptors.cmd_push_descriptor_set(commands, compute, pipeline.layout, 0, &[write]);
            }
            if let Some(grid) = launch.exact_grid.filter(|_| pipeline.reflection.push_constant_size > 0) {
                let stage = vk::ShaderStageFlags::COMPUTE;
                device.cmd_push_constants(commands, pipeline.layout, stage, 0, bytemuck::cast_slice(&grid));
            }
            let [x, y, z] = launch.groups;
            device.cmd_dispatch(commands, x, y, z);
        }
        self.barrier();
        Ok(())
    }

    /// `copyFromBuffer:` of a blit encoder.
    pub fn copy(&mut self, from: Buffer, to: Buffer, size: u64) {
        assert!(size <= from.size.min(to.size), "the range is within both buffers");
        let range = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size };
        // SAFETY: the buffer is being recorded.
        unsafe { self.gpu.device.cmd_copy_buffer(self.commands, from.handle, to.handle, &[range]) };
        self.barrier();
    }

    /// `commit` and `waitUntilCompleted`. The encoder is then ready for more.
    pub fn commit(&mut self) -> Result<()> {
        self.gpu.write(self.scratch, &std::mem::take(&mut self.scratch_contents))?;
        let device = &self.gpu.device;
        let commands = [self.commands];
        // SAFETY: the buffer is being recorded, and it has run before its pool is reset.
        unsafe {
            device.end_command_buffer(self.commands)?;
            let queue = device.get_device_queue(self.gpu.queue_family, 0);
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            device.reset_command_pool(self.pool, Default::default())?;
            Ok(device.begin_command_buffer(self.commands, &Default::default())?)
        }
    }

    /// Metal orders each command after those that it depends on. Vulkan must be told.
    fn barrier(&self) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let stages = Stages::COMPUTE_SHADER | Stages::TRANSFER;
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ)];
        let device = &self.gpu.device;
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the buffer is being recorded.
        unsafe { device.cmd_pipeline_barrier(self.commands, stages, stages | Stages::HOST, flags, &memory, &[], &[]) };
    }

    /// Where in the scratch buffer the kernels will find `bytes`.
    fn stash(&mut self, bytes: &[u8]) -> Result<Buffer> {
        let offset = (self.scratch_contents.len() as u64).next_multiple_of(BOUND_ALIGNMENT);
        ensure!(offset + bytes.len() as u64 <= SCRATCH_SIZE, "there are too many dispatches for one command buffer");
        self.scratch_contents.resize(offset as usize, 0);
        self.scratch_contents.extend(bytes);
        Ok(self.scratch.skip(offset))
    }
}

impl Drop for Encoder<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing is running, since `commit` waits.
        unsafe { self.gpu.device.destroy_command_pool(self.pool, None) };
    }
}
