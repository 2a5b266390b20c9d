//! One call of an intrinsic, with its operands split into scalars.
//!
//! The families read operands through these methods, which refuse the call if an operand is missing or has the wrong
//! type. So a wrong signature never becomes wrong IR.

use crate::error::{Cause, Result};
use crate::ir::{Builder, Scalar, Signedness, Type, Value, Values};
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

    /// Refuses the call unless its signature `fits`.
    pub(super) fn require(&self, fits: bool) -> Result<()> {
        if fits { Ok(()) } else { Err(self.unknown()) }
    }

    pub fn argument(&self, index: usize) -> Result<&Argument> {
        self.args.get(index).ok_or_else(|| self.unknown())
    }

    /// Operand `index`, which must be one scalar.
    pub fn scalar(&self, index: usize) -> Result<Value> {
        match self.argument(index)?.values[..] {
            [value] => Ok(value),
            _ => Err(self.unknown()),
        }
    }

    /// Operand `index`, which must be one scalar held as `ty`.
    pub fn typed(&self, index: usize, ty: Type) -> Result<Value> {
        self.require(self.argument(index)?.scalar.ty() == ty)?;
        self.scalar(index)
    }

    /// Operand `index`, which must be one integer of 8 bits or more.
    pub fn integer(&self, index: usize) -> Result<Value> {
        self.require(self.argument(index)?.scalar.ty().is_int())?;
        self.scalar(index)
    }

    /// Operand `index`, an unsigned integer, as an `I32`.
    pub fn word(&self, b: &mut Builder, index: usize) -> Result<Value> {
        Ok(b.resize_unsigned(self.integer(index)?, Type::I32))
    }

    /// Operand `index`, which must be a vector of two.
    pub(super) fn pair(&self, index: usize) -> Result<[Value; 2]> {
        self.argument(index)?.values[..].try_into().map_err(|_| self.unknown())
    }

    /// Operand `index`, which must be a vector of two 64-bit integers.
    pub(super) fn long_pair(&self, index: usize) -> Result<[Value; 2]> {
        self.require(self.argument(index)?.scalar == Scalar::Int(64))?;
        self.pair(index)
    }

    /// The type of the first scalar of the result.
    pub(super) fn result(&self) -> Result<Scalar> {
        self.results.first().copied().ok_or_else(|| self.unknown())
    }

    /// Integers are unsigned, unless the name marks them as `air.simd_max.s.i32` and `air.simd_max.s32` do.
    pub(super) fn signedness(&self) -> Signedness {
        let is_sign = |part: &str| part.trim_end_matches(|c: char| c.is_ascii_digit()) == "s";
        if self.name.split('.').any(is_sign) { Signedness::Signed } else { Signedness::Unsigned }
    }
}
