//! Operations among the invocations of a subgroup.

use super::Emitter;
use super::writer::{Id, TypeId};
use crate::Feature;
use crate::error::{Cause, Result};
use crate::ir::{Binary, Inst, Relation, Subgroup, Type};
use rspirv::spirv::{Capability, GroupOperation, Op as Opcode};

impl Emitter<'_> {
    pub(super) fn emit_subgroup(&mut self, op: Subgroup, inst: &Inst) -> Result<Id> {
        let args = self.values(&inst.args)?;
        let ty = self.w.scalar_type(self.body[inst.args[0]].ty);
        if inst.ty == Type::I64 {
            self.w.require_feature(Feature::SubgroupExtendedTypes);
        }
        Ok(match op {
            Subgroup::Shuffle => {
                self.w.require(Capability::GroupNonUniformShuffle, Feature::SubgroupShuffle);
                self.w.subgroup_instruction(Opcode::GroupNonUniformShuffle, ty, &args)
            }
            Subgroup::ShuffleRelative(Relation::Xor) => {
                self.w.require(Capability::GroupNonUniformShuffle, Feature::SubgroupShuffle);
                self.w.subgroup_instruction(Opcode::GroupNonUniformShuffleXor, ty, &args)
            }
            Subgroup::ShuffleRelative(Relation::Down) => {
                self.w.require(Capability::GroupNonUniformShuffleRelative, Feature::SubgroupShuffleRelative);
                self.w.subgroup_instruction(Opcode::GroupNonUniformShuffleDown, ty, &args)
            }
            Subgroup::ShuffleRelative(Relation::Up) => {
                self.w.require(Capability::GroupNonUniformShuffleRelative, Feature::SubgroupShuffleRelative);
                self.w.subgroup_instruction(Opcode::GroupNonUniformShuffleUp, ty, &args)
            }
            Subgroup::Any => {
                self.w.require(Capability::GroupNonUniformVote, Feature::SubgroupVote);
                self.w.subgroup_instruction(Opcode::GroupNonUniformAny, ty, &args)
            }
            Subgroup::QuadSwap(flip) => {
                // Flipping bits 01, 10 and 11 is SPIR-V's direction 0 (horizontal), 1 (vertical) and 2 (diagonal).
                let direction = self.w.u32(u32::from(flip) - 1);
                self.w.require(Capability::GroupNonUniformQuad, Feature::SubgroupQuad);
                self.w.subgroup_instruction(Opcode::GroupNonUniformQuadSwap, ty, &[args[0], direction])
            }
            Subgroup::Ballot => {
                let word = self.w.scalar_type(Type::I32);
                let mask = self.w.vector_type(word, Subgroup::BALLOT_WORDS);
                self.w.require(Capability::GroupNonUniformBallot, Feature::SubgroupBallot);
                self.w.subgroup_instruction(Opcode::GroupNonUniformBallot, mask, &args)
            }
            Subgroup::Reduce(combine) => self.emit_group_arithmetic(combine, GroupOperation::Reduce, ty, args[0])?,
            Subgroup::ClusteredReduce(combine, size) => {
                let size = self.w.u32(size.into());
                self.w.require(Capability::GroupNonUniformClustered, Feature::SubgroupClustered);
                self.w.clustered_reduction(arithmetic_opcode(combine)?, ty, args[0], size)
            }
            Subgroup::ExclusiveScan(combine) => {
                self.emit_group_arithmetic(combine, GroupOperation::ExclusiveScan, ty, args[0])?
            }
        })
    }

    fn emit_group_arithmetic(&mut self, combine: Binary, operation: GroupOperation, ty: TypeId, x: Id) -> Result<Id> {
        let opcode = arithmetic_opcode(combine)?;
        self.w.require(Capability::GroupNonUniformArithmetic, Feature::SubgroupArithmetic);
        Ok(self.w.subgroup_arithmetic(opcode, ty, operation, x))
    }
}

fn arithmetic_opcode(op: Binary) -> Result<Opcode> {
    use Binary::*;
    Ok(match op {
        Add => Opcode::GroupNonUniformIAdd,
        Mul => Opcode::GroupNonUniformIMul,
        And => Opcode::GroupNonUniformBitwiseAnd,
        Or => Opcode::GroupNonUniformBitwiseOr,
        Xor => Opcode::GroupNonUniformBitwiseXor,
        UMin => Opcode::GroupNonUniformUMin,
        UMax => Opcode::GroupNonUniformUMax,
        SMin => Opcode::GroupNonUniformSMin,
        SMax => Opcode::GroupNonUniformSMax,
        FAdd => Opcode::GroupNonUniformFAdd,
        FMul => Opcode::GroupNonUniformFMul,
        FMin => Opcode::GroupNonUniformFMin,
        FMax => Opcode::GroupNonUniformFMax,
        Sub | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | UMulHigh | FSub | FDiv => {
            return Err(Cause::Internal(format!("no subgroup form of {op:?}")));
        }
    })
}
