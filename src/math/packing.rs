//! Floats as normalized integers, packed into one word with the first element lowest.

use super::conversion::{round_to, widen};
use super::float::fast;
use super::format::low_mask;
use super::integer::sign_extend;
use crate::ir::{Builder, Scalar, Type, Unary, Value, Values};

/// What the integer in a field stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
    /// From 0 to 1, on the curve of sRGB. Alpha stays linear.
    Srgb,
}

/// The fields of a packed word.
#[derive(Clone, Copy)]
pub struct Layout {
    pub encoding: Encoding,
    /// The bits of each field, from the lowest on.
    pub widths: &'static [u32],
}

impl Layout {
    /// The integer type that the fields fill.
    pub fn word(self) -> Scalar {
        Scalar::Int(self.widths.iter().sum::<u32>() as u8)
    }

    /// The type that the fields are shifted in.
    fn working_type(self) -> Type {
        self.word().ty().max(Type::I32)
    }

    fn field(self, index: usize) -> Field {
        const ALPHA: usize = 3;
        let is_linear_alpha = self.encoding == Encoding::Srgb && index == ALPHA;
        Field {
            offset: self.widths[..index].iter().sum(),
            width: self.widths[index],
            encoding: if is_linear_alpha { Encoding::Unorm } else { self.encoding },
        }
    }
}

/// Packs one float for each field of `layout`.
pub fn pack(b: &mut Builder, layout: Layout, elements: &[Value]) -> Value {
    b.exactly(|b| {
        let mut word = b.constant(layout.working_type(), 0);
        for (index, &element) in elements.iter().enumerate() {
            word = layout.field(index).insert(b, word, element);
        }
        b.resize_unsigned(word, layout.word().ty())
    })
}

/// Unpacks each field of `layout` as a float of the type `to`.
pub fn unpack(b: &mut Builder, layout: Layout, word: Value, to: Scalar) -> Values {
    b.exactly(|b| {
        let word = b.resize_unsigned(word, layout.working_type());
        let mut elements = Values::new();
        for index in 0..layout.widths.len() {
            let element = layout.field(index).extract(b, word);
            elements.push(round_to(b, element, to));
        }
        elements
    })
}

struct Field {
    offset: u32,
    width: u32,
    encoding: Encoding,
}

impl Field {
    fn is_signed(&self) -> bool {
        self.encoding == Encoding::Snorm
    }

    /// The integer that stands for 1.
    fn scale(&self) -> f64 {
        low_mask(self.width - u32::from(self.is_signed())) as f64
    }

    /// `word`, with this field set to the integer nearest to `x`. NaN gives 0.
    fn insert(&self, b: &mut Builder, word: Value, x: Value) -> Value {
        let x = widen(b, x);
        let clamped = b.fclamp(x, if self.is_signed() { -1.0 } else { 0.0 }, 1.0);
        let normalized = match self.encoding {
            Encoding::Unorm => clamped,
            Encoding::Snorm => {
                let is_nan = b.is_nan(x);
                b.replace_if(clamped, is_nan, 0.0)
            }
            Encoding::Srgb => linear_to_srgb(b, clamped),
        };
        let rounded = b.eval_unary(Unary::RoundEven, normalized * self.scale());
        let integer = b.float_to_signed(rounded);
        let bits = if self.is_signed() { b.and(integer, low_mask(self.width)) } else { integer };
        let bits = b.resize_unsigned(bits, b.ty(word));
        b.eval(word | (bits << self.offset))
    }

    /// The `float` that this field of `word` stands for.
    fn extract(&self, b: &mut Builder, word: Value) -> Value {
        let bits = b.eval((word >> self.offset) & low_mask(self.width));
        let bits = b.resize_unsigned(bits, Type::I32);
        let integer = if self.is_signed() { sign_extend(b, bits, self.width) } else { bits };
        let number = b.signed_to_float(integer);
        let normalized = self.divide_by_scale(b, number);
        match self.encoding {
            Encoding::Unorm => normalized,
            // The two lowest integers both stand for -1.
            Encoding::Snorm => b.fmax(normalized, -1.0),
            Encoding::Srgb => srgb_to_linear(b, normalized),
        }
    }

    /// Rounded correctly, which a division need not be: `n / (2^k - 1)` is `(n + n / (2^k - 1)) / 2^k`, and the outer
    /// sum hides the error of the inner quotient.
    fn divide_by_scale(&self, b: &mut Builder, number: Value) -> Value {
        let scale = b.value_like(number, self.scale());
        let sum = b.eval(number + number * (1.0 / scale));
        b.eval(sum * (1.0 / (scale + 1.0)))
    }
}

// The curve of sRGB, from IEC 61966-2-1: a straight line near black, and a power from there on.
const SRGB_SLOPE: f64 = 12.92;
const SRGB_GAMMA: f64 = 2.4;
const SRGB_SCALE: f64 = 1.055;
const SRGB_OFFSET: f64 = 0.055;
const SRGB_LINEAR_THRESHOLD: f64 = 0.003_130_8;
const SRGB_ENCODED_THRESHOLD: f64 = 0.040_45;

fn linear_to_srgb(b: &mut Builder, linear: Value) -> Value {
    // 1 / 2.4 is 5 / 12.
    let five = b.value_like(linear, 5.0);
    let inverse_gamma = b.fdiv(five, 12.0);
    let power = fast::powr(b, linear, inverse_gamma);
    let is_dark = b.flt(linear, SRGB_LINEAR_THRESHOLD);
    b.replace_if(power * SRGB_SCALE - SRGB_OFFSET, is_dark, linear * SRGB_SLOPE)
}

fn srgb_to_linear(b: &mut Builder, encoded: Value) -> Value {
    let base = b.eval((encoded + SRGB_OFFSET) / SRGB_SCALE);
    let gamma = b.value_like(encoded, SRGB_GAMMA);
    let power = fast::powr(b, base, gamma);
    let is_dark = b.flt(encoded, SRGB_ENCODED_THRESHOLD);
    let is_white = b.feq(encoded, 1.0);
    let linear = b.replace_if(power, is_dark, encoded / SRGB_SLOPE);
    b.replace_if(linear, is_white, 1.0)
}
