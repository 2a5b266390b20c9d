//! The state of each command buffer that is being recorded.
//!
//! A [`Recorder`] has a method for each kind of bind, which its hook calls once the bind has gone down. The method
//! looks up the handles, and passes the result to the bind point concerned.

use super::bind_point::{BindPointState, DescriptorBind, Descriptors, Destination};
use super::push::{DescriptorWrite, UpdateTemplates};
use crate::context::Context;
use crate::device::Device;
use crate::objects::sampler_set::ExtendedLayout;
use crate::pipeline::Pipelines;
use crate::shader_object::{self, BoundShaders, ShaderObjects};
use crate::vulkan::{HandleMap, Valid};
use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};
use parking_lot::Mutex;
use std::sync::Arc;

#[derive(Default)]
struct Recording {
    graphics: BindPointState,
    compute: BindPointState,
    graphics_shaders: BoundShaders,
}

/// A device's recordings. Each starts at its first bind, so a command buffer with none costs nothing.
#[derive(Default)]
pub struct Recordings {
    /// No mutex is ever contended: the application may not record one command buffer on two threads.
    recordings: HandleMap<vk::CommandBuffer, Mutex<Recording>>,
}

impl Recordings {
    /// Runs `track` with the recorder of a command buffer.
    pub fn with_recorder(
        &self,
        context: &Context,
        commands: Valid<vk::CommandBuffer>,
        track: impl FnOnce(&mut Recorder),
    ) {
        let recording = self.recordings.get(*commands).unwrap_or_else(|| self.start(*commands));
        track(&mut Recorder { context, commands, recording: &mut recording.lock() });
    }

    fn start(&self, commands: vk::CommandBuffer) -> Arc<Mutex<Recording>> {
        let recording = Arc::default();
        self.recordings.insert(commands, Arc::clone(&recording));
        recording
    }

    /// Drops what is known of a command buffer, whose recording has ended or been reset.
    pub fn discard(&self, device: &Device, commands: vk::CommandBuffer) {
        if device.has_seen_air() {
            self.recordings.remove(commands);
        }
    }
}

/// A command buffer that is being recorded, and what the layer knows about it.
pub struct Recorder<'a> {
    context: &'a Context,
    commands: Valid<vk::CommandBuffer>,
    recording: &'a mut Recording,
}

impl Recorder<'_> {
    pub fn bind_pipeline(&mut self, pipelines: &Pipelines, point: Point, pipeline: vk::Pipeline) {
        // A graphics pipeline replaces all graphics shader objects.
        if point == Point::GRAPHICS {
            self.recording.graphics_shaders = BoundShaders::default();
        }
        self.track_program(point, pipelines.extended_layout(pipeline));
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
            let bound = self.recording.graphics_shaders;
            let layout = shader_object::bind_linked(self.context, shader_objects, self.commands, bound, changed);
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
        let descriptors = Descriptors::Sets { sets: sets.into(), dynamic_offsets: dynamic_offsets.into() };
        self.track_descriptors(point, layout, first_set, descriptors);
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

    fn track_program(&mut self, point: Point, extended_layout: Option<Arc<ExtendedLayout>>) {
        let destination = Destination { device: &self.context.device, commands: self.commands, point };
        if let Some(state) = self.state_of(point) {
            state.after_program_bind(destination, extended_layout);
        }
    }

    fn track_descriptors(
        &mut self,
        point: Point,
        layout: vk::PipelineLayout,
        first_set: u32,
        descriptors: Descriptors,
    ) {
        let destination = Destination { device: &self.context.device, commands: self.commands, point };
        if let Some(layout) = self.context.layouts.pipeline_layout(layout)
            && let Some(state) = self.state_of(point)
        {
            state.after_descriptor_bind(destination, DescriptorBind { layout, first_set, descriptors });
        }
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
