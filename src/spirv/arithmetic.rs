//! Operations whose result follows from their operands.

use super::Emitter;
use super::writer::{GLSL, Id};
use crate::error::Result;
use crate::ir::{Binary, Cast, Compare, Inst, Op, Type, Unary};
use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op as Code};

enum Form {
    Core(Code),
    Extended(Glsl),
}
use Form::{Core, Extended};

fn unary(op: Unary) -> Form {
    match op {
        Unary::Opaque => Core(Code::CopyObject),
        Unary::FNeg => Core(Code::FNegate),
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
        Unary::BitCount => Core(Code::BitCount),
        Unary::BitReverse => Core(Code::BitReverse),
        Unary::FindLsb => Extended(Glsl::FindILsb),
        Unary::FindMsb => Extended(Glsl::FindUMsb),
    }
}

fn binary(op: Binary, ty: Type) -> Form {
    match op {
        Binary::And if ty == Type::Bool => Core(Code::LogicalAnd),
        Binary::Or if ty == Type::Bool => Core(Code::LogicalOr),
        Binary::Xor if ty == Type::Bool => Core(Code::LogicalNotEqual),
        Binary::Add => Core(Code::IAdd),
        Binary::Sub => Core(Code::ISub),
        Binary::Mul => Core(Code::IMul),
        Binary::UDiv => Core(Code::UDiv),
        Binary::SDiv => Core(Code::SDiv),
        Binary::URem => Core(Code::UMod),
        Binary::SRem => Core(Code::SRem),
        Binary::And => Core(Code::BitwiseAnd),
        Binary::Or => Core(Code::BitwiseOr),
        Binary::Xor => Core(Code::BitwiseXor),
        Binary::Shl => Core(Code::ShiftLeftLogical),
        Binary::LShr => Core(Code::ShiftRightLogical),
        Binary::AShr => Core(Code::ShiftRightArithmetic),
        Binary::UMin => Extended(Glsl::UMin),
        Binary::UMax => Extended(Glsl::UMax),
        Binary::SMin => Extended(Glsl::SMin),
        Binary::SMax => Extended(Glsl::SMax),
        Binary::UMulHigh => Core(Code::UMulExtended),
        Binary::FAdd => Core(Code::FAdd),
        Binary::FSub => Core(Code::FSub),
        Binary::FMul => Core(Code::FMul),
        Binary::FDiv => Core(Code::FDiv),
        Binary::FMin => Extended(Glsl::NMin),
        Binary::FMax => Extended(Glsl::NMax),
    }
}

fn compare(op: Compare, operands: Type) -> Code {
    match op {
        Compare::Eq if operands == Type::Bool => Code::LogicalEqual,
        Compare::Ne if operands == Type::Bool => Code::LogicalNotEqual,
        Compare::Eq => Code::IEqual,
        Compare::Ne => Code::INotEqual,
        Compare::ULt => Code::ULessThan,
        Compare::ULe => Code::ULessThanEqual,
        Compare::SLt => Code::SLessThan,
        Compare::SLe => Code::SLessThanEqual,
        Compare::FEq => Code::FOrdEqual,
        Compare::FNe => Code::FUnordNotEqual,
        Compare::FLt => Code::FOrdLessThan,
        Compare::FLe => Code::FOrdLessThanEqual,
    }
}

fn cast(op: Cast) -> Code {
    match op {
        Cast::Unsigned | Cast::High => Code::UConvert,
        Cast::Signed => Code::SConvert,
        Cast::Float => Code::FConvert,
        Cast::FloatToUnsigned => Code::ConvertFToU,
        Cast::FloatToSigned => Code::ConvertFToS,
        Cast::UnsignedToFloat => Code::ConvertUToF,
        Cast::SignedToFloat => Code::ConvertSToF,
        Cast::Bits => Code::Bitcast,
    }
}

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst) -> Result<Id> {
        let (ty, operand_type, mut args) = (self.w.ty(inst.ty), self.body[inst.args[0]].ty, self.ids(&inst.args));
        let form = match inst.op {
            Op::Binary(Binary::UMulHigh) => {
                let pair = self.w.declared(Code::TypeStruct, &[ty, ty]);
                let product = self.w.compute(Code::UMulExtended, pair, &args);
                return Ok(self.w.compute(Code::CompositeExtract, ty, &[product, 1]));
            }
            // Vulkan leaves `OpSRem` undefined for negative operands.
            Op::Binary(Binary::SRem) => {
                let quotient = self.w.compute(Code::SDiv, ty, &args);
                args[1] = self.w.compute(Code::IMul, ty, &[quotient, args[1]]);
                Core(Code::ISub)
            }
            Op::Binary(Binary::Xor) if inst.ty == Type::Bool && self.body.as_constant(inst.args[1]) == Some(1) => {
                args.pop();
                Core(Code::LogicalNot)
            }
            Op::Cast(Cast::High) => {
                let (wide, count) = (self.w.ty(operand_type), self.w.u32(inst.ty.bits()));
                args[0] = self.w.compute(Code::ShiftRightLogical, wide, &[args[0], count]);
                Core(Code::UConvert)
            }
            Op::Join => {
                let (count, high) = (self.w.u32(operand_type.bits()), self.w.compute(Code::UConvert, ty, &args[1..]));
                args[1] = self.w.compute(Code::ShiftLeftLogical, ty, &[high, count]);
                if self.body.as_constant(inst.args[0]) == Some(0) {
                    return Ok(args[1]);
                }
                args[0] = self.w.compute(Code::UConvert, ty, &args[..1]);
                Core(Code::BitwiseOr)
            }
            Op::Unary(op) => unary(op),
            Op::Binary(op) => binary(op, inst.ty),
            Op::Compare(op) => Core(compare(op, operand_type)),
            Op::Cast(op) => Core(cast(op)),
            Op::Fma => Extended(Glsl::Fma),
            _ => Core(Code::Select),
        };
        let id = match form {
            Core(code) => self.w.compute(code, ty, &args),
            Extended(code) => {
                args.insert_from_slice(0, &[GLSL, code as u32]);
                self.w.compute(Code::ExtInst, ty, &args)
            }
        };
        if !inst.fast && inst.ty.is_float() && matches!(inst.op, Op::Binary(_) | Op::Fma | Op::Cast(Cast::Float)) {
            self.w.decorate(id, Decoration::NoContraction, &[]);
        }
        Ok(id)
    }
}
