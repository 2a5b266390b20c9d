//! Metal's `fast_` functions: the formulas of its specification over the device's approximations, with the quirks
//! that were measured on Apple GPUs. All of them take `float`.

use super::series::split;
use super::{inverse, power};
use crate::ir::{Builder, Unary, Value};
use crate::math::formula::Typed;
use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_10, LOG2_E, LOG10_2, PI};

pub fn exp(b: &mut Builder, x: Value) -> Value {
    b.apply(Unary::Exp2, x * LOG2_E)
}

pub fn exp10(b: &mut Builder, x: Value) -> Value {
    b.apply(Unary::Exp2, x * LOG2_10)
}

fn scaled_log2(b: &mut Builder, x: impl Typed, factor: f64) -> Value {
    let log = b.apply(Unary::Log2, x);
    b.fmul(log, factor)
}

pub fn log(b: &mut Builder, x: Value) -> Value {
    scaled_log2(b, x, LN_2)
}

pub fn log10(b: &mut Builder, x: Value) -> Value {
    scaled_log2(b, x, LOG10_2)
}

pub fn powr(b: &mut Builder, x: Value, y: Value) -> Value {
    let log = b.unary(Unary::Log2, x);
    b.apply(Unary::Exp2, log * y)
}

pub fn pow(b: &mut Builder, x: Value, y: Value) -> Value {
    power::signed(b, x, y, powr)
}

/// `Sin`, `Cos` or both of `x`. Apple GPUs give 0 past `2^22` quarter turns, and for NaN.
pub fn circular<const N: usize>(b: &mut Builder, x: Value, ops: [Unary; N]) -> [Value; N] {
    b.exactly(|b| {
        // Vulkan promises nothing past half a turn. The first part of 2 pi is short, so its multiples are exact.
        let turns = b.apply(Unary::RoundEven, x * 0.5 * FRAC_1_PI);
        let rest = b.mul_add(turns, -6.281_25, x);
        let rest = b.mul_add(turns, -0.001_935_307_179_586_477, rest);
        let magnitude = b.magnitude(x);
        let in_range = b.fle(magnitude, 6_588_397.5);
        ops.map(|op| {
            let result = b.unary(op, rest);
            b.select(in_range, result, 0.0)
        })
    })
}

pub fn tan(b: &mut Builder, x: Value) -> Value {
    let [sine, cosine] = circular(b, x, [Unary::Sin, Unary::Cos]);
    b.fdiv(sine, cosine)
}

/// The arctangent of the quotient, so `0 / 0` gives NaN and the sign of a zero `y` is not seen.
pub fn atan2(b: &mut Builder, y: Value, x: Value) -> Value {
    b.exactly(|b| {
        let ratio = b.fdiv(y, x);
        let (angle, magnitude) = (inverse::atan(b, ratio), b.magnitude(ratio));
        // Apple GPUs give zero at the very bottom of the normal range.
        let underflows = b.fle(magnitude, f64::from(f32::MIN_POSITIVE));
        let angle = b.except(angle, underflows, angle * 0.0);
        let (leftward, downward) = (b.below(x, 0.0), b.below(y, 0.0));
        let turned = b.except(angle + PI, downward, angle - PI);
        b.except(angle, leftward, turned)
    })
}

/// `e^x / 2 + weight * e^-x`.
pub fn mean_of_exps(b: &mut Builder, x: Value, weight: f64) -> Value {
    let (rising, falling) = (exp(b, x), b.apply(Unary::Exp2, x * -LOG2_E));
    b.mul_add(rising, 0.5, falling * weight)
}

/// NaN once the exponential overflows, as on Apple GPUs.
pub fn tanh(b: &mut Builder, x: Value) -> Value {
    let t = b.apply(Unary::Exp2, x * 2.885_390_081_777_926_8);
    b.exactly(|b| b.eval((t - 1.0) / (t + 1.0)))
}

/// `log(x + sqrt(x^2 + offset))`.
pub fn log_with_root(b: &mut Builder, x: Value, offset: f64) -> Value {
    let square = b.mul_add(x, x, offset);
    let root = b.unary(Unary::Sqrt, square);
    scaled_log2(b, x + root, LN_2)
}

pub fn asinh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let result = log_with_root(b, magnitude, 1.0);
    b.times_sign_of(result, x)
}

pub fn atanh(b: &mut Builder, x: Value) -> Value {
    let log = scaled_log2(b, (1.0 + x) / (1.0 - x), LN_2);
    b.fmul(log, 0.5)
}

/// `x - y * trunc(x / y)`, in which Apple GPUs do not round the product.
pub fn fmod(b: &mut Builder, x: Value, y: Value) -> Value {
    b.exactly(|b| {
        let count = b.apply(Unary::Trunc, x / y);
        let count = b.unary(Unary::FNeg, count);
        if b.fuses {
            return b.mul_add(count, y, x);
        }
        let [high, low] = split(b, y);
        b.eval(x + count * high + count * low)
    })
}

/// Unlike the precise one, it gives NaN if both `x` and `y` are.
pub fn median3(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    b.exactly(|b| {
        let (low, high) = (b.fmin(x, y), b.fmax(x, y));
        let raised = b.fmax(z, low);
        let within = b.fle(raised, high);
        b.select(within, raised, high)
    })
}
