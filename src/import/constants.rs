//! Evaluates LLVM's constants.
//!
//! The number of a constant goes in. For an operand, its scalars come out, and for the initialiser of a global, the
//! bytes of a table. A constant may refer to itself, so each level of nesting counts against a limit.

use super::{Frame, Importer, mistyped, undefined};
use crate::bitcode::{Constant, ConstantKind, Expression, Type as LlvmType, ValueId};
use crate::error::{Cause, Result};
use crate::ir::{Scalar, Value, Values, write_bytes};
use crate::limits;
use smallvec::smallvec;

/// A `bfloat` is held in the upper half of a float.
const BFLOAT_SHIFT: u32 = 16;
/// Writing this many numbers to a table is about as much work as one instruction.
const ELEMENTS_PER_UNIT_OF_WORK: usize = 8;

/// Constants as scalars.
impl Importer<'_> {
    /// The scalars of constant `id`, which lies `depth` deep in another.
    pub(super) fn constant(&mut self, frame: &Frame, id: ValueId, depth: u32) -> Result<Values> {
        let module = self.module;
        let &Constant { ty, ref kind, .. } = module.constant(&frame.body, id).ok_or_else(undefined)?;
        if let (LlvmType::Number(scalar), &ConstantKind::Bits(bits)) = (ty, kind) {
            return Ok(smallvec![self.number(scalar, bits)]);
        }
        limits::TYPE_NESTING.check(depth)?;
        let scalars = self.scalars_of(ty)?;
        self.count_work(scalars.len() + 1)?;
        let values: Values = match kind {
            ConstantKind::Zero => scalars.iter().map(|scalar| self.b.constant(scalar.ty(), 0)).collect(),
            ConstantKind::Poison => scalars.iter().map(|scalar| self.b.poison(scalar.ty())).collect(),
            ConstantKind::Undefined => scalars.iter().map(|&scalar| self.undefined_scalar(scalar)).collect(),
            ConstantKind::Bits(_) => return Err(mistyped()),
            ConstantKind::Data(_) if scalars.contains(&Scalar::Pointer) => return Err(mistyped()),
            ConstantKind::Data(data) => {
                scalars.iter().zip(data).map(|(&scalar, &bits)| self.number(scalar, bits)).collect()
            }
            ConstantKind::Aggregate(members) => self.aggregate(frame, members, ty, depth + 1)?,
            ConstantKind::Expression(expression) => self.expression(frame, expression, ty, depth + 1)?,
            &ConstantKind::Global(index) => smallvec![self.global_address(index as usize, depth + 1)?],
            &ConstantKind::Function(index) => smallvec![self.function_address(index as usize)?],
            &ConstantKind::Unsupported(what) => return Err(Cause::unsupported(what)),
        };
        if !self.have_types(&values, &scalars) {
            return Err(mistyped());
        }
        Ok(values)
    }

    /// The number that LLVM writes as `bits`.
    fn number(&mut self, scalar: Scalar, bits: u64) -> Value {
        let held_bits = match scalar {
            Scalar::Int(width) => bits & (u64::MAX >> (u64::BITS - u32::from(width))),
            Scalar::BFloat => bits << BFLOAT_SHIFT,
            Scalar::Half | Scalar::Float | Scalar::Double | Scalar::Pointer => bits,
        };
        self.b.constant(scalar.ty(), held_bits)
    }

    /// Any value will do for `undef`, as long as it stays one value. A pointer had best have no target.
    fn undefined_scalar(&mut self, scalar: Scalar) -> Value {
        if scalar == Scalar::Pointer { self.b.poison(scalar.ty()) } else { self.b.constant(scalar.ty(), 0) }
    }

    fn aggregate(&mut self, frame: &Frame, members: &[ValueId], ty: LlvmType, depth: u32) -> Result<Values> {
        let mut values = Values::new();
        for (&id, member) in members.iter().zip(self.module.types.members(ty)) {
            if self.type_of(frame, id)? != member.ty {
                return Err(mistyped());
            }
            values.extend(self.constant(frame, id, depth)?);
        }
        Ok(values)
    }

    /// Builds the expression as if it were an instruction. Most fold, but one on an address may leave code.
    fn expression(&mut self, frame: &Frame, expression: &Expression, ty: LlvmType, depth: u32) -> Result<Values> {
        let outer_depth = std::mem::replace(&mut self.constant_depth, depth);
        let values = match *expression {
            Expression::Binary { op, left, right } => self.binary(frame, op, left, right, ty)?,
            Expression::Cast { op, value } => self.cast(frame, op, value, ty)?,
            Expression::Compare { predicate, left, right } => self.compare(frame, predicate, left, right)?,
            Expression::Select { condition, if_true, if_false } => {
                self.select(frame, condition, if_true, if_false, ty)?
            }
            Expression::ExtractElement { vector, index } => smallvec![self.extract_element(frame, vector, index)?],
            Expression::InsertElement { vector, element, index } => {
                self.insert_element(frame, vector, element, index)?
            }
            Expression::Shuffle { first, second, mask } => self.shuffle(frame, first, second, mask)?,
            Expression::ElementPointer { source, base, ref indices } => {
                smallvec![self.element_pointer(frame, source, base, indices)?]
            }
        };
        self.constant_depth = outer_depth;
        Ok(values)
    }
}

/// Constants as bytes.
impl Importer<'_> {
    /// Writes the module's constant `id`, which lies `depth` deep in another, at `offset` in a table of zeros.
    pub(super) fn write_constant(&mut self, table: &mut [u8], offset: u64, id: ValueId, depth: u32) -> Result<()> {
        limits::TYPE_NESTING.check(depth)?;
        let module = self.module;
        let &Constant { ty, ref kind, .. } = module.constants.get(id as usize).ok_or_else(undefined)?;
        self.count_work(1)?;
        match kind {
            ConstantKind::Zero | ConstantKind::Undefined | ConstantKind::Poison => Ok(()),
            ConstantKind::Aggregate(members) => {
                for (index, &id) in (0..).zip(members) {
                    let member = module.types.member(ty, index).ok_or_else(mistyped)?;
                    self.write_constant(table, offset.wrapping_add(member.offset), id, depth + 1)?;
                }
                Ok(())
            }
            ConstantKind::Data(elements) => self.write_elements(table, offset, elements, ty),
            _ => {
                let [value] = self.constant(&Frame::default(), id, depth + 1)?[..] else { return Err(mistyped()) };
                let scalar = ty.scalar()?;
                let bits = self.bits_in_table(value, scalar)?;
                write_bytes(table, offset, scalar.bits().div_ceil(u8::BITS), bits).ok_or_else(mistyped)
            }
        }
    }

    /// Writes the `elements` of an array or a vector of type `ty`.
    fn write_elements(&mut self, table: &mut [u8], offset: u64, elements: &[u64], ty: LlvmType) -> Result<()> {
        let types = &self.module.types;
        let size = types.size(types.element(ty).ok_or_else(mistyped)?);
        if size == 0 || size > size_of::<u64>() as u64 {
            return Err(mistyped());
        }
        self.count_work(elements.len() / ELEMENTS_PER_UNIT_OF_WORK)?;
        for (index, &bits) in (0..).zip(elements) {
            write_bytes(table, offset.wrapping_add(index * size), size as u32, bits).ok_or_else(mistyped)?;
        }
        Ok(())
    }

    /// What a table holds for `value`. For a pointer that is a made-up address, which a load turns back into it.
    fn bits_in_table(&mut self, value: Value, scalar: Scalar) -> Result<u64> {
        if let Some((object, offset)) = self.b.constant_address(value) {
            self.b.objects[object.index()].in_table = true;
            return Ok(object.address().wrapping_add(offset));
        }
        match self.b.as_constant(value) {
            Some(bits) if scalar == Scalar::BFloat => Ok(bits >> BFLOAT_SHIFT),
            Some(bits) => Ok(bits),
            None => Err(Cause::unsupported("a table whose content is computed from addresses")),
        }
    }
}
