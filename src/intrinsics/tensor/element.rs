//! The types of a tensor's elements. Whatever they are, products are summed as `F32` or as `I32`.

use crate::ir::{Builder, Cast, Scalar, Signedness, Type, Value};
use crate::math::{Number, convert};

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Float,
    Half,
    BFloat,
    /// Four bits of exponent and three of fraction, with no infinity.
    Float8,
    Int,
    Char,
}

// The parts of the numbers that stand for types. The low byte is the width in bits.
const FLOAT_BIT: u32 = 0x1000_0000;
const SIGNED_BIT: u32 = 0x2000_0000;
const ALTERNATE_BIT: u32 = 0x8000_0000;

impl Element {
    /// As the names of functions spell it.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "f32" => Self::Float,
            "f16" => Self::Half,
            "b16" | "bf" => Self::BFloat,
            "fp8e4m3" => Self::Float8,
            "i32" => Self::Int,
            "i8" => Self::Char,
            _ => return None,
        })
    }

    /// As operands number it.
    pub fn from_code(code: u32) -> Option<Self> {
        let [bits, ..] = code.to_le_bytes();
        Some(match (code - u32::from(bits), bits) {
            (FLOAT_BIT, 32) => Self::Float,
            (FLOAT_BIT, 16) => Self::Half,
            (flags, 16) if flags == FLOAT_BIT | ALTERNATE_BIT => Self::BFloat,
            (SIGNED_BIT, 32) => Self::Int,
            (SIGNED_BIT, 8) => Self::Char,
            _ => return None,
        })
    }

    /// The integer that holds its bits.
    pub fn bits_type(self) -> Type {
        match self {
            Self::Float | Self::Int => Type::I32,
            Self::Half | Self::BFloat => Type::I16,
            Self::Float8 | Self::Char => Type::I8,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits_type().bytes()
    }

    /// What a result of this type is summed as.
    pub fn sum(self) -> Self {
        match self {
            Self::Float | Self::Half | Self::BFloat | Self::Float8 => Self::Float,
            Self::Int | Self::Char => Self::Int,
        }
    }

    /// Whether products of `left` and `right` can give a result of this type.
    pub fn is_result_of(self, left: Self, right: Self) -> bool {
        match self {
            Self::Float | Self::Half | Self::BFloat => true,
            Self::Int => left == Self::Char && right == Self::Char,
            Self::Float8 | Self::Char => false,
        }
    }

    /// The type of its value in the IR.
    pub fn ty(self) -> Type {
        self.number().scalar.ty()
    }

    fn number(self) -> Number {
        match self {
            Self::Float | Self::Float8 => Number::float(Scalar::Float),
            Self::Half => Number::float(Scalar::Half),
            Self::BFloat => Number::float(Scalar::BFloat),
            Self::Int => Number::new(Scalar::Int(32), Signedness::Signed),
            Self::Char => Number::new(Scalar::Int(8), Signedness::Signed),
        }
    }

    /// The element `index` of the array at `start`.
    pub fn pointer(self, b: &mut Builder, start: Value, index: Value) -> Value {
        b.offset(start, index, self.bytes().into())
    }

    /// The element that has these `bits`, as a `sum`.
    pub fn decode(self, b: &mut Builder, bits: Value, sum: Self) -> Value {
        let value =
            if self == Self::Float8 { decode_float8(b, bits) } else { b.reinterpret(bits, self.number().scalar) };
        convert(b, value, self.number(), sum.number())
    }

    pub fn load(self, b: &mut Builder, pointer: Value, sum: Self) -> Value {
        let bits = b.load(self.bits_type(), pointer);
        self.decode(b, bits, sum)
    }

    /// Rounds a `sum` to this type, which [is that of a result](Self::is_result_of), and stores it.
    pub fn store(self, b: &mut Builder, pointer: Value, sum: Value) {
        let value = convert(b, sum, self.sum().number(), self.number());
        let bits = b.bits_of(value, self.number().scalar);
        b.store(pointer, bits);
    }
}

fn decode_float8(b: &mut Builder, bits: Value) -> Value {
    const SIGN: u32 = 0x80;
    const NAN: u32 = 0x7f;
    const FRACTION_BITS: u32 = 3;
    const BIAS: u32 = 7;
    const FLOAT_FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const FLOAT_BIAS: u32 = 127;
    const SMALLEST: f64 = 1.0 / 512.0;

    let bits = b.resize_unsigned(bits, Type::I32);
    let magnitude = b.and(bits, !SIGN);
    let aligned = b.shl(magnitude, FLOAT_FRACTION_BITS - FRACTION_BITS);
    let normal = b.add(aligned, (FLOAT_BIAS - BIAS) << FLOAT_FRACTION_BITS);

    let steps = b.cast(Cast::SignedToFloat, magnitude, Type::F32);
    let denormal = b.fmul(steps, SMALLEST);
    let denormal = b.bitcast(denormal, Type::I32);
    let is_denormal = b.ult(magnitude, 1u32 << FRACTION_BITS);
    let finite = b.select(is_denormal, denormal, normal);
    let is_finite = b.ne(magnitude, NAN);
    let unsigned = b.select(is_finite, finite, f32::NAN.to_bits());

    let sign = b.and(bits, SIGN);
    let sign = b.shl(sign, u32::BITS - u8::BITS);
    let signed = b.or(unsigned, sign);
    b.bitcast(signed, Type::F32)
}
