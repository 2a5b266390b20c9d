//! The intrinsics that ask about function constants. Their answers are constants, so the code they guard folds away.

use super::{Call, Context};
use crate::error::Result;
use crate::ir::{Builder, Type, Values};
use smallvec::smallvec;

/// Whether the application has set the constant that the operand points to.
pub fn is_defined(b: &mut Builder, call: &Call, context: &Context) -> Result<Values> {
    let pointer = call.typed(0, Type::Pointer)?;
    let Some((object, _)) = b.constant_address(pointer) else { return Err(call.unknown()) };
    Ok(smallvec![b.bool(context.defined_constants.contains(&object))])
}

/// 0 for zero, and 1 for any other integer.
pub fn normalize_predicate(b: &mut Builder, call: &Call) -> Result<Values> {
    let holds = b.ne(call.integer(0)?, 0);
    Ok(smallvec![b.resize_unsigned(holds, call.result()?.ty())])
}
