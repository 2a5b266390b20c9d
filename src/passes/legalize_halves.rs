//! Holds halves in `float`s, for devices without `shaderFloat16`.
//!
//! Code with `F16` values goes in, and code with none comes out. Each becomes the `F32` of the same value, so choices,
//! comparisons and widening cost nothing, and each operation whose result may not be a half is followed by a rounding.
//! A `float` has over twice a half's digits, so rounding a sum or a product twice gives what rounding once would.
//!
//! Memory and bit casts keep the 16-bit encoding, as `I16`.

use crate::error::{Cause, Result};
use crate::ir::op_groups::{pipeline_op, pointer_op};
use crate::ir::{Binary, Body, Builder, Cast, Inst, Op, Subgroup, Type, Unary, Value, Values, for_each_inst};
use crate::math::float::fma;
use crate::math::{half, narrow_for_16_bits};
use crate::{Feature, Features};

pub fn is_needed(body: &Body, features: Features) -> bool {
    !features.contains(Feature::Float16) && body.insts.iter().any(|inst| inst.ty == Type::F16)
}

pub fn run(b: &mut Builder) -> Result<()> {
    // The walk replaces operands before it shows an instruction, so their types are noted first.
    let mut has_half = vec![false; b.insts.len()];
    for_each_inst(&b.code, &mut |value| {
        let inst = &b[value];
        has_half[value.index()] = inst.ty == Type::F16 || inst.args.iter().any(|&arg| b.ty(arg) == Type::F16);
    });
    for variable in &mut b.variables {
        variable.ty = holder(variable.ty);
    }
    b.rewrite(|b, value| if has_half[value.index()] { legalize(b, b[value].clone()).map(Some) } else { Ok(None) })
}

fn holder(ty: Type) -> Type {
    if ty == Type::F16 { Type::F32 } else { ty }
}

fn legalize(b: &mut Builder, inst: Inst) -> Result<Value> {
    // Only constants are still halves, and their conversion folds.
    let args: Values = inst.args.iter().map(|&arg| b.cast(Cast::Float, arg, holder(b.ty(arg)))).collect();
    let in_float = |b: &mut Builder| b.emit(inst.op, holder(inst.ty), &args);
    let unrounded = match inst.op {
        Op::Cast(op) => return Ok(cast(b, op, args[0], inst.ty)),
        // These give one of their operands, its negation, an integer that a half holds, or no half.
        Op::Unary(Unary::Opaque | Unary::FNeg | Unary::FAbs)
        | Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::RoundEven)
        | Op::Binary(Binary::FMin | Binary::FMax)
        | Op::Compare(_)
        | Op::Select
        | Op::Get(_)
        | Op::Set(_)
        | Op::MakeTuple
        | Op::Extract(_)
        | Op::Subgroup(Subgroup::Shuffle | Subgroup::QuadSwap(_)) => return Ok(in_float(b)),
        Op::Fma if !inst.fast => fma::in_wider_type(b, [args[0], args[1], args[2]], Type::F32),
        Op::Fma | Op::Unary(_) | Op::Binary(_) | Op::Subgroup(_) => in_float(b),
        // Only an atomic operation reaches memory as a half.
        Op::AtomicElement(..) | Op::LoadElement(_) | Op::StoreElement(_) => {
            return Err(Cause::MissingFeature(Feature::Float16));
        }
        Op::Const(_)
        | Op::Poison
        | Op::SpecConstant { .. }
        | Op::Join
        | Op::Handle(_)
        | Op::Vector(_)
        | Op::Tile(_)
        | Op::Input(..)
        | Op::Interpolate(..)
        | Op::Thread(..)
        | Op::Barrier(..)
        | Op::Simd(_)
        | Op::Image(_)
        | Op::Residency
        | Op::RayQuery(..)
        | Op::Derivative(_)
        | pointer_op!()
        | pipeline_op!() => return Err(Cause::Internal(format!("{:?} works on a half", inst.op))),
    };
    Ok(half::round(b, unrounded))
}

/// A cast to a half, or from the half that `x` holds.
fn cast(b: &mut Builder, op: Cast, x: Value, to: Type) -> Value {
    let single = match (op, to) {
        (Cast::Bits, Type::F16) => return half::decode(b, x),
        (Cast::Bits, _) => return half::encode(b, x),
        (Cast::Float, Type::F16) if b.ty(x) == Type::F64 => b.exactly(|b| narrow_for_16_bits(b, x)),
        // An integer that a `float` cannot hold is past the range of `half`, so it too rounds once.
        (_, Type::F16) => b.cast(op, x, Type::F32),
        _ => return b.cast(op, x, to),
    };
    if is_small_integer(b, single) { single } else { half::round(b, single) }
}

/// Whether `x` was converted from a byte, all of whose values are halves.
fn is_small_integer(body: &Body, x: Value) -> bool {
    let inst = &body[x];
    matches!(inst.op, Op::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat)) && body[inst.args[0]].ty == Type::I8
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_ir, divergent, output};

    #[test]
    fn halves_become_floats_and_exact_operations_are_not_rounded() {
        let mut b = Builder::default();
        let index = divergent(&mut b);
        let byte = b.cast(Cast::Unsigned, index, Type::I8);
        let x = b.cast(Cast::UnsignedToFloat, byte, Type::F16);
        let larger = b.fmax(x, 1.5);
        let widened = b.cast(Cast::Float, larger, Type::F32);
        let bits = b.bitcast(widened, Type::I32);
        output(&mut b, bits);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %1: I8 = Cast(Unsigned) %0
            %2: F16 = Cast(UnsignedToFloat) %1
            %4: F16 = Binary(FMax) %2 0x3e00
            %5: F32 = Cast(Float) %4
            %6: I32 = Cast(Bits) %5
            StoreElement(Object(ObjectId(0))) 0x0 %6
            ",
        );
        run(&mut b).unwrap();
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %1: I8 = Cast(Unsigned) %0
            %9: F32 = Cast(UnsignedToFloat) %1
            %11: F32 = Binary(FMax) %9 0x3fc00000
            %6: I32 = Cast(Bits) %11
            StoreElement(Object(ObjectId(0))) 0x0 %6
            ",
        );
    }
}
