//! The intrinsics that compute a value from their operands alone, and LLVM's instructions that need more than one
//! operation.
//!
//! Each family has a `find`, which is its table of names, and an `expand`, which gives `None` for a wrong signature.

mod conversion;
mod float;
mod geometry;
mod integer;
mod lanes;
mod name;
mod packing;
mod reduction;
#[cfg(test)]
mod tests;

use super::{Call, Scalar};
use crate::Target;
use crate::error::Result;
use crate::ir::{Builder, Values};
use lanes::Lanes;
use name::Name;

/// Expands `call`, if it belongs to one of these families. `b.fast` holds the call's fast-math flags.
pub fn expand(b: &mut Builder, call: &Call, target: &Target) -> Result<Option<Values>> {
    let Some(name) = Name::parse(call.name) else { return Ok(None) };
    let lanes = Lanes { args: &call.args, results: call.results };
    b.fuses = target.fused_multiply_add;
    // Floats and integers share some names.
    let on_integers = matches!(lanes.scalar(0), Some(Scalar::Int(_)));
    let values = match (float::find(&name), integer::find(&name)) {
        (Some(function), None) => float::expand(b, function, lanes, target)?,
        (Some(function), Some(_)) if !on_integers => float::expand(b, function, lanes, target)?,
        (_, Some(function)) => integer::expand(b, function, lanes),
        (None, None) if name.stem == "convert" => conversion::expand(b, name::conversion_signs(call.name), lanes),
        (None, None) => match expand_across_elements(b, &name, lanes) {
            Some(values) => values,
            None => return Ok(None),
        },
    };
    values.map(Some).ok_or_else(|| call.unknown())
}

/// `None` for a name that these families lack.
fn expand_across_elements(b: &mut Builder, name: &Name, lanes: Lanes) -> Option<Option<Values>> {
    if let Some(function) = geometry::find(name.stem) {
        Some(geometry::expand(b, function, name.fast, lanes))
    } else if let Some(reduction) = reduction::find(name.stem) {
        Some(reduction::expand(b, reduction, lanes))
    } else {
        packing::find(name.stem).map(|packing| packing::expand(b, packing, lanes))
    }
}
