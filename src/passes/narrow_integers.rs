//! Computes in 32 bits the 64-bit integers whose upper half nothing reads. Metal indexes with `size_t`, while an offset
//! into a bound buffer has 32 bits.

use super::graph::Edges;
use crate::error::Result;
use crate::ir::{Binary, Body, Builder, Cast, Inst, Op, Type, Value, Values, Variable, for_each_inst};

pub fn run(b: &mut Builder) -> Result<()> {
    let first_variable = b.insts.len();
    let wide = needed_whole(b);
    for (variable, &wide) in b.variables.iter_mut().zip(&wide[first_variable..]) {
        if variable.ty == Type::I64 && !wide {
            variable.ty = Type::I32;
        }
    }
    let is_narrow = |variable: Variable| !wide[first_variable + variable.index()];
    // Each narrowed value is replaced by its extension, which its users take off again.
    b.rewrite(|b, value| {
        let inst = &b[value];
        let narrows = match inst.op {
            Op::Get(variable) => inst.ty == Type::I64 && is_narrow(variable),
            Op::Set(variable) => b.ty(inst.args[0]) == Type::I64 && is_narrow(variable),
            _ => !wide[value.index()] && keeps_low_bits(b, inst),
        };
        if !narrows {
            return Ok(None);
        }
        let Inst { op, args, .. } = inst.clone();
        let low = |&arg: &Value| if b.ty(arg) == Type::I64 { b.resize_unsigned(arg, Type::I32) } else { arg };
        let args: Values = args.iter().map(low).collect();
        if let Op::Set(_) = op {
            return Ok(Some(b.effect(op, &args)));
        }
        let result = b.emit(op, Type::I32, &args);
        Ok(Some(b.resize_unsigned(result, Type::I64)))
    })
}

/// Whether `inst` is an `I64` whose lower half follows from the lower halves of its operands.
fn keeps_low_bits(body: &Body, inst: &Inst) -> bool {
    use Binary::{Add, And, Mul, Or, Shl, Sub, Xor};
    inst.ty == Type::I64
        && match inst.op {
            Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select => true,
            Op::Binary(Shl) => body.as_constant(inst.args[1]).is_some_and(|count| count < 32),
            _ => false,
        }
}

/// For each value and then each variable: whether anything reads its upper half.
fn needed_whole(body: &Body) -> Vec<bool> {
    let first_variable = body.insts.len();
    let mut wide = vec![false; first_variable + body.variables.len()];
    let (mut edges, mut sources) = (Edges::new(wide.len()), Vec::new());
    for_each_inst(&body.code, &mut |value| {
        let inst = &body[value];
        let user = match inst.op {
            Op::Get(variable) => return edges.add(value.index(), first_variable + variable.index()),
            Op::Cast(Cast::Unsigned) => return,
            Op::Set(variable) => Some(first_variable + variable.index()),
            _ => keeps_low_bits(body, inst).then_some(value.index()),
        };
        for arg in inst.args.iter().filter(|&&arg| body[arg].ty == Type::I64) {
            match user {
                Some(user) => edges.add(user, arg.index()),
                None => sources.push(arg.index()),
            }
        }
    });
    sources.iter().for_each(|&source| wide[source] = true);
    edges.spread(sources, |_, to| !std::mem::replace(&mut wide[to], true));
    wide
}
