//! Follows values back to the variables that they are computed from.

use crate::ir::{Body, Op, Value, Variable};

/// The variables from which arithmetic alone leads to any of `values`. One may come more than once.
pub fn source_variables(body: &Body, mut values: Vec<Value>) -> Vec<Variable> {
    let mut variables = Vec::new();
    let mut is_visited = vec![false; body.insts.len()];
    while let Some(value) = values.pop() {
        if is_visited[value.index()] {
            continue;
        }
        is_visited[value.index()] = true;
        let inst = &body[value];
        if let Op::Get(variable) = inst.op {
            variables.push(variable);
        } else if inst.op.is_arithmetic() {
            values.extend(&inst.args);
        }
    }
    variables
}
