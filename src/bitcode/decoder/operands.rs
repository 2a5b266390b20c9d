//! Takes operands off the front of an instruction's record: values, types, blocks, alignments and flags.

use super::RecordDecoder;
use crate::bitcode::codes::FastMathFlags;
use crate::bitcode::function::{EdgeList, OperandList};
use crate::bitcode::pointees::Pointee;
use crate::bitcode::{BlockId, Type, TypeId, ValueId};
use crate::error::{Cause, Result};

/// No access is wider than this, so a greater alignment says nothing more.
const MAX_ALIGN: u64 = 16;

/// A type, with the pointee that [`Type`] has dropped.
#[derive(Clone, Copy)]
pub struct FullType {
    pub ty: Type,
    pub pointee: Pointee,
}

/// For a type that is no pointer, or whose pointee no later record needs.
impl From<Type> for FullType {
    fn from(ty: Type) -> Self {
        Self { ty, pointee: None }
    }
}

#[derive(Clone, Copy)]
pub struct TypedValue {
    pub id: ValueId,
    pub ty: Type,
    pub pointee: Pointee,
}

impl TypedValue {
    pub(super) fn full_type(self) -> FullType {
        FullType { ty: self.ty, pointee: self.pointee }
    }
}

impl RecordDecoder<'_> {
    pub(super) fn field(&mut self) -> Result<u64> {
        match self.fields.split_off_first() {
            Some(&field) => Ok(field),
            None => Err(Cause::malformed("an instruction has too few operands")),
        }
    }

    /// The number that this instruction's result gets.
    pub(super) fn next_value_id(&self) -> ValueId {
        (self.module.constants.len() + self.body.value_types.len()) as ValueId
    }

    /// The value that lies `distance` before this instruction. The distance wraps for one that is defined further on.
    pub(super) fn value_at(&self, distance: u64) -> ValueId {
        self.next_value_id().wrapping_sub(distance as u32)
    }

    pub(super) fn value(&mut self) -> Result<ValueId> {
        let distance = self.field()?;
        Ok(self.value_at(distance))
    }

    /// A value, which is followed by its type if it is defined further on.
    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<TypedValue> {
        let id = self.value()?;
        let FullType { ty, pointee } = match self.type_if_defined(id) {
            Some(known) => known,
            None => self.ty()?,
        };
        Ok(TypedValue { id, ty, pointee })
    }

    #[inline]
    fn type_if_defined(&self, id: ValueId) -> Option<FullType> {
        match self.module.local_index(id) {
            Some(local) => {
                Some(FullType { ty: *self.body.value_types.get(local)?, pointee: self.body.pointees[local] })
            }
            None => {
                let constant = &self.module.constants[id as usize];
                Some(FullType { ty: constant.ty, pointee: constant.pointee })
            }
        }
    }

    pub(super) fn ty(&mut self) -> Result<FullType> {
        let id = self.field()?;
        self.type_by_id(id)
    }

    pub(super) fn type_by_id(&self, id: u64) -> Result<FullType> {
        let types = &self.module.types;
        Ok(FullType { ty: types.get(id)?, pointee: types.parts.pointee(id as TypeId) })
    }

    pub(super) fn block(&mut self) -> Result<BlockId> {
        let block = self.field()?;
        if block >= self.block_count {
            return Err(Cause::malformed("a branch names a block that does not exist"));
        }
        Ok(block as BlockId)
    }

    /// The alignment in bytes of an access to `ty`. It is written as its logarithm plus one, or as 0 for the type's
    /// own.
    pub(super) fn alignment(&mut self, ty: Type) -> Result<u32> {
        let align = match self.field()?.checked_sub(1) {
            Some(logarithm) => 1 << logarithm.min(MAX_ALIGN.ilog2().into()),
            None => self.module.types.align(ty).min(MAX_ALIGN),
        };
        Ok(align as u32)
    }

    /// Whether the fast-math flags that may end the record allow reordering.
    pub(super) fn trailing_flags_are_fast(&self) -> bool {
        self.fields.first().is_some_and(|&flags| FastMathFlags(flags).allows_reordering())
    }

    /// The operands that have been pushed since the body had `start` of them.
    pub(super) fn operands_since(&self, start: usize) -> OperandList {
        OperandList { start: start as u32, end: self.body.operands.len() as u32 }
    }

    /// The edges that have been pushed since the body had `start` of them.
    pub(super) fn edges_since(&self, start: usize) -> EdgeList {
        EdgeList { start: start as u32, end: self.body.edges.len() as u32 }
    }
}
