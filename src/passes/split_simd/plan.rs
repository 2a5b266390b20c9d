//! Decides whether a kernel can be split, and whether its lanes meet seldom enough for that to pay.

use super::{orders_lanes, overwrites};
use crate::Target;
use crate::ir::{Body, Memory, Op, Simd, Stmt, Type, Value, for_each_inst};
use crate::passes::Launch;
use crate::passes::analysis::{Convergence, Divergence, Places, TripCounts, has_threadgroup_barrier};
use rustc_hash::FxHashSet;
use std::slice;

/// The most SIMD operations that a thread may run. Each costs two barriers.
const MAX_EXCHANGES: usize = 128;

/// Whether nothing rules out splitting so far. Products of matrices are taken to need no shuffles.
pub fn is_promising(body: &Body, launch: &Launch, target: &Target) -> bool {
    let Some(threads) = launch.thread_count() else { return false };
    let fits_device = threads <= target.max_workgroup_invocations.min(target.max_workgroup_size[0]);
    // Each lane needs an invocation, if only to keep its mailbox clear.
    let has_whole_groups = threads.is_multiple_of(target.simd_width);
    // A thread might wait for another that a new barrier holds back.
    let has_atomics = body.any_op(&body.code, &|op| Convergence::of(op) == Convergence::Atomic);
    if !fits_device || !has_whole_groups || has_atomics || reads_what_it_writes(body) {
        return false;
    }
    count_exchanges(body, &TripCounts::new(body), &body.code).is_some()
}

/// What splitting one kernel takes.
pub struct Plan {
    /// The threadgroup memory for SIMD operations. Zero if there are none.
    pub mailbox_bytes: u32,
    /// The writes that need a barrier ahead of them.
    pub(super) overwrites: FxHashSet<Value>,
}

impl Plan {
    /// The kernel must have been [promising](is_promising). By now its matrices are lowered, it has its barriers within
    /// SIMD-groups, and every definition dominates its uses.
    pub fn new(body: &Body, launch: &Launch, spare_memory: u32, target: &Target) -> Option<Self> {
        let threads = launch.thread_count()?;
        let trip_counts = TripCounts::new(body);
        let exchanges = count_exchanges(body, &trip_counts, &body.code)?;
        let mailbox_bytes = if exchanges > 0 { threads * Type::I32.bytes() } else { 0 };

        let divergence = Divergence::new(body);
        let places = Places::find(body, &divergence, threads / target.simd_width);
        let overwrites = overwrites::find(body, &places);
        let votes = VoteFinder { body, divergence, trip_counts, overwrites: &overwrites };
        let pays = mailbox_bytes <= room(body, spare_memory, target) && !votes.any_in(&body.code, Reach::AllThreads);
        pays.then_some(Self { mailbox_bytes, overwrites })
    }
}

/// The bytes that mailboxes may take. An argument of unknown length may need all the threadgroup memory that Metal has.
fn room(body: &Body, spare_memory: u32, target: &Target) -> u32 {
    if body.objects.iter().any(|object| object.kind.is_threadgroup() && object.kind.size().is_none()) {
        return spare_memory.min(target.memory_beyond_metal());
    }
    spare_memory
}

/// Whether a buffer is both read and written. Its lanes may then count on a lockstep that no barrier shows.
fn reads_what_it_writes(body: &Body) -> bool {
    let mut read = FxHashSet::<Memory>::default();
    let mut written = FxHashSet::default();
    for_each_inst(&body.code, &mut |value| {
        let op = body[value].op;
        if body.accesses_private(op) || body.accesses_threadgroup(op) {
            return;
        }
        let accessed = if op.has_effect() { &mut written } else { &mut read };
        accessed.extend(op.memory());
    });
    !read.is_disjoint(&written)
}

/// How many SIMD operations a thread runs in `code`, if they are few and mailboxes can serve them all.
fn count_exchanges(body: &Body, trip_counts: &TripCounts, code: &[Stmt]) -> Option<usize> {
    let count = |code| count_exchanges(body, trip_counts, code);
    let mut total = 0;
    for stmt in code {
        total += match stmt {
            &Stmt::Inst(value) => match body[value].op {
                Op::Simd(Simd::Lane | Simd::Group | Simd::MatrixElement) => 0,
                Op::Simd(_) if matches!(body[value].ty, Type::I32 | Type::F32) => 1,
                Op::Simd(_) | Op::Tile(_) => return None,
                _ => 0,
            },
            Stmt::If(branch) => count(&branch.then)? + count(&branch.otherwise)?,
            Stmt::Loop(repeated) => match count(&repeated.body)? {
                0 => 0,
                in_each_round => in_each_round * trip_counts.of(body, repeated.repeat)?.count,
            },
        };
    }
    (total <= MAX_EXCHANGES).then_some(total)
}

/// Which threads of the threadgroup get to some code.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    AllThreads,
    SomeThreads,
}

/// Finds the long, divergent loops that would get their first threadgroup barrier, and with it a vote in each round.
struct VoteFinder<'a> {
    body: &'a Body,
    divergence: Divergence,
    trip_counts: TripCounts,
    overwrites: &'a FxHashSet<Value>,
}

impl VoteFinder<'_> {
    fn any_in(&self, code: &[Stmt], reach: Reach) -> bool {
        code.iter().any(|stmt| match stmt {
            Stmt::Inst(_) => false,
            Stmt::If(branch) => {
                let reach = self.under(branch.condition, reach);
                self.any_in(&branch.then, reach) || self.any_in(&branch.otherwise, reach)
            }
            Stmt::Loop(repeated) => {
                let reach = self.under(repeated.repeat, reach);
                let is_long = self.trip_counts.of(self.body, repeated.repeat).is_none();
                let starts_voting = reach == Reach::SomeThreads && is_long && self.gets_first_barrier(stmt);
                starts_voting || self.any_in(&repeated.body, reach)
            }
        })
    }

    fn gets_first_barrier(&self, stmt: &Stmt) -> bool {
        let mut gets_barrier = false;
        for_each_inst(slice::from_ref(stmt), &mut |value| {
            gets_barrier |= orders_lanes(self.body[value].op) || self.overwrites.contains(&value);
        });
        gets_barrier && !has_threadgroup_barrier(self.body, stmt)
    }

    fn under(&self, condition: Value, reach: Reach) -> Reach {
        if self.divergence.is_threadgroup_uniform(condition) { reach } else { Reach::SomeThreads }
    }
}
