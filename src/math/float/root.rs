//! Square roots. Those of `float` are correctly rounded, by checking the device's estimate in integers.

use super::series::{normalize, two_to_the, unfolded_if_negative, vanishes};
use crate::ir::{Builder, Cast, Type, Unary, Value};
use crate::math::formula::Typed;
use crate::math::shorthand::power_of_two;

/// The root of `x` within about one unit. `x` is zero or in the normal range of `float`.
pub fn close_root(b: &mut Builder, x: impl Typed) -> Value {
    let x = b.eval(x);
    let positive = b.fmax(x, power_of_two(-126));
    let inverse = rough_inverse_root(b, positive);
    let rough = b.fmul(x, inverse);
    b.mul_add(x - rough * rough, inverse * 0.5, rough)
}

fn rough_inverse_root(b: &mut Builder, x: Value) -> Value {
    let (ty, single) = (b.ty(x), b.cast(Cast::Float, x, Type::F32));
    let estimate = b.unary(Unary::InverseSqrt, single);
    let estimate = b.cast(Cast::Float, estimate, ty);
    if ty == Type::F64 { refine_inverse_root(b, x, estimate) } else { estimate }
}

/// One step of Newton's method, which doubles the right digits.
fn refine_inverse_root(b: &mut Builder, x: Value, estimate: Value) -> Value {
    b.mul_add(1.0 - x * estimate * estimate, estimate * 0.5, estimate)
}

pub fn sqrt(b: &mut Builder, x: Value) -> Value {
    let (x, ty) = (unfolded_if_negative(b, x), b.ty(x));
    let [square, exponent] = normalize(b, x, power_of_two(46), 2);
    let root = if ty == Type::F32 { nearest_whole_root(b, square) } else { close_root(b, square) };
    let factor = two_to_the(b, ty, exponent);
    with_special_values(b, x, root * factor, 0.0, f64::INFINITY)
}

/// The root of a `float` from `2^46` up to `2^48`, rounded to an integer.
fn nearest_whole_root(b: &mut Builder, square: Value) -> Value {
    // The squares that are compared lie so close together that their low words tell the difference.
    let bits = b.encoding(square);
    let low_word = b.eval(bits << ((bits >> 23) - 150));
    let estimate = b.unary(Unary::Sqrt, square);
    let root = b.whole(estimate);
    let shortfall = b.cast_to_float(Cast::SignedToFloat, low_word - root * root);
    let root = add_floor(b, root, shortfall / (estimate + estimate));
    // It rounds up if the square is above (root + 1/2)^2.
    b.cast_to_float(Cast::SignedToFloat, root + ((root * root + root - low_word) >> 31))
}

pub fn rsqrt(b: &mut Builder, x: Value) -> Value {
    let (x, ty) = (unfolded_if_negative(b, x), b.ty(x));
    let [square, exponent] = normalize(b, x, 1.0, 2);
    let estimate = rough_inverse_root(b, square);
    let root = if ty == Type::F32 {
        nearest_inverse_root(b, square, estimate)
    } else {
        refine_inverse_root(b, square, estimate)
    };
    let factor = two_to_the(b, ty, 0 - exponent);
    with_special_values(b, x, root * factor, f64::INFINITY, 0.0)
}

/// The reciprocal root of a `float` from 1 up to 4, correctly rounded.
fn nearest_inverse_root(b: &mut Builder, square: Value, estimate: Value) -> Value {
    let (square, scaled) = (b.fmul(square, power_of_two(23)), b.fmul(estimate, power_of_two(24)));
    let (square, root) = (b.whole(square), b.whole(scaled));
    // Twice the exact root, squared, times `square` is 2^73. Bits 32 to 63 of that product show how far off one is.
    let excess = |b: &mut Builder, twice: Value| {
        let (low, high) = (b.mul(twice, twice), b.high_product(twice, twice));
        let carried = b.high_product(low, square);
        b.eval(high * square + carried)
    };
    let twice = b.shl(root, 1);
    let error = excess(b, twice);
    let error = b.cast_to_float(Cast::SignedToFloat, error);
    let root = add_floor(b, root, error * estimate * -power_of_two(-18));
    let midpoint = b.eval((root << 1) | 1);
    let error = excess(b, midpoint);
    let rounded = b.cast_to_float(Cast::SignedToFloat, root + (error >> 31));
    b.fmul(rounded, power_of_two(-24))
}

fn add_floor(b: &mut Builder, integer: Value, x: impl Typed) -> Value {
    let floor = b.apply(Unary::Floor, x);
    let step = b.whole(floor);
    b.add(integer, step)
}

/// `result` for a positive, finite `x`. Zeros pass their sign on.
fn with_special_values(b: &mut Builder, x: Value, result: impl Typed, at_zero: f64, at_infinity: f64) -> Value {
    let (infinite, positive, magnitude) = (b.feq(x, f64::INFINITY), b.above(x, 0.0), b.magnitude(x));
    let result = b.except(result, infinite, at_infinity);
    let result = b.select(positive, result, f64::NAN);
    let (zero, at_zero) = (vanishes(b, magnitude), b.like(x, at_zero));
    let at_zero = b.times_sign_of(at_zero, x);
    b.except(result, zero, at_zero)
}
