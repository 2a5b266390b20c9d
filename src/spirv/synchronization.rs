//! Atomic operations and barriers.

use super::Emitter;
use super::writer::Id;
use crate::Feature;
use crate::error::{Cause, Result};
use crate::ir::{Atomic, BarrierScope, Binary, Inst, Memory, MemoryKinds, ObjectKind, Type};
use rspirv::spirv::{self, Capability, MemorySemantics, Op as Code};

impl Emitter<'_> {
    pub(super) fn update(&mut self, place: Memory, op: Atomic, inst: &Inst) -> Result<Id> {
        let element = self.body.accessed_type(inst);
        let is_shared = self.body.accesses_threadgroup(inst.op);
        if matches!(self.body.accessed(inst.op), Some(ObjectKind::Table { .. })) {
            return Err(Cause::malformed("an atomic operation changes a constant"));
        }
        if element == Type::I64 {
            self.w.require(
                Capability::Int64Atomics,
                if is_shared { Feature::SharedInt64Atomics } else { Feature::BufferInt64Atomics },
            );
        }
        let (ty, pointer, operands) =
            (self.w.ty(element), self.element_pointer(place, element, inst.args[0])?, self.ids(&inst.args[1..]));
        self.atomic(op, ty, pointer, if is_shared { spirv::Scope::Workgroup } else { spirv::Scope::Device }, &operands)
    }

    pub(super) fn atomic(
        &mut self,
        op: Atomic,
        ty: Id,
        pointer: Id,
        scope: spirv::Scope,
        operands: &[Id],
    ) -> Result<Id> {
        let relaxed = self.w.u32(0);
        let mut all = vec![pointer, self.w.u32(scope as u32), relaxed];
        all.extend((op == Atomic::CompareExchange).then_some(relaxed).iter().chain(operands));
        let code = match op {
            Atomic::Store => {
                self.w.code.put(Code::AtomicStore, &all);
                return Ok(0);
            }
            Atomic::Load => Code::AtomicLoad,
            Atomic::Exchange => Code::AtomicExchange,
            Atomic::CompareExchange => Code::AtomicCompareExchange,
            Atomic::Combine(Binary::Add) => Code::AtomicIAdd,
            Atomic::Combine(Binary::And) => Code::AtomicAnd,
            Atomic::Combine(Binary::Or) => Code::AtomicOr,
            Atomic::Combine(Binary::Xor) => Code::AtomicXor,
            Atomic::Combine(Binary::UMin) => Code::AtomicUMin,
            Atomic::Combine(Binary::UMax) => Code::AtomicUMax,
            Atomic::Combine(Binary::SMin) => Code::AtomicSMin,
            Atomic::Combine(Binary::SMax) => Code::AtomicSMax,
            Atomic::Combine(Binary::FAdd) => {
                self.w.require(Capability::AtomicFloat32AddEXT, Feature::BufferFloatAtomicAdd);
                self.w.extension("SPV_EXT_shader_atomic_float_add");
                Code::AtomicFAddEXT
            }
            Atomic::Combine(other) => return Err(Cause::Internal(format!("no atomic form of {other:?}"))),
        };
        Ok(self.w.compute(code, ty, &all))
    }

    pub(super) fn barrier(&mut self, scope: BarrierScope, kinds: MemoryKinds) {
        let has_threadgroups = self.program.stage.has_threadgroups();
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::UNIFORM_MEMORY, kinds.has(MemoryKinds::DEVICE));
        semantics.set(MemorySemantics::IMAGE_MEMORY, kinds.has(MemoryKinds::TEXTURE));
        // On Apple GPUs every barrier orders threadgroup memory, whatever its flags say.
        semantics.set(
            MemorySemantics::WORKGROUP_MEMORY,
            has_threadgroups && (kinds.has(MemoryKinds::THREADGROUP) || scope == BarrierScope::Threadgroup),
        );
        if semantics.is_empty() {
            return;
        }
        let (reach, waits) = match scope {
            BarrierScope::Fence => (spirv::Scope::Device, false),
            BarrierScope::Threadgroup => (spirv::Scope::Workgroup, true),
            BarrierScope::Simd | BarrierScope::SubgroupFence => {
                self.w.capability(Capability::GroupNonUniform);
                (spirv::Scope::Subgroup, scope == BarrierScope::Simd && has_threadgroups)
            }
        };
        let (reach, semantics) =
            (self.w.u32(reach as u32), self.w.u32((semantics | MemorySemantics::ACQUIRE_RELEASE).bits()));
        if waits {
            self.w.code.put(Code::ControlBarrier, &[reach, reach, semantics]);
        } else {
            self.w.code.put(Code::MemoryBarrier, &[reach, semantics]);
        }
    }
}
