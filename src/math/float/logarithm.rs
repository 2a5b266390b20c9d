//! Logarithms. Each splits off a power of two, and takes `ln(1 + f)` of the rest as `2 atanh(f / (2 + f))`.

use super::coefficients::{ATANH, LN_2_PARTS, LOG10_2_PARTS};
use super::common::copysign;
use super::series::{leading_half, normalize, split, two_to_the, unfolded_if_negative, vanishes};
use crate::ir::{Builder, Cast, Value};
use crate::math::formula::Typed;
use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

/// `f` and a whole `n`, for which `x` is `(1 + f) * 2^n` with the least logarithm of `1 + f`.
fn reduce(b: &mut Builder, x: Value) -> [Value; 2] {
    let [near_one, exponent] = normalize(b, x, FRAC_1_SQRT_2, 1);
    [b.fsub(near_one, 1.0), b.cast_to_float(Cast::SignedToFloat, exponent)]
}

/// `2 atanh(s) / s - 2`.
fn series_tail(b: &mut Builder, s: Value) -> Value {
    let square = b.fmul(s, s);
    let tail = ATANH.at(b, square);
    b.eval((square + square) * tail)
}

/// `ln(1 + f)`.
fn log_near_one(b: &mut Builder, f: Value) -> Value {
    let s = b.eval(f / (f + 2.0));
    let tail = series_tail(b, s);
    // 2s is f - s * f, which keeps the error of the division out of the leading term.
    b.mul_add(s, tail - f, f)
}

fn add_octaves(b: &mut Builder, rest: impl Typed, octaves: Value, log_of_two: &[f64]) -> Value {
    let rest = b.eval(rest);
    log_of_two.iter().rev().fold(rest, |sum, &part| b.mul_add(octaves, part, sum))
}

/// `result` for a positive, finite `x`.
fn with_special_values(b: &mut Builder, x: Value, result: Value) -> Value {
    let (finite, negative, magnitude) = (b.below(x, f64::INFINITY), b.below(x, 0.0), b.magnitude(x));
    let result = b.select(finite, result, x);
    let (result, zero) = (b.except(result, negative, f64::NAN), vanishes(b, magnitude));
    b.except(result, zero, f64::NEG_INFINITY)
}

fn in_base(b: &mut Builder, x: Value, combine: fn(&mut Builder, [Value; 2]) -> Value) -> Value {
    let x = unfolded_if_negative(b, x);
    let [f, octaves] = reduce(b, x);
    let rest = log_near_one(b, f);
    let result = combine(b, [rest, octaves]);
    with_special_values(b, x, result)
}

pub fn log(b: &mut Builder, x: Value) -> Value {
    in_base(b, x, |b, [rest, octaves]| add_octaves(b, rest, octaves, LN_2_PARTS.of(b.ty(rest))))
}

pub fn log2(b: &mut Builder, x: Value) -> Value {
    in_base(b, x, |b, [rest, octaves]| b.mul_add(rest, LOG2_E, octaves))
}

pub fn log10(b: &mut Builder, x: Value) -> Value {
    in_base(b, x, |b, [rest, octaves]| add_octaves(b, rest * LOG10_E, octaves, LOG10_2_PARTS.of(b.ty(rest))))
}

pub fn log1p(b: &mut Builder, x: Value) -> Value {
    let sum = b.fadd(x, 1.0);
    let sum = unfolded_if_negative(b, sum);
    let ([near_one, exponent], ty) = (normalize(b, sum, FRAC_1_SQRT_2, 1), b.ty(x));
    // Puts back what rounding took from the sum. Past the limit that is nothing.
    let limited = b.smin(exponent, 100);
    let factor = two_to_the(b, ty, 0 - limited);
    let f = b.mul_add(x - (sum - 1.0), factor, near_one - 1.0);
    let (rest, octaves) = (log_near_one(b, f), b.cast_to_float(Cast::SignedToFloat, exponent));
    let result = add_octaves(b, rest, octaves, LN_2_PARTS.of(ty));
    let result = with_special_values(b, sum, result);
    copysign(b, result, x)
}

/// The natural logarithm of a positive, finite `x` as a sum, with about five more bits than one float has. The first
/// part has half a significand.
pub fn extended(b: &mut Builder, x: Value) -> [Value; 2] {
    let [f, octaves] = reduce(b, x);
    let (inverse, [f_high, f_low]) = (b.eval(1.0 / (f + 2.0)), split(b, f));
    let s_high = leading_half(b, f * inverse);
    let leading = b.fadd(s_high, s_high);
    let s_low = b.eval((f - leading - s_high * f_high - s_high * f_low) * inverse);
    let s = b.fadd(s_high, s_low);
    let (tail, ln_2) = (series_tail(b, s), LN_2_PARTS.of(b.ty(x)));
    let trailing = b.mul_add(s, tail, s_low + s_low);
    let (whole, trailing) = (b.fmul(octaves, ln_2[0]), b.mul_add(octaves, ln_2[1], trailing));
    let high = leading_half(b, whole + leading + trailing);
    [high, b.eval(whole - high + leading + trailing)]
}
