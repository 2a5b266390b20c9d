//! Translates an instruction that does not leave its block.
//!
//! One LLVM instruction goes in. IR for it is appended, scalar by scalar, and the scalars of its result come out. This
//! file dispatches, applies the operators to each element of a vector, and checks the type of every result.

use super::{Frame, Importer, casts, mistyped, operators};
use crate::air::is_sampler_word;
use crate::bitcode::{BinaryOp, CastOp, Instruction, Operation, Predicate, Type as LlvmType, ValueId};
use crate::error::Result;
use crate::ir::{Builder, Op, Scalar, Unary, Value, Values, space};
use smallvec::smallvec;

impl Importer<'_> {
    /// Gives as many scalars as the instruction's type has, each of its type.
    pub(super) fn instruction(&mut self, frame: &Frame, instruction: &Instruction) -> Result<Values> {
        let body = &*frame.body;
        let ty = instruction.ty;
        self.b.fast = instruction.fast;
        let values = match instruction.operation {
            Operation::Binary { op, left, right } => self.binary(frame, op, left, right, ty)?,
            Operation::Negate(value) => self.negate(frame, value, ty)?,
            Operation::Cast { op, value } => self.cast(frame, op, value, ty)?,
            Operation::Compare { predicate, left, right } => self.compare(frame, predicate, left, right)?,
            Operation::Select { condition, if_true, if_false } => {
                self.select(frame, condition, if_true, if_false, ty)?
            }
            Operation::Freeze(value) => self.freeze(frame, value, ty)?,

            Operation::ExtractElement { vector, index } => smallvec![self.extract_element(frame, vector, index)?],
            Operation::InsertElement { vector, element, index } => {
                self.insert_element(frame, vector, element, index)?
            }
            Operation::Shuffle { first, second, mask } => self.shuffle(frame, first, second, mask)?,
            Operation::ExtractValue { aggregate, path } => self.extract_value(frame, aggregate, &body[path])?,
            Operation::InsertValue { aggregate, member, path } => {
                self.insert_value(frame, aggregate, member, &body[path])?
            }

            Operation::ElementPointer { source, base, indices } => {
                smallvec![self.element_pointer(frame, source, base, &body[indices])?]
            }
            Operation::Alloca { content, count } => smallvec![self.alloca(frame, content, count)?],
            Operation::Load { pointer, align, is_volatile } => {
                if is_volatile {
                    self.note_volatile_load(frame, pointer)?;
                }
                self.load(frame, pointer, ty, align)?
            }
            Operation::Store { pointer, value, align } => {
                self.store(frame, pointer, value, align)?;
                Values::new()
            }

            Operation::Call { callee, arguments, attributes } => {
                self.call(frame, callee, &body[arguments], attributes, ty)?
            }
            // A phi needs the control-flow graph, so the caller reads it.
            Operation::Phi { .. } => return Err(mistyped()),
        };
        self.check_result(&values, ty)?;
        Ok(values)
    }

    fn check_result(&self, values: &[Value], ty: LlvmType) -> Result<()> {
        let is_well_typed = match ty {
            LlvmType::Number(scalar) => matches!(values, &[value] if self.b.ty(value) == scalar.ty()),
            LlvmType::Void => values.is_empty(),
            LlvmType::Aggregate(_) => self.have_types(values, &self.scalars_of(ty)?),
            // Vectors and pointers need no list of their scalars.
            _ => {
                let expected = ty.scalar()?.ty();
                let has_right_count = values.len() as u64 == self.module.types.scalar_count(ty);
                has_right_count && values.iter().all(|&value| self.b.ty(value) == expected)
            }
        };
        if is_well_typed { Ok(()) } else { Err(mistyped()) }
    }

    /// Calls `combine` on the scalars of two operands of type `ty`, side by side.
    fn zip_operands(
        &mut self,
        frame: &Frame,
        left: ValueId,
        right: ValueId,
        ty: LlvmType,
        mut combine: impl FnMut(&mut Builder, Value, Value) -> Result<Value>,
    ) -> Result<Values> {
        let mut results = self.typed_operand(frame, left, ty)?;
        let right = self.typed_operand(frame, right, ty)?;
        for (x, &y) in results.iter_mut().zip(&right) {
            *x = combine(&mut self.b, *x, y)?;
        }
        Ok(results)
    }

    pub(super) fn binary(
        &mut self,
        frame: &Frame,
        op: BinaryOp,
        left: ValueId,
        right: ValueId,
        ty: LlvmType,
    ) -> Result<Values> {
        let scalar = ty.scalar()?;
        self.zip_operands(frame, left, right, ty, |b, x, y| operators::binary(b, op, scalar, x, y))
    }

    pub(super) fn compare(&mut self, frame: &Frame, test: Predicate, left: ValueId, right: ValueId) -> Result<Values> {
        let ty = self.type_of(frame, left)?;
        let scalar = ty.scalar()?;
        self.zip_operands(frame, left, right, ty, |b, x, y| operators::compare(b, test, scalar, x, y))
    }

    pub(super) fn select(
        &mut self,
        frame: &Frame,
        condition: ValueId,
        if_true: ValueId,
        if_false: ValueId,
        ty: LlvmType,
    ) -> Result<Values> {
        if self.type_of(frame, condition)?.scalar()? != Scalar::Int(1) {
            return Err(mistyped());
        }
        let conditions = self.operand(frame, condition)?;
        // There is one condition for each scalar, or one for all of them.
        let mut conditions = conditions.iter().cycle();
        self.zip_operands(frame, if_true, if_false, ty, |b, x, y| {
            let &condition = conditions.next().ok_or_else(mistyped)?;
            Ok(b.select(condition, x, y))
        })
    }

    pub(super) fn cast(&mut self, frame: &Frame, op: CastOp, value: ValueId, to: LlvmType) -> Result<Values> {
        let from = self.type_of(frame, value)?;
        let values = self.operand(frame, value)?;
        if op == CastOp::IntToPointer
            && to == LlvmType::Pointer(space::CONSTANT)
            && let [integer] = values[..]
            && let Some(word) = self.b.as_constant(integer)
            && is_sampler_word(word)
        {
            return Ok(Values::from_slice(&[self.integer_samplers.pointer(&mut self.b, word)?]));
        }
        casts::cast(&mut self.b, op, values, from, to)
    }

    fn negate(&mut self, frame: &Frame, value: ValueId, ty: LlvmType) -> Result<Values> {
        if !ty.scalar()?.ty().is_float() {
            return Err(mistyped());
        }
        let values = self.typed_operand(frame, value, ty)?;
        Ok(values.iter().map(|&x| self.b.unary(Unary::FNeg, x)).collect())
    }

    /// Replaces poison with zero. Any other value is as good as frozen.
    fn freeze(&mut self, frame: &Frame, value: ValueId, ty: LlvmType) -> Result<Values> {
        let mut values = self.typed_operand(frame, value, ty)?;
        for value in &mut values {
            if self.b[*value].op == Op::Poison {
                let ty = self.b.ty(*value);
                *value = self.b.constant(ty, 0);
            }
        }
        Ok(values)
    }
}
