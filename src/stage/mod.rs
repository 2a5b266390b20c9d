//! Wraps a function as a shader stage: gives it its arguments from descriptors, built-ins and varyings, and turns its
//! result into outputs.

mod buffer_types;
mod builtins;
mod inputs;
mod mesh;
mod outputs;
mod resources;
mod varyings;

use crate::air::{EntryPoint, Slot};
use crate::bitcode::Type;
use crate::error::{Cause, Result};
use crate::import::Importer;
use crate::intrinsics::Coherence;
use crate::ir::{ObjectId, Op, PortId, Values};
use crate::{Attribute, BufferArgument, Stage, Varying};
use smallvec::smallvec;
use std::collections::BTreeMap;

/// Which way a fragment function may move the depth that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthChange {
    Any,
    Greater,
    Less,
}

/// What the emitter and reflection need to know besides the code.
#[derive(Default)]
pub struct Interface {
    pub attributes: Vec<(PortId, Attribute)>,
    pub varyings: Vec<(PortId, Varying)>,
    /// Inputs that the stage ahead does not write as they are declared, and why. They may only go unused.
    pub unlinked: Vec<(PortId, String)>,
    /// The bound buffers, and whether a constant has said that they differ from all others.
    pub buffers: Vec<(ObjectId, bool)>,
    /// What each buffer is declared to hold, by its index.
    pub buffer_arguments: BTreeMap<u32, BufferArgument>,
    pub depth: Option<DepthChange>,
    pub early_fragment_tests: bool,
    pub interlocked: bool,
}

struct Wrapper<'a, 'm> {
    importer: &'a mut Importer<'m>,
    stage: Stage,
    interface: Interface,
}

/// Appends the whole stage to the importer's code.
pub fn build(importer: &mut Importer, entry: &EntryPoint) -> Result<Interface> {
    if entry.hint("air.patch").is_some() {
        return Err(Cause::unsupported("tessellation"));
    }
    importer.run_initializers()?;
    let module = importer.module;
    let signature = module.types.signature(module.functions[entry.function].ty)?;
    let slots = entry.arguments()?;
    let mut wrapper = Wrapper { importer, stage: entry.stage, interface: Interface::default() };
    wrapper.interface.early_fragment_tests =
        ["early_fragment_tests", "air.early_fragment_tests"].iter().any(|key| entry.hint(key).is_some());
    wrapper.begin_object_function();

    let mut arguments: Vec<Option<Values>> = vec![None; signature.parameters.len()];
    let mut linker = varyings::Linker::new(&slots, "air.fragment_input");
    for slot in &slots {
        let position = slot.items().first().and_then(|&item| slot.literal(item)).map(|position| position as usize);
        let position = position.filter(|&position| position < arguments.len());
        let position =
            position.ok_or_else(|| Cause::malformed("the metadata describes a parameter that does not exist"))?;
        arguments[position] = Some(wrapper.argument(slot, signature.parameters[position], &mut linker)?);
    }
    let arguments: Vec<_> =
        arguments.into_iter().collect::<Option<_>>().ok_or_else(|| Cause::malformed("a parameter has no metadata"))?;

    if wrapper.interface.interlocked {
        wrapper.importer.context.coherence = wrapper.importer.context.coherence.max(Coherence::AtBarriers);
        wrapper.importer.b.effect(Op::BeginInterlock, &[]);
    }
    let results = wrapper.importer.inline(entry.function, &arguments)?;
    wrapper.importer.b.fast = false;
    if wrapper.interface.interlocked {
        wrapper.importer.b.effect(Op::EndInterlock, &[]);
    }
    match wrapper.importer.context.mesh.as_ref() {
        Some(mesh) => mesh.publish(&mut wrapper.importer.b, wrapper.importer.options.flip_y),
        None if entry.stage == Stage::Mesh => return Err(Cause::unsupported("a mesh function without a mesh")),
        None => wrapper.outputs(&entry.outputs()?, signature.result, &results)?,
    }
    Ok(wrapper.interface)
}

/// Refuses the kinds of function that are not stages of a pipeline.
pub fn refuse_stage(stage: Stage) -> Result<()> {
    match stage {
        Stage::Visible | Stage::Other => Err(Cause::unsupported("visible functions")),
        Stage::Intersection => Err(Cause::unsupported("ray tracing")),
        _ => Ok(()),
    }
}

impl Wrapper<'_, '_> {
    /// Whether no function constant turns `slot` off.
    fn is_enabled(&mut self, slot: &Slot) -> Result<bool> {
        slot.after("air.function_constant", 0)
            .map_or(Ok(true), |predicate| Ok(self.importer.metadata_number(predicate)? != 0))
    }

    /// Value number `position` of `key`, which function constants may decide.
    fn number(&mut self, slot: &Slot, key: &str, position: usize) -> Result<u32> {
        let item =
            slot.after(key, position).ok_or_else(|| Cause::malformed(format!("{:?} lacks {key}", slot.name())))?;
        self.importer.metadata_number(item)
    }

    fn zeros(&mut self, ty: Type) -> Result<Values> {
        Ok(self.importer.scalars_of(ty)?.iter().map(|scalar| self.importer.b.constant(scalar.ty(), 0)).collect())
    }

    fn argument(&mut self, slot: &Slot, ty: Type, linker: &mut varyings::Linker) -> Result<Values> {
        let kind = slot.kind().strip_prefix("air.").unwrap_or_default();
        if !self.is_enabled(slot)? {
            return self.zeros(ty);
        }
        let values = match kind {
            "buffer" | "indirect_buffer" | "texture" | "sampler" => self.resource(slot, kind, ty)?,
            "mesh" | "mesh_grid_properties" | "payload" => smallvec![self.mesh_argument(slot, kind)?],
            "vertex_input" if self.stage == Stage::Vertex => self.attribute(slot, ty)?,
            "fragment_input" if self.stage == Stage::Fragment => self.varying_input(slot, ty, linker)?,
            "render_target" if self.stage == Stage::Fragment => self.attachment(slot, ty)?,
            _ => match self.builtin(slot, kind, ty)? {
                Some(values) => values,
                None if slot.has("air.arg_unused") => self.zeros(ty)?,
                None => return Err(unknown_slot(kind, self.stage)),
            },
        };
        let scalars = self.importer.scalars_of(ty)?;
        let fits = values.iter().map(|&value| self.importer.b.ty(value)).eq(scalars.iter().map(|scalar| scalar.ty()));
        if fits { Ok(values) } else { Err(mistyped(slot)) }
    }
}

fn mistyped(slot: &Slot) -> Cause {
    Cause::unsupported(format!("{:?} as a {} of type {:?}", slot.name(), slot.kind(), slot.type_name()))
}

fn unknown_slot(kind: &str, stage: Stage) -> Cause {
    crate::intrinsics::part_of_metal(kind)
        .unwrap_or_else(|| Cause::unsupported(format!("[[{kind}]] in a {stage} function")))
}
