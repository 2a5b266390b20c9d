//! Links the Metal functions that run together.
//!
//! The stages of one pipeline, or one set of shader objects, go in, and a [`Program`] comes out. They cannot be
//! translated apart: Metal matches varyings by name where Vulkan wants locations, and all stages share one sampler set.

use super::air_stage::AirStage;
use super::linked_stage::{LinkedStage, SamplerSetBuilder};
use super::translator::Translator;
use crate::device::Device;
use crate::failure::Failure;
use crate::objects::layout::Layout;
use crate::objects::sampler_set::{ExtendedLayout, SuppliedSamplers};
use airlift::Producer;
use airlift::layout::Layout as StageLayout;
use ash::prelude::VkResult;
use ash::vk::ShaderStageFlags as Stages;
use smallvec::SmallVec;
use std::sync::Arc;

/// A function and the layout that it was given.
#[derive(Clone, Copy)]
pub struct LinkInput<'a> {
    pub air: &'a AirStage,
    /// `None` with descriptor heaps.
    pub layout: Option<&'a Layout>,
}

/// What the functions need to know of the pipeline around them.
#[derive(Clone, Copy, Default)]
pub struct LinkOptions {
    /// The stages that are SPIR-V.
    pub spirv_stages: Stages,
    /// The number of sets in the whole layout. Supplied samplers go in the next.
    pub set_count: u32,
    /// Whether the pipeline draws to several samples.
    pub multisampled: bool,
}

pub struct Program<'a> {
    stages: SmallVec<[LinkedStage<'a>; 2]>,
    /// `None` if the layouts have every `constexpr` sampler.
    pub samplers: Option<SuppliedSamplers>,
}

impl<'a> Program<'a> {
    pub fn link(
        translator: &mut Translator,
        inputs: &mut [LinkInput<'a>],
        options: LinkOptions,
    ) -> Result<Self, Failure> {
        let context = translator.context;
        // The fragment function comes last, since it takes its locations from the stage ahead of it.
        inputs.sort_by_key(|input| (input.air.stage == Stages::FRAGMENT, input.air.stage));

        let mut program = Self { stages: SmallVec::new(), samplers: None };
        let mut samplers = SamplerSetBuilder { set_index: options.set_count, bindings: Vec::new() };
        for &mut LinkInput { air, layout } in inputs {
            let mut stage = program.translate_stage(translator, air, layout, options)?;
            if let Some(layout) = layout {
                stage.supply_samplers(&context.device, layout, &mut samplers).map_err(|error| air.refuse(error))?;
            }
            program.stages.push(stage);
        }
        if !samplers.bindings.is_empty() {
            let set = context.sampler_sets.get_or_create(&context.device, &samplers.bindings)?;
            program.samplers = Some(SuppliedSamplers { set, set_index: samplers.set_index });
        }
        Ok(program)
    }

    /// Translates a function to fit `layout`, and to follow the stages that are linked so far.
    fn translate_stage(
        &self,
        translator: &mut Translator,
        air: &'a AirStage,
        layout: Option<&Layout>,
        link_options: LinkOptions,
    ) -> Result<LinkedStage<'a>, Failure> {
        let layout = layout.and_then(|layout| layout.for_stage(air.stage));
        let mut translate = |layout: Option<&StageLayout>, multisampled: bool| {
            let mut options = translator.options(air, self.producer_for(air.stage, link_options.spirv_stages));
            options.layout = layout.cloned().unwrap_or_default();
            options.multisampled = multisampled;
            translator.translate(air, options).map(|translation| LinkedStage::new(air, translation))
        };

        // The translator is told only what the code depends on, so that one entry in the cache serves many pipelines.
        let mut told_layout = if air.needs_layout() { layout } else { None };
        let mut stage = translate(told_layout, false)?;
        if told_layout.is_none() && layout.is_some_and(|layout| !stage.reflection().fits(layout)) {
            told_layout = layout;
            stage = translate(told_layout, false)?;
        }
        if link_options.multisampled && stage.reads_framebuffer() {
            stage = translate(told_layout, true)?;
        }
        Ok(stage)
    }

    /// What writes the varyings that `stage` reads.
    fn producer_for(&self, stage: Stages, spirv_stages: Stages) -> Producer {
        if stage != Stages::FRAGMENT {
            return Producer::Unknown;
        }
        let producers = Stages::VERTEX | Stages::TESSELLATION_EVALUATION | Stages::GEOMETRY | Stages::MESH_EXT;
        if spirv_stages.intersects(producers) {
            return Producer::Spirv;
        }
        match self.stage(Stages::VERTEX).or(self.stage(Stages::MESH_EXT)) {
            Some(producer) => Producer::Air(producer.reflection().varyings.clone()),
            None => Producer::Unknown,
        }
    }

    /// `None` if that stage is SPIR-V or absent.
    pub fn stage(&self, stage: Stages) -> Option<&LinkedStage<'a>> {
        self.stages.iter().find(|linked| linked.air.stage == stage)
    }

    /// `base` with the program's sampler set appended. `None` if the program needs no such set.
    pub fn extend_layout(&self, device: &Device, base: &Arc<Layout>) -> VkResult<Option<Arc<ExtendedLayout>>> {
        let Some(samplers) = &self.samplers else { return Ok(None) };
        ExtendedLayout::create(device, base, samplers).map(Some)
    }

    /// Refuses the program if it needs supplied samplers, which `obstacle` rules out.
    pub fn forbid_supplied_samplers(&self, obstacle: &str) -> Result<(), Failure> {
        for stage in &self.stages {
            stage.forbid_supplied_samplers(obstacle)?;
        }
        Ok(())
    }

    /// Sends each function's warnings. `has_rasterization_order` is asked only about a function that reads the
    /// framebuffer, and is false if colour attachments are known not to be read in that order.
    pub fn send_warnings(&self, device: &Device, has_rasterization_order: impl Fn() -> bool) {
        const UNORDERED_READ: &str = "it reads the framebuffer without the rasterization-order flags of \
            VK_EXT_rasterization_order_attachment_access; set them, or place a barrier between overlapping draws";
        for stage in &self.stages {
            stage.send_warnings(device);
            if stage.reads_framebuffer() && !has_rasterization_order() {
                stage.warn(device, UNORDERED_READ);
            }
        }
    }
}
