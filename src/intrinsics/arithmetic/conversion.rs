//! `air.convert`. Its name gives the result and then the operand, as `air.convert.s.i32.u.i8` or `air.convert.s32.u8`.

use super::name::Kind;
use super::signature::Signature;
use crate::ir::{Builder, Scalar, Signedness, Values};
use crate::math::{Number, convert};
use std::str::Split;

pub fn expand(b: &mut Builder, name: &str, signature: Signature) -> Option<Values> {
    let mut parts = name.strip_prefix("air.convert.")?.split('.');
    let to = next_number(&mut parts, signature.first_result()?)?;
    let from = next_number(&mut parts, signature.first_scalar()?)?;
    if parts.next().is_some() {
        return None;
    }
    signature.map([from.scalar], to.scalar, |[x]| convert(b, x, from, to))
}

/// Reads one side of the name, whose type in the call is `scalar`.
fn next_number(parts: &mut Split<char>, scalar: Scalar) -> Option<Number> {
    let part = parts.next()?;
    let is_bare_letter = part.bytes().all(|byte| byte.is_ascii_alphabetic());
    if is_bare_letter {
        // Its type follows.
        parts.next()?;
    }
    match (Kind::parse(part)?, scalar) {
        (_, Scalar::Pointer) | (Kind::Integer(None) | Kind::Pointer, _) => None,
        (Kind::Integer(Some(signedness)), _) => Some(Number::new(scalar, signedness)),
        // A float has no sign in its name. If the call has an integer there, that is unsigned.
        (Kind::Float, _) => Some(Number::new(scalar, Signedness::Unsigned)),
    }
}
