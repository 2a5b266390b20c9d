//! Lowers SIMD operations to accesses of threadgroup memory, where each thread has one word as its *mailbox*.
//!
//! The active lanes post their operands, read those of the others, and clear their mailboxes again. So an inactive lane
//! reads as zero, which is what a shuffle must give. A reduction posts its operand xor the identity, so that zero stands
//! for that.

use crate::error::{Cause, Result};
use crate::ir::{Binary, Builder, Memory, ObjectKind, Op, Simd, Type, Value};

pub struct Mailboxes {
    words: Memory,
    simd_width: u32,
    /// The index of this thread's mailbox, and that of lane 0 of its SIMD-group.
    own: Value,
    first: Value,
    lane: Value,
}

impl Mailboxes {
    /// Every thread must run this, with its `index` in the threadgroup.
    pub fn declare(b: &mut Builder, size: u32, index: Value, simd_width: u32) -> Self {
        let words = Memory::Object(b.add_object("", ObjectKind::Threadgroup { size }));
        let lane = b.urem(index, simd_width);
        let first = b.and(index, !(simd_width - 1));
        let mailboxes = Self { words, simd_width, own: index, first, lane };
        mailboxes.clear(b);
        mailboxes
    }

    /// The operands must be no wider than a word.
    pub fn lower(&self, b: &mut Builder, op: Simd, args: &[Value]) -> Result<Value> {
        Ok(match op {
            Simd::Shuffle => self.shuffle(b, args[0], args[1]),
            Simd::Rotate => {
                let source = b.add(self.lane, args[1]);
                self.shuffle(b, args[0], source)
            }
            Simd::ShuffleRelative(relation) => {
                let source = b.binary(relation.operator(), self.lane, args[1]);
                self.shuffle(b, args[0], source)
            }
            Simd::Permute { keep, flip, .. } => {
                let kept = b.and(self.lane, u32::from(keep));
                let source = b.xor(kept, u32::from(flip));
                self.shuffle(b, args[0], source)
            }
            Simd::Reduce(combine) => self.reduce(b, combine, args[0]),
            Simd::ExclusiveScan(combine) => self.combine_below(b, combine, args[0], self.lane),
            Simd::Ballot => {
                let vote = b.resize_unsigned(args[0], Type::I32);
                let bit = b.shl(vote, self.lane);
                self.reduce(b, Binary::Or, bit)
            }
            Simd::Lane | Simd::Group | Simd::MatrixElement => {
                return Err(Cause::Internal(format!("{op:?} is no exchange between lanes")));
            }
        })
    }

    /// `x` as lane `source` has it, wrapping around.
    fn shuffle(&self, b: &mut Builder, x: Value, source: Value) -> Value {
        let word = b.bitcast(x, Type::I32);
        let source = b.urem(source, self.simd_width);
        let moved = self.exchange(b, word, |b| self.read(b, source));
        b.bitcast(moved, b.ty(x))
    }

    fn reduce(&self, b: &mut Builder, combine: Binary, x: Value) -> Value {
        let end = b.u32(self.simd_width);
        self.combine_below(b, combine, x, end)
    }

    /// Combines `x` of the lanes below `end`.
    fn combine_below(&self, b: &mut Builder, combine: Binary, x: Value, end: Value) -> Value {
        let ty = b.ty(x);
        let identity = b.identity(combine, ty);
        let identity_bits = b.bitcast(identity, Type::I32);
        let bits = b.bitcast(x, Type::I32);
        let word = b.xor(bits, identity_bits);
        self.exchange(b, word, |b| {
            let mut total = None;
            for lane in 0..self.simd_width {
                let lane = b.u32(lane);
                let posted = self.read(b, lane);
                let counts = b.ult(lane, end);
                let word = b.select(counts, posted, 0);
                let bits = b.xor(word, identity_bits);
                let term = b.bitcast(bits, ty);
                total = Some(total.map_or(term, |total| b.binary(combine, total, term)));
            }
            total.unwrap_or(identity)
        })
    }

    /// Gives what `collect` makes of the mailboxes while they hold each active lane's `word`.
    fn exchange(&self, b: &mut Builder, word: Value, collect: impl FnOnce(&mut Builder) -> Value) -> Value {
        b.effect(Op::StoreElement(self.words), &[self.own, word]);
        b.threadgroup_barrier();
        let result = collect(b);
        b.threadgroup_barrier();
        self.clear(b);
        result
    }

    fn read(&self, b: &mut Builder, lane: Value) -> Value {
        let index = b.add(self.first, lane);
        b.append(Op::LoadElement(self.words), Type::I32, &[index])
    }

    fn clear(&self, b: &mut Builder) {
        let zero = b.u32(0);
        b.effect(Op::StoreElement(self.words), &[self.own, zero]);
    }
}
