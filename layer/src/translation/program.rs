//! Links the Metal functions that run together.
//!
//! The stages of one pipeline, or one set of shader objects, go in, and a [`Program`] comes out. They cannot be
//! translated apart: Metal matches varyings by name where Vulkan wants locations, and all stages share one sampler set.

use super::air_stage::AirStage;
use super::fixed_state::FixedState;
use super::linked_stage::{LinkedStage, SamplerSetBuilder};
use super::translator::Translator;
use crate::device::Device;
use crate::failure::Failure;
use crate::objects::layout::Layout;
use crate::objects::sampler_set::{ExtendedLayout, SuppliedSamplers};
use airlift::{Interpolation, Options, Producer};
use ash::vk::ShaderStageFlags as Stages;
use smallvec::SmallVec;
use std::collections::BTreeMap;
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
    /// The number of sets in the whole layout. Supplied samplers go in a later one.
    pub set_count: u32,
    pub fixed_state: FixedState,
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
        // The fragment function comes last, since it takes its locations from the stage ahead of it. A fault in a
        // function is best told by its own stage, so that comes ahead of those that are supplied for it.
        inputs.sort_by_key(|input| (input.air.stage == Stages::FRAGMENT, input.air.is_supplied, input.air.stage));

        let mut program = Self { stages: SmallVec::new(), samplers: None };
        let mut samplers = SamplerSetBuilder { set_count: options.set_count, bindings: Vec::new() };
        let fragment = inputs.last().copied().filter(|input| input.air.stage == Stages::FRAGMENT);
        for &mut input in inputs {
            let LinkInput { air, layout } = input;
            let mut stage = program.translate_stage(translator, input, fragment, options)?;
            if let Some(layout) = layout {
                stage.supply_samplers(&context.device, layout, &mut samplers).map_err(|error| air.refuse(error))?;
            }
            if air.stage == Stages::VERTEX {
                let unknown = options.fixed_state.unknown_float_attributes(stage.reflection(), &air.constants);
                context.float_attributes.watch(unknown);
            }
            program.stages.push(stage);
        }
        if !samplers.bindings.is_empty() {
            let supplied = context.sampler_sets.supply(&context.device, &samplers.bindings, samplers.set_count)?;
            for stage in &mut program.stages {
                stage.sampler_set_index = supplied.set_index;
            }
            program.samplers = Some(supplied);
        }
        Ok(program)
    }

    /// Translates a function to fit its layout, the stages that are linked so far, and the `fragment` function.
    ///
    /// The translator is told only what the code depends on, so that one entry in the cache serves many pipelines.
    fn translate_stage(
        &self,
        translator: &mut Translator,
        input: LinkInput<'a>,
        fragment: Option<LinkInput<'a>>,
        link_options: LinkOptions,
    ) -> Result<LinkedStage<'a>, Failure> {
        let air = input.air;
        let layout = input.layout.and_then(|layout| layout.for_stage(air.stage));
        let new_options = |translator: &Translator| {
            let producer = self.producer_for(air.stage, link_options.spirv_stages);
            first_options(translator, input, producer, link_options.fixed_state)
        };
        let first = translator.translate(air, new_options(translator))?;
        let reflection = &first.shader.reflection;

        let untold_layout = layout.filter(|layout| !air.needs_layout() && !reflection.fits(layout));
        let constants = link_options.fixed_state.needed_constants(reflection, &air.constants);
        let constants = constants.map_err(|cause| air.refuse(cause))?;
        let packs = air.stage != Stages::FRAGMENT && reflection.varyings.iter().any(|varying| varying.component > 0);
        let consumer = fragment.filter(|_| packs);
        if untold_layout.is_none() && constants.is_empty() && consumer.is_none() {
            return Ok(LinkedStage::new(air, first));
        }

        let mut options = new_options(translator);
        if let Some(layout) = untold_layout {
            options.layout = layout.clone();
        }
        for (id, value) in constants {
            options.constants.set_u32(id, value);
        }
        if let Some(consumer) = consumer {
            options.interpolations = interpolations_of(translator, consumer, link_options.fixed_state)?;
        }
        Ok(LinkedStage::new(air, translator.translate(air, options)?))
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
        match [Stages::TESSELLATION_EVALUATION, Stages::VERTEX, Stages::MESH_EXT].iter().find_map(|&it| self.stage(it))
        {
            Some(producer) => Producer::Air(producer.reflection().varyings.clone()),
            None => Producer::Unknown,
        }
    }

    /// `None` if that stage is SPIR-V or absent.
    pub fn stage(&self, stage: Stages) -> Option<&LinkedStage<'a>> {
        self.stages.iter().find(|linked| linked.air.stage == stage)
    }

    /// `base` with the program's sampler set appended. `None` if the program needs no such set.
    pub fn extend_layout(&self, device: &Device, base: &Arc<Layout>) -> Result<Option<Arc<ExtendedLayout>>, Failure> {
        let Some(samplers) = &self.samplers else { return Ok(None) };
        if let Some(limit) = samplers.find_exceeded_limit(device, base) {
            self.forbid_supplied_samplers(&format!("without passing the device's {limit}"))?;
        }
        Ok(Some(ExtendedLayout::create(device, base, samplers)?))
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

/// The options with which a function is translated before anything is known of its code.
fn first_options(translator: &Translator, input: LinkInput, producer: Producer, state: FixedState) -> Options {
    let mut options = translator.options(input.air, producer);
    state.add_views(&mut options.constants);
    if input.air.needs_layout()
        && let Some(layout) = input.layout.and_then(|layout| layout.for_stage(input.air.stage))
    {
        options.layout = layout.clone();
    }
    options
}

/// How a `fragment` function interpolates its inputs, which does not depend on the stage ahead.
fn interpolations_of(
    translator: &mut Translator,
    fragment: LinkInput,
    state: FixedState,
) -> Result<BTreeMap<String, Interpolation>, Failure> {
    let options = first_options(translator, fragment, Producer::Unknown, state);
    Ok(translator.translate(fragment.air, options)?.shader.reflection.interpolations.clone())
}
