//! Functions of integers. Operands have one type of 8 to 64 bits, and the result has it too unless a function says
//! otherwise. This file has ordering, halving and high products; [`bits`] and [`overflow`] have the rest.

pub mod bits;
pub mod overflow;

use super::format::low_mask;
use crate::ir::{Binary, Builder, Signedness, Type, Value};

/// An integer of `width` bits, with its sign spread over the rest of the type that holds it.
pub(super) fn sign_extend(b: &mut Builder, x: Value, width: u32) -> Value {
    let spare = b.ty(x).bits() - width;
    let raised = b.shl(x, spare);
    b.ashr(raised, spare)
}

/// All ones for a negative integer, else zero.
pub(super) fn sign_mask(b: &mut Builder, x: Value) -> Value {
    b.ashr(x, b.ty(x).bits() - 1)
}

fn right_shift(signedness: Signedness) -> Binary {
    match signedness {
        Signedness::Signed => Binary::AShr,
        Signedness::Unsigned => Binary::LShr,
    }
}

fn is_less(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    match signedness {
        Signedness::Signed => b.slt(x, y),
        Signedness::Unsigned => b.ult(x, y),
    }
}

/// -1, 0 or 1 in the type `result`, as `x` is below, equal to or above `y`.
pub fn three_way_compare(b: &mut Builder, x: Value, y: Value, signedness: Signedness, result: Type) -> Value {
    let is_below = is_less(b, x, y, signedness);
    let is_above = is_less(b, y, x, signedness);
    let zero_or_one = b.resize_unsigned(is_above, result);
    b.replace_if(zero_or_one, is_below, -1)
}

pub fn min(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    match signedness {
        Signedness::Signed => b.smin(x, y),
        Signedness::Unsigned => b.umin(x, y),
    }
}

pub fn max(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    match signedness {
        Signedness::Signed => b.smax(x, y),
        Signedness::Unsigned => b.umax(x, y),
    }
}

pub fn min3(b: &mut Builder, x: Value, y: Value, z: Value, signedness: Signedness) -> Value {
    let smaller = min(b, x, y, signedness);
    min(b, smaller, z, signedness)
}

pub fn max3(b: &mut Builder, x: Value, y: Value, z: Value, signedness: Signedness) -> Value {
    let larger = max(b, x, y, signedness);
    max(b, larger, z, signedness)
}

pub fn clamp(b: &mut Builder, x: Value, low: Value, high: Value, signedness: Signedness) -> Value {
    let raised = max(b, x, low, signedness);
    min(b, raised, high, signedness)
}

/// The median is `z`, clamped between the other two.
pub fn median3(b: &mut Builder, x: Value, y: Value, z: Value, signedness: Signedness) -> Value {
    let low = min(b, x, y, signedness);
    let high = max(b, x, y, signedness);
    clamp(b, z, low, high, signedness)
}

/// The magnitude, as an unsigned integer.
pub fn abs(b: &mut Builder, x: Value, signedness: Signedness) -> Value {
    match signedness {
        Signedness::Signed => b.smax(x, 0 - x),
        Signedness::Unsigned => x,
    }
}

/// `|x - y|` without overflow, as an unsigned integer.
pub fn abs_diff(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    let low = min(b, x, y, signedness);
    let high = max(b, x, y, signedness);
    b.sub(high, low)
}

/// `(x + y) >> 1` without overflow, as `x + y` is `2 (x & y) + (x ^ y)`.
pub fn hadd(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    let differing = b.xor(x, y);
    let half = b.binary(right_shift(signedness), differing, 1);
    b.eval((x & y) + half)
}

/// `(x + y + 1) >> 1` without overflow, as `x + y` is `2 (x | y) - (x ^ y)`.
pub fn rhadd(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    let differing = b.xor(x, y);
    let half = b.binary(right_shift(signedness), differing, 1);
    b.eval((x | y) - half)
}

/// `x * y + z`, wrapped.
pub fn mad(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    b.eval(x * y + z)
}

/// The upper half of the unsigned product.
pub(super) fn unsigned_mul_hi(b: &mut Builder, x: Value, y: Value) -> Value {
    match b.ty(x) {
        Type::I32 => b.binary(Binary::UMulHigh, x, y),
        Type::I64 => unsigned_mul_hi_64(b, x, y),
        narrow => {
            let x = b.resize_unsigned(x, Type::I32);
            let y = b.resize_unsigned(y, Type::I32);
            let high = b.eval((x * y) >> narrow.bits());
            b.resize_unsigned(high, narrow)
        }
    }
}

/// Long multiplication with two digits of 32 bits.
fn unsigned_mul_hi_64(b: &mut Builder, x: Value, y: Value) -> Value {
    const DIGIT: u32 = 32;
    let x_low = b.and(x, low_mask(DIGIT));
    let x_high = b.lshr(x, DIGIT);
    let y_low = b.and(y, low_mask(DIGIT));
    let y_high = b.lshr(y, DIGIT);
    let first_row = b.eval(x_high * y_low + ((x_low * y_low) >> DIGIT));
    let second_row = b.eval(x_low * y_high + (first_row & low_mask(DIGIT)));
    b.eval(x_high * y_high + (first_row >> DIGIT) + (second_row >> DIGIT))
}

/// The upper half of the product. Read as unsigned, a negative operand adds the other one to it.
pub fn mul_hi(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    let high = unsigned_mul_hi(b, x, y);
    if !signedness.is_signed() {
        return high;
    }
    let x_negative = sign_mask(b, x);
    let y_negative = sign_mask(b, y);
    b.eval(high - (x_negative & y) - (y_negative & x))
}

pub fn mad_hi(b: &mut Builder, x: Value, y: Value, z: Value, signedness: Signedness) -> Value {
    let high = mul_hi(b, x, y, signedness);
    b.add(high, z)
}
