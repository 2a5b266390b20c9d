//! `newComputePipelineStateWithFunction:`, with a layout from the layer's reflection.

use crate::gpu::Gpu;
use anyhow::{Context, Result};
use ash::vk;
use std::ffi::{CStr, CString, c_char, c_void};
use std::{mem, ptr, slice};

/// The id and the value of a function constant, or of one in `airlift::contract`.
pub type Constant = (u32, u32);

pub struct Pipeline<'g> {
    device: &'g ash::Device,
    pub handle: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    set_layout: vk::DescriptorSetLayout,
    /// Only those that the kernel uses under its constants.
    pub bindings: Vec<vk::DescriptorSetLayoutBinding<'static>>,
    /// Zero unless the kernel reads the grid of `dispatchThreads:`.
    pub push_constant_size: u32,
}

impl<'g> Pipeline<'g> {
    pub fn new(gpu: &'g Gpu, kernel: &str, constants: &[Constant]) -> Result<Self> {
        let entry = |(offset, &(constant_id, _))| vk::SpecializationMapEntry { constant_id, offset, size: 4 };
        let entries: Vec<_> = (0..).step_by(4).zip(constants).map(entry).collect();
        let values: Vec<u8> = constants.iter().flat_map(|(_, value)| value.to_le_bytes()).collect();
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&values);
        let name = CString::new(kernel)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(gpu.library)
            .name(&name)
            .specialization_info(&specialization);

        let (bindings, push_constant_size) = reflect(gpu, &stage)?;
        let grid = vk::PushConstantRange::default().stage_flags(stage.stage).size(push_constant_size);
        let ranges = (push_constant_size > 0).then_some(grid);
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
            // Reflection has translated the kernel, so this finds it in the layer's cache.
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let created = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let handle = created.map_err(|(_, error)| error)?[0];
            Ok(Self { device, handle, layout, set_layout, bindings, push_constant_size })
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

/// The stage's bindings, and its bytes of push constants.
fn reflect(
    gpu: &Gpu,
    stage: &vk::PipelineShaderStageCreateInfo,
) -> Result<(Vec<vk::DescriptorSetLayoutBinding<'static>>, u32)> {
    let device = gpu.device.handle();
    // SAFETY: the types are those of airlift.h, and the reflection is read before it is freed.
    unsafe {
        let command = |name: &CStr| gpu.instance.get_device_proc_addr(device, name.as_ptr());
        let reflect: Option<ReflectFunction> = mem::transmute(command(c"vkReflectFunctionAIRLIFT"));
        let free: Option<FreeReflection> = mem::transmute(command(c"vkFreeReflectionAIRLIFT"));
        let (reflect, free) = reflect.zip(free).context("the Airlift layer is off")?;
        let mut reflection = ptr::null_mut();
        reflect(device, stage, &mut reflection).result().ok().context("Airlift refuses it; its log says why")?;
        let Reflection { binding_count, bindings, push_constant_size, .. } = *reflection;
        let bindings = slice::from_raw_parts(bindings, binding_count as usize);
        let bindings = bindings.iter().map(|it| it.layout_binding).collect();
        free(device, reflection);
        Ok((bindings, push_constant_size))
    }
}

// From airlift.h.

type ReflectFunction =
    unsafe extern "system" fn(vk::Device, *const vk::PipelineShaderStageCreateInfo, *mut *mut Reflection) -> vk::Result;
type FreeReflection = unsafe extern "system" fn(vk::Device, *mut Reflection);

#[repr(C)]
struct Reflection {
    binding_count: u32,
    bindings: *const Binding,
    constant_count: u32,
    constants: *const c_void,
    attribute_count: u32,
    attributes: *const c_void,
    buffers_by_address: u32,
    threadgroup_arguments: u32,
    static_threadgroup_memory: u32,
    max_threads_per_threadgroup: u32,
    push_constant_size: u32,
    json: *const c_char,
}

#[repr(C)]
struct Binding {
    name: *const c_char,
    set: u32,
    layout_binding: vk::DescriptorSetLayoutBinding<'static>,
    written: vk::Bool32,
    constexpr_sampler: *const c_void,
}
