//! Signs, ordering, division and the other functions that take a few operations.

use crate::ir::{Builder, Cast, Op, Type, Unary, Value};
use crate::math::shorthand::{power_of_two, sign_bit};

pub fn copysign(b: &mut Builder, x: Value, source: Value) -> Value {
    let (magnitude, bits, sign) = (b.magnitude_bits(x), b.encoding(source), sign_bit(b.ty(x)));
    b.decode(magnitude | (bits & sign))
}

/// Zeros keep their sign, and NaN gives 0.
pub fn sign(b: &mut Builder, x: Value) -> Value {
    let (magnitude, nan) = (b.magnitude(x), b.holds_nan(x));
    let nonzero = b.above(magnitude, 0.0);
    let one = b.like(x, 1.0);
    let unit = b.select(nonzero, one, 0.0);
    let signed = b.times_sign_of(unit, x);
    b.except(signed, nan, 0.0)
}

pub fn min3(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let first = b.fmin(x, y);
    b.fmin(first, z)
}

pub fn max3(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let first = b.fmax(x, y);
    b.fmax(first, z)
}

/// Clamping `z` gives what Apple GPUs give when some operands are NaN.
pub fn median3(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let (low, high) = (b.fmin(x, y), b.fmax(x, y));
    b.limit(z, low, high)
}

/// LLVM's `minimum`: NaN wins, and -0 is below +0.
pub fn minimum(b: &mut Builder, x: Value, y: Value) -> Value {
    let (smaller, x_bits, y_bits) = (b.fmin(x, y), b.encoding(x), b.encoding(y));
    let tie = b.decode(x_bits | y_bits);
    strict_extreme(b, [x, y], smaller, tie)
}

/// LLVM's `maximum`: NaN wins, and +0 is above -0.
pub fn maximum(b: &mut Builder, x: Value, y: Value) -> Value {
    let (larger, x_bits, y_bits) = (b.fmax(x, y), b.encoding(x), b.encoding(y));
    let tie = b.decode(x_bits & y_bits);
    strict_extreme(b, [x, y], larger, tie)
}

fn strict_extreme(b: &mut Builder, [x, y]: [Value; 2], extreme: Value, tie: Value) -> Value {
    let equal = b.feq(x, y);
    let result = b.except(extreme, equal, tie);
    let result = b.keep_nan(result, x);
    b.keep_nan(result, y)
}

pub fn fdim(b: &mut Builder, x: Value, y: Value) -> Value {
    let no_larger = b.fle(x, y);
    b.except(x - y, no_larger, 0.0)
}

pub fn step(b: &mut Builder, edge: Value, x: Value) -> Value {
    let (before, zero) = (b.below(x, edge), b.like(x, 0.0));
    b.select(before, zero, 1.0)
}

pub fn smoothstep(b: &mut Builder, start: Value, end: Value, x: Value) -> Value {
    let t = b.limit((x - start) / (end - start), 0.0, 1.0);
    b.eval(t * t * (3.0 - 2.0 * t))
}

/// LLVM's `fdiv`. Without fast-math flags Metal rounds it correctly, which GPUs do not: `6 / 3` may fall short of 2.
/// A fused residual leaves an error below 0.500001 units, unless the quotient is so small that its correction is
/// flushed. Drivers that do not fuse run on CPUs, and divide exactly.
pub fn divide(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    if b.fast || !b.fuses || ty == Type::F64 {
        return b.fdiv(x, y);
    }
    let (x, y) = (b.widen(x), b.widen(y));
    // The reciprocal of a huge divisor would be flushed, and so would the residual of a tiny dividend.
    let (dividend, divisor) = (b.magnitude(x), b.magnitude(y));
    let (tiny, huge, one) = (b.below(dividend, power_of_two(-64)), b.above(divisor, power_of_two(64)), b.like(x, 1.0));
    let factor = b.except(one, tiny, power_of_two(48));
    let factor = b.except(factor, huge, 0.25);
    let (x, y) = (b.fmul(x, factor), b.fmul(y, factor));
    let rough = b.fdiv(x, y);
    let negated = b.unary(Unary::FNeg, rough);
    let residual = b.emit(Op::Fma, Type::F32, &[negated, y, x]);
    let correction = b.fdiv(residual, y);
    let size = b.magnitude(correction);
    let (inexact, finite) = (b.above(size, 0.0), b.below(size, f64::INFINITY));
    let quotient = b.except(rough, inexact & finite, rough + correction);
    b.cast(Cast::Float, quotient, ty)
}
