//! LLVM's binary operators and comparisons, on one scalar of any type.

use super::mistyped;
use crate::error::Result;
use crate::ir::{Binary, Builder, Compare, Scalar, Type, Value};
use crate::math::{divide, remainder, round_to_bfloat};

/// An integer of `width` bits with its sign spread over the type that holds it.
pub fn sign_extended(b: &mut Builder, x: Value, width: u8) -> Value {
    let spare = b.ty(x).bits() - u32::from(width);
    if spare == 0 {
        return x;
    }
    let high = b.shl(x, spare);
    b.ashr(high, spare)
}

/// `x` with the bits from `width` up cleared.
pub fn wrapped(b: &mut Builder, x: Value, width: u8) -> Value {
    if b.ty(x).bits() == u32::from(width) { x } else { b.and(x, (1u64 << width) - 1) }
}

pub fn binary(b: &mut Builder, code: u8, scalar: Scalar, [x, y]: [Value; 2]) -> Result<Value> {
    use Binary::*;
    const INTEGER: [Binary; 13] = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    let result = match (scalar, code) {
        (Scalar::Pointer, _) => return Err(mistyped()),
        (Scalar::Int(width), _) => {
            return Ok(integer(b, *INTEGER.get(usize::from(code)).ok_or_else(mistyped)?, width, x, y));
        }
        (_, 0) => b.fadd(x, y),
        (_, 1) => b.fsub(x, y),
        (_, 2) => b.fmul(x, y),
        (_, 4) => divide(b, x, y),
        (_, 6) => remainder(b, x, y),
        _ => return Err(mistyped()),
    };
    Ok(if scalar == Scalar::BFloat { round_to_bfloat(b, result) } else { result })
}

fn integer(b: &mut Builder, op: Binary, width: u8, x: Value, y: Value) -> Value {
    use Binary::*;
    let result = match op {
        And | Or | Xor => return b.binary(op, x, y),
        _ if width == 1 => {
            let [x, y] = [x, y].map(|bit| b.resize_unsigned(bit, Type::I8));
            let byte = b.binary(op, x, y);
            return b.resize_unsigned(byte, Type::Bool);
        }
        SDiv | SRem => {
            let [x, y] = [x, y].map(|operand| sign_extended(b, operand, width));
            b.binary(op, x, y)
        }
        AShr => {
            let x = sign_extended(b, x, width);
            b.ashr(x, y)
        }
        _ => b.binary(op, x, y),
    };
    wrapped(b, result, width)
}

pub fn compare(b: &mut Builder, predicate: u8, scalar: Scalar, x: Value, y: Value) -> Result<Value> {
    use Compare::*;
    let is_signed = predicate >= 38;
    let [x, y] = [x, y].map(|operand| match scalar {
        Scalar::Int(1) if predicate > 33 => b.resize(operand, Type::I8, crate::ir::Signedness::from_signed(is_signed)),
        Scalar::Int(width) if is_signed => sign_extended(b, operand, width),
        _ => operand,
    });
    let (op, x, y) = match (predicate, scalar.ty().is_float()) {
        (0..=15, true) => return Ok(compare_floats(b, predicate, x, y)),
        (32, false) => (Eq, x, y),
        (33, false) => (Ne, x, y),
        (34 | 38, false) => (if is_signed { SLt } else { ULt }, y, x),
        (35 | 39, false) => (if is_signed { SLe } else { ULe }, y, x),
        (36 | 40, false) => (if is_signed { SLt } else { ULt }, x, y),
        (37 | 41, false) => (if is_signed { SLe } else { ULe }, x, y),
        _ => return Err(mistyped()),
    };
    Ok(b.compare(op, x, y))
}

/// The predicate's bits say whether it holds for equal, greater, less and unordered operands.
fn compare_floats(b: &mut Builder, predicate: u8, x: Value, y: Value) -> Value {
    match predicate {
        0 => b.bool(false),
        1 => b.feq(x, y),
        2 => b.flt(y, x),
        3 => b.fle(y, x),
        4 => b.flt(x, y),
        5 => b.fle(x, y),
        6 => {
            let (less, greater) = (b.flt(x, y), b.flt(y, x));
            b.or(less, greater)
        }
        7 => {
            let (first, second) = (b.feq(x, x), b.feq(y, y));
            b.and(first, second)
        }
        14 => b.fne(x, y),
        _ => {
            let opposite = compare_floats(b, predicate ^ 15, x, y);
            b.not(opposite)
        }
    }
}
