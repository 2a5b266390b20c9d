//! Atomic operations and barriers. Metal's atomics are all relaxed, so only barriers order memory.

use super::Emitter;
use super::writer::{Id, Ids, TypeId};
use crate::Feature;
use crate::error::{Cause, Result};
use crate::ir::{Atomic, BarrierScope, Binary, Inst, Memory, MemoryKinds, ObjectKind, Type};
use rspirv::spirv::{Capability, MemorySemantics, Op as Opcode, Scope};
use smallvec::smallvec;

/// What an atomic operation works on.
pub struct AtomicLocation {
    pub pointer: Id,
    pub ty: TypeId,
    /// The invocations that share it.
    pub scope: Scope,
}

impl Emitter<'_> {
    pub(super) fn emit_memory_atomic(&mut self, memory: Memory, op: Atomic, inst: &Inst) -> Result<Option<Id>> {
        if let Some(ObjectKind::Table { .. }) = self.body.accessed(inst.op) {
            return Err(Cause::malformed("an atomic operation changes a constant"));
        }
        let element = self.body.accessed_type(inst);
        let is_shared = self.body.accesses_threadgroup(inst.op);
        if element == Type::I64 {
            let feature = if is_shared { Feature::SharedInt64Atomics } else { Feature::BufferInt64Atomics };
            self.w.require(Capability::Int64Atomics, feature);
        }
        let ty = self.w.scalar_type(element);
        let pointer = self.element_pointer(memory, element.into(), inst.args[0])?;
        let values = self.values(&inst.args[1..])?;
        let scope = if is_shared { Scope::Workgroup } else { Scope::Device };
        self.emit_atomic(op, AtomicLocation { pointer, ty, scope }, &values)
    }

    /// Returns the old value, unless `op` is a store.
    pub(super) fn emit_atomic(&mut self, op: Atomic, location: AtomicLocation, values: &[Id]) -> Result<Option<Id>> {
        let relaxed = self.w.semantics(MemorySemantics::RELAXED);
        let scope = self.w.scope(location.scope);
        let mut operands: Ids = smallvec![location.pointer, scope, relaxed];
        if op == Atomic::CompareExchange {
            // The semantics for when the comparison fails.
            operands.push(relaxed);
        }
        operands.extend_from_slice(values);

        if op == Atomic::Combine(Binary::FAdd) {
            self.w.require(Capability::AtomicFloat32AddEXT, Feature::BufferFloatAtomicAdd);
            self.w.extension("SPV_EXT_shader_atomic_float_add");
        }
        let opcode = atomic_opcode(op)?;
        if op == Atomic::Store {
            self.w.effect(opcode, &operands);
            return Ok(None);
        }
        Ok(Some(self.w.compute(opcode, location.ty, &operands)))
    }

    pub(super) fn emit_barrier(&mut self, scope: BarrierScope, kinds: MemoryKinds) {
        let has_threadgroups = self.program.stage.has_threadgroups();
        // On Apple GPUs every threadgroup barrier orders threadgroup memory, whatever its flags say.
        let orders_threadgroup = kinds.has(MemoryKinds::THREADGROUP) || scope == BarrierScope::Threadgroup;
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::UNIFORM_MEMORY, kinds.has(MemoryKinds::DEVICE));
        semantics.set(MemorySemantics::IMAGE_MEMORY, kinds.has(MemoryKinds::TEXTURE));
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, has_threadgroups && orders_threadgroup);
        if semantics.is_empty() {
            return;
        }
        semantics |= self.barrier_ordering();

        match scope {
            BarrierScope::Fence => self.w.memory_barrier(Scope::Device, semantics),
            BarrierScope::Threadgroup => self.w.control_barrier(Scope::Workgroup, semantics),
            BarrierScope::Simd if has_threadgroups => {
                self.w.capability(Capability::GroupNonUniform);
                self.w.control_barrier(Scope::Subgroup, semantics);
            }
            BarrierScope::Simd | BarrierScope::SubgroupFence => {
                self.w.capability(Capability::GroupNonUniform);
                self.w.memory_barrier(Scope::Subgroup, semantics);
            }
        }
    }
}

fn atomic_opcode(op: Atomic) -> Result<Opcode> {
    use Binary::*;
    Ok(match op {
        Atomic::Load => Opcode::AtomicLoad,
        Atomic::Store => Opcode::AtomicStore,
        Atomic::Exchange => Opcode::AtomicExchange,
        Atomic::CompareExchange => Opcode::AtomicCompareExchange,
        Atomic::Combine(Add) => Opcode::AtomicIAdd,
        Atomic::Combine(And) => Opcode::AtomicAnd,
        Atomic::Combine(Or) => Opcode::AtomicOr,
        Atomic::Combine(Xor) => Opcode::AtomicXor,
        Atomic::Combine(UMin) => Opcode::AtomicUMin,
        Atomic::Combine(UMax) => Opcode::AtomicUMax,
        Atomic::Combine(SMin) => Opcode::AtomicSMin,
        Atomic::Combine(SMax) => Opcode::AtomicSMax,
        Atomic::Combine(FAdd) => Opcode::AtomicFAddEXT,
        Atomic::Combine(
            Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | UMulHigh | FSub | FMul | FDiv | FMin | FMax,
        ) => return Err(Cause::Internal(format!("no atomic form of {op:?}"))),
    })
}
