//! Metal's standard library and LLVM's intrinsics, expanded into IR. One file holds one family.

mod arithmetic;
mod async_copy;
mod atomic;
mod barrier;
mod call;
mod fragment;
mod matrix;
pub mod mesh;
mod simd;
mod texture;

pub use crate::ir::Scalar;
pub use call::{Argument, Call};

use crate::error::{Cause, Result};
use crate::ir::{Builder, ObjectId, Type, Values};
use crate::{Stage, Target};
use smallvec::smallvec;

/// How soon one thread must see what another has written to buffers and textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coherence {
    /// Once the dispatch or the draw is over.
    None,
    /// After a barrier or a fence.
    AtBarriers,
    /// At each access.
    Volatile,
}

/// What intrinsics know about the function around them, and what they tell it.
pub struct Context<'a> {
    pub stage: Stage,
    pub target: &'a Target,
    /// The objects of the function constants that the application has set.
    pub defined_constants: Vec<ObjectId>,
    pub coherence: Coherence,
    pub mesh: Option<mesh::Mesh>,
}

impl<'a> Context<'a> {
    pub fn new(stage: Stage, target: &'a Target) -> Self {
        Self { stage, target, defined_constants: Vec::new(), coherence: Coherence::None, mesh: None }
    }
}

/// Whether `name` only informs optimisers and debuggers. A trap counts, as `unreachable` follows it.
pub fn is_hint(name: &str) -> bool {
    const HINTS: [&str; 8] =
        ["lifetime.", "dbg.", "assume", "experimental.noalias.", "trap", "debugtrap", "donothing", "sideeffect"];
    name.strip_prefix("llvm.").is_some_and(|rest| HINTS.iter().any(|hint| rest.starts_with(hint)))
}

pub fn expand(b: &mut Builder, call: &Call, context: &mut Context) -> Result<Values> {
    if let Some(values) = arithmetic::expand(b, call, context.target)? {
        return Ok(values);
    }
    let rest = call.name.strip_prefix("air.").ok_or_else(|| refusal(call))?;
    let base = rest.split('.').next().unwrap_or_default();
    let values = match base {
        "is_function_constant_defined" => {
            let place = b.constant_address(call.typed(0, Type::Pointer)?).ok_or_else(|| call.unknown())?;
            smallvec![b.bool(context.defined_constants.contains(&place.0))]
        }
        "normalize_function_constant_predicate" => {
            let holds = b.ne(call.integer(0)?, 0);
            smallvec![b.resize_unsigned(holds, call.results.first().ok_or_else(|| call.unknown())?.ty())]
        }
        "atomic" if !rest.starts_with("atomic.fence") => atomic::expand(b, call, context)?,
        "atomic" | "wg" | "simdgroup" | "wait_simdgroup_events" => barrier::expand(b, call, rest, context)?,
        "dfdx" | "dfdy" | "fwidth" | "discard_fragment" | "simd_is_helper_thread" | "quad_is_helper_thread" => {
            fragment::expand(b, call, base, context.stage)?
        }
        _ if base.starts_with("simdgroup_matrix_8x8_") => matrix::expand(b, call, base, context.target)?,
        _ if base.starts_with("simdgroup_async_copy_") => async_copy::expand(b, call, base)?,
        _ if base.starts_with("set_") && base.contains("_mesh") => mesh::expand(b, call, base, context)?,
        _ if base.contains("_texture") || base.contains("_depth_") => texture::expand(b, call, base, context)?,
        "get_read_sampler" => smallvec![b.constant(Type::Pointer, 0)],
        _ => simd::expand(b, call, base, context)?.ok_or_else(|| refusal(call))?,
    };
    let fits = values.iter().map(|&value| b.ty(value)).eq(call.results.iter().map(|scalar| scalar.ty()));
    if fits { Ok(values) } else { Err(call.unknown()) }
}

/// Why a call that no family knows is refused.
pub fn refusal(call: &Call) -> Cause {
    part_of_metal(call.name).unwrap_or_else(|| call.unknown())
}

/// The refusal of the part of Metal that an intrinsic or an argument of this `name` belongs to.
pub fn part_of_metal(name: &str) -> Option<Cause> {
    const PARTS_OF_METAL: [(&str, &str); 7] = [
        ("tensor", "Metal 4 tensors"),
        ("visible_function", "visible functions"),
        ("intersect", "ray tracing"),
        ("acceleration_structure", "ray tracing"),
        ("imageblock", "tile functions or imageblocks"),
        ("patch", "tessellation"),
        ("air.interpolate_", "pull-model interpolation"),
    ];
    PARTS_OF_METAL.iter().find(|(sign, _)| name.contains(sign)).map(|(_, what)| Cause::unsupported(*what))
}
