//! Which kind of float a value is: zero, denormal, normal, infinite or NaN. Floats of any type go in, and `Bool`s
//! come out.

use crate::ir::{Builder, Type, Unary, Value};
use crate::math::format::{MIN_NORMAL_FLOAT, fraction_bits, infinity_bits, sign_bit};

/// A set of classes, with the bits of `llvm.is.fpclass`.
#[derive(Clone, Copy)]
pub struct Classes(pub u32);

const SIGNALLING_NAN: u32 = 1 << 0;
const QUIET_NAN: u32 = 1 << 1;
const NEGATIVE_INFINITY: u32 = 1 << 2;
const NEGATIVE_NORMAL: u32 = 1 << 3;
const NEGATIVE_DENORMAL: u32 = 1 << 4;
const NEGATIVE_ZERO: u32 = 1 << 5;
const POSITIVE_ZERO: u32 = 1 << 6;
const POSITIVE_DENORMAL: u32 = 1 << 7;
const POSITIVE_NORMAL: u32 = 1 << 8;
const POSITIVE_INFINITY: u32 = 1 << 9;

/// Something for each class of one sign, in the order of their magnitudes' bits.
type ByMagnitude<T> = [T; 6];

const POSITIVE: ByMagnitude<u32> =
    [POSITIVE_ZERO, POSITIVE_DENORMAL, POSITIVE_NORMAL, POSITIVE_INFINITY, SIGNALLING_NAN, QUIET_NAN];
const NEGATIVE: ByMagnitude<u32> =
    [NEGATIVE_ZERO, NEGATIVE_DENORMAL, NEGATIVE_NORMAL, NEGATIVE_INFINITY, SIGNALLING_NAN, QUIET_NAN];

impl Classes {
    pub const NAN: Self = Self(SIGNALLING_NAN | QUIET_NAN);
    pub const INFINITE: Self = Self(NEGATIVE_INFINITY | POSITIVE_INFINITY);
    pub const NORMAL: Self = Self(NEGATIVE_NORMAL | POSITIVE_NORMAL);
    pub const FINITE: Self = Self(!(Self::NAN.0 | Self::INFINITE.0));
}

/// It tests the bits, so fast-math flags and flushed denormals do not change the answer.
pub fn is_in_class(b: &mut Builder, x: Value, classes: Classes) -> Value {
    let wanted_positive = POSITIVE.map(|class| classes.0 & class != 0);
    let wanted_negative = NEGATIVE.map(|class| classes.0 & class != 0);
    let ty = b.ty(x);
    let magnitude = b.magnitude_bits(x);
    let if_positive = is_magnitude_in(b, magnitude, ty, wanted_positive);
    if wanted_positive == wanted_negative {
        return if_positive;
    }
    let if_negative = is_magnitude_in(b, magnitude, ty, wanted_negative);
    let is_negative = b.has_sign_bit(x);
    b.select(is_negative, if_negative, if_positive)
}

/// Each class is a range of `magnitude`, the bits of a float of type `ty`. Neighbouring classes share one test.
fn is_magnitude_in(b: &mut Builder, magnitude: Value, ty: Type, wanted: ByMagnitude<bool>) -> Value {
    let min_normal = 1 << fraction_bits(ty);
    let infinity = infinity_bits(ty);
    let quiet_bit = min_normal / 2;
    let boundaries = [0, 1, min_normal, infinity, infinity + 1, infinity + quiet_bit, sign_bit(ty)];

    let mut found = b.bool(false);
    let mut first = 0;
    for run in wanted.chunk_by(|one, next| one == next) {
        if run[0] {
            let start = boundaries[first];
            let end = boundaries[first + run.len()];
            let past_start = b.sub(magnitude, start);
            let is_inside = b.ult(past_start, end - start);
            found = b.or(found, is_inside);
        }
        first += run.len();
    }
    found
}

/// Metal's `signbit`.
pub fn has_sign_bit(b: &mut Builder, x: Value) -> Value {
    b.has_sign_bit(x)
}

/// Whether a magnitude counts as zero, as a `float` denormal does.
pub(super) fn counts_as_zero(b: &mut Builder, magnitude: Value) -> Value {
    if b.ty(magnitude) == Type::F32 { b.flt(magnitude, MIN_NORMAL_FLOAT) } else { b.feq(magnitude, 0.0) }
}

/// Whether a magnitude is neither zero, infinite nor NaN.
pub(super) fn is_finite_nonzero(b: &mut Builder, magnitude: Value) -> Value {
    let is_zero = counts_as_zero(b, magnitude);
    let is_finite = b.flt(magnitude, f64::INFINITY);
    let is_nonzero = b.not(is_zero);
    b.and(is_finite, is_nonzero)
}

/// Whether `x` is a constant below zero.
pub(super) fn is_negative_constant(b: &Builder, x: Value) -> bool {
    let Some(bits) = b.as_constant(x) else { return false };
    let negative_zero = sign_bit(b.ty(x));
    let negative_infinity = negative_zero + infinity_bits(b.ty(x));
    negative_zero < bits && bits <= negative_infinity
}

/// `x`, hidden from folding if it is negative: a logarithm or root of it is then left to the device.
pub(super) fn opaque_if_negative(b: &mut Builder, x: Value) -> Value {
    if is_negative_constant(b, x) { b.unary(Unary::Opaque, x) } else { x }
}
