//! The passes between reading a function and emitting it, one to a file.

mod barriers;
mod dead_code;
mod escapes;
mod forward;
mod graph;
mod lockstep;
mod narrow;
mod needs;
mod pointers;
mod promote;
mod simd;
mod threads;
mod uniformity;
mod unroll;

pub use threads::{Launch, Workgroup};

use crate::error::{Cause, Result};
use crate::ir::{Body, Builder, ObjectId, nesting};
use crate::limits::{self, Limit};
use crate::{Stage, Target};
use needs::Needs;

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
    b.check_order()?;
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

    let needs = Needs::of(b, stage);
    let (needs_lanes, spare_threadgroup_memory) = (needs.lanes, needs.spare_threadgroup_memory(target)?);
    let mut workgroup = None;
    if stage.has_threadgroups() {
        let chosen = *workgroup.insert(Workgroup::choose(launch, target, needs_lanes)?);
        pass!(b, threads, launch, chosen, target.simd_width, needs_lanes)?;
        if needs_lanes {
            pass!(b, lockstep, target.lockstep_subgroups);
        }
        pass!(b, barriers, spare_threadgroup_memory);
    } else if needs.threadgroup_memory.is_some() {
        return Err(Cause::unsupported(format!("threadgroup memory in a {stage} function")));
    }
    if needs_lanes {
        pass!(b, simd, stage, target)?;
    }
    pass!(b, dead_code);
    pass!(b, escapes);
    limits::PRIVATE_MEMORY.check(Needs::of(b, stage).private_memory)?;
    if !target.slow_compiler {
        pass!(b, unroll);
    }
    Limit { what: "control-flow nesting on this device", most: target.max_nesting.into() }.check(nesting(&b.code))?;
    let static_threadgroup_memory = needs.static_threadgroup_memory;
    Ok(Lowered { workgroup, needs_lanes, static_threadgroup_memory, spare_threadgroup_memory, compared_buffers })
}
