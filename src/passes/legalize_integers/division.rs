//! Division of 64-bit integers in pairs of words.
//!
//! Most such divisions are of indices that fit in a word, and take the device's own instruction. The others take a loop
//! with one round for each bit of the quotient, which also ends if the divisor is zero.

use super::pair::{Pair, PairVariable};
use crate::ir::{Binary, Builder, Compare, Type, Value, Values};

/// What is not used of it is removed as dead code.
#[derive(Clone, Copy)]
pub struct Division {
    pub quotient: Pair,
    pub remainder: Pair,
}

impl Division {
    fn to_values(self) -> Values {
        Values::from_buf([self.quotient.low, self.quotient.high, self.remainder.low, self.remainder.high])
    }

    fn from_values(words: &[Value]) -> Self {
        Self { quotient: Pair { low: words[0], high: words[1] }, remainder: Pair { low: words[2], high: words[3] } }
    }
}

/// The quotient rounds toward zero, and the remainder has the sign of `x`.
pub fn signed(b: &mut Builder, x: Pair, y: Pair) -> Division {
    if y.as_constant(b).is_some() {
        return divide_magnitudes(b, x, y, unsigned);
    }
    divide_words_or(b, x, y, |b| divide_magnitudes(b, x, y, divide_by_bits))
}

/// A signed division through an unsigned one.
fn divide_magnitudes(b: &mut Builder, x: Pair, y: Pair, divide: fn(&mut Builder, Pair, Pair) -> Division) -> Division {
    let x_is_negative = x.is_negative(b);
    let y_is_negative = y.is_negative(b);
    let x_magnitude = x.negate_if(b, x_is_negative);
    let y_magnitude = y.negate_if(b, y_is_negative);
    let Division { quotient, remainder } = divide(b, x_magnitude, y_magnitude);
    let signs_differ = b.xor(x_is_negative, y_is_negative);
    Division { quotient: quotient.negate_if(b, signs_differ), remainder: remainder.negate_if(b, x_is_negative) }
}

pub fn unsigned(b: &mut Builder, x: Pair, y: Pair) -> Division {
    if let Some(divisor) = y.as_constant(b)
        && divisor.is_power_of_two()
    {
        let count = b.u32(divisor.ilog2());
        let mask = Pair::constant(b, divisor - 1);
        return Division {
            quotient: x.shift_right(b, Binary::LShr, count),
            remainder: x.bitwise(b, Binary::And, mask),
        };
    }
    divide_words_or(b, x, y, |b| divide_by_bits(b, x, y))
}

/// Takes the `long` way only where an upper word is not zero.
fn divide_words_or(b: &mut Builder, x: Pair, y: Pair, long: impl FnOnce(&mut Builder) -> Division) -> Division {
    let short = divide_words(b, x.low, y.low);
    let high_bits = b.or(x.high, y.high);
    let is_long = b.ne(high_bits, 0);
    let words = b.if_else(is_long, |b| long(b).to_values(), &short.to_values());
    Division::from_values(&words)
}

fn divide_words(b: &mut Builder, x: Value, y: Value) -> Division {
    // The low word of a long divisor may be zero.
    let y = b.umax(y, 1);
    let quotient = b.udiv(x, y);
    let remainder = b.urem(x, y);
    Division { quotient: Pair::zero_extended(b, quotient), remainder: Pair::zero_extended(b, remainder) }
}

/// Long division: `y` is moved up to the top bit of `x`, and on its way back is subtracted wherever it fits.
fn divide_by_bits(b: &mut Builder, x: Pair, y: Pair) -> Division {
    let x_length = x.bit_length(b);
    let y_length = y.bit_length(b);
    let distance = b.sub(x_length, y_length);
    let distance = b.smax(distance, 0);
    let raised = y.shl(b, distance);
    let zero = Pair::constant(b, 0);
    let one = b.u32(1);

    let quotient = PairVariable::new(b, zero);
    let remainder = PairVariable::new(b, x);
    let subtrahend = PairVariable::new(b, raised);
    let rounds_left = b.variable_from(distance);
    b.repeat(|b| {
        let rest = remainder.get(b);
        let step = subtrahend.get(b);
        let fits = step.compare(b, Compare::ULe, rest);
        let taken = Pair::select(b, fits, step, zero);
        let rest = rest.sub(b, taken);
        remainder.set(b, rest);

        let digit = b.resize_unsigned(fits, Type::I32);
        let mut digits = quotient.get(b).shl(b, one);
        digits.low = b.or(digits.low, digit);
        quotient.set(b, digits);

        let lowered = step.shift_right(b, Binary::LShr, one);
        subtrahend.set(b, lowered);
        let left = b.get(rounds_left);
        let fewer = b.sub(left, 1);
        b.set(rounds_left, fewer);
        b.ne(left, 0)
    });
    Division { quotient: quotient.get(b), remainder: remainder.get(b) }
}
