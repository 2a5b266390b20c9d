//! The walk that most passes share: replace instructions one by one, and fold what follows from that.

use super::{Builder, Code, If, Loop, Stmt, Type, Value, for_each_inst};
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
    fn inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>>;

    /// A branch whose condition has been replaced, and is not constant.
    fn branch(&mut self, walk: &mut Rewriter, b: &mut Builder, branch: If) -> Result<()> {
        let then = walk.nested(self, b, branch.then)?;
        let otherwise = walk.nested(self, b, branch.otherwise)?;
        b.push_if(branch.condition, then, otherwise);
        Ok(())
    }

    fn repeated(&mut self, walk: &mut Rewriter, b: &mut Builder, repeated: Loop) -> Result<()> {
        walk.repeated(self, b, repeated)
    }
}

impl<F: FnMut(&mut Builder, Value) -> Result<Option<Value>>> Visitor for F {
    fn inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>> {
        self(b, value)
    }
}

impl Builder {
    /// Passes all the code through `visitor`.
    pub fn visit(&mut self, visitor: &mut impl Visitor) -> Result<()> {
        let mut walk = Rewriter { replacements: (0..self.insts.len() as u32).map(Value).collect() };
        let code = self.swap_code(Code::new());
        self.code = walk.nested(visitor, self, code)?;
        self.fast = false;
        Ok(())
    }

    /// Passes each instruction through `replace`, as [`Visitor::inst`].
    pub fn rewrite(&mut self, mut replace: impl FnMut(&mut Builder, Value) -> Result<Option<Value>>) -> Result<()> {
        self.visit(&mut replace)
    }
}

impl Rewriter {
    fn replacement(&self, value: Value) -> Value {
        self.replacements.get(value.index()).copied().unwrap_or(value)
    }

    /// The new form of `code`.
    pub fn nested(&mut self, visitor: &mut impl Visitor, b: &mut Builder, code: Code) -> Result<Code> {
        let (code, result) = b.rebuild(code, |b, code| self.append(visitor, b, code));
        result.map(|()| code)
    }

    pub fn repeated(&mut self, visitor: &mut impl Visitor, b: &mut Builder, repeated: Loop) -> Result<()> {
        let body = self.nested(visitor, b, repeated.body)?;
        b.push_loop(body, self.replacement(repeated.repeat));
        Ok(())
    }

    fn append(&mut self, visitor: &mut impl Visitor, b: &mut Builder, code: Code) -> Result<()> {
        for stmt in code {
            match stmt {
                Stmt::Inst(value) => self.inst(visitor, b, value)?,
                Stmt::If(mut branch) => {
                    branch.condition = self.replacement(branch.condition);
                    let (taken, dropped) = match b.as_constant(branch.condition) {
                        Some(0) => (branch.otherwise, branch.then),
                        Some(_) => (branch.then, branch.otherwise),
                        None => {
                            visitor.branch(self, b, *branch)?;
                            continue;
                        }
                    };
                    // Later code that is just as dead, though not plainly so, may still name these values.
                    for_each_inst(&dropped, &mut |value| match b.ty(value) {
                        Type::Void | Type::Tuple => {}
                        ty => self.replacements[value.index()] = b.poison(ty),
                    });
                    self.append(visitor, b, taken)?;
                }
                Stmt::Loop(repeated) => visitor.repeated(self, b, *repeated)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn inst(&mut self, visitor: &mut impl Visitor, b: &mut Builder, value: Value) -> Result<()> {
        let inst = &mut b.insts[value.index()];
        let mut changed = false;
        for arg in &mut inst.args {
            let new = self.replacement(*arg);
            changed |= new != *arg;
            *arg = new;
        }
        b.fast = b[value].fast;
        let mut new = visitor.inst(b, value)?;
        if new.is_none() && changed {
            let inst = b[value].clone();
            new = b.fold(inst.op, inst.ty, &inst.args);
        }
        match new {
            Some(new) => {
                self.replacements[value.index()] = new;
                limits::INSTRUCTIONS.check(b.insts.len())
            }
            None => {
                b.code.push(Stmt::Inst(value));
                Ok(())
            }
        }
    }
}
