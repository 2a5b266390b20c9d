//! Computes in 32 bits the 64-bit integers whose upper half nothing reads.
//!
//! Metal indexes with `size_t`, while an offset into a bound buffer has 32 bits, and a GPU pays double or more for
//! 64-bit arithmetic. The demand for upper halves is propagated backwards, from uses to definitions. Each operation
//! that it does not reach is redone in 32 bits and extended, and the extension folds away in its narrowed users.

use super::analysis::{FlowGraph, Node, NodeMap};
use crate::error::Result;
use crate::ir::{Binary, Body, Builder, Cast, Inst, Op, Type, Value, Values, Variable, for_each_inst};

pub fn run(b: &mut Builder) -> Result<()> {
    let is_demanded = demanded_upper_halves(b);
    for (variable, id) in b.variables.iter_mut().zip(0..) {
        if variable.ty == Type::I64 && !is_demanded[Variable(id)] {
            variable.ty = Type::I32;
        }
    }
    b.rewrite(|b, value| {
        let inst = &b[value];
        let can_narrow = match inst.op {
            Op::Get(variable) => inst.ty == Type::I64 && !is_demanded[variable],
            Op::Set(variable) => b.ty(inst.args[0]) == Type::I64 && !is_demanded[variable],
            _ => commutes_with_truncation(b, inst) && !is_demanded[value],
        };
        Ok(if can_narrow { Some(narrow(b, value)) } else { None })
    })
}

/// Appends the 32-bit form of the instruction `value`, and gives its result as an `I64`.
fn narrow(b: &mut Builder, value: Value) -> Value {
    let op = b[value].op;
    let mut args = Values::from_slice(&b[value].args);
    for arg in &mut args {
        if b.ty(*arg) == Type::I64 {
            *arg = b.resize_unsigned(*arg, Type::I32);
        }
    }
    if let Op::Set(_) = op {
        return b.effect(op, &args);
    }
    let result = b.emit(op, Type::I32, &args);
    b.resize_unsigned(result, Type::I64)
}

/// Whether `inst` is known to be an `I64` whose lower half follows from the lower halves of its operands.
fn commutes_with_truncation(body: &Body, inst: &Inst) -> bool {
    use Binary::{Add, And, Mul, Or, Shl, Sub, Xor};
    if inst.ty != Type::I64 {
        return false;
    }
    if let Op::Binary(Shl) = inst.op {
        return body.as_constant(inst.args[1]).is_some_and(|count| count < Type::I32.bits().into());
    }
    matches!(inst.op, Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select)
}

/// For each `I64` value and variable, whether anything reads its upper half.
fn demanded_upper_halves(body: &Body) -> NodeMap<bool> {
    let mut is_demanded = NodeMap::new(body);
    let mut graph = FlowGraph::new(body);
    let mut sources: Vec<Node> = Vec::new();
    for_each_inst(&body.code, &mut |value| {
        let inst = &body[value];
        if inst.ty != Type::I64 && !body.takes(inst, Type::I64) {
            return;
        }
        let wide_args = inst.args.iter().copied().filter(|&arg| body[arg].ty == Type::I64);
        match inst.op {
            Op::Get(variable) => graph.add_edge(value, variable),
            Op::Set(variable) => {
                for arg in wide_args {
                    graph.add_edge(variable, arg);
                }
            }
            // From an `I64`, this is a truncation.
            Op::Cast(Cast::Unsigned) => {}
            _ if commutes_with_truncation(body, inst) => {
                for arg in wide_args {
                    graph.add_edge(value, arg);
                }
            }
            // Any other operation may read all of its operands.
            _ => {
                for arg in wide_args {
                    is_demanded[arg] = true;
                    sources.push(arg.into());
                }
            }
        }
    });
    graph.propagate(sources, |_, to| {
        let is_new = !is_demanded[to];
        is_demanded[to] = true;
        is_new
    });
    is_demanded
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_ir, divergent, output};

    #[test]
    fn only_what_is_truncated_afterwards_is_narrowed() {
        let mut b = Builder::default();
        let input = divergent(&mut b);
        let wide = b.resize_unsigned(input, Type::I64);
        let product = b.mul(wide, 12);
        let truncated = b.resize_unsigned(product, Type::I32);
        output(&mut b, truncated);
        let square = b.mul(wide, wide);
        output(&mut b, square);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %1: I64 = Cast(Unsigned) %0
            %3: I64 = Binary(Mul) %1 0xc
            %4: I32 = Cast(Unsigned) %3
            StoreElement(Object(ObjectId(0))) 0x0 %4
            %7: I64 = Binary(Mul) %1 %1
            StoreElement(Object(ObjectId(1))) 0x0 %7
            ",
        );

        run(&mut b).unwrap();
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %1: I64 = Cast(Unsigned) %0
            %10: I32 = Binary(Mul) %0 0xc
            %11: I64 = Cast(Unsigned) %10
            StoreElement(Object(ObjectId(0))) 0x0 %10
            %7: I64 = Binary(Mul) %1 %1
            StoreElement(Object(ObjectId(1))) 0x0 %7
            ",
        );
    }
}
