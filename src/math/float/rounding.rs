//! Rounding floats to whole numbers, and the fractions that are left.

use super::common::copysign;
use crate::ir::{Builder, Scalar, Type, Unary, Value};
use crate::math::format::{encoding_step, fraction_bits, power_of_two};

#[derive(Clone, Copy)]
enum Direction {
    Down,
    Up,
    TowardZero,
    NearestEven,
}

pub fn floor(b: &mut Builder, x: Value) -> Value {
    round_to_whole(b, x, Direction::Down)
}

pub fn ceil(b: &mut Builder, x: Value) -> Value {
    round_to_whole(b, x, Direction::Up)
}

pub fn trunc(b: &mut Builder, x: Value) -> Value {
    round_to_whole(b, x, Direction::TowardZero)
}

pub fn rint(b: &mut Builder, x: Value) -> Value {
    round_to_whole(b, x, Direction::NearestEven)
}

/// The device's rounding, except on doubles: lavapipe takes all of those from 2^24 on for whole.
fn round_to_whole(b: &mut Builder, x: Value, direction: Direction) -> Value {
    if b.ty(x) == Type::F64 {
        return b.exactly(|b| round_double(b, x, direction));
    }
    let op = match direction {
        Direction::Down => Unary::Floor,
        Direction::Up => Unary::Ceil,
        Direction::TowardZero => Unary::Trunc,
        Direction::NearestEven => Unary::RoundEven,
    };
    b.unary(op, x)
}

/// A sum with 2^52 has no room for a fraction, so adding that and taking it away again rounds to nearest even.
fn round_double(b: &mut Builder, x: Value, direction: Direction) -> Value {
    let always_whole = power_of_two(fraction_bits(Type::F64) as i32);
    let magnitude = b.magnitude(x);
    let nearest = b.eval(magnitude + always_whole - always_whole);
    let is_negative = b.has_sign_bit(x);
    let went_up = b.fgt(nearest, magnitude);
    let went_down = b.flt(nearest, magnitude);
    let inward = b.replace_if(nearest, went_up, nearest - 1.0);
    let outward = b.replace_if(nearest, went_down, nearest + 1.0);
    let rounded = match direction {
        Direction::Down => b.select(is_negative, outward, inward),
        Direction::Up => b.select(is_negative, inward, outward),
        Direction::TowardZero => inward,
        Direction::NearestEven => nearest,
    };
    let signed = b.times_sign_of(rounded, x);
    let was_whole = b.fge(magnitude, always_whole);
    b.select(was_whole, x, signed)
}

/// The float whose bits are `step` below those of `number`, in the type of `model`.
fn just_below(b: &mut Builder, model: Value, number: f64, step: u64) -> Value {
    let number = b.value_like(model, number);
    let bits = b.float_to_bits(number);
    b.bits_to_float(bits - step)
}

/// Ties go away from zero. It adds just under a half, as a whole half would carry the float below 0.5 up to 1.
pub fn round(b: &mut Builder, x: Value) -> Value {
    let nearly_half = just_below(b, x, 0.5, 1);
    let outward = b.times_sign_of(nearly_half, x);
    let sum = b.fadd(x, outward);
    trunc(b, sum)
}

/// `x - floor(x)`. It stays below 1 in the type `scalar`, to which the difference rounds for a small negative `x`.
pub fn fract(b: &mut Builder, x: Value, scalar: Scalar) -> Value {
    let floor = floor(b, x);
    let fraction = b.fsub(x, floor);
    let largest = just_below(b, x, 1.0, encoding_step(scalar));
    let is_too_large = b.fgt(fraction, largest);
    b.replace_if(fraction, is_too_large, largest)
}

/// The fractional and the integral part, both with the sign of `x`.
pub fn modf(b: &mut Builder, x: Value) -> [Value; 2] {
    let integral = trunc(b, x);
    // For infinity the difference is NaN.
    let is_whole = b.feq(x, integral);
    let fraction = b.replace_if(x - integral, is_whole, 0.0);
    [copysign(b, fraction, x), integral]
}
