//! Metal's standard library and LLVM's intrinsics. A [`Call`] goes in; the IR that does its work is appended, and the
//! values of its result come out.
//!
//! One module holds one family, and knows its names and signatures. Both come from untrusted input, so whatever does
//! not match exactly is refused as an unknown intrinsic. Formulas that only compute a value are in `math`.

mod arithmetic;
mod async_copy;
mod atomic;
mod barrier;
mod call;
mod combination;
pub mod fetch;
mod fragment;
mod function_constant;
pub mod function_table;
mod interpolation;
mod matrix;
pub mod mesh;
pub mod rays;
mod runtime;
mod samples;
mod simd;
mod tensor;
mod texture;
mod unsupported;

pub use call::{Argument, Call};
pub use function_table::FunctionTable;
pub use interpolation::Interpolant;
pub use samples::Samples;
pub use tensor::Tensors;
pub use unsupported::{part_of_metal, refusal};

use crate::error::Result;
use crate::ir::{Builder, ObjectId, Values};
use crate::{Stage, Target};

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
    /// The strongest that the code so far needs.
    pub coherence: Coherence,
    /// Where a mesh or an object function puts its outputs.
    pub mesh: Option<mesh::Mesh>,
    /// The samples of a fragment function's targets.
    pub samples: Samples,
    pub tensors: Tensors,
    pub rays: rays::Rays,
    /// The varyings that a fragment function interpolates itself.
    pub interpolants: Vec<Interpolant>,
    /// Those of a post-tessellation function that has any.
    pub control_points: Option<fetch::ControlPoints>,
}

impl<'a> Context<'a> {
    pub fn new(stage: Stage, target: &'a Target) -> Self {
        Self {
            stage,
            target,
            defined_constants: Vec::new(),
            coherence: Coherence::None,
            mesh: None,
            samples: Samples::default(),
            tensors: Tensors::default(),
            rays: rays::Rays::default(),
            interpolants: Vec::new(),
            control_points: None,
        }
    }
}

/// Whether `name` only informs optimisers and debuggers. A trap counts, as `unreachable` follows it.
pub fn is_hint(name: &str) -> bool {
    const HINTS: [&str; 8] =
        ["lifetime.", "dbg.", "assume", "experimental.noalias.", "trap", "debugtrap", "donothing", "sideeffect"];
    let Some(name) = name.strip_prefix("llvm.") else { return false };
    HINTS.iter().any(|hint| name.starts_with(hint))
}

/// Appends the code of `call`, and gives one value for each of its `results`.
pub fn expand(b: &mut Builder, call: &Call, context: &mut Context) -> Result<Values> {
    if let Some(values) = arithmetic::expand(b, call, context.target)? {
        return Ok(values);
    }
    let values = expand_by_family(b, call, context)?;
    let types = values.iter().map(|&value| b.ty(value));
    if !types.eq(call.results.iter().map(|scalar| scalar.ty())) {
        return Err(call.unknown());
    }
    Ok(values)
}

/// The families need not check the types of their results.
fn expand_by_family(b: &mut Builder, call: &Call, context: &mut Context) -> Result<Values> {
    if let Some(points) = &context.control_points
        && points.answers(call.name)
    {
        return points.expand(b, call);
    }
    if let Some(name) = call.name.strip_prefix(runtime::PREFIX) {
        return runtime::expand(b, call, name, context.target);
    }
    if let Some(name) = call.name.strip_prefix(tensor::PREFIX) {
        return tensor::expand_operation(b, call, name, context);
    }
    let Some(name) = call.name.strip_prefix("air.") else { return Err(refusal(call)) };
    let stem = name.split('.').next().unwrap_or(name);
    if let Some(operation) = stem.strip_prefix("simdgroup_matrix_8x8_") {
        return matrix::expand(b, call, operation, context.target);
    }
    if let Some(form) = stem.strip_prefix("interpolate_") {
        return interpolation::expand(b, call, form, &context.interpolants);
    }
    if let Some(dimensions) = stem.strip_prefix("simdgroup_async_copy_") {
        return async_copy::expand(b, call, dimensions);
    }
    if let Some(verb) = function_table::verb_of(stem) {
        return function_table::expand(b, call, verb);
    }
    if let Some(values) = rays::expand(b, call, stem, &mut context.rays)? {
        return Ok(values);
    }
    match stem {
        "is_function_constant_defined" => function_constant::is_defined(b, call, context),
        "normalize_function_constant_predicate" => function_constant::normalize_predicate(b, call),
        "atomic" if !name.starts_with("atomic.fence") => atomic::expand(b, call, context),
        "atomic" | "wg" | "simdgroup" | "wait_simdgroup_events" => barrier::expand(b, call, name, context),
        "dfdx" | "dfdy" | "fwidth" => fragment::derivative(b, call, stem, context.stage),
        "discard_fragment" => fragment::discard(b, call, context.stage),
        "simd_is_helper_thread" | "quad_is_helper_thread" => Ok(fragment::is_helper_thread(b, context.stage)),
        "get_num_samples" => samples::count(b, call, context),
        "get_sample_position" => samples::position(b, call, context),
        "get_read_sampler" | "get_null_sampler" => Ok(texture::null_handle(b)),
        // Their names have words of the families below, as `set_depth_bias_render_command` does.
        _ if stem.ends_with("_command") => Err(refusal(call)),
        _ if stem.ends_with("_tensor") => tensor::expand_inline(b, call, name),
        _ if stem.starts_with("set_") && stem.contains("_mesh") => mesh::expand(b, call, stem, context),
        _ if stem.contains("_texture") || stem.contains("_depth_") => texture::expand(b, call, stem, context),
        _ => simd::expand(b, call, stem, context)?.ok_or_else(|| refusal(call)),
    }
}
