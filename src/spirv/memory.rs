//! Loads and stores: of an object's elements, and at device addresses.

use super::Emitter;
use super::writer::{Id, PhysicalAccess, Version};
use crate::Feature;
use crate::error::Result;
use crate::intrinsics::Coherence;
use crate::ir::{Inst, Memory, ObjectKind, Type, Value};
use rspirv::spirv::{Capability, Op as Opcode, StorageClass};
use std::mem;

impl Emitter<'_> {
    pub(super) fn emit_load(&mut self, memory: Memory, inst: &Inst) -> Result<Id> {
        let ty = self.w.scalar_type(inst.ty);
        let pointer = self.element_pointer(memory, inst.ty, inst.args[0])?;
        Ok(match memory {
            Memory::Object(_) => self.w.load(ty, pointer),
            Memory::DeviceAddress => self.w.load_physical(ty, pointer, self.physical_access(inst.ty)),
        })
    }

    pub(super) fn emit_store(&mut self, memory: Memory, inst: &Inst) -> Result<()> {
        let element = self.body.accessed_type(inst);
        let pointer = self.element_pointer(memory, element, inst.args[0])?;
        let value = self.value(inst.args[1])?;
        match memory {
            Memory::Object(_) => self.w.store(pointer, value),
            Memory::DeviceAddress => self.w.store_physical(pointer, value, self.physical_access(element)),
        }
        Ok(())
    }

    fn physical_access(&self, element: Type) -> PhysicalAccess {
        let volatile = self.program.coherence != Coherence::None;
        PhysicalAccess { alignment: element.bytes(), volatile }
    }

    /// A pointer to the `element` at `position`: an index into an object, or a device address.
    pub(super) fn element_pointer(&mut self, memory: Memory, element: Type, position: Value) -> Result<Id> {
        let Memory::Object(object) = memory else {
            return self.pointer_from_address(element, position);
        };
        match self.body[object].kind {
            ObjectKind::Buffer { .. } | ObjectKind::Grid => {
                self.pointer_into_buffer(self.program.places.of(object)?, element, position)
            }
            _ => self.pointer_into_object(object, element, position),
        }
    }

    fn pointer_from_address(&mut self, element: Type, address: Value) -> Result<Id> {
        let ty = self.w.scalar_type(element);
        self.require_storage(element);
        self.w.require(Capability::PhysicalStorageBufferAddresses, Feature::DeviceAddress);
        self.w.extension_before(Version::V1_5, "SPV_KHR_physical_storage_buffer");
        let mut address = self.value(address)?;
        if mem::take(&mut self.in_eager_branch) {
            address = self.pad_branch(address);
        }
        let is_two_words = self.target.features.lacks_integer(Type::I64);
        let opcode = if is_two_words { Opcode::Bitcast } else { Opcode::ConvertUToPtr };
        if self.program.coherence == Coherence::None {
            let pointer_type = self.w.pointer_type(StorageClass::PhysicalStorageBuffer, ty);
            return Ok(self.w.compute(opcode, pointer_type, &[address]));
        }
        // Barriers order only coherent memory, and an address has no variable to declare so. A block's member has to do.
        let block = self.w.coherent_block_type(ty);
        let block_pointer_type = self.w.pointer_type(StorageClass::PhysicalStorageBuffer, block);
        let block_pointer = self.w.compute(opcode, block_pointer_type, &[address]);
        let member = self.w.u32(0);
        Ok(self.w.access_chain(StorageClass::PhysicalStorageBuffer, ty, block_pointer, &[member]))
    }

    /// `address` again, after eight instructions that the driver keeps. The branch is then long enough for the driver
    /// to skip it when no lane takes it, as it must when the branch guards against nil.
    fn pad_branch(&mut self, mut address: Id) -> Id {
        // `x ^ (x >> 32)` undoes itself, so an even number of rounds changes nothing.
        const ROUNDS: usize = 4;
        let (ty, half_width) = if self.target.features.lacks_integer(Type::I64) {
            let words = self.two_of(Type::I32);
            let half_word = self.w.u32(Type::I16.bits());
            (words, self.w.constant_composite(words, &[half_word; 2]))
        } else {
            (self.w.scalar_type(Type::I64), self.w.u32(Type::I32.bits()))
        };
        for _ in 0..ROUNDS {
            let high = self.w.compute(Opcode::ShiftRightLogical, ty, &[address, half_width]);
            address = self.w.compute(Opcode::BitwiseXor, ty, &[address, high]);
        }
        address
    }
}
