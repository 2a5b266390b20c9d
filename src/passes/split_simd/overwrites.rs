//! Finds the writes to threadgroup memory that may land on an earlier write of another lane, with no barrier between.
//!
//! `insert_simd_barriers` leaves those in program order, which holds within one subgroup and not between several.

use super::orders_lanes;
use crate::ir::{Body, Stmt, Value};
use crate::passes::analysis::{Convergence, Independence, Places};
use rustc_hash::FxHashSet;

/// With a barrier ahead of each of these, no write overtakes another.
pub fn find(body: &Body, places: &Places) -> FxHashSet<Value> {
    let mut finder = Finder { body, places, pending: Pending::Nothing, barriers: 0, found: FxHashSet::default() };
    finder.visit(&body.code);
    finder.found
}

/// The writes since the last barrier.
enum Pending<'a> {
    Nothing,
    Known(Independence<'a>),
    /// Some, which may have gone anywhere.
    Unknown,
}

struct Finder<'a> {
    body: &'a Body,
    places: &'a Places,
    pending: Pending<'a>,
    /// How many have been passed, the new ones included.
    barriers: usize,
    found: FxHashSet<Value>,
}

impl Finder<'_> {
    fn visit(&mut self, code: &[Stmt]) {
        for stmt in code {
            match stmt {
                _ if self.is_barrier(stmt) => self.pass_barrier(),
                &Stmt::Inst(value) => self.visit_inst(value),
                Stmt::If(branch) => {
                    self.visit_side(&branch.then);
                    self.visit_side(&branch.otherwise);
                }
                Stmt::Loop(repeated) => self.visit_loop(&repeated.body),
            }
        }
    }

    fn visit_inst(&mut self, value: Value) {
        if !self.body.writes_threadgroup(self.body[value].op) {
            return;
        }
        let write = Stmt::Inst(value);
        let is_apart = match &mut self.pending {
            Pending::Nothing => return self.start_with(&write),
            Pending::Known(writes) => writes.add(&write),
            Pending::Unknown => false,
        };
        if !is_apart {
            self.found.insert(value);
            self.pass_barrier();
            self.start_with(&write);
        }
    }

    /// One side of a branch may be skipped, with its barriers.
    fn visit_side(&mut self, code: &[Stmt]) {
        let had_writes = !matches!(self.pending, Pending::Nothing);
        let barriers = self.barriers;
        self.visit(code);
        if had_writes && self.barriers > barriers {
            self.pending = Pending::Unknown;
        }
    }

    /// Indices cannot be compared between rounds, so the writes at the end of one may meet any that follow.
    fn visit_loop(&mut self, code: &[Stmt]) {
        let last_barrier = code.iter().rposition(|stmt| self.is_barrier(stmt)).unwrap_or(0);
        let ends_in_writes = self.body.any_op(&code[last_barrier..], &|op| self.body.writes_threadgroup(op));
        if ends_in_writes {
            self.pending = Pending::Unknown;
        }
        self.visit(code);
        if ends_in_writes {
            self.pending = Pending::Unknown;
        }
    }

    fn is_barrier(&self, stmt: &Stmt) -> bool {
        let &Stmt::Inst(value) = stmt else { return false };
        let op = self.body[value].op;
        orders_lanes(op) || Convergence::of(op) == Convergence::Threadgroup
    }

    fn pass_barrier(&mut self) {
        self.barriers += 1;
        self.pending = Pending::Nothing;
    }

    fn start_with(&mut self, write: &Stmt) {
        let mut writes = Independence::new(self.body, self.places);
        writes.add(write);
        self.pending = Pending::Known(writes);
    }
}
