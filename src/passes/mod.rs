//! The passes between reading a function and emitting it, one to a file.

mod converge_barriers;
mod forward_variables;
mod graph;
mod insert_simd_barriers;
mod lower_threads;
mod narrow_integers;
mod needs;
mod pass;
mod promote_memory;
mod remove_dead_code;
mod repair_ssa;
mod request_unrolling;
mod resolve_pointers;
mod runner;
mod simd;
mod uniformity;

pub use lower_threads::{Launch, Workgroup};
pub use pass::{Pass, UnknownPass};
pub use runner::Observer;

use crate::error::{Cause, Error};
use crate::ir::{Builder, ObjectId, nesting};
use crate::limits::{self, Limit};
use crate::{Stage, Target};
use needs::Needs;
use runner::Runner;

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

/// Brings freshly imported code into the form that the emitter takes.
pub fn run(
    b: &mut Builder,
    stage: Stage,
    launch: &Launch,
    target: &Target,
    observer: Observer,
) -> Result<Lowered, Error> {
    let mut runner = Runner::new(b, observer);
    runner.try_run(Pass::Import, |b| b.check_order())?;
    runner.try_run(Pass::PromoteMemory, promote_memory::run)?;
    for round in 1.. {
        runner.try_run(Pass::ForwardVariables, forward_variables::run)?;
        runner.run(Pass::RemoveDeadCode, |b| remove_dead_code::run(b))?;
        if round == PROMOTION_ROUNDS || !runner.try_run(Pass::PromoteMemory, promote_memory::run)? {
            break;
        }
    }
    let compared_buffers = runner.try_run(Pass::ResolvePointers, |b| resolve_pointers::run(b, target.features))?;
    runner.run(Pass::RemoveDeadCode, |b| remove_dead_code::run(b))?;
    runner.try_run(Pass::NarrowIntegers, narrow_integers::run)?;

    let needs = Needs::of(runner.body(), stage);
    let (needs_lanes, spare_threadgroup_memory) = (needs.lanes, needs.spare_threadgroup_memory(target)?);
    let mut workgroup = None;
    if stage.has_threadgroups() {
        let chosen = *workgroup.insert(Workgroup::choose(launch, target, needs_lanes)?);
        runner
            .try_run(Pass::LowerThreads, |b| lower_threads::run(b, launch, chosen, target.simd_width, needs_lanes))?;
        if needs_lanes {
            runner.run(Pass::InsertSimdBarriers, |b| insert_simd_barriers::run(b, target.lockstep_subgroups))?;
        }
        if converge_barriers::is_needed(runner.body()) {
            runner.run(Pass::RepairSsa, repair_ssa::run)?;
            runner.run(Pass::ConvergeBarriers, |b| converge_barriers::run(b, spare_threadgroup_memory))?;
        }
    } else if needs.threadgroup_memory.is_some() {
        return Err(Cause::unsupported(format!("threadgroup memory in a {stage} function")).into());
    }
    if needs_lanes && stage.has_threadgroups() && target.subgroup_size < target.simd_width {
        runner.run(Pass::RemoveDeadCode, |b| remove_dead_code::run(b))?;
        runner.run(Pass::RepairSsa, repair_ssa::run)?;
        runner.try_run(Pass::EmulateSimd, |b| simd::emulate::run(b, target))?;
    } else if needs_lanes {
        runner.try_run(Pass::LowerSimd, |b| simd::native::run(b, stage, target))?;
    }
    runner.run(Pass::RemoveDeadCode, |b| remove_dead_code::run(b))?;
    runner.run(Pass::RepairSsa, repair_ssa::run)?;
    limits::PRIVATE_MEMORY.check(Needs::of(runner.body(), stage).private_memory)?;
    runner.run(Pass::RequestUnrolling, |b| request_unrolling::run(b, target))?;
    Limit { what: "control-flow nesting on this device", most: target.max_nesting.into() }.check(nesting(&b.code))?;
    let static_threadgroup_memory = needs.static_threadgroup_memory;
    Ok(Lowered { workgroup, needs_lanes, static_threadgroup_memory, spare_threadgroup_memory, compared_buffers })
}
