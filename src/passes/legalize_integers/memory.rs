//! Accesses to memory without 64-bit integers: an element of that type becomes two, and a device address is joined from
//! its words right ahead of each access.

use super::casts::pack;
use super::pair::Pair;
use super::{Legalizer, Lowered, no_form};
use crate::Feature;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Inst, Memory, Op, Type, Value};

impl Legalizer {
    /// `inst` is a load, a store or an atomic operation.
    pub(super) fn access(&self, b: &mut Builder, memory: Memory, inst: &Inst) -> Result<Lowered> {
        let element = b.accessed_type(inst);
        if !self.lacks(element) {
            let mut args = inst.args.clone();
            let address = self.words(b, args[0]);
            args[0] = pack(b, address, Type::I64);
            return Ok(Lowered::Other(b.append(inst.op, inst.ty, &args)));
        }
        match inst.op {
            _ if element != Type::I64 => Err(no_form(inst.op)),
            Op::LoadElement(_) => {
                let positions = self.word_positions(b, memory, inst.args[0]);
                Ok(Lowered::Integer(positions.map(|position| b.append(inst.op, Type::I32, &[position]))))
            }
            Op::StoreElement(_) => {
                let words = self.words(b, inst.args[1]);
                let positions = self.word_positions(b, memory, inst.args[0]);
                b.effect(inst.op, &[positions.low, words.low]);
                b.effect(inst.op, &[positions.high, words.high]);
                Ok(Lowered::Nothing)
            }
            _ => {
                let is_shared = b.accesses_threadgroup(inst.op);
                let atomics = if is_shared { Feature::SharedInt64Atomics } else { Feature::BufferInt64Atomics };
                Err(Cause::MissingFeature(if self.features.contains(atomics) { Feature::Int64 } else { atomics }))
            }
        }
    }

    /// The indices or the addresses of the two words in the 64-bit element at `position`.
    fn word_positions(&self, b: &mut Builder, memory: Memory, position: Value) -> Pair {
        if memory.is_by_address() {
            let first = self.words(b, position);
            let word_size = Pair::constant(b, Type::I32.bytes().into());
            let second = first.add(b, word_size);
            return Pair { low: pack(b, first, Type::I64), high: pack(b, second, Type::I64) };
        }
        let low = b.shl(position, 1);
        Pair { low, high: b.add(low, 1) }
    }
}
