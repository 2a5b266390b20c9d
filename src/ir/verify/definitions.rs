//! Checks that each use can see its definition.
//!
//! Instructions are numbered in the order of the code, so all that one branch or loop defines is a range of numbers.
//! A use is out of scope if the number of its definition lies in a range that is hidden there.

use super::{Invariant, Violation};
use crate::ir::{Body, Stmt, Value};
use std::ops::Range;

/// Which earlier definitions a use can see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scoping {
    /// All but those in the other side of a branch around the use.
    Ordered,
    /// Only those in the branches and loops around the use, as in SPIR-V.
    Dominated,
}

/// The number of every constant, which is ahead of all the code.
const CONSTANT: u32 = 0;
const UNDEFINED: u32 = u32::MAX;

struct Checker<'a> {
    body: &'a Body,
    scoping: Scoping,
    /// The number of each value's definition.
    numbers: Vec<u32>,
    next_number: u32,
    /// Sorted, and without overlaps.
    hidden: Vec<Range<u32>>,
}

pub fn check(body: &Body, scoping: Scoping) -> Result<(), Violation> {
    let numbers = body.insts.iter().map(|inst| if inst.op.is_constant() { CONSTANT } else { UNDEFINED }).collect();
    let mut checker = Checker { body, scoping, numbers, next_number: CONSTANT + 1, hidden: Vec::new() };
    checker.check_code(&body.code)
}

impl Checker<'_> {
    fn check_code(&mut self, code: &[Stmt]) -> Result<(), Violation> {
        for stmt in code {
            let start = self.next_number;
            match stmt {
                Stmt::Inst(value) => self.check_inst(*value)?,
                Stmt::If(branch) => {
                    self.check_use(branch.condition, branch.condition)?;
                    self.check_code(&branch.then)?;
                    self.hide_since(start);
                    self.check_code(&branch.otherwise)?;
                    self.leave(start);
                }
                Stmt::Loop(repeated) => {
                    self.check_code(&repeated.body)?;
                    self.check_use(repeated.repeat, repeated.repeat)?;
                    self.leave(start);
                }
            }
        }
        Ok(())
    }

    fn check_inst(&mut self, value: Value) -> Result<(), Violation> {
        let inst = &self.body[value];
        if inst.any_arg(|arg| !self.is_plainly_visible(arg)) {
            inst.args.iter().try_for_each(|&arg| self.check_use(arg, value))?;
        }
        Invariant::DefinedOnce.check(self.numbers[value.index()] == UNDEFINED, value)?;
        self.numbers[value.index()] = self.next_number;
        self.next_number += 1;
        Ok(())
    }

    /// Whether `used` is defined ahead of all that is hidden, or after it. That settles nearly every use.
    fn is_plainly_visible(&self, used: Value) -> bool {
        let number = self.numbers[used.index()];
        let is_ahead = self.hidden.first().is_none_or(|range| number < range.start);
        let is_after = self.hidden.last().is_none_or(|range| number >= range.end);
        (number != UNDEFINED) & (is_ahead | is_after)
    }

    fn check_use(&self, used: Value, user: Value) -> Result<(), Violation> {
        let number = self.numbers[used.index()];
        Invariant::DefinedBeforeUse.check(number != UNDEFINED, user)?;
        let candidate = self.hidden.partition_point(|range| range.end <= number);
        let is_hidden = self.hidden.get(candidate).is_some_and(|range| range.contains(&number));
        Invariant::InScope.check(!is_hidden, user)
    }

    /// Ends the branch or loop whose first definition has the number `start`.
    fn leave(&mut self, start: u32) {
        match self.scoping {
            Scoping::Ordered => self.reveal_since(start),
            Scoping::Dominated => self.hide_since(start),
        }
    }

    fn hide_since(&mut self, start: u32) {
        self.reveal_since(start);
        if start < self.next_number {
            self.hidden.push(start..self.next_number);
        }
    }

    fn reveal_since(&mut self, start: u32) {
        while self.hidden.last().is_some_and(|range| range.start >= start) {
            self.hidden.pop();
        }
    }
}
