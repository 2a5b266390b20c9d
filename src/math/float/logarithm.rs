//! Logarithms. Each splits `x` into `(1 + f) * 2^n`, and takes `ln(1 + f)` as `2 atanh(s)` for `s = f / (2 + f)`.

use super::classify::{counts_as_zero, opaque_if_negative};
use super::coefficients::{ATANH, LN_2_PARTS, LOG10_2_PARTS};
use super::common::copysign;
use super::exponent::{normalize, two_to_the};
use super::precision::{TwoFloats, leading_half, split};
use crate::ir::{Builder, Value};
use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

/// The number `(1 + f) * 2^exponent`, with `1 + f` from `sqrt(1/2)` up to `sqrt(2)`. Both are floats.
struct Reduced {
    f: Value,
    exponent: Value,
}

fn reduce(b: &mut Builder, x: Value) -> Reduced {
    let parts = normalize(b, x, FRAC_1_SQRT_2);
    let f = b.fsub(parts.significand, 1.0);
    let exponent = b.signed_to_float(parts.exponent);
    Reduced { f, exponent }
}

/// `2 atanh(s) / s - 2`.
fn series_tail(b: &mut Builder, s: Value) -> Value {
    let square = b.fmul(s, s);
    let tail = ATANH.polynomial(b, square);
    b.eval((square + square) * tail)
}

/// `ln(1 + f)`.
fn log_near_one(b: &mut Builder, f: Value) -> Value {
    let s = b.eval(f / (f + 2.0));
    let tail = series_tail(b, s);
    // 2s is f - s * f, which keeps the error of the division out of the leading term.
    b.mul_add(s, tail - f, f)
}

/// `result` for a positive, finite `x`.
fn with_special_values(b: &mut Builder, x: Value, result: Value) -> Value {
    let is_finite = b.flt(x, f64::INFINITY);
    let is_negative = b.flt(x, 0.0);
    let magnitude = b.magnitude(x);
    let result = b.select(is_finite, result, x);
    let result = b.replace_if(result, is_negative, f64::NAN);
    let is_zero = counts_as_zero(b, magnitude);
    b.replace_if(result, is_zero, f64::NEG_INFINITY)
}

enum Base {
    E,
    Two,
    Ten,
}

/// `ln(1 + f) log(e) + n log(2)`, with both `log`s in `base`.
fn log_in_base(b: &mut Builder, x: Value, base: Base) -> Value {
    let x = opaque_if_negative(b, x);
    let Reduced { f, exponent } = reduce(b, x);
    let natural = log_near_one(b, f);
    let result = match base {
        Base::E => LN_2_PARTS.add_multiple(b, natural, exponent),
        Base::Two => b.mul_add(natural, LOG2_E, exponent),
        Base::Ten => {
            let decimal = b.fmul(natural, LOG10_E);
            LOG10_2_PARTS.add_multiple(b, decimal, exponent)
        }
    };
    with_special_values(b, x, result)
}

pub fn log(b: &mut Builder, x: Value) -> Value {
    log_in_base(b, x, Base::E)
}

pub fn log2(b: &mut Builder, x: Value) -> Value {
    log_in_base(b, x, Base::Two)
}

pub fn log10(b: &mut Builder, x: Value) -> Value {
    log_in_base(b, x, Base::Ten)
}

/// `ln(1 + x)`: the logarithm of the rounded sum, with what rounding took from it put back into `f`.
pub fn log1p(b: &mut Builder, x: Value) -> Value {
    /// Past this exponent what rounding took is nothing, and `2^-exponent` could leave the normal range.
    const MAX_CORRECTED_EXPONENT: i32 = 100;
    let sum = b.fadd(x, 1.0);
    let sum = opaque_if_negative(b, sum);
    let parts = normalize(b, sum, FRAC_1_SQRT_2);
    let limited = b.smin(parts.exponent, MAX_CORRECTED_EXPONENT);
    let factor = two_to_the(b, b.ty(x), 0 - limited);
    let lost = b.eval(x - (sum - 1.0));
    let f = b.mul_add(lost, factor, parts.significand - 1.0);

    let natural = log_near_one(b, f);
    let exponent = b.signed_to_float(parts.exponent);
    let result = LN_2_PARTS.add_multiple(b, natural, exponent);
    let result = with_special_values(b, sum, result);
    copysign(b, result, x)
}

/// The natural logarithm of a positive, finite `x`, with about five more bits than one float has. The high part has
/// half a significand.
pub(super) fn extended_log(b: &mut Builder, x: Value) -> TwoFloats {
    let Reduced { f, exponent } = reduce(b, x);
    // s = f / (f + 2) in two parts: a short quotient, and the quotient of its exact residual.
    let inverse = b.eval(1.0 / (f + 2.0));
    let f_parts = split(b, f);
    let s_high = leading_half(b, f * inverse);
    let leading = b.fadd(s_high, s_high);
    let residual = b.eval(f - leading - s_high * f_parts.high - s_high * f_parts.low);
    let s_low = b.fmul(residual, inverse);

    let s = b.fadd(s_high, s_low);
    let tail = series_tail(b, s);
    let trailing = b.mul_add(s, tail, s_low + s_low);

    let ln_2 = LN_2_PARTS.for_type(b.ty(x));
    let from_exponent = b.fmul(exponent, ln_2[0]);
    let trailing = b.mul_add(exponent, ln_2[1], trailing);
    let high = leading_half(b, from_exponent + leading + trailing);
    let low = b.eval(from_exponent - high + leading + trailing);
    TwoFloats { high, low }
}
