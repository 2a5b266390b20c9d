//! Lowers a load, a store or an atomic operation through a pointer to one [`Access`] for each memory that the pointer
//! may point into, under a chain of branches on the address's tag.
//!
//! Through a pointer that can only be null, a load gives zero and a store does nothing.

use super::access::Access;
use super::layout::Layout;
use super::lowering::{Form, Lowering};
use super::points_to::Pointee;
use crate::error::Result;
use crate::ir::{Atomic, Body, Builder, Code, Inst, Memory, ObjectId, ObjectKind, Type, Value, Values, Variable};
use smallvec::SmallVec;
use std::slice;

/// The memories that an access may go to. Device memory has no tag, so it can only be the last.
pub type Candidates = SmallVec<[Memory; 2]>;

/// Appends an operation on one candidate, and gives its results.
type Case<'a> = &'a dyn Fn(&mut Builder, Memory) -> Result<Values>;

impl Lowering {
    pub(super) fn load(&self, b: &mut Builder, pointer: Value, ty: Type, align: u32) -> Result<Value> {
        let bits_type = ty.as_int();
        let results = self.access(b, pointer, &[bits_type], |b, access| Ok(Some(access.load(b, bits_type, align))))?;
        // A loaded pointer is an address, which its bits already are.
        Ok(if ty == Type::Pointer { results[0] } else { b.bitcast(results[0], ty) })
    }

    pub(super) fn store(&self, b: &mut Builder, pointer: Value, value: Value, align: u32) -> Result<()> {
        let ty = b.ty(value);
        let bits =
            if ty == Type::Pointer { self.integer(b, value, Form::Address) } else { b.bitcast(value, ty.as_int()) };
        self.access(b, pointer, &[], |b, access| {
            access.store(b, bits, align);
            Ok(None)
        })?;
        Ok(())
    }

    pub(super) fn atomic(&self, b: &mut Builder, op: Atomic, inst: &Inst) -> Result<Option<Value>> {
        let ty = b.accessed_type(inst);
        let types = if inst.ty == Type::Void { &[] } else { slice::from_ref(&inst.ty) };
        let operands = &inst.args[1..];
        let results = self.access(b, inst.args[0], types, |b, at| at.atomic(b, op, ty, operands, self.features))?;
        Ok(results.first().copied())
    }

    /// Appends `operate` on whichever memory `pointer` points into. `types` holds the type of its result, if any.
    fn access(
        &self,
        b: &mut Builder,
        pointer: Value,
        types: &[Type],
        operate: impl Fn(&mut Builder, Access) -> Result<Option<Value>>,
    ) -> Result<Values> {
        let mut candidates = self.memories(b, pointer);
        if types.is_empty() {
            // It is a store, and a constant table cannot be what it means.
            candidates.retain(|&mut memory| !is_table(b, memory));
        }
        self.dispatch(b, pointer, &candidates, types, &|b, memory| {
            let access = self.locate(b, pointer, memory);
            Ok(Values::from_slice(operate(b, access)?.as_slice()))
        })
    }

    /// What `pointer` may point into that holds bytes.
    pub(super) fn memories(&self, body: &Body, pointer: Value) -> Candidates {
        let mut memories = Candidates::new();
        for &pointee in self.points_to.of(pointer) {
            match pointee {
                Pointee::Object(object) if body[object].kind.is_handle() => {}
                Pointee::Object(object) => memories.push(Memory::Object(object)),
                Pointee::Device | Pointee::PerhapsDevice if self.constant_pointers.contains(pointer) => {
                    memories.push(Memory::ConstantAddress);
                }
                Pointee::Device | Pointee::PerhapsDevice => memories.push(Memory::DeviceAddress),
                Pointee::Null => {}
            }
        }
        memories.dedup();
        memories
    }

    /// Where `pointer` points, given that it is into `memory`.
    pub(super) fn locate(&self, b: &mut Builder, pointer: Value, memory: Memory) -> Access {
        let Memory::Object(object) = memory else {
            let address = self.integer(b, pointer, Form::Address);
            return Access::new(memory, Layout::device_memory(self.features), address);
        };
        let layout = self.layouts[object.index()];
        let form = self.form_of(pointer);
        let integer = self.integer(b, pointer, form);
        match form {
            Form::Offset(_) => Access::new(memory, layout, integer),
            // An address may have been computed as an integer, so it need not be a whole number of units.
            Form::Address => {
                let bytes = b.resize_unsigned(integer, Type::I32);
                Access::new(memory, Layout { unit_log2: 0, ..layout }, bytes)
            }
        }
    }

    /// Appends `case` for the one of `candidates` that `pointer` points into, and gives its results, which have
    /// `types`. The last candidate is taken with no test. With none, the results are zero.
    pub(super) fn dispatch(
        &self,
        b: &mut Builder,
        pointer: Value,
        candidates: &[Memory],
        types: &[Type],
        case: Case,
    ) -> Result<Values> {
        let object = match *candidates {
            [] => return Ok(zeros(b, types)),
            [last] | [last @ (Memory::DeviceAddress | Memory::ConstantAddress), ..] => return case(b, last),
            [Memory::Object(object), ..] => object,
        };
        let tag = self.tag(b, pointer);
        let is_first = is_tag_of(b, tag, object);
        let results: Vec<Variable> = types.iter().map(|&ty| b.variable(ty)).collect();
        let then = assigning(b, &results, |b| case(b, Memory::Object(object)))?;
        let otherwise = assigning(b, &results, |b| self.dispatch(b, pointer, &candidates[1..], types, case))?;
        b.push_if(is_first, then, otherwise);
        Ok(results.iter().map(|&result| b.get(result)).collect())
    }

    /// The high bits of `pointer` as an address, which tell objects apart.
    pub(super) fn tag(&self, b: &mut Builder, pointer: Value) -> Value {
        let address = self.integer(b, pointer, Form::Address);
        b.lshr(address, ObjectId::OFFSET_BITS)
    }
}

pub fn is_tag_of(b: &mut Builder, tag: Value, object: ObjectId) -> Value {
    b.eq(tag, object.address() >> ObjectId::OFFSET_BITS)
}

pub fn zeros(b: &mut Builder, types: &[Type]) -> Values {
    types.iter().map(|&ty| b.constant(ty, 0)).collect()
}

fn is_table(body: &Body, memory: Memory) -> bool {
    matches!(memory, Memory::Object(object) if matches!(body[object].kind, ObjectKind::Table { .. }))
}

/// The code that `compute` builds, followed by setting `variables` to its results.
fn assigning(
    b: &mut Builder,
    variables: &[Variable],
    compute: impl FnOnce(&mut Builder) -> Result<Values>,
) -> Result<Code> {
    let outer = b.swap_code(Code::new());
    let results = compute(b)?;
    for (&variable, result) in variables.iter().zip(results) {
        b.set(variable, result);
    }
    Ok(b.swap_code(outer))
}
