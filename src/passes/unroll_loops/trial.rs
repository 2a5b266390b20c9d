//! Runs what is constant in a loop's body, round by round, and builds nothing.

use super::{Unroller, known_bits};
use crate::fold::integer;
use crate::ir::{Body, Cast, Inst, Loop, Op, Stmt, Value, Variable, for_each_inst};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Few loops set more.
const USUAL_VARIABLES: usize = 14;

/// What a value has come to in a trial.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    /// It is computed ahead of the loop.
    Outside,
    Inside(Option<u64>),
}

/// `None` stands for bits that are not known.
pub(super) struct Trial<'a> {
    body: &'a Body,
    /// It knows what held ahead of the loop.
    unroller: &'a Unroller,
    values: &'a mut [Outcome],
    variables: FxHashMap<Variable, Option<u64>>,
}

impl<'a> Trial<'a> {
    /// `values` has [`Outcome::Outside`] for each original value.
    pub fn new(body: &'a Body, unroller: &'a Unroller, values: &'a mut [Outcome]) -> Self {
        Self { body, unroller, values, variables: FxHashMap::with_capacity_and_hasher(USUAL_VARIABLES, FxBuildHasher) }
    }

    /// Ends the trial of `repeated`, and leaves `values` as they were.
    pub fn finish(self, repeated: &Loop) {
        for_each_inst(&repeated.body, &mut |value| self.values[value.index()] = Outcome::Outside);
    }

    /// Whether the loop repeats after one more round, if that is known.
    pub fn run_round(&mut self, repeated: &Loop) -> Option<bool> {
        self.run_code(&repeated.body);
        Some(self.bits(repeated.repeat)? != 0)
    }

    fn run_code(&mut self, code: &[Stmt]) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => {
                    let bits = self.execute(&self.body[value]);
                    self.values[value.index()] = Outcome::Inside(bits);
                }
                Stmt::If(branch) => match self.bits(branch.condition) {
                    Some(0) => self.run_side(&branch.otherwise, &branch.then),
                    Some(_) => self.run_side(&branch.then, &branch.otherwise),
                    None => self.forget(stmt),
                },
                Stmt::Loop(_) => self.forget(stmt),
            }
        }
    }

    fn run_side(&mut self, taken: &[Stmt], skipped: &[Stmt]) {
        for_each_inst(skipped, &mut |value| self.values[value.index()] = Outcome::Inside(None));
        self.run_code(taken);
    }

    /// Nothing is known of what `stmt` computes or sets.
    fn forget(&mut self, stmt: &Stmt) {
        for_each_inst(std::slice::from_ref(stmt), &mut |value| {
            self.values[value.index()] = Outcome::Inside(None);
            if let Op::Set(variable) = self.body[value].op {
                self.variables.insert(variable, None);
            }
        });
    }

    #[inline]
    fn bits(&self, value: Value) -> Option<u64> {
        match self.values[value.index()] {
            Outcome::Inside(bits) => bits,
            Outcome::Outside => known_bits(self.body, self.unroller.copies[value.index()]),
        }
    }

    fn execute(&mut self, inst: &Inst) -> Option<u64> {
        let operand = |position: usize| self.bits(inst.args[position]);
        let operand_type = || self.body[inst.args[0]].ty;
        let bits = match inst.op {
            Op::Get(variable) => {
                (*self.variables.get(&variable).unwrap_or(&self.unroller.constants[variable.index()]))?
            }
            Op::Set(variable) => {
                self.variables.insert(variable, operand(0));
                return None;
            }
            Op::Binary(op) => integer::binary(op, inst.ty, operand(0)?, operand(1)?)?,
            Op::Compare(op) => integer::compare(op, operand_type(), operand(0)?, operand(1)?)?.into(),
            Op::Cast(Cast::Unsigned) => operand(0)?,
            Op::Cast(Cast::Signed) => operand_type().signed(operand(0)?).cast_unsigned(),
            Op::Offset { stride } => {
                let steps = self.body[inst.args[1]].ty.signed(operand(1)?).cast_unsigned();
                operand(0)?.wrapping_add(steps.wrapping_mul(stride))
            }
            Op::InSpace(_) => operand(0)?,
            Op::Select if operand(0)? != 0 => operand(1)?,
            Op::Select => operand(2)?,
            // Not knowing is always right.
            _ => return None,
        };
        Some(bits & inst.ty.mask())
    }
}
