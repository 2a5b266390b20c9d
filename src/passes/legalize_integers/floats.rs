//! Conversions between floats and 64-bit integers in pairs of words. Each rounds once.

use super::pair::Pair;
use crate::ir::{Binary, Builder, Cast, Compare, Signedness, Type, Unary, Value};

/// What one unit of the upper word is worth.
const WORD_RANGE: f64 = (1u64 << u32::BITS) as f64;
/// The bits that a word holds beside its sign.
const SIGNED_WORD_BITS: u32 = i32::BITS - 1;
const FLOAT_FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// The float of type `to` that is nearest to `x`.
pub fn from_pair(b: &mut Builder, x: Pair, signedness: Signedness, to: Type) -> Value {
    let is_negative = if signedness.is_signed() { x.is_negative(b) } else { b.bool(false) };
    let magnitude = x.negate_if(b, is_negative);
    let nearest = if to == Type::F64 { to_double(b, magnitude) } else { to_float(b, magnitude) };
    let negated = b.unary(Unary::FNeg, nearest);
    let signed = b.select(is_negative, negated, nearest);
    // An integer that a `float` cannot hold is past the range of `half`.
    b.cast(Cast::Float, signed, to)
}

/// Both terms are exact, so only their sum rounds.
fn to_double(b: &mut Builder, x: Pair) -> Value {
    let Pair { low, high } = x.map(|word| b.cast(Cast::UnsignedToFloat, word, Type::F64));
    let scaled = b.fmul(high, WORD_RANGE);
    b.fadd(scaled, low)
}

/// Converts the top 31 bits, with the last one set if any lower bit is, and scales the result. SwiftShader would round
/// twice with 32.
fn to_float(b: &mut Builder, x: Pair) -> Value {
    let length = x.bit_length(b);
    let excess = b.sub(length, SIGNED_WORD_BITS);
    let dropped_bits = b.smax(excess, 0);
    let top = x.shift_right(b, Binary::LShr, dropped_bits);
    let is_inexact = top.shl(b, dropped_bits).compare(b, Compare::Ne, x);
    let sticky_bit = b.resize_unsigned(is_inexact, Type::I32);
    let top = b.or(top.low, sticky_bit);
    let rounded = b.cast(Cast::SignedToFloat, top, Type::F32);

    let exponent = b.shl(dropped_bits, FLOAT_FRACTION_BITS);
    let scale_bits = b.add(exponent, 1f32.to_bits());
    let scale = b.bitcast(scale_bits, Type::F32);
    b.fmul(rounded, scale)
}

/// Truncates a float that is in range. Every step before the two conversions is exact.
pub fn to_pair(b: &mut Builder, x: Value, signedness: Signedness) -> Pair {
    let x = b.cast(Cast::Float, x, b.ty(x).max(Type::F32));
    let magnitude = b.unary(Unary::FAbs, x);
    let scaled = b.fmul(magnitude, WORD_RANGE.recip());
    let high = b.unary(Unary::Floor, scaled);
    let high_part = b.fmul(high, WORD_RANGE);
    let low = b.fsub(magnitude, high_part);
    let words = Pair { low, high }.map(|part| b.cast(Cast::FloatToUnsigned, part, Type::I32));
    let is_negative = if signedness.is_signed() { b.flt(x, 0.0) } else { b.bool(false) };
    words.negate_if(b, is_negative)
}
