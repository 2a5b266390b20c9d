//! Barriers and fences.

use super::{Call, Coherence, Context};
use crate::error::{Cause, Result};
use crate::ir::{BarrierScope, Builder, MemoryKinds, Op, Values};

/// `name` lacks the leading `air.`.
pub fn expand(b: &mut Builder, call: &Call, name: &str, context: &mut Context) -> Result<Values> {
    const OBJECT_DATA: u64 = 16;
    let scope = match name {
        "wg.barrier" if context.stage.has_threadgroups() => BarrierScope::Threadgroup,
        "wg.barrier" => {
            return Err(Cause::unsupported(format!("a threadgroup barrier in a {} function", context.stage)));
        }
        "simdgroup.barrier" | "wait_simdgroup_events" => BarrierScope::Simd,
        "atomic.fence" => BarrierScope::Fence,
        _ => return Err(call.unknown()),
    };
    let flags = b.as_constant(call.integer(0)?).unwrap_or(u64::MAX);
    let kinds = match flags & OBJECT_DATA {
        _ if name == "wait_simdgroup_events" => MemoryKinds::DEVICE.0 | MemoryKinds::THREADGROUP.0,
        0 => flags as u8 & 7,
        _ => flags as u8 & 7 | MemoryKinds::THREADGROUP.0,
    };
    order(b, scope, MemoryKinds(kinds), context);
    Ok(Values::new())
}

/// Orders the accesses to `kinds` of memory.
pub fn order(b: &mut Builder, scope: BarrierScope, kinds: MemoryKinds, context: &mut Context) {
    if kinds.has(MemoryKinds::DEVICE) || kinds.has(MemoryKinds::TEXTURE) {
        context.coherence = context.coherence.max(Coherence::AtBarriers);
    }
    b.effect(Op::Barrier(scope, kinds), &[]);
}
