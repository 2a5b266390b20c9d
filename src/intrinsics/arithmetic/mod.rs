//! The intrinsics that compute a value from their operands alone. A call goes in, and the values of its result come
//! out. This module decodes the name and checks the signature; the formulas are in `math`.
//!
//! Each family has a `find`, which is its table of names, and an `expand`, which gives `None` for a wrong signature.

mod conversion;
mod float;
mod geometry;
mod integer;
mod name;
mod packing;
mod reduction;
mod signature;
#[cfg(test)]
mod tests;

use super::Call;
use crate::Target;
use crate::error::Result;
use crate::ir::{Builder, Scalar, Values};
use name::Name;
use signature::Signature;

/// A function of one of the families.
enum Function {
    Float(float::Function),
    Integer(integer::Function),
    Conversion,
    Geometry(geometry::Function),
    Reduction(reduction::Function),
    Packing(packing::Function),
}

/// Expands `call`, if it belongs to one of these families. `b.fast` holds the call's fast-math flags.
pub fn expand(b: &mut Builder, call: &Call, target: &Target) -> Result<Option<Values>> {
    let Some(name) = Name::parse(call.name) else { return Ok(None) };
    let signature = Signature { args: &call.args, results: call.results };
    let Some(function) = find(&name, signature) else { return Ok(None) };
    let values = match function {
        Function::Float(function) => float::expand(b, function, signature, target)?,
        Function::Integer(function) => integer::expand(b, function, signature),
        Function::Conversion => conversion::expand(b, call.name, signature),
        Function::Geometry(function) => geometry::expand(b, function, name.accuracy, signature),
        Function::Reduction(function) => reduction::expand(b, function, signature),
        Function::Packing(function) => packing::expand(b, function, signature),
    };
    match values {
        Some(values) => Ok(Some(values)),
        None => Err(call.unknown()),
    }
}

fn find(name: &Name, signature: Signature) -> Option<Function> {
    // Floats and integers share some names, such as `min`.
    let is_on_integers = matches!(signature.first_scalar(), Some(Scalar::Int(_)));
    match (float::find(name), integer::find(name)) {
        (Some(_), Some(function)) if is_on_integers => return Some(Function::Integer(function)),
        (Some(function), _) => return Some(Function::Float(function)),
        (None, Some(function)) => return Some(Function::Integer(function)),
        (None, None) => {}
    }
    if name.stem == "convert" {
        return Some(Function::Conversion);
    }
    if let Some(function) = geometry::find(name.stem) {
        return Some(Function::Geometry(function));
    }
    if let Some(function) = reduction::find(name.stem) {
        return Some(Function::Reduction(function));
    }
    packing::find(name.stem).map(Function::Packing)
}
