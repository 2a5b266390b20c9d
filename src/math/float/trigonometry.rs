//! Sine, cosine and tangent, of radians and of half turns. Each splits its angle into whole quarter turns and a rest
//! within an eighth of a turn, whose sine and cosine come from polynomials.

use super::coefficients::{COS, HALF_PI_PARTS, SIN, TWO_OVER_PI};
use super::precision::{refined_quotient, split};
use super::rounding::rint;
use super::table::Threshold;
use crate::ir::{Builder, Type, Unary, Value, Values};
use crate::math::format::{fraction_bits, low_mask, max_exponent, power_of_two, precision};
use crate::math::integer::bits::funnel_left_in_range;
use crate::math::integer::{sign_mask, unsigned_mul_hi};
use smallvec::{SmallVec, smallvec};
use std::array;
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

/// The bits that count quarter turns within one turn.
const QUADRANT_BITS: u32 = 2;

/// An angle, as an integer number of quarter turns and the sine and cosine of the rest.
#[derive(Clone, Copy)]
struct Angle {
    quarters: Value,
    sine: Value,
    cosine: Value,
}

/// A tangent, as a fraction.
struct Slope {
    rise: Value,
    run: Value,
}

impl Angle {
    fn new(b: &mut Builder, quarters: Value, rest: Value) -> Self {
        let square = b.fmul(rest, rest);
        let cosine_tail = COS.polynomial(b, square);
        let sine = SIN.odd_polynomial(b, rest, square);
        let cosine = b.mul_add(cosine_tail, square, 1.0);
        Self { quarters, sine, cosine }
    }

    /// The angle `|x|`, by Cody and Waite's reduction. Only a thread with a huge `x` takes the slower one.
    fn from_radians(b: &mut Builder, x: Value) -> Self {
        /// Below this, the count of quarter turns times a part of pi/2 is exact.
        const HUGE: Threshold = Threshold { single: 6400.0, double: 1e8 };
        let huge = HUGE.for_type(b.ty(x));
        let magnitude = b.magnitude(x);
        let is_huge = b.fgt(magnitude, huge);
        let moderate = b.fmin(magnitude, huge);
        let in_quarters = b.fmul(moderate, FRAC_2_PI);
        let nearest = rint(b, in_quarters);
        let quarters = b.float_to_signed(nearest);
        let rest = HALF_PI_PARTS.subtract_multiple(b, magnitude, nearest);
        let reduced = b.if_else(is_huge, |b| reduce_huge(b, magnitude), &[quarters, rest]);
        Self::new(b, reduced[0], reduced[1])
    }

    /// The angle `pi * x`. Taking quarter turns from `x` is exact.
    fn from_half_turns(b: &mut Builder, x: Value) -> Self {
        let always_even = power_of_two(precision(b.ty(x)) as i32);
        let clamped = b.fclamp(x, -always_even, always_even);
        let in_quarters = b.fadd(clamped, clamped);
        let nearest = rint(b, in_quarters);
        let rest = b.eval((clamped - nearest * 0.5) * PI);
        let quarters = b.float_to_signed(nearest);
        let rest = nan_unless_finite(b, rest, x);
        Self::new(b, quarters, rest)
    }

    fn sin(self, b: &mut Builder) -> Value {
        self.sin_after_turning(b, 0)
    }

    fn cos(self, b: &mut Builder) -> Value {
        self.sin_after_turning(b, 1)
    }

    fn sin_after_turning(self, b: &mut Builder, more_quarters: i32) -> Value {
        let quarters = b.add(self.quarters, more_quarters);
        let is_odd = b.is_odd(quarters);
        let unsigned = b.select(is_odd, self.cosine, self.sine);
        negate_in_second_half_turn(b, unsigned, quarters)
    }

    /// The sine and the cosine, with a common sign dropped.
    fn slope(self, b: &mut Builder) -> Slope {
        let is_odd = b.is_odd(self.quarters);
        let negated_sine = b.unary(Unary::FNeg, self.sine);
        let rise = b.select(is_odd, self.cosine, self.sine);
        let run = b.select(is_odd, negated_sine, self.cosine);
        Slope { rise, run }
    }
}

fn negate_in_second_half_turn(b: &mut Builder, x: Value, quarters: Value) -> Value {
    let quadrant_at_top = b.shl(quarters, b.ty(quarters).bits() - QUADRANT_BITS);
    b.flip_sign(x, quadrant_at_top)
}

fn nan_unless_finite(b: &mut Builder, result: Value, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let is_finite = b.flt(magnitude, f64::INFINITY);
    b.select(is_finite, result, f64::NAN)
}

/// The nearest number of quarter turns to a large `x`, and the radians left over, by Payne and Hanek's method.
fn reduce_huge(b: &mut Builder, x: Value) -> Values {
    let width = b.ty(x).bits();
    let [high, low] = quarters_in_fixed_point(b, x);
    // Read as signed, the fraction is the distance to the nearest quarter turn.
    let fraction = b.eval((high << QUADRANT_BITS) | (low >> (width - QUADRANT_BITS)));
    let negative = sign_mask(b, fraction);
    let quarters = b.eval((high >> (width - QUADRANT_BITS)) - negative);
    let distance = b.xor(fraction, negative);

    // The leading part converts exactly, and only the last sum has a rounding that matters.
    let spare = low_mask(width - precision(b.ty(x)));
    let leading = b.unsigned_to_float(distance & !spare);
    let middle = b.unsigned_to_float(distance & spare);
    let last = b.unsigned_to_float((low << QUADRANT_BITS) ^ negative);
    let unit = power_of_two(-(width as i32));
    let half_pi = HALF_PI_PARTS.for_type(b.ty(x));
    let leading = split(b, leading);
    let trailing = (leading.low + (middle + last * unit)) * FRAC_PI_2 + leading.high * half_pi[1];
    let radians = b.eval((leading.high * half_pi[0] + trailing) * unit);
    let rest = b.flip_sign(radians, negative);
    smallvec![quarters, nan_unless_finite(b, rest, x)]
}

/// `x * 2 / pi` modulo one turn, as a high and a low word with [`QUADRANT_BITS`] before the point. Only three words
/// of `2 / pi` reach those: earlier ones give whole turns, and later ones too little to matter.
fn quarters_in_fixed_point(b: &mut Builder, x: Value) -> [Value; 2] {
    let ty = b.ty(x);
    let fraction = fraction_bits(ty);
    let bits = b.float_to_bits(x);
    let significand = b.eval((bits & low_mask(fraction)) | (1_u64 << fraction));
    let exponent_to_first_bit = (ty.bits() - QUADRANT_BITS - fraction) as i32 - max_exponent(ty);
    let first_bit = b.eval((bits >> fraction) + exponent_to_first_bit);
    let [first, second, third] = words_of_two_over_pi(b, ty, first_bit);

    let into_low = unsigned_mul_hi(b, significand, third);
    let into_high = unsigned_mul_hi(b, significand, second);
    let low = b.eval(significand * second + into_low);
    let has_carry = b.ult(low, into_low);
    let carry = b.resize_unsigned(has_carry, ty.as_int());
    let high = b.eval(significand * first + into_high + carry);
    [high, low]
}

/// Three words as wide as `ty` from the bits of `2 / pi`, counted from one word before the point.
/// Selects stand in for a table, so that the result folds and needs no memory.
fn words_of_two_over_pi(b: &mut Builder, ty: Type, first_bit: Value) -> [Value; 3] {
    /// Three words at any offset lie within this many aligned ones.
    const WINDOW: usize = 4;
    /// The words that the largest `float` reaches.
    const FLOAT_WORDS: usize = 8;
    let mut words: SmallVec<[u64; TWO_OVER_PI.len() + 1]> = smallvec![0];
    if ty == Type::F32 {
        let halves = TWO_OVER_PI.iter().flat_map(|&word| [word >> u32::BITS, word]);
        words.extend(halves.take(FLOAT_WORDS - 1));
    } else {
        words.extend(TWO_OVER_PI);
    }

    let mut window: [Value; WINDOW] = array::from_fn(|i| b.value_like(first_bit, words[i]));
    for (start, candidate) in (0..).zip(words.windows(WINDOW)).skip(1) {
        let bit_before = b.value_like(first_bit, start * ty.bits() - 1);
        let is_reached = b.ult(bit_before, first_bit);
        window = array::from_fn(|i| b.replace_if(window[i], is_reached, candidate[i]));
    }
    let shift = b.and(first_bit, ty.bits() - 1);
    array::from_fn(|i| funnel_left_in_range(b, window[i], window[i + 1], shift))
}

pub fn sin(b: &mut Builder, x: Value) -> Value {
    let sine = Angle::from_radians(b, x).sin(b);
    b.times_sign_of(sine, x)
}

pub fn cos(b: &mut Builder, x: Value) -> Value {
    Angle::from_radians(b, x).cos(b)
}

pub fn sincos(b: &mut Builder, x: Value) -> [Value; 2] {
    let angle = Angle::from_radians(b, x);
    let sine = angle.sin(b);
    let sine = b.times_sign_of(sine, x);
    [sine, angle.cos(b)]
}

pub fn tan(b: &mut Builder, x: Value) -> Value {
    let Slope { rise, run } = Angle::from_radians(b, x).slope(b);
    let tangent = refined_quotient(b, rise, run);
    b.times_sign_of(tangent, x)
}

pub fn sinpi(b: &mut Builder, x: Value) -> Value {
    Angle::from_half_turns(b, x).sin(b)
}

/// Its zeros are positive.
pub fn cospi(b: &mut Builder, x: Value) -> Value {
    let cosine = Angle::from_half_turns(b, x).cos(b);
    // Some drivers drop an addition of zero, however it is marked.
    let is_zero = b.feq(cosine, 0.0);
    b.replace_if(cosine, is_zero, 0.0)
}

/// At a pole it has the sign of the sine.
pub fn tanpi(b: &mut Builder, x: Value) -> Value {
    let angle = Angle::from_half_turns(b, x);
    let Slope { rise, run } = angle.slope(b);
    let tangent = refined_quotient(b, rise, run);
    let is_pole = b.feq(run, 0.0);
    let infinity = b.value_like(x, f64::INFINITY);
    let at_pole = negate_in_second_half_turn(b, infinity, angle.quarters);
    b.replace_if(tangent, is_pole, at_pole)
}
