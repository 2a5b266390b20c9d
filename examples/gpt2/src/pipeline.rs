//! `newComputePipelineStateWithFunction:`, with a layout from reflection.

use crate::gpu::Gpu;
use airlift_vulkan::Reflection;
use anyhow::Result;
use ash::vk;
use std::ffi::CString;
use std::slice;

/// MLX's kernels take nothing else.
pub const BUFFER: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

/// The id and the value of a function constant, or of one in `airlift::contract`.
pub type Constant = (u32, u32);

pub struct Pipeline<'g> {
    device: &'g ash::Device,
    pub handle: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    set_layout: vk::DescriptorSetLayout,
    pub reflection: Reflection,
}

impl<'g> Pipeline<'g> {
    pub fn new(gpu: &'g Gpu, kernel: &str, constants: &[Constant]) -> Result<Self> {
        let compute = vk::ShaderStageFlags::COMPUTE;
        let entry = |(offset, &(constant_id, _))| vk::SpecializationMapEntry { constant_id, offset, size: 4 };
        let entries: Vec<_> = (0..).step_by(4).zip(constants).map(entry).collect();
        let values: Vec<u8> = constants.iter().flat_map(|(_, value)| value.to_le_bytes()).collect();
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&values);
        let name = CString::new(kernel)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(compute)
            .module(gpu.module)
            .name(&name)
            .specialization_info(&specialization);

        // The bindings depend on the constants: an argument that they turn off or pass by address has none.
        // The layer translates the kernel for this device here. If it refuses, its log says why.
        // SAFETY: the create-info borrows all that it points to.
        let reflection = unsafe { gpu.layer.reflect(&stage) }?;
        let bindings: Vec<_> = reflection.bindings.iter().map(|used| used.layout_binding).collect();
        let grid = vk::PushConstantRange::default().stage_flags(compute).size(reflection.push_constant_size);
        let ranges = (grid.size > 0).then_some(grid);

        let device = &gpu.device;
        // SAFETY: each create-info borrows all that it points to.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)
                .bindings(&bindings);
            let set_layout = device.create_descriptor_set_layout(&info, None)?;
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(slice::from_ref(&set_layout))
                .push_constant_ranges(ranges.as_slice());
            let layout = device.create_pipeline_layout(&info, None)?;
            // This finds the translation in the cache.
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let created = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let handle = created.map_err(|(_, error)| error)?[0];
            Ok(Self { device, handle, layout, set_layout, reflection })
        }
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, since `Encoder::commit` waits.
        unsafe {
            self.device.destroy_pipeline(self.handle, None);
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}
