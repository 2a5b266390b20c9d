//! The hooks of pipelines, of their binaries, and of the render passes that pipeline libraries name.

use super::state::{with_device, with_device_void};
use crate::pipeline::{Batch, CreateArguments, binary, compute, graphics, unsupported};
use crate::vulkan::declarations::{
    DataGraphPipelineCreateInfo, PipelineBinaryCreateInfo, PipelineBinaryHandlesInfo, PipelineBinaryKey,
    PipelineCreateInfo,
};
use crate::vulkan::{Allocator, Valid, ffi};
use ash::vk;
use std::mem::MaybeUninit;

/// # Safety
/// `infos` points to `count` valid create-infos, and `pipelines` has room for as many handles.
unsafe fn batch<'a, I>(
    arguments: CreateArguments<'a>,
    count: u32,
    infos: *const I,
    pipelines: *mut vk::Pipeline,
) -> Batch<'a, I> {
    // SAFETY: the caller vouches for the create-infos.
    let infos = unsafe { Valid::array(infos, count) };
    // SAFETY: the caller vouches for the room.
    let pipelines = unsafe { ffi::output_array(pipelines, count) };
    Batch { arguments, infos, pipelines }
}

pub unsafe extern "system" fn create_compute_pipelines(
    device: Valid<vk::Device>,
    cache: Valid<vk::PipelineCache>,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the application passes `count` create-infos, and room for their pipelines.
    let batch = unsafe { batch(CreateArguments::new(cache, allocator), count, infos, pipelines) };
    with_device(device, |state| compute::create(&state.context, &state.pipelines, batch))
}

pub unsafe extern "system" fn create_graphics_pipelines(
    device: Valid<vk::Device>,
    cache: Valid<vk::PipelineCache>,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the application passes `count` create-infos, and room for their pipelines.
    let batch = unsafe { batch(CreateArguments::new(cache, allocator), count, infos, pipelines) };
    with_device(device, |state| graphics::create(&state.context, &state.pipelines, batch))
}

pub unsafe extern "system" fn create_ray_tracing_pipelines(
    device: Valid<vk::Device>,
    deferred: Valid<vk::DeferredOperationKHR>,
    cache: Valid<vk::PipelineCache>,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the application passes `count` create-infos, and room for their pipelines.
    let batch = unsafe { batch(CreateArguments { deferred, cache, allocator }, count, infos, pipelines) };
    with_device(device, |state| unsupported::create(&state.context, batch))
}

pub unsafe extern "system" fn create_ray_tracing_pipelines_nv(
    device: Valid<vk::Device>,
    cache: Valid<vk::PipelineCache>,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoNV,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the application passes `count` create-infos, and room for their pipelines.
    let batch = unsafe { batch(CreateArguments::new(cache, allocator), count, infos, pipelines) };
    with_device(device, |state| unsupported::create(&state.context, batch))
}

pub unsafe extern "system" fn create_execution_graph_pipelines(
    device: Valid<vk::Device>,
    cache: Valid<vk::PipelineCache>,
    count: u32,
    infos: *const vk::ExecutionGraphPipelineCreateInfoAMDX,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the application passes `count` create-infos, and room for their pipelines.
    let batch = unsafe { batch(CreateArguments::new(cache, allocator), count, infos, pipelines) };
    with_device(device, |state| unsupported::create(&state.context, batch))
}

pub unsafe extern "system" fn create_data_graph_pipelines(
    device: Valid<vk::Device>,
    deferred: Valid<vk::DeferredOperationKHR>,
    cache: Valid<vk::PipelineCache>,
    count: u32,
    infos: *const DataGraphPipelineCreateInfo,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the application passes `count` create-infos, and room for their pipelines.
    let batch = unsafe { batch(CreateArguments { deferred, cache, allocator }, count, infos, pipelines) };
    with_device(device, |state| unsupported::create_data_graphs(&state.context, batch))
}

pub unsafe extern "system" fn destroy_pipeline(
    device: Valid<vk::Device>,
    pipeline: vk::Pipeline,
    allocator: Allocator,
) {
    with_device_void(device, |state| {
        // SAFETY: these are the application's arguments.
        unsafe { state.pipelines.destroy(state.device(), pipeline, allocator) };
    });
}

pub unsafe extern "system" fn create_render_pass(
    device: Valid<vk::Device>,
    info: &Valid<vk::RenderPassCreateInfo>,
    allocator: Allocator,
    pass: &mut MaybeUninit<vk::RenderPass>,
) -> vk::Result {
    with_device(device, |state| {
        pass.write(state.pipelines.render_passes.create(state.device(), info, allocator)?);
        Ok(())
    })
}

pub unsafe extern "system" fn create_render_pass2(
    device: Valid<vk::Device>,
    info: &Valid<vk::RenderPassCreateInfo2>,
    allocator: Allocator,
    pass: &mut MaybeUninit<vk::RenderPass>,
) -> vk::Result {
    with_device(device, |state| {
        pass.write(state.pipelines.render_passes.create2(state.device(), info, allocator)?);
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_render_pass(
    device: Valid<vk::Device>,
    pass: vk::RenderPass,
    allocator: Allocator,
) {
    with_device_void(device, |state| {
        // SAFETY: these are the application's arguments.
        unsafe { state.pipelines.render_passes.destroy(state.device(), pass, allocator) };
    });
}

pub unsafe extern "system" fn get_pipeline_key(
    device: Valid<vk::Device>,
    info: Option<&Valid<PipelineCreateInfo>>,
    key: &mut PipelineBinaryKey,
) -> vk::Result {
    with_device(device, |state| binary::get_key(&state.context, &state.pipelines, info, key))
}

pub unsafe extern "system" fn create_pipeline_binaries(
    device: Valid<vk::Device>,
    info: &Valid<PipelineBinaryCreateInfo>,
    allocator: Allocator,
    binaries: Valid<*mut PipelineBinaryHandlesInfo>,
) -> vk::Result {
    with_device(device, |state| binary::create_binaries(&state.context, &state.pipelines, info, allocator, binaries))
}
