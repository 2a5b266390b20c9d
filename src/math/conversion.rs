//! Conversions between number types.

use super::shorthand::{fraction_bits, ones, power_of_two};
use crate::fold;
use crate::ir::Scalar;
use crate::ir::{Binary, Builder, Cast, Op, Signedness, Type, Unary, Value};

/// A type of number: LLVM's type, and the sign that LLVM leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub scalar: Scalar,
    /// It means nothing for a float.
    pub signedness: Signedness,
}

impl Number {
    pub fn new(scalar: Scalar, signedness: Signedness) -> Self {
        Self { scalar, signedness }
    }

    pub fn float(scalar: Scalar) -> Self {
        Self::new(scalar, Signedness::Signed)
    }
}

/// Converts between any two number types as Metal does: floats round once to nearest even, and floats saturate into
/// integers with NaN as 0. A `bool` is true for all but zero. The flags say which integers are signed.
pub fn convert(b: &mut Builder, x: Value, from: Number, to: Number) -> Value {
    let (from_signed, to_signed) = (from.signedness.is_signed(), to.signedness.is_signed());
    let (from, to) = (from.scalar, to.scalar);
    match (from, to) {
        _ if from == to => x,
        (Scalar::Int(_), Scalar::Int(1)) => b.ne(x, 0),
        (_, Scalar::Int(1)) => b.exactly(|b| b.fne(x, 0.0)),
        (Scalar::Int(bits), Scalar::Int(_)) => {
            let x = if from_signed { b.spread_sign(x, bits.into()) } else { x };
            let resized = b.resize(x, to.ty(), crate::ir::Signedness::from_signed(from_signed));
            b.and(resized, ones(to.bits()))
        }
        (Scalar::Int(1), _) => {
            let one = b.float(to.ty(), if from_signed { -1.0 } else { 1.0 });
            b.select(x, one, 0.0)
        }
        (Scalar::Int(bits), _) => integer_to_float(b, x, bits.into(), from_signed, to),
        (_, Scalar::Int(bits)) => b.exactly(|b| float_to_integer(b, x, bits.into(), to_signed)),
        // Drivers round a double to half twice, or turn a huge one into NaN.
        (Scalar::Double, Scalar::Half | Scalar::BFloat) => b.exactly(|b| {
            let nearest = b.cast(Cast::Float, x, Type::F32);
            let back = b.cast(Cast::Float, nearest, Type::F64);
            let [x, back] = [x, back].map(|value| b.magnitude_bits(value));
            round_again(b, nearest, x, back, to)
        }),
        (_, Scalar::BFloat) => {
            let single = b.cast(Cast::Float, x, Type::F32);
            round_to_bfloat(b, single)
        }
        _ => b.cast(Cast::Float, x, to.ty()),
    }
}

fn integer_to_float(b: &mut Builder, x: Value, bits: u32, signed: bool, to: Scalar) -> Value {
    let x = if signed { b.spread_sign(x, bits) } else { x };
    let (forth, back) = match signed {
        true => (Cast::SignedToFloat, Cast::FloatToSigned),
        false => (Cast::UnsignedToFloat, Cast::FloatToUnsigned),
    };
    // An integer that a float cannot hold is past the range of half, so going through float rounds once.
    let nearest = b.cast(forth, x, to.ty().max(Type::F32));
    match to {
        Scalar::BFloat if bits <= 24 => round_to_bfloat(b, nearest),
        Scalar::BFloat => {
            // The limit keeps the conversion defined, and is above every tie.
            let in_range = b.fmin(nearest, largest_below(Type::F32, bits - u32::from(signed)));
            let back = b.cast(back, in_range, b.ty(x));
            let [x, back] = [x, back].map(|value| if signed { b.absolute(value) } else { value });
            round_again(b, nearest, x, back, to)
        }
        _ => b.cast(Cast::Float, nearest, to.ty()),
    }
}

/// Rounds the float `nearest`, which is itself rounded, to 16 bits as if from the exact number. Only what may be a tie
/// needs to know more: the integers `exact` and `rounded` order as the magnitudes of the two do.
fn round_again(b: &mut Builder, nearest: Value, exact: Value, rounded: Value, to: Scalar) -> Value {
    let bits = b.encoding(nearest);
    let dropped = b.and(bits, 0xfff);
    let tie = b.eq(dropped, 0);
    let (above, below) = (b.ult(rounded, exact), b.ult(exact, rounded));
    let up = b.resize_unsigned(above, Type::I32);
    let step = b.except(up, below, -1);
    let step = b.select(tie, step, 0);
    let nudged = b.decode(bits + step);
    narrow(b, nudged, to)
}

/// The largest integer below `2^exponent` that a float of type `ty` holds.
fn largest_below(ty: Type, exponent: u32) -> f64 {
    let digits = exponent.min(fraction_bits(ty) + 1);
    let integer = ((1 << digits) - 1) << (exponent - digits);
    f64::from_bits(fold::from_integer(Type::F64, integer).unwrap_or_default())
}

pub fn float_to_integer(b: &mut Builder, x: Value, bits: u32, signed: bool) -> Value {
    let x = b.widen(x);
    let (ty, value_bits) = (b.ty(x), bits - u32::from(signed));
    let end = power_of_two(value_bits as i32);
    let in_range = b.limit(x, if signed { -end } else { 0.0 }, largest_below(ty, value_bits));
    let op = if signed { Cast::FloatToSigned } else { Cast::FloatToUnsigned };
    let mut integer = b.cast(op, in_range, Type::int(bits.max(32)));
    if value_bits > fraction_bits(ty) + 1 {
        let too_large = b.at_least(x, end);
        integer = b.except(integer, too_large, ones(value_bits));
    }
    if signed {
        let nan = b.holds_nan(x);
        integer = b.except(integer, nan, 0);
    }
    let integer = b.resize_unsigned(integer, Scalar::Int(bits as u8).ty());
    b.and(integer, ones(bits))
}

/// Any float, rounded to the float type `to`.
pub fn narrow(b: &mut Builder, x: Value, to: Scalar) -> Value {
    let from = match b.ty(x) {
        Type::F16 => Scalar::Half,
        Type::F32 => Scalar::Float,
        _ => Scalar::Double,
    };
    convert(b, x, Number::float(from), Number::float(to))
}

/// An `F32` rounded to the nearest `bfloat`.
pub fn round_to_bfloat(b: &mut Builder, x: Value) -> Value {
    if is_bfloat(b, x, 2) {
        return x;
    }
    let bits = b.encoding(x);
    // Rounding would turn some NaNs into infinity or zero.
    let nan = b.holds_nan(x);
    let rounded = b.except(bits + ((bits >> 16) & 1) + 0x7fff, nan, 0x7fc0_0000);
    let high = b.cast(Cast::High, rounded, Type::I16);
    widen_bfloat(b, high)
}

/// The `F32` that holds the `bfloat` with these 16 bits.
fn widen_bfloat(b: &mut Builder, bits: Value) -> Value {
    let low = b.constant(Type::I16, 0);
    let joined = b.join(low, bits);
    b.bitcast(joined, Type::F32)
}

/// Whether the low half of `x` is known to be zero, looking `depth` operations back.
fn is_bfloat(b: &Builder, x: Value, depth: u32) -> bool {
    let all = |operands: &[Value]| depth > 0 && operands.iter().all(|&operand| is_bfloat(b, operand, depth - 1));
    let args = &b[x].args;
    match b[x].op {
        Op::Const(bits) => bits & 0xffff == 0,
        Op::Cast(Cast::Bits) => b[args[0]].op == Op::Join && b.as_constant(b[args[0]].args[0]) == Some(0),
        Op::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat) => b.ty(args[0]) == Type::I8,
        Op::Unary(Unary::FNeg | Unary::FAbs) | Op::Binary(Binary::FMin | Binary::FMax) => all(args),
        Op::Select => all(&args[1..]),
        _ => false,
    }
}
