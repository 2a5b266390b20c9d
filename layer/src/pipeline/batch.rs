//! One call of a `vkCreate*Pipelines` command.
//!
//! A batch with Metal code is created one pipeline at a time, so that one that is refused leaves the others alone.
//! This module then does what the driver would have done for the whole: it resolves indices into the batch, returns
//! early where asked, and merges the result codes.

use super::create_info::{CreateArguments, NO_BASE_INDEX, PipelineInfo, create_flags, without_flags};
use super::feedback;
use crate::context::Context;
use crate::device::Device;
use crate::failure::Failure;
use crate::translation::{OnMiss, Translator};
use crate::vulkan::chain::UnknownStructure;
use crate::vulkan::{Valid, ffi};
use ash::prelude::VkResult;
use ash::vk::{self, Handle, PipelineCreateFlags as Flags};
use bumpalo::Bump;
use std::mem::MaybeUninit;

pub struct Batch<'a, I> {
    pub arguments: CreateArguments<'a>,
    pub infos: &'a [Valid<I>],
    /// Where the handle of each goes.
    pub pipelines: &'a mut [MaybeUninit<vk::Pipeline>],
}

impl<I: PipelineInfo> Batch<'_, I> {
    /// Makes the application's own call.
    pub(super) fn pass_down(self, device: &Device) -> VkResult<()> {
        I::create_all(device, self.arguments, self.infos, self.pipelines)
    }

    /// Has `create` make each pipeline, and reports each failure.
    pub(super) fn create_each(
        self,
        context: &Context,
        create: impl Fn(&Valid<I>, &mut Translator) -> Result<vk::Pipeline, Failure>,
    ) -> VkResult<()> {
        // An early return leaves the later pipelines null, and with no feedback.
        let pipelines = ffi::fill_with_null(self.pipelines);
        for info in self.infos {
            feedback::clear(info);
        }

        let mut outcome = Ok(());
        for (index, info) in self.infos.iter().enumerate() {
            let flags = create_flags(info);
            let may_compile = !flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
            let mut translator = Translator::new(context, if may_compile { OnMiss::Translate } else { OnMiss::Fail });
            let arena = Bump::new();
            let result = match resolve_base(info, flags, &pipelines[..index], &arena) {
                Ok(info) => create(info, &mut translator),
                Err(structure) => Err(structure.into()),
            };
            match result {
                Ok(pipeline) => {
                    pipelines[index] = pipeline;
                    feedback::add_translation_time(info, translator.time_spent());
                }
                Err(failure) => {
                    outcome = merge(outcome, failure.report(&context.device.reporter));
                    if flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
                        break;
                    }
                }
            }
        }
        outcome
    }
}

/// The first error is the batch's, and any error outranks `VK_PIPELINE_COMPILE_REQUIRED`.
fn merge(so_far: VkResult<()>, code: vk::Result) -> VkResult<()> {
    match so_far {
        Ok(()) | Err(vk::Result::PIPELINE_COMPILE_REQUIRED) => Err(code),
        Err(first) => Err(first),
    }
}

/// `info` with its base as a handle, if it has it as an index into the `earlier` pipelines of the batch.
fn resolve_base<'a, I: PipelineInfo>(
    info: &'a Valid<I>,
    flags: Flags,
    earlier: &[vk::Pipeline],
    arena: &'a Bump,
) -> Result<&'a Valid<I>, UnknownStructure> {
    if !flags.contains(Flags::DERIVATIVE) {
        return Ok(info);
    }
    let mut copy = **info;
    let Ok(index) = usize::try_from(*copy.common().base_index) else { return Ok(info) };
    let Some(&base) = earlier.get(index) else { return Ok(info) };
    if base.is_null() {
        // The base failed. Deriving is only a hint, so this pipeline does without.
        copy = without_flags(info, Flags::DERIVATIVE, arena)?;
    }
    let members = copy.common();
    *members.base_handle = base;
    *members.base_index = NO_BASE_INDEX;
    // SAFETY: the copy points into `info` and `arena`, and names a live base or is no derivative.
    Ok(unsafe { Valid::from_ref(arena.alloc(copy)) })
}
