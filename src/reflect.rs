//! Describes an emitted [`Program`] to the application, as a [`Reflection`]. It lists only what the code uses.

use crate::contract::{BUFFER_COUNT, NIL, SAME_AS, SAMPLE_COUNT, THREADGROUP_SIZE, VIEW_MASK};
use crate::error::{Error, ErrorKind};
use crate::ir::{BufferSlot, Memory, ObjectId, ObjectKind, Op, Type, for_each_inst};
use crate::layout::{Argument, Place};
use crate::passes::Workgroup;
use crate::places::Placement;
use crate::program::Program;
use crate::spirv::Emitted;
use crate::stage::OnPort;
use crate::{Binding, BufferArgument, FunctionConstant, PushedArgument, Reflection, SamplerState};

/// `max_threads` is the most that Metal allows in a threadgroup of the function.
pub fn reflect(
    program: &Program,
    emitted: &Emitted,
    constants: Vec<FunctionConstant>,
    max_threads: u32,
) -> Result<Reflection, Error> {
    let interface = &program.interface;
    let lowered = &program.lowered;
    let max_threads = max_threads.min(lowered.threads.max_threads.unwrap_or(max_threads));
    if let Some(problem) = used(&interface.unlinked, emitted).next() {
        return Err(Error::mismatch(ErrorKind::UnlinkedVarying, problem));
    }
    let buffers_by_address = buffers_by_address(program);
    let mut warnings: Vec<String> = used(&interface.warnings, emitted).collect();
    warnings.dedup();
    warnings.extend_from_slice(&interface.general_warnings);
    warnings.extend(size_warning(program));
    warnings.extend(sample_count_warning(program));
    warnings.extend(amplification_warning(program));
    warnings.extend(comparison_warning(program));
    warnings.extend_from_slice(&interface.link_warnings);
    warnings.extend_from_slice(&lowered.texture_warnings);
    Ok(Reflection {
        name: program.name.to_owned(),
        stage: program.stage,
        convention: program.convention,
        bindings: bindings(program),
        push_constants: program.places.iter().filter_map(|placement| pushed_argument(program, placement)).collect(),
        buffers: buffers(program, &buffers_by_address),
        buffers_by_address,
        function_tables: interface.function_tables.clone(),
        linked_functions: interface.called_functions.clone(),
        constants,
        attributes: used(&interface.attributes, emitted).chain(interface.fetched_attributes.clone()).collect(),
        tessellation: interface.tessellation.clone(),
        varyings: used(&interface.varyings, emitted).collect(),
        interpolations: used(&interface.interpolations, emitted).collect(),
        uses_sample_count: interface.uses_sample_count,
        uses_amplification: interface.uses_amplification,
        integer_colors: interface.integer_colors.clone(),
        threadgroup_arguments: threadgroup_arguments(program),
        static_threadgroup_memory: lowered.threads.static_threadgroup_memory,
        max_threads_per_threadgroup: program.stage.has_threadgroups().then_some(max_threads),
        push_constant_size: program.places.pushed_bytes().end,
        subgroup_size: lowered.threads.subgroup_size,
        full_subgroups: lowered.threads.workgroup.is_some_and(Workgroup::is_padded),
        features: emitted.features,
        warnings,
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

/// One for each argument, though an array that argument buffers index has an object for each type in it.
fn bindings(program: &Program) -> Vec<Binding> {
    let mut bindings: Vec<Binding> = Vec::new();
    for next in program.places.iter().filter_map(|placement| binding(program, placement)) {
        match bindings.last_mut() {
            Some(last) if last.argument == next.argument => last.written |= next.written,
            _ => bindings.push(next),
        }
    }
    bindings
}

/// `None` for an argument in the push constants.
fn binding(program: &Program, placement: &Placement) -> Option<Binding> {
    let Place::Descriptor { set, binding, element } = placement.place else {
        return None;
    };
    let resource = &placement.resource;
    Some(Binding {
        name: name(program, placement),
        argument: resource.argument,
        set,
        binding,
        element,
        descriptor: resource.descriptor.to_default(),
        needed: resource.descriptor,
        descriptor_type: placement.descriptor,
        count: resource.count,
        written: resource.written,
        sampler: sampler_state(program, resource.object),
        supplied: placement.supplied,
        has_moved: has_moved(program, placement),
    })
}

/// `None` for an argument in a descriptor, and for the grid at its default place.
fn pushed_argument(program: &Program, placement: &Placement) -> Option<PushedArgument> {
    let Place::PushConstants { offset } = placement.place else {
        return None;
    };
    if !has_moved(program, placement) {
        return None;
    }
    let size = placement.pushed_bytes()?.end - offset;
    Some(PushedArgument { name: name(program, placement), argument: placement.resource.argument, offset, size })
}

fn has_moved(program: &Program, placement: &Placement) -> bool {
    placement.place != placement.resource.argument.default_place(program.stage)
}

fn name(program: &Program, placement: &Placement) -> String {
    match placement.resource.argument {
        Argument::ConstexprSampler(_) => "constexpr sampler".to_owned(),
        Argument::Grid => "the grid".to_owned(),
        _ => program.body[placement.resource.object].name.clone(),
    }
}

/// The sampler to bind, if `object` is a `constexpr` sampler.
fn sampler_state(program: &Program, object: ObjectId) -> Option<SamplerState> {
    let ObjectKind::ConstexprSampler(state) = program.body[object].kind else {
        return None;
    };
    let usage = &program.usages[object];
    let compare = if usage.compares { state.compare } else { None };
    Some(SamplerState { compare, integer_border: usage.samples_integers, ..state })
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
            entries.push(index as u32 / (Type::Pointer.bytes() / inst.ty.bytes()));
        }
    });
    entries.sort_unstable();
    entries.dedup();
    entries
}

/// Warns of a threadgroup that has one thread only because nothing gave it a size.
fn size_warning(program: &Program) -> Option<String> {
    let options = program.options;
    let has_size = (THREADGROUP_SIZE..).take(3).any(|id| options.constants.get(id).is_some());
    if !program.stage.has_threadgroups() || options.specializable || has_size {
        return None;
    }
    Some(format!(
        "it has no threadgroup size, so each threadgroup has one thread; give the size with specialization constants \
         {THREADGROUP_SIZE:#x} and up, with vkSetWorkgroupSizeMVK, or with `airlift wrap --threadgroup`"
    ))
}

/// Warns of a function that asks for the number of samples, if nothing has given one.
fn sample_count_warning(program: &Program) -> Option<String> {
    if !program.interface.uses_sample_count || program.options.constants.get(SAMPLE_COUNT).is_some() {
        return None;
    }
    Some(format!(
        "it depends on the number of samples, and takes that to be 1; give it with specialization constant \
         {SAMPLE_COUNT:#x}"
    ))
}

/// Warns of a function that asks about vertex amplification, if nothing has given the views.
fn amplification_warning(program: &Program) -> Option<String> {
    if !program.interface.uses_amplification || program.options.constants.get(VIEW_MASK).is_some() {
        return None;
    }
    Some(format!(
        "it depends on vertex amplification, and takes there to be none; give the viewMask of the pass with \
         specialization constant {VIEW_MASK:#x}"
    ))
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
