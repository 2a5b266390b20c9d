//! Exponentials. Each splits off a power of two, and leaves a small natural exponent to a polynomial.

use super::coefficients::{EXP, LN_2_PARTS, LOG10_2_PARTS};
use super::common::copysign;
use super::exponent::{scale, two_to_the};
use super::precision::TwoFloats;
use super::table::Threshold;
use crate::ir::{Builder, Unary, Value};
use std::f64::consts::{LN_2, LN_10, LOG2_10, LOG2_E};

// Past these, the function is infinite, and zero for the negated operand.
pub(super) const EXP_LIMIT: Threshold = Threshold { single: 110.0, double: 750.0 };
const EXP2_LIMIT: Threshold = Threshold { single: 160.0, double: 1080.0 };
const EXP10_LIMIT: Threshold = Threshold { single: 48.0, double: 330.0 };

/// The number `(1 + excess) * 2^exponent`, which may lie outside the range of its float type.
#[derive(Clone, Copy)]
pub(super) struct Exponential {
    excess: Value,
    /// An integer.
    exponent: Value,
}

impl Exponential {
    /// `2^whole * e^rest`, for a float `whole` with no fraction and a `rest` within `ln(2) / 2`.
    fn from_reduced(b: &mut Builder, whole: Value, rest: Value) -> Self {
        let tail = EXP.polynomial(b, rest);
        let excess = b.mul_add(rest * rest, tail, rest);
        let exponent = b.float_to_signed(whole);
        Self { excess, exponent }
    }

    /// `e^x`, for an `x` within [`EXP_LIMIT`].
    pub fn of(b: &mut Builder, x: Value) -> Self {
        let whole = b.eval_unary(Unary::RoundEven, x * LOG2_E);
        let rest = LN_2_PARTS.subtract_multiple(b, x, whole);
        Self::from_reduced(b, whole, rest)
    }

    /// The same, for an `x` with more digits than one float has.
    pub fn of_two_floats(b: &mut Builder, x: TwoFloats) -> Self {
        let ln_2 = LN_2_PARTS.for_type(b.ty(x.high));
        let whole = b.eval_unary(Unary::RoundEven, (x.high + x.low) * LOG2_E);
        let rest_high = b.mul_add(whole, -ln_2[0], x.high);
        let rest_low = b.mul_add(whole, -ln_2[1], x.low);
        let rest = b.fadd(rest_high, rest_low);
        Self::from_reduced(b, whole, rest)
    }

    pub fn to_float(self, b: &mut Builder) -> Value {
        self.times_power_of_two(b, 0)
    }

    pub fn times_power_of_two(self, b: &mut Builder, shift: i32) -> Value {
        let significand = b.fadd(self.excess, 1.0);
        let exponent = b.add(self.exponent, shift);
        scale(b, significand, exponent)
    }

    pub fn times(self, b: &mut Builder, factor: Value) -> Value {
        let product = b.mul_add(self.excess, factor, factor);
        scale(b, product, self.exponent)
    }
}

/// `x`, with its magnitude limited.
fn clamp_to(b: &mut Builder, x: Value, limit: Threshold) -> Value {
    let limit = limit.for_type(b.ty(x));
    b.fclamp(x, -limit, limit)
}

pub fn exp(b: &mut Builder, x: Value) -> Value {
    let clamped = clamp_to(b, x, EXP_LIMIT);
    let result = Exponential::of(b, clamped).to_float(b);
    b.propagate_nan(result, x)
}

/// `2^x` is `2^n * e^((x - n) ln(2))`.
pub fn exp2(b: &mut Builder, x: Value) -> Value {
    let clamped = clamp_to(b, x, EXP2_LIMIT);
    let whole = b.unary(Unary::RoundEven, clamped);
    let rest = b.eval((clamped - whole) * LN_2);
    let result = Exponential::from_reduced(b, whole, rest).to_float(b);
    b.propagate_nan(result, x)
}

/// `10^x` is `2^n * e^((x - n log10(2)) ln(10))`.
pub fn exp10(b: &mut Builder, x: Value) -> Value {
    let clamped = clamp_to(b, x, EXP10_LIMIT);
    let whole = b.eval_unary(Unary::RoundEven, clamped * LOG2_10);
    let decimal_rest = LOG10_2_PARTS.subtract_multiple(b, clamped, whole);
    let rest = b.fmul(decimal_rest, LN_10);
    let result = Exponential::from_reduced(b, whole, rest).to_float(b);
    b.propagate_nan(result, x)
}

/// `e^x - 1` is `2^n * excess + (2^n - 1)`. It is computed halved, so that `2^n` does not overflow too soon.
pub fn expm1(b: &mut Builder, x: Value) -> Value {
    /// Below this the result is -1.
    const LOWEST: f64 = -40.0;
    /// This just overflows, with a power of two whose half is still finite.
    const HIGHEST: Threshold = Threshold { single: 89.0, double: 710.0 };
    let ty = b.ty(x);
    let clamped = b.fclamp(x, LOWEST, HIGHEST.for_type(ty));
    let Exponential { excess, exponent } = Exponential::of(b, clamped);
    let half_power = two_to_the(b, ty, exponent - 1);
    let is_small = b.eq(exponent, 0);
    let half_result = b.mul_add(half_power, excess, half_power - 0.5);
    let result = b.replace_if(half_result * 2.0, is_small, excess);
    let result = copysign(b, result, x);
    b.propagate_nan(result, x)
}
