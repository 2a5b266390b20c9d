//! `x * y + z` with one rounding, without the device's `Fma`. Three floats go in, and one comes out that is the result,
//! or that rounds to it in the operands' narrower type.
//!
//! The tool is rounding to odd: an inexact sum takes the neighbour whose last bit is set. That bit stands for all that
//! was dropped, so a second rounding, to at least two bits fewer, gives what one rounding would.

use super::classify::{counts_as_zero, is_finite_nonzero};
use super::exponent::{normalize, scale, two_to_the};
use super::precision::{exact_product, exact_sum};
use crate::ir::{Builder, Cast, Type, Value};
use crate::math::format::precision;

/// In the type `wide`, which has more than twice the digits and the range of the operands'. It is rounded to odd.
pub fn in_wider_type(b: &mut Builder, [x, y, z]: [Value; 3], wide: Type) -> Value {
    let x = b.cast(Cast::Float, x, wide);
    let y = b.cast(Cast::Float, y, wide);
    let z = b.cast(Cast::Float, z, wide);
    let product = b.fmul(x, y);
    sum_to_odd(b, product, z)
}

/// Of `bfloat`s, as a `float` that is rounded to odd.
pub fn of_bfloats(b: &mut Builder, operands: [Value; 3]) -> Value {
    near_one(b, operands, |b, operands| in_wider_type(b, operands, Type::F32))
}

/// Of `float`s, by Boldo and Melquiond's method: the exact result is a sum of three floats, of which the two small ones
/// are added to odd.
pub fn of_floats(b: &mut Builder, operands: [Value; 3]) -> Value {
    near_one(b, operands, |b, [x, y, z]| {
        let product = exact_product(b, x, y);
        let sum = exact_sum(b, product.high, z);
        let rest = sum_to_odd(b, sum.low, product.low);
        b.fadd(sum.high, rest)
    })
}

fn sum_to_odd(b: &mut Builder, x: Value, y: Value) -> Value {
    let sum = exact_sum(b, x, y);
    // The error of a sum that is not finite is NaN, which fails this test.
    let error = b.magnitude(sum.low);
    let is_inexact = b.fgt(error, 0.0);
    let bits = b.float_to_bits(sum.high);
    let error_bits = b.float_to_bits(sum.low);
    let sign_position = b.ty(x).bits() - 1;
    let truncated = b.eval(bits - ((bits ^ error_bits) >> sign_position));
    let odd = b.bits_to_float(truncated | 1);
    b.select(is_inexact, odd, sum.high)
}

/// Applies `formula` to `float`s that are scaled so that no step overflows or underflows, and scales its result back.
fn near_one(b: &mut Builder, [x, y, z]: [Value; 3], formula: fn(&mut Builder, [Value; 3]) -> Value) -> Value {
    let digits = precision(Type::F32) as i32;
    // An addend with this exponent lies below every digit of the product, so that only its sign matters.
    let lowest_exponent = -2 * digits - 2;
    // Past this exponent, the product is under a quarter of the addend's last place.
    let highest_exponent = digits + 2;

    let x_parts = Parts::of(b, x);
    let y_parts = Parts::of(b, y);
    let z_parts = Parts::of(b, z);
    let exponent = b.add(x_parts.exponent, y_parts.exponent);
    let z_exponent = b.sub(z_parts.exponent, exponent);
    let raised = b.smax(z_exponent, lowest_exponent);
    let clamped = b.smin(raised, highest_exponent);
    let factor = two_to_the(b, Type::F32, clamped);
    let addend = b.fmul(z_parts.significand, factor);
    let addend = b.select(z_parts.is_ordinary, addend, 0.0);

    let scaled = formula(b, [x_parts.significand, y_parts.significand, addend]);
    let result = scale(b, scaled, exponent);
    let result = flush_denormal(b, result);

    let z_is_larger = b.slt(clamped, z_exponent);
    let z_magnitude = b.magnitude(z);
    let z_is_finite = b.flt(z_magnitude, f64::INFINITY);
    let z_is_not_finite = b.not(z_is_finite);
    let result = b.replace_if(result, (z_is_larger & z_parts.is_ordinary) | z_is_not_finite, z);
    // A product of zero, infinity or NaN is exact.
    let is_ordinary = b.and(x_parts.is_ordinary, y_parts.is_ordinary);
    b.select(is_ordinary, result, x * y + z)
}

/// Scaling into the denormals has rounded a second time, and Apple GPUs give zero there.
fn flush_denormal(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let is_zero = counts_as_zero(b, magnitude);
    let zero = b.value_like(x, 0.0);
    let zero = b.times_sign_of(zero, x);
    b.select(is_zero, zero, x)
}

/// A `float` as `significand * 2^exponent`, with a signed significand from 1 up to 2.
struct Parts {
    significand: Value,
    exponent: Value,
    /// It is neither zero, infinite nor NaN. If it is, the other two mean nothing.
    is_ordinary: Value,
}

impl Parts {
    fn of(b: &mut Builder, x: Value) -> Self {
        let magnitude = b.magnitude(x);
        let normalized = normalize(b, magnitude, 1.0);
        let significand = b.times_sign_of(normalized.significand, x);
        Self { significand, exponent: normalized.exponent, is_ordinary: is_finite_nonzero(b, magnitude) }
    }
}
