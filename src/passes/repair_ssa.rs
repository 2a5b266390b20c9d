//! Passes each value that is used outside the branch or loop that defines it through a variable, so that every
//! definition dominates its uses.

use crate::ir::{Builder, Code, Stmt, Value, Variable};

pub fn run(b: &mut Builder) {
    let mut escaped = Vec::new();
    let mut in_reach = vec![false; b.insts.len()];
    find(b, &b.code, None, &mut in_reach, &mut escaped);
    if escaped.is_empty() {
        return;
    }
    let mut variables = vec![None; b.insts.len()];
    for value in escaped {
        variables[value.index()].get_or_insert_with(|| b.variable(b.ty(value)));
    }
    let code = b.swap_code(Code::new());
    Router { variables, in_reach }.append(b, code, None);
}

fn find(b: &Builder, code: &[Stmt], last_use: Option<Value>, in_reach: &mut [bool], escaped: &mut Vec<Value>) {
    let note = |value: Value, in_reach: &[bool], escaped: &mut Vec<Value>| {
        if !in_reach[value.index()] && !b[value].op.is_constant() {
            escaped.push(value);
        }
    };
    for stmt in code {
        match stmt {
            &Stmt::Inst(value) => {
                b[value].args.iter().for_each(|&arg| note(arg, in_reach, escaped));
                in_reach[value.index()] = true;
            }
            Stmt::If(branch) => {
                note(branch.condition, in_reach, escaped);
                find(b, &branch.then, None, in_reach, escaped);
                find(b, &branch.otherwise, None, in_reach, escaped);
            }
            Stmt::Loop(repeated) => find(b, &repeated.body, Some(repeated.repeat), in_reach, escaped),
        }
    }
    last_use.into_iter().for_each(|value| note(value, in_reach, escaped));
    close(code, in_reach);
}

fn close(code: &[Stmt], in_reach: &mut [bool]) {
    for stmt in code {
        if let Stmt::Inst(value) = stmt
            && let Some(flag) = in_reach.get_mut(value.index())
        {
            *flag = false;
        }
    }
}

struct Router {
    variables: Vec<Option<Variable>>,
    in_reach: Vec<bool>,
}

impl Router {
    fn reach(&self, b: &mut Builder, value: Value) -> Value {
        match self.variables[value.index()] {
            Some(variable) if !self.in_reach[value.index()] => b.get(variable),
            _ => value,
        }
    }

    /// Appends `code`, and gives `last_use` as seen from its end.
    fn append(&mut self, b: &mut Builder, code: Code, last_use: Option<Value>) -> Option<Value> {
        for mut stmt in code {
            let mut defined = None;
            match &mut stmt {
                &mut Stmt::Inst(value) => {
                    for position in 0..b[value].args.len() {
                        b.insts[value.index()].args[position] = self.reach(b, b[value].args[position]);
                    }
                    self.in_reach[value.index()] = true;
                    defined = self.variables[value.index()].map(|variable| (variable, value));
                }
                Stmt::If(branch) => {
                    branch.condition = self.reach(b, branch.condition);
                    for side in [&mut branch.then, &mut branch.otherwise] {
                        *side = b.rebuild(std::mem::take(side), |b, code| self.append(b, code, None)).0;
                    }
                }
                Stmt::Loop(repeated) => {
                    let (code, repeat) = (std::mem::take(&mut repeated.body), Some(repeated.repeat));
                    let (body, repeat) = b.rebuild(code, |b, code| self.append(b, code, repeat));
                    (repeated.body, repeated.repeat) = (body, repeat.unwrap_or(repeated.repeat));
                }
            }
            b.code.push(stmt);
            defined.into_iter().for_each(|(variable, value)| b.set(variable, value));
        }
        let last_use = last_use.map(|value| self.reach(b, value));
        close(&b.code, &mut self.in_reach);
        last_use
    }
}
