//! Constant folding and algebraic identities, applied as each operation is built. An operation and its operands go in,
//! and a simpler value for it comes out, if there is one.
//!
//! Only primitive operations fold. A library function folds because its formula does, so its folded and its lowered
//! form are one algorithm. Whatever the device leaves undefined, such as a division by zero, stays unfolded.
//!
//! Not folding is always right, so an operation that no rule names is left alone. The evaluators in [`integer`] and
//! `float` list every operator, so that a new one does not compile until its value on constants is said.

mod float;
mod identities;
pub mod integer;
#[cfg(test)]
pub mod tests;

pub use float::{float_bits, from_integer, is_nan, remainder};

use crate::ir::{Binary, Builder, Cast, Compare, Op, Signedness, Type, Unary, Value};
use crate::math::approximate;

/// A simpler value for `op` on `args`, if there is one. `ty` is the type of the result.
#[inline(always)]
pub fn fold(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    match (op, args) {
        (Op::Unary(op), &[x]) => unary(b, op, ty, x),
        (Op::Binary(op), &[x, y]) if ty != Type::Pointer => binary(b, op, ty, x, y),
        (Op::Compare(op), &[x, y]) => compare(b, op, x, y),
        (Op::Cast(op), &[x]) => cast(b, op, ty, x),
        (Op::Select, &[condition, then, otherwise]) => identities::select(b, ty, condition, then, otherwise),
        (Op::Fma, &[x, y, z]) => fma(b, ty, x, y, z),
        (Op::Join, &[low, high]) => join(b, ty, low, high),
        _ => None,
    }
}

/// What folding knows of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Constant(u64),
    Poison,
    Nothing,
}

fn known(b: &Builder, x: Value) -> Known {
    match b[x].op {
        Op::Const(bits) => Known::Constant(bits),
        Op::Poison => Known::Poison,
        _ => Known::Nothing,
    }
}

fn unary(b: &mut Builder, op: Unary, ty: Type, x: Value) -> Option<Value> {
    if op == Unary::Opaque {
        return None;
    }
    match known(b, x) {
        Known::Poison => Some(b.poison(ty)),
        Known::Constant(_) if matches!(op, Unary::Exp2 | Unary::Log2 | Unary::Sin | Unary::Cos) => {
            approximate(b, op, x)
        }
        Known::Constant(x) => {
            let bits = unary_constant(op, ty, x)?;
            Some(b.constant(ty, bits))
        }
        Known::Nothing => identities::unary(b, op, x),
    }
}

fn unary_constant(op: Unary, ty: Type, x: u64) -> Option<u64> {
    if ty.is_float() { float::unary(op, ty, x) } else { integer::unary(op, x as u32).map(u64::from) }
}

fn binary(b: &mut Builder, op: Binary, ty: Type, x: Value, y: Value) -> Option<Value> {
    match (known(b, x), known(b, y)) {
        (Known::Poison, _) | (_, Known::Poison) => Some(b.poison(ty)),
        (Known::Constant(x), Known::Constant(y)) => {
            let bits = binary_constant(op, ty, x, y)?;
            Some(b.constant(ty, bits))
        }
        // The identities look for a constant only on the right.
        (Known::Constant(_), Known::Nothing) if identities::is_commutative(op) => Some(b.binary(op, y, x)),
        // NaN, signed zeros and flushed denormals leave floats no identities.
        _ if ty.is_float() => None,
        (Known::Nothing, Known::Constant(constant)) => identities::with_constant(b, op, ty, x, constant),
        (Known::Constant(0), Known::Nothing) if matches!(op, Binary::Shl | Binary::LShr | Binary::AShr) => Some(x),
        (Known::Nothing, Known::Nothing) if x == y => identities::with_itself(b, op, ty, x),
        _ => None,
    }
}

fn binary_constant(op: Binary, ty: Type, x: u64, y: u64) -> Option<u64> {
    if ty.is_float() { float::binary(op, ty, x, y) } else { integer::binary(op, ty, x, y) }
}

fn compare(b: &mut Builder, op: Compare, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    let is_symmetric = matches!(op, Compare::Eq | Compare::Ne | Compare::FEq | Compare::FNe);
    let truth = match (known(b, x), known(b, y)) {
        (Known::Poison, _) | (_, Known::Poison) => return Some(b.poison(Type::Bool)),
        // Any integer compares with itself as zero does.
        _ if x == y && !ty.is_float() => integer::compare(op, ty, 0, 0)?,
        // The bits of a pointer constant are not its address.
        (Known::Constant(_), Known::Constant(_)) if ty == Type::Pointer => return None,
        (Known::Constant(x), Known::Constant(y)) => compare_constants(op, ty, x, y)?,
        (Known::Constant(_), Known::Nothing) if is_symmetric => return Some(b.compare(op, y, x)),
        (Known::Constant(0), Known::Nothing) if op == Compare::ULe => true,
        (Known::Nothing, Known::Constant(0)) if op == Compare::ULt => false,
        (Known::Nothing, Known::Constant(constant)) => return identities::compare_with_constant(b, op, x, constant),
        (Known::Constant(constant), Known::Nothing) => return identities::compare_constant_with(b, op, constant, y),
        (Known::Nothing, Known::Nothing) => return None,
    };
    Some(b.bool(truth))
}

fn compare_constants(op: Compare, ty: Type, x: u64, y: u64) -> Option<bool> {
    if ty.is_float() { float::compare(op, ty, x, y) } else { integer::compare(op, ty, x, y) }
}

fn cast(b: &mut Builder, op: Cast, to: Type, x: Value) -> Option<Value> {
    match known(b, x) {
        Known::Poison => Some(b.poison(to)),
        Known::Constant(bits) => {
            let bits = cast_constant(op, b.ty(x), to, bits)?;
            Some(b.constant(to, bits))
        }
        Known::Nothing => identities::cast(b, op, to, x),
    }
}

fn cast_constant(op: Cast, from: Type, to: Type, bits: u64) -> Option<u64> {
    if from == Type::Pointer || to == Type::Pointer {
        // Only null has the same bits as a pointer constant and as an address.
        return if bits == 0 { Some(0) } else { None };
    }
    match op {
        Cast::Unsigned | Cast::Bits => Some(bits),
        Cast::Signed => Some(from.signed(bits) as u64),
        Cast::High => Some(bits >> (from.bits() / 2)),
        Cast::Float => float::resize(from, to, bits),
        Cast::FloatToUnsigned => float::to_integer(from, to, bits, Signedness::Unsigned),
        Cast::FloatToSigned => float::to_integer(from, to, bits, Signedness::Signed),
        Cast::UnsignedToFloat => float::from_integer(to, bits.into()),
        Cast::SignedToFloat => float::from_integer(to, from.signed(bits).into()),
    }
}

fn fma(b: &mut Builder, ty: Type, x: Value, y: Value, z: Value) -> Option<Value> {
    match [known(b, x), known(b, y), known(b, z)] {
        [Known::Constant(x), Known::Constant(y), Known::Constant(z)] => {
            let bits = float::fma(ty, x, y, z)?;
            Some(b.constant(ty, bits))
        }
        operands if operands.contains(&Known::Poison) => Some(b.poison(ty)),
        _ => None,
    }
}

/// One poison half counts as zero: the other half may be all that is read.
fn join(b: &mut Builder, ty: Type, low: Value, high: Value) -> Option<Value> {
    match (known(b, low), known(b, high)) {
        (Known::Constant(low), Known::Constant(high)) => Some(b.constant(ty, low | high << (ty.bits() / 2))),
        (Known::Poison, Known::Poison) => Some(b.poison(ty)),
        (Known::Poison, _) => {
            let zero = b.constant(b.ty(low), 0);
            Some(b.join(zero, high))
        }
        (_, Known::Poison) => {
            let zero = b.constant(b.ty(high), 0);
            Some(b.join(low, zero))
        }
        _ => identities::join(b, low, high),
    }
}
