//! Simplifications of operations that are not all constant.
//!
//! A rule looks one definition back. That definition was itself simplified when it was built, so chains never form,
//! and a rule that builds an operation recurses a few levels at most.

use super::{cast_constant, integer};
use crate::ir::{Binary, Builder, Cast, Compare, Op, Type, Unary, Value};

pub fn commutes(op: Binary) -> bool {
    associates(op) || matches!(op, Binary::UMulHigh | Binary::FAdd | Binary::FMul | Binary::FMin | Binary::FMax)
}

fn associates(op: Binary) -> bool {
    use Binary::{Add, And, Mul, Or, SMax, SMin, UMax, UMin, Xor};
    matches!(op, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax)
}

pub fn unary(b: &mut Builder, op: Unary, x: Value) -> Option<Value> {
    match (op, b[x].op) {
        (Unary::FNeg, Op::Unary(Unary::FNeg)) => Some(b[x].args[0]),
        (Unary::FAbs, Op::Unary(Unary::FAbs)) => Some(x),
        _ => None,
    }
}

/// `x op constant`, on integers or `Bool`s.
pub fn with_constant(b: &mut Builder, op: Binary, ty: Type, x: Value, constant: u64) -> Option<Value> {
    use Binary::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, UMax, UMin, UMulHigh, URem, Xor};
    let all = constant == ty.mask();
    match (op, constant) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, 0) | (Mul | UDiv | SDiv, 1) => Some(x),
        (Mul | And | UMin | UMulHigh, 0) | (URem | SRem | UMulHigh, 1) => Some(b.constant(ty, 0)),
        (And | UMin, _) if all => Some(x),
        (Or | UMax, _) if all => Some(b.constant(ty, constant)),
        (Sub, _) => Some(b.add(x, constant.wrapping_neg())),
        (UDiv, _) if constant.is_power_of_two() => Some(b.lshr(x, constant.ilog2())),
        (URem, _) if constant.is_power_of_two() => Some(b.and(x, constant - 1)),
        _ if b[x].op == Op::Binary(op) && associates(op) => {
            let (inner, first) = (b[x].args[0], b.as_constant(b[x].args[1])?);
            Some(b.binary(op, inner, integer::binary(op, ty, first, constant)?))
        }
        _ => through_select(b, x, ty, |arm| integer::binary(op, ty, arm, constant)),
    }
}

/// `x op x`, on integers or `Bool`s.
pub fn with_itself(b: &mut Builder, op: Binary, ty: Type, x: Value) -> Option<Value> {
    match op {
        Binary::Sub | Binary::Xor => Some(b.constant(ty, 0)),
        Binary::And | Binary::Or | Binary::UMin | Binary::UMax | Binary::SMin | Binary::SMax => Some(x),
        _ => None,
    }
}

pub fn compare_with_constant(b: &mut Builder, op: Compare, x: Value, constant: u64) -> Option<Value> {
    match (b.ty(x), op) {
        (Type::Bool, Compare::Eq) => Some(b.xor(x, !constant)),
        (Type::Bool, Compare::Ne) => Some(b.xor(x, constant)),
        (ty, _) if ty.is_int() => {
            through_select(b, x, Type::Bool, |arm| integer::compare(op, ty, arm, constant).map(u64::from))
        }
        _ => None,
    }
}

/// If `x` chooses between two constants, as a widened `Bool` does, the same choice between their images.
fn through_select(b: &mut Builder, x: Value, ty: Type, image: impl Fn(u64) -> Option<u64>) -> Option<Value> {
    let (Op::Select, &[condition, then, otherwise]) = (b[x].op, &b[x].args[..]) else { return None };
    let (then, otherwise) = (b.as_constant(then)?, b.as_constant(otherwise)?);
    let (then, otherwise) = (image(then)?, image(otherwise)?);
    let then = b.constant(ty, then);
    Some(b.select(condition, then, otherwise))
}

pub fn select(b: &mut Builder, ty: Type, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
    match (b[condition].op, b[then].op, b[otherwise].op) {
        (Op::Const(truth), ..) => Some(if truth != 0 { then } else { otherwise }),
        _ if then == otherwise => Some(then),
        (Op::Poison, ..) => Some(b.poison(ty)),
        (_, Op::Poison, _) => Some(otherwise),
        (_, _, Op::Poison) => Some(then),
        (_, Op::Const(_), Op::Const(inverted)) if ty == Type::Bool => Some(b.xor(condition, inverted)),
        _ => None,
    }
}

pub fn cast(b: &mut Builder, op: Cast, to: Type, x: Value) -> Option<Value> {
    let from = b.ty(x);
    match (op, b[x].op) {
        (_, Op::Cast(first)) => cast_of_cast(b, op, to, from, first, b[x].args[0]),
        (Cast::Unsigned, Op::Join) if to.bits() < from.bits() => Some(b.cast(op, b[x].args[0], to)),
        (Cast::High, Op::Join) => Some(b[x].args[1]),
        _ => through_select(b, x, to, |arm| cast_constant(op, from, to, arm)),
    }
}

/// `source` cast to `middle` by `first`, and on to `to` by `second`.
fn cast_of_cast(b: &mut Builder, second: Cast, to: Type, middle: Type, first: Cast, source: Value) -> Option<Value> {
    let from = b.ty(source);
    let (widened, narrows) = (from.bits() < middle.bits(), to.bits() < middle.bits());
    let direct = match (first, second) {
        (Cast::Bits, Cast::Bits) => Cast::Bits,
        (Cast::Float, Cast::Float) if widened => Cast::Float,
        (Cast::Unsigned | Cast::Signed, Cast::Unsigned) if narrows && to.bits() <= from.bits() => Cast::Unsigned,
        (Cast::Unsigned, Cast::Unsigned | Cast::Signed) if widened => Cast::Unsigned,
        (Cast::Signed, Cast::Unsigned) if narrows => Cast::Signed,
        (Cast::Signed, Cast::Signed) => Cast::Signed,
        (Cast::Unsigned, Cast::High) if widened => return Some(b.constant(to, 0)),
        _ => return None,
    };
    Some(b.cast(direct, source, to))
}
