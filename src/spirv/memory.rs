//! Loads and stores: of an object's elements, and at device addresses.

use super::Emitter;
use super::objects::storage_class;
use super::writer::{Id, V1_5};
use crate::Feature;
use crate::error::Result;
use crate::intrinsics::Coherence;
use crate::ir::{Memory, ObjectKind, Type, Value};
use rspirv::spirv::{Capability, MemoryAccess, Op as Code, StorageClass};

impl Emitter<'_> {
    pub(super) fn element_pointer(&mut self, place: Memory, element: Type, index: Value) -> Result<Id> {
        let ty = self.w.ty(element);
        let Memory::Object(object) = place else {
            self.require_storage(element);
            self.w.require(Capability::PhysicalStorageBufferAddresses, Feature::DeviceAddress);
            self.w.extension_before(V1_5, "SPV_KHR_physical_storage_buffer");
            let (pointer, address) = (self.w.pointer_type(StorageClass::PhysicalStorageBuffer, ty), self.id(index));
            let address = if std::mem::take(&mut self.is_eager) { self.by_detour(address) } else { address };
            return Ok(self.w.compute(Code::ConvertUToPtr, pointer, &[address]));
        };
        let (kind, variable) = (&self.body[object].kind, self.array(object, element)?);
        // Such an access is never run, but drivers and validators may reject it on sight.
        let is_outside = self
            .body
            .as_constant(index)
            .zip(kind.size())
            .is_some_and(|(index, size)| index >= size.div_ceil(element.bytes()).into());
        let index = if is_outside { self.w.u32(0) } else { self.id(index) };
        Ok(match kind {
            ObjectKind::Buffer { .. } => {
                let member = self.w.u32(0);
                self.w.chain(StorageClass::StorageBuffer, ty, &[variable, member, index])
            }
            _ => self.w.chain(storage_class(kind), ty, &[variable, index]),
        })
    }

    /// `address` again, after eight instructions that the driver keeps, so that it skips the branch that guards nil.
    fn by_detour(&mut self, address: Id) -> Id {
        let (long, half) = (self.w.ty(Type::I64), self.w.u32(32));
        (0..4).fold(address, |address, _| {
            let high = self.w.compute(Code::ShiftRightLogical, long, &[address, half]);
            self.w.compute(Code::BitwiseXor, long, &[address, high])
        })
    }

    /// What follows the operands of a load or a store.
    fn access_operands(&self, place: Memory, element: Type) -> Option<[u32; 2]> {
        // Addresses cannot be declared coherent.
        let volatile =
            if self.program.coherence == Coherence::None { MemoryAccess::NONE } else { MemoryAccess::VOLATILE };
        (place == Memory::DeviceAddress).then_some([(MemoryAccess::ALIGNED | volatile).bits(), element.bytes()])
    }

    pub(super) fn read(&mut self, place: Memory, element: Type, index: Value) -> Result<Id> {
        let (ty, pointer, id) = (self.w.ty(element), self.element_pointer(place, element, index)?, self.w.id());
        let access = self.access_operands(place, element);
        self.w.code.put_parts(Code::Load, &[ty, id, pointer], access.as_slice().as_flattened());
        Ok(id)
    }

    pub(super) fn write(&mut self, place: Memory, index: Value, value: Value) -> Result<()> {
        let element = self.body[value].ty;
        let (operands, access) =
            ([self.element_pointer(place, element, index)?, self.id(value)], self.access_operands(place, element));
        self.w.code.put_parts(Code::Store, &operands, access.as_slice().as_flattened());
        Ok(())
    }
}
