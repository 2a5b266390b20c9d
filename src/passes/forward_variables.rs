//! Replaces each read of a variable by the value that it is known to hold, and folds what follows from that.
//!
//! One walk in program order tracks what each variable holds. After a branch, a variable is known if both sides agree.
//! In a loop, whatever the loop sets starts out unknown. The writes stay; those that nothing reads any more are left to
//! [`remove_dead_code`](super::remove_dead_code).

use crate::error::Result;
use crate::ir::{Builder, If, Loop, Op, Rewriter, Type, Value, Variable, Visitor, for_each_inst};

pub fn run(b: &mut Builder) -> Result<()> {
    let contents = vec![Content::Unset; b.variables.len()];
    let undo_log = Vec::with_capacity(contents.len());
    let outcomes = Vec::with_capacity(contents.len());
    b.visit(&mut Forwarder { contents, undo_log, outcomes })
}

/// What a variable holds at one point in the code.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// It was never set, so any value will do.
    Unset,
    Known(Value),
    Unknown,
}

impl Content {
    /// What the variable holds where two paths join.
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, content) | (content, Self::Unset) => content,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy)]
struct Assignment {
    variable: Variable,
    content: Content,
}

struct Forwarder {
    /// For each variable, at the point that the walk has reached.
    contents: Vec<Content>,
    /// What each change overwrote. With it a branch costs as much as it changes, however many variables there are.
    undo_log: Vec<Assignment>,
    /// A stack of what the sides of the branches around this point leave in the variables that they change.
    outcomes: Vec<Assignment>,
}

impl Forwarder {
    fn assign(&mut self, variable: Variable, content: Content) {
        let old = std::mem::replace(&mut self.contents[variable.index()], content);
        if old != content {
            self.undo_log.push(Assignment { variable, content: old });
        }
    }

    /// The value that a read of `variable` gives, if that is known.
    fn read(&self, b: &mut Builder, variable: Variable, ty: Type) -> Option<Value> {
        match self.contents[variable.index()] {
            Content::Known(value) => Some(value),
            // Unlike null, poison adds nothing to a points-to set.
            Content::Unset if ty == Type::Pointer => Some(b.poison(ty)),
            Content::Unset => Some(b.constant(ty, 0)),
            Content::Unknown => None,
        }
    }

    /// Pushes the outcome of each change since the log had the length `start`, and takes those changes back.
    fn undo_since(&mut self, start: usize) {
        for &Assignment { variable, .. } in &self.undo_log[start..] {
            self.outcomes.push(Assignment { variable, content: self.contents[variable.index()] });
        }
        for old in self.undo_log.drain(start..).rev() {
            self.contents[old.variable.index()] = old.content;
        }
    }
}

impl Visitor for Forwarder {
    #[inline(always)]
    fn visit_inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>> {
        let inst = &b[value];
        if let Op::Get(variable) = inst.op {
            let ty = inst.ty;
            return Ok(self.read(b, variable, ty));
        }
        if let Op::Set(variable) = inst.op {
            self.assign(variable, Content::Known(inst.args[0]));
        }
        Ok(None)
    }

    fn visit_if(&mut self, walk: &mut Rewriter, b: &mut Builder, branch: &mut If) -> Result<()> {
        let log_start = self.undo_log.len();
        let then_start = self.outcomes.len();
        walk.rewrite(self, b, &mut branch.then)?;
        self.undo_since(log_start);

        // What `then` changes is joined with the end of the other side.
        let then_end = self.outcomes.len();
        walk.rewrite(self, b, &mut branch.otherwise)?;
        for outcome in &mut self.outcomes[then_start..] {
            outcome.content = outcome.content.join(self.contents[outcome.variable.index()]);
        }
        // What only the other side changes is joined with what held before the branch.
        self.undo_since(log_start);
        for outcome in &mut self.outcomes[then_end..] {
            outcome.content = outcome.content.join(self.contents[outcome.variable.index()]);
        }
        // Where both change a variable, the outcome of `then` is the whole truth, and is assigned last.
        for position in (then_start..self.outcomes.len()).rev() {
            let Assignment { variable, content } = self.outcomes[position];
            self.assign(variable, content);
        }
        self.outcomes.truncate(then_start);
        Ok(())
    }

    fn visit_loop(&mut self, walk: &mut Rewriter, b: &mut Builder, repeated: &mut Loop) -> Result<()> {
        for_each_inst(&repeated.body, &mut |value| {
            if let Op::Set(variable) = b[value].op {
                self.assign(variable, Content::Unknown);
            }
        });
        walk.rewrite_loop(self, b, repeated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Unary;
    use crate::passes::testing::{assert_ir, divergent, output};

    #[test]
    fn a_known_content_folds_and_one_that_a_branch_changes_is_still_read() {
        let mut b = Builder::default();
        let input = divergent(&mut b);
        let two = b.u32(2);
        let kept = b.variable_from(two);
        let changed = b.variable_from(two);
        let is_first = b.eq(input, 0);
        b.if_then(is_first, |b| b.set(changed, input));
        let known = b.get(kept);
        let square = b.mul(known, known);
        let unknown = b.get(changed);
        let sum = b.add(unknown, square);
        output(&mut b, sum);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            Set(Variable(0)) 0x2
            Set(Variable(1)) 0x2
            %5: Bool = Compare(Eq) %0 0x0
            if %5 {
              Set(Variable(1)) %0
            }
            %7: I32 = Get(Variable(0))
            %8: I32 = Binary(Mul) %7 %7
            %9: I32 = Get(Variable(1))
            %10: I32 = Binary(Add) %9 %8
            StoreElement(Object(ObjectId(0))) 0x0 %10
            ",
        );

        run(&mut b).unwrap();
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            Set(Variable(0)) 0x2
            Set(Variable(1)) 0x2
            %5: Bool = Compare(Eq) %0 0x0
            if %5 {
              Set(Variable(1)) %0
            }
            %9: I32 = Get(Variable(1))
            %10: I32 = Binary(Add) %9 0x4
            StoreElement(Object(ObjectId(0))) 0x0 %10
            ",
        );
    }

    #[test]
    fn after_a_branch_a_content_is_known_only_if_both_sides_leave_the_same() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let mut b = Builder::default();
            let input = divergent(&mut b);
            let first = b.u32(0);
            let variable = b.variable_from(first);
            let [(then, in_then), (otherwise, in_otherwise)] = [(); 2].map(|()| {
                b.nested(|b| {
                    let mut content = first;
                    for _ in 0..rng.usize(..3) {
                        content = b.u32(rng.u32(..2));
                        b.set(variable, content);
                    }
                    content
                })
            });
            let condition = b.eq(input, 0);
            b.push_if(condition, then, otherwise);
            let read = b.get(variable);
            let user = b.append(Op::Unary(Unary::Opaque), Type::I32, &[read]);

            run(&mut b).unwrap();
            let expected = if in_then == in_otherwise { in_then } else { read };
            assert_eq!(b[user].args[0], expected);
        }
    }

    #[test]
    fn what_a_loop_sets_is_unknown_at_its_start_and_known_after_it() {
        let mut b = Builder::default();
        let zero = b.u32(0);
        let counter = b.variable_from(zero);
        b.repeat(|b| {
            let count = b.get(counter);
            let next = b.add(count, 1);
            b.set(counter, next);
            b.ult(next, 8)
        });
        let last = b.get(counter);
        output(&mut b, last);
        assert_ir(
            &b,
            "
            Set(Variable(0)) 0x0
            do {
              %2: I32 = Get(Variable(0))
              %4: I32 = Binary(Add) %2 0x1
              Set(Variable(0)) %4
              %7: Bool = Compare(ULt) %4 0x8
            } while %7
            %8: I32 = Get(Variable(0))
            StoreElement(Object(ObjectId(0))) 0x0 %8
            ",
        );

        run(&mut b).unwrap();
        assert_ir(
            &b,
            "
            Set(Variable(0)) 0x0
            do {
              %2: I32 = Get(Variable(0))
              %4: I32 = Binary(Add) %2 0x1
              Set(Variable(0)) %4
              %7: Bool = Compare(ULt) %4 0x8
            } while %7
            StoreElement(Object(ObjectId(0))) 0x0 %4
            ",
        );
    }
}
