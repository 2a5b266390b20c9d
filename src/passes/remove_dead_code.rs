//! Removes the instructions, branches and loops that no effect depends on.
//!
//! Everything starts out dead. An instruction with an effect is live, and so is whatever a live instruction needs: its
//! operands, the conditions of the branches and loops around it and, if it reads a variable, every write to that
//! variable. So a cycle that only feeds itself, such as an unused loop counter, goes too.
//!
//! Uses come after their definitions, so one walk from the end finds nearly all that is live. Only loops lead the
//! other way: what the walk has passed and turns out to need is revived through a worklist.

use super::analysis::{FlowGraph, Node};
use crate::ir::{Body, Builder, Code, Op, Stmt, Value, Variable};
use std::mem;

pub fn run(b: &mut Builder) {
    let is_live = Marker::new(b).mark();
    sweep(&mut b.code, &is_live);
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

struct Marker<'a> {
    body: &'a Body,
    is_live: Vec<bool>,
    /// For each variable, whether a live instruction reads it.
    is_read: Vec<bool>,
    scopes: Vec<Scope>,
    /// The scope of each instruction that the walk has passed, as long as nothing needs it.
    passed_in: Vec<Option<ScopeIndex>>,
    /// From each variable to the writes that the walk has passed.
    passed_writes: FlowGraph,
    /// What has been passed and is needed after all.
    revived: Vec<(Value, ScopeIndex)>,
}

impl<'a> Marker<'a> {
    fn new(body: &'a Body) -> Self {
        Self {
            body,
            is_live: vec![false; body.insts.len()],
            is_read: vec![false; body.variables.len()],
            scopes: vec![Scope { parent: ROOT, condition: None }],
            passed_in: vec![None; body.insts.len()],
            passed_writes: FlowGraph::new(body),
            revived: Vec::new(),
        }
    }

    /// For each value, whether it is live.
    fn mark(mut self) -> Vec<bool> {
        self.walk_backwards(&self.body.code, ROOT);
        while let Some((value, scope)) = self.revived.pop() {
            self.keep(value, scope);
        }
        self.is_live
    }

    fn walk_backwards(&mut self, code: &[Stmt], scope: ScopeIndex) {
        for stmt in code.iter().rev() {
            match stmt {
                &Stmt::Inst(value) => self.visit(value, scope),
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
    }

    fn add_scope(&mut self, parent: ScopeIndex, condition: Value) -> ScopeIndex {
        self.scopes.push(Scope { parent, condition: Some(condition) });
        self.scopes.len() as ScopeIndex - 1
    }

    fn visit(&mut self, value: Value, scope: ScopeIndex) {
        let op = self.body[value].op;
        let is_needed = match op {
            Op::Set(variable) => self.is_read[variable.index()],
            _ => self.is_live[value.index()] || op.has_effect(),
        };
        if is_needed {
            return self.keep(value, scope);
        }
        self.passed_in[value.index()] = Some(scope);
        if let Op::Set(variable) = op {
            self.passed_writes.add_edge(variable, value);
        }
    }

    /// Makes the instruction `value` live, with all that it needs.
    #[inline(always)]
    fn keep(&mut self, value: Value, mut scope: ScopeIndex) {
        self.is_live[value.index()] = true;
        let inst = &self.body[value];
        for &arg in &inst.args {
            self.require(arg);
        }
        if let Op::Get(variable) = inst.op {
            self.require_writes(variable);
        }
        while let Some(condition) = self.scopes[scope as usize].condition.take() {
            self.require(condition);
            scope = self.scopes[scope as usize].parent;
        }
    }

    #[inline(always)]
    fn require(&mut self, value: Value) {
        self.is_live[value.index()] = true;
        if let Some(scope) = self.passed_in[value.index()].take() {
            self.revived.push((value, scope));
        }
    }

    fn require_writes(&mut self, variable: Variable) {
        if mem::replace(&mut self.is_read[variable.index()], true) {
            return;
        }
        for write in self.passed_writes.successors(variable.into()) {
            if let Node::Value(write) = write
                && let Some(scope) = self.passed_in[write.index()].take()
            {
                self.revived.push((write, scope));
            }
        }
    }
}

/// Drops the dead instructions, and the branches and loops that this leaves empty.
fn sweep(code: &mut Code, is_live: &[bool]) {
    code.retain_mut(|stmt| match stmt {
        Stmt::Inst(value) => is_live[value.index()],
        Stmt::If(branch) => {
            sweep(&mut branch.then, is_live);
            sweep(&mut branch.otherwise, is_live);
            !branch.then.is_empty() || !branch.otherwise.is_empty()
        }
        Stmt::Loop(repeated) => {
            sweep(&mut repeated.body, is_live);
            !repeated.body.is_empty()
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_ir, divergent, output};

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
