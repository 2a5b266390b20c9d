//! Loads and stores: of an object's elements, and at device addresses.

use super::Emitter;
use super::memory_model::Direction;
use super::writer::{Id, TypeId, Version};
use crate::Feature;
use crate::error::Result;
use crate::intrinsics::Coherence;
use crate::ir::{Inst, Memory, ObjectKind, Type, Value, VectorType};
use rspirv::spirv::{Capability, Decoration, Op as Opcode, StorageClass};
use std::mem;

impl Emitter<'_> {
    pub(super) fn emit_load(&mut self, memory: Memory, element: VectorType, inst: &Inst) -> Result<Id> {
        let ty = self.vector_type(element);
        let pointer = self.element_pointer(memory, element, inst.args[0])?;
        let operands = self.memory_operands(memory, element, Direction::Read);
        Ok(self.w.load_with(ty, pointer, operands))
    }

    pub(super) fn emit_store(&mut self, memory: Memory, element: VectorType, inst: &Inst) -> Result<()> {
        let pointer = self.element_pointer(memory, element, inst.args[0])?;
        let component = self.w.scalar_type(element.component);
        let components = self.values(&inst.args[1..])?;
        let value = self.w.vector(component, &components);
        let operands = self.memory_operands(memory, element, Direction::Write);
        self.w.store_with(pointer, value, operands);
        Ok(())
    }

    /// What has to be said of the `memory` at an address. Barriers order only coherent memory.
    fn address_decoration(&self, memory: Memory) -> Option<Decoration> {
        if memory == Memory::ConstantAddress {
            Some(Decoration::NonWritable)
        } else if self.decorated_coherence() != Coherence::None {
            Some(Decoration::Coherent)
        } else {
            None
        }
    }

    /// A pointer to the `element` at `position`: an index into an object, or a device address.
    pub(super) fn element_pointer(&mut self, memory: Memory, element: VectorType, position: Value) -> Result<Id> {
        let Memory::Object(object) = memory else {
            return self.pointer_from_address(memory, element, position);
        };
        match self.body[object].kind {
            ObjectKind::Buffer { .. } | ObjectKind::Grid => {
                self.pointer_into_buffer(self.program.places.of(object)?, element, position)
            }
            _ => self.pointer_into_object(object, element.component, position),
        }
    }

    /// The same, as an element of an array even at an address. A cooperative matrix may start only at such a one.
    pub(super) fn array_element_pointer(&mut self, memory: Memory, element: Type, position: Value) -> Result<Id> {
        if !memory.is_by_address() {
            return self.element_pointer(memory, element.into(), position);
        }
        self.require_storage(element);
        let ty = self.w.scalar_type(element);
        let array = self.w.runtime_array_type(ty, element.bytes());
        let block = self.w.block_type(array);
        let block_pointer = self.convert_address(block, position)?;
        let first = self.w.u32(0);
        Ok(self.w.access_chain(StorageClass::PhysicalStorageBuffer, ty, block_pointer, &[first, first]))
    }

    fn pointer_from_address(&mut self, memory: Memory, element: VectorType, address: Value) -> Result<Id> {
        let ty = self.vector_type(element);
        self.require_storage(element.component);
        let Some(decoration) = self.address_decoration(memory) else {
            return self.convert_address(ty, address);
        };
        // An address has no variable to decorate, so a block's member has to do.
        let block = self.w.decorated_block_type(ty, decoration);
        let block_pointer = self.convert_address(block, address)?;
        let member = self.w.u32(0);
        Ok(self.w.access_chain(StorageClass::PhysicalStorageBuffer, ty, block_pointer, &[member]))
    }

    /// A pointer to the `pointee` at `address`.
    fn convert_address(&mut self, pointee: TypeId, address: Value) -> Result<Id> {
        self.w.require(Capability::PhysicalStorageBufferAddresses, Feature::DeviceAddress);
        self.w.extension_before(Version::V1_5, "SPV_KHR_physical_storage_buffer");
        let mut address = self.value(address)?;
        if mem::take(&mut self.in_eager_branch) {
            address = self.pad_branch(address);
        }
        let is_two_words = self.target.features.lacks_integer(Type::I64);
        let opcode = if is_two_words { Opcode::Bitcast } else { Opcode::ConvertUToPtr };
        let pointer_type = self.w.pointer_type(StorageClass::PhysicalStorageBuffer, pointee);
        Ok(self.w.compute(opcode, pointer_type, &[address]))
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
