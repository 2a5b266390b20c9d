//! Arithmetic on 64-bit integers, each held in two words.

use super::no_form;
use crate::error::Result;
use crate::ir::{Binary, Builder, Compare, Op, Type, Unary, Value, Variable};

/// The number of a word's top bit, and the mask of a shift within a word.
const TOP_BIT: u32 = u32::BITS - 1;

/// A 64-bit integer as two `I32`.
#[derive(Clone, Copy)]
pub struct Pair {
    pub low: Value,
    pub high: Value,
}

impl Pair {
    pub fn constant(b: &mut Builder, bits: u64) -> Self {
        Self { low: b.u32(bits as u32), high: b.u32((bits >> u32::BITS) as u32) }
    }

    pub fn zero_extended(b: &mut Builder, low: Value) -> Self {
        Self { low, high: b.u32(0) }
    }

    pub fn sign_extended(b: &mut Builder, low: Value) -> Self {
        Self { low, high: b.ashr(low, TOP_BIT) }
    }

    pub fn select(b: &mut Builder, condition: Value, then: Self, otherwise: Self) -> Self {
        Self { low: b.select(condition, then.low, otherwise.low), high: b.select(condition, then.high, otherwise.high) }
    }

    pub fn as_constant(self, b: &Builder) -> Option<u64> {
        Some(b.as_constant(self.low)? | b.as_constant(self.high)? << u32::BITS)
    }

    pub fn map(self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self { low: change(self.low), high: change(self.high) }
    }

    pub fn binary(self, b: &mut Builder, op: Binary, y: Self) -> Result<Self> {
        use Binary::*;
        Ok(match op {
            Add => self.add(b, y),
            Sub => self.sub(b, y),
            Mul => self.mul(b, y),
            // These give two results at once, which the caller shares.
            UDiv | URem | SDiv | SRem => return Err(no_form(Op::Binary(op))),
            And | Or | Xor => self.bitwise(b, op, y),
            Shl => self.shl(b, y.low),
            LShr | AShr => self.shift_right(b, op, y.low),
            UMin | UMax | SMin | SMax => {
                let order = if matches!(op, UMin | UMax) { Compare::ULt } else { Compare::SLt };
                let keeps_own =
                    if matches!(op, UMin | SMin) { self.compare(b, order, y) } else { y.compare(b, order, self) };
                Self::select(b, keeps_own, self, y)
            }
            UMulHigh | FAdd | FSub | FMul | FDiv | FMin | FMax => return Err(no_form(Op::Binary(op))),
        })
    }

    pub fn bitwise(self, b: &mut Builder, op: Binary, y: Self) -> Self {
        Self { low: b.binary(op, self.low, y.low), high: b.binary(op, self.high, y.high) }
    }

    pub fn add(self, b: &mut Builder, y: Self) -> Self {
        let low = b.add(self.low, y.low);
        let has_wrapped = b.ult(low, self.low);
        let carry = b.resize_unsigned(has_wrapped, Type::I32);
        let high = b.add(self.high, y.high);
        Self { low, high: b.add(high, carry) }
    }

    pub fn sub(self, b: &mut Builder, y: Self) -> Self {
        let low = b.sub(self.low, y.low);
        let has_wrapped = b.ult(self.low, y.low);
        let borrow = b.resize_unsigned(has_wrapped, Type::I32);
        let high = b.sub(self.high, y.high);
        Self { low, high: b.sub(high, borrow) }
    }

    fn mul(self, b: &mut Builder, y: Self) -> Self {
        if let Some(factor) = y.as_constant(b)
            && factor.is_power_of_two()
        {
            let count = b.u32(factor.ilog2());
            return self.shl(b, count);
        }
        let low = b.mul(self.low, y.low);
        let carried = b.binary(Binary::UMulHigh, self.low, y.low);
        let low_by_high = b.mul(self.low, y.high);
        let high_by_low = b.mul(self.high, y.low);
        let crossed = b.add(low_by_high, high_by_low);
        Self { low, high: b.add(carried, crossed) }
    }

    pub fn is_negative(self, b: &mut Builder) -> Value {
        b.slt(self.high, 0)
    }

    pub fn negate_if(self, b: &mut Builder, condition: Value) -> Self {
        let negated = Self::constant(b, 0).sub(b, self);
        Self::select(b, condition, negated, self)
    }

    /// `count` is an `I32`, and is taken modulo 64.
    pub fn shl(self, b: &mut Builder, count: Value) -> Self {
        let shift = Shift::new(b, count);
        let low = b.shl(self.low, shift.bits);
        let kept = b.shl(self.high, shift.bits);
        let crossing = shift.crossing_bits(b, Binary::LShr, self.low);
        let by_bits = Self { low, high: b.or(kept, crossing) };
        let by_word_too = Self { low: b.u32(0), high: low };
        Self::select(b, shift.has_word, by_word_too, by_bits)
    }

    /// `op` is `LShr` or `AShr`. `count` is an `I32`, and is taken modulo 64.
    pub fn shift_right(self, b: &mut Builder, op: Binary, count: Value) -> Self {
        let shift = Shift::new(b, count);
        let high = b.binary(op, self.high, shift.bits);
        let kept = b.lshr(self.low, shift.bits);
        let crossing = shift.crossing_bits(b, Binary::Shl, self.high);
        let by_bits = Self { low: b.or(kept, crossing), high };
        let by_word_too = if op == Binary::AShr { Self::sign_extended(b, high) } else { Self::zero_extended(b, high) };
        Self::select(b, shift.has_word, by_word_too, by_bits)
    }

    /// `op` is a test of integers.
    pub fn compare(self, b: &mut Builder, op: Compare, y: Self) -> Value {
        let low_op = match op {
            Compare::SLt => Compare::ULt,
            Compare::SLe => Compare::ULe,
            other => other,
        };
        let by_low = b.compare(low_op, self.low, y.low);
        let by_high = b.compare(op, self.high, y.high);
        match op {
            Compare::Eq => b.and(by_low, by_high),
            Compare::Ne => b.or(by_low, by_high),
            _ => {
                let is_tie = b.eq(self.high, y.high);
                b.select(is_tie, by_low, by_high)
            }
        }
    }

    /// How many of its bits are left without the leading zeros, as an `I32`.
    pub fn bit_length(self, b: &mut Builder) -> Value {
        // The search gives -1 for zero.
        let low_top = b.unary(Unary::FindMsb, self.low);
        let high_top = b.unary(Unary::FindMsb, self.high);
        let high_top = b.add(high_top, u32::BITS);
        let is_short = b.eq(self.high, 0);
        let top = b.select(is_short, low_top, high_top);
        b.add(top, 1)
    }
}

/// A shift of a pair: by less than a word, and then perhaps by a whole one.
struct Shift {
    bits: Value,
    has_word: Value,
}

impl Shift {
    fn new(b: &mut Builder, count: Value) -> Self {
        let bits = b.and(count, TOP_BIT);
        let word = b.and(count, u32::BITS);
        Self { bits, has_word: b.ne(word, 0) }
    }

    /// The bits that leave `word` for the other one, in their places there. `opposite` shifts the other way.
    fn crossing_bits(&self, b: &mut Builder, opposite: Binary, word: Value) -> Value {
        match b.as_constant(self.bits) {
            Some(0) => b.u32(0),
            Some(bits) => b.binary(opposite, word, u32::BITS - bits as u32),
            None => {
                // It takes two steps, since a shift by 32 is undefined.
                let by_one = b.binary(opposite, word, 1);
                let rest = b.xor(self.bits, TOP_BIT);
                b.binary(opposite, by_one, rest)
            }
        }
    }
}

/// Carries a [`Pair`] around a loop.
#[derive(Clone, Copy)]
pub struct PairVariable {
    low: Variable,
    high: Variable,
}

impl PairVariable {
    pub fn new(b: &mut Builder, start: Pair) -> Self {
        Self { low: b.variable_from(start.low), high: b.variable_from(start.high) }
    }

    pub fn get(self, b: &mut Builder) -> Pair {
        Pair { low: b.get(self.low), high: b.get(self.high) }
    }

    pub fn set(self, b: &mut Builder, value: Pair) {
        b.set(self.low, value.low);
        b.set(self.high, value.high);
    }
}
