//! Lists of constants for `float` and for `double`, and the ways in which the formulas evaluate them.
//!
//! A list holds either the coefficients of a polynomial, or parts that sum to a constant. `coefficients` has the lists.

use crate::ir::{Builder, Type, Value};

/// Constants that depend on the precision.
pub struct Table {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

impl Table {
    pub fn for_type(&self, ty: Type) -> &'static [f64] {
        if ty == Type::F64 { self.double } else { self.single }
    }

    /// `P(x)` for the polynomial with these coefficients, by Horner's rule.
    pub fn polynomial(&self, b: &mut Builder, x: Value) -> Value {
        let coefficients = self.for_type(b.ty(x));
        let mut sum = b.value_like(x, coefficients[0]);
        for &coefficient in &coefficients[1..] {
            sum = b.mul_add(sum, x, coefficient);
        }
        sum
    }

    /// `x + x^3 P(x^2)`, given the `square` of `x`.
    pub fn odd_polynomial(&self, b: &mut Builder, x: Value, square: Value) -> Value {
        let tail = self.polynomial(b, square);
        b.mul_add(tail * square, x, x)
    }

    /// `x` less `count` times the sum of these parts, largest first. This is Cody and Waite's reduction: the leading
    /// parts are short, so their multiples are exact.
    pub fn subtract_multiple(&self, b: &mut Builder, x: Value, count: Value) -> Value {
        let mut rest = x;
        for &part in self.for_type(b.ty(x)) {
            rest = b.mul_add(count, -part, rest);
        }
        rest
    }

    /// `x` plus `count` times the sum of these parts, smallest first.
    pub fn add_multiple(&self, b: &mut Builder, x: Value, count: Value) -> Value {
        let mut sum = x;
        for &part in self.for_type(b.ty(x)).iter().rev() {
            sum = b.mul_add(count, part, sum);
        }
        sum
    }
}

/// One constant that depends on the precision, such as where a function overflows.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub single: f64,
    pub double: f64,
}

impl Threshold {
    pub fn for_type(self, ty: Type) -> f64 {
        if ty == Type::F64 { self.double } else { self.single }
    }
}
