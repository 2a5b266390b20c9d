//! Reads a `VkGraphicsPipelineCreateInfo` without touching the members that Vulkan ignores.
//!
//! Which pointers count depends on the library parts being built, on the stages and on other state. The rest may
//! dangle. A create-info goes in, and a [`GraphicsInfo`] comes out, through which only the valid ones can be reached.

use super::create_info::is_library;
use super::render_pass::{Attachments, RenderPasses, color_bits};
use crate::translation::ColorBits;
use crate::vulkan::{Valid, ffi};
use ash::vk::{self, DynamicState, GraphicsPipelineLibraryFlagsEXT as Parts, Handle, ShaderStageFlags as Stages};
use std::ptr;

type CreateInfo<'a> = vk::GraphicsPipelineCreateInfo<'a>;
type Stage<'a> = Valid<vk::PipelineShaderStageCreateInfo<'a>>;

/// The parts of a pipeline that have stages.
pub const SHADER_PARTS: Parts =
    Parts::from_raw(Parts::PRE_RASTERIZATION_SHADERS.as_raw() | Parts::FRAGMENT_SHADER.as_raw());

#[derive(Clone, Copy)]
pub struct GraphicsInfo<'a> {
    pub create_info: &'a Valid<CreateInfo<'a>>,
    /// The parts that the create-info itself describes, as against those that come from its libraries.
    pub parts: Parts,
    pub stages: &'a [Stage<'a>],
    pub libraries: &'a [vk::Pipeline],
    /// What the subpass draws to, once [`Self::with_subpass`] has found it. Until then it is taken to have everything.
    subpass: Option<Attachments>,
}

impl<'a> GraphicsInfo<'a> {
    pub fn new(create_info: &'a Valid<CreateInfo<'a>>) -> Self {
        let libraries = match create_info.find::<vk::PipelineLibraryCreateInfoKHR>() {
            Some(link) => link.libraries(),
            None => &[],
        };
        let parts = match create_info.find::<vk::GraphicsPipelineLibraryCreateInfoEXT>() {
            Some(stated) => stated.flags,
            None if is_library(create_info) || !libraries.is_empty() => Parts::empty(),
            None => SHADER_PARTS | Parts::VERTEX_INPUT_INTERFACE | Parts::FRAGMENT_OUTPUT_INTERFACE,
        };
        let mut stages: &[Stage] = &[];
        if parts.intersects(SHADER_PARTS) {
            // SAFETY: `pStages` counts, since a part with shaders is being built.
            stages = unsafe { Valid::array(create_info.p_stages, create_info.stage_count) };
        }
        Self { create_info, parts, stages, libraries, subpass: None }
    }

    pub fn with_subpass(self, render_passes: &RenderPasses) -> Self {
        Self { subpass: render_passes.attachments(self.create_info.render_pass, self.create_info.subpass), ..self }
    }

    /// The stages of the shader groups of `VK_NV_device_generated_commands`.
    pub fn group_stages(self) -> impl Iterator<Item = &'a Stage<'a>> {
        let groups = match self.create_info.find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV>() {
            Some(chained) => chained.groups(),
            None => &[],
        };
        groups.iter().flat_map(|group| group.stages())
    }

    pub fn dynamic_states(self) -> &'a [DynamicState] {
        match self.create_info.dynamic_state() {
            Some(dynamic) => dynamic.dynamic_states(),
            None => &[],
        }
    }

    pub fn is_dynamic(self, state: DynamicState) -> bool {
        self.dynamic_states().contains(&state)
    }

    /// Whether this create-info has the colour blend state, and that does not ask for rasterization order.
    pub fn lacks_rasterization_order(self) -> bool {
        let ordered = vk::PipelineColorBlendStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT;
        // SAFETY: the pointer is null if Vulkan ignores it.
        let state = unsafe { self.without_ignored().p_color_blend_state.as_ref() };
        state.is_some_and(|state| !state.flags.contains(ordered))
    }

    /// The create-info with null for each of its pointers that Vulkan ignores.
    pub fn without_ignored(self) -> CreateInfo<'a> {
        let has_input = self.parts.contains(Parts::VERTEX_INPUT_INTERFACE) && !self.has_stage(Stages::MESH_EXT);
        let has_pre_rasterization = self.parts.contains(Parts::PRE_RASTERIZATION_SHADERS);
        let rasterizes = !self.discards_primitives();
        let has_fragment_shader = self.parts.contains(Parts::FRAGMENT_SHADER) && rasterizes;
        let has_output = self.has_output();

        let has_vertex_input = has_input && !self.is_dynamic(DynamicState::VERTEX_INPUT_EXT);
        // Without a render pass or the output part, the attachments are not known yet.
        let knows_attachments = has_output || self.has_render_pass();
        let attachments = self.attachments();
        let has_depth_stencil = has_fragment_shader && (!knows_attachments || attachments.has_depth_or_stencil);
        let has_color_blend = has_output && attachments.has_color;

        let info = **self.create_info;
        CreateInfo {
            stage_count: self.stages.len() as u32,
            p_stages: null_unless(!self.stages.is_empty(), info.p_stages),
            p_vertex_input_state: null_unless(has_vertex_input, info.p_vertex_input_state),
            p_input_assembly_state: null_unless(has_input, info.p_input_assembly_state),
            p_tessellation_state: null_unless(
                self.has_stage(Stages::TESSELLATION_EVALUATION),
                info.p_tessellation_state,
            ),
            p_viewport_state: null_unless(has_pre_rasterization && rasterizes, info.p_viewport_state),
            p_rasterization_state: null_unless(has_pre_rasterization, info.p_rasterization_state),
            p_multisample_state: null_unless(has_fragment_shader || has_output, info.p_multisample_state),
            p_depth_stencil_state: null_unless(has_depth_stencil, info.p_depth_stencil_state),
            p_color_blend_state: null_unless(has_color_blend, info.p_color_blend_state),
            ..info
        }
    }

    /// Whether the formats of a chained `VkPipelineRenderingCreateInfo` count.
    pub fn uses_rendering_formats(self) -> bool {
        self.parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) && !self.has_render_pass()
    }

    /// The bits to which the integer output at each location saturates, as far as this create-info says.
    pub fn color_bits(self) -> ColorBits {
        let mut by_location = ColorBits::default();
        if !self.has_output() {
            return by_location;
        }
        let by_attachment = self.attachments().color_bits;
        let remapping = self.create_info.find::<vk::RenderingAttachmentLocationInfoKHR>();
        let Some(remapping) =
            remapping.filter(|it| !self.has_render_pass() && !it.p_color_attachment_locations.is_null())
        else {
            return by_attachment;
        };
        // SAFETY: the locations are not null, so there is one for each attachment.
        let locations = unsafe { ffi::array(remapping.p_color_attachment_locations, remapping.color_attachment_count) };
        for (&location, bits) in locations.iter().zip(by_attachment) {
            if let Some(slot) = by_location.get_mut(location as usize) {
                *slot = bits;
            }
        }
        by_location
    }

    /// `None` if this create-info has no part that states it.
    pub fn view_mask(self) -> Option<u32> {
        if self.parts.intersects(SHADER_PARTS) { Some(self.attachments().view_mask) } else { None }
    }

    fn has_output(self) -> bool {
        self.parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) && !self.discards_primitives()
    }

    fn has_stage(self, wanted: Stages) -> bool {
        self.stages.iter().any(|stage| stage.stage == wanted)
    }

    fn has_render_pass(self) -> bool {
        !self.create_info.render_pass.is_null()
    }

    /// Whether rasterization is known to be off.
    fn discards_primitives(self) -> bool {
        if !self.parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
            return false;
        }
        // SAFETY: `pRasterizationState` counts, since its part is being built.
        let Some(state) = (unsafe { self.create_info.p_rasterization_state.as_ref() }) else { return false };
        state.rasterizer_discard_enable != vk::FALSE && !self.is_dynamic(DynamicState::RASTERIZER_DISCARD_ENABLE)
    }

    fn attachments(self) -> Attachments {
        if self.has_render_pass() {
            return self.subpass.unwrap_or(Attachments {
                has_color: true,
                has_depth_or_stencil: true,
                ..Attachments::default()
            });
        }
        let Some(formats) = self.create_info.find::<vk::PipelineRenderingCreateInfo>() else {
            return Attachments::default();
        };
        let mut colors: &[vk::Format] = &[];
        if self.has_output() {
            // SAFETY: the formats count, since the output part is being built without a render pass.
            colors = unsafe { ffi::array(formats.p_color_attachment_formats, formats.color_attachment_count) };
        }
        Attachments {
            has_color: formats.color_attachment_count > 0,
            has_depth_or_stencil: formats.depth_attachment_format != vk::Format::UNDEFINED
                || formats.stencil_attachment_format != vk::Format::UNDEFINED,
            color_bits: color_bits(colors.iter().copied()),
            view_mask: formats.view_mask,
        }
    }
}

fn null_unless<T>(is_valid: bool, pointer: *const T) -> *const T {
    if is_valid { pointer } else { ptr::null() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integer_outputs_saturate_to_the_attachment_at_their_location() {
        let formats = [vk::Format::R8_UINT, vk::Format::R16_SINT, vk::Format::R8_SINT];
        let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats);
        let locations = [2, 0, vk::ATTACHMENT_UNUSED];
        let mut remapping = vk::RenderingAttachmentLocationInfoKHR::default().color_attachment_locations(&locations);
        let info = CreateInfo::default().push_next(&mut rendering).push_next(&mut remapping);
        // SAFETY: each pointer is null or borrowed, and no null one is followed.
        let info = unsafe { Valid::from_ref(&info) };
        assert_eq!(GraphicsInfo::new(info).color_bits(), [16, 0, 8, 0, 0, 0, 0, 0]);
    }
}
