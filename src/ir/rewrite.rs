//! The walk that most passes share: replace instructions one by one, and fold what follows from that.
//!
//! A [`Rewriter`] goes through the code in order and builds it anew. It puts the replacements of earlier values into
//! each instruction's operands, and then asks the pass's [`Visitor`] what becomes of the instruction. One that the
//! visitor keeps is folded again if an operand has changed, and a branch whose condition has become constant gives way
//! to the side that it takes.

use super::{Builder, Code, If, Loop, Stmt, Stmts, Value, for_each_inst};
use crate::error::Result;
use crate::limits;

/// Walks code in order, appending its new form to a [`Builder`].
pub struct Rewriter {
    /// What has become of each value that existed at the start.
    replacements: Vec<Value>,
}

/// What a pass does at each kind of statement.
pub trait Visitor: Sized {
    /// The replacement of `value`, whose operands have already been replaced, or `None` to keep it.
    fn visit_inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>>;

    /// A branch whose condition has been replaced, and is not constant.
    fn visit_if(&mut self, walk: &mut Rewriter, b: &mut Builder, branch: If) -> Result<()> {
        let then = walk.nested(self, b, branch.then)?;
        let otherwise = walk.nested(self, b, branch.otherwise)?;
        b.push_if(branch.condition, then, otherwise);
        Ok(())
    }

    /// A loop, whose body has not been walked yet.
    fn visit_loop(&mut self, walk: &mut Rewriter, b: &mut Builder, repeated: Loop) -> Result<()> {
        walk.append_loop(self, b, repeated)
    }
}

impl<F: FnMut(&mut Builder, Value) -> Result<Option<Value>>> Visitor for F {
    fn visit_inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>> {
        self(b, value)
    }
}

impl Builder {
    /// Passes all the code through `visitor`.
    pub fn visit(&mut self, visitor: &mut impl Visitor) -> Result<()> {
        let unchanged = (0..self.insts.len() as u32).map(Value);
        let mut walk = Rewriter { replacements: unchanged.collect() };
        self.rebuild_all(|b, code| walk.append(visitor, b, code))?;
        self.fast = false;
        Ok(())
    }

    /// Passes each instruction through `replace`, as [`Visitor::visit_inst`].
    pub fn rewrite(&mut self, mut replace: impl FnMut(&mut Builder, Value) -> Result<Option<Value>>) -> Result<()> {
        self.visit(&mut replace)
    }
}

impl Rewriter {
    /// What has become of `value`.
    pub fn replacement(&self, value: Value) -> Value {
        self.replacements.get(value.index()).copied().unwrap_or(value)
    }

    /// The new form of `code`.
    pub fn nested(&mut self, visitor: &mut impl Visitor, b: &mut Builder, mut code: Code) -> Result<Code> {
        if !code.is_empty() {
            b.rebuild(&mut code, |b, code| self.append(visitor, b, code))?;
        }
        Ok(code)
    }

    /// Appends the new form of a loop.
    pub fn append_loop(&mut self, visitor: &mut impl Visitor, b: &mut Builder, repeated: Loop) -> Result<()> {
        let body = self.nested(visitor, b, repeated.body)?;
        b.push_hinted_loop(body, self.replacement(repeated.repeat), repeated.unrolling);
        Ok(())
    }

    fn append(&mut self, visitor: &mut impl Visitor, b: &mut Builder, code: Stmts) -> Result<()> {
        for stmt in code {
            match stmt {
                Stmt::Inst(value) => self.append_inst(visitor, b, value)?,
                Stmt::If(branch) => self.append_if(visitor, b, *branch)?,
                Stmt::Loop(repeated) => visitor.visit_loop(self, b, *repeated)?,
            }
        }
        Ok(())
    }

    fn append_if(&mut self, visitor: &mut impl Visitor, b: &mut Builder, mut branch: If) -> Result<()> {
        branch.condition = self.replacement(branch.condition);
        match b.as_constant(branch.condition) {
            None => visitor.visit_if(self, b, branch),
            Some(0) => {
                self.discard(b, &branch.then);
                self.append(visitor, b, branch.otherwise.drain(..))
            }
            Some(_) => {
                self.discard(b, &branch.otherwise);
                self.append(visitor, b, branch.then.drain(..))
            }
        }
    }

    /// Makes poison of the values of `code`, which never runs. Later code that is just as dead, though not plainly so,
    /// may still name them.
    fn discard(&mut self, b: &mut Builder, code: &[Stmt]) {
        for_each_inst(code, &mut |value| {
            let ty = b.ty(value);
            if ty.is_scalar() {
                self.replacements[value.index()] = b.poison(ty);
            }
        });
    }

    #[inline]
    fn append_inst(&mut self, visitor: &mut impl Visitor, b: &mut Builder, value: Value) -> Result<()> {
        let inst = &mut b.insts[value.index()];
        let mut changed = false;
        for arg in &mut inst.args {
            let new = self.replacement(*arg);
            changed |= new != *arg;
            *arg = new;
        }
        b.fast = inst.fast;
        let mut new = visitor.visit_inst(b, value)?;
        if new.is_none() && changed {
            let inst = b[value].clone();
            new = b.fold(inst.op, inst.ty, &inst.args);
        }
        let Some(new) = new else {
            b.code.push(Stmt::Inst(value));
            return Ok(());
        };
        self.replacements[value.index()] = new;
        limits::INSTRUCTIONS.check(b.insts.len())
    }
}
