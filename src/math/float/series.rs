//! What the precise functions are made of. All of it takes `float` or `double`.

use crate::ir::{Builder, Operand, Type, Unary, Value};
use crate::math::formula::Typed;
use crate::math::shorthand::{fraction_bits, infinity_bits, max_exponent, ones, power_of_two, sign_bit};

/// Constants that depend on the precision.
pub struct Table {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

impl Table {
    pub fn of(&self, ty: Type) -> &'static [f64] {
        if ty == Type::F64 { self.double } else { self.single }
    }

    /// The polynomial with these coefficients, at `x`.
    pub fn at(&self, b: &mut Builder, x: Value) -> Value {
        let coefficients = self.of(b.ty(x));
        let highest = b.like(x, coefficients[0]);
        coefficients[1..].iter().fold(highest, |sum, &coefficient| b.mul_add(sum, x, coefficient))
    }

    /// `x + x^3 P(x^2)`, given the `square` of `x`.
    pub fn odd(&self, b: &mut Builder, x: Value, square: impl Typed) -> Value {
        let square = b.eval(square);
        let tail = self.at(b, square);
        b.mul_add(tail * square, x, x)
    }

    /// `x` less `count` times the sum of these parts.
    pub fn subtract(&self, b: &mut Builder, x: Value, count: Value) -> Value {
        self.of(b.ty(x)).iter().fold(x, |rest, &part| b.mul_add(count, -part, rest))
    }
}

/// `single` or `double`, by the type of `x`.
pub fn by_type(b: &Builder, x: Value, single: f64, double: f64) -> f64 {
    if b.ty(x) == Type::F64 { double } else { single }
}

/// `x` as the sum of its leading half and the rest. The product of two such parts is exact.
pub fn split(b: &mut Builder, x: Value) -> [Value; 2] {
    let high = leading_half(b, x);
    [high, b.fsub(x, high)]
}

pub fn leading_half(b: &mut Builder, x: impl Typed) -> Value {
    let x = b.eval(x);
    let (bits, dropped) = (b.encoding(x), fraction_bits(b.ty(x)) / 2 + 1);
    b.decode(bits & !ones(dropped))
}

/// Whether a magnitude counts as zero, as a `float` denormal does.
pub fn vanishes(b: &mut Builder, magnitude: Value) -> Value {
    if b.ty(magnitude) == Type::F32 { b.below(magnitude, power_of_two(-126)) } else { b.feq(magnitude, 0.0) }
}

/// `m` and the integer `n` for which a positive, finite `x` is `m * 2^(n * octaves)`, with `m` from `low` up to
/// `low * 2^octaves`. `octaves` is 1 or 2. Any other `x` gives some `m` in that range too.
pub fn normalize(b: &mut Builder, x: Value, low: f64, octaves: u32) -> [Value; 2] {
    let (ty, mut bits) = (b.ty(x), b.encoding(x));
    if ty == Type::F64 {
        // A denormal gets an exponent field below zero.
        let (denormal, raised) = (b.below(x, f64::MIN_POSITIVE), b.fmul(x, power_of_two(54)));
        let raised = b.encoding(raised);
        bits = b.except(bits, denormal, raised - (54_u64 << 52));
    }
    let (low, shift) = (b.like(x, low), fraction_bits(ty) + octaves - 1);
    let low = b.encoding(low);
    let steps = b.shift_signed(bits - low, shift);
    [b.decode(bits - (steps << shift)), steps]
}

/// `2^exponent` in the float type `ty`, for an integer in the normal range.
pub fn two_to_the(b: &mut Builder, ty: Type, exponent: impl Typed) -> Value {
    let exponent = b.eval(exponent);
    b.decode((exponent + max_exponent(ty)) << fraction_bits(ty))
}

/// `x * 2^exponent`, for an integer of up to twice the normal range.
pub fn scale(b: &mut Builder, x: impl Typed, exponent: impl Typed) -> Value {
    let (x, exponent) = (b.eval(x), b.eval(exponent));
    let (ty, half) = (b.ty(x), b.ashr(exponent, 1));
    let (first, second) = (two_to_the(b, ty, half), two_to_the(b, ty, exponent - half));
    b.eval(x * first * second)
}

/// `x / y` within about one unit, where the device's own may be off by 2.5. Both are finite, and `y` is not zero.
pub fn quotient(b: &mut Builder, x: impl Operand, y: impl Typed) -> Value {
    let y = b.eval(y);
    let x = b.like(y, x);
    let rough = b.fdiv(x, y);
    let negated = b.unary(Unary::FNeg, rough);
    let excess = b.mul_add(negated, y, x);
    b.eval(rough + excess / y)
}

pub fn is_negative_constant(b: &Builder, x: Value) -> bool {
    let ty = b.ty(x);
    b.as_constant(x).is_some_and(|bits| bits > sign_bit(ty) && bits <= sign_bit(ty) + infinity_bits(ty))
}

/// `x`, hidden from folding if it is negative: a logarithm or root of it is then left to the device.
pub fn unfolded_if_negative(b: &mut Builder, x: Value) -> Value {
    if is_negative_constant(b, x) { b.unary(Unary::Opaque, x) } else { x }
}
