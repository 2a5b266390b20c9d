//! Turns products of SIMD-group matrices into multiply-adds.
//!
//! Each element of a product needs a row and a column, which other lanes hold. Where those lanes have read them from
//! threadgroup memory, and nothing has written it since, this lane reads them from there too ([`reload`]). Otherwise it
//! shuffles them in, or exchanges them in pairs ([`butterfly`]).
//!
//! Neighbouring products that do not depend on one another form a *batch*, as those of a tile do. A batch goes through
//! the inner dimension once, so that each factor is fetched once and is dead a step later. One product after another
//! would keep eight times as many in registers, or fetch them again, which pays only on a CPU.
//!
//! Every definition must dominate its uses, for the divergence analysis, and barriers within SIMD-groups must still be
//! to come, so that they order the new reads.

mod butterfly;
mod reload;
mod steps;

use crate::Target;
use crate::ir::matrix::{Axis, ELEMENTS_PER_LANE};
use crate::ir::{BarrierScope, Body, Builder, MemoryKinds, Op, Simd, Stmt, Stmts, Value, Variable};
use reload::Reloads;
use rustc_hash::FxHashSet;
use std::mem;
use steps::Lowering;

pub fn is_needed(body: &Body) -> bool {
    body.any_op(&body.code, &|op| matches!(op, Op::Simd(Simd::MatrixElement)))
}

/// A threadgroup has at most `max_groups` SIMD-groups. `is_emulated` says that an invocation will carry several lanes.
pub fn run(b: &mut Builder, max_groups: u32, is_emulated: bool, target: &Target) {
    // On a CPU a shuffle is one instruction, and a load is one for each lane.
    let reloads = if target.lockstep_subgroups { Reloads::default() } else { Reloads::find(b, max_groups) };
    let lowering = Lowering { reloads, is_emulated, target };
    b.rebuild_all(|b, code| append_code(b, code, &lowering));
    b.fast = false;
}

/// What one operand of a product gives to one step through the inner dimension: `value`, as it is in the lane that is
/// at the step's coordinate along `axis`, and like this one otherwise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Factor {
    value: Value,
    axis: Axis,
}

/// `factor` as the lane at `coordinate` has it.
fn shuffle(b: &mut Builder, factor: Factor, coordinate: u32) -> Value {
    let keep = factor.axis.other_bits() as u8;
    let flip = factor.axis.lane_bits(coordinate) as u8;
    b.append(Op::Simd(Simd::Permute { keep, flip, all_active: true }), b.ty(factor.value), &[factor.value])
}

/// The operands of [`Simd::MatrixElement`].
struct Operands {
    left: [Factor; ELEMENTS_PER_LANE as usize],
    right: Factor,
    addend: Value,
}

impl Operands {
    fn of(body: &Body, element: Value) -> Self {
        let args = &body[element].args;
        Self {
            left: [args[0], args[1]].map(|value| Factor { value, axis: Axis::ColumnPair }),
            right: Factor { value: args[2], axis: Axis::Row },
            addend: args[3],
        }
    }

    fn factors(&self) -> [Factor; 3] {
        [self.left[0], self.left[1], self.right]
    }
}

fn append_code(b: &mut Builder, code: Stmts, lowering: &Lowering) {
    let mut batch = Batch::default();
    for mut stmt in code {
        if let Stmt::Inst(value) = stmt {
            batch.add(b, value, lowering);
            continue;
        }
        batch.flush(b, lowering);
        b.rebuild_within(&mut stmt, |b, code| append_code(b, code, lowering));
        b.code.push(stmt);
    }
    batch.flush(b, lowering);
}

/// Elements of products that are held back, so that more can join them.
#[derive(Default)]
struct Batch {
    elements: Vec<Value>,
    /// The instructions that use them, in order.
    users: Vec<Value>,
    /// Both of those.
    held: FxHashSet<Value>,
    /// The variables that `users` set.
    variables: FxHashSet<Variable>,
}

impl Batch {
    /// Appends the instruction `value`, or holds it back.
    fn add(&mut self, b: &mut Builder, value: Value, lowering: &Lowering) {
        let op = b[value].op;
        let uses_held = b[value].args.iter().any(|arg| self.held.contains(arg));
        let must_follow = match op {
            Op::Get(variable) | Op::Set(variable) if self.variables.contains(&variable) => true,
            Op::Set(_) | Op::Barrier(BarrierScope::Simd, MemoryKinds::NONE) => false,
            _ => op.has_effect() || uses_held && !op.is_arithmetic(),
        };
        if must_follow {
            self.flush(b, lowering);
        }

        if op == Op::Simd(Simd::MatrixElement) {
            self.elements.push(value);
            self.held.insert(value);
        } else if uses_held && !must_follow {
            self.users.push(value);
            self.held.insert(value);
            if let Op::Set(variable) = op {
                self.variables.insert(variable);
            }
        } else {
            b.code.push(Stmt::Inst(value));
        }
    }

    /// Appends all that is held back.
    fn flush(&mut self, b: &mut Builder, lowering: &Lowering) {
        if self.elements.is_empty() {
            return;
        }
        let Self { elements, users, .. } = mem::take(self);
        for together in elements.chunks(lowering.elements_at_once(elements.len())) {
            lowering.append_products(b, together);
        }
        b.code.extend(users.into_iter().map(Stmt::Inst));
    }
}
