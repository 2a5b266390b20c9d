//! Rounding to whole numbers.

use super::common::copysign;
use crate::ir::Scalar;
use crate::ir::{Builder, Type, Unary, Value};
use crate::math::formula::Typed;
use crate::math::shorthand::power_of_two;

/// The device's rounding `op`, except on doubles: lavapipe takes all of those from 2^24 on for whole.
fn to_whole(b: &mut Builder, op: Unary, x: impl Typed) -> Value {
    let x = b.eval(x);
    if b.ty(x) != Type::F64 {
        return b.unary(op, x);
    }
    b.exactly(|b| {
        // A sum with 2^52 has no room for a fraction.
        let (magnitude, shift) = (b.magnitude(x), power_of_two(52));
        let (nearest, negative) = (b.eval(magnitude + shift - shift), b.has_sign(x));
        let (too_large, too_small) = (b.above(nearest, magnitude), b.below(nearest, magnitude));
        let (inward, outward) =
            (b.except(nearest, too_large, nearest - 1.0), b.except(nearest, too_small, nearest + 1.0));
        let rounded = match op {
            Unary::Floor => b.select(negative, outward, inward),
            Unary::Ceil => b.select(negative, inward, outward),
            Unary::Trunc => inward,
            _ => nearest,
        };
        let (signed, whole) = (b.times_sign_of(rounded, x), b.at_least(magnitude, shift));
        b.select(whole, x, signed)
    })
}

pub fn floor(b: &mut Builder, x: Value) -> Value {
    to_whole(b, Unary::Floor, x)
}

pub fn ceil(b: &mut Builder, x: Value) -> Value {
    to_whole(b, Unary::Ceil, x)
}

pub fn trunc(b: &mut Builder, x: impl Typed) -> Value {
    to_whole(b, Unary::Trunc, x)
}

pub fn rint(b: &mut Builder, x: impl Typed) -> Value {
    to_whole(b, Unary::RoundEven, x)
}

/// The float that is `steps` encodings below `number`, in the type of `x`.
fn just_below(b: &mut Builder, x: Value, number: f64, steps: u32) -> Value {
    let number = b.like(x, number);
    let bits = b.encoding(number);
    b.decode(bits - steps)
}

/// Ties go away from zero. Adding a whole half would carry the float below 0.5 up to 1.
pub fn round(b: &mut Builder, x: Value) -> Value {
    let nearly_half = just_below(b, x, 0.5, 1);
    let outward = b.times_sign_of(nearly_half, x);
    trunc(b, x + outward)
}

/// Stays below 1, to which the difference rounds for a small negative `x`.
pub fn fract(b: &mut Builder, x: Value, scalar: Scalar) -> Value {
    let floor = floor(b, x);
    let fraction = b.fsub(x, floor);
    let largest = just_below(b, x, 1.0, 1 << (scalar.ty().bits() - scalar.bits()));
    let too_large = b.above(fraction, largest);
    b.except(fraction, too_large, largest)
}

/// The fractional and the integral part, both with the sign of `x`.
pub fn modf(b: &mut Builder, x: Value) -> [Value; 2] {
    let integral = trunc(b, x);
    let whole = b.feq(x, integral);
    let fraction = b.except(x - integral, whole, 0.0);
    [copysign(b, fraction, x), integral]
}
