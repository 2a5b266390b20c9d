//! The inverse trigonometric functions. Symmetries bring each operand into the range of an odd polynomial.

use super::classify::counts_as_zero;
use super::coefficients::{ASIN, ATAN};
use super::precision::refined_quotient;
use super::root::refined_root;
use super::table::Threshold;
use crate::ir::{Builder, Value};
use crate::math::format::power_of_two;
use std::f64::consts::{FRAC_PI_2, PI};

/// `asin(|x|)` up to a half, and `acos(|x|)` from there on. Past 1 it is NaN.
struct Arc {
    angle: Value,
    is_acos: Value,
}

/// Past a half, `acos(x)` is `2 asin(sqrt((1 - x) / 2))`, so one polynomial serves both.
fn arc(b: &mut Builder, x: Value) -> Arc {
    let magnitude = b.magnitude(x);
    let is_acos = b.fgt(magnitude, 0.5);
    let haversine = b.eval(0.5 - magnitude * 0.5);
    let root = refined_root(b, haversine);
    let leading = b.replace_if(magnitude, is_acos, root + root);
    let square = b.replace_if(magnitude * magnitude, is_acos, haversine);
    let angle = ASIN.odd_polynomial(b, leading, square);
    let is_outside = b.fgt(magnitude, 1.0);
    let angle = b.replace_if(angle, is_outside, f64::NAN);
    Arc { angle, is_acos }
}

pub fn asin(b: &mut Builder, x: Value) -> Value {
    let Arc { angle, is_acos } = arc(b, x);
    let result = b.replace_if(angle, is_acos, FRAC_PI_2 - angle);
    b.times_sign_of(result, x)
}

pub fn acos(b: &mut Builder, x: Value) -> Value {
    let Arc { angle, is_acos } = arc(b, x);
    let arcsine = b.times_sign_of(angle, x);
    let is_negative = b.flt(x, 0.0);
    let arccosine = b.replace_if(angle, is_negative, PI - angle);
    b.replace_if(FRAC_PI_2 - arcsine, is_acos, arccosine)
}

/// The angle in the first quadrant whose tangent, or cotangent where `is_steep`, is a `ratio` of at most 1.
fn first_quadrant(b: &mut Builder, ratio: Value, is_steep: Value) -> Value {
    let square = b.fmul(ratio, ratio);
    let angle = ATAN.odd_polynomial(b, ratio, square);
    b.replace_if(angle, is_steep, FRAC_PI_2 - angle)
}

/// Past 1, `atan(x)` is `pi / 2 - atan(1 / x)`.
pub fn atan(b: &mut Builder, x: Value) -> Value {
    /// The result is a right angle long before this, and the device can still divide by it.
    const MAX_DIVISOR: f64 = 1e30;
    let magnitude = b.magnitude(x);
    let is_steep = b.fgt(magnitude, 1.0);
    let divisor = b.fmin(magnitude, MAX_DIVISOR);
    let ratio = b.replace_if(magnitude, is_steep, 1.0 / divisor);
    let angle = first_quadrant(b, ratio, is_steep);
    b.times_sign_of(angle, x)
}

/// The angle of the point `(x, y)`: found in the first octant, and mirrored from there.
pub fn atan2(b: &mut Builder, y: Value, x: Value) -> Value {
    let rise = b.magnitude(y);
    let run = b.magnitude(x);
    let short = b.fmin(rise, run);
    let long = b.fmax(rise, run);
    let is_steep = b.fgt(rise, run);
    let ratio = ratio_of_sides(b, short, long);
    let angle = first_quadrant(b, ratio, is_steep);
    let is_leftward = b.has_sign_bit(x);
    let angle = b.replace_if(angle, is_leftward, PI - angle);
    let angle = b.times_sign_of(angle, y);
    let angle = b.propagate_nan(angle, x);
    b.propagate_nan(angle, y)
}

/// `short / long` for any two magnitudes. Two infinities give 1, and two zeros give 0.
fn ratio_of_sides(b: &mut Builder, short: Value, long: Value) -> Value {
    // The quotient and its correction are only accurate well inside the range of floats.
    const LARGE: Threshold = Threshold { single: 1e30, double: 1e300 };
    const SCALE_DOWN: f64 = power_of_two(-32);
    const SCALE_UP: f64 = power_of_two(64);
    let is_large = b.fgt(long, LARGE.for_type(b.ty(long)));
    let scale_down = b.value_like(long, SCALE_DOWN);
    let is_small = b.flt(long, 1.0);
    let factor = b.select(is_large, scale_down, 1.0);
    let factor = b.replace_if(factor, is_small, SCALE_UP);
    let divisor = b.fmul(long, factor);
    let dividend = b.fmul(short, factor);
    let ratio = refined_quotient(b, dividend, divisor);

    let is_infinite = b.feq(long, f64::INFINITY);
    let is_diagonal = b.feq(short, long);
    let is_zero = counts_as_zero(b, long);
    let ratio = b.replace_if(ratio, is_infinite, 0.0);
    let ratio = b.replace_if(ratio, is_diagonal, 1.0);
    b.replace_if(ratio, is_zero, 0.0)
}
