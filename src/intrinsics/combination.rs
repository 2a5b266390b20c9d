//! The words by which atomics and SIMD-group reductions name how they combine two values.

use crate::ir::{Binary, Builder, Signedness, Type, Unary, Value};

/// The operation that `word` stands for on values of type `ty`.
pub fn find(word: &str, ty: Type, signedness: Signedness) -> Option<Binary> {
    if ty.is_float() {
        return match word {
            "add" | "sum" => Some(Binary::FAdd),
            "min" => Some(Binary::FMin),
            "max" => Some(Binary::FMax),
            _ => None,
        };
    }
    match (word, signedness) {
        ("add" | "sum", _) => Some(Binary::Add),
        ("min", Signedness::Signed) => Some(Binary::SMin),
        ("min", Signedness::Unsigned) => Some(Binary::UMin),
        ("max", Signedness::Signed) => Some(Binary::SMax),
        ("max", Signedness::Unsigned) => Some(Binary::UMax),
        ("and", _) => Some(Binary::And),
        ("or", _) => Some(Binary::Or),
        ("xor", _) => Some(Binary::Xor),
        _ => None,
    }
}

/// How an atomic changes the value in memory.
pub struct Update {
    pub op: Binary,
    pub operand: Value,
}

impl Update {
    /// The update that `word` makes with `operand`. A subtraction adds the negation.
    pub fn find(b: &mut Builder, word: &str, operand: Value, signedness: Signedness) -> Option<Self> {
        let ty = b.ty(operand);
        Some(match word {
            "sub" if ty.is_float() => Self { op: Binary::FAdd, operand: b.unary(Unary::FNeg, operand) },
            "sub" => Self { op: Binary::Add, operand: b.mul(operand, -1) },
            _ => Self { op: find(word, ty, signedness)?, operand },
        })
    }
}
