//! Asks the driver to unroll the short loops that index private arrays.
//!
//! Apple's compiler leaves `#pragma unroll` to Apple's driver, so tiles that the author meant for registers arrive as
//! arrays in loops. A Vulkan driver unrolls only small bodies unasked, and keeps the other arrays in memory.

use crate::fold::integer;
use crate::ir::{Body, ObjectKind, Op, Stmt, Value, Variable, each_inst};

const MOST_ROUNDS: usize = 64;
const MOST_UNROLLED_OPERATIONS: usize = 1 << 14;
/// A loop's test or step is a few operations on its counter.
const MOST_DEPTH: u32 = 3;

pub fn run(body: &mut Body) {
    if !body.objects.iter().any(|object| matches!(object.kind, ObjectKind::Private { .. })) {
        return;
    }
    let mut counters = vec![Counter::default(); body.variables.len()];
    each_inst(&body.code, &mut |value| {
        if let (Op::Set(variable), &[new]) = (body[value].op, &body[value].args[..]) {
            let counter = &mut counters[variable.index()];
            match body.bits(new) {
                Some(bits) => counter.start = Some(bits),
                None => counter.next = Some(new),
            }
        }
    });
    let mut code = std::mem::take(&mut body.code);
    Planner { body, counters }.mark(&mut code);
    body.code = code;
}

/// What a variable is set to, if it counts rounds. A wrong guess only costs a hint.
#[derive(Clone, Copy, Default)]
struct Counter {
    start: Option<u64>,
    next: Option<Value>,
}

struct Planner<'a> {
    body: &'a Body,
    counters: Vec<Counter>,
}

impl Planner<'_> {
    /// Gives the size of `code` once unrolled, and whether it indexes a private array at run time.
    fn mark(&self, code: &mut [Stmt]) -> (usize, bool) {
        let join = |a: (usize, bool), b: (usize, bool)| (a.0 + b.0, a.1 || b.1);
        let each = |stmt: &mut Stmt| match stmt {
            Stmt::Inst(value) => {
                let inst = &self.body[*value];
                let is_private = matches!(self.body.accessed(inst.op), Some(ObjectKind::Private { .. }));
                (1, is_private && self.body.bits(inst.args[0]).is_none())
            }
            Stmt::If(branch) => join(self.mark(&mut branch.then), self.mark(&mut branch.otherwise)),
            Stmt::Loop(repeated) => {
                let (size, indexes) = self.mark(&mut repeated.body);
                let unrolled = indexes.then(|| self.rounds(repeated.repeat)).flatten().map(|rounds| rounds * size);
                let unrolled = unrolled.filter(|&size| size <= MOST_UNROLLED_OPERATIONS);
                repeated.unroll = unrolled.is_some();
                (unrolled.unwrap_or(size), indexes)
            }
        };
        code.iter_mut().map(each).fold((0, false), join)
    }

    fn rounds(&self, repeat: Value) -> Option<usize> {
        let variable = self.variable_in(repeat, MOST_DEPTH)?;
        let counter = self.counters[variable.index()];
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
