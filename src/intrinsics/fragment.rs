//! What only fragment functions have: derivatives, discarding and helper threads.

use super::{Call, Scalar};
use crate::Stage;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Builtin, Op, Type, Unary, Value, Values};
use crate::math::{Number, convert};
use smallvec::smallvec;

pub fn expand(b: &mut Builder, call: &Call, name: &str, stage: Stage) -> Result<Values> {
    match (name, stage) {
        ("simd_is_helper_thread" | "quad_is_helper_thread", Stage::Fragment) => {
            Ok(smallvec![b.builtin(Builtin::HelperInvocation, 0)])
        }
        ("simd_is_helper_thread" | "quad_is_helper_thread", _) => Ok(smallvec![b.bool(false)]),
        ("discard_fragment", Stage::Fragment) => {
            b.effect(Op::Demote, &[]);
            Ok(Values::new())
        }
        (_, Stage::Fragment) => {
            let operand =
                call.argument(0).ok().filter(|operand| operand.scalar.ty().is_float()).ok_or_else(|| call.unknown())?;
            Ok(operand.values.iter().map(|&x| derivative(b, name, x, operand.scalar)).collect())
        }
        _ => Err(Cause::unsupported(format!("{} in a {stage} function", call.name))),
    }
}

/// Vulkan differentiates only floats.
fn derivative(b: &mut Builder, name: &str, x: Value, scalar: Scalar) -> Value {
    let x = convert(b, x, Number::float(scalar), Number::float(Scalar::Float));
    let [across, down] = [0, 1].map(|axis| b.append(Op::Derivative(axis), Type::F32, &[x]));
    let result = match name {
        "dfdx" => across,
        "dfdy" => down,
        _ => {
            let [across, down] = [across, down].map(|slope| b.unary(Unary::FAbs, slope));
            b.fadd(across, down)
        }
    };
    convert(b, result, Number::float(Scalar::Float), Number::float(scalar))
}
