//! Branches and loops, as SPIR-V's structured constructs. The IR is a tree, so the result cannot be unstructured.
//!
//! Maximal reconvergence adds two rules, which all output keeps: paths join only at loop headers and merge blocks, and
//! the two targets of a branch differ.

use super::Emitter;
use super::writer::{Id, Label};
use crate::error::Result;
use crate::ir::{If, Loop, Stmt, Type, Unrolling};
use rspirv::spirv::{LoopControl, Op as Opcode, SelectionControl, StorageClass};
use std::mem;

impl Emitter<'_> {
    pub(super) fn emit_code(&mut self, code: &[Stmt]) -> Result<()> {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.values[value.index()] = self.emit_inst(value)?,
                Stmt::If(branch) => self.emit_if(branch)?,
                Stmt::Loop(repeated) => self.emit_loop(repeated)?,
            }
        }
        Ok(())
    }

    fn emit_if(&mut self, branch: &If) -> Result<()> {
        if branch.then.is_empty() && branch.otherwise.is_empty() {
            return Ok(());
        }
        let condition = self.value(branch.condition)?;
        let merge = self.w.new_label();
        let then = if branch.then.is_empty() { merge } else { self.w.new_label() };
        let otherwise = if branch.otherwise.is_empty() { merge } else { self.w.new_label() };
        self.w.selection_merge(merge, SelectionControl::NONE);
        self.w.branch_conditional(condition, then, otherwise);
        self.emit_side(&branch.then, then, merge)?;
        self.emit_side(&branch.otherwise, otherwise, merge)?;
        self.w.label(merge);
        Ok(())
    }

    fn emit_side(&mut self, code: &[Stmt], label: Label, merge: Label) -> Result<()> {
        if code.is_empty() {
            return Ok(());
        }
        self.w.label(label);
        let was_eager = mem::replace(&mut self.in_eager_branch, self.target.eager_branches);
        self.emit_code(code)?;
        self.in_eager_branch = was_eager;
        self.w.branch(merge);
        Ok(())
    }

    fn emit_loop(&mut self, repeated: &Loop) -> Result<()> {
        let header = self.w.new_label();
        let body = self.w.new_label();
        let latch = self.w.new_label();
        let merge = self.w.new_label();
        let control = match repeated.unrolling {
            Unrolling::Free => LoopControl::NONE,
            Unrolling::Requested => LoopControl::UNROLL,
            Unrolling::Forbidden => LoopControl::DONT_UNROLL,
        };

        self.w.branch(header);
        self.w.label(header);
        if self.target.leaky_loops {
            // With a second exit, whatever leaves the loop needs a phi, which the driver writes only for the lanes
            // that leave.
            let never = self.emit_opaque_false();
            self.w.loop_merge(merge, latch, control);
            self.w.branch_conditional(never, merge, body);
        } else {
            self.w.loop_merge(merge, latch, control);
            self.w.branch(body);
        }

        self.w.label(body);
        self.emit_code(&repeated.body)?;
        let repeat = self.value(repeated.repeat)?;
        self.w.branch_conditional(repeat, latch, merge);

        self.w.label(latch);
        self.w.branch(header);
        self.w.label(merge);
        Ok(())
    }

    /// False, in a form that the driver cannot fold: whether a count that rises by two each time has reached one.
    fn emit_opaque_false(&mut self) -> Id {
        let word = self.w.scalar_type(Type::I32);
        let boolean = self.w.scalar_type(Type::Bool);
        let zero = self.w.u32(0);
        let one = self.w.u32(1);
        let two = self.w.u32(2);
        let count = self.w.variable(StorageClass::Function, word, Some(zero));
        let old = self.w.load(word, count);
        let new = self.w.compute(Opcode::IAdd, word, &[old, two]);
        self.w.store(count, new);
        self.w.compute(Opcode::IEqual, boolean, &[old, one])
    }
}
