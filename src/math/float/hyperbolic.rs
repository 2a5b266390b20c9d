//! The hyperbolic functions and their inverses, from their definitions in `exp` and `log1p`. Near zero, where the
//! exponentials would cancel, `sinh` and `tanh` are odd polynomials.

use super::coefficients::{SINH, TANH};
use super::exponential::{EXP_LIMIT, Exponential};
use super::logarithm::log1p;
use super::precision::refined_quotient;
use super::root::refined_root;
use super::table::Threshold;
use crate::ir::{Builder, Value};
use std::f64::consts::LN_2;

/// `e^x / 2` and `e^-x / 2`. The first stays finite a little longer than the exponential does.
struct HalfExponentials {
    rising: Value,
    falling: Value,
}

fn half_exponentials(b: &mut Builder, magnitude: Value) -> HalfExponentials {
    /// The falling term is lost in the sum long before this, and the device can still divide by it.
    const MAX_DIVISOR: f64 = 1e30;
    let limited = b.fmin(magnitude, EXP_LIMIT.for_type(b.ty(magnitude)));
    let rising = Exponential::of(b, limited).times_power_of_two(b, -1);
    let divisor = b.fmin(rising, MAX_DIVISOR);
    let falling = b.eval(0.25 / divisor);
    HalfExponentials { rising, falling }
}

/// `(e^x - e^-x) / 2`.
pub fn sinh(b: &mut Builder, x: Value) -> Value {
    const POLYNOMIAL_RANGE: f64 = 1.0;
    let magnitude = b.magnitude(x);
    let HalfExponentials { rising, falling } = half_exponentials(b, magnitude);
    let square = b.fmul(x, x);
    let near = SINH.odd_polynomial(b, magnitude, square);
    let far = b.fsub(rising, falling);
    let is_far = b.fge(magnitude, POLYNOMIAL_RANGE);
    let result = b.select(is_far, far, near);
    b.times_sign_of(result, x)
}

/// `(e^x + e^-x) / 2`.
pub fn cosh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let HalfExponentials { rising, falling } = half_exponentials(b, magnitude);
    b.propagate_nan(rising + falling, x)
}

/// `1 - 2 / (e^2x + 1)`.
pub fn tanh(b: &mut Builder, x: Value) -> Value {
    const POLYNOMIAL_RANGE: f64 = 0.625;
    /// From here on the result rounds to 1.
    const SATURATED: f64 = 20.0;
    let magnitude = b.magnitude(x);
    let limited = b.fmin(magnitude, SATURATED);
    let doubled = b.fadd(limited, limited);
    let exponential = Exponential::of(b, doubled).to_float(b);
    let square = b.fmul(x, x);
    let near = TANH.odd_polynomial(b, magnitude, square);
    let far = b.eval(1.0 - 2.0 / (exponential + 1.0));
    let is_far = b.fge(magnitude, POLYNOMIAL_RANGE);
    let result = b.select(is_far, far, near);
    b.times_sign_of(result, x)
}

/// `ln(1 + excess)`, for an excess that nears `2x - 1` and would overflow on its way there.
fn log_near_twice(b: &mut Builder, x: Value, excess: impl FnOnce(&mut Builder) -> Value) -> Value {
    /// From here on the result rounds to `ln(2x)`.
    const HUGE: Threshold = Threshold { single: 1e8, double: 1e17 };
    let is_huge = b.fgt(x, HUGE.for_type(b.ty(x)));
    let excess = excess(b);
    let argument = b.select(is_huge, x, excess);
    let log = log1p(b, argument);
    b.replace_if(log, is_huge, log + LN_2)
}

/// `ln(x + sqrt(x^2 + 1))`, in which the root is `1 + x^2 / (sqrt(x^2 + 1) + 1)`.
pub fn asinh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let result = log_near_twice(b, magnitude, |b| {
        let square = b.fmul(x, x);
        let root = refined_root(b, square + 1.0);
        let divisor = b.fadd(root, 1.0);
        let root_less_one = refined_quotient(b, square, divisor);
        b.fadd(magnitude, root_less_one)
    });
    b.times_sign_of(result, x)
}

/// `ln(x + sqrt(x^2 - 1))`, in terms of `t = x - 1`.
pub fn acosh(b: &mut Builder, x: Value) -> Value {
    let result = log_near_twice(b, x, |b| {
        let t = b.fsub(x, 1.0);
        let root = refined_root(b, t * t + (t + t));
        b.fadd(t, root)
    });
    let is_outside = b.flt(x, 1.0);
    b.replace_if(result, is_outside, f64::NAN)
}

/// `ln((1 + x) / (1 - x)) / 2`, in which the quotient is `1 + 2 (x + x^2 / (1 - x))`.
pub fn atanh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let excess = b.eval((magnitude + x * x / (1.0 - magnitude)) * 2.0);
    let log = log1p(b, excess);
    let is_pole = b.feq(magnitude, 1.0);
    let is_outside = b.fgt(magnitude, 1.0);
    let result = b.replace_if(log * 0.5, is_pole, f64::INFINITY);
    let result = b.replace_if(result, is_outside, f64::NAN);
    b.times_sign_of(result, x)
}
