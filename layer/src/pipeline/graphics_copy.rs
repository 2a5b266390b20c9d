//! Copies a pipeline library's create-info, so that the library can be built after the application's call.
//!
//! The copy points into one arena alone. It leaves out what Vulkan ignores, what concerned only the original call, and
//! the code and constants of Metal functions, which their [`AirStage`]s hold.

use super::create_info::{NO_BASE_INDEX, without_flags};
use super::graphics_info::GraphicsInfo;
use crate::device::Device;
use crate::translation::AirStage;
use crate::vulkan::Valid;
use crate::vulkan::chain::UnknownStructure;
use crate::vulkan::deep_copy::Copier;
use crate::vulkan::linking::LinkedFunctionsCreateInfo;
use ash::vk::{self, DynamicState, PipelineCreateFlags as Flags};
use bumpalo::Bump;
use std::ffi::c_void;
use std::ptr;

type CreateInfo<'a> = vk::GraphicsPipelineCreateInfo<'a>;

/// A copy of `info` and of all that it points to. It is valid for as long as the arena and the objects that it names.
pub fn deep_copy<'a>(
    device: &Device,
    info: GraphicsInfo<'a>,
    air_stages: &[AirStage],
    arena: &Bump,
) -> Result<CreateInfo<'a>, UnknownStructure> {
    let copier = Copier { arena, dynamic_states: info.dynamic_states() };
    let mut copy = info.without_ignored();
    copy.p_next = copy_chain(copier, info)?;

    // SAFETY: `without_ignored` has left the stages valid or null.
    let stages = unsafe { copier.array(&mut copy.p_stages, copy.stage_count) };
    for (stage, original) in stages.iter_mut().zip(info.stages) {
        let is_air = air_stages.iter().any(|air| air.stage == original.stage);
        *stage = if is_air { copy_air_stage(copier, original)? } else { copy_spirv_stage(copier, original)? };
    }
    // SAFETY: the state pointers are still as `without_ignored` left them.
    unsafe { copy_states(device, copier, &mut copy, info) }?;

    copy.base_pipeline_handle = vk::Pipeline::null();
    copy.base_pipeline_index = NO_BASE_INDEX;
    // SAFETY: every pointer of the copy leads into the arena.
    let copy = unsafe { Valid::from_ref(&copy) };
    without_flags(copy, Flags::DERIVATIVE | Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED, arena)
}

fn copy_chain(copier: Copier, info: GraphicsInfo) -> Result<*const c_void, UnknownStructure> {
    let mut chain = info.create_info.edit_chain(copier.arena);
    chain.remove::<vk::PipelineCreationFeedbackCreateInfo>()?;
    // Ignored formats may dangle.
    if !info.uses_rendering_formats()
        && let Some(rendering) = chain.edit::<vk::PipelineRenderingCreateInfo>()?
    {
        *rendering = vk::PipelineRenderingCreateInfo::default().view_mask(rendering.view_mask);
    }
    copier.chain(chain)
}

fn copy_air_stage<'a>(
    copier: Copier,
    original: &Valid<vk::PipelineShaderStageCreateInfo<'a>>,
) -> Result<vk::PipelineShaderStageCreateInfo<'a>, UnknownStructure> {
    let mut chain = original.edit_chain(copier.arena);
    chain.remove::<vk::ShaderModuleCreateInfo>()?;
    chain.remove::<LinkedFunctionsCreateInfo>()?;

    let mut stage = **original;
    stage.p_next = copier.chain(chain)?;
    stage.module = vk::ShaderModule::null();
    stage.p_specialization_info = ptr::null();
    // SAFETY: the name is still the valid original's.
    unsafe { copier.string(&mut stage.p_name) };
    Ok(stage)
}

fn copy_spirv_stage<'a>(
    copier: Copier,
    original: &Valid<vk::PipelineShaderStageCreateInfo<'a>>,
) -> Result<vk::PipelineShaderStageCreateInfo<'a>, UnknownStructure> {
    let arena = copier.arena;
    let mut stage = **original;
    stage.p_next = copier.chain(original.edit_chain(arena))?;
    // SAFETY: the name is still the valid original's.
    unsafe { copier.string(&mut stage.p_name) };
    if let Some(constants) = original.specialization_info() {
        let mut copy = **constants;
        copy.p_map_entries = arena.alloc_slice_copy(constants.map_entries()).as_ptr();
        copy.p_data = arena.alloc_slice_copy(constants.data()).as_ptr().cast();
        stage.p_specialization_info = arena.alloc(copy);
    }
    Ok(stage)
}

/// Copies the fixed-function state that `copy` points to.
///
/// # Safety
/// Each state pointer of `copy` is null, or is the valid one of `original`.
unsafe fn copy_states(
    device: &Device,
    copier: Copier,
    copy: &mut CreateInfo,
    original: GraphicsInfo,
) -> Result<(), UnknownStructure> {
    /// Copies one state structure, and gives the copy if there is one.
    macro_rules! state {
        ($member:ident) => {
            // SAFETY: the caller vouches for each state pointer.
            unsafe { copier.structure(&mut copy.$member) }?
        };
    }
    /// Copies an array that a state structure points to.
    macro_rules! array {
        ($first:expr, $count:expr) => {
            // SAFETY: the array is that of a valid state structure, with the count that Vulkan gives it.
            unsafe { copier.array(&mut $first, $count) }
        };
    }

    if let Some(input) = state!(p_vertex_input_state) {
        array!(input.p_vertex_binding_descriptions, input.vertex_binding_description_count);
        array!(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count);
    }
    if let Some(viewport) = state!(p_viewport_state) {
        if original.is_dynamic(DynamicState::VIEWPORT) || original.is_dynamic(DynamicState::VIEWPORT_WITH_COUNT) {
            viewport.p_viewports = ptr::null();
        }
        if original.is_dynamic(DynamicState::SCISSOR) || original.is_dynamic(DynamicState::SCISSOR_WITH_COUNT) {
            viewport.p_scissors = ptr::null();
        }
        array!(viewport.p_viewports, viewport.viewport_count);
        array!(viewport.p_scissors, viewport.scissor_count);
    }
    if let Some(multisample) = state!(p_multisample_state) {
        if original.is_dynamic(DynamicState::SAMPLE_MASK_EXT) {
            multisample.p_sample_mask = ptr::null();
        }
        let word_count = multisample.rasterization_samples.as_raw().div_ceil(vk::SampleMask::BITS);
        array!(multisample.p_sample_mask, word_count);
    }
    if let Some(blend) = state!(p_color_blend_state) {
        if ignores_blend_attachments(device, original) {
            // Valid usage may still ask for an array.
            blend.attachment_count = blend.attachment_count.min(device.capabilities.limits.max_color_attachments);
            blend.p_attachments = copier.arena.alloc_slice_fill_default(blend.attachment_count as usize).as_ptr();
        }
        array!(blend.p_attachments, blend.attachment_count);
    }
    if let Some(dynamic) = state!(p_dynamic_state) {
        array!(dynamic.p_dynamic_states, dynamic.dynamic_state_count);
    }
    state!(p_input_assembly_state);
    state!(p_tessellation_state);
    state!(p_rasterization_state);
    state!(p_depth_stencil_state);
    Ok(())
}

/// Whether dynamic state stands for all that `pAttachments` would say.
fn ignores_blend_attachments(device: &Device, info: GraphicsInfo) -> bool {
    info.is_dynamic(DynamicState::COLOR_BLEND_ENABLE_EXT)
        && info.is_dynamic(DynamicState::COLOR_BLEND_EQUATION_EXT)
        && info.is_dynamic(DynamicState::COLOR_WRITE_MASK_EXT)
        && (info.is_dynamic(DynamicState::COLOR_BLEND_ADVANCED_EXT) || !device.requests.coherent_advanced_blending)
}
