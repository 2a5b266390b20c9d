//! Saturates the integers that are written to a texture.
//!
//! Vulkan leaves undefined an integer that the format cannot hold, and does not let a shader ask for the format. So the
//! application states the width of the components. If it has not, a write that may not fit 8 bits gets a warning.

use super::Warnings;
use crate::contract::COMPONENT_BITS;
use crate::error::Result;
use crate::ir::{Binary, Body, Builder, Cast, HandleSlot, NumericType, ObjectKind, Op, Type, Value};
use crate::math::saturate_to_bits;

const COMPONENTS: usize = 4;

/// Changes the operands of `write`, which is about to be appended.
pub fn saturate(b: &mut Builder, write: Value, warnings: &mut Warnings) -> Result<()> {
    let handle = b[write].args[0];
    let object = b.handle_object(handle)?;
    let ObjectKind::Texture { slot, ty, .. } = b[object].kind else { return Ok(()) };
    if ty.texel == NumericType::Float {
        return Ok(());
    }
    let is_signed = ty.texel == NumericType::Signed;
    let element = b[handle].args[0];
    let first = b[write].args.len() - COMPONENTS;

    if let Some(widths) = b.stated(object, element).component_bits {
        for (position, bits) in (first..).zip(widths) {
            let component = b[write].args[position];
            b.insts[write.index()].args[position] = saturate_to_bits(b, component, bits.into(), ty.texel.signedness());
        }
    } else if !b[write].args[first..].iter().all(|&component| fits_a_byte(b, component, is_signed)) {
        warnings.insert(warning(&b[object].name, slot, b.as_constant(element).unwrap_or(0) as u32));
    }
    Ok(())
}

fn warning(name: &str, slot: HandleSlot, element: u32) -> String {
    const RISK: &str = "one that its format cannot hold is undefined where Metal saturates";
    let HandleSlot::Argument(index) = slot else {
        return format!("it writes integers to a texture from an argument buffer, and {RISK}");
    };
    let id = COMPONENT_BITS + index + element;
    format!(
        "it writes integers to the texture {name:?}, and {RISK}; \
         set specialization constant {id:#x} to the bits in a component (8, 10, 16 or 32)"
    )
}

/// Whether the operation that gives `x` shows that it fits 8 bits.
fn fits_a_byte(body: &Body, x: Value, is_signed: bool) -> bool {
    let max = if is_signed { i8::MAX as u64 } else { u8::MAX.into() };
    let is_small_constant = |value| body.as_constant(value).is_some_and(|bits| bits <= max);
    let inst = &body[x];
    match inst.op {
        Op::Const(bits) => bits <= max || is_signed && i8::try_from(bits as i32).is_ok(),
        Op::Poison => true,
        Op::Binary(Binary::And | Binary::UMin) => is_small_constant(inst.args[1]),
        Op::Select => inst.args[1..].iter().all(|&arm| is_small_constant(arm)),
        Op::Cast(Cast::Signed) => is_signed && body[inst.args[0]].ty == Type::I8,
        Op::Cast(Cast::Unsigned) => !is_signed && body[inst.args[0]].ty == Type::I8,
        _ => false,
    }
}
