//! Makes each definition dominate its uses, as SPIR-V demands.
//!
//! The IR lets a value be used after the branch or loop that defines it, which spares other passes the work. Here each
//! such value gets a variable, which is set right after the definition and read before each use that is out of scope.

use crate::ir::{Body, Builder, Code, Stmt, Value, Variable};
use std::mem;

pub fn run(b: &mut Builder) {
    let mut finder = Finder { body: b, in_scope: InScope::new(b), escaping: Vec::new() };
    finder.visit(&b.code, None);
    let Finder { in_scope, escaping, .. } = finder;
    if escaping.is_empty() {
        return;
    }

    let mut variables = vec![None; b.insts.len()];
    for value in escaping {
        if variables[value.index()].is_none() {
            variables[value.index()] = Some(b.variable(b.ty(value)));
        }
    }
    let code = b.swap_code(Code::new());
    Repairer { variables, in_scope }.append(b, code, None);
}

/// The values whose definitions dominate the point that a walk has reached.
struct InScope(Vec<bool>);

impl InScope {
    fn new(body: &Body) -> Self {
        Self(vec![false; body.insts.len()])
    }

    fn contains(&self, value: Value) -> bool {
        self.0[value.index()]
    }

    fn define(&mut self, value: Value) {
        self.0[value.index()] = true;
    }

    /// Forgets the values that `code` defines at its own level. It may hold some that are newer than the set.
    fn leave(&mut self, code: &[Stmt]) {
        for stmt in code {
            if let Stmt::Inst(value) = stmt
                && let Some(in_scope) = self.0.get_mut(value.index())
            {
                *in_scope = false;
            }
        }
    }
}

/// The first walk, which finds the values that are used out of scope.
struct Finder<'a> {
    body: &'a Body,
    in_scope: InScope,
    /// Once for each such use.
    escaping: Vec<Value>,
}

impl Finder<'_> {
    /// `repeat` is the condition of the loop whose body is `code`. It counts as a use at the end of that body.
    fn visit(&mut self, code: &[Stmt], repeat: Option<Value>) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => {
                    for &arg in &self.body[value].args {
                        self.visit_use(arg);
                    }
                    self.in_scope.define(value);
                }
                Stmt::If(branch) => {
                    self.visit_use(branch.condition);
                    self.visit(&branch.then, None);
                    self.visit(&branch.otherwise, None);
                }
                Stmt::Loop(repeated) => self.visit(&repeated.body, Some(repeated.repeat)),
            }
        }
        if let Some(repeat) = repeat {
            self.visit_use(repeat);
        }
        self.in_scope.leave(code);
    }

    fn visit_use(&mut self, value: Value) {
        if !self.in_scope.contains(value) && !self.body[value].op.is_constant() {
            self.escaping.push(value);
        }
    }
}

/// The second walk, which appends the code again with the writes and the reads.
struct Repairer {
    /// For each value that is used out of scope, the variable that carries it.
    variables: Vec<Option<Variable>>,
    in_scope: InScope,
}

impl Repairer {
    /// `repeat` is the condition of the loop whose body is `code`, and is repaired as a use at the end of that body.
    fn append(&mut self, b: &mut Builder, code: Code, repeat: Option<&mut Value>) {
        for stmt in code {
            match stmt {
                Stmt::Inst(value) => self.append_inst(b, value),
                Stmt::If(mut branch) => {
                    branch.condition = self.repair_use(b, branch.condition);
                    self.repair_nested(b, &mut branch.then, None);
                    self.repair_nested(b, &mut branch.otherwise, None);
                    b.code.push(Stmt::If(branch));
                }
                Stmt::Loop(mut repeated) => {
                    self.repair_nested(b, &mut repeated.body, Some(&mut repeated.repeat));
                    b.code.push(Stmt::Loop(repeated));
                }
            }
        }
        if let Some(repeat) = repeat {
            *repeat = self.repair_use(b, *repeat);
        }
        self.in_scope.leave(&b.code);
    }

    fn repair_nested(&mut self, b: &mut Builder, code: &mut Code, repeat: Option<&mut Value>) {
        let (repaired, ()) = b.rebuild(mem::take(code), |b, code| self.append(b, code, repeat));
        *code = repaired;
    }

    fn append_inst(&mut self, b: &mut Builder, value: Value) {
        for position in 0..b[value].args.len() {
            let arg = self.repair_use(b, b[value].args[position]);
            b.insts[value.index()].args[position] = arg;
        }
        b.code.push(Stmt::Inst(value));
        self.in_scope.define(value);
        if let Some(variable) = self.variables[value.index()] {
            b.set(variable, value);
        }
    }

    /// `value` itself where it is in scope, and else a read of its variable.
    fn repair_use(&self, b: &mut Builder, value: Value) -> Value {
        match self.variables[value.index()] {
            Some(variable) if !self.in_scope.contains(value) => b.get(variable),
            _ => value,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_ir, divergent, output};

    #[test]
    fn only_the_use_after_the_branch_reads_a_variable() {
        let mut b = Builder::default();
        let input = divergent(&mut b);
        let is_small = b.ult(input, 8);
        let (then, square) = b.nested(|b| {
            let square = b.mul(input, input);
            output(b, square);
            square
        });
        b.push_if(is_small, then, Code::new());
        output(&mut b, square);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %2: Bool = Compare(ULt) %0 0x8
            if %2 {
              %3: I32 = Binary(Mul) %0 %0
              StoreElement(Object(ObjectId(0))) 0x0 %3
            }
            StoreElement(Object(ObjectId(1))) 0x0 %3
            ",
        );

        run(&mut b);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %2: Bool = Compare(ULt) %0 0x8
            if %2 {
              %3: I32 = Binary(Mul) %0 %0
              Set(Variable(0)) %3
              StoreElement(Object(ObjectId(0))) 0x0 %3
            }
            %8: I32 = Get(Variable(0))
            StoreElement(Object(ObjectId(1))) 0x0 %8
            ",
        );
    }
}
