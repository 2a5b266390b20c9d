//! Arithmetic in infix notation: `b.eval((t - 1.0) / (t + 1.0))`.
//!
//! An operator on a [`Value`] only describes the operation. It is built, exactly as written, where the formula is used
//! as an [`Operand`]. The type of the values picks the integer or the float operation; on integers `/` and `>>` are
//! unsigned.

use crate::ir::{Binary, Builder, Operand, Type, Value};
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Shl, Shr, Sub};

#[derive(Clone, Copy)]
pub struct Formula<L, R> {
    on_integers: Binary,
    on_floats: Binary,
    /// Any value in the formula. Numbers take its type.
    typed: Value,
    left: L,
    right: R,
}

/// An operand that knows its type.
pub trait Typed: Operand {
    fn typed(self) -> Value;
}

impl Typed for Value {
    fn typed(self) -> Value {
        self
    }
}

impl<L: Operand, R: Operand> Typed for Formula<L, R> {
    fn typed(self) -> Value {
        self.typed
    }
}

impl<L: Operand, R: Operand> Operand for Formula<L, R> {
    fn value(self, b: &mut Builder, _: Type) -> Value {
        let ty = b.ty(self.typed);
        let left = self.left.value(b, ty);
        b.binary(if ty.is_float() { self.on_floats } else { self.on_integers }, left, self.right)
    }
}

impl Builder {
    pub fn eval(&mut self, formula: impl Typed) -> Value {
        self.like(formula.typed(), formula)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident: $on_integers:ident $on_floats:ident,)*) => {$(
        operators!(@one $operator $method $on_integers $on_floats, [T: Operand] Value, T, |left, _| left);
        operators!(@one $operator $method $on_integers $on_floats,
            [L: Operand, R: Operand, T: Operand] Formula<L, R>, T, |left: Self, _| left.typed);
        operators!(@number $operator $method $on_integers $on_floats, f64);
        operators!(@number $operator $method $on_integers $on_floats, u32);
    )*};
    (@number $operator:ident $method:ident $on_integers:ident $on_floats:ident, $number:ty) => {
        operators!(@one $operator $method $on_integers $on_floats, [] $number, Value, |_, right| right);
        operators!(@one $operator $method $on_integers $on_floats,
            [L: Operand, R: Operand] $number, Formula<L, R>, |_, right: Formula<L, R>| right.typed);
    };
    (@one $operator:ident $method:ident $on_integers:ident $on_floats:ident,
        [$($generics:tt)*] $left:ty, $right:ty, $typed:expr) => {
        impl<$($generics)*> $operator<$right> for $left {
            type Output = Formula<Self, $right>;

            fn $method(self, right: $right) -> Self::Output {
                let (on_integers, on_floats) = (Binary::$on_integers, Binary::$on_floats);
                Formula { on_integers, on_floats, typed: $typed(self, right), left: self, right }
            }
        }
    };
}

operators! {
    Add add: Add FAdd,
    Sub sub: Sub FSub,
    Mul mul: Mul FMul,
    Div div: UDiv FDiv,
    BitAnd bitand: And And,
    BitOr bitor: Or Or,
    BitXor bitxor: Xor Xor,
    Shl shl: Shl Shl,
    Shr shr: LShr LShr,
}
