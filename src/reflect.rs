//! Describes an emitted [`Program`] to the application, as a [`Reflection`]. It lists only what the code uses.

use crate::contract::{BUFFER_COUNT, GRID_PUSH_CONSTANT_SIZE, NIL, SAME_AS};
use crate::error::{Error, ErrorKind};
use crate::ir::{BufferSlot, Dimension, Memory, ObjectId, ObjectKind, Op, TextureType, for_each_inst};
use crate::passes::Workgroup;
use crate::places::Place;
use crate::program::Program;
use crate::spirv::Emitted;
use crate::stage::OnPort;
use crate::{Binding, BufferArgument, Descriptor, FunctionConstant, Reflection, SamplerState};

/// `max_threads` is the most that Metal allows in a threadgroup of the function.
pub fn reflect(
    program: &Program,
    emitted: &Emitted,
    constants: Vec<FunctionConstant>,
    max_threads: u32,
) -> Result<Reflection, Error> {
    let interface = &program.interface;
    let lowered = &program.lowered;
    let target = &program.options.target;
    if let Some(problem) = used(&interface.unlinked, emitted).next() {
        return Err(Error::mismatch(ErrorKind::UnlinkedVarying, problem));
    }
    let buffers_by_address = buffers_by_address(program);
    let reads_grid = used_kinds(program).any(|kind| matches!(kind, ObjectKind::Grid));
    Ok(Reflection {
        name: program.name.to_owned(),
        stage: program.stage,
        bindings: program.places.iter().filter_map(|(object, place)| binding(program, object, place)).collect(),
        buffers: buffers(program, &buffers_by_address),
        buffers_by_address,
        constants,
        attributes: used(&interface.attributes, emitted).collect(),
        varyings: used(&interface.varyings, emitted).collect(),
        threadgroup_arguments: threadgroup_arguments(program),
        static_threadgroup_memory: lowered.static_threadgroup_memory,
        max_threads_per_threadgroup: lowered.workgroup.map(|workgroup| workgroup.max_threads(target).min(max_threads)),
        push_constant_size: if reads_grid { GRID_PUSH_CONSTANT_SIZE } else { 0 },
        subgroup_size: lowered.needs_lanes.then_some(target.subgroup_size),
        full_subgroups: lowered.workgroup.is_some_and(Workgroup::is_padded),
        features: emitted.features,
        warnings: comparison_warning(program).into_iter().collect(),
    })
}

/// The items whose ports the module declares.
fn used<T: Clone>(items: &[OnPort<T>], emitted: &Emitted) -> impl Iterator<Item = T> {
    items.iter().filter(|it| emitted.used_ports[it.port.index()]).map(|it| it.item.clone())
}

/// What the code uses, in the order of declaration.
fn used_kinds<'a>(program: &'a Program) -> impl Iterator<Item = &'a ObjectKind> {
    program.body.objects().filter(|&(id, _)| program.usages[id].used).map(|(_, object)| &object.kind)
}

fn threadgroup_arguments(program: &Program) -> Vec<u32> {
    let mut indices = Vec::new();
    for kind in used_kinds(program) {
        if let ObjectKind::ThreadgroupArgument { index, .. } = *kind {
            indices.push(index);
        }
    }
    indices
}

fn binding(program: &Program, id: ObjectId, place: Place) -> Option<Binding> {
    let object = &program.body[id];
    let usage = program.usages[id];
    let mut binding = Binding {
        name: object.name.clone(),
        set: place.set,
        binding: place.binding,
        descriptor: descriptor(&object.kind)?,
        count: object.kind.descriptor_count(),
        written: usage.written,
        sampler: None,
    };
    if let ObjectKind::ConstexprSampler(state) = object.kind {
        let compare = if usage.compares { state.compare } else { None };
        binding.name = "constexpr sampler".to_owned();
        binding.sampler = Some(SamplerState { compare, integer_border: usage.samples_integers, ..state });
    }
    Some(binding)
}

fn descriptor(kind: &ObjectKind) -> Option<Descriptor> {
    match *kind {
        ObjectKind::Buffer { .. } => Some(Descriptor::StorageBuffer),
        ObjectKind::Texture { ty, .. } => Some(texture_descriptor(ty)),
        ObjectKind::Sampler { .. } | ObjectKind::ConstexprSampler(_) => Some(Descriptor::Sampler),
        _ => None,
    }
}

fn texture_descriptor(ty: TextureType) -> Descriptor {
    match (ty.shape.dimension, ty.storage) {
        (Dimension::Attachment, _) => Descriptor::InputAttachment,
        (Dimension::Buffer, false) => Descriptor::UniformTexelBuffer,
        (Dimension::Buffer, true) => Descriptor::StorageTexelBuffer,
        (_, false) => Descriptor::SampledImage,
        (_, true) => Descriptor::StorageImage,
    }
}

/// What the buffers in use are declared to hold.
fn buffers(program: &Program, by_address: &[u32]) -> Vec<BufferArgument> {
    let is_bound = |index| used_kinds(program).any(|kind| kind.buffer_slot() == Some(BufferSlot::Argument(index)));
    let declared = program.interface.buffer_arguments.values();
    declared.filter(|buffer| is_bound(buffer.index) || by_address.contains(&buffer.index)).cloned().collect()
}

/// The entries of the address table that the code reads.
fn buffers_by_address(program: &Program) -> Vec<u32> {
    let body = &program.body;
    let is_table = |&object: &ObjectId| body[object].kind.buffer_slot() == Some(BufferSlot::AddressTable);
    let Some(table) = program.usages.used.iter().copied().find(is_table) else {
        return Vec::new();
    };
    let mut entries = Vec::new();
    for_each_inst(&body.code, &mut |value| {
        let inst = &body[value];
        if inst.op == Op::LoadElement(Memory::Object(table))
            && let Some(index) = body.as_constant(inst.args[0])
        {
            entries.push(index as u32);
        }
    });
    entries.sort_unstable();
    entries.dedup();
    entries
}

/// Warns of bound buffers that the code compares, if no constant has said whether they may be nil or the same.
fn comparison_warning(program: &Program) -> Option<String> {
    let is_nil = |index| program.options.constants.reserved(SAME_AS + index) == Ok(Some(NIL));
    let is_unstated = |&object: &ObjectId| {
        program.interface.bound_buffers.iter().any(|buffer| buffer.object == object && !buffer.identity_is_stated)
    };
    let mut names = Vec::new();
    for compared in &program.lowered.compared_buffers {
        // A buffer that is declared nil cannot be told from a literal nil any more.
        let may_be_declared_nil = compared.len() == 1 && (0..BUFFER_COUNT).any(is_nil);
        if !may_be_declared_nil && compared.iter().all(is_unstated) {
            names.extend(compared.iter().map(|&buffer| &program.body[buffer].name));
        }
    }
    if names.is_empty() {
        return None;
    }
    names.sort();
    names.dedup();
    Some(format!(
        "it compares the buffers {names:?} with nil or with another buffer, and takes them to differ from both; \
         if one may be nil or bound twice, say so with specialization constant {SAME_AS:#x} + its index"
    ))
}
