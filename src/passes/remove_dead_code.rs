//! Removes what nothing with an effect depends on: values, variables, branches and loops.

use super::graph::Edges;
use crate::ir::{Body, Code, Op, ScopeId, Scopes, Stmt, Value};

pub fn run(body: &mut Body) {
    let scopes = Scopes::new(body);
    let mut sets = Edges::new(body.variables.len());
    let mut pending = Vec::new();
    for &value in &scopes.order {
        match body[value].op {
            Op::Set(variable) => sets.add(variable.index(), value.index()),
            op if op.has_effect() => pending.push(value),
            _ => {}
        }
    }

    let mut live = vec![false; body.insts.len()];
    let (mut live_scopes, mut live_variables) = (vec![false; scopes.count()], vec![false; body.variables.len()]);
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        let inst = &body[value];
        pending.extend(inst.args.iter().filter(|arg| !live[arg.index()]));
        if let Op::Get(variable) = inst.op
            && !std::mem::replace(&mut live_variables[variable.index()], true)
        {
            pending.extend(sets.from(variable.index()).map(|set| Value(set as u32)));
        }
        for scope in scopes.outward(scopes.of(value).unwrap_or(ScopeId::ROOT)) {
            if std::mem::replace(&mut live_scopes[scope.index()], true) {
                break;
            }
            pending.extend(scopes[scope].condition);
        }
    }
    sweep(&mut body.code, &live);
}

fn sweep(code: &mut Code, live: &[bool]) {
    code.retain_mut(|stmt| match stmt {
        Stmt::Inst(value) => live[value.index()],
        Stmt::If(branch) => {
            sweep(&mut branch.then, live);
            sweep(&mut branch.otherwise, live);
            !(branch.then.is_empty() && branch.otherwise.is_empty())
        }
        Stmt::Loop(repeated) => {
            sweep(&mut repeated.body, live);
            !repeated.body.is_empty()
        }
    });
}
