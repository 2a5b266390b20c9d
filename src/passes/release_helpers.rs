//! Lets each compare-exchange succeed in the helper invocations of a fragment function.
//!
//! A helper's atomic operations change nothing and give undefined values, so a loop that retries until it reads what it
//! expected might never end. Here a helper reads just that. The loops may be the shader's own, or those that stand for
//! float atomics.

use crate::error::Result;
use crate::ir::{Atomic, Body, Builder, Builtin, ImageAction, Op};

pub fn is_needed(body: &Body) -> bool {
    body.any_op(&body.code, &is_compare_exchange)
}

pub fn run(b: &mut Builder) -> Result<()> {
    b.rewrite(|b, value| {
        if !is_compare_exchange(b[value].op) {
            return Ok(None);
        }
        let inst = b[value].clone();
        let Some(&expected) = inst.args.last() else { return Ok(None) };
        let old = b.append(inst.op, inst.ty, &inst.args);
        let is_helper = b.builtin(Builtin::HelperInvocation, 0);
        Ok(Some(b.select(is_helper, expected, old)))
    })
}

fn is_compare_exchange(op: Op) -> bool {
    match op {
        Op::AtomicElement(_, atomic) => atomic == Atomic::CompareExchange,
        Op::Image(image) => image.action == ImageAction::Update(Atomic::CompareExchange),
        _ => false,
    }
}
