//! The kinds of pipeline that take no Metal function.
//!
//! They are hooked only to refuse AIR, so that no driver sees it or a placeholder module. SPIR-V goes down as it is.

use super::batch::Batch;
use super::create_info::{PipelineInfo, create_one, has_binaries};
use crate::context::Context;
use crate::failure::{self, Failure};
use crate::translation::AirSource;
use crate::vulkan::Valid;
use crate::vulkan::declarations::{DataGraphPipelineCreateInfo, DataGraphShaderModuleCreateInfo};
use crate::vulkan::dispatch::require;
use crate::vulkan::ffi;
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk;
use std::ffi::CStr;

const RAY_TRACING: &str = "a ray tracing pipeline";

/// The create-info of a kind of pipeline that has stages, none of which may be AIR.
pub trait SpirvOnly: PipelineInfo {
    fn check(info: &Valid<Self>, context: &Context) -> Result<(), Failure>;
}

impl SpirvOnly for vk::RayTracingPipelineCreateInfoKHR<'_> {
    fn check(info: &Valid<Self>, context: &Context) -> Result<(), Failure> {
        check_stages(context, info.stages(), RAY_TRACING)
    }
}

impl SpirvOnly for vk::RayTracingPipelineCreateInfoNV<'_> {
    fn check(info: &Valid<Self>, context: &Context) -> Result<(), Failure> {
        check_stages(context, info.stages(), RAY_TRACING)
    }
}

impl SpirvOnly for vk::ExecutionGraphPipelineCreateInfoAMDX<'_> {
    fn check(info: &Valid<Self>, context: &Context) -> Result<(), Failure> {
        check_stages(context, info.stages(), "an execution graph")
    }
}

/// Creates the pipelines of a batch that have no AIR, and refuses the others.
pub fn create<I: SpirvOnly>(context: &Context, batch: Batch<I>) -> VkResult<()> {
    let check = |info: &Valid<I>| if has_binaries(info) { Ok(()) } else { I::check(info, context) };
    if batch.infos.iter().all(|info| check(info).is_ok()) {
        return batch.pass_down(&context.device);
    }
    let arguments = batch.arguments;
    batch.create_each(context, |info, _| {
        check(info)?;
        Ok(create_one(&context.device, arguments, info)?)
    })
}

/// Refuses the first of `stages` that is AIR. `place` names what they are the stages of.
pub(super) fn check_stages<'a>(
    context: &Context,
    stages: impl IntoIterator<Item = &'a Valid<vk::PipelineShaderStageCreateInfo<'a>>>,
    place: &str,
) -> Result<(), Failure> {
    for stage in stages {
        if AirSource::of_stage(context, stage).is_some() {
            return Err(refuse(stage.name(), stage.module, place));
        }
    }
    Ok(())
}

/// Does the work of `vkCreateDataGraphPipelinesARM`. Any AIR fails the whole batch.
pub fn create_data_graphs(context: &Context, batch: Batch<DataGraphPipelineCreateInfo>) -> VkResult<()> {
    let Batch { arguments, infos, pipelines } = batch;
    let device = &context.device;
    for info in infos {
        if let Some(shader) = info.find::<DataGraphShaderModuleCreateInfo>()
            && AirSource::find(context, shader.module, info).is_some()
        {
            let _ = refuse(shader.name(), shader.module, "a data graph").report(&device.reporter);
            ffi::fill_with_null(pipelines);
            // This command may not return `VK_ERROR_INVALID_SHADER_NV`.
            return Err(vk::Result::ERROR_UNKNOWN);
        }
    }

    let create = require(device.dispatch.create_data_graph_pipelines)?;
    let count = infos.len() as u32;
    let infos = infos.as_ptr().cast();
    let pipelines = pipelines.as_mut_ptr().cast();
    let allocator = arguments.allocator.as_raw_ptr();
    // SAFETY: the application's call goes down unchanged.
    unsafe { create(device.handle(), *arguments.deferred, *arguments.cache, count, infos, allocator, pipelines) }
        .result()
}

fn refuse(name: &CStr, module: vk::ShaderModule, place: &str) -> Failure {
    Failure::in_function(&name.to_string_lossy(), module, failure::unsupported_route(place))
}
