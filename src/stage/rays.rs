//! Acceleration structures and function tables, which Metal binds among the buffers.
//!
//! Each may be nil, the same as another or passed by address, as a buffer may. A table is a buffer outright.

use super::Wrapper;
use super::resources::ResourceClass;
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::error::Result;
use crate::ir::{ObjectKind, Value, Values};
use crate::{FunctionTable, Stage};

impl Wrapper<'_, '_> {
    /// The acceleration structure that is bound by descriptor at `[[buffer(index)]]`.
    pub(super) fn bound_structure(&mut self, name: &str, index: u32) -> Value {
        let b = &mut self.importer.b;
        let structures = &mut self.importer.context.rays.structures;
        for &known in structures.iter() {
            if matches!(b[known].kind, ObjectKind::AccelerationStructure { index: other } if other == index) {
                return b.address(known);
            }
        }
        let object = b.add_object(name, ObjectKind::AccelerationStructure { index });
        structures.push(object);
        b.address(object)
    }

    /// A table of functions of the kind `holds`, or an array of them.
    pub(super) fn function_table(&mut self, slot: &Slot, holds: Stage, ty: LlvmType) -> Result<Values> {
        let pointers = self.resource(slot, ResourceClass::FunctionTable, ty)?;
        let first = self.number(slot, "air.location_index", 0)?;
        let count = self.number(slot, "air.location_index", 1).unwrap_or(1);
        for index in first..first + count {
            self.interface.function_tables.push(FunctionTable { index, name: slot.name().into(), holds });
        }
        Ok(pointers)
    }
}
