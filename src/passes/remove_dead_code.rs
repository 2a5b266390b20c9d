//! Removes the instructions, branches and loops that no effect depends on.
//!
//! Everything starts out dead. An instruction with an effect is live, and so is whatever a live instruction needs: its
//! operands, the conditions of the branches and loops around it and, if it reads a variable, every write to that
//! variable. So a cycle that only feeds itself, such as an unused loop counter, goes too.

use crate::ir::{Body, Builder, Code, Op, ScopeId, Scopes, Stmt, Values};
use std::mem;

pub fn run(b: &mut Builder) {
    let is_live = mark(b);
    sweep(&mut b.code, &is_live);
}

/// For each value, whether it is live.
fn mark(body: &Body) -> Vec<bool> {
    let scopes = Scopes::new(body);
    let mut worklist = Vec::new();
    // For each variable, the writes that have not joined the worklist yet.
    let mut writes = Vec::new();
    writes.resize_with(body.variables.len(), Values::new);
    for &value in &scopes.order {
        let op = body[value].op;
        if let Op::Set(variable) = op {
            writes[variable.index()].push(value);
        } else if op.has_effect() {
            worklist.push(value);
        }
    }

    let mut is_live = vec![false; body.insts.len()];
    let mut is_live_scope = vec![false; scopes.count()];
    while let Some(value) = worklist.pop() {
        if is_live[value.index()] {
            continue;
        }
        is_live[value.index()] = true;

        let inst = &body[value];
        worklist.extend(inst.args.iter().filter(|arg| !is_live[arg.index()]));
        if let Op::Get(variable) = inst.op {
            worklist.extend_from_slice(&mem::take(&mut writes[variable.index()]));
        }
        for scope in scopes.outward(scopes.of(value).unwrap_or(ScopeId::ROOT)) {
            if is_live_scope[scope.index()] {
                break;
            }
            is_live_scope[scope.index()] = true;
            worklist.extend(scopes[scope].condition);
        }
    }
    is_live
}

/// Drops the dead instructions, and the branches and loops that this leaves empty.
fn sweep(code: &mut Code, is_live: &[bool]) {
    code.retain_mut(|stmt| match stmt {
        Stmt::Inst(value) => is_live[value.index()],
        Stmt::If(branch) => {
            sweep(&mut branch.then, is_live);
            sweep(&mut branch.otherwise, is_live);
            !branch.then.is_empty() || !branch.otherwise.is_empty()
        }
        Stmt::Loop(repeated) => {
            sweep(&mut repeated.body, is_live);
            !repeated.body.is_empty()
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_ir, divergent, output};

    #[test]
    fn a_loop_that_feeds_only_itself_goes_and_the_condition_of_an_effect_stays() {
        let mut b = Builder::default();
        let input = divergent(&mut b);
        let counter = b.variable_from(input);
        b.repeat(|b| {
            let count = b.get(counter);
            let next = b.add(count, 1);
            b.set(counter, next);
            b.ult(next, 8)
        });
        let is_small = b.ult(input, 8);
        b.if_then(is_small, |b| output(b, input));
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            Set(Variable(0)) %0
            do {
              %2: I32 = Get(Variable(0))
              %4: I32 = Binary(Add) %2 0x1
              Set(Variable(0)) %4
              %7: Bool = Compare(ULt) %4 0x8
            } while %7
            %8: Bool = Compare(ULt) %0 0x8
            if %8 {
              StoreElement(Object(ObjectId(0))) 0x0 %0
            }
            ",
        );

        run(&mut b);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %8: Bool = Compare(ULt) %0 0x8
            if %8 {
              StoreElement(Object(ObjectId(0))) 0x0 %0
            }
            ",
        );
    }
}
