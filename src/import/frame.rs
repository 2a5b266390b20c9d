//! The values of one inlined call, and how instructions get at their operands.
//!
//! The number of an LLVM value goes in, and the IR values of its scalars come out: one for a number or a pointer, and
//! one for each element or member of a vector or an aggregate. Constants are built when they are asked for.

use super::operators::sign_extend;
use super::{Importer, mistyped, undefined};
use crate::bitcode::{FunctionBody, Type as LlvmType, ValueId};
use crate::error::{Cause, Result};
use crate::ir::{Scalar, Type, Value, Values, copy_values};
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;

/// One inlined call. The default frame has no local values, and serves for the module's own constants.
#[derive(Default)]
pub(super) struct Frame {
    pub body: Rc<FunctionBody>,
    /// For each local value, where its scalars are in `scalars`, once it is defined.
    definitions: Vec<Option<Range<u32>>>,
    scalars: Vec<Value>,
}

impl Frame {
    pub fn new(body: Rc<FunctionBody>, arguments: &[Values]) -> Self {
        let definitions = vec![None; body.value_types.len()];
        let scalars = Vec::with_capacity(definitions.len());
        let mut frame = Self { body, definitions, scalars };
        for (parameter, argument) in arguments.iter().enumerate() {
            frame.define(parameter, argument);
        }
        frame
    }

    pub fn define(&mut self, local: usize, scalars: &[Value]) {
        let start = self.scalars.len() as u32;
        match *scalars {
            // A call of `memcpy` would be slow for the one scalar of most values.
            [scalar] => self.scalars.push(scalar),
            _ => self.scalars.extend_from_slice(scalars),
        }
        self.definitions[local] = Some(start..self.scalars.len() as u32);
    }

    fn get(&self, local: usize) -> Option<&[Value]> {
        let range = self.definitions.get(local)?.as_ref()?;
        Some(&self.scalars[range.start as usize..range.end as usize])
    }
}

impl Importer<'_> {
    /// The type of each scalar that a value of type `ty` is split into.
    pub fn scalars_of(&self, ty: LlvmType) -> Result<SmallVec<[Scalar; 8]>> {
        let mut scalars = SmallVec::new();
        self.module.types.for_each_scalar(ty, 0, &mut |ty, _offset| {
            scalars.push(ty.scalar()?);
            Ok(())
        })?;
        Ok(scalars)
    }

    /// The scalars of a value of type `ty` whose bits are all zero.
    pub fn zeros(&mut self, ty: LlvmType) -> Result<Values> {
        let scalars = self.scalars_of(ty)?;
        Ok(scalars.iter().map(|scalar| self.b.constant(scalar.ty(), 0)).collect())
    }

    /// Whether `values` are as many as `scalars`, and each has the type that holds its scalar.
    pub fn have_types(&self, values: &[Value], scalars: &[Scalar]) -> bool {
        let types = values.iter().map(|&value| self.b.ty(value));
        types.eq(scalars.iter().map(|scalar| scalar.ty()))
    }

    #[inline(always)]
    pub(super) fn type_of(&self, frame: &Frame, id: ValueId) -> Result<LlvmType> {
        match self.module.local_index(id) {
            Some(local) => frame.body.value_types.get(local).copied().ok_or_else(undefined),
            None => Ok(self.module.constants[id as usize].ty),
        }
    }

    /// The scalars of operand `id`.
    #[inline(always)]
    pub(super) fn operand(&mut self, frame: &Frame, id: ValueId) -> Result<Values> {
        if let Some(local) = self.module.local_index(id)
            && let Some(scalars) = frame.get(local)
        {
            return Ok(copy_values(scalars));
        }
        self.constant(frame, id, self.constant_depth)
    }

    /// The scalars of operand `id`, which must have type `ty`.
    pub(super) fn typed_operand(&mut self, frame: &Frame, id: ValueId, ty: LlvmType) -> Result<Values> {
        if self.type_of(frame, id)? != ty {
            return Err(mistyped());
        }
        self.operand(frame, id)
    }

    /// Operand `id`, which must be one number of type `scalar`.
    pub(super) fn number_operand(&mut self, frame: &Frame, id: ValueId, scalar: Scalar) -> Result<Value> {
        Ok(self.typed_operand(frame, id, LlvmType::Number(scalar))?[0])
    }

    /// The elements of operand `id`, which must be a vector.
    pub(super) fn vector_operand(&mut self, frame: &Frame, id: ValueId) -> Result<Values> {
        match self.type_of(frame, id)? {
            LlvmType::Vector(..) => self.operand(frame, id),
            other => Err(unexpected_type(other)),
        }
    }

    /// Operand `id`, which must be one pointer.
    pub(super) fn pointer_operand(&mut self, frame: &Frame, id: ValueId) -> Result<Value> {
        match self.type_of(frame, id)? {
            LlvmType::Pointer(_) => Ok(self.operand(frame, id)?[0]),
            other => Err(unexpected_type(other)),
        }
    }

    /// Operand `id`, which must be one integer, with its sign extended to an IR integer of 8 bits or more.
    pub(super) fn index_operand(&mut self, frame: &Frame, id: ValueId) -> Result<Value> {
        let LlvmType::Number(Scalar::Int(width)) = self.type_of(frame, id)? else { return Err(mistyped()) };
        let index = self.operand(frame, id)?[0];
        if width == 1 {
            return Ok(self.b.resize_signed(index, Type::I8));
        }
        Ok(sign_extend(&mut self.b, index, width))
    }

    /// Operand `id`, which must be one integer that LLVM reads as unsigned, as an IR integer of 8 bits or more.
    pub(super) fn unsigned_operand(&mut self, frame: &Frame, id: ValueId) -> Result<Value> {
        let LlvmType::Number(Scalar::Int(width)) = self.type_of(frame, id)? else { return Err(mistyped()) };
        let integer = self.operand(frame, id)?[0];
        Ok(if width == 1 { self.b.resize_unsigned(integer, Type::I32) } else { integer })
    }
}

/// The refusal of an operand of type `ty`. An exotic type, such as a vector of pointers, may well be valid LLVM, and
/// has a refusal of its own.
fn unexpected_type(ty: LlvmType) -> Cause {
    ty.scalar().err().unwrap_or_else(mistyped)
}
