//! Says of each operation which other threads it involves, and so which threads have to reach it together.

use crate::ir::op_groups::{pipeline_op, pointer_op, pure_op};
use crate::ir::{BarrierScope, Body, ImageAction, Op, Simd, Stmt};
use std::slice;

/// How an operation relates a thread to the others of Metal's SIMD-group or threadgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convergence {
    /// Not at all.
    None,
    /// It tells the thread its lane or its SIMD-group.
    LaneNumbering,
    /// It may pass data between threads through memory, so a loop around it may be waiting for another thread.
    Atomic,
    /// A barrier that no thread need wait at.
    Fence,
    /// The active lanes of a SIMD-group run it together.
    SimdGroup,
    /// All threads of the threadgroup run it together.
    Threadgroup,
}

impl Convergence {
    /// Pointers must be resolved.
    #[inline(always)]
    pub fn of(op: Op) -> Self {
        match op {
            Op::Simd(Simd::Lane | Simd::Group) => Self::LaneNumbering,
            Op::Simd(Simd::Shuffle | Simd::Rotate | Simd::Permute { .. }) => Self::SimdGroup,
            Op::Simd(Simd::ShuffleRelative(_) | Simd::MatrixElement) => Self::SimdGroup,
            Op::Simd(Simd::Reduce(_) | Simd::ExclusiveScan(_) | Simd::Ballot) | Op::Subgroup(_) => Self::SimdGroup,
            Op::Tile(_) => Self::SimdGroup,

            Op::Barrier(BarrierScope::Threadgroup, _) => Self::Threadgroup,
            Op::Barrier(BarrierScope::Simd, _) if op.is_simd_barrier() => Self::SimdGroup,
            Op::Barrier(BarrierScope::Simd | BarrierScope::SubgroupFence | BarrierScope::Fence, _) => Self::Fence,

            Op::AtomicElement(..) => Self::Atomic,
            Op::Image(image) if matches!(image.action, ImageAction::Update(_)) => Self::Atomic,

            // Derivatives involve a quad of fragments, which the driver forms and no pass regroups.
            Op::Derivative(_) | Op::Image(_) | Op::Residency => Self::None,
            pure_op!() | pointer_op!() | pipeline_op!() => Self::None,
            Op::Get(_) | Op::Set(_) | Op::Input(..) | Op::Interpolate(..) | Op::Thread(..) => Self::None,
            Op::LoadElement(_) | Op::StoreElement(_) | Op::Handle(_) | Op::RayQuery(..) | Op::Vector(_) => Self::None,
        }
    }
}

/// Whether `stmt` is a threadgroup barrier, or holds one.
pub fn has_threadgroup_barrier(body: &Body, stmt: &Stmt) -> bool {
    body.any_op(slice::from_ref(stmt), &|op| Convergence::of(op) == Convergence::Threadgroup)
}
