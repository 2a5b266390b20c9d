//! Taking a float apart into significand and exponent, and putting it together again. It all works on the bits, and
//! is exact unless the result leaves the normal range.

use super::classify::is_finite_nonzero;
use crate::ir::{Builder, Scalar, Type, Value};
use crate::math::format::{encoding_step, fraction_bits, max_exponent, power_of_two, sign_bit};
use crate::math::formula::Expression;

/// A float as a significand and an integer exponent of the same size.
#[derive(Clone, Copy)]
pub(super) struct Normalized {
    pub significand: Value,
    pub exponent: Value,
}

/// A positive, finite `x` as `significand * 2^exponent`, with the significand from `low` up to `2 * low`.
/// Any other `x` gives some significand in that range too.
pub(super) fn normalize(b: &mut Builder, x: Value, low: f64) -> Normalized {
    let exponent_position = fraction_bits(b.ty(x));
    split_bits(b, x, low, exponent_position)
}

/// The same as `significand * 4^exponent`, with the significand up to `4 * low`.
pub(super) fn normalize_base_four(b: &mut Builder, x: Value, low: f64) -> Normalized {
    let exponent_position = fraction_bits(b.ty(x)) + 1;
    split_bits(b, x, low, exponent_position)
}

/// The exponent is what the bits of `x`, less those of `low`, hold from `exponent_position` up.
fn split_bits(b: &mut Builder, x: Value, low: f64, exponent_position: u32) -> Normalized {
    let bits = bits_as_if_normal(b, x);
    let low = b.value_like(x, low);
    let low_bits = b.float_to_bits(low);
    let distance = b.sub(bits, low_bits);
    let exponent = b.ashr(distance, exponent_position);
    let significand = b.bits_to_float(bits - (exponent << exponent_position));
    Normalized { significand, exponent }
}

/// The bits of `x`. A `double` denormal gets a full significand, and an exponent field below zero.
fn bits_as_if_normal(b: &mut Builder, x: Value) -> Value {
    /// A power of two that makes every denormal normal.
    const LIFT: i32 = 54;
    let bits = b.float_to_bits(x);
    if b.ty(x) != Type::F64 {
        return bits;
    }
    let is_denormal = b.flt(x, f64::MIN_POSITIVE);
    let lifted = b.fmul(x, power_of_two(LIFT));
    let lifted_bits = b.float_to_bits(lifted);
    b.replace_if(bits, is_denormal, lifted_bits - (i64::from(LIFT) << fraction_bits(Type::F64)))
}

/// `2^exponent` in the float type `ty`, for an integer in the normal range.
pub(super) fn two_to_the(b: &mut Builder, ty: Type, exponent: impl Expression) -> Value {
    let exponent = b.eval(exponent);
    b.bits_to_float((exponent + max_exponent(ty)) << fraction_bits(ty))
}

/// `x * 2^exponent`, for an integer of up to twice the normal range.
pub(super) fn scale(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let ty = b.ty(x);
    let half = b.ashr(exponent, 1);
    let first_factor = two_to_the(b, ty, half);
    let second_factor = two_to_the(b, ty, exponent - half);
    b.eval(x * first_factor * second_factor)
}

/// A fraction from 0.5 up to 1, and an `I32` exponent. Zero, infinity and NaN give themselves and 0.
pub fn frexp(b: &mut Builder, x: Value) -> [Value; 2] {
    let magnitude = b.magnitude(x);
    let parts = normalize(b, magnitude, 0.5);
    let is_ordinary = is_finite_nonzero(b, magnitude);
    let fraction = b.times_sign_of(parts.significand, x);
    let exponent = b.resize_signed(parts.exponent, Type::I32);
    let fraction = b.select(is_ordinary, fraction, x);
    let exponent = b.select(is_ordinary, exponent, 0);
    [fraction, exponent]
}

/// The exponent as an `I32`: the lowest for zero and NaN, and the highest for infinity.
pub fn ilogb(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let parts = normalize(b, magnitude, 1.0);
    let is_ordinary = is_finite_nonzero(b, magnitude);
    let exponent = b.resize_signed(parts.exponent, Type::I32);
    let is_infinite = b.feq(magnitude, f64::INFINITY);
    let exponent = b.select(is_ordinary, exponent, i32::MIN);
    b.replace_if(exponent, is_infinite, i32::MAX)
}

/// `x * 2^exponent`, for any `I32`. The smallest factor goes first, so that only the last product can round.
pub fn ldexp(b: &mut Builder, x: Value, exponent: Value) -> Value {
    /// This many normal factors span every result.
    const FACTORS: usize = 3;
    let ty = b.ty(x);
    let mut remaining = exponent;
    let mut steps = [exponent; FACTORS];
    for step in &mut steps {
        let raised = b.smax(remaining, 1 - max_exponent(ty));
        let taken = b.smin(raised, max_exponent(ty));
        remaining = b.sub(remaining, taken);
        *step = b.resize_signed(taken, ty.as_int());
    }
    let mut product = x;
    for step in steps.into_iter().rev() {
        let factor = two_to_the(b, ty, step);
        product = b.fmul(product, factor);
    }
    product
}

/// The `scalar` next to `x` on the way to `y`. It steps through denormals whether or not the device flushes them.
pub fn next_after(b: &mut Builder, x: Value, y: Value, scalar: Scalar) -> Value {
    let step = encoding_step(scalar);
    let x_bits = b.float_to_bits(x);
    let y_bits = b.float_to_bits(y);
    let x_magnitude = b.magnitude_bits(x);
    let y_magnitude = b.magnitude_bits(y);
    let y_is_smaller = b.ult(y_magnitude, x_magnitude);
    let signs_differ = b.has_sign_bit(x_bits ^ y_bits);
    let next = b.replace_if(x_bits + step, y_is_smaller | signs_differ, x_bits - step);

    let x_is_zero = b.eq(x_magnitude, 0);
    let y_is_zero = b.eq(y_magnitude, 0);
    let same_bits = b.eq(x_bits, y_bits);
    let next = b.replace_if(next, x_is_zero, (y_bits & sign_bit(scalar.ty())) | step);
    let next = b.replace_if(next, same_bits | (x_is_zero & y_is_zero), y_bits);
    let result = b.bits_to_float(next);
    let result = b.propagate_nan(result, y);
    b.propagate_nan(result, x)
}
