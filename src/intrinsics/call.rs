//! One call of an intrinsic, with its operands split into scalars.

use crate::error::{Cause, Result};
use crate::ir::{Builder, Scalar, Type, Value, Values};
use smallvec::SmallVec;

/// A scalar, or the elements of a vector.
#[derive(Clone, Debug)]
pub struct Argument {
    pub scalar: Scalar,
    pub values: Values,
}

pub struct Call<'a> {
    /// In full, such as `air.max.s.v2i32`.
    pub name: &'a str,
    pub args: SmallVec<[Argument; 4]>,
    /// The type of each scalar of the result, with vectors and structs flattened.
    pub results: &'a [Scalar],
}

impl Call<'_> {
    /// The refusal for a name or a signature that no family knows.
    pub fn unknown(&self) -> Cause {
        Cause::UnknownIntrinsic(self.name.to_owned())
    }

    /// Operand `index`, which must be one scalar.
    pub fn scalar(&self, index: usize) -> Result<Value> {
        match self.args.get(index).map(|arg| &arg.values[..]) {
            Some(&[value]) => Ok(value),
            _ => Err(self.unknown()),
        }
    }

    /// Operand `index`, which must be one scalar held as `ty`.
    pub fn typed(&self, index: usize, ty: Type) -> Result<Value> {
        self.scalar(index).ok().filter(|_| self.args[index].scalar.ty() == ty).ok_or_else(|| self.unknown())
    }

    /// Operand `index`, which must be one integer of 8 bits or more.
    pub fn integer(&self, index: usize) -> Result<Value> {
        self.scalar(index).ok().filter(|_| self.args[index].scalar.ty().is_int()).ok_or_else(|| self.unknown())
    }

    /// Operand `index`, an unsigned integer, as an `I32`.
    pub fn word(&self, b: &mut Builder, index: usize) -> Result<Value> {
        Ok(b.resize_unsigned(self.integer(index)?, Type::I32))
    }

    pub fn argument(&self, index: usize) -> Result<&Argument> {
        self.args.get(index).ok_or_else(|| self.unknown())
    }

    /// Whether the name marks its integers as signed, as `air.simd_max.s.i32` and `air.simd_max.s32` do.
    pub fn is_signed(&self) -> bool {
        self.name.split('.').any(|part| part.trim_end_matches(|c: char| c.is_ascii_digit()) == "s")
    }
}
