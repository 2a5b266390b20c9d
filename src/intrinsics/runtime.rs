//! Metal's runtime library. A linked library defines these functions, and a lone `.air` file only declares them.
//!
//! A name has a stem and then the operands' types, as `___metal_ldexp_v2float_v2int32` does. Each call is expanded as
//! the intrinsic of the same stem.

use super::{Call, arithmetic};
use crate::Target;
use crate::error::Result;
use crate::ir::{Builder, Value, Values};
use crate::math::float::classify::{Classes, is_in_class};
use crate::math::float::common::copysign;
use std::iter::zip;

pub const PREFIX: &str = "___metal_";

/// The mode that asks for fast math.
const FAST: u64 = 0;

struct Function {
    stem: &'static str,
    /// Whether a last operand says how exact it has to be.
    takes_mode: bool,
}

const FUNCTIONS: [Function; 6] = [
    Function { stem: "fract", takes_mode: true },
    Function { stem: "ilogb", takes_mode: true },
    Function { stem: "ldexp", takes_mode: true },
    Function { stem: "frexp", takes_mode: false },
    Function { stem: "extract_bits", takes_mode: false },
    Function { stem: "insert_bits", takes_mode: false },
];

/// `name` lacks the [`PREFIX`].
pub fn expand(b: &mut Builder, call: &Call, name: &str, target: &Target) -> Result<Values> {
    let Some((function, types)) = find(name) else { return Err(call.unknown()) };
    let mut args = call.args.clone();
    let mut is_fast = false;
    if function.takes_mode {
        let mode = call.integer(args.len().saturating_sub(1))?;
        is_fast = b.as_constant(mode) == Some(FAST);
        args.pop();
    }

    let sign = if types.contains("uint") { "u" } else { "s" };
    let intrinsic = Call { name: &format!("air.{}.{sign}", function.stem), args, results: call.results };
    let Ok(Some(results)) = arithmetic::expand(b, &intrinsic, target) else { return Err(call.unknown()) };
    if function.stem == "fract" && !is_fast {
        return Ok(zip(&call.args[0].values, results).map(|(&x, fraction)| zero_if_infinite(b, x, fraction)).collect());
    }
    Ok(results)
}

/// The function, and the types in its `name`.
fn find(name: &str) -> Option<(&'static Function, &str)> {
    FUNCTIONS.iter().find_map(|function| Some((function, name.strip_prefix(function.stem)?.strip_prefix('_')?)))
}

/// The library's precise `fract` of an infinity is a zero of the same sign.
fn zero_if_infinite(b: &mut Builder, x: Value, fraction: Value) -> Value {
    let is_infinite = is_in_class(b, x, Classes::INFINITE);
    let zero = b.constant(b.ty(x), 0);
    let signed_zero = copysign(b, zero, x);
    b.select(is_infinite, signed_zero, fraction)
}
