//! `--constant ID=VALUE`: from the user's text to the bytes of a specialization constant.
//!
//! A reserved constant is always a `u32`, so it is checked with the other arguments. A function constant's value means
//! nothing until a function declares its type, so it is encoded for each function.

use airlift::contract::{
    self, BUFFER_COUNT, CONVENTION, GRID_BINDING, PLACE, SAME_AS, THREADGROUP_MEMORY_LENGTH, THREADGROUP_SIZE,
};
use airlift::layout::{Convention, ResourceArray};
use airlift::{Cause, Constants, Error, ErrorKind, Function, FunctionConstant, Library};
use anyhow::{Context, bail};
use rayon::prelude::*;
use std::ops::Range;
use std::str::FromStr;

/// The indices that Metal allows a function constant. The reserved constants follow them.
const FUNCTION_CONSTANT_IDS: Range<i128> = 0..THREADGROUP_SIZE as i128;

/// One `ID=VALUE`.
#[derive(Clone)]
pub enum Assignment {
    /// One of the constants in [`contract`].
    Reserved { id: u32, value: u32 },
    /// A function constant, with its index or its name as the `key`.
    Declared { key: String, value: String },
}

/// What to do with a constant that the function does not declare.
#[derive(Clone, Copy, PartialEq)]
pub enum Undeclared {
    Refuse,
    Ignore,
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').unwrap_or_default();
        if key.is_empty() || value.is_empty() {
            return Err("write it as ID=VALUE");
        }
        match parse_integer(key) {
            Some(id) if !FUNCTION_CONSTANT_IDS.contains(&id) => Self::reserved(id, value),
            _ => Ok(Self::Declared { key: key.into(), value: value.into() }),
        }
    }
}

impl Assignment {
    fn reserved(id: i128, value: &str) -> Result<Self, &'static str> {
        let id = match u32::try_from(id) {
            Ok(id) if is_reserved(id) => id,
            _ => return Err("no constant has this id"),
        };
        let value = match value {
            "nil" if one_for_each_buffer(SAME_AS).contains(&id) => contract::NIL,
            "nil" if one_for_each_texture(contract::NIL_TEXTURE).contains(&id) => contract::NIL,
            _ if id == CONVENTION => parse_convention(value).ok_or("no convention has this name or number")?.number(),
            "true" => 1,
            "false" => 0,
            _ => parse_integer(value).ok_or("a reserved constant takes an unsigned 32-bit integer")?,
        };
        Ok(Self::Reserved { id, value })
    }
}

fn is_reserved(id: u32) -> bool {
    let ranges = [
        THREADGROUP_SIZE..contract::VIEW_MASK + 1,
        contract::ARRAY_LENGTH..contract::ARRAY_LENGTH + ResourceArray::ALL.len() as u32,
        contract::PARTITION_MODE..contract::CONTROL_POINT_COUNT + 1,
        one_for_each_buffer(THREADGROUP_MEMORY_LENGTH),
        one_for_each_buffer(SAME_AS),
        one_for_each_texture(contract::NIL_TEXTURE),
        one_for_each_texture(contract::COMPONENT_BITS),
        contract::COLOR_COMPONENT_BITS..contract::COLOR_COMPONENT_BITS + contract::COLOR_COUNT,
        contract::ATTRIBUTE_FORMAT..contract::LAYOUT_STEP_RATE + BUFFER_COUNT,
        PLACE..PLACE + GRID_BINDING + 1,
    ];
    id == contract::MAX_CALL_STACK_DEPTH || ranges.iter().any(|range| range.contains(&id))
}

fn one_for_each_texture(first_id: u32) -> Range<u32> {
    first_id..first_id + contract::TEXTURE_COUNT
}

fn one_for_each_buffer(first_id: u32) -> Range<u32> {
    first_id..first_id + BUFFER_COUNT
}

fn parse_convention(text: &str) -> Option<Convention> {
    match parse_integer(text) {
        Some(number) => Convention::from_number(number),
        None => text.parse().ok(),
    }
}

/// All the constants of `layers`. Where several define one, the last wins.
pub fn merge<const N: usize>(layers: [&Constants; N]) -> Constants {
    let mut merged = Constants::default();
    for (id, bytes) in layers.into_iter().flat_map(Constants::iter) {
        merged.set(id, bytes);
    }
    merged
}

/// `constants` without the convention and the places, which mean nothing apart from a layout.
pub fn without_layout(constants: &Constants) -> Constants {
    let mut others = Constants::default();
    for (id, bytes) in constants.iter().filter(|&(id, _)| id != CONVENTION && id < PLACE) {
        others.set(id, bytes);
    }
    others
}

/// Adds the reserved ones among `assignments` to `constants`.
pub fn define_reserved(constants: &mut Constants, assignments: &[Assignment]) {
    for assignment in assignments {
        if let Assignment::Reserved { id, value } = assignment {
            constants.set_u32(*id, *value);
        }
    }
}

/// Adds the function constants among `assignments` to `constants`, with the types that `function` declares, or else
/// with those of its `linked` functions.
pub fn define_declared(
    constants: &mut Constants,
    assignments: &[Assignment],
    function: Function,
    linked: &[FunctionConstant],
    undeclared: Undeclared,
) -> Result<(), Error> {
    // Finding the declarations takes a reading of the module, which most translations can do without.
    if function_constants(assignments).next().is_none() {
        return Ok(());
    }
    let mut declared = function.constants()?;
    declared.extend_from_slice(linked);
    for (key, value) in function_constants(assignments) {
        match find(&declared, key) {
            Some(constant) => {
                define(constants, constant, value).map_err(|it| Error::in_function(function.name(), it))?
            }
            None if undeclared == Undeclared::Ignore => {}
            None => return Err(not_declared(function, key, &declared)),
        }
    }
    Ok(())
}

/// The same for all of `library` at once. Its functions must agree on what each constant is.
pub fn define_for_library(
    constants: &mut Constants,
    assignments: &[Assignment],
    library: &Library<Vec<u8>>,
) -> anyhow::Result<()> {
    if function_constants(assignments).next().is_none() {
        return Ok(());
    }
    let functions: Vec<Function> = library.functions().collect();
    // A function that cannot be read is refused when a pipeline asks for it.
    let declared: Vec<FunctionConstant> = functions.par_iter().flat_map_iter(Function::constants).flatten().collect();
    for (key, value) in function_constants(assignments) {
        let constant = find(&declared, key).with_context(|| format!("no function declares the constant {key:?}"))?;
        let is_rival = |other: &&FunctionConstant| *other != constant && (other.id == constant.id || other.name == key);
        if let Some(rival) = declared.iter().find(is_rival) {
            let first = declaration(constant);
            let second = declaration(rival);
            bail!("the constant {key:?} is ambiguous, as the library has {first} and {second}; add --entry NAME");
        }
        define(constants, constant, value)?;
    }
    Ok(())
}

/// The key and the value of each assignment to a function constant.
fn function_constants(assignments: &[Assignment]) -> impl Iterator<Item = (&str, &str)> {
    assignments.iter().filter_map(|assignment| match assignment {
        Assignment::Declared { key, value } => Some((key.as_str(), value.as_str())),
        Assignment::Reserved { .. } => None,
    })
}

fn define(constants: &mut Constants, constant: &FunctionConstant, value: &str) -> Result<(), Cause> {
    let Some(bytes) = encode(&constant.type_name, value) else {
        let problem = format!("has the type {:?}, which cannot hold {value:?}", constant.type_name);
        return Err(Cause::BadConstant { id: constant.id, problem });
    };
    constants.set(constant.id, &bytes);
    Ok(())
}

fn declaration(constant: &FunctionConstant) -> String {
    format!("the {} {:?} at index {}", constant.type_name.escape_debug(), constant.name, constant.id)
}

/// The constant whose name or index is `key`.
fn find<'a>(declared: &'a [FunctionConstant], key: &str) -> Option<&'a FunctionConstant> {
    let index = parse_integer(key);
    declared.iter().find(|constant| constant.name == key || index == Some(constant.id))
}

fn not_declared(function: Function, key: &str, declared: &[FunctionConstant]) -> Error {
    let known: Vec<_> = declared.iter().map(|constant| format!("{} {:?}", constant.id, constant.name)).collect();
    let known = if known.is_empty() { "none".into() } else { known.join(", ") };
    let message = format!("it has no function constant {key:?}; it declares {known}");
    Error::mismatch(ErrorKind::NoSuchConstant, message).with_function(function.name())
}

/// The bytes of `value` as a scalar or a vector of Metal's, such as `1,0.5` as a `float2`.
fn encode(type_name: &str, value: &str) -> Option<Vec<u8>> {
    let scalar_name = type_name.trim_end_matches(['2', '3', '4']);
    let count = type_name[scalar_name.len()..].parse().unwrap_or(1);
    let parts: Vec<&str> = value.split(',').collect();
    if parts.len() != count {
        return None;
    }
    let mut bytes = Vec::new();
    for part in parts {
        bytes.extend(encode_scalar(scalar_name, part.trim())?);
    }
    Some(bytes)
}

fn encode_scalar(type_name: &str, text: &str) -> Option<Vec<u8>> {
    Some(match type_name {
        "bool" => vec![parse_bool(text)?.into()],
        "char" => parse_integer::<i8>(text)?.to_le_bytes().into(),
        "uchar" => parse_integer::<u8>(text)?.to_le_bytes().into(),
        "short" => parse_integer::<i16>(text)?.to_le_bytes().into(),
        "ushort" => parse_integer::<u16>(text)?.to_le_bytes().into(),
        "int" => parse_integer::<i32>(text)?.to_le_bytes().into(),
        "uint" => parse_integer::<u32>(text)?.to_le_bytes().into(),
        "long" => parse_integer::<i64>(text)?.to_le_bytes().into(),
        "ulong" => parse_integer::<u64>(text)?.to_le_bytes().into(),
        "half" => text.parse::<half::f16>().ok()?.to_le_bytes().into(),
        "bfloat" => text.parse::<half::bf16>().ok()?.to_le_bytes().into(),
        "float" => text.parse::<f32>().ok()?.to_le_bytes().into(),
        _ => return None,
    })
}

/// `true` or `false`, or 1 or 0.
fn parse_bool(text: &str) -> Option<bool> {
    match parse_integer::<u8>(text) {
        Some(0) => Some(false),
        Some(1) => Some(true),
        _ => text.parse().ok(),
    }
}

/// Decimal, or hexadecimal after `0x`.
fn parse_integer<T: TryFrom<i128>>(text: &str) -> Option<T> {
    let wide = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    wide.ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::encode;

    #[test]
    fn values_take_the_size_of_their_type() {
        assert_eq!(encode("bool", "true"), Some(vec![1]));
        assert_eq!(encode("bool2", "0,1"), Some(vec![0, 1]));
        assert_eq!(encode("short", "-2"), Some(vec![0xFE, 0xFF]));
        assert_eq!(encode("uchar3", "1, 0x10,255"), Some(vec![1, 16, 255]));
        assert_eq!(encode("half2", "1,-2"), Some(vec![0, 0x3C, 0, 0xC0]));
        assert_eq!(encode("float", "0.5"), Some(vec![0, 0, 0, 0x3F]));
        assert_eq!(encode("ulong", "0xFFFFFFFFFFFFFFFF"), Some(vec![0xFF; 8]));
    }

    #[test]
    fn values_that_do_not_fit_are_refused() {
        for (type_name, value) in [("bool", "2"), ("uchar", "256"), ("uint", "-1"), ("int", "1.5"), ("float2", "1")] {
            assert_eq!(encode(type_name, value), None, "{type_name} {value}");
        }
    }
}
