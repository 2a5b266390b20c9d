//! `VK_KHR_pipeline_binary`, whose commands hide a whole pipeline create-info.

use super::batch::Info;
use super::graphics::Plan;
use super::view::View;
use super::{Pipeline, Rewrite, refused};
use crate::device::Device;
use crate::driver::{Allocator, enabled};
use crate::failure::Failure;
use crate::ffi;
use crate::newer::{PipelineBinaryCreateInfo, PipelineBinaryKey, PipelineCreateInfo};
use crate::translator::Translator;
use airlift::Cause;
use ash::prelude::VkResult;
use ash::vk::{self, StructureType};
use bumpalo::Bump;
use std::ffi::c_void;
use std::ptr::from_mut;

pub unsafe extern "system" fn get_key(
    device: vk::Device,
    info: *const PipelineCreateInfo,
    key: *mut PipelineBinaryKey,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            let get = enabled(state.driver.get_pipeline_key)?;
            with_spirv(state, info, |info, _| get(device, info, key))?;
            if info.is_null() {
                // Stored binaries must go stale with the translator, as they do with the driver.
                let version = blake3::hash(airlift::VERSION.as_bytes());
                let PipelineBinaryKey { size, key, .. } = &mut *key;
                key.iter_mut().take(*size as usize).zip(version.as_bytes()).for_each(|(byte, mask)| *byte ^= mask);
            }
            Ok(())
        })
    }
}

pub unsafe extern "system" fn create_binaries(
    device: vk::Device,
    info: *const PipelineBinaryCreateInfo,
    allocator: Allocator,
    binaries: *mut c_void,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            let (create, mut info) = (enabled(state.driver.create_binaries)?, *info);
            let record = state.objects.pipelines.get(info.pipeline);
            with_spirv(state, info.pipeline_info, |pipeline_info, kept| {
                // A binary may come back without its modules, and then nothing says which samplers it needs.
                if record.as_deref().unwrap_or(kept).supply().is_some() {
                    let problem = "a pipeline whose constexpr samplers Airlift supplies has no binary; \
                                   bind the samplers that reflection describes, or do without its binary";
                    let _ = Failure::from(Cause::Mismatch(problem.into())).report(state);
                    return vk::Result::ERROR_INITIALIZATION_FAILED;
                }
                info.pipeline_info = pipeline_info;
                create(device, &info, allocator, binaries)
            })
        })
    }
}

/// Calls down with what the driver would get if the pipeline were created, and with what the layer would keep.
unsafe fn with_spirv(
    device: &Device,
    info: *const PipelineCreateInfo,
    call: impl FnOnce(*const PipelineCreateInfo, &Pipeline) -> vk::Result,
) -> VkResult<()> {
    // SAFETY: the callers pass null or a valid structure.
    let Some(mut wrapper) = (unsafe { info.as_ref() }).copied() else {
        return call(info, &Pipeline::default()).result();
    };
    let arena = Bump::new();
    let mut rewrite = Rewrite::new(device, &arena);
    // SAFETY: as above.
    wrapper.p_next = unsafe { rewrite.any(wrapper.p_next) }.map_err(|failure| match failure.report(device) {
        // Neither command may return these.
        vk::Result::ERROR_INVALID_SHADER_NV | vk::Result::PIPELINE_COMPILE_REQUIRED => vk::Result::ERROR_UNKNOWN,
        code => code,
    })?;
    call(&wrapper, &rewrite.kept).result()
}

impl Rewrite<'_> {
    unsafe fn any(&mut self, info: *const PipelineCreateInfo) -> Result<*const PipelineCreateInfo, Failure> {
        let (device, arena) = (self.device, self.arena);
        let translator = &mut Translator::new(device);
        // SAFETY: the create-info is valid, and its tag says what it is.
        unsafe {
            Ok(match (*info).s_type {
                StructureType::COMPUTE_PIPELINE_CREATE_INFO => {
                    from_mut(arena.alloc(self.compute(&*info.cast(), translator)?)).cast()
                }
                StructureType::GRAPHICS_PIPELINE_CREATE_INFO if View::of(&*info.cast()).involves_air(device) => {
                    let plan = Plan::new(device, &*info.cast())?;
                    if plan.info.create_flags().contains(vk::PipelineCreateFlags::LIBRARY_KHR) {
                        let problem =
                            "a pipeline library with Metal functions has no binary; use the linked pipeline's";
                        return Err(Cause::Mismatch(problem.into()).into());
                    }
                    from_mut(arena.alloc(self.graphics(&plan, vk::PipelineCache::null(), translator)?)).cast()
                }
                StructureType::RAY_TRACING_PIPELINE_CREATE_INFO_KHR => {
                    let rays = &*info.cast::<vk::RayTracingPipelineCreateInfoKHR>();
                    refused::refuse_air(device, ffi::array(rays.p_stages, rays.stage_count), refused::RAY_TRACING)?;
                    info
                }
                _ => info,
            })
        }
    }
}
