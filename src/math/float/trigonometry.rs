//! Sine, cosine and tangent, of radians and of half turns.

use super::coefficients::{COS, HALF_PI_PARTS, SIN, TWO_OVER_PI};
use super::rounding::rint;
use super::series::{by_type, quotient, split};
use crate::ir::{Builder, Cast, Type, Unary, Value, Values};
use crate::math::shorthand::{fraction_bits, max_exponent, ones, power_of_two};
use smallvec::{SmallVec, smallvec};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

/// An angle, as a whole number of quarter turns and the sine and cosine of the rest.
#[derive(Clone, Copy)]
struct Angle {
    quarters: Value,
    sine: Value,
    cosine: Value,
}

impl Angle {
    fn new(b: &mut Builder, quarters: Value, rest: Value) -> Self {
        let square = b.fmul(rest, rest);
        let tail = COS.at(b, square);
        Self { quarters, sine: SIN.odd(b, rest, square), cosine: b.mul_add(tail, square, 1.0) }
    }

    /// The magnitude of `x`.
    fn from_radians(b: &mut Builder, x: Value) -> Self {
        let magnitude = b.magnitude(x);
        // Below this, the count of quarter turns times a part of pi/2 is exact.
        let limit = by_type(b, x, 6400.0, 1e8);
        let (huge, moderate) = (b.above(magnitude, limit), b.fmin(magnitude, limit));
        let quarters = rint(b, moderate * FRAC_2_PI);
        let usual = [b.whole(quarters), HALF_PI_PARTS.subtract(b, magnitude, quarters)];
        let reduced = b.if_else(huge, |b| reduce_huge(b, magnitude), &usual);
        Self::new(b, reduced[0], reduced[1])
    }

    fn from_half_turns(b: &mut Builder, x: Value) -> Self {
        // Every float past this is even.
        let even = power_of_two(fraction_bits(b.ty(x)) as i32 + 1);
        let limited = b.limit(x, -even, even);
        let quarters = rint(b, limited + limited);
        let rest = b.eval((limited - quarters * 0.5) * PI);
        let (quarters, rest) = (b.whole(quarters), nan_unless_finite(b, rest, x));
        Self::new(b, quarters, rest)
    }

    /// The sine of this angle plus `turned` quarter turns.
    fn sin_after(self, b: &mut Builder, turned: i32) -> Value {
        let quarters = b.add(self.quarters, turned);
        let odd = b.nonzero(quarters & 1);
        let unsigned = b.select(odd, self.cosine, self.sine);
        b.flip_sign(unsigned, quarters << (b.ty(quarters).bits() - 2))
    }

    /// The sine and the cosine, with a common sign dropped.
    fn slope(self, b: &mut Builder) -> [Value; 2] {
        let (odd, negated) = (b.nonzero(self.quarters & 1), b.unary(Unary::FNeg, self.sine));
        [b.select(odd, self.cosine, self.sine), b.select(odd, negated, self.cosine)]
    }
}

fn nan_unless_finite(b: &mut Builder, result: Value, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let finite = b.below(magnitude, f64::INFINITY);
    b.select(finite, result, f64::NAN)
}

/// The quarter turns in a large `x`, and the radians left over, by Payne and Hanek's method: the significand times
/// only those bits of `2 / pi` that reach the last two bits before the point and the two words after it.
fn reduce_huge(b: &mut Builder, x: Value) -> Values {
    let (ty, bits) = (b.ty(x), b.encoding(x));
    let (width, fraction) = (ty.bits(), fraction_bits(ty));
    let significand = b.eval((bits & ones(fraction)) | (1_u64 << fraction));
    let first_bit = b.eval((bits >> fraction) + ((width - 2 - fraction) as i32 - max_exponent(ty)));
    let [first, second, third] = bits_of_two_over_pi(b, ty, first_bit);
    let (into_low, into_high) = (b.high_product(significand, third), b.high_product(significand, second));
    let low = b.eval(significand * second + into_low);
    let carried = b.ult(low, into_low);
    let carry = b.resize_unsigned(carried, ty.as_int());
    let high = b.eval(significand * first + into_high + carry);

    // Read as signed, the fraction is the distance to the nearest quarter turn.
    let signed = b.eval((high << 2) | (low >> (width - 2)));
    let negative = b.ashr(signed, width - 1);
    let (quarters, upper) = (b.eval((high >> (width - 2)) - negative), b.xor(signed, negative));
    // The leading part converts exactly, and only the last sum has a rounding that matters.
    let spare = ones(width - fraction - 1);
    let leading = b.cast_to_float(Cast::UnsignedToFloat, upper & !spare);
    let middle = b.cast_to_float(Cast::UnsignedToFloat, upper & spare);
    let last = b.cast_to_float(Cast::UnsignedToFloat, (low << 2) ^ negative);
    let (unit, half_pi) = (power_of_two(-(width as i32)), HALF_PI_PARTS.of(ty));
    let [leading_high, leading_low] = split(b, leading);
    let trailing = (leading_low + (middle + last * unit)) * FRAC_PI_2 + leading_high * half_pi[1];
    let rest = b.flip_sign((leading_high * half_pi[0] + trailing) * unit, negative);
    smallvec![quarters, nan_unless_finite(b, rest, x)]
}

/// Three words as wide as `ty` from the bits of `2 / pi`, counted from one word before the point.
fn bits_of_two_over_pi(b: &mut Builder, ty: Type, first_bit: Value) -> [Value; 3] {
    let words: SmallVec<[u64; 20]> = match ty {
        Type::F32 => [0].into_iter().chain(TWO_OVER_PI.iter().flat_map(|&word| [word >> 32, word])).take(8).collect(),
        _ => [0].into_iter().chain(TWO_OVER_PI).collect(),
    };
    let mut window: [Value; 4] = std::array::from_fn(|i| b.like(first_bit, words[i]));
    for (start, candidate) in (0..).zip(words.windows(4)).skip(1) {
        let reached = b.above(first_bit, start * ty.bits() - 1);
        window = std::array::from_fn(|i| b.except(window[i], reached, candidate[i]));
    }
    let shift = b.and(first_bit, ty.bits() - 1);
    std::array::from_fn(|i| b.funnel_left(window[i], window[i + 1], shift))
}

pub fn sin(b: &mut Builder, x: Value) -> Value {
    let sine = Angle::from_radians(b, x).sin_after(b, 0);
    b.times_sign_of(sine, x)
}

pub fn cos(b: &mut Builder, x: Value) -> Value {
    Angle::from_radians(b, x).sin_after(b, 1)
}

pub fn sincos(b: &mut Builder, x: Value) -> [Value; 2] {
    let angle = Angle::from_radians(b, x);
    let sine = angle.sin_after(b, 0);
    [b.times_sign_of(sine, x), angle.sin_after(b, 1)]
}

pub fn tan(b: &mut Builder, x: Value) -> Value {
    let [rise, run] = Angle::from_radians(b, x).slope(b);
    let tangent = quotient(b, rise, run);
    b.times_sign_of(tangent, x)
}

pub fn sinpi(b: &mut Builder, x: Value) -> Value {
    Angle::from_half_turns(b, x).sin_after(b, 0)
}

/// Its zeros are positive.
pub fn cospi(b: &mut Builder, x: Value) -> Value {
    let cosine = Angle::from_half_turns(b, x).sin_after(b, 1);
    // Some drivers drop an addition of zero, however it is marked.
    let zero = b.feq(cosine, 0.0);
    b.except(cosine, zero, 0.0)
}

/// At a pole it has the sign of the sine.
pub fn tanpi(b: &mut Builder, x: Value) -> Value {
    let angle = Angle::from_half_turns(b, x);
    let [rise, run] = angle.slope(b);
    let (tangent, pole, infinity) = (quotient(b, rise, run), b.feq(run, 0.0), b.like(x, f64::INFINITY));
    let infinity = b.flip_sign(infinity, angle.quarters << (b.ty(x).bits() - 2));
    b.except(tangent, pole, infinity)
}
