//! Decodes the records within a basic block into [`Instruction`]s, and works out the type of each result.

use super::RecordDecoder;
use super::operands::{FullType, TypedValue};
use crate::bitcode::codes::{AllocaFlags, CallFlags, FastMathFlags, decode_signed};
use crate::bitcode::function::OperandList;
use crate::bitcode::pointees::expect_pointee;
use crate::bitcode::{BinaryOp, CastOp, Constant, ConstantKind, Edge, Instruction, Operation, Predicate};
use crate::bitcode::{Type, TypeId, ValueId};
use crate::error::{Cause, Result};
use crate::ir::{Scalar, space};

impl RecordDecoder<'_> {
    /// Appends an instruction that has no fast-math flags.
    #[inline]
    fn push(&mut self, operation: Operation, result_type: impl Into<FullType>) -> Result<()> {
        self.push_with_flags(operation, result_type.into(), false)
    }

    #[inline]
    fn push_with_flags(&mut self, operation: Operation, result_type: FullType, fast: bool) -> Result<()> {
        let FullType { ty, pointee } = result_type;
        let result = self.next_value_id();
        self.body.instructions.push(Instruction { operation, ty, result, fast });
        if ty != Type::Void {
            self.body.define_value(ty, pointee);
        }
        Ok(())
    }

    pub(super) fn binary(&mut self) -> Result<()> {
        let left = self.typed_value()?;
        let right = self.value()?;
        let op = BinaryOp::decode(self.field()?)?;
        let fast = self.trailing_flags_are_fast();
        self.push_with_flags(Operation::Binary { op, left: left.id, right }, left.full_type(), fast)
    }

    pub(super) fn negate(&mut self) -> Result<()> {
        let value = self.typed_value()?;
        let _op = self.field()?;
        let fast = self.trailing_flags_are_fast();
        self.push_with_flags(Operation::Negate(value.id), value.full_type(), fast)
    }

    pub(super) fn cast(&mut self) -> Result<()> {
        let value = self.typed_value()?.id;
        let result_type = self.ty()?;
        let op = CastOp::decode(self.field()?)?;
        self.push(Operation::Cast { op, value }, result_type)
    }

    pub(super) fn compare(&mut self) -> Result<()> {
        let left = self.typed_value()?;
        let right = self.value()?;
        let predicate = Predicate::decode(self.field()?)?;
        let fast = self.trailing_flags_are_fast();
        let result_type = match left.ty {
            Type::Vector(_, length) => Type::Vector(Scalar::Int(1), length),
            _ => Type::BOOL,
        };
        self.push_with_flags(Operation::Compare { predicate, left: left.id, right }, result_type.into(), fast)
    }

    pub(super) fn select(&mut self) -> Result<()> {
        let if_true = self.typed_value()?;
        let if_false = self.value()?;
        let condition = self.typed_value()?.id;
        self.push(Operation::Select { condition, if_true: if_true.id, if_false }, if_true.full_type())
    }

    pub(super) fn freeze(&mut self) -> Result<()> {
        let value = self.typed_value()?;
        self.push(Operation::Freeze(value.id), value.full_type())
    }

    pub(super) fn element_pointer(&mut self) -> Result<()> {
        let _flags = self.field()?;
        let source = self.ty()?.ty;
        let base = self.typed_value()?;
        let indices = self.indices()?;
        // A module with this record states the type of every access, so the result's pointee is never needed.
        self.push(Operation::ElementPointer { source, base: base.id, indices }, base.ty)
    }

    /// The source type is what the base points to, and later records need to know what the result points to.
    pub(super) fn old_element_pointer(&mut self) -> Result<()> {
        let types = &self.module.types;
        let base = self.typed_value()?;
        let source = expect_pointee(base.pointee)?;
        let indices = self.indices()?;
        let mut pointee = source;
        for &index in self.body[indices].iter().skip(1) {
            // Only an array takes an index that is not constant, and all its elements have one type.
            let index = self.integer_constant(index).unwrap_or(0);
            pointee = expect_pointee(types.parts.member(pointee, index))?;
        }
        let operation = Operation::ElementPointer { source: types.get(source.into())?, base: base.id, indices };
        self.push(operation, FullType { ty: base.ty, pointee: Some(pointee) })
    }

    /// Reads the rest of the record as typed values.
    fn indices(&mut self) -> Result<OperandList> {
        let start = self.body.operands.len();
        while !self.fields.is_empty() {
            let index = self.typed_value()?;
            self.body.operands.push(index.id);
        }
        Ok(self.operands_since(start))
    }

    fn integer_constant(&self, id: ValueId) -> Option<u64> {
        match self.module.constant(self.body, id)? {
            &Constant { kind: ConstantKind::Bits(bits), .. } => Some(bits),
            _ => None,
        }
    }

    pub(super) fn extract_element(&mut self) -> Result<()> {
        let vector = self.typed_value()?;
        let index = self.typed_value()?.id;
        let element_type = match vector.ty.scalar() {
            Ok(scalar) => Type::Number(scalar),
            Err(_) => Type::Exotic,
        };
        self.push(Operation::ExtractElement { vector: vector.id, index }, element_type)
    }

    pub(super) fn insert_element(&mut self) -> Result<()> {
        let vector = self.typed_value()?;
        let element = self.value()?;
        let index = self.typed_value()?.id;
        self.push(Operation::InsertElement { vector: vector.id, element, index }, vector.ty)
    }

    pub(super) fn shuffle(&mut self) -> Result<()> {
        let first = self.typed_value()?;
        let second = self.value()?;
        let mask = self.typed_value()?;
        let result_type = match (first.ty, mask.ty) {
            (Type::Vector(scalar, _), Type::Vector(_, length)) => Type::Vector(scalar, length),
            _ => Type::Exotic,
        };
        self.push(Operation::Shuffle { first: first.id, second, mask: mask.id }, result_type)
    }

    pub(super) fn extract_value(&mut self) -> Result<()> {
        let aggregate = self.typed_value()?;
        let (path, member_type) = self.member_path(aggregate.ty)?;
        self.push(Operation::ExtractValue { aggregate: aggregate.id, path }, member_type)
    }

    pub(super) fn insert_value(&mut self) -> Result<()> {
        let aggregate = self.typed_value()?;
        let member = self.typed_value()?.id;
        let (path, _) = self.member_path(aggregate.ty)?;
        self.push(Operation::InsertValue { aggregate: aggregate.id, member, path }, aggregate.ty)
    }

    /// Reads the rest of the record as literal indices into `ty`. Gives them, and the type that they reach.
    fn member_path(&mut self, mut ty: Type) -> Result<(OperandList, Type)> {
        let start = self.body.operands.len();
        while let Some(&index) = self.fields.split_off_first() {
            let member = self.module.types.member(ty, index);
            ty = member.ok_or_else(|| Cause::malformed("a member does not exist"))?.ty;
            self.body.operands.push(index as u32);
        }
        Ok((self.operands_since(start), ty))
    }

    pub(super) fn phi(&mut self) -> Result<()> {
        let result_type = self.ty()?;
        let start = self.body.edges.len();
        // A single field at the end holds fast-math flags.
        while self.fields.len() > 1 {
            let distance = decode_signed(self.field()?);
            let value = self.value_at(distance);
            let block = self.block()?;
            self.body.edges.push(Edge { value, block });
        }
        self.push(Operation::Phi { incoming: self.edges_since(start) }, result_type)
    }

    pub(super) fn alloca(&mut self) -> Result<()> {
        let stated = self.field()?;
        let _count_type = self.field()?;
        let count = self.field()? as ValueId;
        let flags = AllocaFlags(self.field()?);
        let content_id =
            if flags.states_content_type() { stated } else { expect_pointee(self.type_by_id(stated)?.pointee)?.into() };
        let content = self.module.types.get(content_id)?;
        let result_type = FullType { ty: Type::Pointer(space::THREAD), pointee: Some(content_id as TypeId) };
        self.push(Operation::Alloca { content, count }, result_type)
    }

    pub(super) fn load(&mut self) -> Result<()> {
        let pointer = self.typed_value()?;
        let result_type = match self.fields {
            [_type, _align, _is_volatile, ..] => self.ty()?,
            _ => self.pointee_type(pointer)?,
        };
        let align = self.alignment(result_type.ty)?;
        let is_volatile = self.field()? != 0;
        self.push(Operation::Load { pointer: pointer.id, align, is_volatile }, result_type)
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let pointer = self.typed_value()?.id;
        let value = self.typed_value()?;
        let align = self.alignment(value.ty)?;
        self.push(Operation::Store { pointer, value: value.id, align }, Type::Void)
    }

    pub(super) fn old_store(&mut self) -> Result<()> {
        let pointer = self.typed_value()?;
        let stored_type = self.pointee_type(pointer)?.ty;
        let value = self.value()?;
        let align = self.alignment(stored_type)?;
        self.push(Operation::Store { pointer: pointer.id, value, align }, Type::Void)
    }

    fn pointee_type(&self, pointer: TypedValue) -> Result<FullType> {
        self.type_by_id(expect_pointee(pointer.pointee)?.into())
    }

    pub(super) fn call(&mut self) -> Result<()> {
        let attributes = self.field()? as u32;
        let flags = CallFlags(self.field()?);
        let fast = flags.has_fast_math_flags() && FastMathFlags(self.field()?).allows_reordering();
        let stated_type = if flags.states_function_type() { Some(self.field()? as TypeId) } else { None };
        let callee = self.typed_value()?;

        let types = &self.module.types;
        let function_type = expect_pointee(stated_type.or(callee.pointee))?;
        let signature = types.signature(types.get(function_type.into())?)?;
        let start = self.body.operands.len();
        for _ in &signature.parameters {
            let argument = self.value()?;
            self.body.operands.push(argument);
        }

        let operation = Operation::Call { callee: callee.id, arguments: self.operands_since(start), attributes };
        let result_type = FullType { ty: signature.result, pointee: types.parts.result_pointee(function_type) };
        self.push_with_flags(operation, result_type, fast)
    }
}
