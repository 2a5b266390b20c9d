//! Splits each SIMD-group over several subgroups, for a kernel that would run out of registers in one.
//!
//! On Intel's GPUs a subgroup has the same registers whatever its size, so 32 lanes in one subgroup have 32 words each,
//! emulated or not. Split, each thread is an invocation that needs nothing of its subgroup, and the driver takes the
//! widest that does not spill.
//!
//! - A thread's lane and SIMD-group follow from its index.
//! - A barrier of the SIMD-group becomes one of the threadgroup.
//! - Writes to threadgroup memory that lockstep kept in order get such a barrier between them ([`overwrites`]).
//! - SIMD operations go through threadgroup memory ([`mailboxes`]).
//!
//! Those barriers are dear, so only a kernel whose lanes seldom meet is split ([`plan`]). They may stand in divergent
//! code, which [`converge_barriers`](super::converge_barriers) then sees to.

mod mailboxes;
mod overwrites;
mod plan;

pub use plan::{Plan, is_promising};

use crate::Target;
use crate::error::Result;
use crate::ir::{BarrierScope, Body, Builder, Builtin, Code, MemoryKinds, Op, Simd};
use mailboxes::Mailboxes;

/// Whether loops over private arrays had better be unrolled early. Once one holds a barrier, the driver may not be
/// able to, and would leave the array in memory.
pub fn wants_unrolling(body: &Body, target: &Target) -> bool {
    target.subgroup_register_bytes.is_some() && body.any_op(&body.code, &|op| matches!(op, Op::Simd(Simd::Reduce(_))))
}

pub fn run(b: &mut Builder, plan: &Plan, simd_width: u32) -> Result<()> {
    let code = b.swap_code(Code::new());
    let index = b.builtin(Builtin::LocalIndex, 0);
    let lane = b.urem(index, simd_width);
    let group = b.udiv(index, simd_width);
    let mailboxes = (plan.mailbox_bytes > 0).then(|| Mailboxes::declare(b, plan.mailbox_bytes, index, simd_width));
    b.extend(code);

    b.rewrite(|b, value| {
        let inst = b[value].clone();
        if plan.overwrites.contains(&value) {
            b.threadgroup_barrier();
        }
        Ok(match (inst.op, &mailboxes) {
            (Op::Simd(Simd::Lane), _) => Some(lane),
            (Op::Simd(Simd::Group), _) => Some(group),
            (Op::Simd(op), Some(mailboxes)) => Some(mailboxes.lower(b, op, &inst.args)?),
            (Op::Barrier(_, kinds), _) if orders_lanes(inst.op) => {
                Some(b.effect(Op::Barrier(BarrierScope::Threadgroup, kinds), &[]))
            }
            _ => None,
        })
    })
}

/// Whether `op` is a barrier of the SIMD-group that orders any memory, in the form for any device.
fn orders_lanes(op: Op) -> bool {
    matches!(op, Op::Barrier(BarrierScope::Simd | BarrierScope::SubgroupFence, kinds) if kinds != MemoryKinds::NONE)
}
