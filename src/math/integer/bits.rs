//! Counting and moving bits. Those that take a `width` get the integer zero-extended to 32 or 64 bits.

use crate::ir::{Builder, Type, Unary, Value};

pub fn count_ones(b: &mut Builder, x: Value, _width: u32) -> Value {
    if b.ty(x) == Type::I32 {
        return b.unary(Unary::BitCount, x);
    }
    let [low, high] = b.split_halves(x).map(|half| b.unary(Unary::BitCount, half));
    b.add(low, high)
}

// The searches give -1 for zero, which stays -1 under `| 32`, and loses both a signed maximum and an unsigned minimum.

pub fn leading_zeros(b: &mut Builder, x: Value, width: u32) -> Value {
    let highest = if b.ty(x) == Type::I32 {
        b.unary(Unary::FindMsb, x)
    } else {
        let [low, high] = b.split_halves(x).map(|half| b.unary(Unary::FindMsb, half));
        b.smax(low, high | 32)
    };
    b.eval((width - 1) - highest)
}

pub fn trailing_zeros(b: &mut Builder, x: Value, width: u32) -> Value {
    let lowest = if b.ty(x) == Type::I32 {
        b.unary(Unary::FindLsb, x)
    } else {
        let [low, high] = b.split_halves(x).map(|half| b.unary(Unary::FindLsb, half));
        b.umin(low, high | 32)
    };
    b.umin(lowest, width)
}

pub fn reverse(b: &mut Builder, x: Value, width: u32) -> Value {
    let reversed = if b.ty(x) == Type::I32 {
        b.unary(Unary::BitReverse, x)
    } else {
        let [low, high] = b.split_halves(x).map(|half| b.unary(Unary::BitReverse, half));
        b.join(high, low)
    };
    b.lshr(reversed, b.ty(x).bits() - width)
}

pub fn swap_bytes(b: &mut Builder, x: Value) -> Value {
    match b.ty(x) {
        Type::I8 => x,
        Type::I16 => b.eval((x << 8) | (x >> 8)),
        Type::I32 => b.eval((x << 24) | ((x & 0xff00) << 8) | ((x >> 8) & 0xff00) | (x >> 24)),
        _ => {
            let [low, high] = b.split_halves(x).map(|half| swap_bytes(b, half));
            b.join(high, low)
        }
    }
}

pub fn funnel_left(b: &mut Builder, high: Value, low: Value, count: Value) -> Value {
    let count = b.and(count, b.ty(high).bits() - 1);
    b.funnel_left(high, low, count)
}

pub fn funnel_right(b: &mut Builder, high: Value, low: Value, count: Value) -> Value {
    let last = b.ty(high).bits() - 1;
    let count = b.and(count, last);
    b.eval((low >> count) | (high << 1 << (count ^ last)))
}

/// For a field of `count` bits at `offset` in an integer of type `ty`: the offset and the bits to spare beside the
/// field, as valid shifts, and whether the field is empty.
fn field(b: &mut Builder, ty: Type, offset: Value, count: Value) -> [Value; 3] {
    let (spare, empty) = (b.eval(ty.bits() - count), b.eq(count, 0));
    let [offset, spare] = [offset, spare].map(|shift| {
        let shift = b.and(shift, ty.bits() - 1);
        b.resize_unsigned(shift, ty)
    });
    [offset, spare, empty]
}

pub fn extract(b: &mut Builder, [x, offset, count]: [Value; 3], signed: bool) -> Value {
    let [offset, spare, empty] = field(b, b.ty(x), offset, count);
    let raised = b.eval(x >> offset << spare);
    let extracted = if signed { b.ashr(raised, spare) } else { b.lshr(raised, spare) };
    b.except(extracted, empty, 0)
}

pub fn insert(b: &mut Builder, [base, bits, offset, count]: [Value; 4]) -> Value {
    let [offset, spare, empty] = field(b, b.ty(base), offset, count);
    let all = b.like(base, u64::MAX);
    let mask = b.except(all >> spare << offset, empty, 0);
    b.eval(base ^ ((base ^ (bits << offset)) & mask))
}
