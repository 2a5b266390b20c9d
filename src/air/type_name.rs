//! Metal's type names, which tell what LLVM's types cannot: signs, and kinds of texture.

use crate::error::{Cause, Result};
use crate::ir::{Dimension, NumericType, Shape, TextureType};

/// How a stage's neighbours read a scalar or vector type such as `ushort2`.
pub fn number_of(type_name: &str) -> Option<NumericType> {
    let name = type_name.trim_start_matches("metal::").trim_start_matches("packed_");
    match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "float" | "half" | "bfloat" => Some(NumericType::Float),
        "int" | "short" | "char" => Some(NumericType::Signed),
        "uint" | "ushort" | "uchar" | "bool" => Some(NumericType::Unsigned),
        _ => None,
    }
}

/// Reads what follows `texture` or `depth` in the name of a type or an intrinsic, such as `2d_ms_array`.
pub fn shape_of(suffix: &str) -> Option<Shape> {
    let suffix = suffix.trim_start_matches('_');
    let (rest, arrayed) = suffix.strip_suffix("_array").map_or((suffix, false), |rest| (rest, true));
    let (dimension, multisampled) = match (rest, arrayed) {
        ("1d", _) => (Dimension::One, false),
        ("2d", _) => (Dimension::Two, false),
        ("2d_ms", _) => (Dimension::Two, true),
        ("3d", false) => (Dimension::Three, false),
        ("cube", _) => (Dimension::Cube, false),
        ("buffer" | "buffer_1d", false) => (Dimension::Buffer, false),
        _ => return None,
    };
    Some(Shape { dimension, arrayed, multisampled })
}

/// Reads a name such as `texture2d<half, sample>`, or an `array<..>` of that.
pub fn texture_type(type_name: &str, storage: bool) -> Result<TextureType> {
    let parse = || {
        let mut words = type_name.split(['<', '>', ',', ' ', ':']).filter(|word| !word.is_empty());
        let suffix = words.find_map(|word| word.strip_prefix("texture").or(word.strip_prefix("depth")))?;
        Some(TextureType { shape: shape_of(suffix)?, texel: number_of(words.next()?)?, storage })
    };
    parse().ok_or_else(|| Cause::unsupported(format!("the texture type {type_name:?}")))
}
