//! The passes between reading a function and emitting it, one to a file.

mod barriers;
mod dead_code;
mod escapes;
mod forward;
mod graph;
mod lockstep;
mod narrow;
mod pointers;
mod promote;
mod simd;
pub mod structurize;
mod threads;
mod uniformity;
mod unroll;

pub use threads::{Launch, Workgroup};

use crate::error::{Cause, Result};
use crate::ir::{Body, Builder, ObjectId, ObjectKind, Op, Simd, each_inst, nesting};
use crate::limits::{self, Limit};
use crate::{Stage, Target};

/// A pointer to a private object can be kept in another; each round of promotion frees one such level.
const PROMOTION_ROUNDS: usize = 8;

/// What the passes decided.
pub struct Lowered {
    pub workgroup: Option<Workgroup>,
    /// Whether the code depends on the subgroup size.
    pub needs_lanes: bool,
    pub static_threadgroup_memory: u32,
    pub spare_threadgroup_memory: u32,
    /// The bound buffers in each comparison with nil or with another buffer.
    pub compared_buffers: Vec<Vec<ObjectId>>,
}

/// Runs one pass. Debug builds verify its result, and the log shows it at level `trace`.
macro_rules! pass {
    ($b:ident, $name:ident $(, $argument:expr)*) => {{
        let result = $name::run($b $(, $argument)*);
        inspect($b, stringify!($name))?;
        result
    }};
}

fn inspect(body: &Body, pass: &str) -> Result<()> {
    log::trace!("after {pass}:\n{body}");
    if cfg!(debug_assertions) {
        body.verify().map_err(|cause| Cause::Internal(format!("{pass}: {cause}")))
    } else {
        Ok(())
    }
}

/// Brings freshly imported code into the form that the emitter takes.
pub fn run(b: &mut Builder, stage: Stage, launch: &Launch, target: &Target) -> Result<Lowered> {
    inspect(b, "import")?;
    pass!(b, promote)?;
    for round in 1.. {
        pass!(b, forward)?;
        pass!(b, dead_code);
        if round == PROMOTION_ROUNDS || !pass!(b, promote)? {
            break;
        }
    }
    let compared_buffers = pass!(b, pointers, target.features)?;
    pass!(b, dead_code);
    pass!(b, narrow)?;

    let (static_threadgroup_memory, all_threadgroup_memory) = threadgroup_memory(b);
    let exchanges =
        |op| matches!(op, Op::Simd(op) if !(stage.has_threadgroups() && matches!(op, Simd::Lane | Simd::Group)));
    let needs_lanes =
        all_threadgroup_memory.is_some() || b.any_op(&b.code, &|op| exchanges(op) || op.is_simd_barrier());
    let limit = target.max_workgroup_memory;
    let too_much = Cause::Limit { what: "threadgroup memory in bytes on this device", limit: limit.into() };
    let spare_threadgroup_memory = limit.checked_sub(all_threadgroup_memory.unwrap_or(0)).ok_or(too_much)?;
    let mut workgroup = None;
    if stage.has_threadgroups() {
        let chosen = *workgroup.insert(Workgroup::choose(launch, target, needs_lanes)?);
        pass!(b, threads, launch, chosen, target.simd_width, needs_lanes)?;
        if needs_lanes {
            pass!(b, lockstep, target.lockstep_subgroups);
        }
        pass!(b, barriers, spare_threadgroup_memory);
    } else if all_threadgroup_memory.is_some() {
        return Err(Cause::unsupported(format!("threadgroup memory in a {stage} function")));
    }
    if needs_lanes {
        pass!(b, simd, stage, target)?;
    }
    pass!(b, dead_code);
    pass!(b, escapes);
    limits::PRIVATE_MEMORY.check(private_memory(b))?;
    if !target.slow_compiler {
        pass!(b, unroll);
    }
    Limit { what: "control-flow nesting on this device", most: target.max_nesting.into() }.check(nesting(&b.code))?;
    Ok(Lowered { workgroup, needs_lanes, static_threadgroup_memory, spare_threadgroup_memory, compared_buffers })
}

fn used_objects(body: &Body) -> impl Iterator<Item = &ObjectKind> {
    let mut used = vec![false; body.objects.len()];
    each_inst(&body.code, &mut |value| body[value].op.object().into_iter().for_each(|id| used[id.index()] = true));
    body.objects.iter().zip(used).filter(|(_, used)| *used).map(|(object, _)| &object.kind)
}

fn private_memory(body: &Body) -> u64 {
    used_objects(body).map(|kind| if let &ObjectKind::Private { size } = kind { size.into() } else { 0 }).sum()
}

/// The bytes of threadgroup memory that the code uses: what it declares itself, and all that is known if it uses any.
fn threadgroup_memory(body: &Body) -> (u32, Option<u32>) {
    let (mut declared, mut all) = (0u32, None);
    for kind in used_objects(body) {
        let size = match *kind {
            ObjectKind::Threadgroup { size } => {
                declared = declared.saturating_add(size);
                size
            }
            ObjectKind::ThreadgroupArgument { size, .. } => size.unwrap_or(0),
            ObjectKind::Payload { .. } => 0,
            _ => continue,
        };
        all = Some(size.saturating_add(all.unwrap_or(0)));
    }
    (declared, all)
}
