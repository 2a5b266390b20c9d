//! Branches and loops, as SPIR-V's structured constructs.

use super::Emitter;
use super::writer::Id;
use crate::error::Result;
use crate::ir::{If, Loop, Stmt, Type};
use rspirv::spirv::{LoopControl, Op as Code, StorageClass};

impl Emitter<'_> {
    pub(super) fn code(&mut self, code: &[Stmt]) -> Result<()> {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.values[value.index()] = self.inst(value)?,
                Stmt::If(branch) => self.branch(branch)?,
                Stmt::Loop(repeated) => self.repeated(repeated)?,
            }
        }
        Ok(())
    }

    fn branch(&mut self, branch: &If) -> Result<()> {
        let (condition, merge) = (self.id(branch.condition), self.w.id());
        let sides =
            [&branch.then, &branch.otherwise].map(|side| (side, if side.is_empty() { merge } else { self.w.id() }));
        self.w.code.put(Code::SelectionMerge, &[merge, 0]);
        self.w.code.put(Code::BranchConditional, &[condition, sides[0].1, sides[1].1]);
        for (side, label) in sides.into_iter().filter(|side| side.1 != merge) {
            self.w.code.put(Code::Label, &[label]);
            let outer = std::mem::replace(&mut self.is_eager, self.program.options.target.eager_branches);
            self.code(side)?;
            self.is_eager = outer;
            self.w.code.put(Code::Branch, &[merge]);
        }
        self.w.code.put(Code::Label, &[merge]);
        Ok(())
    }

    fn repeated(&mut self, repeated: &Loop) -> Result<()> {
        let [header, body, latch, merge] = [(); 4].map(|()| self.w.id());
        self.w.code.put(Code::Branch, &[header]);
        self.w.code.put(Code::Label, &[header]);
        let never = self.program.options.target.leaky_loops.then(|| self.unprovable_false());
        let control = if repeated.unroll { LoopControl::UNROLL } else { LoopControl::NONE };
        self.w.code.put(Code::LoopMerge, &[merge, latch, control.bits()]);
        match never {
            Some(never) => self.w.code.put(Code::BranchConditional, &[never, merge, body]),
            None => self.w.code.put(Code::Branch, &[body]),
        }
        self.w.code.put(Code::Label, &[body]);
        self.code(&repeated.body)?;
        let repeat = self.id(repeated.repeat);
        self.w.code.put(Code::BranchConditional, &[repeat, latch, merge]);
        self.w.code.put(Code::Label, &[latch]);
        self.w.code.put(Code::Branch, &[header]);
        self.w.code.put(Code::Label, &[merge]);
        Ok(())
    }

    /// Whether a count that rises by two each time has reached one. With it as a second exit, whatever leaves a loop
    /// needs a phi, and the driver writes those only for the lanes that leave.
    fn unprovable_false(&mut self) -> Id {
        let (word, truth) = (self.w.ty(Type::I32), self.w.ty(Type::Bool));
        let [zero, one, two] = [0, 1, 2].map(|value| self.w.u32(value));
        let count = self.w.variable(StorageClass::Function, word, Some(zero));
        let old = self.w.compute(Code::Load, word, &[count]);
        let new = self.w.compute(Code::IAdd, word, &[old, two]);
        self.w.code.put(Code::Store, &[count, new]);
        self.w.compute(Code::IEqual, truth, &[old, one])
    }
}
