//! The `simd_*` and `quad_*` functions. A call on any type goes in, and the few 32-bit operations of
//! [`Simd`](crate::ir::Simd) come out, so that the pass that maps SIMD-groups to the device has little to know.
//!
//! Both families have the same functions, on a [`Group`] of either size.

mod group;
mod query;
mod reduction;
mod shuffle;

use super::{Call, Context};
use crate::error::Result;
use crate::ir::{Builder, Type, Values};
use group::Group;
use smallvec::smallvec;

/// `None` if `stem` belongs to neither family.
pub fn expand(b: &mut Builder, call: &Call, stem: &str, context: &Context) -> Result<Option<Values>> {
    let Some((group, function)) = parse(stem, context) else { return Ok(None) };
    let values = if let Some(answer) = query::expand(b, call, group, function)? {
        let ty = call.result()?.ty();
        call.require(ty.is_int() || ty == Type::Bool)?;
        smallvec![b.resize_unsigned(answer, ty)]
    } else if let Some(kind) = shuffle::find(function) {
        shuffle::expand(b, call, group, kind)?
    } else {
        reduction::expand(b, call, group, function)?
    };
    Ok(Some(values))
}

/// The group that `stem` works on, and the rest of it.
fn parse<'a>(stem: &'a str, context: &Context) -> Option<(Group, &'a str)> {
    if let Some(function) = stem.strip_prefix("quad_") {
        return Some((Group::quad(context), function));
    }
    let function = match stem {
        "is_uniform" | "get_simdgroup_size" | "get_thread_index_in_simdgroup" => stem,
        _ => stem.strip_prefix("simd_")?,
    };
    Some((Group::simd(context), function))
}
