//! The names and signatures of reductions over one vector: `any`, `all` and `llvm.vector.reduce.*`.

use super::signature::Signature;
use crate::ir::{Binary, Builder, Scalar, Value, Values};
use crate::math::float::common;
use crate::math::reduction::{accumulate_floats, reduce, reduce_integers};
use smallvec::smallvec;

#[derive(Clone, Copy)]
pub enum Function {
    Bools(Binary),
    Integers(Binary),
    Floats(fn(&mut Builder, Value, Value) -> Value),
    /// Of floats, in order, from a first operand.
    Accumulated(Binary),
}

pub fn find(stem: &str) -> Option<Function> {
    use Function::{Accumulated, Bools, Floats, Integers};
    Some(match stem {
        "all" => Bools(Binary::And),
        "any" => Bools(Binary::Or),
        "vector.reduce.add" => Integers(Binary::Add),
        "vector.reduce.mul" => Integers(Binary::Mul),
        "vector.reduce.and" => Integers(Binary::And),
        "vector.reduce.or" => Integers(Binary::Or),
        "vector.reduce.xor" => Integers(Binary::Xor),
        "vector.reduce.smax" => Integers(Binary::SMax),
        "vector.reduce.smin" => Integers(Binary::SMin),
        "vector.reduce.umax" => Integers(Binary::UMax),
        "vector.reduce.umin" => Integers(Binary::UMin),
        "vector.reduce.fmax" => Floats(Builder::fmax),
        "vector.reduce.fmin" => Floats(Builder::fmin),
        "vector.reduce.fmaximum" => Floats(common::maximum),
        "vector.reduce.fminimum" => Floats(common::minimum),
        "vector.reduce.fadd" => Accumulated(Binary::FAdd),
        "vector.reduce.fmul" => Accumulated(Binary::FMul),
        _ => return None,
    })
}

pub fn expand(b: &mut Builder, function: Function, signature: Signature) -> Option<Values> {
    let (vector, leading) = signature.args.split_last()?;
    let scalar = vector.scalar;
    let elements = &vector.values;
    if elements.is_empty() || signature.results != [scalar] {
        return None;
    }
    let is_float = scalar.ty().is_float();
    let result = match (function, scalar, leading) {
        (Function::Bools(op), Scalar::Int(1), []) | (Function::Integers(op), Scalar::Int(_), []) => {
            reduce_integers(b, op, elements, scalar)
        }
        (Function::Floats(combine), _, []) if is_float => reduce(b, elements, combine),
        (Function::Accumulated(op), _, [start]) if is_float && start.scalar == scalar && start.values.len() == 1 => {
            accumulate_floats(b, op, start.values[0], elements, scalar)
        }
        _ => return None,
    };
    Some(smallvec![result])
}
