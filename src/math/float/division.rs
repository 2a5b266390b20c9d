//! LLVM's `fdiv` and `frem`, on floats of any type. Metal rounds the first correctly and the second is exact, while
//! Vulkan promises neither.

use super::classify::counts_as_zero;
use super::exponent::{Normalized, frexp, normalize, scale};
use super::precision::exact_product;
use crate::fold;
use crate::ir::{Builder, Cast, Op, Type, Unary, Value};
use crate::math::conversion::widen;
use crate::math::format::{fraction_bits, power_of_two, precision};

/// `x / y`. On a GPU, `6 / 3` may fall short of 2, so without fast-math flags one step of Newton's method follows.
///
/// Its exact residual leaves an error below 0.500001 units, unless the quotient is so small that its correction is
/// flushed.
pub fn divide(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    if b.fast || b.divides_exactly || ty == Type::F64 {
        return b.fdiv(x, y);
    }
    let x = widen(b, x);
    let y = widen(b, y);
    let quotient = if b.fuses || b.fuses_on_request {
        let factor = factor_into_safe_range(b, x, y);
        let x = b.fmul(x, factor);
        let y = b.fmul(y, factor);
        corrected_quotient(b, x, y)
    } else if ty == Type::F16 {
        corrected_quotient(b, x, y)
    } else {
        // The parts of an unfused product need more room than one factor can make.
        let [x, x_exponent] = frexp(b, x);
        let [y, y_exponent] = frexp(b, y);
        let quotient = corrected_quotient(b, x, y);
        let exponent = b.sub(x_exponent, y_exponent);
        scale(b, quotient, exponent)
    };
    b.cast(Cast::Float, quotient, ty)
}

fn corrected_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let estimate = b.fdiv(x, y);
    let residual = residual(b, x, y, estimate);
    let correction = b.fdiv(residual, y);
    // A correction of zero could lose the quotient's sign, and special values make it NaN.
    let size = b.magnitude(correction);
    let is_inexact = b.fgt(size, 0.0);
    let is_finite = b.flt(size, f64::INFINITY);
    b.replace_if(estimate, is_inexact & is_finite, estimate + correction)
}

/// `x - quotient * y`, with the product not rounded.
fn residual(b: &mut Builder, x: Value, y: Value, quotient: Value) -> Value {
    if b.fuses || b.fuses_on_request {
        let negated = b.unary(Unary::FNeg, quotient);
        return b.emit(Op::Fma, Type::F32, &[negated, y, x]);
    }
    let product = exact_product(b, quotient, y);
    b.eval(x - product.high - product.low)
}

/// A power of two to scale both operands by. Without it the residual of a tiny dividend would be flushed, and so would
/// the reciprocal of a huge divisor.
fn factor_into_safe_range(b: &mut Builder, x: Value, y: Value) -> Value {
    const TINY: f64 = power_of_two(-64);
    const HUGE: f64 = power_of_two(64);
    const SCALE_UP: f64 = power_of_two(48);
    const SCALE_DOWN: f64 = power_of_two(-2);
    let dividend = b.magnitude(x);
    let divisor = b.magnitude(y);
    let is_tiny = b.flt(dividend, TINY);
    let is_huge = b.fgt(divisor, HUGE);
    let one = b.value_like(x, 1.0);
    let factor = b.replace_if(one, is_tiny, SCALE_UP);
    b.replace_if(factor, is_huge, SCALE_DOWN)
}

/// C's `fmod`: what is left of `x` once a whole number of `y` is taken from it, with the sign of `x`.
pub fn remainder(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    if let Some(bits) = constant_remainder(b, x, y) {
        return b.constant(ty, bits);
    }
    b.exactly(|b| {
        let x = widen(b, x);
        let y = widen(b, y);
        let dividend = b.magnitude(x);
        let divisor = b.magnitude(y);
        let rest = remainder_of_magnitudes(b, dividend, divisor);
        let x_is_smaller = b.flt(dividend, divisor);
        let rest = b.times_sign_of(rest, x);
        let x_is_zero = counts_as_zero(b, dividend);
        let result = b.replace_if(rest, x_is_smaller | x_is_zero, x);

        let x_is_finite = b.flt(dividend, f64::INFINITY);
        let y_is_zero = counts_as_zero(b, divisor);
        let y_is_nan = b.is_nan(y);
        let x_is_not_finite = b.not(x_is_finite);
        let result = b.replace_if(result, x_is_not_finite | y_is_zero | y_is_nan, f64::NAN);
        b.cast(Cast::Float, result, ty)
    })
}

/// The formula has a loop, so it cannot fold by itself.
fn constant_remainder(b: &Builder, x: Value, y: Value) -> Option<u64> {
    fold::remainder(b.ty(x), b.as_constant(x)?, b.as_constant(y)?)
}

/// A long division of the significands as integers. Each round brings down as many zeros as fit beside them.
fn remainder_of_magnitudes(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let max_shift = ty.bits() - precision(ty);
    let dividend = with_integer_significand(b, x);
    let divisor = with_integer_significand(b, y);
    let gap = b.sub(dividend.exponent, divisor.exponent);
    let gap = b.smax(gap, 0);
    let rest_variable = b.variable_from(dividend.significand);
    let gap_variable = b.variable_from(gap);
    b.repeat(|b| {
        let rest = b.get(rest_variable);
        let gap = b.get(gap_variable);
        let shift = b.umin(gap, max_shift);
        let shifted = b.shl(rest, shift);
        let gap = b.sub(gap, shift);
        let rest = b.urem(shifted, divisor.significand);
        b.set(rest_variable, rest);
        b.set(gap_variable, gap);
        b.ne(gap, 0)
    });
    let rest = b.get(rest_variable);
    let rest = b.signed_to_float(rest);
    scale(b, rest, divisor.exponent)
}

fn with_integer_significand(b: &mut Builder, magnitude: Value) -> Normalized {
    let lowest = power_of_two(fraction_bits(b.ty(magnitude)) as i32);
    let Normalized { significand, exponent } = normalize(b, magnitude, lowest);
    Normalized { significand: b.float_to_signed(significand), exponent }
}
