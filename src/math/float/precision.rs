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

/// `x / y` within about one unit, where the device's own may be off by 2.5: one step of Newton's method.
/// Both are finite, and `y` is not zero.
pub fn refined_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let estimate = b.fdiv(x, y);
    let negated = b.unary(Unary::FNeg, estimate);
    let residual = b.mul_add(negated, y, x);
    b.eval(estimate + residual / y)
}
