//! The builder methods that the formulas share. Each takes a few operations at most, and most accept an infix
//! [`Expression`] for an operand.

use super::format::{float_as_wide_as, sign_bit};
use super::formula::Expression;
use crate::ir::{Builder, Cast, Op, Operand, Unary, Value};
use std::mem;

/// Operands and choices.
impl Builder {
    /// Builds operations that the driver must keep as they are, whatever the call's fast-math flags.
    pub fn exactly<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let was_fast = mem::replace(&mut self.fast, false);
        let result = build(self);
        self.fast = was_fast;
        result
    }

    /// `operand` as a value of the type of `model`.
    pub(super) fn value_like(&mut self, model: Value, operand: impl Operand) -> Value {
        let ty = self.ty(model);
        operand.value(self, ty)
    }

    pub(super) fn eval_unary(&mut self, op: Unary, x: impl Expression) -> Value {
        let x = self.eval(x);
        self.unary(op, x)
    }

    /// `x`, but `replacement` where `condition` holds.
    pub(super) fn replace_if(
        &mut self,
        x: impl Expression,
        condition: impl Expression,
        replacement: impl Operand,
    ) -> Value {
        let x = self.eval(x);
        let condition = self.eval(condition);
        let replacement = self.value_like(x, replacement);
        self.select(condition, replacement, x)
    }
}

/// Tests. Those that compare floats are false for NaN.
impl Builder {
    /// `x > y`, on floats.
    pub(super) fn fgt(&mut self, x: Value, y: impl Operand) -> Value {
        let y = self.value_like(x, y);
        self.flt(y, x)
    }

    /// `x >= y`, on floats.
    pub(super) fn fge(&mut self, x: Value, y: impl Operand) -> Value {
        let y = self.value_like(x, y);
        self.fle(y, x)
    }

    pub(super) fn is_odd(&mut self, integer: Value) -> Value {
        let lowest_bit = self.and(integer, 1);
        self.ne(lowest_bit, 0)
    }

    /// Whether the top bit of an integer or a float is set.
    pub(super) fn has_sign_bit(&mut self, x: impl Expression) -> Value {
        let x = self.eval(x);
        let bits = self.float_to_bits(x);
        self.slt(bits, 0)
    }

    pub(super) fn is_nan(&mut self, x: Value) -> Value {
        self.exactly(|b| b.fne(x, x))
    }
}

/// Casts between a float and the integer of the same size.
impl Builder {
    pub(super) fn float_to_bits(&mut self, x: Value) -> Value {
        self.bitcast(x, self.ty(x).as_int())
    }

    /// A float's bits without the sign. They order as the magnitudes do, with NaN on top.
    pub(super) fn magnitude_bits(&mut self, x: Value) -> Value {
        let bits = self.float_to_bits(x);
        self.and(bits, !sign_bit(self.ty(x)))
    }

    /// Truncates a float that is in range.
    pub(super) fn float_to_signed(&mut self, x: Value) -> Value {
        self.cast(Cast::FloatToSigned, x, self.ty(x).as_int())
    }

    pub(super) fn bits_to_float(&mut self, bits: impl Expression) -> Value {
        self.cast_to_float(Cast::Bits, bits)
    }

    pub(super) fn signed_to_float(&mut self, integer: impl Expression) -> Value {
        self.cast_to_float(Cast::SignedToFloat, integer)
    }

    pub(super) fn unsigned_to_float(&mut self, integer: impl Expression) -> Value {
        self.cast_to_float(Cast::UnsignedToFloat, integer)
    }

    fn cast_to_float(&mut self, op: Cast, integer: impl Expression) -> Value {
        let integer = self.eval(integer);
        self.cast(op, integer, float_as_wide_as(self.ty(integer)))
    }
}

/// Float arithmetic.
impl Builder {
    pub(super) fn magnitude(&mut self, x: Value) -> Value {
        self.unary(Unary::FAbs, x)
    }

    /// `result`, but NaN where `x` is.
    pub(super) fn propagate_nan(&mut self, result: impl Expression, x: Value) -> Value {
        let is_nan = self.is_nan(x);
        self.replace_if(result, is_nan, x)
    }

    /// `x`, with its sign flipped where the top bit of the integer `bits` is set.
    pub(super) fn flip_sign(&mut self, x: Value, bits: Value) -> Value {
        let sign = sign_bit(self.ty(x));
        let x_bits = self.float_to_bits(x);
        self.bits_to_float(x_bits ^ (bits & sign))
    }

    /// `x`, negated where the float `source` has its sign set.
    pub(super) fn times_sign_of(&mut self, x: Value, source: Value) -> Value {
        let source_bits = self.float_to_bits(source);
        self.flip_sign(x, source_bits)
    }

    /// `x` limited to a range. NaN gives `low`.
    pub(super) fn fclamp(&mut self, x: impl Expression, low: impl Operand, high: impl Operand) -> Value {
        let x = self.eval(x);
        let raised = self.fmax(x, low);
        self.fmin(raised, high)
    }

    /// `x * y + z`, rounded once or twice, whichever the target does faster.
    pub(super) fn mul_add(&mut self, x: impl Expression, y: impl Operand, z: impl Operand) -> Value {
        let x = self.eval(x);
        if !self.fuses {
            return self.eval(x * y + z);
        }
        let y = self.value_like(x, y);
        let z = self.value_like(x, z);
        self.emit(Op::Fma, self.ty(x), &[x, y, z])
    }
}
