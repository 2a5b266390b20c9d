//! Counting and moving bits.
//!
//! Vulkan counts, searches and reverses only 32 bits. So the functions for those take an integer of `width` bits that
//! is zero-extended to `I32` or `I64`, and work on the latter by halves.

use super::right_shift;
use crate::ir::{Builder, Signedness, Type, Unary, Value};

/// The position of the first bit of a 64-bit integer's upper half.
const UPPER_HALF: u32 = 32;

/// `op` of the lower and of the upper half.
fn of_halves(b: &mut Builder, op: Unary, x: Value) -> [Value; 2] {
    b.split_halves(x).map(|half| b.unary(op, half))
}

pub fn count_ones(b: &mut Builder, x: Value, _width: u32) -> Value {
    if b.ty(x) == Type::I32 {
        return b.unary(Unary::BitCount, x);
    }
    let [low, high] = of_halves(b, Unary::BitCount, x);
    b.add(low, high)
}

// A search gives -1 for zero. That stays -1 under `| UPPER_HALF`, and loses a signed maximum and an unsigned minimum.

pub fn leading_zeros(b: &mut Builder, x: Value, width: u32) -> Value {
    let highest = if b.ty(x) == Type::I32 {
        b.unary(Unary::FindMsb, x)
    } else {
        let [low, high] = of_halves(b, Unary::FindMsb, x);
        b.smax(low, high | UPPER_HALF)
    };
    b.eval((width - 1) - highest)
}

pub fn trailing_zeros(b: &mut Builder, x: Value, width: u32) -> Value {
    let lowest = if b.ty(x) == Type::I32 {
        b.unary(Unary::FindLsb, x)
    } else {
        let [low, high] = of_halves(b, Unary::FindLsb, x);
        b.umin(low, high | UPPER_HALF)
    };
    b.umin(lowest, width)
}

pub fn reverse(b: &mut Builder, x: Value, width: u32) -> Value {
    let reversed = if b.ty(x) == Type::I32 {
        b.unary(Unary::BitReverse, x)
    } else {
        let [low, high] = of_halves(b, Unary::BitReverse, x);
        b.join(high, low)
    };
    b.lshr(reversed, b.ty(x).bits() - width)
}

pub fn swap_bytes(b: &mut Builder, x: Value) -> Value {
    const SECOND_BYTE: u32 = 0xff00;
    match b.ty(x) {
        Type::I8 => x,
        Type::I16 => b.eval((x << 8) | (x >> 8)),
        Type::I32 => b.eval((x << 24) | ((x & SECOND_BYTE) << 8) | ((x >> 8) & SECOND_BYTE) | (x >> 24)),
        _ => {
            let [low, high] = b.split_halves(x).map(|half| swap_bytes(b, half));
            b.join(high, low)
        }
    }
}

pub fn rotate_left(b: &mut Builder, x: Value, count: Value) -> Value {
    funnel_left(b, x, x, count)
}

/// The upper word of `high:low` shifted left by `count` modulo the width of a word.
pub fn funnel_left(b: &mut Builder, high: Value, low: Value, count: Value) -> Value {
    let count = b.and(count, b.ty(high).bits() - 1);
    funnel_left_in_range(b, high, low, count)
}

/// The same, for a `count` below the width.
pub fn funnel_left_in_range(b: &mut Builder, high: Value, low: Value, count: Value) -> Value {
    let width = b.ty(high).bits();
    match b.as_constant(count) {
        Some(0) => high,
        Some(_) => b.eval((high << count) | (low >> (width - count))),
        // In two steps, because a shift by the whole width is undefined.
        None => b.eval((high << count) | (low >> 1 >> (count ^ (width - 1)))),
    }
}

/// The lower word of `high:low` shifted right by `count` modulo the width of a word.
pub fn funnel_right(b: &mut Builder, high: Value, low: Value, count: Value) -> Value {
    let width = b.ty(high).bits();
    let count = b.and(count, width - 1);
    b.eval((low >> count) | (high << 1 << (count ^ (width - 1))))
}

/// Where a field lies in an integer, as shifts that are always valid.
struct BitField {
    offset: Value,
    /// The bits of the integer that are not in the field. It is wrong for an empty field.
    spare: Value,
    is_empty: Value,
}

impl BitField {
    /// `count` bits at `offset`, both `I32`, in an integer of type `ty`.
    fn new(b: &mut Builder, ty: Type, offset: Value, count: Value) -> Self {
        let spare = b.eval(ty.bits() - count);
        let is_empty = b.eq(count, 0);
        let offset = valid_shift(b, offset, ty);
        let spare = valid_shift(b, spare, ty);
        Self { offset, spare, is_empty }
    }
}

fn valid_shift(b: &mut Builder, count: Value, ty: Type) -> Value {
    let in_range = b.and(count, ty.bits() - 1);
    b.resize_unsigned(in_range, ty)
}

/// The `count` bits of `x` from `offset` on, extended.
pub fn extract(b: &mut Builder, x: Value, offset: Value, count: Value, signedness: Signedness) -> Value {
    let field = BitField::new(b, b.ty(x), offset, count);
    let at_top = b.eval(x >> field.offset << field.spare);
    let extended = b.binary(right_shift(signedness), at_top, field.spare);
    b.replace_if(extended, field.is_empty, 0)
}

/// `base`, with its `count` bits from `offset` on replaced by the lowest of `bits`.
pub fn insert(b: &mut Builder, base: Value, bits: Value, offset: Value, count: Value) -> Value {
    let field = BitField::new(b, b.ty(base), offset, count);
    let all_ones = b.value_like(base, u64::MAX);
    let mask = b.replace_if(all_ones >> field.spare << field.offset, field.is_empty, 0);
    let changes = b.eval((base ^ (bits << field.offset)) & mask);
    b.xor(base, changes)
}
