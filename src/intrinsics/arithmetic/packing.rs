//! Normalized integers, packed into one word with the first element lowest.

use super::lanes::Lanes;
use crate::intrinsics::Scalar;
use crate::ir::{Builder, Cast, Type, Unary, Value, Values};
use crate::math::conversion::narrow;
use crate::math::float;
use crate::math::shorthand::ones;
use smallvec::smallvec;

#[derive(Clone, Copy)]
pub struct Packing {
    unpacks: bool,
    signed: bool,
    /// The first three elements are colours in sRGB.
    srgb: bool,
    widths: &'static [u32],
}

pub fn find(stem: &str) -> Option<Packing> {
    let (unpacks, stem) = stem.strip_prefix("un").map_or((false, stem), |rest| (true, rest));
    let (signed, layout) = match stem.split_at_checked("pack.unorm".len())? {
        ("pack.unorm", layout) => (false, layout),
        ("pack.snorm", layout) => (true, layout),
        _ => return None,
    };
    let (srgb, layout) = layout.strip_suffix(".srgb").filter(|_| !signed).map_or((false, layout), |rest| (true, rest));
    let widths: &[u32] = match layout {
        "1x8" => &[8],
        "2x8" => &[8; 2],
        "4x8" => &[8; 4],
        "1x16" => &[16],
        "2x16" => &[16; 2],
        "4x16" => &[16; 4],
        ".rgb10a2" => &[10, 10, 10, 2],
        _ => return None,
    };
    Some(Packing { unpacks, signed, srgb, widths })
}

pub fn expand(b: &mut Builder, packing: Packing, lanes: Lanes) -> Option<Values> {
    let word = Scalar::Int(packing.widths.iter().sum::<u32>() as u8);
    let [operand] = lanes.args else { return None };
    let (element, count) = match (packing.unpacks, lanes.results) {
        (true, &[first, ref rest @ ..]) if rest.iter().all(|&other| other == first) => {
            (operand.scalar == word && operand.values.len() == 1).then_some((first, lanes.results.len()))?
        }
        (false, &[result]) if result == word => (operand.scalar, operand.values.len()),
        _ => return None,
    };
    if !matches!(element, Scalar::Half | Scalar::Float) || count != packing.widths.len() {
        return None;
    }
    let wide = word.ty().max(Type::I32);
    let fields = packing.widths.iter().enumerate().map(|(index, &width)| Field {
        offset: packing.widths[..index].iter().sum(),
        width,
        signed: packing.signed,
        srgb: packing.srgb && index < 3,
    });
    Some(b.exactly(|b| {
        if packing.unpacks {
            let word = b.resize_unsigned(operand.values[0], wide);
            return fields.map(|field| field.unpack(b, word, element)).collect();
        }
        let empty = b.constant(wide, 0);
        let packed = fields.zip(&operand.values).fold(empty, |packed, (field, &x)| field.pack(b, packed, x));
        smallvec![b.resize_unsigned(packed, word.ty())]
    }))
}

struct Field {
    offset: u32,
    width: u32,
    signed: bool,
    srgb: bool,
}

impl Field {
    /// The integer that stands for 1.
    fn one(&self) -> f64 {
        ones(self.width - u32::from(self.signed)) as f64
    }

    fn pack(&self, b: &mut Builder, word: Value, x: Value) -> Value {
        let x = b.widen(x);
        let mut unit = b.limit(x, if self.signed { -1.0 } else { 0.0 }, 1.0);
        if self.signed {
            let nan = b.holds_nan(x);
            unit = b.except(unit, nan, 0.0);
        } else if self.srgb {
            let exponent = b.like(x, 5.0);
            let exponent = b.eval(exponent / 12.0);
            let (curve, dark) = (float::fast::powr(b, unit, exponent), b.below(unit, 0.003_130_8));
            unit = b.except(curve * 1.055 - 0.055, dark, unit * 12.92);
        }
        let rounded = b.apply(Unary::RoundEven, unit * self.one());
        let integer = b.whole(rounded);
        let bits = if self.signed { b.and(integer, ones(self.width)) } else { integer };
        let bits = b.resize_unsigned(bits, b.ty(word));
        b.eval(word | (bits << self.offset))
    }

    fn unpack(&self, b: &mut Builder, word: Value, to: Scalar) -> Value {
        let bits = b.eval((word >> self.offset) & ones(self.width));
        let bits = b.resize_unsigned(bits, Type::I32);
        let integer = if self.signed { b.spread_sign(bits, self.width) } else { bits };
        let number = b.cast_to_float(Cast::SignedToFloat, integer);
        let mut unit = self.divide_by_one(b, number);
        if self.signed {
            unit = b.fmax(unit, -1.0);
        } else if self.srgb {
            let (base, exponent) = (b.eval((unit + 0.055) / 1.055), b.like(unit, 2.4));
            let (curve, dark) = (float::fast::powr(b, base, exponent), b.below(unit, 0.040_45));
            let white = b.feq(unit, 1.0);
            let linear = b.except(curve, dark, unit / 12.92);
            unit = b.except(linear, white, 1.0);
        }
        narrow(b, unit, to)
    }

    /// Rounded correctly, which a division need not be: `n / (2^k - 1)` is `(n + n / (2^k - 1)) / 2^k`, and the outer
    /// sum hides the error of the inner quotient.
    fn divide_by_one(&self, b: &mut Builder, number: Value) -> Value {
        let one = b.like(number, self.one());
        b.eval((number + number * (1.0 / one)) * (1.0 / (one + 1.0)))
    }
}
