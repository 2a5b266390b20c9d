//! Reads a call's operands from first to last. Each method refuses the call if the next operand has another type.

use crate::error::Result;
use crate::intrinsics::{Argument, Call};
use crate::ir::{Builder, Signedness, Type, Value, Values};

pub struct Operands<'a> {
    call: &'a Call<'a>,
    rest: &'a [Argument],
}

impl<'a> Operands<'a> {
    pub fn new(call: &'a Call<'a>) -> Self {
        Self { call, rest: &call.args }
    }

    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Whether there is a next operand, with elements of a type that passes `test`.
    pub fn is_next(&self, test: impl Fn(Type) -> bool) -> bool {
        self.rest.first().is_some_and(|operand| test(operand.scalar.ty()))
    }

    /// Whether there is a next operand, with `count` elements.
    pub fn has_next_of_length(&self, count: usize) -> bool {
        self.rest.first().is_some_and(|operand| operand.values.len() == count)
    }

    pub fn skip(&mut self) {
        self.rest = self.rest.get(1..).unwrap_or_default();
    }

    pub fn skip_if_scalar(&mut self, ty: Type) {
        if self.rest.first().is_some_and(|operand| operand.scalar.ty() == ty && operand.values.len() == 1) {
            self.skip();
        }
    }

    /// The next operand, which must have `count` elements of a type that passes `test`.
    pub fn vector(&mut self, count: usize, test: impl Fn(Type) -> bool) -> Result<&'a Argument> {
        let Some((operand, rest)) = self.rest.split_first() else { return Err(self.call.unknown()) };
        self.call.require(test(operand.scalar.ty()) && operand.values.len() == count)?;
        self.rest = rest;
        Ok(operand)
    }

    pub fn scalar(&mut self, ty: Type) -> Result<Value> {
        Ok(self.vector(1, |found| found == ty)?.values[0])
    }

    pub fn floats(&mut self, count: usize) -> Result<&'a [Value]> {
        Ok(&self.vector(count, |ty| ty == Type::F32)?.values)
    }

    /// A vector of integers, as `I32`s.
    pub fn words(&mut self, b: &mut Builder, count: usize, signedness: Signedness) -> Result<Values> {
        let operand = self.vector(count, Type::is_int)?;
        Ok(operand.values.iter().map(|&x| b.resize(x, Type::I32, signedness)).collect())
    }

    /// One unsigned integer, as an `I32`.
    pub fn word(&mut self, b: &mut Builder) -> Result<Value> {
        Ok(self.words(b, 1, Signedness::Unsigned)?[0])
    }

    /// Refuses any operands that are left, but for the access qualifier.
    pub fn finish(&self) -> Result<()> {
        match self.rest {
            [] => Ok(()),
            [access] => self.call.require(access.scalar.ty() == Type::I32),
            _ => Err(self.call.unknown()),
        }
    }
}
