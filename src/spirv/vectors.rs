//! Operations on vectors. Their operands arrive as components, and the driver removes the needless copies.

use super::Emitter;
use super::arithmetic::binary_form;
use super::writer::{Id, Ids, TypeId};
use crate::error::Result;
use crate::ir::{Inst, Type, Vector, VectorType};
use rspirv::spirv::Decoration;

impl Emitter<'_> {
    pub(super) fn emit_vector(&mut self, op: Vector, inst: &Inst) -> Result<Option<Id>> {
        let form = match op {
            Vector::Load(memory, ty) => return self.emit_load(memory, ty, inst).map(Some),
            Vector::Store(memory, ty) => return self.emit_store(memory, ty, inst).map(|()| None),
            Vector::Binary(binary) => binary_form(binary, Type::F16),
            Vector::Fma => self.fma_form(Type::F16, inst),
        };
        let ty = self.vector_type(op.ty());
        let components = self.values(&inst.args)?;
        let mut operands = Ids::new();
        for operand in components.chunks(op.ty().length.into()) {
            operands.push(self.w.composite_construct(ty, operand));
        }
        let result = self.write_form(form, ty, &operands);
        if !inst.fast {
            self.w.decorate(result, Decoration::NoContraction);
        }
        Ok(Some(result))
    }

    pub(super) fn vector_type(&mut self, ty: VectorType) -> TypeId {
        let component = self.w.scalar_type(ty.component);
        self.w.vector_type(component, ty.length.into())
    }
}
