//! Halves held in `float`s, for devices that have no `half`: rounding to one, and conversion to and from its bits.
//!
//! Vulkan's own conversions promise neither a rounding mode nor denormals. These use integer operations and exact float
//! operations on normal numbers, so they depend on neither.

use super::format::{fraction_bits, infinity_bits, max_exponent, power_of_two, sign_bit};
use crate::ir::{Builder, Type, Unary, Value};

/// How many more fraction bits a `float` has.
const EXTRA_BITS: u32 = fraction_bits(Type::F32) - fraction_bits(Type::F16);
/// How much further up the sign of a `float` lies.
const SIGN_DISTANCE: u32 = 16;
/// The difference between the two exponent biases, in a `float`'s exponent field.
const REBIAS: u32 = exponent_field(0) - ((max_exponent(Type::F16) as u32) << fraction_bits(Type::F32));
const MIN_EXPONENT: i32 = 1 - max_exponent(Type::F16);
const MIN_NORMAL: f64 = power_of_two(MIN_EXPONENT);
/// The smallest magnitude that rounds to infinity.
const OVERFLOW: f32 = 65520.0;
const INFINITY: u32 = f32::INFINITY.to_bits();
const QUIET_NAN: u32 = 0x7fc0_0000;

/// The bits of the `float` `2^exponent`.
const fn exponent_field(exponent: i32) -> u32 {
    ((exponent + max_exponent(Type::F32)) as u32) << fraction_bits(Type::F32)
}

/// The half nearest to the `float` `x`, with ties to even: `x` is scaled so that the half's last place is 1, rounded to
/// an integer, and scaled back.
pub fn round(b: &mut Builder, x: Value) -> Value {
    const TO_LAST_PLACE: u32 = fraction_bits(Type::F16) << fraction_bits(Type::F32);
    b.exactly(|b| {
        let bits = b.float_to_bits(x);
        let magnitude_bits = b.and(bits, !sign_bit(Type::F32));
        let exponent = b.and(bits, INFINITY);
        let exponent = b.umax(exponent, exponent_field(MIN_EXPONENT));
        let unit = b.bits_to_float(exponent - TO_LAST_PLACE);
        let inverse_unit = b.bits_to_float((2 * exponent_field(0) + TO_LAST_PLACE) - exponent);
        let magnitude = b.bits_to_float(magnitude_bits);
        let units = b.eval_unary(Unary::RoundEven, magnitude * inverse_unit);
        let rounded = b.fmul(units, unit);
        let rounded = b.float_to_bits(rounded);

        let is_finite = b.ult(magnitude_bits, OVERFLOW.to_bits());
        let is_number = b.ule(magnitude_bits, INFINITY);
        let infinity = b.u32(INFINITY);
        let special = b.select(is_number, infinity, QUIET_NAN);
        let unsigned = b.select(is_finite, rounded, special);
        b.bits_to_float(unsigned | (bits & sign_bit(Type::F32)))
    })
}

/// The half that the `I16` `bits` encodes. A NaN keeps its payload.
pub fn decode(b: &mut Builder, bits: Value) -> Value {
    b.exactly(|b| {
        let word = b.resize_unsigned(bits, Type::I32);
        let magnitude = b.and(word, sign_bit(Type::F16) - 1);
        let if_normal = b.eval((magnitude << EXTRA_BITS) + REBIAS);
        // This takes away the leading one that a denormal lacks. For a normal number it is the larger of the two.
        let with_leading_one = b.bits_to_float(if_normal);
        let if_denormal = b.eval(with_leading_one * 2.0 - MIN_NORMAL);
        let if_denormal = b.float_to_bits(if_denormal);
        let if_finite = b.umin(if_normal, if_denormal);

        let is_finite = b.ult(magnitude, infinity_bits(Type::F16));
        let unsigned = b.select(is_finite, if_finite, if_normal + REBIAS);
        b.bits_to_float(unsigned | ((word << SIGN_DISTANCE) & sign_bit(Type::F32)))
    })
}

/// Undoes [`decode`], for a `float` that holds a half.
pub fn encode(b: &mut Builder, x: Value) -> Value {
    b.exactly(|b| {
        let bits = b.float_to_bits(x);
        let magnitude_bits = b.and(bits, !sign_bit(Type::F32));
        let magnitude = b.bits_to_float(magnitude_bits);
        let if_denormal = b.eval((magnitude + MIN_NORMAL) * 0.5);
        let if_denormal = b.float_to_bits(if_denormal);
        let if_finite = b.umax(magnitude_bits, if_denormal);

        let is_finite = b.ult(magnitude_bits, INFINITY);
        let unsigned = b.select(is_finite, if_finite, magnitude_bits - REBIAS);
        let word = b.eval(((unsigned - REBIAS) >> EXTRA_BITS) | ((bits >> SIGN_DISTANCE) & sign_bit(Type::F16)));
        b.resize_unsigned(word, Type::I16)
    })
}
