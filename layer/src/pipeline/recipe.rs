//! Pipeline libraries that hold AIR. Varyings and samplers are settled only when all stages are known, so such a
//! library is kept as a recipe and built when it is linked.

use super::batch::Info;
use super::graphics::Plan;
use super::pins::Pin;
use super::view::{View, is_dynamic, without_ignored};
use crate::chain::keep::{Frozen, Keeper};
use crate::chain::{Editor, UnknownNode};
use crate::device::Device;
use crate::failure::Failure;
use crate::ffi;
use ash::vk::{self, DynamicState, GraphicsPipelineLibraryFlagsEXT as Parts, PipelineCreateFlags as Flags};
use bumpalo::Bump;
use std::ptr::null;
use std::sync::Arc;

pub struct Recipe {
    pub(super) plan: Plan<'static>,
    /// Holds all that the plan's create-info points to.
    _arena: Frozen,
    _modules: Vec<Arc<Pin<vk::ShaderModule>>>,
    _render_pass: Option<Arc<Pin<vk::RenderPass>>>,
}

impl Recipe {
    /// # Safety
    /// The plan's create-info is valid.
    pub(super) unsafe fn new(device: &Device, mut plan: Plan) -> Result<Self, Failure> {
        let arena = Bump::new();
        let is_air = |stage: vk::ShaderStageFlags| plan.requests.iter().any(|request| request.stage == stage);
        // SAFETY: the caller's promise.
        let (info, stages) = unsafe {
            let copy = keep(&plan.info, is_air, &arena);
            let info =
                copy.map_err(|node| plan.requests.first().map_or(node.into(), |request| request.refuse(node)))?;
            (info, ffi::array(info.p_stages, info.stage_count))
        };
        plan.requests.iter_mut().for_each(|request| request.handle = vk::ShaderModule::null());
        Ok(Self {
            _modules: stages.iter().filter_map(|stage| device.objects.pinned_modules.pin(stage.module)).collect(),
            _render_pass: device.objects.pinned_render_passes.pin(info.render_pass),
            plan: plan.with_info(info),
            _arena: Frozen(arena),
        })
    }
}

/// Calls `create` with a library that costs nothing to build. Its handle stands for the recipe.
pub(super) fn with_placeholder<T>(create: impl FnOnce(&vk::GraphicsPipelineCreateInfo) -> T) -> T {
    let triangles = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    create(
        &vk::GraphicsPipelineCreateInfo::default()
            .flags(Flags::LIBRARY_KHR | Flags::ALLOW_DERIVATIVES)
            .vertex_input_state(&vk::PipelineVertexInputStateCreateInfo::default())
            .input_assembly_state(&triangles)
            .push_next(&mut vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(Parts::VERTEX_INPUT_INTERFACE)),
    )
}

/// A copy of `info` and of all that it points to, less the code of the stages that are AIR.
unsafe fn keep(
    info: &vk::GraphicsPipelineCreateInfo,
    is_air: impl Fn(vk::ShaderStageFlags) -> bool,
    arena: &Bump,
) -> Result<vk::GraphicsPipelineCreateInfo<'static>, UnknownNode> {
    let keeper = Keeper(arena);
    // SAFETY: the promise made to `Recipe::new`. In the end the copy points into the arena alone.
    unsafe {
        let mut copy: vk::GraphicsPipelineCreateInfo<'static> = std::mem::transmute(without_ignored(info));
        let mut chain = Editor::new(arena, info.p_next);
        chain.remove::<vk::PipelineCreationFeedbackCreateInfo>()?;
        let has_formats = View::of(info).parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE);
        if let Some(rendering) = chain.edit_as::<vk::PipelineRenderingCreateInfo>()? {
            // Ignored formats may dangle.
            if !has_formats || info.render_pass != vk::RenderPass::null() {
                *rendering = vk::PipelineRenderingCreateInfo::default().view_mask(rendering.view_mask);
            }
        }
        copy.p_next = keeper.chain(chain.finish())?;
        // These concern the call that is now returning.
        copy.clear_flags(Flags::DERIVATIVE | Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED, arena)?;
        (copy.base_pipeline_handle, copy.base_pipeline_index) = (vk::Pipeline::null(), -1);

        for stage in keeper.array(&mut copy.p_stages, copy.stage_count) {
            keep_stage(keeper, stage, is_air(stage.stage))?;
        }
        if let Some(input) = keeper.state(&mut copy.p_vertex_input_state)? {
            keeper.array(&mut input.p_vertex_binding_descriptions, input.vertex_binding_description_count);
            keeper.array(&mut input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count);
        }
        if let Some(view) = keeper.state(&mut copy.p_viewport_state)? {
            let unless_dynamic = |count, states| if is_dynamic(info, states) { 0 } else { count };
            let viewports =
                unless_dynamic(view.viewport_count, &[DynamicState::VIEWPORT, DynamicState::VIEWPORT_WITH_COUNT]);
            let scissors =
                unless_dynamic(view.scissor_count, &[DynamicState::SCISSOR, DynamicState::SCISSOR_WITH_COUNT]);
            keeper.array(&mut view.p_viewports, viewports);
            keeper.array(&mut view.p_scissors, scissors);
        }
        if let Some(samples) = keeper.state(&mut copy.p_multisample_state)? {
            keeper.array(&mut samples.p_sample_mask, samples.rasterization_samples.as_raw().div_ceil(32));
        }
        if let Some(blend) = keeper.state(&mut copy.p_color_blend_state)? {
            keeper.array(&mut blend.p_attachments, blend.attachment_count);
        }
        if let Some(dynamic) = keeper.state(&mut copy.p_dynamic_state)? {
            keeper.array(&mut dynamic.p_dynamic_states, dynamic.dynamic_state_count);
        }
        keeper.state(&mut copy.p_input_assembly_state)?;
        keeper.state(&mut copy.p_tessellation_state)?;
        keeper.state(&mut copy.p_rasterization_state)?;
        keeper.state(&mut copy.p_depth_stencil_state)?;
        Ok(copy)
    }
}

unsafe fn keep_stage(
    keeper: Keeper,
    stage: &mut vk::PipelineShaderStageCreateInfo,
    is_air: bool,
) -> Result<(), UnknownNode> {
    // SAFETY: the promise made to `Recipe::new`.
    unsafe {
        let mut chain = Editor::new(keeper.0, stage.p_next);
        if is_air {
            // The plan's request has these.
            chain.remove::<vk::ShaderModuleCreateInfo>()?;
            (stage.module, stage.p_specialization_info) = (vk::ShaderModule::null(), null());
        }
        stage.p_next = keeper.chain(chain.finish())?;
        keeper.string(&mut stage.p_name);
        if let [constants] = keeper.array(&mut stage.p_specialization_info, 1) {
            keeper.array(&mut constants.p_map_entries, constants.map_entry_count);
            let mut data = constants.p_data.cast::<u8>();
            keeper.array(&mut data, constants.data_size);
            constants.p_data = data.cast();
        }
    }
    Ok(())
}
