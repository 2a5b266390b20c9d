//! Arithmetic in infix notation: `b.eval((t - 1.0) / (t + 1.0))`.
//!
//! An operator on a [`Value`] only describes the operation. It is built, exactly as written and from left to right,
//! where the formula is used as an [`Operand`]. The type of the values picks the integer or the float operation; on
//! integers `/` and `>>` are unsigned.

use crate::ir::{Binary, Builder, Operand, Type, Value};
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Shl, Shr, Sub};

/// One operator and its two operands, not yet built.
#[derive(Clone, Copy)]
pub struct Formula<L, R> {
    on_integers: Binary,
    on_floats: Binary,
    /// Any value in the formula. Numbers take its type.
    typed_like: Value,
    left: L,
    right: R,
}

/// A value or a formula. Unlike a bare number, it knows its type.
pub trait Expression: Operand {
    /// A value that has the expression's type.
    fn typed_like(self) -> Value;
}

impl Expression for Value {
    fn typed_like(self) -> Value {
        self
    }
}

impl<L: Operand, R: Operand> Expression for Formula<L, R> {
    fn typed_like(self) -> Value {
        self.typed_like
    }
}

impl<L: Operand, R: Operand> Operand for Formula<L, R> {
    fn value(self, b: &mut Builder, _: Type) -> Value {
        let ty = b.ty(self.typed_like);
        let op = if ty.is_float() { self.on_floats } else { self.on_integers };
        let left = self.left.value(b, ty);
        b.binary(op, left, self.right)
    }
}

impl Builder {
    /// Builds the operations of `expression`.
    pub(super) fn eval(&mut self, expression: impl Expression) -> Value {
        self.value_like(expression.typed_like(), expression)
    }
}

/// Implements one operator for one pair of operand types. `$typed` names the operand that is an [`Expression`].
macro_rules! implement {
    (
        $operator:ident $method:ident $on_integers:ident $on_floats:ident,
        [$($generic:ident),*] ($left:ident: $left_type:ty, $right:ident: $right_type:ty) typed by $typed:ident
    ) => {
        impl<$($generic: Operand),*> $operator<$right_type> for $left_type {
            type Output = Formula<Self, $right_type>;

            fn $method(self, $right: $right_type) -> Self::Output {
                let $left = self;
                Formula {
                    on_integers: Binary::$on_integers,
                    on_floats: Binary::$on_floats,
                    typed_like: $typed.typed_like(),
                    left: $left,
                    right: $right,
                }
            }
        }
    };
}

/// Implements one operator for an expression with any operand, and for a number with an expression.
macro_rules! operator {
    ($($names:ident)*) => {
        implement!($($names)*, [T] (x: Value, y: T) typed by x);
        implement!($($names)*, [L, R, T] (x: Formula<L, R>, y: T) typed by x);
        implement!($($names)*, [] (x: f64, y: Value) typed by y);
        implement!($($names)*, [] (x: u32, y: Value) typed by y);
        implement!($($names)*, [L, R] (x: f64, y: Formula<L, R>) typed by y);
        implement!($($names)*, [L, R] (x: u32, y: Formula<L, R>) typed by y);
    };
}

// The trait, its method, and the operations on integers and on floats.
operator!(Add add Add FAdd);
operator!(Sub sub Sub FSub);
operator!(Mul mul Mul FMul);
operator!(Div div UDiv FDiv);
operator!(BitAnd bitand And And);
operator!(BitOr bitor Or Or);
operator!(BitXor bitxor Xor Xor);
operator!(Shl shl Shl Shl);
operator!(Shr shr LShr LShr);
