//! Signs, ordering and blending: the functions that a few operations compute in any float type.

use crate::ir::{Builder, Value};
use crate::math::format::sign_bit;

pub fn abs(b: &mut Builder, x: Value) -> Value {
    b.magnitude(x)
}

pub fn copysign(b: &mut Builder, x: Value, source: Value) -> Value {
    let sign = sign_bit(b.ty(x));
    let magnitude = b.magnitude_bits(x);
    let source_bits = b.float_to_bits(source);
    b.bits_to_float(magnitude | (source_bits & sign))
}

/// 1 with the sign of `x`. Zeros stay as they are, and NaN gives 0.
pub fn sign(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let is_nan = b.is_nan(x);
    let is_nonzero = b.fgt(magnitude, 0.0);
    let one = b.value_like(x, 1.0);
    let unsigned = b.select(is_nonzero, one, 0.0);
    let signed = b.times_sign_of(unsigned, x);
    b.replace_if(signed, is_nan, 0.0)
}

/// `x` as any arithmetic would pass it on: flushed if it is a denormal, and quiet if it is NaN.
pub fn canonicalize(b: &mut Builder, x: Value) -> Value {
    b.fmul(x, 1.0)
}

pub fn min3(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let smaller = b.fmin(x, y);
    b.fmin(smaller, z)
}

pub fn max3(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let larger = b.fmax(x, y);
    b.fmax(larger, z)
}

/// NaN gives `low`.
pub fn clamp(b: &mut Builder, x: Value, low: Value, high: Value) -> Value {
    b.fclamp(x, low, high)
}

pub fn saturate(b: &mut Builder, x: Value) -> Value {
    b.fclamp(x, 0.0, 1.0)
}

/// `z`, clamped between the other two. That gives what Apple GPUs give when some operands are NaN.
pub fn median3(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let low = b.fmin(x, y);
    let high = b.fmax(x, y);
    b.fclamp(z, low, high)
}

/// LLVM's `minimum`: NaN wins, and -0 is below +0.
pub fn minimum(b: &mut Builder, x: Value, y: Value) -> Value {
    let smaller = b.fmin(x, y);
    let x_bits = b.float_to_bits(x);
    let y_bits = b.float_to_bits(y);
    let if_equal = b.bits_to_float(x_bits | y_bits);
    settle_zeros_and_nans(b, x, y, smaller, if_equal)
}

/// LLVM's `maximum`: NaN wins, and +0 is above -0.
pub fn maximum(b: &mut Builder, x: Value, y: Value) -> Value {
    let larger = b.fmax(x, y);
    let x_bits = b.float_to_bits(x);
    let y_bits = b.float_to_bits(y);
    let if_equal = b.bits_to_float(x_bits & y_bits);
    settle_zeros_and_nans(b, x, y, larger, if_equal)
}

fn settle_zeros_and_nans(b: &mut Builder, x: Value, y: Value, if_unequal: Value, if_equal: Value) -> Value {
    let are_equal = b.feq(x, y);
    let result = b.select(are_equal, if_equal, if_unequal);
    let result = b.propagate_nan(result, x);
    b.propagate_nan(result, y)
}

/// `x - y` where that is positive, and else 0.
pub fn fdim(b: &mut Builder, x: Value, y: Value) -> Value {
    let is_no_larger = b.fle(x, y);
    b.replace_if(x - y, is_no_larger, 0.0)
}

/// 0 below `edge`, and 1 from there on.
pub fn step(b: &mut Builder, edge: Value, x: Value) -> Value {
    let is_below = b.flt(x, edge);
    let zero = b.value_like(x, 0.0);
    b.select(is_below, zero, 1.0)
}

/// Hermite's cubic, which rises from 0 at `start` to 1 at `end`.
pub fn smoothstep(b: &mut Builder, start: Value, end: Value, x: Value) -> Value {
    let t = b.fclamp((x - start) / (end - start), 0.0, 1.0);
    b.eval(t * t * (3.0 - 2.0 * t))
}

/// `x + (y - x) * share`.
pub fn mix(b: &mut Builder, x: Value, y: Value, share: Value) -> Value {
    b.mul_add(y - x, share, x)
}

/// `x * y + z`, rounded once if the target fuses, and else twice.
pub fn mul_add(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    b.mul_add(x, y, z)
}
