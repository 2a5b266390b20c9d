//! Gives `discard_fragment` its meaning on a device that cannot demote an invocation to a helper.
//!
//! Such a device can only end the invocation, which would spoil the derivatives of its neighbours. So a discard sets a
//! flag, and the code runs on as a helper would: it writes no memory, and is told that it is a helper. The one
//! [`Op::Demote`] that is left comes last, where the emitter may end the invocation.

use crate::error::Result;
use crate::ir::{Atomic, Body, Builder, Builtin, Code, Inst, IoBinding, Op, Type, Value, Variable};
use crate::{Feature, Target};
use smallvec::smallvec;

pub fn is_needed(body: &Body, target: &Target) -> bool {
    !target.features.contains(Feature::Demote) && body.any_op(&body.code, &|op| op == Op::Demote)
}

pub fn run(b: &mut Builder) -> Result<()> {
    let is_discarded = b.variable(Type::Bool);
    let code = b.swap_code(Code::new());
    let no = b.bool(false);
    b.set(is_discarded, no);
    b.extend(code);

    b.rewrite(|b, value| {
        let inst = b[value].clone();
        if inst.op == Op::Demote {
            let yes = b.bool(true);
            return Ok(Some(b.effect(Op::Set(is_discarded), &[yes])));
        }
        if asks_if_helper(b, inst.op) {
            let began_as_helper = b.append(inst.op, inst.ty, &inst.args);
            let discarded = b.get(is_discarded);
            return Ok(Some(b.or(began_as_helper, discarded)));
        }
        if writes_shared_memory(b, inst.op) {
            return Ok(Some(append_unless(b, is_discarded, &inst)));
        }
        Ok(None)
    })?;

    let discarded = b.get(is_discarded);
    b.if_then(discarded, |b| {
        b.effect(Op::Demote, &[]);
    });
    Ok(())
}

fn asks_if_helper(body: &Body, op: Op) -> bool {
    matches!(op, Op::Input(port, _) if body[port].binding == IoBinding::Builtin(Builtin::HelperInvocation))
}

/// An atomic load is left to run, since a loop may be waiting for what it reads.
fn writes_shared_memory(body: &Body, op: Op) -> bool {
    match op {
        Op::AtomicElement(_, atomic) => atomic != Atomic::Load,
        Op::Image(image) => image.action.writes(),
        _ => op.has_effect() && op.memory().is_some() && !body.accesses_private(op),
    }
}

/// Appends `inst` under a branch. Its result is zero where it is skipped.
fn append_unless(b: &mut Builder, is_discarded: Variable, inst: &Inst) -> Value {
    let discarded = b.get(is_discarded);
    let is_live = b.not(discarded);
    if inst.ty == Type::Void {
        let (code, effect) = b.nested(|b| b.effect(inst.op, &inst.args));
        b.push_if(is_live, code, Code::new());
        return effect;
    }
    let zero = b.constant(inst.ty, 0);
    b.if_else(is_live, |b| smallvec![b.append(inst.op, inst.ty, &inst.args)], &[zero])[0]
}
