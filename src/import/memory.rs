//! Variables, addresses, loads and stores.
//!
//! An instruction on typed memory goes in. What comes out knows only bytes: a pointer moves by a stride or an offset,
//! and a value is loaded or stored one scalar at a time. An integer whose size is no power of two takes several
//! accesses, so that none touches a byte beyond it.

use super::casts::{has_regular_width, insert_bits};
use super::operators::resize_to_width;
use super::{Frame, Importer, mistyped};
use crate::bitcode::{Type as LlvmType, ValueId};
use crate::error::{Cause, Result};
use crate::intrinsics::Coherence;
use crate::ir::{Builder, ObjectKind, Op, Scalar, Type, Value, Values, space};
use crate::limits;

/// The size in bytes of the widest scalar.
pub(super) const MAX_ACCESS_SIZE: u32 = 8;

impl Importer<'_> {
    /// Gives a pointer to a new private variable of `size` bytes.
    pub fn allocate(&mut self, size: u64) -> Result<Value> {
        limits::VARIABLE_SIZE.check(size)?;
        // An object takes about as much memory as two instructions.
        limits::INSTRUCTIONS.check(self.b.objects.len() * 2)?;
        let pointer = self.b.allocate(ObjectKind::Private { size: size as u32 });
        self.begin_lifetime(pointer);
        Ok(pointer)
    }

    /// Notes that nothing earlier is read from the variable at `pointer`, if that is large enough to matter.
    pub(super) fn begin_lifetime(&mut self, pointer: Value) {
        if self.initialized
            && let Some((object, 0)) = self.b.constant_address(pointer)
            && self.b[object].kind.has_marked_lifetime()
        {
            self.b.effect(Op::BeginLifetime(object), &[]);
        }
    }

    pub(super) fn alloca(&mut self, frame: &Frame, content: LlvmType, count: ValueId) -> Result<Value> {
        let count = self.unsigned_operand(frame, count)?;
        let Some(count) = self.b.as_constant(count) else {
            return Err(Cause::unsupported("a variable whose size is not constant"));
        };
        self.allocate(self.module.types.size(content).saturating_mul(count))
    }

    pub(super) fn element_pointer(
        &mut self,
        frame: &Frame,
        source: LlvmType,
        base: ValueId,
        indices: &[ValueId],
    ) -> Result<Value> {
        let types = &self.module.types;
        let mut pointer = self.pointer_operand(frame, base)?;
        let is_own_memory = !matches!(self.type_of(frame, base)?, LlvmType::Pointer(space::DEVICE | space::CONSTANT));
        let mut ty = source;
        for (position, &index) in indices.iter().enumerate() {
            let index = self.index_operand(frame, index)?;
            // The first index takes the base for an array of the source type.
            let element = if position == 0 { Some(source) } else { types.element(ty) };
            if let Some(element) = element {
                pointer = self.b.offset(pointer, index, types.size(element));
                if position > 0 && is_own_memory && self.b.as_constant(index).is_none() {
                    self.b.array_sizes.push((pointer, types.size(ty)));
                }
                ty = element;
            } else {
                let index = self.b.as_constant(index).ok_or_else(mistyped)?;
                let member = types.member(ty, index).ok_or_else(mistyped)?;
                pointer = self.b.offset_by(pointer, member.offset);
                ty = member.ty;
            }
        }
        Ok(pointer)
    }

    /// A volatile load from a buffer must see what other threads have stored.
    pub(super) fn note_volatile_load(&mut self, frame: &Frame, pointer: ValueId) -> Result<()> {
        if self.type_of(frame, pointer)? == LlvmType::Pointer(space::DEVICE) {
            self.context.coherence = Coherence::Volatile;
        }
        Ok(())
    }

    pub(super) fn load(&mut self, frame: &Frame, pointer: ValueId, ty: LlvmType, align: u32) -> Result<Values> {
        let start = Place::new(self.pointer_operand(frame, pointer)?, align);
        check_addressable(ty)?;
        let mut values = Values::new();
        self.module.types.for_each_scalar(ty, 0, &mut |ty, offset| {
            values.push(load_scalar(&mut self.b, start.at(offset), ty)?);
            Ok(())
        })?;
        Ok(values)
    }

    pub(super) fn store(&mut self, frame: &Frame, pointer: ValueId, value: ValueId, align: u32) -> Result<()> {
        let start = Place::new(self.pointer_operand(frame, pointer)?, align);
        let values = self.operand(frame, value)?;
        let ty = self.type_of(frame, value)?;
        check_addressable(ty)?;
        let mut values = values.iter();
        self.module.types.for_each_scalar(ty, 0, &mut |ty, offset| {
            let &value = values.next().ok_or_else(mistyped)?;
            store_scalar(&mut self.b, start.at(offset), value, ty.scalar()?);
            Ok(())
        })
    }
}

/// LLVM packs the elements of a vector bit by bit, so odd-sized ones have no addresses.
fn check_addressable(ty: LlvmType) -> Result<()> {
    match ty {
        LlvmType::Vector(element, _) if !has_regular_width(element) => {
            Err(Cause::unsupported("a vector of odd-sized integers in memory"))
        }
        _ => Ok(()),
    }
}

fn load_scalar(b: &mut Builder, place: Place, ty: LlvmType) -> Result<Value> {
    if let LlvmType::Pointer(space) = ty {
        let pointer = place.load(b, Type::Pointer);
        return Ok(b.emit(Op::InSpace(space), Type::Pointer, &[pointer]));
    }
    Ok(match ty.scalar()? {
        Scalar::BFloat => {
            let bits = place.load(b, Type::I16);
            b.reinterpret(bits, Scalar::BFloat)
        }
        scalar @ Scalar::Int(width) if !has_regular_width(scalar) => {
            let mut whole = b.constant(Type::int(width.into()), 0);
            for piece in integer_pieces(width) {
                let bits = place.at(piece.offset).load(b, piece.ty);
                whole = insert_bits(b, whole, bits, piece.first_bit());
            }
            resize_to_width(b, whole, width)
        }
        scalar => place.load(b, scalar.ty()),
    })
}

fn store_scalar(b: &mut Builder, place: Place, value: Value, scalar: Scalar) {
    match scalar {
        Scalar::BFloat => {
            let bits = b.bits_of(value, Scalar::BFloat);
            place.store(b, bits);
        }
        Scalar::Int(width) => {
            let whole = b.resize_unsigned(value, Type::int(width.into()));
            for piece in integer_pieces(width) {
                let shifted = b.lshr(whole, piece.first_bit());
                let bits = b.resize_unsigned(shifted, piece.ty);
                place.at(piece.offset).store(b, bits);
            }
        }
        Scalar::Half | Scalar::Float | Scalar::Double | Scalar::Pointer => place.store(b, value),
    }
}

/// A constant number of bytes past a pointer whose alignment is known.
#[derive(Clone, Copy)]
pub(super) struct Place {
    base: Value,
    base_align: u32,
    offset: u64,
}

impl Place {
    pub fn new(base: Value, base_align: u32) -> Self {
        Self { base, base_align, offset: 0 }
    }

    /// The place `offset` bytes further on.
    pub fn at(self, offset: u64) -> Self {
        Self { offset: self.offset.wrapping_add(offset), ..self }
    }

    pub fn load(self, b: &mut Builder, ty: Type) -> Value {
        let pointer = b.offset_by(self.base, self.offset);
        b.emit(Op::Load { align: common_alignment(self.base_align, self.offset) }, ty, &[pointer])
    }

    pub fn store(self, b: &mut Builder, value: Value) {
        let pointer = b.offset_by(self.base, self.offset);
        b.effect(Op::Store { align: common_alignment(self.base_align, self.offset) }, &[pointer, value]);
    }
}

/// The greatest power of two that divides both `align` and `bytes`.
pub(super) fn common_alignment(align: u32, bytes: u64) -> u32 {
    1 << (u64::from(align) | bytes).trailing_zeros()
}

/// A part of a run of bytes that one integer access covers.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: u64,
    pub ty: Type,
}

impl Piece {
    fn first_bit(self) -> u32 {
        self.offset as u32 * u8::BITS
    }
}

/// Covers `length` bytes with the fewest pieces of at most `max_size` bytes, which is a power of two.
pub(super) fn pieces(length: u64, max_size: u32) -> impl Iterator<Item = Piece> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        if offset == length {
            return None;
        }
        let room = (length - offset).min(max_size.into());
        let size: u32 = 1 << room.ilog2();
        let piece = Piece { offset, ty: Type::int(size * u8::BITS) };
        offset += u64::from(size);
        Some(piece)
    })
}

fn integer_pieces(width: u8) -> impl Iterator<Item = Piece> {
    pieces(u32::from(width).div_ceil(u8::BITS).into(), MAX_ACCESS_SIZE)
}
