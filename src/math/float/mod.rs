//! Functions of floats.

pub mod coefficients;
pub mod common;
pub mod encoding;
pub mod error_function;
pub mod exponential;
pub mod fast;
pub mod hyperbolic;
pub mod inverse;
pub mod logarithm;
pub mod power;
pub mod root;
pub mod rounding;
pub mod series;
pub mod trigonometry;

use crate::ir::{Builder, Type, Unary, Value};

/// `Sqrt` or `InverseSqrt` of a `float` or a `double`: the device's if `fast`, else Metal's precise one.
pub fn root(b: &mut Builder, op: Unary, x: Value, fast: bool) -> Value {
    match op {
        _ if fast && b.ty(x) == Type::F32 => b.unary(op, x),
        Unary::Sqrt => b.exactly(|b| root::sqrt(b, x)),
        _ => b.exactly(|b| root::rsqrt(b, x)),
    }
}

/// What one of the device's approximations approximates, for folding it. `None` outside its domain.
pub fn approximate(b: &mut Builder, op: Unary, x: Value) -> Option<Value> {
    let function = match op {
        Unary::Exp2 => exponential::exp2,
        Unary::Log2 if !series::is_negative_constant(b, x) => logarithm::log2,
        Unary::Sin => trigonometry::sin,
        Unary::Cos => trigonometry::cos,
        _ => return None,
    };
    Some(function(b, x))
}
