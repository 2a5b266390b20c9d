//! Asks the driver to unroll the short loops whose counters index private arrays.
//!
//! Apple's compiler leaves `#pragma unroll` to Apple's driver, so tiles that the author meant for registers arrive as
//! arrays in loops. A Vulkan driver unrolls only small bodies unasked, and reaches the other arrays through memory or a
//! ladder of branches.
//!
//! The pass only sets [`Loop::unrolling`](crate::ir::Loop::unrolling), which is a hint. So it may guess at counters and
//! trip counts: a wrong guess costs time, and never changes a result.

use super::analysis::source_variables;
use crate::Target;
use crate::fold::integer;
use crate::ir::{Body, Op, Stmt, Unrolling, Value, Variable, for_each_inst};

const MAX_TRIP_COUNT: usize = 64;
/// The operations in one loop, once it and the loops inside it are unrolled.
const MAX_UNROLLED_SIZE: usize = 1 << 14;
/// A loop's test or step is a few operations on its counter.
const MAX_EXPRESSION_DEPTH: u32 = 3;

pub fn run(body: &mut Body, target: &Target) {
    if target.slow_compiler {
        return;
    }
    let counters = find_counters(body);
    if !counters.iter().any(|counter| counter.indexes_private_array) {
        return;
    }
    let mut code = std::mem::take(&mut body.code);
    Planner { body, counters }.mark_loops(&mut code);
    body.code = code;
}

/// How a variable is used, supposing that it is a loop's counter.
#[derive(Clone, Copy, Default)]
struct Counter {
    /// The constant that it is set to.
    start: Option<u64>,
    /// The other value that it is set to.
    next: Option<Value>,
    indexes_private_array: bool,
}

/// Each variable as a counter.
fn find_counters(body: &Body) -> Vec<Counter> {
    let mut counters = vec![Counter::default(); body.variables.len()];
    let mut indices = Vec::new();
    for_each_inst(&body.code, &mut |value| {
        let inst = &body[value];
        if let Op::Set(variable) = inst.op {
            let counter = &mut counters[variable.index()];
            match body.as_constant(inst.args[0]) {
                Some(bits) => counter.start = Some(bits),
                None => counter.next = Some(inst.args[0]),
            }
        } else if body.accesses_private(inst.op) {
            indices.push(inst.args[0]);
        }
    });

    for variable in source_variables(body, indices) {
        counters[variable.index()].indexes_private_array = true;
    }
    counters
}

/// What a counter holds in one iteration.
#[derive(Clone, Copy)]
struct Iteration {
    counter: Variable,
    count: u64,
}

struct Planner<'a> {
    body: &'a Body,
    counters: Vec<Counter>,
}

impl Planner<'_> {
    /// Marks the loops in `code`, from the inside out, and gives the size of `code` once they are unrolled.
    fn mark_loops(&self, code: &mut [Stmt]) -> usize {
        let mut size = 0;
        for stmt in code {
            size += match stmt {
                Stmt::Inst(_) => 1,
                Stmt::If(branch) => self.mark_loops(&mut branch.then) + self.mark_loops(&mut branch.otherwise),
                Stmt::Loop(repeated) => {
                    let body_size = self.mark_loops(&mut repeated.body);
                    match self.trip_count(repeated.repeat) {
                        Some(trips) if trips * body_size <= MAX_UNROLLED_SIZE => {
                            repeated.unrolling = Unrolling::Requested;
                            trips * body_size
                        }
                        _ => body_size,
                    }
                }
            };
        }
        size
    }

    /// How often the loop with the condition `repeat` runs, if it is short and its counter indexes a private array.
    fn trip_count(&self, repeat: Value) -> Option<usize> {
        let variable = self.first_variable_in(repeat, MAX_EXPRESSION_DEPTH)?;
        let counter = self.counters[variable.index()];
        if !counter.indexes_private_array {
            return None;
        }
        let mut iteration = Iteration { counter: variable, count: counter.start? };
        for trips in 1..=MAX_TRIP_COUNT {
            if self.evaluate(repeat, iteration, MAX_EXPRESSION_DEPTH)? == 0 {
                return Some(trips);
            }
            iteration.count = self.evaluate(counter.next?, iteration, MAX_EXPRESSION_DEPTH)?;
        }
        None
    }

    /// The first variable that `value` is computed from, within `depth` operations.
    fn first_variable_in(&self, value: Value, depth: u32) -> Option<Variable> {
        let inst = &self.body[value];
        if let Op::Get(variable) = inst.op {
            return Some(variable);
        }
        let depth = depth.checked_sub(1)?;
        inst.args.iter().find_map(|&arg| self.first_variable_in(arg, depth))
    }

    /// The bits of `value` in `iteration`, if they follow from the counter within `depth` integer operations.
    fn evaluate(&self, value: Value, iteration: Iteration, depth: u32) -> Option<u64> {
        let inst = &self.body[value];
        let operand = |position: usize| self.evaluate(inst.args[position], iteration, depth.checked_sub(1)?);
        match inst.op {
            Op::Const(bits) => Some(bits),
            Op::Get(variable) if variable == iteration.counter => Some(iteration.count),
            Op::Binary(op) => {
                let bits = integer::binary(op, inst.ty, operand(0)?, operand(1)?)?;
                Some(bits & inst.ty.mask())
            }
            Op::Compare(op) => {
                let compared_type = self.body[inst.args[0]].ty;
                integer::compare(op, compared_type, operand(0)?, operand(1)?).map(u64::from)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, ObjectKind};
    use crate::passes::testing::store_element;

    /// Whether the pass marks a loop that fills the first `count` elements of an object of this `kind`.
    fn is_marked(kind: ObjectKind, count: u32, target: &Target) -> bool {
        let mut b = Builder::default();
        let array = b.add_object("", kind);
        let start = b.u32(0);
        let end = b.u32(count);
        let step = b.u32(1);
        b.for_range(start, end, step, |b, index| store_element(b, array, index, index));

        run(&mut b, target);
        let Some(Stmt::Loop(repeated)) = b.code.last() else { panic!("no loop in:\n{}", *b) };
        repeated.unrolling == Unrolling::Requested
    }

    #[test]
    fn only_short_loops_over_private_arrays_are_marked() {
        let target = Target::default();
        assert!(is_marked(ObjectKind::Private { size: 1024 }, 64, &target));
        assert!(!is_marked(ObjectKind::Private { size: 1024 }, 65, &target));
        assert!(!is_marked(ObjectKind::Threadgroup { size: 1024 }, 64, &target));
    }

    #[test]
    fn a_slow_compiler_is_never_asked() {
        let target = Target { slow_compiler: true, ..Target::default() };
        assert!(!is_marked(ObjectKind::Private { size: 1024 }, 4, &target));
    }
}
