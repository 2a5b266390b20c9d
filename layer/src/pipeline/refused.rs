//! The kinds of pipeline that take no Metal function. AIR is refused here, so that no driver sees it.

use super::batch::{self, Info};
use crate::device::Device;
use crate::driver::{Allocator, enabled};
use crate::failure::Failure;
use crate::newer::{DataGraphPipelineCreateInfo, DataGraphShaderModule};
use crate::request::Carrier;
use crate::{chain, ffi};
use airlift::{Cause, Error};
use ash::prelude::VkResult;
use ash::vk;

pub const RAY_TRACING: &str = "a ray tracing pipeline";

/// # Safety
/// `stages` are valid.
pub unsafe fn refuse_air<'a>(
    device: &Device,
    stages: impl IntoIterator<Item = &'a vk::PipelineShaderStageCreateInfo<'a>>,
    route: &str,
) -> Result<(), Failure> {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(stage) = stages.into_iter().find(|stage| Carrier::of(device, stage).is_some()) else { return Ok(()) };
        let cause = Cause::Mismatch(format!("{route} takes no Metal function; pass SPIR-V there"));
        Err(Failure::Refused(Error::in_function(&ffi::string(stage.p_name).to_string_lossy(), cause), stage.module))
    }
}

/// Passes a batch without AIR down whole. Of any other, it creates the pipelines that have none.
/// `create` is told whether it has the whole batch.
unsafe fn without_air<I: Info>(
    device: &Device,
    infos: &[I],
    pipelines: *mut vk::Pipeline,
    check: impl Fn(&I) -> Result<(), Failure>,
    create: impl Fn(&[I], *mut vk::Pipeline, bool) -> vk::Result,
) -> VkResult<()> {
    if infos.iter().all(|info| check(info).is_ok()) {
        return create(infos, pipelines, true).result();
    }
    let create_one = |info: &I| batch::created(|out| create(std::slice::from_ref(info), out, false));
    // SAFETY: the callers pass the application's arguments.
    unsafe { batch::one_by_one(device, infos, pipelines, |info, _| check(info).and_then(|()| create_one(info))) }
}

pub unsafe extern "system" fn create_ray_pipelines(
    device: vk::Device,
    deferred: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: valid usage. Only the application's own arguments outlive this call, so only they may be deferred.
    unsafe {
        Device::call(device, |state| {
            let create = enabled(state.driver.create_ray_pipelines)?;
            without_air(
                state,
                ffi::array(infos, count),
                pipelines,
                |info| refuse_air(state, ffi::array(info.p_stages, info.stage_count), RAY_TRACING),
                |infos, out, whole| {
                    let deferred = if whole { deferred } else { vk::DeferredOperationKHR::null() };
                    create(device, deferred, cache, infos.len() as u32, infos.as_ptr(), allocator, out)
                },
            )
        })
    }
}

macro_rules! refusing_command {
    ($name:ident, $info:ident, $route:expr) => {
        pub unsafe extern "system" fn $name(
            device: vk::Device,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const vk::$info,
            allocator: Allocator,
            pipelines: *mut vk::Pipeline,
        ) -> vk::Result {
            // SAFETY: valid usage.
            unsafe {
                Device::call(device, |state| {
                    let create = enabled(state.driver.$name)?;
                    without_air(
                        state,
                        ffi::array(infos, count),
                        pipelines,
                        |info| refuse_air(state, ffi::array(info.p_stages, info.stage_count), $route),
                        |infos, out, _| create(device, cache, infos.len() as u32, infos.as_ptr(), allocator, out),
                    )
                })
            }
        }
    };
}

refusing_command!(create_ray_pipelines_nv, RayTracingPipelineCreateInfoNV, RAY_TRACING);
refusing_command!(create_execution_graphs, ExecutionGraphPipelineCreateInfoAMDX, "an execution graph");

pub unsafe extern "system" fn create_data_graphs(
    device: vk::Device,
    deferred: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const DataGraphPipelineCreateInfo,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            for info in ffi::array(infos, count) {
                let p_next = info.header.p_next.cast();
                let Some(shader) = chain::find::<DataGraphShaderModule>(p_next) else { continue };
                let stage = vk::PipelineShaderStageCreateInfo { p_next, p_name: shader.name, ..Default::default() };
                if let Err(failure) = refuse_air(state, [&stage.module(shader.module)], "a data graph") {
                    let _ = failure.report(state);
                    pipelines.write_bytes(0, count as usize);
                    // This command may not return VK_ERROR_INVALID_SHADER_NV.
                    return Err(vk::Result::ERROR_UNKNOWN);
                }
            }
            enabled(state.driver.create_data_graphs)?(device, deferred, cache, count, infos, allocator, pipelines)
                .result()
        })
    }
}
