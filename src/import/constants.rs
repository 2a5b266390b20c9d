//! Constants, as scalars and as the bytes of tables.

use super::{Frame, Importer, mistyped, undefined};
use crate::bitcode::{Constant, ConstantKind, Type, ValueId};
use crate::error::{Cause, Result};
use crate::ir::{self, Op, Scalar, Values, write_bytes};
use crate::limits;
use smallvec::{SmallVec, smallvec};

impl Importer<'_> {
    pub fn scalars_of(&self, ty: Type) -> Result<SmallVec<[Scalar; 8]>> {
        let mut scalars = SmallVec::new();
        self.module.types.each_scalar(ty, 0, &mut |ty, _| ty.scalar().map(|scalar| scalars.push(scalar)))?;
        Ok(scalars)
    }

    fn number(&mut self, scalar: Scalar, bits: u64) -> ir::Value {
        match scalar {
            Scalar::Int(width) => self.b.constant(scalar.ty(), bits & u64::MAX >> (64 - width)),
            Scalar::BFloat => self.b.constant(scalar.ty(), bits << 16),
            _ => self.b.constant(scalar.ty(), bits),
        }
    }

    /// The scalars of constant `id`, which lies `depth` deep in another.
    pub(super) fn constant(&mut self, frame: &Frame, id: ValueId, depth: u32) -> Result<Values> {
        let module = self.module;
        let Constant { ty, kind, .. } = match self.local(id) {
            Some(local) => {
                frame.body.constants.get(local.wrapping_sub(frame.body.parameter_count)).ok_or_else(undefined)?
            }
            None => &module.constants[id as usize],
        };
        if let (&Type::Number(scalar), &ConstantKind::Bits(bits)) = (ty, kind) {
            return Ok(smallvec![self.number(scalar, bits)]);
        }
        limits::TYPE_NESTING.check(depth)?;
        let scalars = self.scalars_of(*ty)?;
        self.step(scalars.len() + 1)?;
        let values: Values = match kind {
            ConstantKind::Zero | ConstantKind::Undefined | ConstantKind::Poison => {
                // Any value will do for `undef`, as long as it stays one value. A pointer had best have no target.
                let is_poison = |scalar| {
                    matches!((kind, scalar), (ConstantKind::Poison, _) | (ConstantKind::Undefined, Scalar::Pointer))
                };
                let op = |scalar| if is_poison(scalar) { Op::Poison } else { Op::Const(0) };
                scalars.iter().map(|&scalar| self.b.emit(op(scalar), scalar.ty(), &[])).collect()
            }
            ConstantKind::Bits(_) => return Err(mistyped()),
            ConstantKind::Data(_) if scalars.contains(&Scalar::Pointer) => return Err(mistyped()),
            ConstantKind::Data(data) => {
                scalars.iter().zip(data).map(|(&scalar, &bits)| self.number(scalar, bits)).collect()
            }
            ConstantKind::Aggregate(members) => {
                let mut values = Values::new();
                for (&id, member) in members.iter().zip((0..).map_while(|index| module.types.member(*ty, index))) {
                    if self.type_of(frame, id)? != member.ty {
                        return Err(mistyped());
                    }
                    values.extend(self.constant(frame, id, depth + 1)?);
                }
                values
            }
            &ConstantKind::Global(index) => smallvec![self.global(index as usize, depth + 1)?],
            ConstantKind::Function(_) => return Err(Cause::unsupported("visible functions or function pointers")),
            ConstantKind::Expression(opcode, operands) => {
                let outer = std::mem::replace(&mut self.constant_depth, depth + 1);
                let values = self.instruction(frame, *opcode, *ty, operands)?;
                self.constant_depth = outer;
                values
            }
            ConstantKind::Unsupported(what) => return Err(Cause::unsupported(*what)),
        };
        let fits = values.iter().map(|&value| self.b.ty(value)).eq(scalars.iter().map(|scalar| scalar.ty()));
        if fits { Ok(values) } else { Err(mistyped()) }
    }

    /// Writes the module's constant `id` to `bytes` at `offset`.
    pub(super) fn write_constant(&mut self, bytes: &mut [u8], offset: u64, id: ValueId, depth: u32) -> Result<()> {
        limits::TYPE_NESTING.check(depth)?;
        let module = self.module;
        let Constant { ty, kind, .. } = module.constants.get(id as usize).ok_or_else(undefined)?;
        self.step(1)?;
        match kind {
            ConstantKind::Zero | ConstantKind::Undefined | ConstantKind::Poison => Ok(()),
            ConstantKind::Aggregate(members) => members.iter().zip(0..).try_for_each(|(&id, index)| {
                let member = module.types.member(*ty, index).ok_or_else(mistyped)?;
                self.write_constant(bytes, offset.wrapping_add(member.offset), id, depth + 1)
            }),
            ConstantKind::Data(data) => {
                let (size @ 1..=8, _) = module.types.element(*ty).ok_or_else(mistyped)? else { return Err(mistyped()) };
                self.step(data.len() / 8)?;
                let write = |(&bits, index): (&u64, u64)| {
                    write_bytes(bytes, offset.wrapping_add(index * size), size as u32, bits)
                };
                data.iter().zip(0..).try_for_each(write).ok_or_else(mistyped)
            }
            _ => {
                let [value] = self.constant(&Frame::default(), id, depth + 1)?[..] else { return Err(mistyped()) };
                let bits = match (self.b.constant_address(value), ty.scalar()?) {
                    (Some((object, offset)), _) => {
                        self.b.objects[object.index()].in_table = true;
                        Some(object.address().wrapping_add(offset))
                    }
                    (None, Scalar::BFloat) => self.b.as_constant(value).map(|bits| bits >> 16),
                    (None, _) => self.b.as_constant(value),
                };
                let bits =
                    bits.ok_or_else(|| Cause::unsupported("a table whose content is computed from addresses"))?;
                write_bytes(bytes, offset, self.b.ty(value).bytes().min(ty.scalar()?.bits().div_ceil(8)), bits)
                    .ok_or_else(mistyped)
            }
        }
    }
}
