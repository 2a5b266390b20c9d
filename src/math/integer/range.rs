//! Integer arithmetic that minds the range of its type: ordering, saturation, overflow, halving and high products.

use crate::ir::{Builder, Type, Value};

fn less(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    if signed { b.slt(x, y) } else { b.ult(x, y) }
}

pub fn order(b: &mut Builder, [x, y]: [Value; 2], signed: bool, result: Type) -> Value {
    let (smaller, larger) = (less(b, x, y, signed), less(b, y, x, signed));
    let positive = b.resize_unsigned(larger, result);
    b.except(positive, smaller, -1)
}

pub fn min(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    if signed { b.smin(x, y) } else { b.umin(x, y) }
}

pub fn max(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    if signed { b.smax(x, y) } else { b.umax(x, y) }
}

pub fn min3(b: &mut Builder, [x, y, z]: [Value; 3], signed: bool) -> Value {
    let first = min(b, [x, y], signed);
    min(b, [first, z], signed)
}

pub fn max3(b: &mut Builder, [x, y, z]: [Value; 3], signed: bool) -> Value {
    let first = max(b, [x, y], signed);
    max(b, [first, z], signed)
}

pub fn clamp(b: &mut Builder, [x, low, high]: [Value; 3], signed: bool) -> Value {
    let raised = max(b, [x, low], signed);
    min(b, [raised, high], signed)
}

pub fn median3(b: &mut Builder, [x, y, z]: [Value; 3], signed: bool) -> Value {
    let (low, high) = (min(b, [x, y], signed), max(b, [x, y], signed));
    clamp(b, [z, low, high], signed)
}

pub fn abs(b: &mut Builder, [x]: [Value; 1], signed: bool) -> Value {
    if signed { b.absolute(x) } else { x }
}

pub fn abs_diff(b: &mut Builder, operands: [Value; 2], signed: bool) -> Value {
    let (low, high) = (min(b, operands, signed), max(b, operands, signed));
    b.eval(high - low)
}

fn halve(b: &mut Builder, x: Value, signed: bool) -> Value {
    if signed { b.ashr(x, 1) } else { b.lshr(x, 1) }
}

/// `(x + y) >> 1` without overflow.
pub fn hadd(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    let differing = b.xor(x, y);
    let half = halve(b, differing, signed);
    b.eval((x & y) + half)
}

/// `(x + y + 1) >> 1` without overflow.
pub fn rhadd(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    let differing = b.xor(x, y);
    let half = halve(b, differing, signed);
    b.eval((x | y) - half)
}

/// All ones for a negative integer, else zero.
fn sign_mask(b: &mut Builder, x: Value) -> Value {
    b.ashr(x, b.ty(x).bits() - 1)
}

pub fn mul_hi(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    let high = b.high_product(x, y);
    if !signed {
        return high;
    }
    let (x_negative, y_negative) = (sign_mask(b, x), sign_mask(b, y));
    b.eval(high - (x_negative & y) - (y_negative & x))
}

pub fn mad_hi(b: &mut Builder, [x, y, z]: [Value; 3], signed: bool) -> Value {
    let high = mul_hi(b, [x, y], signed);
    b.add(high, z)
}

pub fn checked_add(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> [Value; 2] {
    let sum = b.add(x, y);
    [sum, if signed { b.has_sign((sum ^ x) & (sum ^ y)) } else { b.ult(sum, x) }]
}

pub fn checked_sub(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> [Value; 2] {
    let difference = b.sub(x, y);
    [difference, if signed { b.has_sign((x ^ y) & (x ^ difference)) } else { b.ult(x, y) }]
}

pub fn checked_mul(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> [Value; 2] {
    let (low, high) = (b.mul(x, y), mul_hi(b, [x, y], signed));
    [low, needs_two_words(b, low, high, signed)]
}

fn needs_two_words(b: &mut Builder, low: Value, high: Value, signed: bool) -> Value {
    let extension = if signed { sign_mask(b, low) } else { b.like(low, 0) };
    b.ne(high, extension)
}

/// `wrapped`, or after an overflow the end of the range that has the sign of `direction`.
fn saturate(b: &mut Builder, [wrapped, overflowed]: [Value; 2], direction: Value, signed: bool) -> Value {
    let largest = b.ty(wrapped).mask();
    if !signed {
        return b.except(wrapped, overflowed, largest);
    }
    let negative = sign_mask(b, direction);
    b.except(wrapped, overflowed, negative ^ (largest >> 1))
}

pub fn add_sat(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    let checked = checked_add(b, [x, y], signed);
    saturate(b, checked, x, signed)
}

pub fn sub_sat(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    if !signed {
        let taken = b.umin(x, y);
        return b.sub(x, taken);
    }
    let checked = checked_sub(b, [x, y], signed);
    saturate(b, checked, x, signed)
}

pub fn shl_sat(b: &mut Builder, [x, count]: [Value; 2], signed: bool) -> Value {
    let shifted = b.shl(x, count);
    let back = if signed { b.ashr(shifted, count) } else { b.lshr(shifted, count) };
    let overflowed = b.ne(back, x);
    saturate(b, [shifted, overflowed], x, signed)
}

pub fn mad_sat(b: &mut Builder, [x, y, z]: [Value; 3], signed: bool) -> Value {
    let product = b.mul(x, y);
    let [low, carried] = checked_add(b, [product, z], false);
    let (carry, high) = (b.resize_unsigned(carried, b.ty(x)), mul_hi(b, [x, y], signed));
    let extension = if signed { sign_mask(b, z) } else { b.like(z, 0) };
    let high = b.eval(high + carry + extension);
    let overflowed = needs_two_words(b, low, high, signed);
    saturate(b, [low, overflowed], high, signed)
}
