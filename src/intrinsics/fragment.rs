//! What only fragment functions have: derivatives, discarding and helper threads.

use super::Call;
use crate::Stage;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Builtin, Op, Scalar, Type, Unary, Values};
use crate::math::round_to;
use smallvec::smallvec;

/// Refuses `call` in any other stage.
pub fn require_fragment_stage(call: &Call, stage: Stage) -> Result<()> {
    if stage != Stage::Fragment {
        return Err(Cause::unsupported(format!("{} in a {stage} function", call.name)));
    }
    Ok(())
}

/// Other stages may ask too, and have no helpers.
pub fn is_helper_thread(b: &mut Builder, stage: Stage) -> Values {
    let is_helper = if stage == Stage::Fragment { b.builtin(Builtin::HelperInvocation, 0) } else { b.bool(false) };
    smallvec![is_helper]
}

pub fn discard(b: &mut Builder, call: &Call, stage: Stage) -> Result<Values> {
    require_fragment_stage(call, stage)?;
    b.effect(Op::Demote, &[]);
    Ok(Values::new())
}

/// `dfdx`, `dfdy` or `fwidth`. Vulkan differentiates only `float`.
pub fn derivative(b: &mut Builder, call: &Call, stem: &str, stage: Stage) -> Result<Values> {
    const X_AXIS: u8 = 0;
    const Y_AXIS: u8 = 1;
    require_fragment_stage(call, stage)?;
    let operand = call.argument(0)?;
    call.require(operand.scalar.ty().is_float())?;

    let mut results = Values::new();
    for &element in &operand.values {
        let single = round_to(b, element, Scalar::Float);
        let along_x = b.append(Op::Derivative(X_AXIS), Type::F32, &[single]);
        let along_y = b.append(Op::Derivative(Y_AXIS), Type::F32, &[single]);
        let result = match stem {
            "dfdx" => along_x,
            "dfdy" => along_y,
            _ => {
                let x_magnitude = b.unary(Unary::FAbs, along_x);
                let y_magnitude = b.unary(Unary::FAbs, along_y);
                b.fadd(x_magnitude, y_magnitude)
            }
        };
        results.push(round_to(b, result, operand.scalar));
    }
    Ok(results)
}
