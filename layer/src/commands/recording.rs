//! What the layer knows about one command buffer that is being recorded.
//!
//! A [`Recorder`] has a method for each kind of bind, which its hook calls once the bind has gone down. The method
//! copies the arguments, and passes them to the bind point concerned.

use super::bind_point::{BindPointState, Damage};
use super::descriptor_bind::{DescriptorBind, Descriptors, Destination};
use super::descriptor_buffers::DescriptorBuffers;
use super::push::{DescriptorWrite, UpdateTemplates};
use crate::context::Context;
use crate::device::Device;
use crate::objects::sampler_set::ExtendedLayout;
use crate::pipeline::Pipelines;
use crate::shader_object::{GraphicsShaders, ShaderObjects};
use crate::vulkan::Valid;
use ash::prelude::VkResult;
use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};
use log::Level;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Recording {
    graphics: BindPointState,
    compute: BindPointState,
    graphics_shaders: GraphicsShaders,
    /// The pipelines that have been bound, which outlive the recording. It spares threads the device's shared table.
    extended_layouts: FxHashMap<vk::Pipeline, Option<Arc<ExtendedLayout>>>,
    /// The descriptor buffers, if binding them was the application's last command for descriptors.
    unused_buffers: Option<DescriptorBuffers>,
    /// Whether the recording began before tracking did.
    has_missed_binds: bool,
}

impl Recording {
    pub fn joined_late() -> Self {
        Self { has_missed_binds: true, ..Self::default() }
    }

    /// Says what the binds that came before tracking may have suffered, and fails if running them could crash.
    pub fn report_missed_binds(&self, device: &Device) -> VkResult<()> {
        if !self.has_missed_binds {
            return Ok(());
        }
        let report = |level, risk| {
            let message = format_args!(
                "a command buffer was being recorded when the device got its first function with supplied samplers or \
                 its first Metal shader object, so {risk}; create that function before recording begins"
            );
            device.reporter.send(level, vk::ShaderModule::null(), message);
        };
        if self.graphics_shaders.has_met_air() {
            report(Level::Warn, "shader objects that were bound earlier were not linked with it");
        }
        match self.graphics.damage.max(self.compute.damage) {
            Damage::None => {}
            Damage::Disturbed => report(Level::Warn, "descriptor sets that were bound earlier may have been disturbed"),
            Damage::Overwritten => {
                report(Level::Error, "a descriptor set that was bound earlier may have been overwritten");
                return Err(vk::Result::ERROR_UNKNOWN);
            }
        }
        Ok(())
    }
}

/// A command buffer that is being recorded, and what the layer knows about it.
pub struct Recorder<'a> {
    context: &'a Context,
    commands: Valid<vk::CommandBuffer>,
    recording: &'a mut Recording,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(context: &'a Context, commands: Valid<vk::CommandBuffer>, recording: &'a mut Recording) -> Self {
        Self { context, commands, recording }
    }

    pub fn bind_pipeline(&mut self, pipelines: &Pipelines, point: Point, pipeline: vk::Pipeline) {
        if point == Point::GRAPHICS {
            self.recording.graphics_shaders.unbind_all();
        }
        let known = self.recording.extended_layouts.entry(pipeline);
        let extended_layout = known.or_insert_with(|| pipelines.extended_layout(pipeline)).clone();
        self.track_program(point, extended_layout);
    }

    /// `shaders` has one for each of `stages`, or is empty to unbind them all.
    pub fn bind_shaders(&mut self, shader_objects: &ShaderObjects, stages: &[Stages], shaders: &[vk::ShaderEXT]) {
        let mut changed = Stages::empty();
        for (index, &stage) in stages.iter().enumerate() {
            let shader = shaders.get(index).copied().unwrap_or_default();
            if stage == Stages::COMPUTE {
                self.track_program(Point::COMPUTE, shader_objects.extended_layout(shader));
            } else {
                self.recording.graphics_shaders.set(stage, shader);
                changed |= stage;
            }
        }
        if !changed.is_empty() {
            let shaders = &mut self.recording.graphics_shaders;
            let layout = shaders.bind_linked(self.context, shader_objects, self.commands, changed);
            self.track_program(Point::GRAPHICS, layout);
        }
    }

    pub fn bind_descriptor_sets(
        &mut self,
        point: Point,
        layout: vk::PipelineLayout,
        first_set: u32,
        sets: &[vk::DescriptorSet],
        dynamic_offsets: &[u32],
    ) {
        let sets = SmallVec::from_slice(sets);
        let dynamic_offsets = SmallVec::from_slice(dynamic_offsets);
        self.track_descriptors(point, layout, first_set, Descriptors::Sets { sets, dynamic_offsets });
    }

    pub fn bind_descriptor_sets2(&mut self, info: &Valid<vk::BindDescriptorSetsInfoKHR>) {
        for &point in bind_points_of(info.stage_flags) {
            self.bind_descriptor_sets(
                point,
                info.layout,
                info.first_set,
                info.descriptor_sets(),
                info.dynamic_offsets(),
            );
        }
    }

    pub fn push_descriptor_set(
        &mut self,
        point: Point,
        layout: vk::PipelineLayout,
        set: u32,
        writes: &[Valid<vk::WriteDescriptorSet>],
    ) {
        let writes = writes.iter().filter_map(DescriptorWrite::copy).collect();
        self.track_descriptors(point, layout, set, Descriptors::Pushed(writes));
    }

    pub fn push_descriptor_set2(&mut self, info: &Valid<vk::PushDescriptorSetInfoKHR>) {
        for &point in bind_points_of(info.stage_flags) {
            self.push_descriptor_set(point, info.layout, info.set, info.descriptor_writes());
        }
    }

    pub fn push_with_template(
        &mut self,
        templates: &UpdateTemplates,
        info: &Valid<vk::PushDescriptorSetWithTemplateInfoKHR>,
    ) {
        let Some(template) = templates.get(info.descriptor_update_template) else { return };
        // SAFETY: the application has passed this data with this template.
        let writes = unsafe { template.read_writes(info.p_data) };
        self.track_descriptors(template.point, info.layout, info.set, Descriptors::Pushed(writes));
    }

    pub fn bind_descriptor_buffers(&mut self, infos: &[Valid<vk::DescriptorBufferBindingInfoEXT>]) {
        self.recording.unused_buffers = Some(DescriptorBuffers::copy(infos));
    }

    /// Secondary command buffers leave no descriptor buffer bound.
    pub fn execute_commands(&mut self) {
        self.recording.unused_buffers = None;
    }

    /// For offsets into descriptor buffers, and for their embedded samplers.
    pub fn use_descriptor_buffers(&mut self, point: Point) {
        self.recording.unused_buffers = None;
        if let Some(state) = self.state_of(point) {
            state.leave_sets();
        }
    }

    pub fn use_descriptor_buffers2(&mut self, stages: Stages) {
        self.recording.unused_buffers = None;
        for &point in bind_points_of(stages) {
            self.use_descriptor_buffers(point);
        }
    }

    /// For any command of descriptor heaps.
    pub fn use_heaps(&mut self) {
        self.recording.unused_buffers = None;
        self.recording.graphics.leave_sets();
        self.recording.compute.leave_sets();
    }

    #[inline]
    fn track_program(&mut self, point: Point, extended_layout: Option<Arc<ExtendedLayout>>) {
        let destination = Destination { context: self.context, commands: self.commands, point };
        let Some(state) = self.state_of(point) else { return };
        let needed_samplers = state.needs_samplers();
        state.after_program_bind(destination, extended_layout);
        if (needed_samplers || state.needs_samplers())
            && let Some(buffers) = &self.recording.unused_buffers
        {
            buffers.replay(&self.context.device, self.commands);
        }
    }

    #[inline]
    fn track_descriptors(
        &mut self,
        point: Point,
        layout: vk::PipelineLayout,
        first_set: u32,
        descriptors: Descriptors,
    ) {
        if matches!(descriptors, Descriptors::Pushed(_)) && self.is_for_descriptor_buffers(layout) {
            return self.use_descriptor_buffers(point);
        }
        self.recording.unused_buffers = None;
        let destination = Destination { context: self.context, commands: self.commands, point };
        if let Some(state) = self.state_of(point) {
            state.after_descriptor_bind(destination, DescriptorBind { layout, first_set, descriptors });
        }
    }

    fn is_for_descriptor_buffers(&self, layout: vk::PipelineLayout) -> bool {
        // Most devices have none, and are spared the lookup.
        self.context.device.dispatch.cmd_bind_descriptor_buffers.is_some()
            && self.context.layouts.pipeline_layout(layout).is_some_and(|found| found.layout.uses_descriptor_buffers())
    }

    /// `None` for a bind point that takes no Metal function.
    fn state_of(&mut self, point: Point) -> Option<&mut BindPointState> {
        match point {
            Point::GRAPHICS => Some(&mut self.recording.graphics),
            Point::COMPUTE => Some(&mut self.recording.compute),
            _ => None,
        }
    }
}

/// The bind points that the `*2` commands mean by a set of stages.
fn bind_points_of(stages: Stages) -> &'static [Point] {
    let has_graphics = stages.intersects(Stages::ALL_GRAPHICS | Stages::MESH_EXT | Stages::TASK_EXT);
    let has_compute = stages.contains(Stages::COMPUTE);
    match (has_graphics, has_compute) {
        (true, true) => &[Point::GRAPHICS, Point::COMPUTE],
        (true, false) => &[Point::GRAPHICS],
        (false, true) => &[Point::COMPUTE],
        (false, false) => &[],
    }
}
