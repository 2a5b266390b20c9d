//! Square roots and their reciprocals. Those of `float` are correctly rounded, by checking the device's estimate in
//! integers. Those of `double` refine a `float`'s by Newton's method.

use super::Accuracy;
use super::classify::{counts_as_zero, opaque_if_negative};
use super::exponent::{normalize_base_four, two_to_the};
use crate::ir::{Builder, Cast, Type, Unary, Value};
use crate::math::format::{MIN_NORMAL_FLOAT, fraction_bits, max_exponent, power_of_two};
use crate::math::formula::Expression;
use crate::math::integer::unsigned_mul_hi;

/// Shifting an `I32` right by this leaves 1 if it is negative, and else 0.
const SIGN_POSITION: u32 = 31;

/// The root of a `float` or a `double`, under any fast-math flags. Only `float` has a fast form.
pub fn square_root(b: &mut Builder, x: Value, accuracy: Accuracy) -> Value {
    if accuracy == Accuracy::Fast && b.ty(x) == Type::F32 {
        return b.unary(Unary::Sqrt, x);
    }
    b.exactly(|b| sqrt(b, x))
}

/// The same for the reciprocal of the root.
pub fn inverse_root(b: &mut Builder, x: Value, accuracy: Accuracy) -> Value {
    if accuracy == Accuracy::Fast && b.ty(x) == Type::F32 {
        return b.unary(Unary::InverseSqrt, x);
    }
    b.exactly(|b| rsqrt(b, x))
}

/// The root within about one unit, by one step of Newton's method. `x` is zero or in the normal range of `float`.
pub(super) fn refined_root(b: &mut Builder, x: impl Expression) -> Value {
    let x = b.eval(x);
    let positive = b.fmax(x, MIN_NORMAL_FLOAT);
    let inverse = estimate_inverse_root(b, positive);
    let estimate = b.fmul(x, inverse);
    b.mul_add(x - estimate * estimate, inverse * 0.5, estimate)
}

/// The device's estimate, which only `float` has. For a `double` it is refined once.
fn estimate_inverse_root(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    let single = b.cast(Cast::Float, x, Type::F32);
    let estimate = b.unary(Unary::InverseSqrt, single);
    let estimate = b.cast(Cast::Float, estimate, ty);
    if ty == Type::F64 { refine_inverse_root(b, x, estimate) } else { estimate }
}

/// One step of Newton's method, which doubles the right digits.
fn refine_inverse_root(b: &mut Builder, x: Value, estimate: Value) -> Value {
    b.mul_add(1.0 - x * estimate * estimate, estimate * 0.5, estimate)
}

/// `sqrt(m * 4^n)` is `sqrt(m) * 2^n`.
pub fn sqrt(b: &mut Builder, x: Value) -> Value {
    /// From here on, the last place of a `float`'s root is 1.
    const LOWEST_SQUARE: f64 = power_of_two(46);
    let ty = b.ty(x);
    let x = opaque_if_negative(b, x);
    let parts = normalize_base_four(b, x, LOWEST_SQUARE);
    let square = parts.significand;
    let root = if ty == Type::F32 { nearest_whole_root(b, square) } else { refined_root(b, square) };
    let factor = two_to_the(b, ty, parts.exponent);
    with_special_values(b, x, root * factor, Limits { at_zero: 0.0, at_infinity: f64::INFINITY })
}

/// The root of a `float` from `2^46` up to `2^48`, rounded to an integer.
fn nearest_whole_root(b: &mut Builder, square: Value) -> Value {
    // The squares that are compared lie so close together that their low words tell the difference.
    let fraction = fraction_bits(Type::F32);
    let exponent_of_integers = max_exponent(Type::F32) + fraction as i32;
    let bits = b.float_to_bits(square);
    let shift = b.eval((bits >> fraction) - exponent_of_integers);
    let low_word = b.shl(bits, shift);

    let estimate = b.unary(Unary::Sqrt, square);
    let root = b.float_to_signed(estimate);
    let shortfall = b.signed_to_float(low_word - root * root);
    let root = add_floor(b, root, shortfall / (estimate + estimate));
    // It rounds up if the square is above (root + 1/2)^2.
    let rounds_up = b.eval((root * root + root - low_word) >> SIGN_POSITION);
    b.signed_to_float(root + rounds_up)
}

/// `rsqrt(m * 4^n)` is `rsqrt(m) * 2^-n`.
pub fn rsqrt(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    let x = opaque_if_negative(b, x);
    let parts = normalize_base_four(b, x, 1.0);
    let estimate = estimate_inverse_root(b, parts.significand);
    let root = if ty == Type::F32 {
        nearest_inverse_root(b, parts.significand, estimate)
    } else {
        refine_inverse_root(b, parts.significand, estimate)
    };
    let factor = two_to_the(b, ty, 0 - parts.exponent);
    with_special_values(b, x, root * factor, Limits { at_zero: f64::INFINITY, at_infinity: 0.0 })
}

/// The reciprocal root of a `float` from 1 up to 4, correctly rounded: a step of Newton's method in fixed point, and
/// then a test of the midpoint above its result.
fn nearest_inverse_root(b: &mut Builder, square: Value, estimate: Value) -> Value {
    // The bits after the point that make each of the two an integer.
    const SQUARE_POINT: i32 = 23;
    const ROOT_POINT: i32 = 24;
    /// Turns [`excess_of_product`], times the root, into units of the root's last place.
    const NEWTON_SCALE: f64 = -power_of_two(-18);
    let scaled_square = b.fmul(square, power_of_two(SQUARE_POINT));
    let scaled_root = b.fmul(estimate, power_of_two(ROOT_POINT));
    let square = b.float_to_signed(scaled_square);
    let root = b.float_to_signed(scaled_root);

    let twice_root = b.shl(root, 1);
    let excess = excess_of_product(b, square, twice_root);
    let excess = b.signed_to_float(excess);
    let root = add_floor(b, root, excess * estimate * NEWTON_SCALE);

    let twice_midpoint = b.eval((root << 1) | 1);
    let excess = excess_of_product(b, square, twice_midpoint);
    let rounds_up = b.lshr(excess, SIGN_POSITION);
    let rounded = b.signed_to_float(root + rounds_up);
    b.fmul(rounded, power_of_two(-ROOT_POINT))
}

/// Bits 32 to 63 of `square * twice_root^2`. For the exact root that product is `2^73`, so they show how far off it is.
fn excess_of_product(b: &mut Builder, square: Value, twice_root: Value) -> Value {
    let low = b.mul(twice_root, twice_root);
    let high = unsigned_mul_hi(b, twice_root, twice_root);
    let carried = unsigned_mul_hi(b, low, square);
    b.eval(high * square + carried)
}

fn add_floor(b: &mut Builder, integer: Value, x: impl Expression) -> Value {
    let floor = b.eval_unary(Unary::Floor, x);
    let step = b.float_to_signed(floor);
    b.add(integer, step)
}

/// What a function gives at the ends of its domain.
struct Limits {
    at_zero: f64,
    at_infinity: f64,
}

/// `result` for a positive, finite `x`, and NaN for a negative one. Zeros pass their sign on.
fn with_special_values(b: &mut Builder, x: Value, result: impl Expression, limits: Limits) -> Value {
    let is_infinite = b.feq(x, f64::INFINITY);
    let is_positive = b.fgt(x, 0.0);
    let magnitude = b.magnitude(x);
    let result = b.replace_if(result, is_infinite, limits.at_infinity);
    let result = b.select(is_positive, result, f64::NAN);
    let is_zero = counts_as_zero(b, magnitude);
    let at_zero = b.value_like(x, limits.at_zero);
    let at_zero = b.times_sign_of(at_zero, x);
    b.replace_if(result, is_zero, at_zero)
}
