//! Atomics on device and threadgroup memory: `air.atomic.global.add.u.i32` and its like.
//!
//! The operands are the pointer, then any values, and then the memory order. The IR's atomics are relaxed, so a
//! stronger order becomes a fence on each side.

use super::combination::Update;
use super::{Call, Context, barrier};
use crate::error::Result;
use crate::ir::{Atomic, BarrierScope, Builder, Op, Scalar, Type, Value, Values};
use smallvec::smallvec;

/// Metal's `memory_order_relaxed`.
const RELAXED: u64 = 0;

// The positions of the operands.
const POINTER: usize = 0;
const VALUE: usize = 1;
/// `cmpxchg` has a pointer to the expected value ahead of the new one.
const EXPECTED_POINTER: usize = 1;
const DESIRED: usize = 2;

pub fn expand(b: &mut Builder, call: &Call, context: &mut Context) -> Result<Values> {
    let mut parts = call.name.trim_start_matches("air.atomic.").split('.');
    let (Some("global" | "local"), Some(verb)) = (parts.next(), parts.next()) else { return Err(call.unknown()) };
    let (scalar, order) = match verb {
        "load" => (call.result()?, call.integer(POINTER + 1)?),
        "cmpxchg" => (call.argument(DESIRED)?.scalar, call.integer(DESIRED + 1)?),
        _ => (call.argument(VALUE)?.scalar, call.integer(VALUE + 1)?),
    };
    call.require(matches!(scalar, Scalar::Int(32 | 64) | Scalar::Float))?;

    let needs_fences = b.as_constant(order) != Some(RELAXED);
    if needs_fences {
        barrier::emit(b, BarrierScope::Fence, barrier::DEVICE_AND_THREADGROUP, context);
    }
    let mut results = access(b, call, verb, scalar.ty())?;
    if needs_fences {
        barrier::emit(b, BarrierScope::Fence, barrier::DEVICE_AND_THREADGROUP, context);
    }
    // Some 64-bit atomics do not return the old value.
    results.truncate(call.results.len());
    Ok(results)
}

/// Gives the old value, unless it is a store. Whatever only moves a float moves its bits.
fn access(b: &mut Builder, call: &Call, verb: &str, ty: Type) -> Result<Values> {
    let pointer = call.typed(POINTER, Type::Pointer)?;
    let bits_type = ty.as_int();
    let old = match verb {
        "load" => b.append(Op::Atomic(Atomic::Load), bits_type, &[pointer]),
        "store" => {
            let new = operand_bits(b, call, VALUE, ty)?;
            b.effect(Op::Atomic(Atomic::Store), &[pointer, new]);
            return Ok(Values::new());
        }
        "xchg" => {
            let new = operand_bits(b, call, VALUE, ty)?;
            b.append(Op::Atomic(Atomic::Exchange), bits_type, &[pointer, new])
        }
        "cmpxchg" => {
            let expected_pointer = call.typed(EXPECTED_POINTER, Type::Pointer)?;
            let desired = operand_bits(b, call, DESIRED, ty)?;
            let expected = b.load(bits_type, expected_pointer);
            let old = b.append(Op::Atomic(Atomic::CompareExchange), bits_type, &[pointer, desired, expected]);
            b.store(expected_pointer, old);
            old
        }
        _ => {
            let operand = call.typed(VALUE, ty)?;
            let update = Update::find(b, verb, operand, call.signedness()).ok_or_else(|| call.unknown())?;
            b.append(Op::Atomic(Atomic::Combine(update.op)), ty, &[pointer, update.operand])
        }
    };
    Ok(smallvec![b.bitcast(old, ty)])
}

fn operand_bits(b: &mut Builder, call: &Call, index: usize, ty: Type) -> Result<Value> {
    let value = call.typed(index, ty)?;
    Ok(b.bitcast(value, ty.as_int()))
}
