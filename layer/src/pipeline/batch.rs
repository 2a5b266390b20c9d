//! What all `vkCreate*Pipelines` commands share: flags, derivatives, feedback, and the result of a batch.

use crate::chain::{self, Editor, UnknownNode};
use crate::device::Device;
use crate::failure::Failure;
use crate::translator::Translator;
use ash::prelude::VkResult;
use ash::vk::{self, PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as FeedbackFlags};
use bumpalo::Bump;
use std::ffi::c_void;
use std::time::Duration;

/// The members that every pipeline's create-info has.
pub struct Common<'a> {
    next: &'a mut *const c_void,
    flags: &'a mut Flags,
    base_handle: &'a mut vk::Pipeline,
    base_index: &'a mut i32,
}

pub trait Info: Copy {
    fn common(&mut self) -> Common<'_>;

    /// # Safety
    /// The chain is valid.
    unsafe fn create_flags(mut self) -> Flags {
        let Common { next, flags, .. } = self.common();
        // SAFETY: the caller's promise.
        let wide = unsafe { chain::find::<vk::PipelineCreateFlags2CreateInfoKHR>(*next) };
        wide.map_or(*flags, |wide| Flags::from_raw(wide.flags.as_raw() as u32))
    }

    /// # Safety
    /// The chain is valid.
    unsafe fn clear_flags(&mut self, unwanted: Flags, arena: &Bump) -> Result<(), UnknownNode> {
        let Common { next, flags, .. } = self.common();
        *flags &= !unwanted;
        // SAFETY: the caller's promise.
        let mut chain = unsafe { Editor::new(arena, *next) };
        if let Some(wide) = chain.edit_as::<vk::PipelineCreateFlags2CreateInfoKHR>()? {
            wide.flags &= !vk::PipelineCreateFlags2KHR::from_raw(unwanted.as_raw().into());
        }
        *next = chain.finish();
        Ok(())
    }
}

macro_rules! infos {
    ($($info:ident),*) => {$(
        impl Info for vk::$info<'_> {
            fn common(&mut self) -> Common<'_> {
                let Self { p_next: next, flags, base_pipeline_handle: base_handle, base_pipeline_index: base_index, .. } = self;
                Common { next, flags, base_handle, base_index }
            }
        }
    )*};
}

infos!(
    ComputePipelineCreateInfo,
    GraphicsPipelineCreateInfo,
    RayTracingPipelineCreateInfoKHR,
    RayTracingPipelineCreateInfoNV,
    ExecutionGraphPipelineCreateInfoAMDX
);

/// The pipeline that `create` writes.
pub fn created(create: impl FnOnce(*mut vk::Pipeline) -> vk::Result) -> Result<vk::Pipeline, Failure> {
    let mut pipeline = vk::Pipeline::null();
    Ok(create(&mut pipeline).result_with_success(pipeline)?)
}

/// Creates each pipeline by a call of its own, so that one that is refused leaves the others alone.
///
/// # Safety
/// `infos` are valid, and `pipelines` has room for as many.
pub unsafe fn one_by_one<I: Info>(
    device: &Device,
    infos: &[I],
    pipelines: *mut vk::Pipeline,
    create: impl Fn(&I, &mut Translator) -> Result<vk::Pipeline, Failure>,
) -> VkResult<()> {
    // SAFETY: the caller's promise, here and below.
    let pipelines = unsafe {
        pipelines.write_bytes(0, infos.len());
        infos.iter().copied().for_each(|mut info| clear_feedback(*info.common().next));
        std::slice::from_raw_parts_mut(pipelines, infos.len())
    };
    let mut outcome = Ok(());
    for (index, mut info) in infos.iter().copied().enumerate() {
        // SAFETY: as above.
        let flags = unsafe { info.create_flags() };
        let mut translator = Translator::new(device);
        translator.cached_only = flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        let arena = Bump::new();
        // SAFETY: as above.
        let resolved = unsafe { resolve_base(&mut info, flags, &pipelines[..index], &arena) };
        match resolved.map_err(Failure::from).and_then(|()| create(&info, &mut translator)) {
            Ok(pipeline) => {
                pipelines[index] = pipeline;
                // SAFETY: as above.
                unsafe { add_to_feedback(*info.common().next, translator.spent) };
            }
            Err(failure) => {
                let code = failure.report(device);
                // An error outranks VK_PIPELINE_COMPILE_REQUIRED.
                if matches!(outcome, Ok(()) | Err(vk::Result::PIPELINE_COMPILE_REQUIRED)) {
                    outcome = Err(code);
                }
                if flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    outcome
}

/// Turns an index into the batch into a handle. Deriving is only a hint, so it is dropped if the base failed.
unsafe fn resolve_base(
    info: &mut impl Info,
    flags: Flags,
    earlier: &[vk::Pipeline],
    arena: &Bump,
) -> Result<(), UnknownNode> {
    let Common { base_handle, base_index, .. } = info.common();
    let base = usize::try_from(*base_index).ok().and_then(|index| earlier.get(index));
    let Some(&base) = base.filter(|_| flags.contains(Flags::DERIVATIVE)) else { return Ok(()) };
    (*base_handle, *base_index) = (base, -1);
    // SAFETY: the promise made to `one_by_one`.
    if base == vk::Pipeline::null() { unsafe { info.clear_flags(Flags::DERIVATIVE, arena) } } else { Ok(()) }
}

/// Marks feedback as absent. The driver overwrites that for each pipeline that reaches it.
unsafe fn clear_feedback(next: *const c_void) {
    // SAFETY: the application provides these for writing.
    unsafe {
        let Some(feedback) = chain::find::<vk::PipelineCreationFeedbackCreateInfo>(next) else { return };
        feedback.p_pipeline_creation_feedback.write_bytes(0, 1);
        for stage in 0..feedback.pipeline_stage_creation_feedback_count as usize {
            feedback.p_pipeline_stage_creation_feedbacks.add(stage).write_bytes(0, 1);
        }
    }
}

unsafe fn add_to_feedback(next: *const c_void, translating: Duration) {
    // SAFETY: the application provides this for writing.
    let whole = unsafe {
        chain::find::<vk::PipelineCreationFeedbackCreateInfo>(next).map(|info| &mut *info.p_pipeline_creation_feedback)
    };
    if let Some(whole) = whole.filter(|whole| whole.flags.contains(FeedbackFlags::VALID) && !translating.is_zero()) {
        whole.duration += translating.as_nanos() as u64;
        whole.flags &= !FeedbackFlags::APPLICATION_PIPELINE_CACHE_HIT;
    }
}
