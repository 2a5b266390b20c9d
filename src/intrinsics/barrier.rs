//! Barriers and fences. The name says who waits, and the first operand, Metal's `mem_flags`, which memory is ordered.

use super::{Call, Coherence, Context};
use crate::error::{Cause, Result};
use crate::ir::{BarrierScope, Builder, MemoryKinds, Op, Values};

pub const DEVICE_AND_THREADGROUP: MemoryKinds = MemoryKinds(MemoryKinds::DEVICE.0 | MemoryKinds::THREADGROUP.0);

/// `name` lacks the leading `air.`.
pub fn expand(b: &mut Builder, call: &Call, name: &str, context: &mut Context) -> Result<Values> {
    let scope = match name {
        "wg.barrier" if context.stage.has_threadgroups() => BarrierScope::Threadgroup,
        "wg.barrier" => {
            return Err(Cause::unsupported(format!("a threadgroup barrier in a {} function", context.stage)));
        }
        "simdgroup.barrier" | "wait_simdgroup_events" => BarrierScope::Simd,
        "atomic.fence" => BarrierScope::Fence,
        _ => return Err(call.unknown()),
    };
    let first_operand = b.as_constant(call.integer(0)?);
    let kinds = match name {
        // Its operand counts events. The copies that it waits for are between these two memories.
        "wait_simdgroup_events" => DEVICE_AND_THREADGROUP,
        // Flags that are not constant may name any memory.
        _ => decode_flags(first_operand.unwrap_or(u64::MAX)),
    };
    emit(b, scope, kinds, context);
    Ok(Values::new())
}

fn decode_flags(flags: u64) -> MemoryKinds {
    /// The flags that have the same bit in the IR.
    const SHARED: u8 = DEVICE_AND_THREADGROUP.0 | MemoryKinds::TEXTURE.0;
    /// The payload of an object function, which its threadgroup shares.
    const OBJECT_DATA: u64 = 1 << 4;
    let mut kinds = flags as u8 & SHARED;
    if flags & OBJECT_DATA != 0 {
        kinds |= MemoryKinds::THREADGROUP.0;
    }
    MemoryKinds(kinds)
}

/// Orders the accesses to `kinds` of memory, and notes the coherence that this takes.
pub fn emit(b: &mut Builder, scope: BarrierScope, kinds: MemoryKinds, context: &mut Context) {
    if kinds.has(MemoryKinds::DEVICE) || kinds.has(MemoryKinds::TEXTURE) {
        context.coherence = context.coherence.max(Coherence::AtBarriers);
    }
    b.effect(Op::Barrier(scope, kinds), &[]);
}
