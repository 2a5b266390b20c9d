//! LLVM's binary operators and comparisons, on one pair of scalars.
//!
//! Two values and their LLVM type go in, and the result comes out. LLVM has more types than the IR, and this file makes
//! up the difference. An odd-sized integer is held zero-extended in a larger one, so its sign is extended before a
//! signed operation, and its spare bits are cleared after one that may set them. A `bfloat` is held in a float, so
//! each result is rounded.

use super::mistyped;
use crate::bitcode::{BinaryOp, FloatPredicate, IntPredicate, Predicate};
use crate::error::Result;
use crate::ir::{Binary, Builder, Compare, Scalar, Signedness, Type, Value};
use crate::math::{divide, remainder, round_to_bfloat};

/// Spreads the sign of an integer of `width` bits over the type that holds it.
pub(super) fn sign_extend(b: &mut Builder, x: Value, width: u8) -> Value {
    let spare_bits = b.ty(x).bits() - u32::from(width);
    if spare_bits == 0 {
        return x;
    }
    let at_top = b.shl(x, spare_bits);
    b.ashr(at_top, spare_bits)
}

/// Clears the bits of `x` from `width` up.
pub(super) fn mask_to_width(b: &mut Builder, x: Value, width: u8) -> Value {
    if b.ty(x).bits() == u32::from(width) {
        return x;
    }
    b.and(x, (1u64 << width) - 1)
}

/// Truncates an integer to `width` bits, or extends it with zeros.
pub(super) fn resize_to_width(b: &mut Builder, x: Value, width: u8) -> Value {
    let resized = b.resize_unsigned(x, Scalar::Int(width).ty());
    mask_to_width(b, resized, width)
}

pub(super) fn binary(b: &mut Builder, op: BinaryOp, scalar: Scalar, x: Value, y: Value) -> Result<Value> {
    match scalar {
        Scalar::Int(width) => Ok(integer_binary(b, integer_op(op), width, x, y)),
        Scalar::Half | Scalar::Float | Scalar::Double => float_binary(b, op, x, y),
        Scalar::BFloat => {
            let result = float_binary(b, op, x, y)?;
            Ok(round_to_bfloat(b, result))
        }
        Scalar::Pointer => Err(mistyped()),
    }
}

fn float_binary(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Result<Value> {
    match op {
        BinaryOp::Add => Ok(b.fadd(x, y)),
        BinaryOp::Sub => Ok(b.fsub(x, y)),
        BinaryOp::Mul => Ok(b.fmul(x, y)),
        BinaryOp::Div => Ok(divide(b, x, y)),
        BinaryOp::Rem => Ok(remainder(b, x, y)),
        _ => Err(mistyped()),
    }
}

fn integer_op(op: BinaryOp) -> Binary {
    match op {
        BinaryOp::Add => Binary::Add,
        BinaryOp::Sub => Binary::Sub,
        BinaryOp::Mul => Binary::Mul,
        BinaryOp::UDiv => Binary::UDiv,
        BinaryOp::Div => Binary::SDiv,
        BinaryOp::URem => Binary::URem,
        BinaryOp::Rem => Binary::SRem,
        BinaryOp::Shl => Binary::Shl,
        BinaryOp::LShr => Binary::LShr,
        BinaryOp::AShr => Binary::AShr,
        BinaryOp::And => Binary::And,
        BinaryOp::Or => Binary::Or,
        BinaryOp::Xor => Binary::Xor,
    }
}

fn integer_binary(b: &mut Builder, op: Binary, width: u8, mut x: Value, mut y: Value) -> Value {
    // These set no spare bit, and they are all that the IR can do with a `Bool`.
    if matches!(op, Binary::And | Binary::Or | Binary::Xor) {
        return b.binary(op, x, y);
    }
    if width == 1 {
        x = b.resize_unsigned(x, Type::I8);
        y = b.resize_unsigned(y, Type::I8);
        let byte = b.binary(op, x, y);
        return b.resize_unsigned(byte, Type::Bool);
    }
    if matches!(op, Binary::SDiv | Binary::SRem | Binary::AShr) {
        x = sign_extend(b, x, width);
    }
    if matches!(op, Binary::SDiv | Binary::SRem) {
        y = sign_extend(b, y, width);
    }
    let result = b.binary(op, x, y);
    mask_to_width(b, result, width)
}

pub(super) fn compare(b: &mut Builder, predicate: Predicate, scalar: Scalar, x: Value, y: Value) -> Result<Value> {
    let is_float = scalar.ty().is_float();
    match predicate {
        Predicate::Float(predicate) if is_float => Ok(compare_floats(b, predicate, x, y)),
        Predicate::Int(predicate) if !is_float => Ok(compare_integers(b, predicate, scalar, x, y)),
        _ => Err(mistyped()),
    }
}

/// Compares integers or pointers. The IR has no "greater than", so that swaps its operands.
fn compare_integers(b: &mut Builder, predicate: IntPredicate, scalar: Scalar, x: Value, y: Value) -> Value {
    use Signedness::{Signed, Unsigned};
    let mut order = |op, signedness, operands| {
        let x = widen_for_ordering(b, x, scalar, signedness);
        let y = widen_for_ordering(b, y, scalar, signedness);
        match operands {
            Operands::AsGiven => b.compare(op, x, y),
            Operands::Swapped => b.compare(op, y, x),
        }
    };
    match predicate {
        IntPredicate::Eq => b.eq(x, y),
        IntPredicate::Ne => b.ne(x, y),
        IntPredicate::ULt => order(Compare::ULt, Unsigned, Operands::AsGiven),
        IntPredicate::ULe => order(Compare::ULe, Unsigned, Operands::AsGiven),
        IntPredicate::UGt => order(Compare::ULt, Unsigned, Operands::Swapped),
        IntPredicate::UGe => order(Compare::ULe, Unsigned, Operands::Swapped),
        IntPredicate::SLt => order(Compare::SLt, Signed, Operands::AsGiven),
        IntPredicate::SLe => order(Compare::SLe, Signed, Operands::AsGiven),
        IntPredicate::SGt => order(Compare::SLt, Signed, Operands::Swapped),
        IntPredicate::SGe => order(Compare::SLe, Signed, Operands::Swapped),
    }
}

enum Operands {
    AsGiven,
    Swapped,
}

/// `x` as an IR integer that orders as it does.
fn widen_for_ordering(b: &mut Builder, x: Value, scalar: Scalar, signedness: Signedness) -> Value {
    match scalar {
        Scalar::Int(1) => b.resize(x, Type::I8, signedness),
        Scalar::Int(width) if signedness.is_signed() => sign_extend(b, x, width),
        _ => x,
    }
}

fn compare_floats(b: &mut Builder, predicate: FloatPredicate, x: Value, y: Value) -> Value {
    let mut negation_of = |opposite| {
        let holds = compare_floats(b, opposite, x, y);
        b.not(holds)
    };
    match predicate {
        FloatPredicate::False => b.bool(false),
        FloatPredicate::OrderedEq => b.feq(x, y),
        FloatPredicate::OrderedGt => b.flt(y, x),
        FloatPredicate::OrderedGe => b.fle(y, x),
        FloatPredicate::OrderedLt => b.flt(x, y),
        FloatPredicate::OrderedLe => b.fle(x, y),
        FloatPredicate::OrderedNe => {
            let is_less = b.flt(x, y);
            let is_greater = b.flt(y, x);
            b.or(is_less, is_greater)
        }
        FloatPredicate::Ordered => {
            let x_is_number = b.feq(x, x);
            let y_is_number = b.feq(y, y);
            b.and(x_is_number, y_is_number)
        }
        FloatPredicate::UnorderedNe => b.fne(x, y),
        FloatPredicate::Unordered => negation_of(FloatPredicate::Ordered),
        FloatPredicate::UnorderedEq => negation_of(FloatPredicate::OrderedNe),
        FloatPredicate::UnorderedGt => negation_of(FloatPredicate::OrderedLe),
        FloatPredicate::UnorderedGe => negation_of(FloatPredicate::OrderedLt),
        FloatPredicate::UnorderedLt => negation_of(FloatPredicate::OrderedGe),
        FloatPredicate::UnorderedLe => negation_of(FloatPredicate::OrderedGt),
        FloatPredicate::True => negation_of(FloatPredicate::False),
    }
}
