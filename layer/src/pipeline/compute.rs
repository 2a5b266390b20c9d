//! Compute pipelines. With one stage and no libraries, they take the shortest path from AIR to the driver.

use super::batch::Batch;
use super::create_info::{create_one, has_binaries};
use super::rewriter::Rewriter;
use super::table::Pipelines;
use crate::context::Context;
use crate::failure::Failure;
use crate::translation::{
    AirSource, AirStage, LinkInput, LinkOptions, Program, Translator, warn_of_unknown_inline_code,
};
use crate::vulkan::Valid;
use ash::prelude::VkResult;
use ash::vk::{self, ComputePipelineCreateInfo as CreateInfo};
use bumpalo::Bump;

/// Does the work of `vkCreateComputePipelines`.
pub fn create(context: &Context, pipelines: &Pipelines, batch: Batch<CreateInfo>) -> VkResult<()> {
    let device = &context.device;
    for info in batch.infos {
        warn_of_unknown_inline_code(context, info.stage());
    }
    let has_air =
        |info: &Valid<CreateInfo>| AirSource::of_stage(context, info.stage()).is_some() && !has_binaries(info);
    if !batch.infos.iter().any(has_air) {
        return batch.pass_down(device);
    }
    let arguments = batch.arguments;
    batch.create_each(context, |info, translator| {
        let arena = Bump::new();
        let mut rewriter = Rewriter::new(device, &arena);
        let info = rewrite(&mut rewriter, translator, info)?;
        let pipeline = create_one(device, arguments, &info)?;
        pipelines.attach_resources(pipeline, rewriter.resources);
        Ok(pipeline)
    })
}

/// `info` as the driver is to get it. The result is valid for as long as `info` and `rewriter` live.
pub(super) fn rewrite<'a>(
    rewriter: &mut Rewriter<'a>,
    translator: &mut Translator,
    info: &Valid<CreateInfo<'a>>,
) -> Result<Valid<CreateInfo<'a>>, Failure> {
    if has_binaries(info) {
        return Ok(*info);
    }
    let context = translator.context;
    let Some(air) = AirStage::of_pipeline_stage(context, info.stage())? else { return Ok(*info) };
    let pipeline_layout = context.layouts.pipeline_layout(info.layout);
    let layout = pipeline_layout.as_ref().map(|pipeline_layout| &*pipeline_layout.layout);

    let mut options = LinkOptions::default();
    if let Some(layout) = layout {
        options.set_count = layout.set_count();
    }
    let program = Program::link(translator, &mut [LinkInput { air: &air, layout }], options)?;
    // A kernel has no framebuffer to read out of order.
    program.send_warnings(&context.device, || true);

    let mut rewritten: vk::ComputePipelineCreateInfo = **info;
    if let Some(linked) = program.stage(air.stage) {
        rewritten.stage = rewriter.rewrite_stage(info.stage(), linked)?;
    }
    rewritten.layout = rewriter.rewrite_layout(pipeline_layout.as_deref(), &program)?;
    // SAFETY: the new stage has been checked against the new layout, and the rewriter keeps both alive.
    Ok(unsafe { Valid::new(rewritten) })
}
