//! Atomics on device and threadgroup memory: `air.atomic.global.add.u.i32` and its like.

use super::{Call, Context, Scalar, barrier};
use crate::error::Result;
use crate::ir::{Atomic, BarrierScope, Binary, Builder, MemoryKinds, Op, Type, Unary, Value, Values};

/// The operation that Metal's `name` stands for, except for subtraction.
pub fn combination(name: &str, ty: Type, signed: bool) -> Option<Binary> {
    Some(match (name, ty.is_float(), signed) {
        ("add" | "sum", false, _) => Binary::Add,
        ("add" | "sum", true, _) => Binary::FAdd,
        ("min", true, _) => Binary::FMin,
        ("min", _, true) => Binary::SMin,
        ("min", ..) => Binary::UMin,
        ("max", true, _) => Binary::FMax,
        ("max", _, true) => Binary::SMax,
        ("max", ..) => Binary::UMax,
        ("and", false, _) => Binary::And,
        ("or", false, _) => Binary::Or,
        ("xor", false, _) => Binary::Xor,
        _ => return None,
    })
}

pub fn expand(b: &mut Builder, call: &Call, context: &mut Context) -> Result<Values> {
    let mut parts = call.name.split('.').skip(2);
    let (Some("global" | "local"), Some(name)) = (parts.next(), parts.next()) else { return Err(call.unknown()) };
    let order_at = match name {
        "load" => 1,
        "cmpxchg" => 3,
        _ => 2,
    };
    let scalar = if name == "load" { call.results.first().copied() } else { Some(call.argument(order_at - 1)?.scalar) };
    let Some(scalar @ (Scalar::Int(32 | 64) | Scalar::Float)) = scalar else { return Err(call.unknown()) };
    let is_relaxed = b.as_constant(call.integer(order_at)?) == Some(0);
    let mut fence = |b: &mut Builder| {
        if !is_relaxed {
            barrier::order(
                b,
                BarrierScope::Fence,
                MemoryKinds(MemoryKinds::DEVICE.0 | MemoryKinds::THREADGROUP.0),
                context,
            );
        }
    };
    fence(b);
    let old = perform(b, call, name, scalar.ty())?;
    fence(b);
    Ok(old.into_iter().take(call.results.len()).collect())
}

/// Gives the old value, unless it is a store.
fn perform(b: &mut Builder, call: &Call, name: &str, ty: Type) -> Result<Option<Value>> {
    let (pointer, int) = (call.typed(0, Type::Pointer)?, ty.as_int());
    let bits = |b: &mut Builder, index| call.typed(index, ty).map(|value| b.bitcast(value, int));
    let old = match name {
        "load" => b.append(Op::Atomic(Atomic::Load), int, &[pointer]),
        "store" => {
            let new = bits(b, 1)?;
            b.effect(Op::Atomic(Atomic::Store), &[pointer, new]);
            return Ok(None);
        }
        "xchg" => {
            let new = bits(b, 1)?;
            b.append(Op::Atomic(Atomic::Exchange), int, &[pointer, new])
        }
        "cmpxchg" => {
            let (place, new) = (call.typed(1, Type::Pointer)?, bits(b, 2)?);
            let expected = b.load(int, place);
            let old = b.append(Op::Atomic(Atomic::CompareExchange), int, &[pointer, new, expected]);
            b.store(place, old);
            old
        }
        _ => {
            let (name, operand) = as_addition(b, name, call.typed(1, ty)?);
            let combine = combination(name, ty, call.is_signed()).ok_or_else(|| call.unknown())?;
            b.append(Op::Atomic(Atomic::Combine(combine)), ty, &[pointer, operand])
        }
    };
    Ok(Some(b.bitcast(old, ty)))
}

/// Turns `sub` into `add` of the negation.
pub fn as_addition<'a>(b: &mut Builder, name: &'a str, operand: Value) -> (&'a str, Value) {
    match name {
        "sub" if b.ty(operand).is_float() => ("add", b.unary(Unary::FNeg, operand)),
        "sub" => ("add", b.mul(operand, u64::MAX)),
        _ => (name, operand),
    }
}
