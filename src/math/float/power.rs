//! Powers. `x^y` is `exp(y * log(x))`, with the product held in two floats: the exponential magnifies its error.

use super::classify::{counts_as_zero, is_negative_constant};
use super::exponential::{EXP_LIMIT, Exponential};
use super::logarithm::extended_log;
use super::precision::{TwoFloats, split};
use super::rounding::trunc;
use super::table::Threshold;
use crate::ir::{Builder, Signedness, Unary, Value};
use crate::math::format::sign_bit;
use crate::math::integer;

/// `base^y`, for a base that is not negative. Neither is NaN, and 0 and infinity are not raised to 0.
fn power_of_magnitude(b: &mut Builder, base: Value, y: Value) -> Value {
    /// Past this, the power of any base but 1 is zero or infinite.
    const MAX_EXPONENT: Threshold = Threshold { single: 1e12, double: 1e21 };
    let max_exponent = MAX_EXPONENT.for_type(b.ty(y));
    let max_product = EXP_LIMIT.for_type(b.ty(y));
    let exponent = b.fclamp(y, -max_exponent, max_exponent);
    let log = extended_log(b, base);
    let exponent_parts = split(b, exponent);
    let high = b.fclamp(exponent_parts.high * log.high, -max_product, max_product);
    let low = b.fclamp(exponent_parts.low * log.high + exponent * log.low, -1.0, 1.0);
    let power = Exponential::of_two_floats(b, TwoFloats { high, low }).to_float(b);

    let base_is_zero = counts_as_zero(b, base);
    let base_is_infinite = b.feq(base, f64::INFINITY);
    let y_is_negative = b.flt(y, 0.0);
    let zero = b.value_like(y, 0.0);
    let extreme = b.replace_if(zero, y_is_negative ^ base_is_infinite, f64::INFINITY);
    b.replace_if(power, base_is_zero | base_is_infinite, extreme)
}

/// `x`, hidden from folding if it is zero: a negative power of it is then left to the device.
fn opaque_if_zero(b: &mut Builder, x: Value) -> Value {
    let is_zero = b.as_constant(x).is_some_and(|bits| bits & !sign_bit(b.ty(x)) == 0);
    if is_zero { b.unary(Unary::Opaque, x) } else { x }
}

/// C's `pow`, with its signs and special values. `of_magnitude` raises `|x|`, and gives NaN for NaN.
pub(super) fn signed_power(
    b: &mut Builder,
    x: Value,
    y: Value,
    of_magnitude: fn(&mut Builder, Value, Value) -> Value,
) -> Value {
    let x = if is_negative_constant(b, y) { opaque_if_zero(b, x) } else { x };
    let base = b.magnitude(x);
    let power = of_magnitude(b, base, y);
    b.exactly(|b| {
        let whole_y = trunc(b, y);
        let half_y = b.fmul(y, 0.5);
        let whole_half_y = trunc(b, half_y);
        let y_is_fractional = b.fne(whole_y, y);
        let y_is_not_even = b.fne(whole_half_y, half_y);
        let base_is_one = b.feq(base, 1.0);
        let x_is_negative = b.flt(x, 0.0);
        let x_is_finite = b.flt(base, f64::INFINITY);

        let power = b.replace_if(power, base_is_one, 1.0);
        let signed = b.times_sign_of(power, x);
        let y_is_whole = b.not(y_is_fractional);
        let power = b.replace_if(power, y_is_not_even & y_is_whole, signed);
        let power = b.replace_if(power, x_is_negative & x_is_finite & y_is_fractional, f64::NAN);

        let y_is_zero = b.feq(y, 0.0);
        let y_is_one = b.feq(y, 1.0);
        let power = b.replace_if(power, y_is_one, x);
        b.replace_if(power, y_is_zero, 1.0)
    })
}

pub fn pow(b: &mut Builder, x: Value, y: Value) -> Value {
    signed_power(b, x, y, |b, base, y| {
        let power = power_of_magnitude(b, base, y);
        let power = b.propagate_nan(power, base);
        b.propagate_nan(power, y)
    })
}

/// `exp(y * log(x))`, with the special values of that formula: NaN for a negative `x`, and where the product is zero
/// times infinity.
pub fn powr(b: &mut Builder, x: Value, y: Value) -> Value {
    let base = b.magnitude(x);
    let y_magnitude = b.magnitude(y);
    let power = power_of_magnitude(b, base, y);
    let y_is_one = b.feq(y, 1.0);
    let power = b.replace_if(power, y_is_one, base);

    let x_is_zero = counts_as_zero(b, base);
    let x_is_infinite = b.feq(base, f64::INFINITY);
    let x_is_one = b.feq(base, 1.0);
    let y_is_zero = b.feq(y, 0.0);
    let y_is_infinite = b.feq(y_magnitude, f64::INFINITY);
    let x_is_valid = b.fge(x, 0.0);
    let is_indeterminate = b.eval(((x_is_zero | x_is_infinite) & y_is_zero) | (x_is_one & y_is_infinite));
    let x_is_invalid = b.not(x_is_valid);
    let power = b.replace_if(power, is_indeterminate | x_is_invalid, f64::NAN);
    b.propagate_nan(power, y)
}

/// `x` to the power of an `I32`, by repeated squaring as LLVM has it.
pub fn powi(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let is_negative = b.has_sign_bit(exponent);
    let count = integer::abs(b, exponent, Signedness::Signed);
    let x = if b.as_constant(is_negative) == Some(1) { opaque_if_zero(b, x) } else { x };
    let one = b.value_like(x, 1.0);
    let start = Squaring { product: one, square: x, count };
    let power = if b.as_constant(count).is_some() { start.run_unrolled(b) } else { start.run_in_loop(b) };
    b.replace_if(power, is_negative, 1.0 / power)
}

/// A stage of repeated squaring. The power is `product * square^count` at each.
#[derive(Clone, Copy)]
struct Squaring {
    product: Value,
    square: Value,
    count: Value,
}

impl Squaring {
    fn step(self, b: &mut Builder) -> Self {
        let is_odd = b.is_odd(self.count);
        let product = b.replace_if(self.product, is_odd, self.product * self.square);
        let square = b.fmul(self.square, self.square);
        let count = b.lshr(self.count, 1);
        Self { product, square, count }
    }

    /// For a constant count. The products are those that the loop would compute.
    fn run_unrolled(mut self, b: &mut Builder) -> Value {
        while b.as_constant(self.count) != Some(0) {
            self = self.step(b);
        }
        self.product
    }

    fn run_in_loop(mut self, b: &mut Builder) -> Value {
        let product = b.variable_from(self.product);
        let square = b.variable_from(self.square);
        let count = b.variable_from(self.count);
        b.repeat(|b| {
            let before = Self { product: b.get(product), square: b.get(square), count: b.get(count) };
            self = before.step(b);
            b.set(product, self.product);
            b.set(square, self.square);
            b.set(count, self.count);
            b.ne(self.count, 0)
        });
        self.product
    }
}
