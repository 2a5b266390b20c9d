//! Makes each definition dominate its uses, as SPIR-V demands.
//!
//! The IR lets a value be used after the branch or loop that defines it, which spares other passes the work. Here each
//! such value gets a variable, which is set right after the definition and read ahead of the uses that are out of
//! scope.
//!
//! A use with no definition ahead of it is a fault of an earlier pass. It is refused, in release builds too, since a
//! variable that is never set would hide it in SPIR-V that is valid and wrong.

use crate::error::{Cause, Result};
use crate::ir::{Body, Builder, Code, Stmt, Stmts, Value, Variable};

pub fn run(b: &mut Builder) -> Result<()> {
    let mut finder = Finder { body: b, definitions: Definitions::new(b), escaping: Vec::new() };
    finder.visit(&b.code, None)?;
    let escaping = finder.escaping;
    if escaping.is_empty() {
        return Ok(());
    }

    let mut variables = vec![None; b.insts.len()];
    for value in escaping {
        if variables[value.index()].is_none() {
            variables[value.index()] = Some(b.variable(b.ty(value)));
        }
    }
    let reads = vec![None; b.insts.len()];
    let mut repairer = Repairer { variables, definitions: Definitions::new(b), reads, read_log: Vec::new() };
    b.rebuild_all(|b, code| repairer.append(b, code, None));
    Ok(())
}

/// Scopes are numbered as a walk enters them.
type Scope = u32;

/// In place of the scope of a value that the walk has not come to. It is never open.
const NOT_SEEN: Scope = 0;
/// The whole function.
const ROOT: Scope = 1;

/// Where the definitions are, seen from the point that a walk has reached.
struct Definitions {
    /// For each value that the body had at the start.
    scopes: Vec<Scope>,
    /// For each scope, whether the walk is in it.
    is_open: Vec<bool>,
}

impl Definitions {
    fn new(body: &Body) -> Self {
        Self { scopes: vec![NOT_SEEN; body.insts.len()], is_open: vec![false] }
    }

    fn enter(&mut self) -> Scope {
        self.is_open.push(true);
        self.is_open.len() as Scope - 1
    }

    fn leave(&mut self, scope: Scope) {
        self.is_open[scope as usize] = false;
    }

    fn define(&mut self, value: Value, scope: Scope) {
        self.scopes[value.index()] = scope;
    }

    fn is_seen(&self, value: Value) -> bool {
        self.scopes[value.index()] != NOT_SEEN
    }

    /// Whether the definition of `value` dominates this point.
    fn is_in_scope(&self, value: Value) -> bool {
        self.is_open[self.scopes[value.index()] as usize]
    }
}

/// The first walk, which finds the values that are used out of scope.
struct Finder<'a> {
    body: &'a Body,
    definitions: Definitions,
    /// Once for each such use.
    escaping: Vec<Value>,
}

impl Finder<'_> {
    /// `repeat` is the condition of the loop whose body is `code`. It counts as a use at the end of that body.
    fn visit(&mut self, code: &[Stmt], repeat: Option<Value>) -> Result<()> {
        let scope = self.definitions.enter();
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => {
                    let inst = &self.body[value];
                    if inst.any_arg(|arg| !self.definitions.is_in_scope(arg)) {
                        inst.args.iter().try_for_each(|&arg| self.visit_use(arg))?;
                    }
                    self.definitions.define(value, scope);
                }
                Stmt::If(branch) => {
                    self.visit_use(branch.condition)?;
                    self.visit(&branch.then, None)?;
                    self.visit(&branch.otherwise, None)?;
                }
                Stmt::Loop(repeated) => self.visit(&repeated.body, Some(repeated.repeat))?,
            }
        }
        if let Some(repeat) = repeat {
            self.visit_use(repeat)?;
        }
        self.definitions.leave(scope);
        Ok(())
    }

    #[inline]
    fn visit_use(&mut self, value: Value) -> Result<()> {
        if self.definitions.is_in_scope(value) { Ok(()) } else { self.visit_use_out_of_scope(value) }
    }

    #[cold]
    fn visit_use_out_of_scope(&mut self, value: Value) -> Result<()> {
        if self.definitions.is_seen(value) {
            self.escaping.push(value);
        } else if self.body[value].op.is_constant() {
            self.definitions.define(value, ROOT);
        } else {
            return Err(undefined(self.body, value));
        }
        Ok(())
    }
}

fn undefined(body: &Body, value: Value) -> Cause {
    Cause::Internal(format!("`{}` is used with no definition ahead of it", body.describe(value)))
}

/// The second walk, which appends the code again with the writes and the reads.
struct Repairer {
    /// For each value that is used out of scope, the variable that carries it.
    variables: Vec<Option<Variable>>,
    definitions: Definitions,
    /// For each such value, a read of its variable that is still in scope. With one read, its uses stay comparable.
    reads: Vec<Option<Value>>,
    /// The values that have one, in the order in which they got it.
    read_log: Vec<Value>,
}

impl Repairer {
    /// `repeat` is the condition of the loop whose body is `code`, and is repaired as a use at the end of that body.
    fn append(&mut self, b: &mut Builder, code: Stmts, repeat: Option<&mut Value>) {
        let scope = self.definitions.enter();
        let outer_reads = self.read_log.len();
        for stmt in code {
            match stmt {
                Stmt::Inst(value) => self.append_inst(b, value, scope),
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
        self.definitions.leave(scope);
        for value in self.read_log.drain(outer_reads..) {
            self.reads[value.index()] = None;
        }
    }

    fn repair_nested(&mut self, b: &mut Builder, code: &mut Code, repeat: Option<&mut Value>) {
        b.rebuild(code, |b, code| self.append(b, code, repeat));
    }

    fn append_inst(&mut self, b: &mut Builder, value: Value, scope: Scope) {
        if b[value].any_arg(|arg| self.variables[arg.index()].is_some()) {
            for position in 0..b[value].args.len() {
                let arg = self.repair_use(b, b[value].args[position]);
                b.insts[value.index()].args[position] = arg;
            }
        }
        b.push_inst(value);
        self.definitions.define(value, scope);
        if let Some(variable) = self.variables[value.index()] {
            b.set(variable, value);
        }
    }

    /// `value` itself where it is in scope, and else a read of its variable.
    fn repair_use(&mut self, b: &mut Builder, value: Value) -> Value {
        match self.variables[value.index()] {
            Some(variable) if !self.definitions.is_in_scope(value) => {
                *self.reads[value.index()].get_or_insert_with(|| {
                    self.read_log.push(value);
                    b.get(variable)
                })
            }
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

        run(&mut b).unwrap();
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

    #[test]
    fn a_use_whose_definition_was_dropped_is_an_internal_error() {
        let mut b = Builder::default();
        let (_dropped, input) = b.nested(divergent);
        output(&mut b, input);

        let message = "`%0: I32 = Input(PortId(0), 0)` is used with no definition ahead of it";
        assert_eq!(run(&mut b), Err(Cause::Internal(message.into())));
    }
}
