//! The exact functions of a float's exponent and significand.

use super::series::{normalize, scale, two_to_the, vanishes};
use crate::fold;
use crate::ir::Scalar;
use crate::ir::{Builder, Cast, Type, Value};
use crate::math::shorthand::{fraction_bits, infinity_bits, max_exponent, power_of_two, sign_bit};

// Sets of the classes of `llvm.is.fpclass`. Its ten bits are signalling and quiet NaN, then -infinity to +infinity.
pub const NAN: u32 = 0b00_0000_0011;
pub const INFINITE: u32 = 0b10_0000_0100;
pub const NORMAL: u32 = 0b01_0000_1000;
pub const FINITE: u32 = 0b01_1111_1000;

pub fn is_in_class(b: &mut Builder, x: Value, classes: u32) -> Value {
    let ty = b.ty(x);
    let (normal, infinity) = (1 << fraction_bits(ty), infinity_bits(ty));
    // Where each class starts among the magnitudes, and its bit for either sign.
    let starts = [0, 1, normal, infinity, infinity + 1, infinity + normal / 2, sign_bit(ty)];
    let [positive, negative] =
        [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|bits| bits.map(|bit| classes >> bit & 1 != 0));
    let magnitude = b.magnitude_bits(x);
    let test = |b: &mut Builder, wanted: [bool; 6]| {
        let (mut found, mut first) = (b.bool(false), 0);
        for run in wanted.chunk_by(|one, next| one == next) {
            let (start, end) = (starts[first], starts[first + run.len()]);
            if run[0] {
                let inside = b.below(magnitude - start, end - start);
                found = b.or(found, inside);
            }
            first += run.len();
        }
        found
    };
    let if_positive = test(b, positive);
    if positive == negative {
        return if_positive;
    }
    let (if_negative, signed) = (test(b, negative), b.has_sign(x));
    b.select(signed, if_negative, if_positive)
}

/// It works on the bits, so it steps through denormals whether or not the device flushes them.
pub fn next_after(b: &mut Builder, x: Value, y: Value, scalar: Scalar) -> Value {
    let (step, sign) = (1_u64 << (scalar.ty().bits() - scalar.bits()), sign_bit(scalar.ty()));
    let (x_bits, y_bits, from, to) = (b.encoding(x), b.encoding(y), b.magnitude_bits(x), b.magnitude_bits(y));
    let (smaller, across) = (b.ult(to, from), b.has_sign(x_bits ^ y_bits));
    let stepped = b.except(x_bits + step, smaller | across, x_bits - step);
    let (from_zero, to_zero, same) = (b.eq(from, 0), b.eq(to, 0), b.eq(x_bits, y_bits));
    let stepped = b.except(stepped, from_zero, (y_bits & sign) | step);
    let stepped = b.except(stepped, same | (from_zero & to_zero), y_bits);
    let result = b.decode(stepped);
    let result = b.keep_nan(result, y);
    b.keep_nan(result, x)
}

/// Whether a magnitude is neither zero, infinite nor NaN.
fn is_ordinary(b: &mut Builder, magnitude: Value) -> Value {
    let (zero, finite) = (vanishes(b, magnitude), b.below(magnitude, f64::INFINITY));
    b.eval(finite & (zero ^ 1))
}

pub fn frexp(b: &mut Builder, x: Value) -> [Value; 2] {
    let magnitude = b.magnitude(x);
    let ([fraction, exponent], ordinary) = (normalize(b, magnitude, 0.5, 1), is_ordinary(b, magnitude));
    let (fraction, exponent) = (b.times_sign_of(fraction, x), b.resize_signed(exponent, Type::I32));
    [b.select(ordinary, fraction, x), b.select(ordinary, exponent, 0)]
}

pub fn ilogb(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.magnitude(x);
    let ([_, exponent], ordinary) = (normalize(b, magnitude, 1.0, 1), is_ordinary(b, magnitude));
    let (exponent, infinite) = (b.resize_signed(exponent, Type::I32), b.feq(magnitude, f64::INFINITY));
    let exponent = b.select(ordinary, exponent, i32::MIN);
    b.except(exponent, infinite, i32::MAX)
}

/// Three normal factors span every result. The smallest step goes first, so that only the last one can round.
pub fn ldexp(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let ty = b.ty(x);
    let (lowest, highest) = (1 - max_exponent(ty), max_exponent(ty));
    let mut rest = exponent;
    let steps = [(); 3].map(|()| {
        let raised = b.smax(rest, lowest);
        let step = b.smin(raised, highest);
        rest = b.sub(rest, step);
        b.resize_signed(step, ty.as_int())
    });
    steps.into_iter().rev().fold(x, |x, step| {
        let factor = two_to_the(b, ty, step);
        b.fmul(x, factor)
    })
}

/// LLVM's `frem`, which is C's `fmod`. It is exact: a long division of the significands.
pub fn remainder(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    if let Some(bits) = b.as_constant(x).zip(b.as_constant(y)).and_then(|(x, y)| fold::remainder(ty, x, y)) {
        return b.constant(ty, bits);
    }
    b.exactly(|b| {
        let (x, y) = (b.widen(x), b.widen(y));
        let (dividend, divisor) = (b.magnitude(x), b.magnitude(y));
        let (rest, smaller) = (remainder_of_magnitudes(b, dividend, divisor), b.below(dividend, divisor));
        let (rest, zero) = (b.times_sign_of(rest, x), vanishes(b, dividend));
        let result = b.except(rest, smaller | zero, x);
        let (finite, by_zero, nan) = (b.below(dividend, f64::INFINITY), vanishes(b, divisor), b.holds_nan(y));
        let result = b.except(result, (finite ^ 1) | by_zero | nan, f64::NAN);
        b.cast(Cast::Float, result, ty)
    })
}

fn remainder_of_magnitudes(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let [[dividend, x_exponent], [divisor, y_exponent]] = [x, y].map(|magnitude| {
        let [significand, exponent] = normalize(b, magnitude, power_of_two(fraction_bits(ty) as i32), 1);
        [b.whole(significand), exponent]
    });
    let gap = b.sub(x_exponent, y_exponent);
    let gap = b.smax(gap, 0);
    let (rest, gap) = (b.variable_from(dividend), b.variable_from(gap));
    b.repeat(|b| {
        let (digits, remaining) = (b.get(rest), b.get(gap));
        let shift = b.umin(remaining, ty.bits() - fraction_bits(ty) - 1);
        let (digits, remaining) = (b.shl(digits, shift), b.sub(remaining, shift));
        let digits = b.urem(digits, divisor);
        b.set(rest, digits);
        b.set(gap, remaining);
        b.nonzero(remaining)
    });
    let digits = b.get(rest);
    let digits = b.cast_to_float(Cast::SignedToFloat, digits);
    scale(b, digits, y_exponent)
}
