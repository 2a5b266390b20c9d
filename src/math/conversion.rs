//! Conversions between number types, as Metal does them.
//!
//! Vulkan's casts are undefined out of range and know no `bfloat`, and a conversion in two steps rounds twice. Here
//! floats round once, to nearest even, and saturate into integers with NaN as 0.

use super::format::{low_mask, power_of_two, precision};
use super::integer::{self, sign_extend};
use crate::fold;
use crate::ir::{Binary, Builder, Cast, Op, Scalar, Signedness, Type, Unary, Value};

/// The bits of an `F32` that a `bfloat` lacks.
const BFLOAT_DROPPED_BITS: u32 = 16;
/// A quiet NaN that is also a `bfloat`.
const QUIET_NAN: u32 = 0x7fc0_0000;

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

    /// The bits of an integer, without its sign.
    fn value_bits(self) -> u32 {
        self.scalar.bits() - u32::from(self.signedness.is_signed())
    }
}

/// Converts between any two number types. A `bool` is true for all but zero.
pub fn convert(b: &mut Builder, x: Value, from: Number, to: Number) -> Value {
    if from.scalar == to.scalar {
        return x;
    }
    match (from.scalar, to.scalar) {
        (Scalar::Int(_), Scalar::Int(1)) => b.ne(x, 0),
        (_, Scalar::Int(1)) => b.exactly(|b| b.fne(x, 0.0)),
        (Scalar::Int(_), Scalar::Int(_)) => resize_integer(b, x, from, to.scalar),
        (Scalar::Int(1), _) => bool_to_float(b, x, from.signedness, to.scalar),
        (Scalar::Int(_), _) => integer_to_float(b, x, from, to.scalar),
        (_, Scalar::Int(_)) => b.exactly(|b| float_to_integer(b, x, to)),
        (Scalar::Double, Scalar::Half | Scalar::BFloat) => b.exactly(|b| {
            let single = narrow_for_16_bits(b, x);
            round_to(b, single, to.scalar)
        }),
        (_, Scalar::BFloat) => {
            let single = b.cast(Cast::Float, x, Type::F32);
            round_to_bfloat(b, single)
        }
        _ => b.cast(Cast::Float, x, to.scalar.ty()),
    }
}

/// Any float as a `float`, unless it is a `double`.
pub fn widen(b: &mut Builder, x: Value) -> Value {
    b.cast(Cast::Float, x, b.ty(x).max(Type::F32))
}

/// Any float, rounded to the float type `to`.
pub fn round_to(b: &mut Builder, x: Value, to: Scalar) -> Value {
    let from = match b.ty(x) {
        Type::F16 => Scalar::Half,
        Type::F32 => Scalar::Float,
        _ => Scalar::Double,
    };
    convert(b, x, Number::float(from), Number::float(to))
}

/// An integer of an odd width is held zero-extended. This gives it its own value in the type that holds it.
fn extend_to_holder(b: &mut Builder, x: Value, number: Number) -> Value {
    match number.signedness {
        Signedness::Signed => sign_extend(b, x, number.scalar.bits()),
        Signedness::Unsigned => x,
    }
}

fn resize_integer(b: &mut Builder, x: Value, from: Number, to: Scalar) -> Value {
    let extended = extend_to_holder(b, x, from);
    let resized = b.resize(extended, to.ty(), from.signedness);
    b.and(resized, low_mask(to.bits()))
}

/// A signed integer of one bit is 0 or -1.
fn bool_to_float(b: &mut Builder, x: Value, signedness: Signedness, to: Scalar) -> Value {
    let if_true = b.float(to.ty(), if signedness.is_signed() { -1.0 } else { 1.0 });
    b.select(x, if_true, 0.0)
}

fn integer_to_float(b: &mut Builder, x: Value, from: Number, to: Scalar) -> Value {
    let x = extend_to_holder(b, x, from);
    let op = if from.signedness.is_signed() { Cast::SignedToFloat } else { Cast::UnsignedToFloat };
    let nearest = b.cast(op, x, to.ty().max(Type::F32));
    if to != Scalar::BFloat {
        // An integer that a `float` cannot hold is past the range of `half`, so this rounds once.
        return b.cast(Cast::Float, nearest, to.ty());
    }
    if from.scalar.bits() <= precision(Type::F32) {
        return round_to_bfloat(b, nearest);
    }
    // The limit keeps the conversion back defined, and is above every tie.
    let in_range = b.fmin(nearest, largest_integer_below(Type::F32, from.value_bits()));
    let back = b.cast(truncation(from.signedness), in_range, b.ty(x));
    let exact = integer::abs(b, x, from.signedness);
    let rounded = integer::abs(b, back, from.signedness);
    let single = break_tie(b, nearest, Magnitudes { exact, rounded });
    round_to_bfloat(b, single)
}

/// A `float` that rounds to 16 bits as the `double` `x` does. Drivers round a `double` to `half` twice, or turn a huge
/// one into NaN.
pub fn narrow_for_16_bits(b: &mut Builder, x: Value) -> Value {
    let nearest = b.cast(Cast::Float, x, Type::F32);
    let back = b.cast(Cast::Float, nearest, Type::F64);
    let exact = b.magnitude_bits(x);
    let rounded = b.magnitude_bits(back);
    break_tie(b, nearest, Magnitudes { exact, rounded })
}

/// Two unsigned integers that order as the magnitudes of a number and of its nearest `float` do.
struct Magnitudes {
    exact: Value,
    rounded: Value,
}

/// Makes the `float` `nearest`, which is itself rounded, round to 16 bits as the exact number does. Only a tie can go
/// the wrong way, so what may be one is nudged toward the exact number.
fn break_tie(b: &mut Builder, nearest: Value, magnitudes: Magnitudes) -> Value {
    /// These bits are zero in every tie between two `half`s or two `bfloat`s.
    const BELOW_ANY_TIE: u32 = 0xfff;
    let bits = b.float_to_bits(nearest);
    let low_bits = b.and(bits, BELOW_ANY_TIE);
    let may_be_tie = b.eq(low_bits, 0);
    let fell_short = b.ult(magnitudes.rounded, magnitudes.exact);
    let overshot = b.ult(magnitudes.exact, magnitudes.rounded);
    let step = b.resize_unsigned(fell_short, Type::I32);
    let step = b.replace_if(step, overshot, -1);
    let step = b.select(may_be_tie, step, 0);
    b.bits_to_float(bits + step)
}

/// The cast from a float that is in range to an integer.
fn truncation(signedness: Signedness) -> Cast {
    match signedness {
        Signedness::Signed => Cast::FloatToSigned,
        Signedness::Unsigned => Cast::FloatToUnsigned,
    }
}

/// The largest integer below `2^exponent` that a float of type `ty` holds.
fn largest_integer_below(ty: Type, exponent: u32) -> f64 {
    let digits = exponent.min(precision(ty));
    let integer = ((1 << digits) - 1) << (exponent - digits);
    f64::from_bits(fold::from_integer(Type::F64, integer).unwrap_or_default())
}

/// Truncates a float, and saturates it into the integer type `to`. NaN gives 0.
pub fn float_to_integer(b: &mut Builder, x: Value, to: Number) -> Value {
    let x = widen(b, x);
    let ty = b.ty(x);
    let value_bits = to.value_bits();
    let end = power_of_two(value_bits as i32);
    let lowest = if to.signedness.is_signed() { -end } else { 0.0 };
    let in_range = b.fclamp(x, lowest, largest_integer_below(ty, value_bits));
    let mut integer = b.cast(truncation(to.signedness), in_range, to.scalar.ty().max(Type::I32));
    if value_bits > precision(ty) {
        // The largest integer is not a float, so the clamp stopped short of it.
        let is_too_large = b.fge(x, end);
        integer = b.replace_if(integer, is_too_large, low_mask(value_bits));
    }
    if to.signedness.is_signed() {
        // The clamp turned NaN into the lowest integer.
        let is_nan = b.is_nan(x);
        integer = b.replace_if(integer, is_nan, 0);
    }
    let integer = b.resize_unsigned(integer, to.scalar.ty());
    b.and(integer, low_mask(to.scalar.bits()))
}

/// An `F32` rounded to the nearest `bfloat`: adding just under half a unit, and one more if the last bit kept is odd,
/// carries exactly when rounding to nearest even goes up.
pub fn round_to_bfloat(b: &mut Builder, x: Value) -> Value {
    const MAX_LOOK_BACK: u32 = 2;
    if is_bfloat(b, x, MAX_LOOK_BACK) {
        return x;
    }
    let bits = b.float_to_bits(x);
    let is_nan = b.is_nan(x);
    let last_kept = b.eval((bits >> BFLOAT_DROPPED_BITS) & 1);
    let rounded = b.eval(bits + last_kept + low_mask(BFLOAT_DROPPED_BITS - 1));
    // Rounding would turn some NaNs into infinity or zero.
    let rounded = b.replace_if(rounded, is_nan, QUIET_NAN);
    let kept = b.cast(Cast::High, rounded, Type::I16);
    b.reinterpret(kept, Scalar::BFloat)
}

/// Whether the low half of `x` is known to be zero, looking `depth` operations back.
fn is_bfloat(b: &Builder, x: Value, depth: u32) -> bool {
    let are_bfloats = |operands: &[Value]| depth > 0 && operands.iter().all(|&x| is_bfloat(b, x, depth - 1));
    let args = &b[x].args;
    match b[x].op {
        Op::Const(bits) => bits & low_mask(BFLOAT_DROPPED_BITS) == 0,
        Op::Cast(Cast::Bits) => {
            let source = &b[args[0]];
            source.op == Op::Join && b.as_constant(source.args[0]) == Some(0)
        }
        Op::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat) => b.ty(args[0]) == Type::I8,
        Op::Unary(Unary::FNeg | Unary::FAbs) | Op::Binary(Binary::FMin | Binary::FMax) => are_bfloats(args),
        Op::Select => are_bfloats(&args[1..]),
        // Not knowing only costs a rounding.
        _ => false,
    }
}
