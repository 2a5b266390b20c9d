//! The instructions that take vectors and aggregates apart and put them together.
//!
//! Such a value is a flat list of scalars in the IR, so a list goes in and a rearranged list comes out. Only an index
//! that is not constant makes any code.

use super::{Frame, Importer, mistyped};
use crate::bitcode::{Type as LlvmType, ValueId};
use crate::error::Result;
use crate::ir::{Type, Value, Values};
use std::ops::Range;

/// A member of an aggregate, at any depth.
struct NestedMember {
    ty: LlvmType,
    /// Which scalars of the whole it holds.
    scalars: Range<usize>,
}

impl Importer<'_> {
    pub(super) fn extract_element(&mut self, frame: &Frame, vector: ValueId, index: ValueId) -> Result<Value> {
        let elements = self.vector_operand(frame, vector)?;
        let index = self.unsigned_operand(frame, index)?;
        Ok(self.b.select_by_index(index, &elements))
    }

    pub(super) fn insert_element(
        &mut self,
        frame: &Frame,
        vector: ValueId,
        element: ValueId,
        index: ValueId,
    ) -> Result<Values> {
        let scalar = self.type_of(frame, vector)?.scalar()?;
        let mut elements = self.vector_operand(frame, vector)?;
        let index = self.unsigned_operand(frame, index)?;
        let inserted = self.number_operand(frame, element, scalar)?;
        let constant_index = self.b.as_constant(index);
        let index = self.b.resize_unsigned(index, Type::I32);
        for (position, element) in (0u64..).zip(&mut elements) {
            if constant_index.is_some_and(|index| index != position) {
                continue;
            }
            let is_replaced = self.b.eq(index, position);
            *element = self.b.select(is_replaced, inserted, *element);
        }
        Ok(elements)
    }

    pub(super) fn shuffle(&mut self, frame: &Frame, first: ValueId, second: ValueId, mask: ValueId) -> Result<Values> {
        let ty @ LlvmType::Vector(scalar, length) = self.type_of(frame, first)? else { return Err(mistyped()) };
        let length = length as usize;
        let first = self.operand(frame, first)?;
        let second = self.typed_operand(frame, second, ty)?;
        let mask = self.vector_operand(frame, mask)?;

        let mut elements = Values::new();
        for index in mask {
            let picked = match self.b.as_constant(index).map(|index| index as usize) {
                Some(index) if index < length => first.get(index),
                Some(index) => second.get(index - length),
                None => None,
            };
            elements.push(match picked {
                Some(&element) => element,
                // The index is poison, or names an element of a matrix that another lane holds.
                None => self.b.constant(scalar.ty(), 0),
            });
        }
        Ok(elements)
    }

    pub(super) fn extract_value(&mut self, frame: &Frame, aggregate: ValueId, path: &[u32]) -> Result<Values> {
        let member = self.nested_member(self.type_of(frame, aggregate)?, path)?;
        let scalars = self.operand(frame, aggregate)?;
        let extracted = scalars.get(member.scalars).ok_or_else(mistyped)?;
        Ok(Values::from_slice(extracted))
    }

    pub(super) fn insert_value(
        &mut self,
        frame: &Frame,
        aggregate: ValueId,
        inserted: ValueId,
        path: &[u32],
    ) -> Result<Values> {
        let member = self.nested_member(self.type_of(frame, aggregate)?, path)?;
        let mut scalars = self.operand(frame, aggregate)?;
        let inserted = self.typed_operand(frame, inserted, member.ty)?;
        let replaced = scalars.get_mut(member.scalars).ok_or_else(mistyped)?;
        replaced.copy_from_slice(&inserted);
        Ok(scalars)
    }

    /// The member of `ty` that the indices in `path` lead to.
    fn nested_member(&self, mut ty: LlvmType, path: &[u32]) -> Result<NestedMember> {
        let types = &self.module.types;
        let mut start = 0u64;
        for &index in path {
            let member = types.member(ty, index.into()).ok_or_else(mistyped)?;
            ty = member.ty;
            start = start.saturating_add(member.first_scalar);
        }
        let end = start.saturating_add(types.scalar_count(ty));
        Ok(NestedMember { ty, scalars: start as usize..end as usize })
    }
}
