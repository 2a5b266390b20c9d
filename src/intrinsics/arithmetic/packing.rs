//! The names and signatures of `air.pack` and `air.unpack`, such as `air.unpack.unorm4x8.srgb.v4f32`.

use super::signature::Signature;
use crate::ir::{Builder, Scalar, Values};
use crate::math::packed_floats;
use crate::math::packing::{self, Encoding, Layout};
use smallvec::smallvec;

#[derive(Clone, Copy)]
pub enum Function {
    Pack(Format),
    Unpack(Format),
}

/// How a word holds a vector.
#[derive(Clone, Copy)]
pub enum Format {
    Normalized(Layout),
    Rg11b10f,
    Rgb9e5,
}

impl Format {
    fn parse(name: &str) -> Option<Self> {
        // These have `unorm` in their names, though they hold floats.
        match name {
            "unorm.rg11b10f" => Some(Self::Rg11b10f),
            "unorm.rgb9e5" => Some(Self::Rgb9e5),
            _ => parse_layout(name).map(Self::Normalized),
        }
    }

    fn word(self) -> Scalar {
        match self {
            Self::Normalized(layout) => layout.word(),
            Self::Rg11b10f | Self::Rgb9e5 => Scalar::Int(32),
        }
    }

    /// Whether it packs a vector of this `element` and `length`.
    fn holds(self, element: Scalar, length: usize) -> bool {
        let fields = match self {
            Self::Normalized(layout) => layout.widths.len(),
            Self::Rg11b10f | Self::Rgb9e5 => packed_floats::ELEMENTS,
        };
        matches!(element, Scalar::Half | Scalar::Float) && length == fields
    }
}

pub fn find(stem: &str) -> Option<Function> {
    match stem.split_once('.')? {
        ("pack", format) => Format::parse(format).map(Function::Pack),
        ("unpack", format) => Format::parse(format).map(Function::Unpack),
        _ => None,
    }
}

fn parse_layout(format: &str) -> Option<Layout> {
    if let Some(fields) = format.strip_prefix("snorm") {
        return Some(Layout { encoding: Encoding::Snorm, widths: parse_widths(fields)? });
    }
    let fields = format.strip_prefix("unorm")?;
    Some(match fields.strip_suffix(".srgb") {
        Some(fields) => Layout { encoding: Encoding::Srgb, widths: parse_widths(fields)? },
        None => Layout { encoding: Encoding::Unorm, widths: parse_widths(fields)? },
    })
}

fn parse_widths(fields: &str) -> Option<&'static [u32]> {
    Some(match fields {
        "1x8" => &[8],
        "2x8" => &[8; 2],
        "4x8" => &[8; 4],
        "1x16" => &[16],
        "2x16" => &[16; 2],
        "4x16" => &[16; 4],
        ".rgb565" => &[5, 6, 5],
        ".rgb10a2" => &[10, 10, 10, 2],
        _ => return None,
    })
}

pub fn expand(b: &mut Builder, function: Function, signature: Signature) -> Option<Values> {
    let [operand] = signature.args else { return None };
    match function {
        Function::Pack(format) => {
            if !format.holds(operand.scalar, operand.values.len()) || signature.results != [format.word()] {
                return None;
            }
            Some(smallvec![match format {
                Format::Normalized(layout) => packing::pack(b, layout, &operand.values),
                Format::Rg11b10f => packed_floats::pack_rg11b10f(b, &operand.values),
                Format::Rgb9e5 => packed_floats::pack_rgb9e5(b, &operand.values),
            }])
        }
        Function::Unpack(format) => {
            let [word] = operand.values[..] else { return None };
            let element = signature.first_result()?;
            let is_vector = signature.results.iter().all(|&result| result == element);
            if operand.scalar != format.word() || !is_vector || !format.holds(element, signature.results.len()) {
                return None;
            }
            Some(match format {
                Format::Normalized(layout) => packing::unpack(b, layout, word, element),
                Format::Rg11b10f => packed_floats::unpack_rg11b10f(b, word, element),
                Format::Rgb9e5 => packed_floats::unpack_rgb9e5(b, word, element),
            })
        }
    }
}
