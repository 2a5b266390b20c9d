//! The error function and its complement. Within 1, `erf` is an odd polynomial; all else follows from `erfc(|x|)`.

use super::coefficients::{ERF, ERFC};
use super::exponential::Exponential;
use super::precision::{TwoFloats, refined_quotient, split};
use super::table::Threshold;
use crate::ir::{Builder, Value};

/// `erfc(x)` is `exp(-x^2) t P(t - 1/2)`, for `t = 2 / (2 + x)`.
fn erfc_of_magnitude(b: &mut Builder, magnitude: Value) -> Value {
    /// From here on the result is zero.
    const UNDERFLOW: Threshold = Threshold { single: 10.5, double: 27.5 };
    let x = b.fmin(magnitude, UNDERFLOW.for_type(b.ty(magnitude)));
    let divisor = b.fadd(x, 2.0);
    let two = b.value_like(x, 2.0);
    let t = refined_quotient(b, two, divisor);
    let centred = b.fsub(t, 0.5);
    let polynomial = ERFC.polynomial(b, centred);

    // A rounded square would cost the exponential as many units as the square is large.
    let parts = split(b, x);
    let high = b.eval(parts.high * (0.0 - parts.high));
    let low = b.eval((x + parts.high) * (0.0 - parts.low));
    let factor = b.fmul(polynomial, t);
    Exponential::of_two_floats(b, TwoFloats { high, low }).times(b, factor)
}

pub fn erf(b: &mut Builder, x: Value) -> Value {
    const POLYNOMIAL_RANGE: f64 = 1.0;
    let magnitude = b.magnitude(x);
    let square = b.fmul(x, x);
    let slope = ERF.polynomial(b, square);
    let complement = erfc_of_magnitude(b, magnitude);
    let is_far = b.fge(magnitude, POLYNOMIAL_RANGE);
    let result = b.replace_if(magnitude * slope, is_far, 1.0 - complement);
    b.times_sign_of(result, x)
}

/// `erfc(-x)` is `2 - erfc(x)`.
pub fn erfc(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let of_magnitude = erfc_of_magnitude(b, magnitude);
    let is_negative = b.flt(x, 0.0);
    let is_zero = b.feq(x, 0.0);
    let result = b.replace_if(of_magnitude, is_negative, 2.0 - of_magnitude);
    let result = b.replace_if(result, is_zero, 1.0);
    b.propagate_nan(result, x)
}
