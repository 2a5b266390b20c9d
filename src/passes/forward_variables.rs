//! Replaces each read of a variable by the value that it is known to hold, and folds what follows from that.

use crate::error::Result;
use crate::ir::{Builder, Code, If, Loop, Op, Rewriter, Type, Value, Variable, Visitor, for_each_inst};

#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// Never set, so any value will do.
    Unset,
    Known(Value),
    Unknown,
}

struct Forwarder {
    contents: Vec<Content>,
    /// The earlier content of each variable that has changed, so that a branch can be taken back.
    changes: Vec<(Variable, Content)>,
}

pub fn run(b: &mut Builder) -> Result<()> {
    b.visit(&mut Forwarder { contents: vec![Content::Unset; b.variables.len()], changes: Vec::new() })
}

impl Forwarder {
    fn assign(&mut self, variable: Variable, content: Content) {
        let old = std::mem::replace(&mut self.contents[variable.index()], content);
        if old != content {
            self.changes.push((variable, old));
        }
    }

    /// Rewrites one side of a branch, and gives what it leaves in the variables that it changes, sorted.
    fn side(&mut self, walk: &mut Rewriter, b: &mut Builder, code: Code) -> Result<(Code, Vec<(Variable, Content)>)> {
        let start = self.changes.len();
        let code = walk.nested(self, b, code)?;
        let mut left: Vec<_> =
            self.changes[start..].iter().map(|&(changed, _)| (changed, self.contents[changed.index()])).collect();
        left.sort_unstable_by_key(|change| change.0.0);
        left.dedup();
        for (variable, old) in self.changes.drain(start..).rev() {
            self.contents[variable.index()] = old;
        }
        Ok((code, left))
    }
}

impl Visitor for Forwarder {
    fn inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>> {
        let inst = &b[value];
        Ok(match inst.op {
            Op::Get(variable) => match self.contents[variable.index()] {
                Content::Known(known) => Some(known),
                Content::Unset if inst.ty == Type::Pointer => Some(b.poison(Type::Pointer)),
                Content::Unset => Some(b.constant(b.ty(value), 0)),
                Content::Unknown => None,
            },
            Op::Set(variable) => {
                self.assign(variable, Content::Known(inst.args[0]));
                None
            }
            _ => None,
        })
    }

    fn branch(&mut self, walk: &mut Rewriter, b: &mut Builder, branch: If) -> Result<()> {
        let (then, first) = self.side(walk, b, branch.then)?;
        let (otherwise, second) = self.side(walk, b, branch.otherwise)?;
        let merge = |&(variable, _): &(Variable, Content)| {
            let [x, y] =
                [&first, &second].map(|side| match side.binary_search_by_key(&variable.0, |change| change.0.0) {
                    Ok(at) => side[at].1,
                    Err(_) => self.contents[variable.index()],
                });
            match (x, y) {
                (Content::Unset, content) | (content, Content::Unset) => (variable, content),
                _ => (variable, if x == y { x } else { Content::Unknown }),
            }
        };
        let merged: Vec<_> = first.iter().chain(&second).map(merge).collect();
        merged.into_iter().for_each(|(variable, content)| self.assign(variable, content));
        b.push_if(branch.condition, then, otherwise);
        Ok(())
    }

    fn repeated(&mut self, walk: &mut Rewriter, b: &mut Builder, repeated: Loop) -> Result<()> {
        let mut carried = Vec::new();
        for_each_inst(&repeated.body, &mut |value| {
            if let Op::Set(variable) = b[value].op {
                carried.push(variable);
            }
        });
        carried.iter().for_each(|&variable| self.assign(variable, Content::Unknown));
        walk.repeated(self, b, repeated)
    }
}
