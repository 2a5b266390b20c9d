//! Metal's `fast_` functions: the formulas of its specification over the device's approximations, with the quirks
//! that were measured on Apple GPUs. All of them take `float`.

use super::inverse::atan;
use super::power::signed_power;
use super::precision::split;
use crate::ir::{Builder, Unary, Value};
use crate::math::format::MIN_NORMAL_FLOAT;
use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_10, LOG2_E, LOG10_2, PI};

pub fn sqrt(b: &mut Builder, x: Value) -> Value {
    b.unary(Unary::Sqrt, x)
}

pub fn rsqrt(b: &mut Builder, x: Value) -> Value {
    b.unary(Unary::InverseSqrt, x)
}

pub fn exp2(b: &mut Builder, x: Value) -> Value {
    b.unary(Unary::Exp2, x)
}

pub fn exp(b: &mut Builder, x: Value) -> Value {
    b.eval_unary(Unary::Exp2, x * LOG2_E)
}

pub fn exp10(b: &mut Builder, x: Value) -> Value {
    b.eval_unary(Unary::Exp2, x * LOG2_10)
}

pub fn log2(b: &mut Builder, x: Value) -> Value {
    b.unary(Unary::Log2, x)
}

pub fn log(b: &mut Builder, x: Value) -> Value {
    let binary_log = log2(b, x);
    b.fmul(binary_log, LN_2)
}

pub fn log10(b: &mut Builder, x: Value) -> Value {
    let binary_log = log2(b, x);
    b.fmul(binary_log, LOG10_2)
}

/// `exp2(log2(x) * y)`.
pub fn powr(b: &mut Builder, x: Value, y: Value) -> Value {
    let binary_log = log2(b, x);
    b.eval_unary(Unary::Exp2, binary_log * y)
}

pub fn pow(b: &mut Builder, x: Value, y: Value) -> Value {
    signed_power(b, x, y, powr)
}

/// The device's `Sin`, `Cos` or both, of `x` less its whole turns: Vulkan promises nothing past half a turn.
fn circular<const N: usize>(b: &mut Builder, x: Value, ops: [Unary; N]) -> [Value; N] {
    // Two parts of 2 pi. The first is short, so its multiples are exact.
    const TURN_HIGH: f64 = 6.281_25;
    const TURN_LOW: f64 = 0.001_935_307_179_586_477;
    /// `2^22` quarter turns. Apple GPUs give 0 past it, and for NaN.
    const MAX_ANGLE: f64 = 6_588_397.5;
    b.exactly(|b| {
        let turns = b.eval_unary(Unary::RoundEven, x * 0.5 * FRAC_1_PI);
        let rest = b.mul_add(turns, -TURN_HIGH, x);
        let rest = b.mul_add(turns, -TURN_LOW, rest);
        let magnitude = b.magnitude(x);
        let is_in_range = b.fle(magnitude, MAX_ANGLE);
        ops.map(|op| {
            let result = b.unary(op, rest);
            b.select(is_in_range, result, 0.0)
        })
    })
}

pub fn sin(b: &mut Builder, x: Value) -> Value {
    let [sine] = circular(b, x, [Unary::Sin]);
    sine
}

pub fn cos(b: &mut Builder, x: Value) -> Value {
    let [cosine] = circular(b, x, [Unary::Cos]);
    cosine
}

pub fn sincos(b: &mut Builder, x: Value) -> [Value; 2] {
    circular(b, x, [Unary::Sin, Unary::Cos])
}

pub fn tan(b: &mut Builder, x: Value) -> Value {
    let [sine, cosine] = sincos(b, x);
    b.fdiv(sine, cosine)
}

/// The arctangent of the quotient, so `0 / 0` gives NaN and the sign of a zero `y` is not seen.
pub fn atan2(b: &mut Builder, y: Value, x: Value) -> Value {
    b.exactly(|b| {
        let ratio = b.fdiv(y, x);
        let angle = atan(b, ratio);
        // Apple GPUs give zero at the very bottom of the normal range.
        let magnitude = b.magnitude(ratio);
        let underflows = b.fle(magnitude, MIN_NORMAL_FLOAT);
        let angle = b.replace_if(angle, underflows, angle * 0.0);

        let is_leftward = b.flt(x, 0.0);
        let is_downward = b.flt(y, 0.0);
        let opposite = b.replace_if(angle + PI, is_downward, angle - PI);
        b.replace_if(angle, is_leftward, opposite)
    })
}

/// `e^x / 2 + weight * e^-x`.
fn sum_of_exponentials(b: &mut Builder, x: Value, weight: f64) -> Value {
    let rising = exp(b, x);
    let falling = b.eval_unary(Unary::Exp2, x * -LOG2_E);
    b.mul_add(rising, 0.5, falling * weight)
}

pub fn sinh(b: &mut Builder, x: Value) -> Value {
    sum_of_exponentials(b, x, -0.5)
}

pub fn cosh(b: &mut Builder, x: Value) -> Value {
    sum_of_exponentials(b, x, 0.5)
}

/// `(e^2x - 1) / (e^2x + 1)`. It is NaN once the exponential overflows, as on Apple GPUs.
pub fn tanh(b: &mut Builder, x: Value) -> Value {
    const TWICE_LOG2_E: f64 = 2.885_390_081_777_926_8;
    let exponential = b.eval_unary(Unary::Exp2, x * TWICE_LOG2_E);
    b.exactly(|b| b.eval((exponential - 1.0) / (exponential + 1.0)))
}

/// `log(x + sqrt(x^2 + offset))`.
fn log_with_root(b: &mut Builder, x: Value, offset: f64) -> Value {
    let square = b.mul_add(x, x, offset);
    let root = sqrt(b, square);
    let sum = b.fadd(x, root);
    log(b, sum)
}

pub fn asinh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let result = log_with_root(b, magnitude, 1.0);
    b.times_sign_of(result, x)
}

pub fn acosh(b: &mut Builder, x: Value) -> Value {
    log_with_root(b, x, -1.0)
}

/// `log((1 + x) / (1 - x)) / 2`.
pub fn atanh(b: &mut Builder, x: Value) -> Value {
    let ratio = b.eval((1.0 + x) / (1.0 - x));
    let twice_result = log(b, ratio);
    b.fmul(twice_result, 0.5)
}

/// `x - y * trunc(x / y)`, in which Apple GPUs do not round the product.
pub fn fmod(b: &mut Builder, x: Value, y: Value) -> Value {
    b.exactly(|b| {
        let count = b.eval_unary(Unary::Trunc, x / y);
        let negated = b.unary(Unary::FNeg, count);
        if b.fuses {
            return b.mul_add(negated, y, x);
        }
        let y_parts = split(b, y);
        b.eval(x + negated * y_parts.high + negated * y_parts.low)
    })
}

/// Unlike the precise one, it gives NaN if both `x` and `y` are.
pub fn median3(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    b.exactly(|b| {
        let low = b.fmin(x, y);
        let high = b.fmax(x, y);
        let raised = b.fmax(z, low);
        let is_within = b.fle(raised, high);
        b.select(is_within, raised, high)
    })
}
