//! Constant folding and algebraic identities, applied as each operation is built.
//!
//! Only primitive operations fold. A library function folds because its expansion does, so its folded and its lowered
//! form are one algorithm. Whatever the device leaves undefined, such as a division by zero, stays unfolded.

mod float;
mod identities;
pub mod integer;
#[cfg(test)]
pub mod tests;

pub use float::{float_bits, from_integer, remainder};

use crate::ir::{Binary, Builder, Cast, Compare, Op, Type, Unary, Value};
use crate::math::approximate;

/// A simpler value for `op` on `args`, if there is one.
pub fn fold(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    match (op, args) {
        (Op::Unary(op), &[x]) => unary(b, op, ty, x),
        (Op::Binary(op), &[x, y]) if ty != Type::Pointer => binary(b, op, ty, x, y),
        (Op::Compare(op), &[x, y]) => compare(b, op, x, y),
        (Op::Cast(op), &[x]) => cast(b, op, ty, x),
        (Op::Select, &[condition, then, otherwise]) => identities::select(b, ty, condition, then, otherwise),
        (Op::Fma, &[x, y, z]) => match [x, y, z].map(|value| b[value].op) {
            [Op::Const(x), Op::Const(y), Op::Const(z)] => Some(b.constant(ty, float::fma(ty, x, y, z)?)),
            operands => operands.contains(&Op::Poison).then(|| b.poison(ty)),
        },
        (Op::Join, &[low, high]) => join(b, ty, low, high),
        _ => None,
    }
}

fn unary(b: &mut Builder, op: Unary, ty: Type, x: Value) -> Option<Value> {
    let bits = match (op, b[x].op) {
        (Unary::Opaque, _) => return None,
        (_, Op::Poison) => return Some(x),
        (Unary::Exp2 | Unary::Log2 | Unary::Sin | Unary::Cos, Op::Const(_)) => return approximate(b, op, x),
        (_, Op::Const(x)) if ty.is_float() => float::unary(op, ty, x)?,
        (_, Op::Const(x)) => integer::unary(op, x as u32)?.into(),
        _ => return identities::unary(b, op, x),
    };
    Some(b.constant(ty, bits))
}

fn binary(b: &mut Builder, op: Binary, ty: Type, x: Value, y: Value) -> Option<Value> {
    match (b[x].op, b[y].op) {
        (Op::Const(x), Op::Const(y)) => {
            let bits = if ty.is_float() { float::binary(op, ty, x, y) } else { integer::binary(op, ty, x, y) };
            Some(b.constant(ty, bits?))
        }
        (Op::Poison, _) | (_, Op::Poison) => Some(b.poison(ty)),
        (Op::Const(_), _) if identities::commutes(op) => Some(b.binary(op, y, x)),
        _ if ty.is_float() => None,
        (_, Op::Const(constant)) => identities::with_constant(b, op, ty, x, constant),
        (Op::Const(0), _) if matches!(op, Binary::Shl | Binary::LShr | Binary::AShr) => Some(x),
        _ if x == y => identities::with_itself(b, op, ty, x),
        _ => None,
    }
}

fn compare(b: &mut Builder, op: Compare, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    let truth = match (b[x].op, b[y].op) {
        (Op::Poison, _) | (_, Op::Poison) => return Some(b.poison(Type::Bool)),
        _ if x == y && !ty.is_float() => integer::compare(op, ty, 0, 0)?,
        // The bits of a pointer constant are not its address.
        (Op::Const(_), Op::Const(_)) if ty == Type::Pointer => return None,
        (Op::Const(x), Op::Const(y)) if ty.is_float() => float::compare(op, ty, x, y)?,
        (Op::Const(x), Op::Const(y)) => integer::compare(op, ty, x, y)?,
        (Op::Const(_), _) if matches!(op, Compare::Eq | Compare::Ne | Compare::FEq | Compare::FNe) => {
            return Some(b.compare(op, y, x));
        }
        (Op::Const(0), _) if op == Compare::ULe => true,
        (_, Op::Const(0)) if op == Compare::ULt => false,
        (_, Op::Const(constant)) => return identities::compare_with_constant(b, op, x, constant),
        _ => return None,
    };
    Some(b.bool(truth))
}

fn cast(b: &mut Builder, op: Cast, to: Type, x: Value) -> Option<Value> {
    match b[x].op {
        Op::Poison => Some(b.poison(to)),
        Op::Const(bits) => {
            let bits = cast_constant(op, b.ty(x), to, bits)?;
            Some(b.constant(to, bits))
        }
        _ => identities::cast(b, op, to, x),
    }
}

fn cast_constant(op: Cast, from: Type, to: Type, bits: u64) -> Option<u64> {
    match op {
        _ if from == Type::Pointer || to == Type::Pointer => (bits == 0).then_some(0),
        Cast::Unsigned | Cast::Bits => Some(bits),
        Cast::Signed => Some(from.signed(bits) as u64),
        Cast::High => Some(bits >> (from.bits() / 2)),
        Cast::Float => float::resize(from, to, bits),
        Cast::FloatToUnsigned | Cast::FloatToSigned => float::to_integer(from, to, bits, op == Cast::FloatToSigned),
        Cast::UnsignedToFloat => float::from_integer(to, bits.into()),
        Cast::SignedToFloat => float::from_integer(to, from.signed(bits).into()),
    }
}

/// A poison half counts as zero: the other half may be all that is read.
fn join(b: &mut Builder, ty: Type, low: Value, high: Value) -> Option<Value> {
    match (b[low].op, b[high].op) {
        (Op::Const(low), Op::Const(high)) => Some(b.constant(ty, low | high << (ty.bits() / 2))),
        (Op::Poison, Op::Poison) => Some(b.poison(ty)),
        (Op::Poison, _) | (_, Op::Poison) => {
            let [low, high] = [low, high].map(|x| if b[x].op == Op::Poison { b.constant(b.ty(x), 0) } else { x });
            Some(b.join(low, high))
        }
        (Op::Cast(Cast::Unsigned), Op::Cast(Cast::High)) if b[low].args == b[high].args => Some(b[low].args[0]),
        _ => None,
    }
}
