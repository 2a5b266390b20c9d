//! Exponentials. Each splits off a power of two, and leaves a small natural exponent to a polynomial.

use super::coefficients::{EXP, LN_2_PARTS, LOG10_2_PARTS};
use super::common::copysign;
use super::series::{by_type, scale, two_to_the};
use crate::ir::{Builder, Unary, Value};
use crate::math::formula::Typed;
use std::f64::consts::{LN_2, LN_10, LOG2_10, LOG2_E};

/// The number `(1 + excess) * 2^exponent`.
#[derive(Clone, Copy)]
pub struct Exponential {
    excess: Value,
    exponent: Value,
}

impl Exponential {
    /// `e^rest * 2^octaves`, for a whole `octaves` and a `rest` within `ln(2) / 2`.
    fn new(b: &mut Builder, octaves: Value, rest: impl Typed) -> Self {
        let rest = b.eval(rest);
        let tail = EXP.at(b, rest);
        Self { excess: b.mul_add(rest * rest, tail, rest), exponent: b.whole(octaves) }
    }

    /// `e^x`, for an `x` within [`natural_limit`].
    pub fn natural(b: &mut Builder, x: Value) -> Self {
        let octaves = b.apply(Unary::RoundEven, x * LOG2_E);
        let rest = LN_2_PARTS.subtract(b, x, octaves);
        Self::new(b, octaves, rest)
    }

    /// `e^(high + low)`, with more digits in the exponent than one float has.
    pub fn of_sum(b: &mut Builder, high: Value, low: Value) -> Self {
        let (octaves, ln_2) = (b.apply(Unary::RoundEven, (high + low) * LOG2_E), LN_2_PARTS.of(b.ty(high)));
        let (high, low) = (b.mul_add(octaves, -ln_2[0], high), b.mul_add(octaves, -ln_2[1], low));
        Self::new(b, octaves, high + low)
    }

    /// The number times `2^shift`.
    pub fn shifted(self, b: &mut Builder, shift: i32) -> Value {
        scale(b, self.excess + 1.0, self.exponent + shift)
    }

    pub fn times(self, b: &mut Builder, factor: Value) -> Value {
        let product = b.mul_add(self.excess, factor, factor);
        scale(b, product, self.exponent)
    }
}

/// Past this, `e^x` and `e^-x` are infinite and zero in the type of `x`.
pub fn natural_limit(b: &Builder, x: Value) -> f64 {
    by_type(b, x, 110.0, 750.0)
}

pub fn exp(b: &mut Builder, x: Value) -> Value {
    let limit = natural_limit(b, x);
    let limited = b.limit(x, -limit, limit);
    let result = Exponential::natural(b, limited).shifted(b, 0);
    b.keep_nan(result, x)
}

pub fn exp2(b: &mut Builder, x: Value) -> Value {
    let limit = by_type(b, x, 160.0, 1080.0);
    let limited = b.limit(x, -limit, limit);
    let octaves = b.unary(Unary::RoundEven, limited);
    let result = Exponential::new(b, octaves, (limited - octaves) * LN_2).shifted(b, 0);
    b.keep_nan(result, x)
}

pub fn exp10(b: &mut Builder, x: Value) -> Value {
    let limit = by_type(b, x, 48.0, 330.0);
    let limited = b.limit(x, -limit, limit);
    let octaves = b.apply(Unary::RoundEven, limited * LOG2_10);
    let rest = LOG10_2_PARTS.subtract(b, limited, octaves);
    let result = Exponential::new(b, octaves, rest * LN_10).shifted(b, 0);
    b.keep_nan(result, x)
}

pub fn expm1(b: &mut Builder, x: Value) -> Value {
    // The upper limit just overflows, with a power of two whose half is still finite.
    let limited = b.limit(x, -40.0, by_type(b, x, 89.0, 710.0));
    let Exponential { excess, exponent } = Exponential::natural(b, limited);
    let (half, small) = (two_to_the(b, b.ty(x), exponent - 1), b.eq(exponent, 0));
    let half_result = b.mul_add(half, excess, half - 0.5);
    let result = b.except(half_result * 2.0, small, excess);
    let result = copysign(b, result, x);
    b.keep_nan(result, x)
}
