//! Constants and specialization constants. Each is declared once, when it is first asked for.

use super::{Id, TypeId, Writer, words};
use crate::ir::{NumericType, Type};
use rspirv::spirv::{Decoration, Op, Word};
use smallvec::{SmallVec, smallvec};

impl Writer {
    #[inline]
    fn declare_constant<L>(&mut self, op: Op, ty: TypeId, operands: L) -> Id
    where
        L: IntoIterator<Item = Word, IntoIter: ExactSizeIterator + Clone>,
    {
        let operands = operands.into_iter();
        let mut key: SmallVec<_> = smallvec![ty.word()];
        for operand in operands.clone() {
            key.push(operand);
        }
        let constant = self.intern(op, key);
        if constant.is_new {
            self.globals.push_list(op, &[ty.word(), constant.id.word()], operands);
        }
        constant.id
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let type_id = self.scalar_type(ty);
        let low = bits as Word;
        let high = (bits >> Word::BITS) as Word;
        if ty == Type::Bool {
            let op = if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue };
            self.declare_constant(op, type_id, [])
        } else if ty.bits() > Word::BITS {
            self.declare_constant(Op::Constant, type_id, [low, high])
        } else {
            self.declare_constant(Op::Constant, type_id, [low])
        }
    }

    pub fn u32(&mut self, number: u32) -> Id {
        self.constant(Type::I32, number.into())
    }

    pub fn i32(&mut self, number: i32) -> Id {
        let ty = self.numeric_type(NumericType::Signed);
        self.declare_constant(Op::Constant, ty, [number.cast_unsigned()])
    }

    pub fn constant_composite(&mut self, ty: TypeId, parts: &[Id]) -> Id {
        self.declare_constant(Op::ConstantComposite, ty, words(parts))
    }

    /// The `u32` specialization constant that the application knows as `spec_id`.
    pub fn spec_constant(&mut self, spec_id: u32, default: u32) -> Id {
        let ty = self.scalar_type(Type::I32);
        let constant = self.intern(Op::SpecConstant, smallvec![spec_id]);
        if constant.is_new {
            self.globals.push(Op::SpecConstant, &[ty.word(), constant.id.word(), default]);
            self.decorate_with(constant.id, Decoration::SpecId, spec_id);
        }
        constant.id
    }

    pub fn spec_composite(&mut self, ty: TypeId, parts: &[Id]) -> Id {
        self.declare_constant(Op::SpecConstantComposite, ty, words(parts))
    }

    /// `op` on two `u32` constants, computed when they are specialized.
    pub fn spec_binary(&mut self, op: Op, x: Id, y: Id) -> Id {
        let ty = self.scalar_type(Type::I32);
        self.declare_constant(Op::SpecConstantOp, ty, [op as Word, x.word(), y.word()])
    }

    /// The specialization constant `x`, divided by `divisor` and rounded up.
    pub fn spec_div_ceil(&mut self, x: Id, divisor: u32) -> Id {
        let bias = self.u32(divisor - 1);
        let divisor = self.u32(divisor);
        let biased = self.spec_binary(Op::IAdd, x, bias);
        self.spec_binary(Op::UDiv, biased, divisor)
    }
}
