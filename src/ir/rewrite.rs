//! The walk that most passes share: replace instructions one by one, and fold what follows from that.
//!
//! A [`Rewriter`] goes through the code in order, and changes it in place. It puts the replacements of earlier values
//! into each instruction's operands, and then asks the pass's [`Visitor`] what becomes of the instruction. One that the
//! visitor keeps is folded again if an operand has changed, and a branch whose condition has become constant gives way
//! to the side that it takes.

use super::{Builder, Code, If, Loop, Stmt, Value, for_each_inst};
use crate::error::Result;
use crate::limits;
use std::mem;

/// Walks code in order, and puts its new form in its place.
pub struct Rewriter {
    /// What has become of each value that existed at the start.
    replacements: Vec<Value>,
}

/// What a pass does at each kind of statement. Whatever it appends comes ahead of that statement.
pub trait Visitor: Sized {
    /// The replacement of `value`, whose operands have already been replaced, or `None` to keep it.
    fn visit_inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>>;

    /// A branch whose condition has been replaced, and is not constant.
    fn visit_if(&mut self, walk: &mut Rewriter, b: &mut Builder, branch: &mut If) -> Result<()> {
        walk.rewrite(self, b, &mut branch.then)?;
        walk.rewrite(self, b, &mut branch.otherwise)
    }

    /// A loop, whose body has not been walked yet.
    fn visit_loop(&mut self, walk: &mut Rewriter, b: &mut Builder, repeated: &mut Loop) -> Result<()> {
        walk.rewrite_loop(self, b, repeated)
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
        let mut code = mem::take(&mut self.code);
        walk.rewrite(visitor, self, &mut code)?;
        self.code = code;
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
    fn replacement(&self, value: Value) -> Value {
        self.replacements.get(value.index()).copied().unwrap_or(value)
    }

    /// Gives `code` its new form.
    pub fn rewrite(&mut self, visitor: &mut impl Visitor, b: &mut Builder, code: &mut Code) -> Result<()> {
        // Holds the place of a statement that has moved, until the list is cut.
        const MOVED: Stmt = Stmt::Inst(Value(0));
        if code.is_empty() {
            return Ok(());
        }
        let outer = b.open_list();
        // Statements stay where they are up to the first change, and only the rest move.
        let mut unmoved = 0;
        for (position, stmt) in code.iter_mut().enumerate() {
            let stays = match stmt {
                Stmt::Inst(value) => self.visit_inst(visitor, b, *value)?,
                Stmt::If(branch) => self.visit_if(visitor, b, branch)?,
                Stmt::Loop(repeated) => self.visit_loop(visitor, b, repeated)?,
            };
            if stays && unmoved == position && b.code.is_empty() {
                unmoved += 1;
            } else if stays {
                b.code.push(mem::replace(stmt, MOVED));
            }
        }
        code.truncate(unmoved);
        b.close_list(outer, code);
        Ok(())
    }

    /// Gives the body of a loop, and its condition, their new form.
    pub fn rewrite_loop(&mut self, visitor: &mut impl Visitor, b: &mut Builder, repeated: &mut Loop) -> Result<()> {
        self.rewrite(visitor, b, &mut repeated.body)?;
        repeated.repeat = self.replacement(repeated.repeat);
        Ok(())
    }

    /// Returns whether the loop stays. If it never repeats, its body is appended.
    fn visit_loop(&mut self, visitor: &mut impl Visitor, b: &mut Builder, repeated: &mut Loop) -> Result<bool> {
        visitor.visit_loop(self, b, repeated)?;
        let may_repeat = b.as_constant(repeated.repeat) != Some(0);
        if !may_repeat {
            b.code.append(&mut repeated.body);
        }
        Ok(may_repeat)
    }

    /// Returns whether the branch stays. If its condition is constant, the side that it takes is appended.
    fn visit_if(&mut self, visitor: &mut impl Visitor, b: &mut Builder, branch: &mut If) -> Result<bool> {
        branch.condition = self.replacement(branch.condition);
        let (taken, skipped) = match b.as_constant(branch.condition) {
            Some(0) => (&mut branch.otherwise, &branch.then),
            Some(_) => (&mut branch.then, &branch.otherwise),
            None => {
                visitor.visit_if(self, b, branch)?;
                return Ok(!branch.then.is_empty() || !branch.otherwise.is_empty());
            }
        };
        self.discard(b, skipped);
        self.rewrite(visitor, b, taken)?;
        b.code.append(taken);
        Ok(false)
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

    /// Returns whether the instruction stays.
    #[inline(always)]
    fn visit_inst(&mut self, visitor: &mut impl Visitor, b: &mut Builder, value: Value) -> Result<bool> {
        let inst = &mut b.insts[value.index()];
        let changed = inst.any_arg(|arg| self.replacement(arg) != arg);
        if changed {
            inst.replace_args(|arg| self.replacement(arg));
        }
        b.fast = inst.fast;
        let mut new = visitor.visit_inst(b, value)?;
        if new.is_none() && changed {
            new = b.fold_again(value);
        }
        let Some(new) = new else { return Ok(true) };
        self.replacements[value.index()] = new;
        limits::INSTRUCTIONS.check(b.insts.len())?;
        Ok(false)
    }
}
