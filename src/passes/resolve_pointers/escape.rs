//! Refuses code that stores a made-up address where the application, or another stage, can read it.
//!
//! A buffer that is bound by descriptor has no address, nor has a variable. The one that this pass makes up for it means
//! nothing outside the shader, so a later shader that followed it would read the wrong memory.

use super::points_to::{Pointee, PointsTo};
use crate::error::{Error, ErrorKind};
use crate::ir::{Binary, Body, Cast, Op, Type, Value};

/// `insts` is every instruction of the code, in order.
pub fn check(body: &Body, insts: &[Value], points_to: &PointsTo) -> Result<(), Error> {
    // The integers that hold a made-up address.
    let mut is_tainted = vec![false; body.insts.len()];
    for &value in insts {
        let inst = &body[value];
        let is_made_up = |arg: Value| is_tainted[arg.index()] || matches!(points_to.of(arg), [Pointee::Object(_), ..]);
        match inst.op {
            Op::Cast(Cast::Bits) | Op::Select | Op::Binary(Binary::Add | Binary::Or) if inst.ty == Type::I64 => {
                is_tainted[value.index()] = inst.args.iter().any(|&arg| is_made_up(arg));
            }
            Op::Store { .. } if is_made_up(inst.args[1]) => {
                let destinations = points_to.of(inst.args[0]);
                if destinations.iter().any(|pointee| pointee.is_external(body)) {
                    return Err(Error::mismatch(ErrorKind::AddressEscapes, REFUSAL));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

const REFUSAL: &str = "it stores the address of a buffer or variable that has none; pass that buffer by address";
