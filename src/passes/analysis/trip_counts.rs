//! Guesses how often a short loop runs, by stepping its counter. A guess may be wrong, so no result may depend on it.

use crate::fold::integer;
use crate::ir::{Body, Op, Value, Variable, for_each_inst};

const MAX_TRIP_COUNT: usize = 64;
/// A loop's test or step is a few operations on its counter.
const MAX_EXPRESSION_DEPTH: u32 = 3;

/// The rounds of one loop.
pub struct Trips {
    pub counter: Variable,
    pub count: usize,
}

/// How a variable is set, supposing that it is a loop's counter.
#[derive(Clone, Copy, Default)]
struct Counter {
    /// The constant that it is set to.
    start: Option<u64>,
    /// The other value that it is set to.
    next: Option<Value>,
}

/// What a counter holds in one iteration.
#[derive(Clone, Copy)]
struct Iteration {
    counter: Variable,
    count: u64,
}

pub struct TripCounts {
    /// Each variable as a counter.
    counters: Vec<Counter>,
}

impl TripCounts {
    pub fn new(body: &Body) -> Self {
        let mut counters = vec![Counter::default(); body.variables.len()];
        for_each_inst(&body.code, &mut |value| {
            let inst = &body[value];
            if let Op::Set(variable) = inst.op {
                let counter = &mut counters[variable.index()];
                match body.as_constant(inst.args[0]) {
                    Some(bits) => counter.start = Some(bits),
                    None => counter.next = Some(inst.args[0]),
                }
            }
        });
        Self { counters }
    }

    /// The rounds of the loop with the condition `repeat`, if they are few and do not depend on the input.
    pub fn of(&self, body: &Body, repeat: Value) -> Option<Trips> {
        let variable = first_variable_in(body, repeat, MAX_EXPRESSION_DEPTH)?;
        let counter = self.counters[variable.index()];
        let mut iteration = Iteration { counter: variable, count: counter.start? };
        for count in 1..=MAX_TRIP_COUNT {
            if evaluate(body, repeat, iteration, MAX_EXPRESSION_DEPTH)? == 0 {
                return Some(Trips { counter: variable, count });
            }
            iteration.count = evaluate(body, counter.next?, iteration, MAX_EXPRESSION_DEPTH)?;
        }
        None
    }
}

/// The first variable that `value` is computed from, within `depth` operations.
fn first_variable_in(body: &Body, value: Value, depth: u32) -> Option<Variable> {
    let inst = &body[value];
    if let Op::Get(variable) = inst.op {
        return Some(variable);
    }
    let depth = depth.checked_sub(1)?;
    inst.args.iter().find_map(|&arg| first_variable_in(body, arg, depth))
}

/// The bits of `value` in `iteration`, if they follow from the counter within `depth` integer operations.
fn evaluate(body: &Body, value: Value, iteration: Iteration, depth: u32) -> Option<u64> {
    let inst = &body[value];
    let operand = |position: usize| evaluate(body, inst.args[position], iteration, depth.checked_sub(1)?);
    match inst.op {
        Op::Const(bits) => Some(bits),
        Op::Get(variable) if variable == iteration.counter => Some(iteration.count),
        Op::Binary(op) => {
            let bits = integer::binary(op, inst.ty, operand(0)?, operand(1)?)?;
            Some(bits & inst.ty.mask())
        }
        Op::Compare(op) => {
            let compared_type = body[inst.args[0]].ty;
            integer::compare(op, compared_type, operand(0)?, operand(1)?).map(u64::from)
        }
        _ => None,
    }
}
