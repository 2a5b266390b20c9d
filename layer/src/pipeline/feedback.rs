//! Pipeline creation feedback, which the driver writes and the layer corrects.
//!
//! The driver knows neither of pipelines that never reach it, nor of the time that translation took.

use crate::vulkan::Valid;
use ash::vk::{self, PipelineCreationFeedbackFlags as Flags, TaggedStructure};
use std::time::Duration;

/// Marks the feedback that `info` asks for as absent. The driver overwrites that if the pipeline reaches it.
pub fn clear(info: &Valid<impl TaggedStructure>) {
    let Some(feedback) = info.find::<vk::PipelineCreationFeedbackCreateInfo>() else { return };
    let absent = vk::PipelineCreationFeedback::default();
    // SAFETY: the application provides this structure for writing.
    unsafe { feedback.p_pipeline_creation_feedback.write(absent) };
    for index in 0..feedback.pipeline_stage_creation_feedback_count as usize {
        // SAFETY: the application provides this many structures for writing.
        unsafe { feedback.p_pipeline_stage_creation_feedbacks.add(index).write(absent) };
    }
}

/// Adds to the pipeline's duration. A pipeline that took translating was no cache hit, whatever the driver says.
pub fn add_translation_time(info: &Valid<impl TaggedStructure>, time: Duration) {
    if time.is_zero() {
        return;
    }
    let Some(feedback) = info.find::<vk::PipelineCreationFeedbackCreateInfo>() else { return };
    // SAFETY: the application provides this structure for writing, and `clear` has initialised it.
    let pipeline = unsafe { &mut *feedback.p_pipeline_creation_feedback };
    if pipeline.flags.contains(Flags::VALID) {
        pipeline.duration += time.as_nanos() as u64;
        pipeline.flags &= !Flags::APPLICATION_PIPELINE_CACHE_HIT;
    }
}
