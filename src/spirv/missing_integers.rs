//! What `legalize_integers` leaves of the types that the device lacks: values on their way between words and a device
//! address, a half or a double.
//!
//! Such an `I64` is written as a vector of two words, and such an `I16` as a word. SPIR-V casts bits between vectors
//! and scalars of one size.

use super::Emitter;
use super::writer::{Id, TypeId};
use crate::error::Result;
use crate::ir::{Cast, Op, Type, Value};
use rspirv::spirv::Op as Opcode;

impl Emitter<'_> {
    /// Whether the cast or the join `value` takes or gives an integer that the device lacks.
    pub(super) fn has_missing_integer(&self, value: Value) -> bool {
        let inst = &self.body[value];
        let features = self.target.features;
        features.lacks_integer(inst.ty) || features.lacks_integer(self.body[inst.args[0]].ty)
    }

    pub(super) fn emit_with_missing_integer(&mut self, value: Value) -> Result<Id> {
        let inst = &self.body[value];
        let args = self.values(&inst.args)?;
        let word = self.w.scalar_type(Type::I32);
        Ok(match (inst.op, self.body[inst.args[0]].ty, inst.ty) {
            (Op::Join, Type::I32, Type::I64) => {
                let words = self.two_of(Type::I32);
                self.w.composite_construct(words, &args)
            }
            (Op::Cast(Cast::Unsigned), Type::I64, Type::I32) => self.w.composite_extract(word, args[0], 0),
            (Op::Cast(Cast::High), Type::I64, Type::I32) => self.w.composite_extract(word, args[0], 1),
            (Op::Cast(Cast::Bits), Type::I64, Type::F64) => {
                let double = self.w.scalar_type(Type::F64);
                self.w.compute(Opcode::Bitcast, double, &args)
            }
            (Op::Cast(Cast::Bits), Type::F64, Type::I64) => {
                let words = self.two_of(Type::I32);
                self.w.compute(Opcode::Bitcast, words, &args)
            }

            (Op::Cast(Cast::Unsigned), Type::I32, Type::I16) | (Op::Cast(Cast::Unsigned), Type::I16, Type::I32) => {
                args[0]
            }
            (Op::Cast(Cast::Bits), Type::I16, Type::F16) => {
                let half = self.w.scalar_type(Type::F16);
                let halves = self.two_of(Type::F16);
                let both = self.w.compute(Opcode::Bitcast, halves, &args);
                self.w.composite_extract(half, both, 0)
            }
            (Op::Cast(Cast::Bits), Type::F16, Type::I16) => {
                let halves = self.two_of(Type::F16);
                let zero = self.w.constant(Type::F16, 0);
                let both = self.w.composite_construct(halves, &[args[0], zero]);
                self.w.compute(Opcode::Bitcast, word, &[both])
            }
            _ => return Err(self.internal_error(value, "was not legalized")),
        })
    }

    /// The vector with two components of type `ty`.
    pub(super) fn two_of(&mut self, ty: Type) -> TypeId {
        let component = self.w.scalar_type(ty);
        self.w.vector_type(component, 2)
    }
}
