//! `VK_KHR_pipeline_binary`, whose commands wrap a whole pipeline create-info.
//!
//! A key or a binary must be that of the pipeline which the driver would really get. So the wrapped create-info is
//! rewritten just as for a creation, and the command goes down with the result.

use super::create_info::is_library;
use super::description::Description;
use super::rewriter::Rewriter;
use super::table::Pipelines;
use super::unsupported::SpirvOnly;
use super::{compute, graphics};
use crate::context::Context;
use crate::failure::Failure;
use crate::translation::{OnMiss, Translator};
use crate::vulkan::declarations::{
    PipelineBinaryCreateInfo, PipelineBinaryHandlesInfo, PipelineBinaryKey, PipelineCreateInfo,
};
use crate::vulkan::dispatch::require;
use crate::vulkan::{Allocator, Valid};
use airlift::{Error, ErrorKind};
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk;
use bumpalo::Bump;
use std::ptr;

/// Does the work of `vkGetPipelineKeyKHR`. With no create-info, that asks for the global key.
pub fn get_key(
    context: &Context,
    pipelines: &Pipelines,
    info: Option<&Valid<PipelineCreateInfo>>,
    key: &mut PipelineBinaryKey,
) -> VkResult<()> {
    let device = &context.device;
    let get_key = require(device.dispatch.get_pipeline_key)?;
    let arena = Bump::new();
    let mut rewriter = Rewriter::new(device, &arena);
    let rewritten = rewrite(context, pipelines, &mut rewriter, info)?;
    // SAFETY: the create-info is null or valid, and the rewriter still holds what it names.
    unsafe { get_key(device.handle(), rewritten, key) }.result()?;

    if info.is_none() {
        // Stored binaries must go stale with the translator, as they do with the driver.
        let version = blake3::hash(airlift::VERSION.as_bytes());
        let bytes = key.key.iter_mut().take(key.key_size as usize);
        for (byte, mask) in bytes.zip(version.as_bytes()) {
            *byte ^= mask;
        }
    }
    Ok(())
}

/// Does the work of `vkCreatePipelineBinariesKHR`, from a pipeline or from a create-info.
pub fn create_binaries(
    context: &Context,
    pipelines: &Pipelines,
    info: &Valid<PipelineBinaryCreateInfo>,
    allocator: Allocator,
    binaries: Valid<*mut PipelineBinaryHandlesInfo>,
) -> VkResult<()> {
    let device = &context.device;
    let create = require(device.dispatch.create_pipeline_binaries)?;
    let arena = Bump::new();
    let mut rewriter = Rewriter::new(device, &arena);
    let mut rewritten = **info;
    rewritten.p_pipeline_create_info = rewrite(context, pipelines, &mut rewriter, info.pipeline_create_info())?;

    // A binary may come back without its modules, and then nothing says which samplers or stages it needs.
    if pipelines.has_supplied_parts(info.pipeline) || rewriter.resources.has_supplied_parts() {
        let failure = no_binary(
            "a pipeline whose tessellation stages or constexpr samplers Airlift supplies has no binary; \
             bind the samplers that reflection describes, or do without its binary",
        );
        let _ = failure.report(&device.reporter);
        return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
    }
    // SAFETY: only the wrapped create-info differs from the application's call, and the rewriter holds what it names.
    unsafe { create(device.handle(), &rewritten, allocator.as_raw_ptr(), *binaries) }.result()
}

/// The wrapper to pass down, in the rewriter's arena, or null for none. A failure is reported.
fn rewrite<'a>(
    context: &Context,
    pipelines: &Pipelines,
    rewriter: &mut Rewriter<'a>,
    wrapper: Option<&'a Valid<PipelineCreateInfo>>,
) -> VkResult<*const PipelineCreateInfo> {
    let Some(wrapper) = wrapper else { return Ok(ptr::null()) };
    match rewrite_wrapped(context, pipelines, rewriter, wrapper) {
        Ok(rewritten) => Ok(rewriter.arena.alloc(rewritten)),
        Err(failure) => match failure.report(&context.device.reporter) {
            // Neither command may return these.
            vk::Result::ERROR_INVALID_SHADER_NV | vk::Result::PIPELINE_COMPILE_REQUIRED => {
                Err(vk::Result::ERROR_UNKNOWN)
            }
            code => Err(code),
        },
    }
}

fn rewrite_wrapped<'a>(
    context: &Context,
    pipelines: &Pipelines,
    rewriter: &mut Rewriter<'a>,
    wrapper: &'a Valid<PipelineCreateInfo>,
) -> Result<PipelineCreateInfo, Failure> {
    let mut translator = Translator::new(context, OnMiss::Translate);
    let mut rewritten = **wrapper;
    if let Some(info) = wrapper.find::<vk::ComputePipelineCreateInfo>() {
        let info = compute::rewrite(rewriter, &mut translator, info)?;
        rewritten.p_next = rewriter.arena.alloc(info).as_ptr().cast();
    } else if let Some(info) = wrapper.find::<vk::GraphicsPipelineCreateInfo>()
        && graphics::involves_air(context, pipelines, info)
    {
        let description = Description::new(context, pipelines, info)?;
        if is_library(info) {
            return Err(no_binary("a pipeline library with Metal functions has no binary; use the linked pipeline's"));
        }
        let info = graphics::rewrite(rewriter, &mut translator, &description, Valid::null())?;
        rewritten.p_next = rewriter.arena.alloc(info).as_ptr().cast();
    } else if let Some(info) = wrapper.find::<vk::RayTracingPipelineCreateInfoKHR>() {
        SpirvOnly::check(info, context)?;
    }
    Ok(rewritten)
}

fn no_binary(message: &str) -> Failure {
    Error::mismatch(ErrorKind::NoPipelineBinary, message).into()
}
