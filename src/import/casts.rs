//! LLVM's casts.
//!
//! The scalars of a value and two LLVM types go in, and the scalars of the cast value come out. A cast works on each
//! scalar by itself, except for a bitcast between elements of different sizes, which regroups the bits.

use super::mistyped;
use super::operators::{mask_to_width, resize_to_width, sign_extend};
use crate::bitcode::{CastOp, Type as LlvmType};
use crate::error::{Cause, Result};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{Builder, Op, Scalar, Type, Value, Values};
use crate::math::{Number, convert};

pub(super) fn cast(b: &mut Builder, op: CastOp, mut values: Values, from: LlvmType, to: LlvmType) -> Result<Values> {
    let source = from.scalar()?;
    let result = to.scalar()?;
    if op == CastOp::Bitcast && source.bits() != result.bits() {
        return regroup(b, &values, source, result);
    }
    for value in &mut values {
        let cast = if source == Scalar::Pointer || result == Scalar::Pointer {
            cast_pointer(b, op, *value, source, to)
        } else {
            cast_number(b, op, *value, source, result)
        };
        *value = cast.ok_or_else(mistyped)?;
    }
    Ok(values)
}

/// A cast between numbers. `None` if `op` does not take these types.
fn cast_number(b: &mut Builder, op: CastOp, x: Value, from: Scalar, to: Scalar) -> Option<Value> {
    let from_float = from.ty().is_float();
    let to_float = to.ty().is_float();
    Some(match (op, from, to) {
        (CastOp::Truncate | CastOp::ZeroExtend, Scalar::Int(_), Scalar::Int(width)) => resize_to_width(b, x, width),
        (CastOp::SignExtend, Scalar::Int(from_width), Scalar::Int(to_width)) => {
            let signed = sign_extend(b, x, from_width);
            let resized = b.resize_signed(signed, to.ty());
            mask_to_width(b, resized, to_width)
        }
        (CastOp::FloatToUnsigned, _, Scalar::Int(_)) if from_float => {
            convert(b, x, Number::float(from), Number::new(to, Unsigned))
        }
        (CastOp::FloatToSigned, _, Scalar::Int(_)) if from_float => {
            convert(b, x, Number::float(from), Number::new(to, Signed))
        }
        (CastOp::UnsignedToFloat, Scalar::Int(_), _) if to_float => {
            convert(b, x, Number::new(from, Unsigned), Number::float(to))
        }
        (CastOp::SignedToFloat, Scalar::Int(_), _) if to_float => {
            convert(b, x, Number::new(from, Signed), Number::float(to))
        }
        (CastOp::FloatTruncate | CastOp::FloatExtend, ..) if from_float && to_float => {
            convert(b, x, Number::float(from), Number::float(to))
        }
        (CastOp::Bitcast, ..) => {
            let bits = b.bits_of(x, from);
            b.reinterpret(bits, to)
        }
        _ => return None,
    })
}

/// A cast from or to a pointer. `None` if `op` does not take these types.
fn cast_pointer(b: &mut Builder, op: CastOp, x: Value, from: Scalar, to: LlvmType) -> Option<Value> {
    Some(match (op, from, to) {
        (CastOp::PointerToInt, Scalar::Pointer, LlvmType::Number(Scalar::Int(width))) => {
            let address = b.bitcast(x, Type::I64);
            resize_to_width(b, address, width)
        }
        (CastOp::IntToPointer, Scalar::Int(_), LlvmType::Pointer(space)) => {
            let address = b.resize_unsigned(x, Type::I64);
            let pointer = b.bitcast(address, Type::Pointer);
            b.emit(Op::InSpace(space), Type::Pointer, &[pointer])
        }
        // The IR's pointers have no pointee, and their space follows from where they came from.
        (CastOp::Bitcast | CastOp::AddressSpace, Scalar::Pointer, LlvmType::Pointer(_)) => x,
        _ => return None,
    })
}

/// The bits of `values` as scalars of another size, lowest first.
fn regroup(b: &mut Builder, values: &[Value], from: Scalar, to: Scalar) -> Result<Values> {
    let total_bits = from.bits() * values.len() as u32;
    if !total_bits.is_multiple_of(to.bits()) || from == Scalar::Pointer || to == Scalar::Pointer {
        return Err(mistyped());
    }
    let integers: Values = values.iter().map(|&x| b.bits_of(x, from)).collect();
    let regrouped = if has_regular_width(from) && has_regular_width(to) {
        regroup_by_halves(b, integers, to.bits())
    } else if total_bits <= u64::BITS {
        regroup_by_shifts(b, &integers, from.bits(), to.bits())
    } else {
        return Err(Cause::unsupported("a bitcast of more than 64 bits of odd-sized elements"));
    };
    Ok(regrouped.iter().map(|&bits| b.reinterpret(bits, to)).collect())
}

/// Splits or joins `integers` until each has `to_bits` bits.
fn regroup_by_halves(b: &mut Builder, mut integers: Values, to_bits: u32) -> Values {
    while b.ty(integers[0]).bits() > to_bits {
        integers = integers.iter().flat_map(|&whole| b.split_halves(whole)).collect();
    }
    while b.ty(integers[0]).bits() < to_bits {
        let (pairs, _) = integers.as_chunks();
        integers = pairs.iter().map(|&[low, high]| b.join(low, high)).collect();
    }
    integers
}

/// Packs `integers` of `from_bits` each into one, and cuts that into pieces of `to_bits`.
fn regroup_by_shifts(b: &mut Builder, integers: &[Value], from_bits: u32, to_bits: u32) -> Values {
    let total_bits = from_bits * integers.len() as u32;
    let mut whole = b.constant(Type::int(total_bits), 0);
    for (index, &integer) in (0..).zip(integers) {
        whole = insert_bits(b, whole, integer, index * from_bits);
    }
    let mut pieces = Values::new();
    for index in 0..total_bits / to_bits {
        let shifted = b.lshr(whole, index * to_bits);
        pieces.push(resize_to_width(b, shifted, to_bits as u8));
    }
    pieces
}

/// Puts `piece` into `whole` at bit `position`, where `whole` must have zeros.
pub(super) fn insert_bits(b: &mut Builder, whole: Value, piece: Value, position: u32) -> Value {
    let wide = b.resize_unsigned(piece, b.ty(whole));
    let placed = b.shl(wide, position);
    b.or(whole, placed)
}

/// Whether `scalar` has 8, 16, 32 or 64 bits.
pub(super) fn has_regular_width(scalar: Scalar) -> bool {
    scalar.bits() >= u8::BITS && scalar.bits().is_power_of_two()
}
