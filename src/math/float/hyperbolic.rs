//! The hyperbolic functions and their inverses.

use super::coefficients::{SINH, TANH};
use super::exponential::{Exponential, natural_limit};
use super::logarithm::log1p;
use super::root::close_root;
use super::series::{by_type, quotient};
use crate::ir::{Builder, Value};
use std::f64::consts::LN_2;

/// `e^magnitude / 2` and `e^-magnitude / 2`. The first stays finite a little longer than the exponential does.
fn half_exponentials(b: &mut Builder, magnitude: Value) -> [Value; 2] {
    let limited = b.fmin(magnitude, natural_limit(b, magnitude));
    let rising = Exponential::natural(b, limited).shifted(b, -1);
    let divisor = b.fmin(rising, 1e30);
    [rising, b.eval(0.25 / divisor)]
}

/// The odd function that is `large` from `threshold` on, and `small` below it and for NaN.
fn odd_from_pieces(b: &mut Builder, x: Value, magnitude: Value, threshold: f64, [small, large]: [Value; 2]) -> Value {
    let far = b.at_least(magnitude, threshold);
    let result = b.select(far, large, small);
    b.times_sign_of(result, x)
}

pub fn sinh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let [rising, falling] = half_exponentials(b, magnitude);
    let pieces = [SINH.odd(b, magnitude, x * x), b.fsub(rising, falling)];
    odd_from_pieces(b, x, magnitude, 1.0, pieces)
}

pub fn cosh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let [rising, falling] = half_exponentials(b, magnitude);
    b.keep_nan(rising + falling, x)
}

pub fn tanh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let limited = b.fmin(magnitude, 20.0);
    let doubled = b.fadd(limited, limited);
    let exponential = Exponential::natural(b, doubled).shifted(b, 0);
    let pieces = [TANH.odd(b, magnitude, x * x), b.eval(1.0 - 2.0 / (exponential + 1.0))];
    odd_from_pieces(b, x, magnitude, 0.625, pieces)
}

/// `ln(1 + excess(x))`, for an excess that nears `2x - 1` and would overflow on its way there.
fn log_near_double(b: &mut Builder, x: Value, excess: impl FnOnce(&mut Builder) -> Value) -> Value {
    let (huge, excess) = (b.above(x, by_type(b, x, 1e8, 1e17)), excess(b));
    let argument = b.select(huge, x, excess);
    let log = log1p(b, argument);
    b.except(log, huge, log + LN_2)
}

pub fn asinh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let result = log_near_double(b, magnitude, |b| {
        let square = b.fmul(x, x);
        let root = close_root(b, square + 1.0);
        let rise = quotient(b, square, root + 1.0);
        b.fadd(magnitude, rise)
    });
    b.times_sign_of(result, x)
}

pub fn acosh(b: &mut Builder, x: Value) -> Value {
    let result = log_near_double(b, x, |b| {
        let above_one = b.fsub(x, 1.0);
        let root = close_root(b, above_one * above_one + (above_one + above_one));
        b.fadd(above_one, root)
    });
    let outside = b.below(x, 1.0);
    b.except(result, outside, f64::NAN)
}

pub fn atanh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    // (1 + x) / (1 - x) is 1 + 2 (x + x^2 / (1 - x)).
    let excess = b.eval((magnitude + x * x / (1.0 - magnitude)) * 2.0);
    let (log, pole, outside) = (log1p(b, excess), b.feq(magnitude, 1.0), b.above(magnitude, 1.0));
    let result = b.except(log * 0.5, pole, f64::INFINITY);
    let result = b.except(result, outside, f64::NAN);
    b.times_sign_of(result, x)
}
