//! Three floats without signs in one word, with the first lowest: RG11B10F and RGB9E5, as the Khronos Data Format
//! Specification defines them. Both have exponents of five bits, with the bias of a `half`.

use super::conversion::{round_to, widen};
use super::format::{infinity_bits, low_mask, power_of_two};
use crate::ir::{Builder, Scalar, Type, Unary, Value, Values};

pub const ELEMENTS: usize = 3;

const EXPONENT_BITS: u32 = 5;
const BIAS: u32 = 15;
const FLOAT_BIAS: u32 = 127;
const FLOAT_FRACTION_BITS: u32 = 23;

const RG11B10F: [SmallFloat; ELEMENTS] = [
    SmallFloat { offset: 0, fraction_bits: 6 },
    SmallFloat { offset: 11, fraction_bits: 6 },
    SmallFloat { offset: 22, fraction_bits: 5 },
];

pub fn pack_rg11b10f(b: &mut Builder, elements: &[Value]) -> Value {
    b.exactly(|b| {
        let mut word = b.u32(0);
        for (field, &element) in RG11B10F.iter().zip(elements) {
            let bits = field.encode(b, element);
            word = b.eval(word | (bits << field.offset));
        }
        word
    })
}

pub fn unpack_rg11b10f(b: &mut Builder, word: Value, to: Scalar) -> Values {
    b.exactly(|b| {
        let mut elements = Values::new();
        for field in &RG11B10F {
            let element = field.extract(b, word);
            elements.push(round_to(b, element, to));
        }
        elements
    })
}

/// A field of RG11B10F.
struct SmallFloat {
    offset: u32,
    fraction_bits: u32,
}

impl SmallFloat {
    /// What to add to its bits, moved to their place in a `float`, to give them that type's bias.
    const REBIAS: u32 = (FLOAT_BIAS - BIAS) << FLOAT_FRACTION_BITS;
    const MIN_EXPONENT: i32 = 1 - BIAS as i32;

    /// How many bits of a `float`'s fraction it lacks.
    fn dropped_bits(&self) -> u32 {
        FLOAT_FRACTION_BITS - self.fraction_bits
    }

    fn infinity(&self) -> u64 {
        low_mask(EXPONENT_BITS) << self.fraction_bits
    }

    /// The distance between its denormals.
    fn smallest(&self) -> f64 {
        power_of_two(Self::MIN_EXPONENT - self.fraction_bits as i32)
    }

    fn largest(&self) -> f64 {
        (2.0 - power_of_two(-(self.fraction_bits as i32))) * power_of_two(BIAS as i32)
    }

    /// The nearest to `x`, with ties to even. A negative number gives zero, and a finite one stays finite.
    fn encode(&self, b: &mut Builder, x: Value) -> Value {
        let x = widen(b, x);
        let clamped = b.fclamp(x, 0.0, self.largest());
        let dropped = self.dropped_bits();
        let float_bits = b.magnitude_bits(clamped);
        let rebiased = b.eval(float_bits - Self::REBIAS);
        let normal = b.eval((rebiased + low_mask(dropped - 1) + ((rebiased >> dropped) & 1)) >> dropped);

        let is_denormal = b.flt(clamped, power_of_two(Self::MIN_EXPONENT));
        let steps = b.eval_unary(Unary::RoundEven, clamped * (1.0 / self.smallest()));
        let denormal = b.float_to_signed(steps);
        let finite = b.replace_if(normal, is_denormal, denormal);

        let given_bits = b.float_to_bits(x);
        let is_infinite = b.eq(given_bits, infinity_bits(Type::F32));
        let number = b.replace_if(finite, is_infinite, self.infinity());
        let is_nan = b.is_nan(x);
        b.replace_if(number, is_nan, low_mask(EXPONENT_BITS + self.fraction_bits))
    }

    /// The `float` that this field of `word` stands for.
    fn extract(&self, b: &mut Builder, word: Value) -> Value {
        let bits = b.eval((word >> self.offset) & low_mask(EXPONENT_BITS + self.fraction_bits));
        let moved = b.shl(bits, self.dropped_bits());
        let is_finite = b.ult(bits, self.infinity());
        let float_bits = b.replace_if(moved | infinity_bits(Type::F32), is_finite, moved + Self::REBIAS);
        let normal = b.bits_to_float(float_bits);

        let is_denormal = b.ule(bits, low_mask(self.fraction_bits));
        let steps = b.signed_to_float(bits);
        b.replace_if(normal, is_denormal, steps * self.smallest())
    }
}

/// The bits of each element of RGB9E5. They have no hidden one, and the exponent that they share follows them.
const MANTISSA_BITS: u32 = 9;
const SHARED_EXPONENT_OFFSET: u32 = MANTISSA_BITS * ELEMENTS as u32;
const MAX_RGB9E5: f64 = 65408.0;

/// Rounds to the nearest, with ties upward. NaN and negative numbers give zero.
pub fn pack_rgb9e5(b: &mut Builder, elements: &[Value]) -> Value {
    /// The biased exponent of a `float` that takes the shared exponent 0.
    const LOWEST: u32 = FLOAT_BIAS - BIAS - 1;
    b.exactly(|b| {
        let mut clamped = Values::new();
        let mut largest = b.float(Type::F32, 0.0);
        for &element in elements {
            let element = widen(b, element);
            let element = b.fclamp(element, 0.0, MAX_RGB9E5);
            clamped.push(element);
            largest = b.fmax(largest, element);
        }
        let largest_bits = b.magnitude_bits(largest);
        let float_exponent = b.lshr(largest_bits, FLOAT_FRACTION_BITS);
        let raised = b.umax(float_exponent, LOWEST);
        let exponent = b.sub(raised, LOWEST);
        // Rounding may carry the largest element out of its field.
        let rounded = mantissa(b, largest, exponent);
        let exponent = b.eval(exponent + (rounded >> MANTISSA_BITS));

        let mut word = b.shl(exponent, SHARED_EXPONENT_OFFSET);
        for (&element, index) in clamped.iter().zip(0..) {
            let bits = mantissa(b, element, exponent);
            word = b.eval(word | (bits << (index * MANTISSA_BITS)));
        }
        word
    })
}

/// `x` in the units of a shared `exponent`. It is rounded as an integer, since adding a half to a float would round
/// too.
fn mantissa(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let twice_scale = b.bits_to_float((FLOAT_BIAS + BIAS + MANTISSA_BITS + 1 - exponent) << FLOAT_FRACTION_BITS);
    let twice = b.fmul(x, twice_scale);
    let halves = b.float_to_signed(twice);
    b.eval((halves + 1) >> 1)
}

pub fn unpack_rgb9e5(b: &mut Builder, word: Value, to: Scalar) -> Values {
    b.exactly(|b| {
        let exponent = b.lshr(word, SHARED_EXPONENT_OFFSET);
        let unit = b.bits_to_float((exponent + (FLOAT_BIAS - BIAS - MANTISSA_BITS)) << FLOAT_FRACTION_BITS);
        let mut elements = Values::new();
        for index in 0..ELEMENTS as u32 {
            let units = b.signed_to_float((word >> (index * MANTISSA_BITS)) & low_mask(MANTISSA_BITS));
            let element = b.fmul(units, unit);
            elements.push(round_to(b, element, to));
        }
        elements
    })
}
