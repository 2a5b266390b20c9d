//! The instructions that do not leave their block, scalar by scalar.

use super::{Frame, Importer, casts, memory, mistyped, operators};
use crate::bitcode::{ConstantKind, Opcode, Type, ValueId};
use crate::error::{Cause, Result};
use crate::intrinsics::{self, Argument, Call, Coherence};
use crate::ir::{self, Builder, Op, Scalar, Unary, Value, Values, space};
use smallvec::smallvec;
use std::ops::Range;

impl Importer<'_> {
    /// Gives as many scalars as `ty` has, each of its type.
    pub(super) fn instruction(&mut self, frame: &Frame, opcode: Opcode, ty: Type, operands: &[u32]) -> Result<Values> {
        let values = match opcode {
            Opcode::Binary(code) => {
                let scalar = ty.scalar()?;
                self.pairwise(frame, ty, operands, |b, x, y| operators::binary(b, code, scalar, [x, y]))?
            }
            Opcode::Compare(predicate) => {
                let compared = self.type_of(frame, operands[0])?;
                let scalar = compared.scalar()?;
                self.pairwise(frame, compared, operands, |b, x, y| operators::compare(b, predicate, scalar, x, y))?
            }
            Opcode::Negate if ty.scalar()?.ty().is_float() => {
                self.operand_of(frame, operands[0], ty)?.into_iter().map(|x| self.b.unary(Unary::FNeg, x)).collect()
            }
            Opcode::Cast(code) => {
                let (from, values) = (self.type_of(frame, operands[0])?, self.operand(frame, operands[0])?);
                casts::cast(&mut self.b, code, from, ty, values)?
            }
            Opcode::Select if self.type_of(frame, operands[0])?.scalar()? == Scalar::Int(1) => {
                let conditions = self.operand(frame, operands[0])?;
                let mut conditions = conditions.iter().cycle();
                self.pairwise(frame, ty, &operands[1..], |b, x, y| {
                    Ok(b.select(*conditions.next().ok_or_else(mistyped)?, x, y))
                })?
            }
            Opcode::Freeze => self.operand_of(frame, operands[0], ty)?.into_iter().map(|x| self.frozen(x)).collect(),
            Opcode::ExtractElement => {
                let (elements, index) = (self.vector(frame, operands[0])?, self.integer(frame, operands[1])?);
                smallvec![self.b.select_by_index(index, &elements)]
            }
            Opcode::InsertElement => self.insert_element(frame, ty, operands)?,
            Opcode::Shuffle => self.shuffle(frame, operands)?,
            Opcode::ExtractValue => {
                let (_, scalars) = self.member(self.type_of(frame, operands[0])?, &operands[1..])?;
                self.operand(frame, operands[0])?.get(scalars).ok_or_else(mistyped)?.into()
            }
            Opcode::InsertValue => {
                let (member_type, scalars) = self.member(ty, &operands[2..])?;
                let (mut whole, member) =
                    (self.operand_of(frame, operands[0], ty)?, self.operand_of(frame, operands[1], member_type)?);
                whole.get_mut(scalars).ok_or_else(mistyped)?.copy_from_slice(&member);
                whole
            }
            Opcode::ElementPointer(source) => smallvec![self.element_pointer(frame, source, operands)?],
            Opcode::Alloca(content) => {
                let count = self.integer(frame, operands[0])?;
                let count = self
                    .b
                    .as_constant(count)
                    .ok_or_else(|| Cause::unsupported("a variable whose size is not constant"))?;
                smallvec![self.allocate(self.module.types.size(content).saturating_mul(count))?]
            }
            Opcode::Load { align, volatile } => {
                if volatile && self.type_of(frame, operands[0])? == Type::Pointer(space::DEVICE) {
                    self.context.coherence = Coherence::Volatile;
                }
                let pointer = self.pointer(frame, operands[0])?;
                self.load(pointer, ty, align)?
            }
            Opcode::Store { align } => {
                let (pointer, values) = (self.pointer(frame, operands[0])?, self.operand(frame, operands[1])?);
                self.store(pointer, self.type_of(frame, operands[1])?, &values, align)?;
                Values::new()
            }
            Opcode::Call { attributes } => self.call(frame, ty, operands, attributes)?,
            _ => return Err(mistyped()),
        };
        let is_right = match ty {
            Type::Aggregate(_) => {
                values.iter().map(|&x| self.b.ty(x)).eq(self.scalars_of(ty)?.iter().map(|scalar| scalar.ty()))
            }
            Type::Void => values.is_empty(),
            _ => {
                let held = ty.scalar()?.ty();
                values.len() as u64 == self.module.types.scalar_count(ty)
                    && values.iter().all(|&x| self.b.ty(x) == held)
            }
        };
        if is_right { Ok(values) } else { Err(mistyped()) }
    }

    /// `combine` on the scalars of two operands of type `ty`, side by side.
    fn pairwise(
        &mut self,
        frame: &Frame,
        ty: Type,
        operands: &[u32],
        mut combine: impl FnMut(&mut Builder, Value, Value) -> Result<Value>,
    ) -> Result<Values> {
        let (mut left, right) = (self.operand_of(frame, operands[0], ty)?, self.operand_of(frame, operands[1], ty)?);
        for (x, &y) in left.iter_mut().zip(&right) {
            *x = combine(&mut self.b, *x, y)?;
        }
        Ok(left)
    }

    fn frozen(&mut self, x: Value) -> Value {
        let ty = self.b.ty(x);
        if self.b[x].op == Op::Poison { self.b.constant(ty, 0) } else { x }
    }

    fn vector(&mut self, frame: &Frame, id: ValueId) -> Result<Values> {
        match self.type_of(frame, id)? {
            Type::Vector(..) => self.operand(frame, id),
            other => other.scalar().and(Err(mistyped())),
        }
    }

    fn insert_element(&mut self, frame: &Frame, ty: Type, operands: &[u32]) -> Result<Values> {
        let (mut elements, index) = (self.vector(frame, operands[0])?, self.integer(frame, operands[2])?);
        let new = self.operand_of(frame, operands[1], Type::Number(ty.scalar()?))?[0];
        let (index, known) = (self.b.resize_unsigned(index, ir::Type::I32), self.b.as_constant(index));
        for (element, position) in
            elements.iter_mut().zip(0u64..).filter(|(_, position)| known.is_none_or(|known| known == *position))
        {
            let is_here = self.b.eq(index, position);
            *element = self.b.select(is_here, new, *element);
        }
        Ok(elements)
    }

    fn shuffle(&mut self, frame: &Frame, operands: &[u32]) -> Result<Values> {
        let ty @ Type::Vector(scalar, length) = self.type_of(frame, operands[0])? else { return Err(mistyped()) };
        let sources = [self.operand(frame, operands[0])?, self.operand_of(frame, operands[1], ty)?];
        let mask = self.vector(frame, operands[2])?;
        let picked = |index: Value| {
            let index = self.b.as_constant(index).unwrap_or(u64::MAX);
            let element = sources
                .get((index / u64::from(length)) as usize)
                .and_then(|source| source.get((index % u64::from(length)) as usize));
            element.copied().unwrap_or_else(|| self.b.constant(scalar.ty(), 0))
        };
        Ok(mask.into_iter().map(picked).collect())
    }

    /// The type of the member at `path`, and which scalars of the whole it holds.
    fn member(&self, mut ty: Type, path: &[u32]) -> Result<(Type, Range<usize>)> {
        let mut first = 0u64;
        for &index in path {
            let member = self.module.types.member(ty, index.into()).ok_or_else(mistyped)?;
            (ty, first) = (member.ty, first.saturating_add(member.first_scalar));
        }
        Ok((ty, first as usize..first.saturating_add(self.module.types.scalar_count(ty)) as usize))
    }

    fn call(&mut self, frame: &Frame, ty: Type, operands: &[u32], attributes: u32) -> Result<Values> {
        let module = self.module;
        let Some(&ConstantKind::Function(index)) = module.symbol(operands[0]) else {
            return Err(Cause::unsupported("visible functions or function pointers"));
        };
        let function = &module.functions[index as usize];
        if function.is_defined() {
            return self.call_defined(frame, index as usize, &operands[1..]);
        }
        if intrinsics::is_hint(&function.name) {
            return Ok(Values::new());
        }
        let mut call = Call { name: &function.name, args: smallvec![], results: &self.scalars_of(ty)? };
        for &id in &operands[1..] {
            let scalar = self.type_of(frame, id)?.scalar().map_err(|_| intrinsics::refusal(&call))?;
            call.args.push(Argument { scalar, values: self.operand(frame, id)? });
        }
        if ["llvm.memcpy", "llvm.memmove", "llvm.memset"].iter().any(|name| call.name.starts_with(name)) {
            return self.bulk_memory(&call, attributes).map(|()| Values::new());
        }
        intrinsics::expand(&mut self.b, &call, &mut self.context)
    }

    fn call_defined(&mut self, frame: &Frame, index: usize, operands: &[u32]) -> Result<Values> {
        let (module, function) = (self.module, &self.module.functions[index]);
        let parameters = &module.types.signature(function.ty)?.parameters;
        if parameters.len() != operands.len() {
            return Err(mistyped());
        }
        let mut arguments: Vec<_> =
            operands.iter().zip(parameters).map(|(&id, &ty)| self.operand_of(frame, id, ty)).collect::<Result<_>>()?;
        for copied in module.copied_parameters(function) {
            let (position, ty) = copied?;
            let original = self.pointer(frame, *operands.get(position).ok_or_else(mistyped)?)?;
            let (copy, size) =
                (self.allocate(module.types.size(ty))?, self.b.constant(ir::Type::I64, module.types.size(ty)));
            memory::copy(&mut self.b, copy, original, size, module.types.align(ty).min(8) as u32);
            arguments[position] = smallvec![copy];
        }
        self.inline(index, &arguments)
    }
}
