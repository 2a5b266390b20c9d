//! Simplifications of operations that are not all constant. Each gives the simpler value, if one of its rules fits.
//!
//! A rule looks one definition back. That definition was itself simplified when it was built, so chains never form,
//! and a rule that builds an operation recurses a few levels at most.

use super::{cast_constant, integer};
use crate::ir::{Binary, Builder, Cast, Compare, Op, Type, Unary, Value};

pub fn is_commutative(op: Binary) -> bool {
    is_associative(op) || matches!(op, Binary::UMulHigh | Binary::FAdd | Binary::FMul | Binary::FMin | Binary::FMax)
}

/// All of these are commutative too.
fn is_associative(op: Binary) -> bool {
    use Binary::{Add, And, Mul, Or, SMax, SMin, UMax, UMin, Xor};
    matches!(op, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax)
}

pub fn unary(b: &Builder, op: Unary, x: Value) -> Option<Value> {
    match (op, b[x].op) {
        (Unary::FNeg, Op::Unary(Unary::FNeg)) => Some(b[x].args[0]),
        (Unary::FAbs, Op::Unary(Unary::FAbs)) => Some(x),
        _ => None,
    }
}

/// `x op constant`, on integers or `Bool`s.
pub fn with_constant(b: &mut Builder, op: Binary, ty: Type, x: Value, constant: u64) -> Option<Value> {
    use Binary::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, UMax, UMin, UMulHigh, URem, Xor};
    let is_all_ones = constant == ty.mask();
    match (op, constant) {
        // The constant changes nothing.
        (Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, 0) | (Mul | UDiv | SDiv, 1) => Some(x),
        (And | UMin, _) if is_all_ones => Some(x),
        // The constant decides the result.
        (Mul | And | UMin | UMulHigh, 0) | (URem | SRem | UMulHigh, 1) => Some(b.constant(ty, 0)),
        (Or | UMax, _) if is_all_ones => Some(b.constant(ty, constant)),
        // Another operation does the same, and folds further.
        (Sub, _) => Some(b.add(x, constant.wrapping_neg())),
        (UDiv, _) if constant.is_power_of_two() => Some(b.lshr(x, constant.ilog2())),
        (URem, _) if constant.is_power_of_two() => Some(b.and(x, constant - 1)),
        _ if b[x].op == Op::Binary(op) && is_associative(op) => reassociate(b, op, ty, x, constant),
        _ => through_select(b, x, ty, |arm| integer::binary(op, ty, arm, constant)),
    }
}

/// `(y op first) op second` is `y op (first op second)`, where `inner` is `y op first`.
fn reassociate(b: &mut Builder, op: Binary, ty: Type, inner: Value, second: u64) -> Option<Value> {
    let y = b[inner].args[0];
    let first = b.as_constant(b[inner].args[1])?;
    let combined = integer::binary(op, ty, first, second)?;
    Some(b.binary(op, y, combined))
}

/// `x op x`, on integers or `Bool`s.
pub fn with_itself(b: &mut Builder, op: Binary, ty: Type, x: Value) -> Option<Value> {
    match op {
        Binary::Sub | Binary::Xor => Some(b.constant(ty, 0)),
        Binary::And | Binary::Or | Binary::UMin | Binary::UMax | Binary::SMin | Binary::SMax => Some(x),
        _ => None,
    }
}

/// `x op constant`. Testing a `Bool` keeps it or inverts it.
pub fn compare_with_constant(b: &mut Builder, op: Compare, x: Value, constant: u64) -> Option<Value> {
    match (b.ty(x), op) {
        (Type::Bool, Compare::Eq) => Some(b.xor(x, !constant)),
        (Type::Bool, Compare::Ne) => Some(b.xor(x, constant)),
        (Type::I64, _) if b[x].op == Op::Cast(Cast::Signed) => compare_extended(b, op, x, constant, Side::Left),
        (ty, _) if ty.is_int() => {
            through_select(b, x, Type::Bool, |arm| integer::compare(op, ty, arm, constant).map(u64::from))
        }
        _ => None,
    }
}

/// `constant op x`
pub fn compare_constant_with(b: &mut Builder, op: Compare, constant: u64, x: Value) -> Option<Value> {
    if b[x].op != Op::Cast(Cast::Signed) || b.ty(x) != Type::I64 {
        return None;
    }
    compare_extended(b, op, x, constant, Side::Right)
}

/// Where an operand stands in a comparison.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Side {
    /// The operands in order, with `own` on this side.
    fn arrange<T>(self, own: T, other: T) -> [T; 2] {
        match self {
            Side::Left => [own, other],
            Side::Right => [other, own],
        }
    }
}

/// Compares `extended`, an `I64` that is a sign extension and stands on this `side`, with a constant in the narrow
/// type. Mesa 22 narrows such a comparison itself, and gets it wrong.
fn compare_extended(b: &mut Builder, op: Compare, extended: Value, constant: u64, side: Side) -> Option<Value> {
    let narrow = b[extended].args[0];
    let ty = b.ty(narrow);
    if ty.signed(constant).cast_unsigned() == constant {
        let constant = b.constant(ty, constant);
        let [left, right] = side.arrange(narrow, constant);
        return Some(b.compare(op, left, right));
    }
    // No extended value reaches the constant, so all of one sign compare alike.
    let truth_for = |sample: i64| {
        let [left, right] = side.arrange(sample.cast_unsigned(), constant);
        integer::compare(op, Type::I64, left, right)
    };
    let if_negative = b.bool(truth_for(-1)?);
    let otherwise = b.bool(truth_for(0)?);
    let is_negative = b.slt(narrow, 0);
    Some(b.select(is_negative, if_negative, otherwise))
}

/// If `x` chooses between two constants, as a widened `Bool` does, the same choice between what `evaluate` makes of
/// them. That has the type `ty`.
fn through_select(b: &mut Builder, x: Value, ty: Type, evaluate: impl Fn(u64) -> Option<u64>) -> Option<Value> {
    let (Op::Select, &[condition, then, otherwise]) = (b[x].op, &b[x].args[..]) else { return None };
    let then = b.as_constant(then)?;
    let otherwise = b.as_constant(otherwise)?;
    let then = evaluate(then)?;
    let otherwise = evaluate(otherwise)?;
    let then = b.constant(ty, then);
    Some(b.select(condition, then, otherwise))
}

/// A choice may avoid a poison arm, so it takes the other one.
pub fn select(b: &mut Builder, ty: Type, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
    match (b[condition].op, b[then].op, b[otherwise].op) {
        (Op::Const(0), ..) => Some(otherwise),
        (Op::Const(_), ..) => Some(then),
        _ if then == otherwise => Some(then),
        (Op::Poison, ..) => Some(b.poison(ty)),
        (_, Op::Poison, _) => Some(otherwise),
        (_, _, Op::Poison) => Some(then),
        // The arms differ, so this is the condition or its inverse.
        (_, Op::Const(_), Op::Const(if_false)) if ty == Type::Bool => Some(b.xor(condition, if_false)),
        _ => None,
    }
}

/// The two halves of one integer join to that integer.
pub fn join(b: &Builder, low: Value, high: Value) -> Option<Value> {
    let low = &b[low];
    let high = &b[high];
    let are_halves = low.op == Op::Cast(Cast::Unsigned) && high.op == Op::Cast(Cast::High);
    if are_halves && low.args == high.args { Some(low.args[0]) } else { None }
}

pub fn cast(b: &mut Builder, op: Cast, to: Type, x: Value) -> Option<Value> {
    let from = b.ty(x);
    match (op, b[x].op) {
        (_, Op::Cast(first)) => cast_of_cast(b, b[x].args[0], first, from, op, to),
        (Cast::Unsigned, Op::Join) if to.bits() < from.bits() => {
            let low = b[x].args[0];
            Some(b.cast(op, low, to))
        }
        (Cast::High, Op::Join) => Some(b[x].args[1]),
        _ => through_select(b, x, to, |arm| cast_constant(op, from, to, arm)),
    }
}

/// `source`, cast by `first` to `middle` and on by `second` to `to`, in one cast.
fn cast_of_cast(b: &mut Builder, source: Value, first: Cast, middle: Type, second: Cast, to: Type) -> Option<Value> {
    let from = b.ty(source);
    let first_widens = from.bits() < middle.bits();
    let second_narrows = to.bits() < middle.bits();
    let keeps_only_source_bits = second_narrows && to.bits() <= from.bits();
    let direct = match (first, second) {
        (Cast::Bits, Cast::Bits) => Cast::Bits,
        (Cast::Float, Cast::Float) if first_widens => Cast::Float,
        (Cast::Unsigned | Cast::Signed, Cast::Unsigned) if keeps_only_source_bits => Cast::Unsigned,
        (Cast::Unsigned, Cast::Unsigned | Cast::Signed) if first_widens => Cast::Unsigned,
        (Cast::Signed, Cast::Unsigned) if second_narrows => Cast::Signed,
        (Cast::Signed, Cast::Signed) => Cast::Signed,
        (Cast::Unsigned, Cast::High) if first_widens => return Some(b.constant(to, 0)),
        _ => return None,
    };
    Some(b.cast(direct, source, to))
}
