//! Computes halves in pairs, which most GPUs do in one instruction.
//!
//! Import splits an operation on a vector into one for each element, and those stand side by side from then on. So two
//! neighbours that do the same, and do not depend on each other, are joined again.
//!
//! ```text
//! %4: F16 = Binary(FMul) %0 %2      %6: Tuple = Vector(Binary(FMul)) %0 %1 %2 %3
//! %5: F16 = Binary(FMul) %1 %3      %4: F16 = Extract(0) %6
//!                                   %5: F16 = Extract(1) %6
//! ```

use crate::ir::{Binary, Body, Builder, Inst, Op, Stmt, Stmts, Type, Value, Values, Vector};
use crate::{Feature, Target};

/// A CPU gains nothing by it.
pub fn is_needed(body: &Body, target: &Target) -> bool {
    !target.slow_compiler
        && target.features.contains(Feature::Float16)
        && body.insts.iter().any(|inst| packed(inst).is_some())
}

pub fn run(b: &mut Builder) {
    b.rebuild_all(append_code);
    b.fast = false;
}

fn append_code(b: &mut Builder, code: Stmts) {
    for mut stmt in code {
        if let Stmt::Inst(second) = stmt
            && let Some(&Stmt::Inst(first)) = b.code.last()
            && let Some(op) = packed(&b[first])
            && are_alike(b, first, second)
        {
            pack(b, op, [first, second]);
        }
        b.rebuild_within(&mut stmt, append_code);
        b.code.push(stmt);
    }
}

/// The operation that does `inst` twice, if there is one.
fn packed(inst: &Inst) -> Option<Vector> {
    match (inst.ty, inst.op) {
        (Type::F16, Op::Binary(op @ (Binary::FAdd | Binary::FSub | Binary::FMul))) => Some(Vector::Binary(op)),
        (Type::F16, Op::Fma) => Some(Vector::Fma),
        _ => None,
    }
}

fn are_alike(body: &Body, first: Value, second: Value) -> bool {
    let is_independent = !body[second].args.contains(&first);
    is_independent && packed(&body[first]) == packed(&body[second]) && body[first].fast == body[second].fast
}

/// Puts `op` ahead of the first of the `pair`, which ends the code, and makes both its components.
fn pack(b: &mut Builder, op: Vector, pair: [Value; 2]) {
    let [first, second] = pair;
    let args: Values = b[first].args.iter().zip(&b[second].args).flat_map(|(&low, &high)| [low, high]).collect();
    b.code.pop();
    b.fast = b[first].fast;
    let vector = b.append(Op::Vector(op), Type::Tuple, &args);
    for (half, index) in pair.into_iter().zip(0..) {
        let inst = &mut b.insts[half.index()];
        inst.op = Op::Extract(index);
        inst.args = Values::from_slice(&[vector]);
    }
    b.code.push(Stmt::Inst(first));
}
