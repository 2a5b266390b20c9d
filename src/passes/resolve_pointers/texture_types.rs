//! Finds the type of each texture that may come from an argument buffer, where the call does not show it.
//!
//! The type chooses the array that the texture is in. A call that touches texels names it, but `get_width` and its like
//! name only a shape. Their [`ImageOp::declared`] is filled in from the first of these that tells:
//!
//! 1. the declaration of the member that the texture is loaded from;
//! 2. another call on the same value;
//! 3. the types of that shape that the function declares or uses, if they are all in one array.

use crate::ir::{
    Body, BufferSlot, Cast, Content, ImageOp, NumericType, Op, RecordId, TextureType, Type, Value, for_each_inst,
};
use rustc_hash::FxHashMap;

/// How many values are searched for the origin of one texture. It keeps the time in proportion to the function's size.
const MAX_STEPS: u32 = 64;

/// `insts` are those that take or give a pointer.
pub fn infer(body: &mut Body, insts: &[Value]) {
    let mut untyped = Vec::new();
    let mut by_value = FxHashMap::default();
    let mut known = body.argument_buffers.texture_types.clone();
    for &value in insts {
        let Op::Image(op) = body[value].op else { continue };
        let texture = body[value].args[0];
        match op.declared {
            _ if body.constant_address(texture).is_some() => {}
            None => untyped.push((value, op)),
            Some(ty) => {
                by_value.insert(texture, ty);
                if !known.contains(&ty) {
                    known.push(ty);
                }
            }
        }
    }
    if untyped.is_empty() {
        return;
    }

    let assigned = assignments(body);
    for (value, op) in untyped {
        let texture = body[value].args[0];
        let member = match (Tracer { body, assigned: &assigned, steps: 0 }).origin(texture) {
            Some(Origin::Texture(ty)) => Some(ty),
            _ => None,
        };
        let mut certain = member.into_iter().chain(by_value.get(&texture).copied());
        let declared = certain.find(|&ty| op.suits(ty)).or_else(|| common_type(op, &known));
        body.insts[value.index()].op = Op::Image(ImageOp { declared, ..op });
    }
}

/// A type that serves `op` for each of the `known` types that suit it. With none, the texture is taken to be read-only.
fn common_type(op: ImageOp, known: &[TextureType]) -> Option<TextureType> {
    let mut suitable = known.iter().copied().filter(|&ty| op.suits(ty));
    let Some(first) = suitable.next() else {
        let plain = TextureType { shape: op.shape, texel: NumericType::Float, storage: false };
        return op.suits(plain).then_some(plain);
    };
    let is_alike = |other: TextureType| other == first || op.texel.is_none() && other.storage == first.storage;
    suitable.all(is_alike).then_some(first)
}

/// The values that each variable is set to.
pub fn assignments(body: &Body) -> Vec<Vec<Value>> {
    let mut assigned = vec![Vec::new(); body.variables.len()];
    for_each_inst(&body.code, &mut |value| {
        if let Op::Set(variable) = body[value].op {
            assigned[variable.index()].push(body[value].args[0]);
        }
    });
    assigned
}

/// What a pointer, or a number that holds its low bits, is declared to be.
#[derive(Clone, Copy)]
enum Origin {
    Texture(TextureType),
    /// It points this many bytes into an array of records.
    Record(RecordId, u64),
    /// It points this many bytes into the address table.
    AddressTable(u64),
}

/// Follows one value back to an argument buffer.
struct Tracer<'a> {
    body: &'a Body,
    assigned: &'a [Vec<Value>],
    steps: u32,
}

impl Tracer<'_> {
    fn origin(&mut self, value: Value) -> Option<Origin> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return None;
        }
        let inst = &self.body[value];
        match inst.op {
            Op::Address(object) => match self.body[object].kind.buffer_slot()? {
                BufferSlot::Argument(index) => self.buffer(index),
                BufferSlot::AddressTable => Some(Origin::AddressTable(0)),
                BufferSlot::Implicit(_) => None,
            },
            Op::Offset { stride } => {
                // An index that varies leads to another element of the same type.
                let index = self.body.as_constant(inst.args[1]).unwrap_or(0);
                let bytes = self.body[inst.args[1]].ty.signed(index).cast_unsigned().wrapping_mul(stride);
                match self.origin(inst.args[0])? {
                    Origin::Record(record, offset) => Some(Origin::Record(record, offset.checked_add(bytes)?)),
                    Origin::AddressTable(offset) => Some(Origin::AddressTable(offset.checked_add(bytes)?)),
                    Origin::Texture(_) => None,
                }
            }
            Op::Load { .. } => {
                let place = self.origin(inst.args[0])?;
                self.loaded_from(place)
            }
            Op::InSpace(_) | Op::Cast(Cast::Bits) | Op::Join => self.origin(inst.args[0]),
            Op::Select => self.first_origin(&inst.args[1..]),
            Op::Get(variable) => self.first_origin(&self.assigned[variable.index()]),
            _ => None,
        }
    }

    /// Metal's types make all choices alike, so any one tells.
    fn first_origin(&mut self, choices: &[Value]) -> Option<Origin> {
        choices.iter().take(MAX_STEPS as usize).find_map(|&choice| self.origin(choice))
    }

    fn loaded_from(&self, place: Origin) -> Option<Origin> {
        match place {
            Origin::AddressTable(offset) => self.buffer((offset / u64::from(Type::Pointer.bytes())) as u32),
            Origin::Record(record, offset) => match self.body.argument_buffers.content_at(record, offset)? {
                Content::Texture(ty) => Some(Origin::Texture(ty)),
                Content::Pointer(pointee) | Content::Struct(pointee) => Some(Origin::Record(pointee, 0)),
            },
            Origin::Texture(_) => None,
        }
    }

    fn buffer(&self, index: u32) -> Option<Origin> {
        let root = self.body.argument_buffers.roots.iter().find(|root| root.index == index)?;
        Some(Origin::Record(root.record, 0))
    }
}
