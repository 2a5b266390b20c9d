//! Removes the instructions, branches and loops that no effect depends on.
//!
//! Everything starts out dead. An instruction with an effect is live, and so is whatever a live instruction needs: its
//! operands, the conditions of the branches and loops around it and, if it reads a variable, every write to that
//! variable. So a cycle that only feeds itself, such as an unused loop counter, goes too.
//!
//! Uses come after their definitions, so one walk from the end finds nearly all that is live. Only loops lead the
//! other way: what the walk has passed and turns out to need is revived through a worklist.

use crate::ir::{Body, Builder, Code, Inst, Op, Stmt, Value, Variable};
use std::mem;

pub fn run(b: &mut Builder) {
    let states = Marker::new(b).mark(&b.code);
    sweep(&mut b.code, &states);
}

/// An index into [`Marker::scopes`].
type ScopeIndex = u32;

/// The whole function, which is always live.
const ROOT: ScopeIndex = 0;

/// The two sides of a branch, or the body of a loop.
struct Scope {
    parent: ScopeIndex,
    /// What decides whether it runs, or runs again. It is taken when the scope turns out to be live.
    condition: Option<Value>,
}

/// What is known of a value.
#[derive(Clone, Copy)]
enum State {
    /// The walk has not come to it, and nothing has needed it.
    Unseen,
    /// The walk has passed it in this scope, and nothing has needed it.
    Passed(ScopeIndex),
    Live,
}

/// What is known of a variable.
#[derive(Clone, Copy)]
enum Reads {
    /// No live instruction reads it. This starts the list of its writes in [`Marker::passed_writes`].
    None(Option<u32>),
    Live,
}

/// One link of such a list.
struct PassedWrite {
    write: Value,
    next: Option<u32>,
}

struct Marker<'a> {
    insts: &'a [Inst],
    /// For each value.
    states: Vec<State>,
    /// For each variable.
    reads: Vec<Reads>,
    scopes: Vec<Scope>,
    passed_writes: Vec<PassedWrite>,
    /// What has been passed and is needed after all.
    revived: Vec<(Value, ScopeIndex)>,
}

impl<'a> Marker<'a> {
    fn new(body: &'a Body) -> Self {
        let mut scopes = Vec::with_capacity(body.variables.len());
        scopes.push(Scope { parent: ROOT, condition: None });
        Self {
            insts: &body.insts,
            states: vec![State::Unseen; body.insts.len()],
            reads: vec![Reads::None(None); body.variables.len()],
            scopes,
            passed_writes: Vec::with_capacity(body.variables.len()),
            revived: Vec::with_capacity(body.variables.len()),
        }
    }

    /// The final state of each value.
    fn mark(mut self, code: &[Stmt]) -> Vec<State> {
        self.walk_backwards(code, ROOT);
        while let Some((value, scope)) = self.revived.pop() {
            self.require_inputs(value);
            self.keep_scope(scope);
        }
        self.states
    }

    fn walk_backwards(&mut self, code: &[Stmt], scope: ScopeIndex) {
        let mut has_live_inst = false;
        for stmt in code.iter().rev() {
            match stmt {
                &Stmt::Inst(value) => has_live_inst |= self.visit(value, scope),
                Stmt::If(branch) => {
                    let sides = self.add_scope(scope, branch.condition);
                    self.walk_backwards(&branch.otherwise, sides);
                    self.walk_backwards(&branch.then, sides);
                }
                Stmt::Loop(repeated) => {
                    let body = self.add_scope(scope, repeated.repeat);
                    self.walk_backwards(&repeated.body, body);
                }
            }
        }
        if has_live_inst {
            self.keep_scope(scope);
        }
    }

    fn add_scope(&mut self, parent: ScopeIndex, condition: Value) -> ScopeIndex {
        self.scopes.push(Scope { parent, condition: Some(condition) });
        self.scopes.len() as ScopeIndex - 1
    }

    /// Returns whether the instruction `value` is known to be live.
    fn visit(&mut self, value: Value, scope: ScopeIndex) -> bool {
        let is_live = matches!(self.states[value.index()], State::Live) || self.is_root(value);
        if is_live {
            self.states[value.index()] = State::Live;
            self.require_inputs(value);
        } else {
            self.pass(value, scope);
        }
        is_live
    }

    /// Whether the instruction `value` is live even if no other takes it as an operand.
    fn is_root(&self, value: Value) -> bool {
        match self.insts[value.index()].op {
            Op::Set(variable) => matches!(self.reads[variable.index()], Reads::Live),
            op => op.has_effect(),
        }
    }

    fn pass(&mut self, value: Value, scope: ScopeIndex) {
        self.states[value.index()] = State::Passed(scope);
        if let Op::Set(variable) = self.insts[value.index()].op
            && let Reads::None(first) = &mut self.reads[variable.index()]
        {
            let next = first.replace(self.passed_writes.len() as u32);
            self.passed_writes.push(PassedWrite { write: value, next });
        }
    }

    /// Makes live what the instruction `value` reads.
    #[inline(always)]
    fn require_inputs(&mut self, value: Value) {
        let inst = &self.insts[value.index()];
        inst.for_each_arg(|arg| self.require(arg));
        if let Op::Get(variable) = inst.op {
            self.require_writes(variable);
        }
    }

    /// Makes live the conditions of `scope`, and of those around it.
    fn keep_scope(&mut self, mut scope: ScopeIndex) {
        while let Some(condition) = self.scopes[scope as usize].condition.take() {
            self.require(condition);
            scope = self.scopes[scope as usize].parent;
        }
    }

    #[inline(always)]
    fn require(&mut self, value: Value) {
        if let State::Passed(scope) = mem::replace(&mut self.states[value.index()], State::Live) {
            self.revived.push((value, scope));
        }
    }

    fn require_writes(&mut self, variable: Variable) {
        let Reads::None(mut next) = mem::replace(&mut self.reads[variable.index()], Reads::Live) else { return };
        while let Some(link) = next {
            next = self.passed_writes[link as usize].next;
            self.require(self.passed_writes[link as usize].write);
        }
    }
}

/// Drops the dead instructions, and the branches and loops that this leaves empty.
fn sweep(code: &mut Code, states: &[State]) {
    code.retain_mut(|stmt| match stmt {
        Stmt::Inst(value) => matches!(states[value.index()], State::Live),
        Stmt::If(branch) => {
            sweep(&mut branch.then, states);
            sweep(&mut branch.otherwise, states);
            !branch.then.is_empty() || !branch.otherwise.is_empty()
        }
        Stmt::Loop(repeated) => {
            sweep(&mut repeated.body, states);
            !repeated.body.is_empty()
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_ir, divergent, output};

    #[test]
    fn what_a_later_round_of_a_loop_reads_stays_with_the_condition_of_its_write() {
        let mut b = Builder::default();
        let input = divergent(&mut b);
        let older = b.variable_from(input);
        let newer = b.variable_from(input);
        b.repeat(|b| {
            let oldest = b.get(older);
            output(b, oldest);
            let previous = b.get(newer);
            b.set(older, previous);
            let is_small = b.ult(input, 8);
            b.if_then(is_small, |b| {
                let square = b.mul(input, input);
                b.set(newer, square);
            });
            b.ult(input, 4)
        });
        let before = b.to_string();

        run(&mut b);
        assert_eq!(b.to_string(), before);
    }

    #[test]
    fn a_loop_that_feeds_only_itself_goes_and_the_condition_of_an_effect_stays() {
        let mut b = Builder::default();
        let input = divergent(&mut b);
        let counter = b.variable_from(input);
        b.repeat(|b| {
            let count = b.get(counter);
            let next = b.add(count, 1);
            b.set(counter, next);
            b.ult(next, 8)
        });
        let is_small = b.ult(input, 8);
        b.if_then(is_small, |b| output(b, input));
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            Set(Variable(0)) %0
            do {
              %2: I32 = Get(Variable(0))
              %4: I32 = Binary(Add) %2 0x1
              Set(Variable(0)) %4
              %7: Bool = Compare(ULt) %4 0x8
            } while %7
            %8: Bool = Compare(ULt) %0 0x8
            if %8 {
              StoreElement(Object(ObjectId(0))) 0x0 %0
            }
            ",
        );

        run(&mut b);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %8: Bool = Compare(ULt) %0 0x8
            if %8 {
              StoreElement(Object(ObjectId(0))) 0x0 %0
            }
            ",
        );
    }
}
