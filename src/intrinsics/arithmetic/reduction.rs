//! Reductions over the elements of one vector: `any`, `all` and `llvm.vector.reduce.*`.

use super::lanes::Lanes;
use crate::intrinsics::Scalar;
use crate::ir::{Binary, Builder, Type, Value, Values};
use crate::math::conversion::narrow;
use crate::math::float;
use crate::math::shorthand::ones;
use smallvec::smallvec;

#[derive(Clone, Copy)]
pub enum Reduction {
    Bools(Binary),
    Integers(Binary),
    Floats(fn(&mut Builder, Value, Value) -> Value),
    /// In order, from a first operand.
    Accumulated(Binary),
}

pub fn find(stem: &str) -> Option<Reduction> {
    use Reduction::{Accumulated, Bools, Floats, Integers};
    Some(match stem {
        "all" => Bools(Binary::And),
        "any" => Bools(Binary::Or),
        _ => match stem.strip_prefix("vector.reduce.")? {
            "add" => Integers(Binary::Add),
            "mul" => Integers(Binary::Mul),
            "and" => Integers(Binary::And),
            "or" => Integers(Binary::Or),
            "xor" => Integers(Binary::Xor),
            "smax" => Integers(Binary::SMax),
            "smin" => Integers(Binary::SMin),
            "umax" => Integers(Binary::UMax),
            "umin" => Integers(Binary::UMin),
            "fmax" => Floats(Builder::fmax),
            "fmin" => Floats(Builder::fmin),
            "fmaximum" => Floats(float::common::maximum),
            "fminimum" => Floats(float::common::minimum),
            "fadd" => Accumulated(Binary::FAdd),
            "fmul" => Accumulated(Binary::FMul),
            _ => return None,
        },
    })
}

pub fn expand(b: &mut Builder, reduction: Reduction, lanes: Lanes) -> Option<Values> {
    let skipped = usize::from(matches!(reduction, Reduction::Accumulated(_)));
    let vector = Lanes { args: lanes.args.get(skipped..)?, ..lanes }.reduced()?;
    let (scalar, elements) = (vector.scalar, vector.values.iter().copied());
    let result = match (reduction, scalar) {
        (Reduction::Bools(op), Scalar::Int(1))
        | (Reduction::Integers(op @ (Binary::And | Binary::Or | Binary::Xor)), Scalar::Int(_)) => {
            elements.reduce(|x, y| b.binary(op, x, y))?
        }
        (Reduction::Integers(op), Scalar::Int(bits)) => {
            let (ty, bits) = (scalar.ty().max(Type::I8), u32::from(bits));
            let extend = |x| {
                let x = b.resize_unsigned(x, ty);
                if matches!(op, Binary::SMin | Binary::SMax) { b.spread_sign(x, bits) } else { x }
            };
            let total = elements.map(extend).collect::<Values>().into_iter().reduce(|x, y| b.binary(op, x, y))?;
            let total = b.and(total, ones(bits));
            b.resize_unsigned(total, scalar.ty())
        }
        (Reduction::Floats(combine), _) if scalar.ty().is_float() => elements.reduce(|x, y| combine(b, x, y))?,
        (Reduction::Accumulated(op), _) if scalar.ty().is_float() => {
            let start = Lanes { args: &lanes.args[..1], ..lanes }.reduced().filter(|start| start.values.len() == 1)?;
            elements.fold(start.values[0], |x, y| {
                let total = b.binary(op, x, y);
                narrow(b, total, scalar)
            })
        }
        _ => return None,
    };
    Some(smallvec![result])
}
