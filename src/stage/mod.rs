//! Wraps a Metal function as a shader stage.
//!
//! In Metal, resources, built-ins and varyings are a function's parameters and its result. In Vulkan they are global
//! variables. [`build`] reads the entry point's metadata, appends IR that fetches each argument, inlines the function,
//! and appends IR that writes each output. What the code does not say of the stage comes out as an [`Interface`].

mod argument_buffers;
mod buffer_types;
mod builtins;
mod descriptor;
mod inputs;
mod interface;
mod locations;
mod mesh;
mod outputs;
mod payload;
mod ports;
mod rays;
mod reserved;
mod resources;
mod samples;
mod stage_in;
mod stated;
mod tessellation;
mod varyings;
mod views;

pub use interface::{Coverage, DepthChange, Interface, OnPort, Topology};
pub use payload::payload_too_short;
pub use tessellation::choose_stage;

use crate::Stage;
use crate::air::{EntryPoint, Slot};
use crate::bitcode::Type as LlvmType;
use crate::error::{Cause, Result};
use crate::import::Importer;
use crate::intrinsics::{self, Coherence};
use crate::ir::{Op, Values};
use crate::layout::{Argument, ImplicitBuffer};
use crate::places::{self, locator::Locator};
use argument_buffers::StructRecords;
use locations::Locations;
use resources::ResourceClass;
use smallvec::smallvec;

struct Wrapper<'a, 'm> {
    importer: &'a mut Importer<'m>,
    stage: Stage,
    locator: Locator<'a>,
    interface: Interface,
    struct_records: StructRecords,
}

/// Appends the whole stage to the importer's code.
pub fn build(importer: &mut Importer, entry: &EntryPoint, locator: Locator) -> Result<Interface> {
    importer.run_initializers()?;
    let geometry_table = Argument::Implicit(ImplicitBuffer::GeometryTable);
    importer.context.rays.geometry_memory = Some(places::buffer_memory(geometry_table, locator));
    let module = importer.module;
    let signature = module.types.signature(module.functions[entry.function].ty)?;

    let early_fragment_tests =
        entry.hint("early_fragment_tests").is_some() || entry.hint("air.early_fragment_tests").is_some();
    let interface = Interface { early_fragment_tests, ..Interface::default() };
    let mut wrapper =
        Wrapper { importer, stage: locator.stage, locator, interface, struct_records: StructRecords::default() };
    if wrapper.begin_tessellation(entry)? {
        return Ok(wrapper.interface);
    }
    wrapper.find_array_lengths()?;
    let slots = entry.arguments()?;
    match entry.stage {
        Stage::Object => wrapper.begin_object_function(),
        Stage::Fragment => wrapper.choose_shading_rate(&slots)?,
        _ => {}
    }
    let arguments = wrapper.arguments(&slots, &signature.parameters)?;
    let results = wrapper.call(entry, &arguments)?;
    wrapper.check_payload_indices()?;
    wrapper.declare_linked_argument_buffers()?;
    wrapper.interface.called_functions = wrapper.importer.called_functions();
    wrapper.interface.link_warnings = wrapper.importer.link_warnings();
    wrapper.interface.uses_sample_count = wrapper.importer.context.samples.uses_count;

    let importer = &mut *wrapper.importer;
    match &importer.context.mesh {
        Some(mesh) => mesh.publish(&mut importer.b, importer.options.flip_y),
        None if entry.stage == Stage::Mesh => return Err(Cause::unsupported("a mesh function without a mesh")),
        None => wrapper.write_outputs(&entry.outputs()?, signature.result, &results)?,
    }
    Ok(wrapper.interface)
}

/// Refuses the kinds of function that are not stages of a pipeline.
pub fn check_is_pipeline_stage(stage: Stage) -> Result<()> {
    match stage {
        Stage::Vertex | Stage::Fragment | Stage::Kernel | Stage::Mesh | Stage::Object => Ok(()),
        Stage::TessellationControl | Stage::TessellationEvaluation => Ok(()),
        Stage::Visible | Stage::Intersection => Err(Cause::NotAStage(stage)),
        Stage::Other => Err(Cause::unsupported("the functions of a dynamic library")),
    }
}

impl Wrapper<'_, '_> {
    /// The scalars of each parameter.
    fn arguments(&mut self, slots: &[Slot], parameters: &[LlvmType]) -> Result<Vec<Values>> {
        let mut arguments: Vec<Option<Values>> = vec![None; parameters.len()];
        let mut locations = self.plan_locations(slots.iter(), "air.fragment_input")?;
        self.fetch_arguments(slots, parameters, &mut arguments)?;
        for slot in slots {
            let position = parameter_position(slot, parameters)?;
            if arguments[position].is_none() {
                arguments[position] = Some(self.argument(slot, parameters[position], &mut locations)?);
            }
        }
        let described: Option<Vec<Values>> = arguments.into_iter().collect();
        described.ok_or_else(|| Cause::malformed("a parameter has no metadata"))
    }

    fn argument(&mut self, slot: &Slot, ty: LlvmType, locations: &mut Locations) -> Result<Values> {
        if !self.is_enabled(slot)? {
            return self.zeros(ty);
        }
        let kind = slot.kind().strip_prefix("air.").unwrap_or_default();
        let values = match kind {
            "buffer" | "indirect_buffer" => self.resource(slot, ResourceClass::Buffer, ty)?,
            "texture" => self.resource(slot, ResourceClass::Texture, ty)?,
            "sampler" => self.resource(slot, ResourceClass::Sampler, ty)?,
            "instance_acceleration_structure" | "primitive_acceleration_structure" => {
                self.resource(slot, ResourceClass::AccelerationStructure, ty)?
            }
            "visible_function_table" => self.function_table(slot, Stage::Visible, ty)?,
            "intersection_function_table" => self.function_table(slot, Stage::Intersection, ty)?,
            "mesh" | "mesh_grid_properties" | "payload" => smallvec![self.mesh_argument(slot, kind)?],
            "vertex_input" if self.stage == Stage::Vertex => self.attribute(slot, ty)?,
            "fragment_input" if self.stage == Stage::Fragment => self.varying_input(slot, ty, locations)?,
            "render_target" if self.stage == Stage::Fragment => self.attachment(slot, ty)?,
            _ => match self.builtin(slot, kind, ty)? {
                Some(values) => values,
                None if slot.has("air.arg_unused") => self.zeros(ty)?,
                None => return Err(unknown_slot(kind, self.stage)),
            },
        };

        if !self.importer.have_types(&values, &self.importer.scalars_of(ty)?) {
            return Err(mistyped(slot));
        }
        Ok(values)
    }

    /// Inlines the Metal function, and returns the scalars of its result.
    fn call(&mut self, entry: &EntryPoint, arguments: &[Values]) -> Result<Values> {
        let importer = &mut *self.importer;
        if self.interface.interlocked {
            importer.context.coherence = importer.context.coherence.max(Coherence::AtBarriers);
            importer.b.effect(Op::BeginInterlock, &[]);
        }
        let results = importer.inline(entry.function, arguments)?;
        importer.b.fast = false;
        if self.interface.interlocked {
            importer.b.effect(Op::EndInterlock, &[]);
        }
        Ok(results)
    }

    /// Whether no function constant turns `slot` off.
    fn is_enabled(&mut self, slot: &Slot) -> Result<bool> {
        self.importer.is_enabled(slot)
    }

    /// Value number `position` of `key`, which function constants may decide.
    fn number(&mut self, slot: &Slot, key: &str, position: usize) -> Result<u32> {
        match slot.after(key, position) {
            Some(item) => self.importer.metadata_number(item),
            None => Err(Cause::malformed(format!("{:?} lacks {key}", slot.name()))),
        }
    }

    fn zeros(&mut self, ty: LlvmType) -> Result<Values> {
        self.importer.zeros(ty)
    }
}

/// An argument's slot starts with the number of its parameter.
fn parameter_position(slot: &Slot, parameters: &[LlvmType]) -> Result<usize> {
    match slot.parameter_position() {
        Some(position) if position < parameters.len() => Ok(position),
        _ => Err(Cause::malformed("the metadata describes a parameter that does not exist")),
    }
}

fn mistyped(slot: &Slot) -> Cause {
    Cause::unsupported(format!("{:?} as a {} of type {:?}", slot.name(), slot.kind(), slot.type_name()))
}

fn unknown_slot(kind: &str, stage: Stage) -> Cause {
    intrinsics::part_of_metal(kind).unwrap_or_else(|| Cause::unsupported(format!("[[{kind}]] in a {stage} function")))
}
