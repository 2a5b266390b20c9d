//! The passes, which bring freshly imported IR into the form that the emitter takes.
//!
//! What comes in is still Metal: it has pointers, thread built-ins and 32-lane SIMD-groups. What goes out has only what
//! Vulkan has. The driver does the optimising, so a pass is here because SPIR-V cannot say something, or because
//! drivers do badly without it.
//!
//! [`run`] is the list, with a few groups of passes below it. Each pass is a module with a `run` of its own, and none
//! calls another, so the IR can be verified and printed after every step. [`analysis`] holds what several passes need
//! to know.

mod carry_threads;
mod choose_subgroup_size;
mod converge_barriers;
mod copy_push_constants;
mod defer_discard;
mod emulate_simd;
mod forward_variables;
mod insert_simd_barriers;
mod legalize_halves;
mod legalize_integers;
mod lower_matrices;
mod lower_simd;
mod lower_textures;
mod lower_threads;
mod merge_accesses;
mod merge_matrices;
mod narrow_integers;
mod pack_halves;
mod promote_arrays;
mod promote_memory;
mod release_helpers;
mod remove_dead_code;
mod repair_ssa;
mod request_unrolling;
mod resolve_pointers;
mod share_arrays;
mod split_simd;
mod unroll_loops;

mod analysis;
mod pass;
mod runner;
mod slots;
mod subgroup;
#[cfg(test)]
mod testing;
mod workgroup;

pub use pass::{Pass, UnknownPass};
pub use runner::Observer;
pub use workgroup::{Launch, Workgroup};

use crate::error::{Error, Result};
use crate::ir::{Body, Builder, ObjectId, nesting};
use crate::limits::{self, Limit};
use crate::{Stage, Target};
use analysis::{Needs, needs_lockstep};
use choose_subgroup_size::Choice;
use runner::Runner;
use unroll_loops::Purpose;

/// A pointer to a private object can be kept in another; each round of promotion frees one such level.
const MAX_PROMOTION_ROUNDS: usize = 8;

/// What the passes decided, for the emitter and for reflection.
pub struct Lowered {
    pub threads: Threads,
    /// The bound buffers in each comparison with nil or with another buffer.
    pub compared_buffers: Vec<Vec<ObjectId>>,
    /// Where textures may not give Metal's values.
    pub texture_warnings: Vec<String>,
}

/// How Metal's threads run on the device. Sizes are in bytes.
pub struct Threads {
    /// `None` in a stage without threadgroups.
    pub workgroup: Option<Workgroup>,
    /// The largest threadgroup that the device can run. `None` if it sets no limit.
    pub max_threads: Option<u32>,
    /// The subgroup size that the code depends on, if any.
    pub subgroup_size: Option<u32>,
    /// The threadgroup memory that the function declares itself.
    pub static_threadgroup_memory: u32,
    /// What is left of the device's, for threadgroup arguments whose length is not known yet.
    pub spare_threadgroup_memory: u32,
}

/// Runs the passes on the code in `b`, and shows `observer` the result of each.
pub fn run(
    b: &mut Builder,
    stage: Stage,
    launch: &Launch,
    target: &Target,
    observer: Observer,
) -> Result<Lowered, Error> {
    let runner = &mut Runner::new(b, observer);
    runner.try_run(Pass::Import, |b| b.check_order())?;

    let has_matrices = lower_matrices::is_needed(runner.body());
    promote_variables(runner, has_matrices, target)?;
    if has_matrices && merge_matrices::is_needed(runner.body(), stage, launch, target) {
        runner.try_run(Pass::UnrollLoops, |b| unroll_loops::run(b, Purpose::Products))?;
        runner.try_run(Pass::ForwardVariables, forward_variables::run)?;
        runner.run(Pass::MergeMatrices, |b| merge_matrices::run(b, launch, target))?;
        runner.run(Pass::RemoveDeadCode, remove_dead_code::run)?;
    }
    let compared_buffers = runner.try_run(Pass::ResolvePointers, |b| resolve_pointers::run(b, target.features))?;
    if share_arrays::is_needed(runner.body()) {
        runner.try_run(Pass::ShareArrays, share_arrays::run)?;
    }
    runner.run(Pass::RemoveDeadCode, remove_dead_code::run)?;
    let mut texture_warnings = Vec::new();
    if lower_textures::is_needed(runner.body()) {
        texture_warnings = runner.try_run(Pass::LowerTextures, |b| lower_textures::run(b, target))?;
    }
    runner.try_run(Pass::NarrowIntegers, narrow_integers::run)?;
    if stage == Stage::Fragment {
        lower_helpers(runner, target)?;
    }

    let threads = lower_threadgroup(runner, stage, launch, has_matrices, target)?;
    let target = &Target { subgroup_size: threads.subgroup_size.unwrap_or(target.subgroup_size), ..target.clone() };
    legalize(runner, target)?;
    optimize(runner, target)?;
    check_limits(runner.body(), stage, target)?;
    Ok(Lowered { threads, compared_buffers, texture_warnings })
}

/// Brings what it can of private memory into variables.
fn promote_variables(runner: &mut Runner, has_matrices: bool, target: &Target) -> Result<(), Error> {
    runner.try_run(Pass::PromoteMemory, promote_memory::run)?;
    runner.try_run(Pass::ForwardVariables, forward_variables::run)?;
    let has_tiles = has_matrices || (runner.body().has_cooperative_tensors && !target.slow_compiler);
    let unrolls_arrays = has_tiles || split_simd::wants_unrolling(runner.body(), target);
    if unroll_loops::suits(target) && (unrolls_arrays || unroll_loops::has_small_loop(runner.body())) {
        let purpose = if unrolls_arrays { Purpose::Arrays } else { Purpose::Accesses };
        if runner.try_run(Pass::UnrollLoops, |b| unroll_loops::run(b, purpose))? {
            runner.try_run(Pass::PromoteMemory, promote_memory::run)?;
            runner.try_run(Pass::ForwardVariables, forward_variables::run)?;
        }
    }
    for round in 1..=MAX_PROMOTION_ROUNDS {
        runner.run(Pass::RemoveDeadCode, remove_dead_code::run)?;
        if round == MAX_PROMOTION_ROUNDS || !runner.try_run(Pass::PromoteMemory, promote_memory::run)? {
            break;
        }
        runner.try_run(Pass::ForwardVariables, forward_variables::run)?;
    }
    Ok(())
}

/// What a fragment function's helper invocations need.
fn lower_helpers(runner: &mut Runner, target: &Target) -> Result<(), Error> {
    if release_helpers::is_needed(runner.body()) {
        runner.try_run(Pass::ReleaseHelpers, release_helpers::run)?;
    }
    if defer_discard::is_needed(runner.body(), target) {
        runner.try_run(Pass::DeferDiscard, defer_discard::run)?;
    }
    Ok(())
}

/// Lays threads and SIMD-groups out on the device's invocations and subgroups.
fn lower_threadgroup(
    runner: &mut Runner,
    stage: Stage,
    launch: &Launch,
    has_matrices: bool,
    target: &Target,
) -> Result<Threads, Error> {
    let mut needs = Needs::of(runner.body(), stage);
    if needs.lanes && stage == Stage::Kernel {
        needs.lanes = needs_lockstep(runner.body(), launch, target.simd_width);
    }
    let spare_memory = needs.spare_threadgroup_memory(stage, target)?;
    let Choice { subgroup_size, prefers_splitting } = choose_subgroup_size::run(runner.body(), &needs, stage, target);
    let target = &Target { subgroup_size, ..target.clone() };
    let may_split = prefers_splitting && split_simd::is_promising(runner.body(), launch, target);

    let mut workgroup = None;
    if stage.has_threadgroups() {
        workgroup = Some(runner.try_run(Pass::LowerThreads, |b| lower_threads::run(b, launch, stage, target, &needs))?);
    }
    let max_threads = workgroup.map(|workgroup| workgroup.max_threads(target, &needs));
    let max_groups = max_threads.map_or(u32::MAX, |threads| threads.div_ceil(target.simd_width));
    if has_matrices {
        let is_emulated = subgroup_size < target.simd_width && !may_split;
        runner.try_run(Pass::RepairSsa, repair_ssa::run)?;
        runner.run(Pass::LowerMatrices, |b| lower_matrices::run(b, max_groups, is_emulated, target))?;
        runner.run(Pass::RemoveDeadCode, remove_dead_code::run)?;
    }
    if needs.lanes && stage.has_threadgroups() {
        runner.run(Pass::InsertSimdBarriers, |b| insert_simd_barriers::run(b, target))?;
    }
    let mut mailbox_bytes = 0;
    if may_split {
        runner.try_run(Pass::RepairSsa, repair_ssa::run)?;
        if let Some(plan) = split_simd::Plan::new(runner.body(), launch, spare_memory, target) {
            runner.try_run(Pass::SplitSimd, |b| split_simd::run(b, &plan, target.simd_width))?;
            mailbox_bytes = plan.mailbox_bytes;
            workgroup = Some(Workgroup::ROW);
            needs.lanes = false;
        }
    }
    if let Some(workgroup) = workgroup {
        synchronize_threads(runner, workgroup, spare_memory - mailbox_bytes, target)?;
    }
    if emulate_simd::is_needed(&needs, stage, target) {
        runner.run(Pass::RemoveDeadCode, remove_dead_code::run)?;
        runner.try_run(Pass::RepairSsa, repair_ssa::run)?;
        runner.try_run(Pass::EmulateSimd, |b| emulate_simd::run(b, max_groups, target))?;
    } else if needs.lanes {
        runner.try_run(Pass::RepairSsa, repair_ssa::run)?;
        runner.try_run(Pass::LowerSimd, |b| lower_simd::run(b, stage, workgroup, target))?;
    }

    Ok(Threads {
        workgroup,
        max_threads: max_threads.filter(|_| !launch.can_be_sliced(stage)),
        subgroup_size: needs.lanes.then_some(subgroup_size),
        static_threadgroup_memory: needs.static_threadgroup_memory,
        spare_threadgroup_memory: spare_memory,
    })
}

/// Keeps Metal's order among the threads of a threadgroup.
fn synchronize_threads(
    runner: &mut Runner,
    workgroup: Workgroup,
    spare_threadgroup_memory: u32,
    target: &Target,
) -> Result<(), Error> {
    if converge_barriers::is_needed(runner.body()) {
        runner.try_run(Pass::RepairSsa, repair_ssa::run)?;
        runner.run(Pass::ConvergeBarriers, |b| converge_barriers::run(b, spare_threadgroup_memory))?;
    }
    if let Workgroup::Sliced(slices) = workgroup {
        runner.run(Pass::RemoveDeadCode, remove_dead_code::run)?;
        runner.try_run(Pass::RepairSsa, repair_ssa::run)?;
        runner.try_run(Pass::CarryThreads, |b| carry_threads::run(b, slices, target))?;
    }
    Ok(())
}

/// Brings the code into the form that the device's SPIR-V takes.
fn legalize(runner: &mut Runner, target: &Target) -> Result<(), Error> {
    if copy_push_constants::is_needed(runner.body()) {
        runner.try_run(Pass::CopyPushConstants, copy_push_constants::run)?;
    }
    if legalize_halves::is_needed(runner.body(), target.features) {
        runner.try_run(Pass::LegalizeHalves, legalize_halves::run)?;
    }
    if legalize_integers::is_needed(runner.body(), target) {
        runner.run(Pass::RemoveDeadCode, remove_dead_code::run)?;
        runner.try_run(Pass::LegalizeIntegers, |b| legalize_integers::run(b, target))?;
    }
    Ok(())
}

/// What drivers do badly without.
fn optimize(runner: &mut Runner, target: &Target) -> Result<(), Error> {
    if target.aligned_vectors {
        runner.try_run(Pass::RepairSsa, repair_ssa::run)?;
    }
    runner.try_run(Pass::MergeAccesses, |b| merge_accesses::run(b, target))?;
    runner.run(Pass::RemoveDeadCode, remove_dead_code::run)?;
    if pack_halves::is_needed(runner.body(), target) {
        runner.run(Pass::PackHalves, pack_halves::run)?;
    }
    runner.try_run(Pass::RepairSsa, repair_ssa::run)?;
    runner.run(Pass::RequestUnrolling, |b| request_unrolling::run(b, target))?;
    runner.try_run(Pass::PromoteArrays, promote_arrays::run)?;
    Ok(())
}

/// The limits that only the final code can be held to: emulation multiplies private memory, and lowering adds branches.
fn check_limits(body: &Body, stage: Stage, target: &Target) -> Result<()> {
    // Only where all that is declared would be too much is it worth finding what the code uses.
    if limits::PRIVATE_MEMORY.check(body.declared_private_memory()).is_err() {
        limits::PRIVATE_MEMORY.check(Needs::of(body, stage).private_memory)?;
    }
    let max_nesting = Limit { what: "control-flow nesting on this device", most: target.max_nesting.into() };
    max_nesting.check(nesting(&body.code))
}
