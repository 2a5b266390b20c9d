//! Structured programs, in which it is plain where lanes meet again.

use super::operations::{self, Kind, Operation};
use fastrand::Rng;

pub const VARIABLES: usize = 4;
/// Each SIMD-group has this many words of threadgroup memory for each of its lanes. They start as zero.
pub const SHARED_WORDS: u32 = 4;

/// A small number. The sources differ in what the translator can know about their uniformity.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Constant(u32),
    /// The threadgroup's position plus this.
    Group(u32),
    /// The rounds that the innermost loop has finished.
    Round,
    Lane,
    /// The top five bits of a variable.
    Variable(usize),
}

/// Holds if the number has none of these bits.
#[derive(Clone, Copy, Debug)]
pub struct Condition(pub Number, pub u32);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Return,
    Break,
    Continue,
}

/// Word `stride * lane + offset % SHARED_WORDS` of the SIMD-group's threadgroup memory.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub stride: u32,
    pub offset: Number,
}

#[derive(Debug)]
pub enum Statement {
    /// Stirs a number into a variable.
    Mix(usize, Number),
    /// Stirs the result into `to`, or with `replaces` assigns it, which leaves a reduction's result uniform.
    Simd {
        operation: Operation,
        to: usize,
        replaces: bool,
        operands: [usize; 2],
        amount: Number,
    },
    /// Stores a variable. No two lanes have the same place.
    Put(usize, Place),
    /// Stirs a word into a variable.
    Get(usize, Place),
    If(Condition, Vec<Statement>, Vec<Statement>),
    /// Runs one to four rounds, by the number's lowest bits.
    Loop(Number, Vec<Statement>),
    /// Nothing runs on the way out: LLVM does not say which lanes would run it together.
    Leave(Condition, Exit),
}

pub struct Generator {
    pub rng: Rng,
    pub width: u32,
}

impl Generator {
    pub fn program(&mut self) -> Vec<Statement> {
        (0..4).map(|_| self.statement(0, false)).collect()
    }

    /// One whose lanes meet only in threadgroup memory. It has no `else`, since either side might run first.
    pub fn program_sharing(&mut self) -> Vec<Statement> {
        let mut program = self.block_sharing(0);
        for variable in 0..VARIABLES {
            program.push(Statement::Get(variable, Place { stride: 3, offset: Number::Constant(variable as u32) }));
        }
        program
    }

    fn block_sharing(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.rng.usize(1..5)).map(|_| self.statement_sharing(depth)).collect()
    }

    fn statement_sharing(&mut self, depth: u32) -> Statement {
        match self.rng.u32(depth..10) {
            0 | 1 => Statement::Loop(self.number(), self.block_sharing(depth + 2)),
            2 | 3 => Statement::If(self.condition(), self.block_sharing(depth + 2), Vec::new()),
            4 => {
                Statement::Get(self.variable(), Place { stride: self.rng.u32(..=SHARED_WORDS), offset: self.number() })
            }
            _ => {
                let offset = if self.rng.u8(..4) == 0 { Number::Round } else { self.uniform_number() };
                Statement::Put(self.variable(), Place { stride: self.rng.u32(1..=SHARED_WORDS), offset })
            }
        }
    }

    /// Runs each operation with all lanes, and then with some.
    pub fn program_with(&mut self, operations: &[Operation]) -> Vec<Statement> {
        let mut each = || operations.iter().map(|&operation| self.simd(operation, false)).collect::<Vec<_>>();
        let (mut program, divergent) = (each(), each());
        program.push(Statement::If(Condition(Number::Variable(0), 1), Vec::new(), divergent));
        program
    }

    fn variable(&mut self) -> usize {
        self.rng.usize(..VARIABLES)
    }

    fn uniform_number(&mut self) -> Number {
        [Number::Constant(self.rng.u32(..32)), Number::Group(self.rng.u32(..32))][self.rng.usize(..2)]
    }

    fn number(&mut self) -> Number {
        match self.rng.u8(..8) {
            0 | 1 => self.uniform_number(),
            2 => Number::Round,
            3 => Number::Lane,
            _ => Number::Variable(self.variable()),
        }
    }

    fn condition(&mut self) -> Condition {
        Condition(self.number(), 1 << self.rng.u32(..self.width.ilog2()))
    }

    fn simd(&mut self, operation: Operation, replaces: bool) -> Statement {
        // Metal wants the same distance in all lanes, except for a plain shuffle.
        let amount =
            if matches!(operation.kind, Kind::Shuffle("shuffle")) { self.number() } else { self.uniform_number() };
        Statement::Simd {
            operation,
            to: self.variable(),
            replaces,
            operands: [self.variable(), self.variable()],
            amount,
        }
    }

    fn block(&mut self, least: usize, depth: u32, in_loop: bool) -> Vec<Statement> {
        (0..self.rng.usize(least..4)).map(|_| self.statement(depth, in_loop)).collect()
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> Statement {
        match self.rng.u32(2 * depth..14) {
            0..3 => Statement::Loop(self.number(), self.block(2, depth + 1, true)),
            3..6 => {
                Statement::If(self.condition(), self.block(1, depth + 1, in_loop), self.block(0, depth + 1, in_loop))
            }
            6 => Statement::Mix(self.variable(), self.number()),
            7 | 8 => {
                let exit = [Exit::Return, Exit::Break, Exit::Continue][self.rng.usize(..if in_loop { 3 } else { 1 })];
                // An exit that is always taken would put the code ahead of it on the way out.
                let number = match self.number() {
                    Number::Constant(value) => Number::Group(value),
                    number => number,
                };
                Statement::Leave(Condition(number, [3, 5, 6][self.rng.usize(..3)]), exit)
            }
            _ => {
                let (operation, replaces) = (self.rng.choice(operations::all()).unwrap(), self.rng.u8(..6) == 0);
                self.simd(operation, replaces)
            }
        }
    }
}
