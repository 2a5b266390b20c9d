//! Which members of a graphics create-info may be read. Vulkan ignores the others, so they may dangle.

use super::batch::Info;
use crate::device::Device;
use crate::request::Carrier;
use crate::{chain, ffi};
use ash::vk::{self, DynamicState, GraphicsPipelineLibraryFlagsEXT as Parts};
use std::ptr::null;

pub const SHADER_PARTS: Parts =
    Parts::from_raw(Parts::PRE_RASTERIZATION_SHADERS.as_raw() | Parts::FRAGMENT_SHADER.as_raw());

/// The parts of a create-info that are there to be read.
pub struct View<'a> {
    pub parts: Parts,
    pub stages: &'a [vk::PipelineShaderStageCreateInfo<'a>],
    pub libraries: &'a [vk::Pipeline],
    groups: &'a [vk::GraphicsShaderGroupCreateInfoNV<'a>],
}

impl<'a> View<'a> {
    /// # Safety
    /// `info` is valid.
    pub unsafe fn of(info: &'a vk::GraphicsPipelineCreateInfo<'a>) -> Self {
        // SAFETY: the caller's promise. `pStages` is valid only if a part with shaders is being built.
        unsafe {
            let libraries = chain::find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next)
                .map_or(&[][..], |linked| ffi::array(linked.p_libraries, linked.library_count));
            let groups = chain::find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV>(info.p_next)
                .map_or(&[][..], |groups| ffi::array(groups.p_groups, groups.group_count));
            let is_library = info.create_flags().contains(vk::PipelineCreateFlags::LIBRARY_KHR);
            let parts = match chain::find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
                Some(stated) => stated.flags,
                None if is_library || !libraries.is_empty() => Parts::empty(),
                None => SHADER_PARTS | Parts::VERTEX_INPUT_INTERFACE | Parts::FRAGMENT_OUTPUT_INTERFACE,
            };
            let stages = if parts.intersects(SHADER_PARTS) { ffi::array(info.p_stages, info.stage_count) } else { &[] };
            Self { parts, stages, libraries, groups }
        }
    }

    pub fn group_stages(&self) -> impl Iterator<Item = &'a vk::PipelineShaderStageCreateInfo<'a>> + use<'a> {
        // SAFETY: the promise made to `of`.
        self.groups.iter().flat_map(|group| unsafe { ffi::array(group.p_stages, group.stage_count) })
    }

    pub fn involves_air(&self, device: &Device) -> bool {
        // SAFETY: the promise made to `of`.
        self.stages.iter().chain(self.group_stages()).any(|stage| unsafe { Carrier::of(device, stage) }.is_some())
            || self.libraries.iter().any(|&library| device.objects.libraries.get(library).is_some())
    }
}

/// # Safety
/// `info` is valid.
pub unsafe fn is_dynamic(info: &vk::GraphicsPipelineCreateInfo, states: &[DynamicState]) -> bool {
    // SAFETY: the callers pass a valid create-info.
    let dynamic =
        unsafe { info.p_dynamic_state.as_ref().map(|it| ffi::array(it.p_dynamic_states, it.dynamic_state_count)) };
    dynamic.is_some_and(|dynamic| states.iter().any(|state| dynamic.contains(state)))
}

/// `info` with null for each pointer that Vulkan ignores, and that may therefore dangle.
///
/// # Safety
/// `info` is valid.
pub unsafe fn without_ignored<'a>(info: &vk::GraphicsPipelineCreateInfo<'a>) -> vk::GraphicsPipelineCreateInfo<'a> {
    fn only_if<T>(wanted: bool, pointer: *const T) -> *const T {
        if wanted { pointer } else { null() }
    }
    // SAFETY: the caller's promise; each pointer is read only where the specification has it valid.
    unsafe {
        let View { parts, stages, .. } = View::of(info);
        let has_stage = |wanted| stages.iter().any(|stage| stage.stage == wanted);
        let input = parts.contains(Parts::VERTEX_INPUT_INTERFACE) && !has_stage(vk::ShaderStageFlags::MESH_EXT);
        let rasterization = only_if(parts.contains(Parts::PRE_RASTERIZATION_SHADERS), info.p_rasterization_state);
        let discards = rasterization.as_ref().is_some_and(|state| state.rasterizer_discard_enable != 0)
            && !is_dynamic(info, &[DynamicState::RASTERIZER_DISCARD_ENABLE]);
        let shading = parts.contains(Parts::FRAGMENT_SHADER) && !discards;
        let output = parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) && !discards;
        let formats = chain::find::<vk::PipelineRenderingCreateInfo>(info.p_next).copied().unwrap_or_default();
        let has_pass = info.render_pass != vk::RenderPass::null();
        let has_depth =
            [formats.depth_attachment_format, formats.stencil_attachment_format] != [vk::Format::UNDEFINED; 2];
        vk::GraphicsPipelineCreateInfo {
            stage_count: stages.len() as u32,
            p_stages: only_if(!stages.is_empty(), info.p_stages),
            p_vertex_input_state: only_if(
                input && !is_dynamic(info, &[DynamicState::VERTEX_INPUT_EXT]),
                info.p_vertex_input_state,
            ),
            p_input_assembly_state: only_if(input, info.p_input_assembly_state),
            p_tessellation_state: only_if(
                has_stage(vk::ShaderStageFlags::TESSELLATION_CONTROL),
                info.p_tessellation_state,
            ),
            p_viewport_state: only_if(
                parts.contains(Parts::PRE_RASTERIZATION_SHADERS) && !discards,
                info.p_viewport_state,
            ),
            p_rasterization_state: rasterization,
            p_multisample_state: only_if(shading || output, info.p_multisample_state),
            p_depth_stencil_state: only_if(shading && (has_pass || has_depth || !output), info.p_depth_stencil_state),
            p_color_blend_state: only_if(
                output && (has_pass || formats.color_attachment_count > 0),
                info.p_color_blend_state,
            ),
            ..*info
        }
    }
}
