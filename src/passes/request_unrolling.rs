//! Asks the driver to unroll the short loops whose counters index private arrays.
//!
//! Apple's compiler leaves `#pragma unroll` to Apple's driver, so tiles that the author meant for registers arrive as
//! arrays in loops. A Vulkan driver unrolls only small bodies unasked, and reaches the other arrays through memory or a
//! ladder of branches.
//!
//! The pass only sets [`Loop::unrolling`](crate::ir::Loop::unrolling), which is a hint. So it may guess at counters and
//! trip counts: a wrong guess costs time, and never changes a result.

use super::analysis::{TripCounts, source_variables};
use crate::Target;
use crate::ir::{Body, Stmt, Unrolling, Variable, for_each_inst};
use rustc_hash::FxHashSet;
use std::mem;

/// The operations in one loop, once it and the loops inside it are unrolled.
const MAX_UNROLLED_SIZE: usize = 1 << 14;

pub fn run(body: &mut Body, target: &Target) {
    if target.slow_compiler || !body.has_private_memory() {
        return;
    }
    let indexing = indexing_variables(body);
    if indexing.is_empty() {
        return;
    }
    let trip_counts = TripCounts::new(body);
    let mut code = mem::take(&mut body.code);
    Planner { body, trip_counts, indexing }.mark_loops(&mut code);
    body.code = code;
}

/// The variables that indices of private arrays are computed from.
fn indexing_variables(body: &Body) -> FxHashSet<Variable> {
    let mut indices = Vec::new();
    for_each_inst(&body.code, &mut |value| {
        let inst = &body[value];
        if body.accesses_private(inst.op) {
            indices.push(inst.args[0]);
        }
    });
    source_variables(body, indices).into_iter().collect()
}

struct Planner<'a> {
    body: &'a Body,
    trip_counts: TripCounts,
    indexing: FxHashSet<Variable>,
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
                    let trips = self.trip_counts.of(self.body, repeated.repeat);
                    match trips.filter(|trips| self.indexing.contains(&trips.counter)) {
                        Some(trips) if trips.count * body_size <= MAX_UNROLLED_SIZE => {
                            repeated.unrolling = Unrolling::Requested;
                            trips.count * body_size
                        }
                        _ => body_size,
                    }
                }
            };
        }
        size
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
