//! Functions of one float at a time.
//!
//! The precise functions use only what Vulkan rounds correctly, and polish whatever comes from a division or a root,
//! so they meet Metal's bounds on any device. One formula serves `float` and `double`. The caller widens narrower
//! types, and builds it under [`Builder::exactly`], since a driver that reorders the steps would undo them.
//!
//! The transcendental functions share one plan: reduce the operand to a short range, evaluate a polynomial there,
//! undo the reduction, and then select the results for zero, infinity and NaN. All paths are computed and one is
//! selected, so the code has no branches and folds to a constant on constants.

pub mod classify;
mod coefficients;
pub mod common;
pub mod division;
pub mod error_function;
pub mod exponent;
pub mod exponential;
pub mod fast;
pub mod fma;
pub mod hyperbolic;
pub mod inverse;
pub mod logarithm;
pub mod power;
mod precision;
pub mod root;
pub mod rounding;
mod table;
pub mod trigonometry;

use crate::ir::{Builder, Unary, Value};

/// Which of Metal's two forms of a function is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    Precise,
    /// The `fast_` form, which may use the device's approximations.
    Fast,
}

/// What the device's `Exp2`, `Log2`, `Sin` or `Cos` approximates, for folding it. `None` outside its domain, and for
/// any other operation.
pub fn approximate(b: &mut Builder, op: Unary, x: Value) -> Option<Value> {
    match op {
        Unary::Exp2 => Some(exponential::exp2(b, x)),
        Unary::Log2 if !classify::is_negative_constant(b, x) => Some(logarithm::log2(b, x)),
        Unary::Sin => Some(trigonometry::sin(b, x)),
        Unary::Cos => Some(trigonometry::cos(b, x)),
        _ => None,
    }
}
