//! The names and signatures of `air.pack` and `air.unpack`, such as `air.unpack.unorm4x8.srgb.v4f32`.

use super::signature::Signature;
use crate::ir::{Builder, Scalar, Values};
use crate::math::packing::{self, Encoding, Layout};
use smallvec::smallvec;

#[derive(Clone, Copy)]
pub enum Function {
    Pack(Layout),
    Unpack(Layout),
}

pub fn find(stem: &str) -> Option<Function> {
    match stem.split_once('.')? {
        ("pack", format) => parse_layout(format).map(Function::Pack),
        ("unpack", format) => parse_layout(format).map(Function::Unpack),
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
        ".rgb10a2" => &[10, 10, 10, 2],
        _ => return None,
    })
}

pub fn expand(b: &mut Builder, function: Function, signature: Signature) -> Option<Values> {
    let [operand] = signature.args else { return None };
    match function {
        Function::Pack(layout) => {
            if !is_unpacked(layout, operand.scalar, operand.values.len()) || signature.results != [layout.word()] {
                return None;
            }
            Some(smallvec![packing::pack(b, layout, &operand.values)])
        }
        Function::Unpack(layout) => {
            let [word] = operand.values[..] else { return None };
            let element = signature.first_result()?;
            let is_vector = signature.results.iter().all(|&result| result == element);
            if operand.scalar != layout.word() || !is_vector || !is_unpacked(layout, element, signature.results.len()) {
                return None;
            }
            Some(packing::unpack(b, layout, word, element))
        }
    }
}

/// Whether a vector of this `element` and `length` can hold the fields of `layout`.
fn is_unpacked(layout: Layout, element: Scalar, length: usize) -> bool {
    matches!(element, Scalar::Half | Scalar::Float) && length == layout.widths.len()
}
