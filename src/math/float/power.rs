//! Powers.

use super::exponential::{Exponential, natural_limit};
use super::logarithm;
use super::rounding::trunc;
use super::series::{by_type, is_negative_constant, split, vanishes};
use crate::ir::{Builder, Unary, Value};

/// `base^y`, for a base that is not negative. Neither is NaN, and 0 and infinity are not raised to 0.
fn of_magnitude(b: &mut Builder, base: Value, y: Value) -> Value {
    // Past these, the power of any base but 1 is zero or infinite.
    let (largest, limit) = (by_type(b, y, 1e12, 1e21), natural_limit(b, y));
    let exponent = b.limit(y, -largest, largest);
    let ([log_high, log_low], [y_high, y_low]) = (logarithm::extended(b, base), split(b, exponent));
    let high = b.limit(y_high * log_high, -limit, limit);
    let low = b.limit(y_low * log_high + exponent * log_low, -1.0, 1.0);
    let power = Exponential::of_sum(b, high, low).shifted(b, 0);
    let (zero, infinite, negative) = (vanishes(b, base), b.feq(base, f64::INFINITY), b.below(y, 0.0));
    let nothing = b.like(y, 0.0);
    let extreme = b.except(nothing, negative ^ infinite, f64::INFINITY);
    b.except(power, zero | infinite, extreme)
}

/// `x`, hidden from folding if it is zero and `negative_power` is known to hold.
fn unfolded_at_pole(b: &mut Builder, x: Value, negative_power: bool) -> Value {
    let zero = b.as_constant(x).is_some_and(|bits| bits << (65 - b.ty(x).bits()) == 0);
    if zero && negative_power { b.unary(Unary::Opaque, x) } else { x }
}

/// C's `pow`, from the power of a magnitude, which gives NaN for NaN.
pub fn signed(b: &mut Builder, x: Value, y: Value, of_magnitude: fn(&mut Builder, Value, Value) -> Value) -> Value {
    let x = unfolded_at_pole(b, x, is_negative_constant(b, y));
    let base = b.magnitude(x);
    let power = of_magnitude(b, base, y);
    b.exactly(|b| {
        let (whole, half) = (trunc(b, y), b.fmul(y, 0.5));
        let whole_half = trunc(b, half);
        let (fractional, uneven) = (b.fne(whole, y), b.fne(whole_half, half));
        let (unit, negative, finite) = (b.feq(base, 1.0), b.below(x, 0.0), b.below(base, f64::INFINITY));
        let power = b.except(power, unit, 1.0);
        let signed = b.times_sign_of(power, x);
        let power = b.except(power, uneven & (fractional ^ 1), signed);
        let power = b.except(power, negative & finite & fractional, f64::NAN);
        let (zeroth, first) = (b.feq(y, 0.0), b.feq(y, 1.0));
        let power = b.except(power, first, x);
        b.except(power, zeroth, 1.0)
    })
}

pub fn pow(b: &mut Builder, x: Value, y: Value) -> Value {
    signed(b, x, y, |b, base, y| {
        let power = of_magnitude(b, base, y);
        let power = b.keep_nan(power, base);
        b.keep_nan(power, y)
    })
}

/// `exp(y * log(x))`, with the special values of that formula.
pub fn powr(b: &mut Builder, x: Value, y: Value) -> Value {
    let (base, exponent) = (b.magnitude(x), b.magnitude(y));
    let (power, first) = (of_magnitude(b, base, y), b.feq(y, 1.0));
    let power = b.except(power, first, base);
    let (zero, infinite, unit) = (vanishes(b, base), b.feq(base, f64::INFINITY), b.feq(base, 1.0));
    let (zeroth, endless, valid) = (b.feq(y, 0.0), b.feq(exponent, f64::INFINITY), b.at_least(x, 0.0));
    let power = b.except(power, ((zero | infinite) & zeroth) | (unit & endless) | (valid ^ 1), f64::NAN);
    b.keep_nan(power, y)
}

/// By repeated squaring, as LLVM has it. A constant exponent unrolls the same products.
pub fn powi(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let (negative, count) = (b.has_sign(exponent), b.absolute(exponent));
    let (x, one) = (unfolded_at_pole(b, x, b.as_constant(negative) == Some(1)), b.like(x, 1.0));
    let step = |b: &mut Builder, [product, square, count]: [Value; 3]| {
        let odd = b.nonzero(count & 1);
        [b.except(product, odd, product * square), b.fmul(square, square), b.lshr(count, 1)]
    };
    let mut state = [one, x, count];
    if b.as_constant(count).is_some() {
        while b.as_constant(state[2]) != Some(0) {
            state = step(b, state);
        }
    } else {
        let variables = state.map(|value| b.variable_from(value));
        b.repeat(|b| {
            let before = variables.map(|variable| b.get(variable));
            state = step(b, before);
            variables.into_iter().zip(state).for_each(|(variable, value)| b.set(variable, value));
            b.nonzero(state[2])
        });
    }
    b.except(state[0], negative, 1.0 / state[0])
}
