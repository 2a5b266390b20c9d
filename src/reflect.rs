//! Describes what was emitted, for the application.

use crate::contract::{
    ADDRESS_TABLE_BINDING, BUFFER_COUNT, FIRST_CONSTEXPR_SAMPLER_BINDING, GRID_PUSH_CONSTANT_SIZE, NIL, SAME_AS,
};
use crate::error::{Cause, Result};
use crate::ir::{Dimension, Memory, Object, ObjectId, ObjectKind, Op, PortId, TextureType, for_each_inst};
use crate::passes::{Lowered, Workgroup};
use crate::spirv::{Emitted, Program, Usage};
use crate::{Binding, Descriptor, FunctionConstant, Reflection, SamplerState, Stage};

pub fn reflection(
    program: Program,
    lowered: &Lowered,
    emitted: &Emitted,
    constants: Vec<FunctionConstant>,
    most_threads: u32,
) -> Result<Reflection> {
    let Program { stage, body, interface, options, .. } = program;
    let is_used = |port: &PortId| emitted.used_ports[port.0 as usize];
    if let Some((_, problem)) = interface.unlinked.iter().find(|input| is_used(&input.0)) {
        return Err(Cause::Mismatch(problem.clone()));
    }
    let used = || body.objects.iter().zip(&emitted.usages).filter(|(_, usage)| usage.used);
    let mut bindings: Vec<_> = used().filter_map(|(object, usage)| binding(object, usage, stage)).collect();
    bindings.sort_by_key(|binding| binding.binding);
    let overlaps = |pair: &&[Binding]| pair[0].binding + pair[0].count > pair[1].binding;
    if let Some([first, second]) = bindings.windows(2).find(overlaps) {
        return Err(Cause::Mismatch(format!(
            "{:?} and {:?} have the same index; turn one off with its function constant",
            first.name, second.name
        )));
    }
    let threadgroup_argument = |(object, _): (&Object, _)| match object.kind {
        ObjectKind::ThreadgroupArgument { index, .. } => Some(index),
        _ => None,
    };
    let reads_grid = used().any(|(object, _)| matches!(object.kind, ObjectKind::PushConstants));
    let buffers_by_address = buffers_by_address(program);
    let is_read = |index| bindings.iter().any(|it| it.binding == index) || buffers_by_address.contains(&index);
    let buffers = interface.buffer_arguments.values().filter(|buffer| is_read(buffer.index)).cloned().collect();
    Ok(Reflection {
        name: program.name.to_owned(),
        stage,
        bindings,
        buffers_by_address,
        buffers,
        constants,
        attributes: interface
            .attributes
            .iter()
            .filter(|entry| is_used(&entry.0))
            .map(|entry| entry.1.clone())
            .collect(),
        varyings: interface.varyings.iter().filter(|entry| is_used(&entry.0)).map(|entry| entry.1.clone()).collect(),
        threadgroup_arguments: used().filter_map(threadgroup_argument).collect(),
        static_threadgroup_memory: lowered.static_threadgroup_memory,
        max_threads_per_threadgroup: lowered
            .workgroup
            .map(|workgroup| workgroup.max_threads(&options.target).min(most_threads)),
        push_constant_size: if reads_grid { GRID_PUSH_CONSTANT_SIZE } else { 0 },
        subgroup_size: lowered.needs_lanes.then_some(options.target.subgroup_size),
        full_subgroups: lowered.workgroup.is_some_and(Workgroup::is_padded),
        features: emitted.features,
        warnings: comparison_warning(program, lowered).into_iter().collect(),
    })
}

fn binding(object: &Object, usage: &Usage, stage: Stage) -> Option<Binding> {
    let (binding, count, descriptor, sampler) = match object.kind {
        ObjectKind::Buffer { binding } => (binding, 1, Descriptor::StorageBuffer, None),
        ObjectKind::Texture { binding, count, ty } => (binding, count, texture_descriptor(ty), None),
        ObjectKind::Sampler { binding, count } => (binding, count, Descriptor::Sampler, None),
        ObjectKind::ConstexprSampler(state) => {
            let state = SamplerState {
                compare: state.compare.filter(|_| usage.compares),
                integer_border: usage.integers,
                ..state
            };
            (FIRST_CONSTEXPR_SAMPLER_BINDING + usage.ordinal?, 1, Descriptor::Sampler, Some(state))
        }
        _ => return None,
    };
    let name = if sampler.is_some() { "constexpr sampler".to_owned() } else { object.name.clone() };
    Some(Binding { name, set: stage.descriptor_set(), binding, descriptor, count, written: usage.written, sampler })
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

/// The entries of the address table that the code reads.
fn buffers_by_address(program: Program) -> Vec<u32> {
    let body = program.body;
    let is_table =
        |object: ObjectId| matches!(body[object].kind, ObjectKind::Buffer { binding: ADDRESS_TABLE_BINDING });
    let mut entries = Vec::new();
    if program.interface.buffers.iter().any(|buffer| is_table(buffer.0)) {
        for_each_inst(&body.code, &mut |value| match body[value].op {
            Op::LoadElement(Memory::Object(object)) if is_table(object) => {
                entries.extend(body.as_constant(body[value].args[0]).map(|index| index as u32))
            }
            _ => {}
        });
    }
    entries.sort_unstable();
    entries.dedup();
    entries
}

fn comparison_warning(program: Program, lowered: &Lowered) -> Option<String> {
    let is_unstated = |buffer| program.interface.buffers.contains(&(buffer, false));
    // A buffer that is declared nil cannot be told from a literal nil any more.
    let is_nil = |index| program.options.constants.reserved(SAME_AS + index) == Ok(Some(NIL));
    let compared =
        lowered.compared_buffers.iter().filter(|buffers| buffers.len() > 1 || !(0..BUFFER_COUNT).any(is_nil));
    let unstated = compared.filter(|buffers| buffers.iter().copied().all(is_unstated));
    let mut names: Vec<_> = unstated.flatten().map(|&buffer| &program.body[buffer].name).collect();
    names.sort();
    names.dedup();
    (!names.is_empty()).then(|| {
        format!(
            "it compares the buffers {names:?} with nil or with another buffer, and takes them to differ from both; \
             if one may be nil or bound twice, say so with specialization constant {SAME_AS:#x} + its index"
        )
    })
}
