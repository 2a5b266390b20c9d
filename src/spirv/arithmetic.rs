//! Operations whose result follows from their operands.

use super::Emitter;
use super::writer::{Id, Ids, TypeId};
use crate::Feature;
use crate::error::Result;
use crate::fold;
use crate::ir::{Binary, Cast, Compare, Inst, Type, Unary};
use rspirv::spirv::{Capability, Decoration, FPFastMathMode, GlslStd450Op as Glsl, Op as Opcode};

/// The one instruction that computes an operation.
pub enum Form {
    Core(Opcode),
    Extended(Glsl),
}
use Form::{Core, Extended};

fn unary_form(op: Unary) -> Form {
    match op {
        Unary::Opaque => Core(Opcode::CopyObject),
        Unary::FNeg => Core(Opcode::FNegate),
        Unary::FAbs => Extended(Glsl::FAbs),
        Unary::Floor => Extended(Glsl::Floor),
        Unary::Ceil => Extended(Glsl::Ceil),
        Unary::Trunc => Extended(Glsl::Trunc),
        Unary::RoundEven => Extended(Glsl::RoundEven),
        Unary::Sqrt => Extended(Glsl::Sqrt),
        Unary::InverseSqrt => Extended(Glsl::InverseSqrt),
        Unary::Exp2 => Extended(Glsl::Exp2),
        Unary::Log2 => Extended(Glsl::Log2),
        Unary::Sin => Extended(Glsl::Sin),
        Unary::Cos => Extended(Glsl::Cos),
        Unary::BitCount => Core(Opcode::BitCount),
        Unary::BitReverse => Core(Opcode::BitReverse),
        Unary::FindLsb => Extended(Glsl::FindILsb),
        Unary::FindMsb => Extended(Glsl::FindUMsb),
    }
}

pub fn binary_form(op: Binary, ty: Type) -> Form {
    match op {
        Binary::And if ty == Type::Bool => Core(Opcode::LogicalAnd),
        Binary::Or if ty == Type::Bool => Core(Opcode::LogicalOr),
        Binary::Xor if ty == Type::Bool => Core(Opcode::LogicalNotEqual),
        Binary::Add => Core(Opcode::IAdd),
        Binary::Sub => Core(Opcode::ISub),
        Binary::Mul => Core(Opcode::IMul),
        Binary::UDiv => Core(Opcode::UDiv),
        Binary::SDiv => Core(Opcode::SDiv),
        Binary::URem => Core(Opcode::UMod),
        Binary::SRem => Core(Opcode::SRem),
        Binary::And => Core(Opcode::BitwiseAnd),
        Binary::Or => Core(Opcode::BitwiseOr),
        Binary::Xor => Core(Opcode::BitwiseXor),
        Binary::Shl => Core(Opcode::ShiftLeftLogical),
        Binary::LShr => Core(Opcode::ShiftRightLogical),
        Binary::AShr => Core(Opcode::ShiftRightArithmetic),
        Binary::UMin => Extended(Glsl::UMin),
        Binary::UMax => Extended(Glsl::UMax),
        Binary::SMin => Extended(Glsl::SMin),
        Binary::SMax => Extended(Glsl::SMax),
        Binary::UMulHigh => Core(Opcode::UMulExtended),
        Binary::FAdd => Core(Opcode::FAdd),
        Binary::FSub => Core(Opcode::FSub),
        Binary::FMul => Core(Opcode::FMul),
        Binary::FDiv => Core(Opcode::FDiv),
        Binary::FMin => Extended(Glsl::NMin),
        Binary::FMax => Extended(Glsl::NMax),
    }
}

fn compare_opcode(op: Compare, operands: Type) -> Opcode {
    match op {
        Compare::Eq if operands == Type::Bool => Opcode::LogicalEqual,
        Compare::Ne if operands == Type::Bool => Opcode::LogicalNotEqual,
        Compare::Eq => Opcode::IEqual,
        Compare::Ne => Opcode::INotEqual,
        Compare::ULt => Opcode::ULessThan,
        Compare::ULe => Opcode::ULessThanEqual,
        Compare::SLt => Opcode::SLessThan,
        Compare::SLe => Opcode::SLessThanEqual,
        Compare::FEq => Opcode::FOrdEqual,
        Compare::FNe => Opcode::FUnordNotEqual,
        Compare::FLt => Opcode::FOrdLessThan,
        Compare::FLe => Opcode::FOrdLessThanEqual,
    }
}

fn cast_opcode(op: Cast) -> Opcode {
    match op {
        Cast::Unsigned | Cast::High => Opcode::UConvert,
        Cast::Signed => Opcode::SConvert,
        Cast::Float => Opcode::FConvert,
        Cast::FloatToUnsigned => Opcode::ConvertFToU,
        Cast::FloatToSigned => Opcode::ConvertFToS,
        Cast::UnsignedToFloat => Opcode::ConvertUToF,
        Cast::SignedToFloat => Opcode::ConvertSToF,
        Cast::Bits => Opcode::Bitcast,
    }
}

/// The type of an instruction's result, and its operands.
struct Operation {
    ty: TypeId,
    args: Ids,
}

impl Emitter<'_> {
    #[inline]
    fn operation(&mut self, inst: &Inst) -> Result<Operation> {
        let ty = self.w.scalar_type(inst.ty);
        let args = self.values(&inst.args)?;
        Ok(Operation { ty, args })
    }

    #[inline]
    fn emit_form(&mut self, form: Form, inst: &Inst) -> Result<Id> {
        // Most have one operand or two, which need no list.
        let ty = self.w.scalar_type(inst.ty);
        Ok(match inst.args[..] {
            [x] => {
                let operands = [self.value(x)?];
                self.write_form(form, ty, &operands)
            }
            [x, y] => {
                let operands = [self.value(x)?, self.value(y)?];
                self.write_form(form, ty, &operands)
            }
            _ => {
                let operands = self.values(&inst.args)?;
                self.write_form(form, ty, &operands)
            }
        })
    }

    #[inline(always)]
    pub(super) fn write_form(&mut self, form: Form, ty: TypeId, operands: &[Id]) -> Id {
        match form {
            Core(opcode) => self.w.compute(opcode, ty, operands),
            Extended(opcode) => self.w.ext_inst(opcode, ty, operands),
        }
    }

    /// Keeps the driver from fusing or reordering a float operation that has no fast-math flags.
    fn forbid_contraction(&mut self, result: Id, inst: &Inst) {
        if inst.ty.is_float() && !inst.fast {
            self.w.decorate(result, Decoration::NoContraction);
        }
    }

    pub(super) fn emit_unary(&mut self, op: Unary, inst: &Inst) -> Result<Id> {
        self.emit_form(unary_form(op), inst)
    }

    pub(super) fn emit_binary(&mut self, op: Binary, inst: &Inst) -> Result<Id> {
        if op == Binary::UMulHigh {
            return self.emit_mul_high(inst);
        }
        if op == Binary::SRem {
            return self.emit_signed_remainder(inst);
        }
        if matches!(op, Binary::FMin | Binary::FMax) && !inst.fast {
            return self.emit_precise_extreme(op, inst);
        }
        if op == Binary::Xor && inst.ty == Type::Bool && self.body.as_constant(inst.args[1]) == Some(1) {
            let Operation { ty, args } = self.operation(inst)?;
            return Ok(self.w.compute(Opcode::LogicalNot, ty, &args[..1]));
        }
        let result = self.emit_form(binary_form(op, inst.ty), inst)?;
        self.forbid_contraction(result, inst);
        Ok(result)
    }

    /// `NMin` and `NMax` may assume that no operand is NaN, unless float controls 2 say otherwise.
    fn emit_precise_extreme(&mut self, op: Binary, inst: &Inst) -> Result<Id> {
        if self.target.features.contains(Feature::FloatControls2) {
            let result = self.emit_form(binary_form(op, inst.ty), inst)?;
            self.w.require(Capability::FloatControls2, Feature::FloatControls2);
            self.w.extension("SPV_KHR_float_controls2");
            self.w.decorate_with(result, Decoration::FPFastMathMode, FPFastMathMode::NONE.bits());
            return Ok(result);
        }
        let Operation { ty, args } = self.operation(inst)?;
        let boolean = self.w.scalar_type(Type::Bool);
        let order = if op == Binary::FMin { Opcode::FOrdLessThan } else { Opcode::FOrdGreaterThan };
        let mut takes_first = self.w.compute(order, boolean, &args);
        let second = self.body.as_constant(inst.args[1]);
        if second.is_none_or(|bits| fold::is_nan(inst.ty, bits)) {
            let second_is_nan = self.w.compute(Opcode::IsNan, boolean, &args[1..]);
            takes_first = self.w.compute(Opcode::LogicalOr, boolean, &[takes_first, second_is_nan]);
        }
        Ok(self.w.compute(Opcode::Select, ty, &[takes_first, args[0], args[1]]))
    }

    fn emit_mul_high(&mut self, inst: &Inst) -> Result<Id> {
        const HIGH_HALF: u32 = 1;
        let Operation { ty, args } = self.operation(inst)?;
        let halves = self.w.pair_type(ty);
        let product = self.w.compute(Opcode::UMulExtended, halves, &args);
        Ok(self.w.composite_extract(ty, product, HIGH_HALF))
    }

    /// `x - x / y * y`, since Vulkan leaves `OpSRem` undefined for negative operands.
    fn emit_signed_remainder(&mut self, inst: &Inst) -> Result<Id> {
        let Operation { ty, args } = self.operation(inst)?;
        let quotient = self.w.compute(Opcode::SDiv, ty, &args);
        let multiple = self.w.compute(Opcode::IMul, ty, &[quotient, args[1]]);
        Ok(self.w.compute(Opcode::ISub, ty, &[args[0], multiple]))
    }

    pub(super) fn emit_compare(&mut self, op: Compare, inst: &Inst) -> Result<Id> {
        let operand_type = self.body[inst.args[0]].ty;
        self.emit_form(Core(compare_opcode(op, operand_type)), inst)
    }

    /// Both halves of the word convert exactly, so only their sum rounds.
    fn emit_word_to_float(&mut self, inst: &Inst) -> Result<Id> {
        let Operation { ty, args } = self.operation(inst)?;
        let word = self.w.scalar_type(Type::I32);
        let halves = [0xffff_0000, 0x0000_ffff].map(|mask| {
            let mask = self.w.u32(mask);
            let half = self.w.compute(Opcode::BitwiseAnd, word, &[args[0], mask]);
            self.w.compute(Opcode::ConvertUToF, ty, &[half])
        });
        let sum = self.w.compute(Opcode::FAdd, ty, &halves);
        self.w.decorate(sum, Decoration::NoContraction);
        Ok(sum)
    }

    pub(super) fn emit_cast(&mut self, op: Cast, inst: &Inst) -> Result<Id> {
        let is_word_to_float = inst.ty == Type::F32 && self.body[inst.args[0]].ty == Type::I32;
        if op == Cast::UnsignedToFloat && is_word_to_float && self.target.inexact_unsigned_conversion {
            return self.emit_word_to_float(inst);
        }
        let Operation { ty, args } = self.operation(inst)?;
        let mut operand = args[0];
        if op == Cast::High {
            let wide = self.w.scalar_type(self.body[inst.args[0]].ty);
            let half_width = self.w.u32(inst.ty.bits());
            operand = self.w.compute(Opcode::ShiftRightLogical, wide, &[operand, half_width]);
        }
        let result = self.w.compute(cast_opcode(op), ty, &[operand]);
        if op == Cast::Float {
            self.forbid_contraction(result, inst);
        }
        Ok(result)
    }

    pub(super) fn emit_select(&mut self, inst: &Inst) -> Result<Id> {
        self.emit_form(Core(Opcode::Select), inst)
    }

    /// The instruction for `inst`, which multiplies and adds floats of type `ty`.
    pub(super) fn fma_form(&mut self, ty: Type, inst: &Inst) -> Form {
        let feature = Feature::fma(ty.bits());
        if inst.fast || !self.target.features.contains(feature) {
            return Extended(Glsl::Fma);
        }
        self.w.require(Capability::FMAKHR, feature);
        self.w.extension("SPV_KHR_fma");
        Core(Opcode::FmaKHR)
    }

    pub(super) fn emit_fma(&mut self, inst: &Inst) -> Result<Id> {
        let form = self.fma_form(inst.ty, inst);
        let result = self.emit_form(form, inst)?;
        self.forbid_contraction(result, inst);
        Ok(result)
    }

    pub(super) fn emit_join(&mut self, inst: &Inst) -> Result<Id> {
        let Operation { ty, args } = self.operation(inst)?;
        let half_width = self.w.u32(inst.ty.bits() / 2);
        let high = self.w.compute(Opcode::UConvert, ty, &[args[1]]);
        let shifted = self.w.compute(Opcode::ShiftLeftLogical, ty, &[high, half_width]);
        if self.body.as_constant(inst.args[0]) == Some(0) {
            return Ok(shifted);
        }
        let low = self.w.compute(Opcode::UConvert, ty, &[args[0]]);
        Ok(self.w.compute(Opcode::BitwiseOr, ty, &[low, shifted]))
    }
}
