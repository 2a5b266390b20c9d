//! Checks that a [`Body`] is well formed. Debug builds do so after every pass, so that a pass which breaks the IR is
//! caught by name, and not later as SPIR-V that is valid and wrong.
//!
//! [`Invariant`] lists what is checked. Some of it depends on how far lowering has come, which a [`Phase`] says.

mod definitions;
mod legality;
mod operands;
#[cfg(test)]
mod tests;

pub use legality::Phase;

use super::{Body, Op, Stmt, Type, Value};
use crate::error::{Cause, Result};
use definitions::Scoping;

/// What holds for every well-formed [`Body`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    /// Every value, variable, object and port that the code names exists.
    HandlesExist,
    /// An instruction stands in the code at most once.
    DefinedOnce,
    /// A constant exists everywhere, and does not stand in the code.
    ConstantsStandNowhere,
    /// Every other operand, and every condition, is defined earlier in the code.
    DefinedBeforeUse,
    /// A value of one side of a branch is not used in the other. From [`Phase::Dominated`] on, no value is used
    /// outside the branch or loop that defines it.
    InScope,
    /// Each operation has the number and the types of operands, and the type of result, that [`Op`] describes.
    OperandTypes,
    /// The condition of a branch or a loop is a `Bool`.
    BoolConditions,
    /// An operation names an object or a port of a kind that it can work on.
    RightResource,
    /// No operation is there before the pass that makes it, or after the pass that replaces it.
    LegalInPhase,
}

/// A broken invariant, and the instruction or condition that breaks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Violation {
    invariant: Invariant,
    value: Value,
}

impl Invariant {
    fn check(self, holds: bool, value: Value) -> Result<(), Violation> {
        if holds { Ok(()) } else { Err(Violation { invariant: self, value }) }
    }
}

impl Body {
    /// Checks every [`Invariant`]. A failure is a fault of the translator.
    pub fn verify(&self, phase: Phase) -> Result<()> {
        let Err(Violation { invariant, value }) = self.find_violation(phase) else {
            return Ok(());
        };
        let subject = match invariant {
            Invariant::HandlesExist => format!("%{}", value.0),
            _ => self.describe(value),
        };
        Err(Cause::Internal(format!("the IR breaks the invariant {invariant:?} at `{subject}`")))
    }

    /// Refuses input in which a definition does not dominate a use. Release builds check this too, since damaged
    /// bitcode can cause it, and passes could then make a value its own operand.
    pub fn check_order(&self) -> Result<()> {
        match definitions::check(self, Scoping::Ordered) {
            Ok(()) => Ok(()),
            Err(_) => Err(Cause::malformed("a value is used ahead of its definition")),
        }
    }

    fn find_violation(&self, phase: Phase) -> Result<(), Violation> {
        self.check_code(&self.code, phase)?;
        let scoping = if phase >= Phase::Dominated { Scoping::Dominated } else { Scoping::Ordered };
        definitions::check(self, scoping)
    }

    fn check_code(&self, code: &[Stmt], phase: Phase) -> Result<(), Violation> {
        for stmt in code {
            match stmt {
                Stmt::Inst(value) => self.check_inst(*value, phase)?,
                Stmt::If(branch) => {
                    self.check_condition(branch.condition)?;
                    self.check_code(&branch.then, phase)?;
                    self.check_code(&branch.otherwise, phase)?;
                }
                Stmt::Loop(repeated) => {
                    self.check_code(&repeated.body, phase)?;
                    self.check_condition(repeated.repeat)?;
                }
            }
        }
        Ok(())
    }

    fn check_condition(&self, condition: Value) -> Result<(), Violation> {
        Invariant::HandlesExist.check(self.has_value(condition), condition)?;
        Invariant::BoolConditions.check(self[condition].ty == Type::Bool, condition)
    }

    fn check_inst(&self, value: Value, phase: Phase) -> Result<(), Violation> {
        Invariant::HandlesExist.check(self.has_value(value), value)?;
        let inst = &self[value];
        let has_operands = inst.args.iter().all(|&arg| self.has_value(arg));
        Invariant::HandlesExist.check(has_operands, value)?;
        Invariant::ConstantsStandNowhere.check(!inst.op.is_constant(), value)?;
        Invariant::LegalInPhase.check(legality::is_legal(self, inst, phase), value)?;
        Invariant::RightResource.check(operands::names_right_resource(self, inst), value)?;
        Invariant::OperandTypes.check(operands::is_well_typed(self, inst, phase), value)
    }

    /// Whether `value` exists, and so does whatever its operation names.
    fn has_value(&self, value: Value) -> bool {
        let Some(inst) = self.insts.get(value.index()) else {
            return false;
        };
        match inst.op {
            Op::Get(variable) | Op::Set(variable) => variable.index() < self.variables.len(),
            Op::Input(port, _) | Op::Interpolate(port, ..) | Op::Output(port) => port.index() < self.ports.len(),
            Op::Address(object) | Op::Handle(object) => object.index() < self.objects.len(),
            op => op.object().is_none_or(|object| object.index() < self.objects.len()),
        }
    }
}
