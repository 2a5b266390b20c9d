//! Addresses, loads, stores, and copies of memory.

use super::operators::{sign_extended, wrapped};
use super::{Frame, Importer, mistyped};
use crate::bitcode::{Type as Source, ValueId};
use crate::error::{Cause, Result};
use crate::intrinsics::Call;
use crate::ir::{Builder, ObjectKind, Op, Scalar, Type, Value, Values};
use crate::limits;

/// Longer copies become loops. Shorter ones leave their objects free to be promoted.
const MOST_UNROLLED_BYTES: u64 = 512;

/// The alignment of what lies `offset` past a multiple of `align`.
fn aligned(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

/// The offset and the type of each power-of-two piece of `bytes` bytes.
fn pieces(bytes: u64, largest: u32) -> impl Iterator<Item = (u64, Type)> {
    let piece =
        move |offset: u64| Some((offset, Type::int(8 * largest.min(1 << (bytes - offset).checked_ilog2()?.min(3)))));
    std::iter::successors(piece(0), move |&(offset, ty)| piece(offset + u64::from(ty.bytes())))
}

fn load_piece(b: &mut Builder, pointer: Value, offset: u64, ty: Type, align: u32) -> Value {
    let pointer = b.offset_by(pointer, offset);
    b.emit(Op::Load { align: aligned(align, offset) }, ty, &[pointer])
}

fn store_piece(b: &mut Builder, pointer: Value, offset: u64, value: Value, align: u32) {
    let pointer = b.offset_by(pointer, offset);
    b.effect(Op::Store { align: aligned(align, offset) }, &[pointer, value]);
}

impl Importer<'_> {
    pub(super) fn pointer(&mut self, frame: &Frame, id: ValueId) -> Result<Value> {
        match self.type_of(frame, id)? {
            Source::Pointer(_) => Ok(self.operand(frame, id)?[0]),
            other => other.scalar().and(Err(mistyped())),
        }
    }

    pub(super) fn integer(&mut self, frame: &Frame, id: ValueId) -> Result<Value> {
        let Source::Number(Scalar::Int(width)) = self.type_of(frame, id)? else { return Err(mistyped()) };
        let value = self.operand(frame, id)?[0];
        Ok(if width == 1 { self.b.resize_signed(value, Type::I8) } else { sign_extended(&mut self.b, value, width) })
    }

    pub(super) fn element_pointer(&mut self, frame: &Frame, mut ty: Source, operands: &[ValueId]) -> Result<Value> {
        let types = &self.module.types;
        let (&base, indices) = operands.split_first().ok_or_else(mistyped)?;
        let mut pointer = self.pointer(frame, base)?;
        for (position, &id) in indices.iter().enumerate() {
            let index = self.integer(frame, id)?;
            let step = if position == 0 { Some((types.size(ty), ty)) } else { types.element(ty) };
            (pointer, ty) = match step {
                Some((stride, element)) => (self.b.offset(pointer, index, stride), element),
                None => {
                    let member =
                        self.b.as_constant(index).and_then(|index| types.member(ty, index)).ok_or_else(mistyped)?;
                    (self.b.offset_by(pointer, member.offset), member.ty)
                }
            };
        }
        Ok(pointer)
    }

    pub fn allocate(&mut self, size: u64) -> Result<Value> {
        limits::VARIABLE_SIZE.check(size)?;
        limits::INSTRUCTIONS.check(self.b.objects.len() * 2)?;
        Ok(self.b.allocate(ObjectKind::Private { size: size as u32 }))
    }

    fn each_scalar_in_memory(
        &mut self,
        ty: Source,
        mut visit: impl FnMut(&mut Builder, Source, u64) -> Result<()>,
    ) -> Result<()> {
        if matches!(ty, Source::Vector(Scalar::Int(width), _) if width < 8 || !width.is_power_of_two()) {
            return Err(Cause::unsupported("a vector of odd-sized integers in memory"));
        }
        self.module.types.each_scalar(ty, 0, &mut |ty, offset| visit(&mut self.b, ty, offset))
    }

    pub(super) fn load(&mut self, pointer: Value, ty: Source, align: u32) -> Result<Values> {
        let mut values = Values::new();
        self.each_scalar_in_memory(ty, |b, ty, offset| {
            values.push(match (ty, ty.scalar()?) {
                (Source::Pointer(space), _) => {
                    let loaded = load_piece(b, pointer, offset, Type::Pointer, align);
                    b.emit(Op::InSpace(space), Type::Pointer, &[loaded])
                }
                (_, Scalar::BFloat) => {
                    let bits = load_piece(b, pointer, offset, Type::I16, align);
                    b.reinterpret(bits, Scalar::BFloat)
                }
                (_, scalar @ Scalar::Int(width)) if scalar.bits() != scalar.ty().bytes() * 8 => {
                    let held = Type::int(scalar.bits());
                    let whole = pieces(width.div_ceil(8).into(), 8).fold(b.constant(held, 0), |whole, (skip, ty)| {
                        let piece = load_piece(b, pointer, offset + skip, ty, align);
                        let wide = b.resize_unsigned(piece, held);
                        let placed = b.shl(wide, skip * 8);
                        b.or(whole, placed)
                    });
                    let resized = b.resize_unsigned(whole, scalar.ty());
                    wrapped(b, resized, width)
                }
                (_, scalar) => load_piece(b, pointer, offset, scalar.ty(), align),
            });
            Ok(())
        })?;
        Ok(values)
    }

    pub(super) fn store(&mut self, pointer: Value, ty: Source, values: &[Value], align: u32) -> Result<()> {
        let mut values = values.iter();
        self.each_scalar_in_memory(ty, |b, ty, offset| {
            let &value = values.next().ok_or_else(mistyped)?;
            match ty.scalar()? {
                Scalar::BFloat => {
                    let bits = b.bits_of(value, Scalar::BFloat);
                    store_piece(b, pointer, offset, bits, align);
                }
                Scalar::Int(width) => {
                    let whole = b.resize_unsigned(value, Type::int(width.into()));
                    for (skip, ty) in pieces(width.div_ceil(8).into(), 8) {
                        let shifted = b.lshr(whole, skip * 8);
                        let piece = b.resize_unsigned(shifted, ty);
                        store_piece(b, pointer, offset + skip, piece, align);
                    }
                }
                _ => store_piece(b, pointer, offset, value, align),
            }
            Ok(())
        })
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub(super) fn bulk_memory(&mut self, call: &Call, attributes: u32) -> Result<()> {
        let (to, from, length) = (call.typed(0, Type::Pointer)?, call.scalar(1)?, call.integer(2)?);
        let fills = call.name.starts_with("llvm.memset");
        if self.b.ty(from) != if fills { Type::I8 } else { Type::Pointer } {
            return Err(call.unknown());
        }
        let stated = |position| self.module.argument_alignment(attributes, position);
        // Old modules give the alignment as an operand.
        let align = match call.args.len() {
            5 => self.b.as_constant(call.scalar(3)?).unwrap_or(1),
            _ if fills => stated(0),
            _ => stated(0).min(stated(1)),
        };
        let (align, b) = (aligned(8, align.max(1)), &mut self.b);
        if call.name.starts_with("llvm.memmove")
            && b.as_constant(length).is_none_or(|bytes| bytes > MOST_UNROLLED_BYTES)
        {
            let length = b.resize_unsigned(length, Type::I32);
            move_bytes(b, to, from, length);
        } else {
            copy(b, to, from, length, align);
        }
        Ok(())
    }
}

/// Copies `length` bytes from the pointer `from`, or fills them with the byte `from`.
pub(super) fn copy(b: &mut Builder, to: Value, from: Value, length: Value, align: u32) {
    let read = |b: &mut Builder, from: Value, offset: u64, ty: Type| {
        if b.ty(from) == Type::Pointer {
            return load_piece(b, from, offset, ty, align);
        }
        let byte = b.resize_unsigned(from, ty);
        b.mul(byte, u64::MAX / 0xFF)
    };
    if let Some(bytes) = b.as_constant(length).filter(|&bytes| bytes <= MOST_UNROLLED_BYTES) {
        let values: Vec<_> = pieces(bytes, align).map(|(offset, ty)| (offset, read(b, from, offset, ty))).collect();
        return values.into_iter().for_each(|(offset, value)| store_piece(b, to, offset, value, align));
    }
    let size = aligned(align, b.as_constant(length).unwrap_or(1));
    let length = b.resize_unsigned(length, Type::I32);
    let range = [b.u32(0), b.udiv(length, size), b.u32(1)];
    b.for_range(range[0], range[1], range[2], |b, index| {
        let from = if b.ty(from) == Type::Pointer { b.offset(from, index, size.into()) } else { from };
        let (to, value) = (b.offset(to, index, size.into()), read(b, from, 0, Type::int(size * 8)));
        b.store(to, value);
    });
}

/// Copies between ranges that may overlap, in the direction that reads each byte before overwriting it.
fn move_bytes(b: &mut Builder, to: Value, from: Value, length: Value) {
    let (forward, last) = (b.ult(to, from), b.sub(length, 1));
    let range = [b.u32(0), length, b.u32(1)];
    b.for_range(range[0], range[1], range[2], |b, step| {
        let mirrored = b.sub(last, step);
        let index = b.select(forward, step, mirrored);
        let [to, from] = [to, from].map(|pointer| b.offset(pointer, index, 1));
        let byte = b.load(Type::I8, from);
        b.store(to, byte);
    });
}
