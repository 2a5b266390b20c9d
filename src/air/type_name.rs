//! Reads the names of Metal's types.
//!
//! A name such as `ushort2` or `texture2d<half, sample>` goes in, and the IR's description of the type comes out. The
//! names tell what LLVM's types cannot: whether an integer is signed, and what kind of texture a pointer stands for.

use crate::error::{Cause, Result};
use crate::ir::{Dimension, NumericType, Shape, TextureType};

/// How a stage's neighbours read a scalar or vector type such as `ushort2`.
pub fn number_of(type_name: &str) -> Option<NumericType> {
    let unqualified = type_name.trim_start_matches("metal::").trim_start_matches("packed_");
    let element = unqualified.trim_end_matches(|c: char| c.is_ascii_digit());
    match element {
        "float" | "half" | "bfloat" => Some(NumericType::Float),
        "int" | "short" | "char" => Some(NumericType::Signed),
        "uint" | "ushort" | "uchar" | "bool" => Some(NumericType::Unsigned),
        _ => None,
    }
}

/// Reads what follows `texture` or `depth` in the name of a type or an intrinsic, such as `2d_ms_array`.
pub fn shape_of(suffix: &str) -> Option<Shape> {
    let suffix = suffix.trim_start_matches('_');
    let arrayed = suffix.ends_with("_array");
    let base = suffix.strip_suffix("_array").unwrap_or(suffix);
    let dimension = match base {
        "1d" => Dimension::One,
        "2d" | "2d_ms" => Dimension::Two,
        "3d" if !arrayed => Dimension::Three,
        "cube" => Dimension::Cube,
        "buffer" | "buffer_1d" if !arrayed => Dimension::Buffer,
        _ => return None,
    };
    Some(Shape { dimension, arrayed, multisampled: base == "2d_ms" })
}

/// Reads a name such as `texture2d<half, sample>`, or an `array<..>` of that. `storage` is passed on to the result.
pub fn texture_type(type_name: &str, storage: bool) -> Result<TextureType> {
    match parse_texture(type_name) {
        Some((shape, texel)) => Ok(TextureType { shape, texel, storage }),
        None => Err(Cause::unsupported(format!("the texture type {type_name:?}"))),
    }
}

/// Whether the name of a texture type has an access that writes.
pub fn is_writable(type_name: &str) -> bool {
    words(type_name).any(|word| word == "write" || word == "read_write")
}

/// Whether it is `sampler`, or an `array<..>` of that.
pub fn is_sampler(type_name: &str) -> bool {
    words(type_name).any(|word| word == "sampler")
}

fn words(type_name: &str) -> impl Iterator<Item = &str> {
    type_name.split(['<', '>', ',', ' ', ':']).filter(|word| !word.is_empty())
}

fn parse_texture(type_name: &str) -> Option<(Shape, NumericType)> {
    let mut words = words(type_name);
    let suffix = words.find_map(|word| word.strip_prefix("texture").or(word.strip_prefix("depth")))?;
    let shape = shape_of(suffix)?;
    let texel = number_of(words.next()?)?;
    Some((shape, texel))
}
