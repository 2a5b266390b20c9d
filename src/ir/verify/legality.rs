//! Which operations may be in the code after which pass.

use crate::ir::op_groups::{pipeline_op, pure_op};
use crate::ir::{Body, ImageAction, Inst, Op, Type};

/// How far lowering has come. Each phase keeps the promises of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Memory is reached through pointers, and threads are Metal's.
    Imported,
    /// No pointer is left: memory is arrays of elements, and textures and samplers are handles.
    PointersResolved,
    /// Metal's thread built-ins have become Vulkan's.
    ThreadsLowered,
    /// SIMD-groups have become subgroups.
    SimdLowered,
    /// Every definition dominates its uses. The emitter takes this.
    Dominated,
}

pub fn is_legal(body: &Body, inst: &Inst, phase: Phase) -> bool {
    let is_pointer = |ty| ty == Type::Pointer;
    let has_pointer = is_pointer(inst.ty) || inst.args.iter().any(|&arg| is_pointer(body[arg].ty));
    if has_pointer && phase >= Phase::PointersResolved {
        return false;
    }
    match inst.op {
        Op::Address(_) | Op::Offset { .. } | Op::InSpace(_) | Op::Load { .. } | Op::Store { .. } | Op::Atomic(_) => {
            phase < Phase::PointersResolved
        }
        Op::LoadElement(_) | Op::StoreElement(_) | Op::AtomicElement(..) | Op::Handle(_) => {
            phase >= Phase::PointersResolved
        }
        Op::Image(op) => match op.action {
            ImageAction::IsStorage | ImageAction::IsBound => phase < Phase::PointersResolved,
            ImageAction::Sample { .. }
            | ImageAction::Gather { .. }
            | ImageAction::ChosenLevel
            | ImageAction::Read
            | ImageAction::Write
            | ImageAction::Update(_)
            | ImageAction::Size
            | ImageAction::LevelCount
            | ImageAction::SampleCount => true,
        },
        Op::BeginLifetime(_) | Op::Thread(..) => phase < Phase::ThreadsLowered,
        Op::Simd(_) => phase < Phase::SimdLowered,
        Op::Subgroup(_) | Op::Vector(_) => phase >= Phase::SimdLowered,
        Op::Reactivate if phase >= Phase::ThreadsLowered => false,
        Op::MakeTuple if phase >= Phase::Dominated => false,
        pure_op!() | pipeline_op!() => true,
        Op::Get(_) | Op::Set(_) | Op::Input(..) | Op::Interpolate(..) | Op::Barrier(..) => true,
        Op::Residency | Op::RayQuery(..) | Op::Tile(_) | Op::Derivative(_) => true,
    }
}
