//! Tells which loops are worth unrolling, by their form and by what their counters index.

use super::Purpose;
use crate::ir::matrix::HalfTerm;
use crate::ir::{Binary, Body, Compare, Loop, ObjectKind, Op, Stmt, Value, for_each_inst};
use crate::passes::analysis::source_variables;

/// The elements that a lane has of the smallest result that can be merged.
const MERGED_ELEMENTS: usize = 8;

/// Whether any loop may be one for [`Purpose::Accesses`].
pub fn has_small_loop(body: &Body) -> bool {
    fn search(body: &Body, code: &[Stmt]) -> bool {
        code.iter().any(|stmt| match stmt {
            Stmt::Inst(_) => false,
            Stmt::If(branch) => search(body, &branch.then) || search(body, &branch.otherwise),
            Stmt::Loop(repeated) => is_small(body, repeated) || search(body, &repeated.body),
        })
    }
    search(body, &body.code)
}

/// Whether the loop only computes, loads and stores, and ends by comparing with a constant.
pub fn is_small(body: &Body, repeated: &Loop) -> bool {
    let is_plain = |stmt: &Stmt| {
        let &Stmt::Inst(value) = stmt else { return false };
        let op = body[value].op;
        let moves_data = matches!(op, Op::Get(_) | Op::Set(_) | Op::Load { .. } | Op::Store { .. });
        op.is_arithmetic() || moves_data || matches!(op, Op::Offset { .. } | Op::InSpace(_))
    };
    let mut test = &body[repeated.repeat];
    if test.op == Op::Binary(Binary::Xor) {
        test = &body[test.args[0]];
    }
    test.args.iter().any(|&arg| body.as_constant(arg).is_some()) && repeated.body.iter().all(is_plain)
}

/// Whether each round is straight-line code that adds to a large enough product of halves.
pub fn steps_a_product(body: &Body, repeated: &Loop) -> bool {
    let mut elements = 0usize;
    for stmt in &repeated.body {
        let &Stmt::Inst(value) = stmt else { return false };
        elements += usize::from(HalfTerm::of(body, value).is_some());
    }
    elements > 0 && elements.is_multiple_of(MERGED_ELEMENTS)
}

/// For each variable, whether an index into the memory that matters for `purpose` is computed from it.
pub fn find_indexing_variables(body: &Body, purpose: Purpose) -> Vec<bool> {
    let is_private_object =
        |value: Value| matches!(body[value].op, Op::Address(id) if matches!(body[id].kind, ObjectKind::Private { .. }));
    let mut is_private_pointer = vec![false; body.insts.len()];
    let mut indices = Vec::new();
    let mut is_indexing = vec![false; body.variables.len()];
    for_each_inst(&body.code, &mut |value| {
        if let (Op::Offset { .. }, &[base, index]) = (body[value].op, &body[value].args[..])
            && (purpose == Purpose::Accesses || is_private_pointer[base.index()] || is_private_object(base))
        {
            is_private_pointer[value.index()] = true;
            indices.push(index);
        }
        // A pointer may be the counter itself.
        if let (Op::Set(variable), &[pointer]) = (body[value].op, &body[value].args[..]) {
            is_indexing[variable.index()] |= is_private_pointer[pointer.index()] || is_private_object(pointer);
        }
        // An element of a vector is chosen by comparing its index with each position.
        if purpose == Purpose::Arrays && body[value].op == Op::Select {
            let condition = &body[body[value].args[0]];
            if condition.op == Op::Compare(Compare::Eq) {
                indices.push(condition.args[0]);
            }
        }
    });

    for variable in source_variables(body, indices) {
        is_indexing[variable.index()] = true;
    }
    is_indexing
}
