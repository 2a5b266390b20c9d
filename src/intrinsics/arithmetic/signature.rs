//! Checks the types of a call, which come from untrusted input, and applies a scalar formula to each element of its
//! vectors.

use crate::intrinsics::Argument;
use crate::ir::{Scalar, Value, Values};
use std::{array, iter};

/// The operands and the result types of a call, or the part of them that is elementwise.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub args: &'a [Argument],
    /// One type for each scalar of the result.
    pub results: &'a [Scalar],
}

impl<'a> Signature<'a> {
    /// The element type of the first operand.
    pub fn first_scalar(self) -> Option<Scalar> {
        Some(self.args.first()?.scalar)
    }

    pub fn first_result(self) -> Option<Scalar> {
        self.results.first().copied()
    }

    /// The call without its last operand, and that operand.
    pub fn split_last(self) -> Option<(Self, &'a Argument)> {
        let (last, args) = self.args.split_last()?;
        Some((Self { args, ..self }, last))
    }

    /// `expand` on each element. `None` unless the operands and the result have these element types and one length;
    /// a scalar operand stands for a vector of itself.
    pub fn map<const N: usize>(
        self,
        operands: [Scalar; N],
        result: Scalar,
        mut expand: impl FnMut([Value; N]) -> Value,
    ) -> Option<Values> {
        self.map_to_struct(operands, [result], |elements| [expand(elements)])
    }

    /// The same, for a result that is a struct of vectors.
    pub fn map_to_struct<const N: usize, const FIELDS: usize>(
        self,
        operands: [Scalar; N],
        fields: [Scalar; FIELDS],
        mut expand: impl FnMut([Value; N]) -> [Value; FIELDS],
    ) -> Option<Values> {
        let length = self.vector_length(&operands, &fields)?;
        let mut values = Values::from_elem(Value(0), self.results.len());
        for index in 0..length {
            let elements = array::from_fn(|operand| element(&self.args[operand], index));
            for (field, value) in expand(elements).into_iter().enumerate() {
                values[field * length + index] = value;
            }
        }
        Some(values)
    }

    /// The length of the call's vectors, if its operands and the fields of its result have these element types.
    fn vector_length(self, operands: &[Scalar], fields: &[Scalar]) -> Option<usize> {
        let length = self.args.iter().map(|arg| arg.values.len()).max()?;
        let lengths_fit = self.args.iter().all(|arg| arg.values.len() == length || arg.values.len() == 1);
        let operands_fit = self.args.iter().map(|arg| &arg.scalar).eq(operands);
        let results_fit = fields.iter().flat_map(|field| iter::repeat_n(field, length)).eq(self.results);
        if lengths_fit && operands_fit && results_fit { Some(length) } else { None }
    }
}

/// Element `index` of a vector, or a scalar itself.
fn element(operand: &Argument, index: usize) -> Value {
    match operand.values[..] {
        [scalar] => scalar,
        _ => operand.values[index],
    }
}
