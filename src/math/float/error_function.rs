//! The error function and its complement.

use super::coefficients::{ERF, ERFC};
use super::exponential::Exponential;
use super::series::{by_type, quotient, split};
use crate::ir::{Builder, Value};

/// `erfc` of a magnitude.
fn tail(b: &mut Builder, magnitude: Value) -> Value {
    let x = b.fmin(magnitude, by_type(b, magnitude, 10.5, 27.5));
    let t = quotient(b, 2.0, x + 2.0);
    let centred = b.fsub(t, 0.5);
    let scaled = ERFC.at(b, centred);
    // A rounded square would cost the exponential as many units as the square is large.
    let [high, low] = split(b, x);
    let (high, low, factor) = (b.eval(high * (0.0 - high)), b.eval((x + high) * (0.0 - low)), b.fmul(scaled, t));
    Exponential::of_sum(b, high, low).times(b, factor)
}

pub fn erf(b: &mut Builder, x: Value) -> Value {
    let (magnitude, square) = (b.magnitude(x), b.fmul(x, x));
    let (slope, tail, far) = (ERF.at(b, square), tail(b, magnitude), b.at_least(magnitude, 1.0));
    let result = b.except(magnitude * slope, far, 1.0 - tail);
    b.times_sign_of(result, x)
}

pub fn erfc(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let (tail, negative, zero) = (tail(b, magnitude), b.below(x, 0.0), b.feq(x, 0.0));
    let result = b.except(tail, negative, 2.0 - tail);
    let result = b.except(result, zero, 1.0);
    b.keep_nan(result, x)
}
