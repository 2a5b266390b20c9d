//! Asks the driver to unroll the short loops whose counters index private arrays.
//!
//! Apple's compiler leaves `#pragma unroll` to Apple's driver, so tiles that the author meant for registers arrive as
//! arrays in loops. A Vulkan driver unrolls only small bodies unasked, and reaches the other arrays through memory or a
//! ladder of branches.

use crate::Target;
use crate::fold::integer;
use crate::ir::{Body, ObjectKind, Op, Stmt, Value, Variable, for_each_inst};

const MOST_ROUNDS: usize = 64;
const MOST_UNROLLED_OPERATIONS: usize = 1 << 14;
/// A loop's test or step is a few operations on its counter.
const MOST_DEPTH: u32 = 3;

pub fn run(body: &mut Body, target: &Target) {
    if target.slow_compiler {
        return;
    }
    let (mut counters, mut indices) = (vec![Counter::default(); body.variables.len()], Vec::new());
    for_each_inst(&body.code, &mut |value| {
        let inst = &body[value];
        match (inst.op, inst.args.first()) {
            (Op::Set(variable), Some(&new)) => match body.as_constant(new) {
                Some(bits) => counters[variable.index()].start = Some(bits),
                None => counters[variable.index()].next = Some(new),
            },
            (op, Some(&index)) if matches!(body.accessed(op), Some(ObjectKind::Private { .. })) => indices.push(index),
            _ => {}
        }
    });
    if indices.is_empty() {
        return;
    }
    let mut is_seen = vec![false; body.insts.len()];
    while let Some(value) = indices.pop() {
        match body[value].op {
            _ if std::mem::replace(&mut is_seen[value.index()], true) => {}
            Op::Get(variable) => counters[variable.index()].indexes = true,
            op if op.is_arithmetic() => indices.extend(&body[value].args),
            _ => {}
        }
    }
    let mut code = std::mem::take(&mut body.code);
    Planner { body, counters }.mark(&mut code);
    body.code = code;
}

/// What a variable is set to, if it counts rounds. A wrong guess only costs a hint.
#[derive(Clone, Copy, Default)]
struct Counter {
    start: Option<u64>,
    next: Option<Value>,
    /// An index into a private array is computed from it.
    indexes: bool,
}

struct Planner<'a> {
    body: &'a Body,
    counters: Vec<Counter>,
}

impl Planner<'_> {
    /// Gives the size of `code` once it is unrolled.
    fn mark(&self, code: &mut [Stmt]) -> usize {
        let size = |stmt: &mut Stmt| match stmt {
            Stmt::Inst(_) => 1,
            Stmt::If(branch) => self.mark(&mut branch.then) + self.mark(&mut branch.otherwise),
            Stmt::Loop(repeated) => {
                let size = self.mark(&mut repeated.body);
                let unrolled = self.rounds_over_array(repeated.repeat).map(|rounds| rounds * size);
                let unrolled = unrolled.filter(|&size| size <= MOST_UNROLLED_OPERATIONS);
                repeated.unroll = unrolled.is_some();
                unrolled.unwrap_or(size)
            }
        };
        code.iter_mut().map(size).sum()
    }

    fn rounds_over_array(&self, repeat: Value) -> Option<usize> {
        let variable = self.variable_in(repeat, MOST_DEPTH)?;
        let counter = Some(self.counters[variable.index()]).filter(|counter| counter.indexes)?;
        let mut count = counter.start?;
        for round in 1..=MOST_ROUNDS {
            if self.evaluate(repeat, (variable, count), MOST_DEPTH)? == 0 {
                return Some(round);
            }
            count = self.evaluate(counter.next?, (variable, count), MOST_DEPTH)?;
        }
        None
    }

    fn variable_in(&self, value: Value, depth: u32) -> Option<Variable> {
        match self.body[value].op {
            Op::Get(variable) => Some(variable),
            _ => self.body[value].args.iter().find_map(|&arg| self.variable_in(arg, depth.checked_sub(1)?)),
        }
    }

    /// The bits of `value`, if it follows from what one variable holds.
    fn evaluate(&self, value: Value, held: (Variable, u64), depth: u32) -> Option<u64> {
        let inst = &self.body[value];
        let operand = |position: usize| self.evaluate(inst.args[position], held, depth.checked_sub(1)?);
        match inst.op {
            Op::Const(bits) => Some(bits),
            Op::Get(variable) if variable == held.0 => Some(held.1),
            Op::Binary(op) => Some(integer::binary(op, inst.ty, operand(0)?, operand(1)?)? & inst.ty.mask()),
            Op::Compare(op) => {
                integer::compare(op, self.body[inst.args[0]].ty, operand(0)?, operand(1)?).map(u64::from)
            }
            _ => None,
        }
    }
}
