//! The inverse trigonometric functions.

use super::coefficients::{ASIN, ATAN};
use super::root::close_root;
use super::series::{by_type, quotient, vanishes};
use crate::ir::{Builder, Value};
use crate::math::shorthand::power_of_two;
use std::f64::consts::{FRAC_PI_2, PI};

/// Whether the magnitude of `x` is past a half, and an angle: there its `acos`, and elsewhere its `asin`. That is NaN
/// past 1.
fn smaller_angle(b: &mut Builder, x: Value) -> [Value; 2] {
    let magnitude = b.magnitude(x);
    // acos(x) = 2 asin(sqrt((1 - x) / 2))
    let (steep, versed) = (b.above(magnitude, 0.5), b.eval(0.5 - magnitude * 0.5));
    let root = close_root(b, versed);
    let (sine, square) = (b.except(magnitude, steep, root + root), b.except(magnitude * magnitude, steep, versed));
    let (angle, outside) = (ASIN.odd(b, sine, square), b.above(magnitude, 1.0));
    [steep, b.except(angle, outside, f64::NAN)]
}

pub fn asin(b: &mut Builder, x: Value) -> Value {
    let [steep, angle] = smaller_angle(b, x);
    let result = b.except(angle, steep, FRAC_PI_2 - angle);
    b.times_sign_of(result, x)
}

pub fn acos(b: &mut Builder, x: Value) -> Value {
    let [steep, angle] = smaller_angle(b, x);
    let (arcsine, negative) = (b.times_sign_of(angle, x), b.below(x, 0.0));
    let from_end = b.except(angle, negative, PI - angle);
    b.except(FRAC_PI_2 - arcsine, steep, from_end)
}

/// The angle in the first quadrant whose tangent, or cotangent if `steep`, is a `ratio` of at most 1.
fn first_quadrant(b: &mut Builder, ratio: Value, steep: Value) -> Value {
    let angle = ATAN.odd(b, ratio, ratio * ratio);
    b.except(angle, steep, FRAC_PI_2 - angle)
}

pub fn atan(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let (steep, finite) = (b.above(magnitude, 1.0), b.fmin(magnitude, 1e30));
    let ratio = b.except(magnitude, steep, 1.0 / finite);
    let angle = first_quadrant(b, ratio, steep);
    b.times_sign_of(angle, x)
}

pub fn atan2(b: &mut Builder, y: Value, x: Value) -> Value {
    let (rise, run) = (b.magnitude(y), b.magnitude(x));
    let (short, long, steep) = (b.fmin(rise, run), b.fmax(rise, run), b.above(rise, run));
    // The quotient and its correction are only accurate well inside the range of floats.
    let (large, shrink) = (b.above(long, by_type(b, x, 1e30, 1e300)), b.like(x, power_of_two(-32)));
    let (small, factor) = (b.below(long, 1.0), b.select(large, shrink, 1.0));
    let factor = b.except(factor, small, power_of_two(64));
    let ratio = quotient(b, short * factor, long * factor);
    let (infinite, diagonal, zero) = (b.feq(long, f64::INFINITY), b.feq(short, long), vanishes(b, long));
    let ratio = b.except(ratio, infinite, 0.0);
    let ratio = b.except(ratio, diagonal, 1.0);
    let ratio = b.except(ratio, zero, 0.0);
    let (angle, leftward) = (first_quadrant(b, ratio, steep), b.has_sign(x));
    let angle = b.except(angle, leftward, PI - angle);
    let angle = b.times_sign_of(angle, y);
    let angle = b.keep_nan(angle, x);
    b.keep_nan(angle, y)
}
