//! Pipelines whose evaluation stage is a post-tessellation function.
//!
//! The application gives that one stage. The vertex and the control stage are translated from the same function, and
//! are added to the create-info that goes down.

use super::graphics_info::GraphicsInfo;
use super::rewriter::Rewriter;
use crate::failure::Failure;
use crate::translation::{AirStage, Program, SUPPLIED_STAGES};
use crate::vulkan::Valid;
use airlift::{Error, ErrorKind};
use ash::vk::{self, DynamicState, GraphicsPipelineCreateInfo as CreateInfo, ShaderStageFlags as Stages};

/// The stages to supply ahead of those `air_stages` of `info` that need any.
pub fn supplied_stages(info: GraphicsInfo, air_stages: &[AirStage]) -> Result<Vec<AirStage>, Failure> {
    let Some(evaluation) = air_stages.iter().find(|air| air.stage == Stages::TESSELLATION_EVALUATION) else {
        return Ok(Vec::new());
    };
    let refuse = |message| Err(evaluation.refuse(Error::mismatch(ErrorKind::StageMismatch, message)));
    if info.stages.iter().any(|given| SUPPLIED_STAGES.contains(&given.stage)) {
        return refuse(
            "the layer supplies the vertex and the control stage of a post-tessellation function; leave them out",
        );
    }
    // SAFETY: the pointer is null if Vulkan ignores it.
    let assembly = unsafe { info.without_ignored().p_input_assembly_state.as_ref() };
    if assembly.is_some_and(|state| state.topology != vk::PrimitiveTopology::PATCH_LIST)
        && !info.is_dynamic(DynamicState::PRIMITIVE_TOPOLOGY)
    {
        return refuse("a post-tessellation function draws patches; make the topology PATCH_LIST");
    }
    Ok(SUPPLIED_STAGES.iter().map(|&stage| evaluation.supply(stage)).collect())
}

/// `info` with the supplied stages of `program` and what they need of its state.
pub fn add_supplied_stages<'a>(
    rewriter: &mut Rewriter<'a>,
    info: Valid<CreateInfo<'a>>,
    program: &Program,
) -> Result<CreateInfo<'a>, Failure> {
    let arena = rewriter.arena;
    let info = &*arena.alloc(info);
    let mut stages: Vec<_> = GraphicsInfo::new(info).stages.iter().map(|stage| **stage).collect();
    for linked in SUPPLIED_STAGES.iter().filter_map(|&stage| program.stage(stage)) {
        stages.push(rewriter.supply_stage(linked)?);
    }
    let mut completed = (**info).stages(arena.alloc_slice_copy(&stages));

    // The application's array of feedback has no room for the new stages.
    let mut chain = info.edit_chain(arena);
    if let Some(feedback) = chain.edit::<vk::PipelineCreationFeedbackCreateInfo>()? {
        feedback.pipeline_stage_creation_feedback_count = 0;
    }
    completed.p_next = chain.finish();
    if completed.p_tessellation_state.is_null() {
        completed.p_tessellation_state =
            arena.alloc(vk::PipelineTessellationStateCreateInfo::default().patch_control_points(1));
    }
    Ok(completed)
}
