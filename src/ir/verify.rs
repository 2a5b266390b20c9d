//! Checks that a [`Body`] is well typed and defines each value once. Debug builds run it after every pass.

use super::{Binary, Body, Cast, Compare, Op, Simd, Stmt, Type, Unary, Value, for_each_inst};
use crate::error::{Cause, Result};

impl Body {
    pub fn verify(&self) -> Result<()> {
        self.verify_code(&self.code, &mut vec![false; self.insts.len()])
    }

    /// Refuses input that uses a value ahead of its definition. Passes could make such a value its own operand.
    pub fn check_order(&self) -> Result<()> {
        let (mut is_used, mut is_early) = (vec![false; self.insts.len()], false);
        for_each_inst(&self.code, &mut |value| {
            self[value].args.iter().for_each(|arg| is_used[arg.index()] = true);
            is_early |= is_used[value.index()];
        });
        if is_early { Err(Cause::malformed("a value is used ahead of its definition")) } else { Ok(()) }
    }

    fn verify_code(&self, code: &[Stmt], defined: &mut [bool]) -> Result<()> {
        for stmt in code {
            let (is_right, subject) = match stmt {
                &Stmt::Inst(value) => {
                    let is_new = !std::mem::replace(&mut defined[value.index()], true);
                    (is_new && !self[value].op.is_constant() && self.is_well_typed(value), value)
                }
                Stmt::If(branch) => {
                    self.verify_code(&branch.then, defined)?;
                    self.verify_code(&branch.otherwise, defined)?;
                    (self[branch.condition].ty == Type::Bool, branch.condition)
                }
                Stmt::Loop(repeated) => {
                    self.verify_code(&repeated.body, defined)?;
                    (self[repeated.repeat].ty == Type::Bool, repeated.repeat)
                }
            };
            if !is_right {
                return Err(Cause::Internal(format!("ill-formed IR at `{}`", self.describe(subject))));
            }
        }
        Ok(())
    }

    fn is_well_typed(&self, value: Value) -> bool {
        use Type::{Bool, F32, I32, Pointer, Tuple, Void};
        let inst = &self[value];
        let (ty, args) = (inst.ty, inst.args.iter().map(|&arg| self[arg].ty).collect::<Vec<_>>());
        match (inst.op, &args[..]) {
            (Op::Unary(op), &[x]) => x == ty && unary_takes(op, ty),
            (Op::Binary(op), &[x, y]) => x == ty && y == ty && binary_takes(op, ty),
            (Op::Compare(op), &[x, y]) => x == y && ty == Bool && compare_takes(op, x),
            (Op::Cast(op), &[from]) => cast_takes(op, from, ty),
            (Op::Select, &[Bool, x, y]) => x == ty && y == ty,
            (Op::Fma, &[x, y, z]) => ty.is_float() && [x, y, z] == [ty; 3],
            (Op::Join, &[low, high]) => low == high && low.is_int() && ty.bits() == 2 * low.bits(),
            (Op::Get(variable), []) => ty == self.variables[variable.index()].ty,
            (Op::Set(variable), &[x]) => x == self.variables[variable.index()].ty,
            (Op::Extract(_), [Tuple]) | (Op::MakeTuple, _) => true,
            (Op::Offset { .. }, &[Pointer, index]) => index.is_int() && ty == Pointer,
            (Op::InSpace(_), [Pointer]) => ty == Pointer,
            (Op::Load { .. }, [Pointer]) => ty.bits() >= 8,
            (Op::Store { .. }, &[Pointer, x]) => x.bits() >= 8 && ty == Void,
            (Op::Atomic(_), [Pointer, operands @ ..]) => operands.iter().all(|&x| x == ty || ty == Void),
            (Op::LoadElement(_) | Op::StoreElement(_) | Op::AtomicElement(..) | Op::Handle(_), [index, ..]) => {
                index.is_int()
            }
            (Op::Simd(Simd::Shuffle | Simd::Rotate), &[x, I32]) => x == ty && matches!(ty, I32 | F32),
            (Op::Simd(Simd::Shuffle | Simd::Rotate), _) => false,
            (Op::Input(port, _), []) => ty == self[port].number.ty(),
            (Op::Output(port), &[x, ..]) => x == self[port].number.ty(),
            (Op::Derivative(_), [F32]) => ty == F32,
            (Op::Simd(_) | Op::Subgroup(_) | Op::Image(_) | Op::SetMeshCounts | Op::LaunchMeshes, _) => true,
            (Op::Thread(..) | Op::Residency, []) => ty.is_int(),
            (op, []) => op.has_effect(),
            _ => false,
        }
    }
}

fn unary_takes(op: Unary, ty: Type) -> bool {
    use Unary::*;
    match op {
        Opaque => true,
        FNeg | FAbs | Floor | Ceil | Trunc | RoundEven => ty.is_float(),
        BitCount | BitReverse | FindLsb | FindMsb => ty == Type::I32,
        _ => ty == Type::F32,
    }
}

fn binary_takes(op: Binary, ty: Type) -> bool {
    use Binary::*;
    match op {
        FAdd | FSub | FMul | FDiv | FMin | FMax => ty.is_float(),
        And | Or | Xor => ty.is_int() || ty == Type::Bool,
        UMulHigh => ty == Type::I32,
        _ => ty.is_int(),
    }
}

fn compare_takes(op: Compare, ty: Type) -> bool {
    use Compare::*;
    match op {
        FEq | FNe | FLt | FLe => ty.is_float(),
        Eq | Ne => ty.is_int() || matches!(ty, Type::Bool | Type::Pointer),
        _ => ty.is_int() || ty == Type::Pointer,
    }
}

fn cast_takes(op: Cast, from: Type, to: Type) -> bool {
    let integers = from.is_int() && to.is_int();
    from != to
        && match op {
            Cast::Unsigned => integers,
            Cast::Signed => integers && from.bits() < to.bits(),
            Cast::High => integers && from.bits() == 2 * to.bits(),
            Cast::Float => from.is_float() && to.is_float(),
            Cast::FloatToUnsigned | Cast::FloatToSigned => from.is_float() && to.is_int(),
            Cast::UnsignedToFloat | Cast::SignedToFloat => from.is_int() && to.is_float(),
            Cast::Bits => from.bits() == to.bits(),
        }
}
