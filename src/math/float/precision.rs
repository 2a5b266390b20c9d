//! More digits than one operation of the device gives: numbers held as two floats, and corrected quotients.

use crate::ir::{Builder, Unary, Value};
use crate::math::format::{fraction_bits, low_mask};
use crate::math::formula::Expression;

/// The number `high + low`, with the sum not rounded.
#[derive(Clone, Copy)]
pub struct TwoFloats {
    pub high: Value,
    pub low: Value,
}

/// `x` as its leading half and the rest, as in Dekker's product: the product of two such parts is exact.
pub fn split(b: &mut Builder, x: Value) -> TwoFloats {
    let high = leading_half(b, x);
    let low = b.fsub(x, high);
    TwoFloats { high, low }
}

/// `x` with the lower half of its significand cleared.
pub fn leading_half(b: &mut Builder, x: impl Expression) -> Value {
    let x = b.eval(x);
    let dropped = fraction_bits(b.ty(x)) / 2 + 1;
    let bits = b.float_to_bits(x);
    b.bits_to_float(bits & !low_mask(dropped))
}

/// The product of two `float`s and its rounding error, unless a step overflows or underflows.
pub fn exact_product(b: &mut Builder, x: Value, y: Value) -> TwoFloats {
    let high = b.fmul(x, y);
    let x = split(b, x);
    let y = split(b, y);
    let low = b.eval(x.high * y.high - high + x.high * y.low + x.low * y.high + x.low * y.low);
    TwoFloats { high, low }
}

/// The sum and its rounding error. With the larger operand first, the error has the right sign in any rounding mode.
pub fn exact_sum(b: &mut Builder, x: Value, y: Value) -> TwoFloats {
    let x_magnitude = b.magnitude(x);
    let y_magnitude = b.magnitude(y);
    let x_is_smaller = b.flt(x_magnitude, y_magnitude);
    let smaller = b.select(x_is_smaller, x, y);
    let larger = b.select(x_is_smaller, y, x);
    let high = b.fadd(x, y);
    let low = b.eval(smaller - (high - larger));
    TwoFloats { high, low }
}

/// `x / y` within about one unit, where the device's own may be off by 2.5: one step of Newton's method.
/// Both are finite, and `y` is not zero.
pub fn refined_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let estimate = b.fdiv(x, y);
    let negated = b.unary(Unary::FNeg, estimate);
    let residual = b.mul_add(negated, y, x);
    b.eval(estimate + residual / y)
}
