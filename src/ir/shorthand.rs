//! One short method for each common operation. Operands may be values, or numbers that take the first operand's type.

use super::{
    BarrierScope, Binary, Builder, Cast, Compare, MemoryKinds, Op, Scalar, Signedness, Simd, Type, Unary, Value,
};
use crate::fold;

/// A value, or a number that can become a constant of any type.
pub trait Operand: Copy {
    fn value(self, b: &mut Builder, ty: Type) -> Value;
}

impl Operand for Value {
    fn value(self, _: &mut Builder, _: Type) -> Value {
        self
    }
}

impl Operand for f64 {
    fn value(self, b: &mut Builder, ty: Type) -> Value {
        b.float(ty, self)
    }
}

macro_rules! integer_operands {
    ($($int:ty)*) => {$(
        impl Operand for $int {
            fn value(self, b: &mut Builder, ty: Type) -> Value {
                b.constant(ty, self as u64)
            }
        }
    )*};
}
integer_operands!(i32 u32 i64 u64);

/// A method for each operation: `add Add` defines `add(x, y)` as `binary(Binary::Add, x, y)`.
macro_rules! two_operands {
    ($general:ident, $kind:ident: $($name:ident $op:ident,)*) => {$(
        pub fn $name(&mut self, x: Value, y: impl Operand) -> Value {
            self.$general($kind::$op, x, y)
        }
    )*};
}

impl Builder {
    two_operands! { binary, Binary:
        add Add, sub Sub, mul Mul, udiv UDiv, urem URem, and And, or Or, xor Xor, shl Shl, lshr LShr, ashr AShr,
        umin UMin, umax UMax, smin SMin, smax SMax, fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv, fmin FMin, fmax FMax,
    }
    two_operands! { compare, Compare:
        eq Eq, ne Ne, ult ULt, ule ULe, slt SLt, feq FEq, fne FNe, flt FLt, fle FLe,
    }

    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Type::Bool, truth.into())
    }

    pub fn u32(&mut self, number: u32) -> Value {
        self.constant(Type::I32, number.into())
    }

    /// The float of type `ty` nearest to `number`.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, fold::float_bits(ty, number))
    }

    pub fn unary(&mut self, op: Unary, x: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(x), &[x])
    }

    pub fn binary(&mut self, op: Binary, x: Value, y: impl Operand) -> Value {
        let ty = self.ty(x);
        let y = y.value(self, ty);
        self.emit(Op::Binary(op), ty, &[x, y])
    }

    pub fn compare(&mut self, op: Compare, x: Value, y: impl Operand) -> Value {
        let y = y.value(self, self.ty(x));
        self.emit(Op::Compare(op), Type::Bool, &[x, y])
    }

    pub fn not(&mut self, x: Value) -> Value {
        self.xor(x, u64::MAX)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: impl Operand) -> Value {
        let ty = self.ty(then);
        let otherwise = otherwise.value(self, ty);
        self.emit(Op::Select, ty, &[condition, then, otherwise])
    }

    /// `x` as type `to`; itself if it has that type.
    pub fn cast(&mut self, op: Cast, x: Value, to: Type) -> Value {
        if self.ty(x) == to { x } else { self.emit(Op::Cast(op), to, &[x]) }
    }

    pub fn bitcast(&mut self, x: Value, to: Type) -> Value {
        self.cast(Cast::Bits, x, to)
    }

    /// Truncates or extends an integer. A `Bool` counts as an integer of one bit, on either side.
    pub fn resize(&mut self, x: Value, to: Type, signedness: Signedness) -> Value {
        let is_signed = signedness.is_signed();
        match (self.ty(x), to) {
            (from, to) if from == to => x,
            (Type::Bool, _) => {
                let set = self.constant(to, if is_signed { u64::MAX } else { 1 });
                self.select(x, set, 0)
            }
            (_, Type::Bool) => {
                let bit = self.and(x, 1);
                self.ne(bit, 0)
            }
            (from, _) if is_signed && from.bits() < to.bits() => self.cast(Cast::Signed, x, to),
            _ => self.cast(Cast::Unsigned, x, to),
        }
    }

    /// Truncates an integer, or extends it with zeros.
    pub fn resize_unsigned(&mut self, x: Value, to: Type) -> Value {
        self.resize(x, to, Signedness::Unsigned)
    }

    /// Truncates an integer, or extends its sign.
    pub fn resize_signed(&mut self, x: Value, to: Type) -> Value {
        self.resize(x, to, Signedness::Signed)
    }

    /// The lower and the upper half of an integer of 16 bits or more.
    pub fn split_halves(&mut self, x: Value) -> [Value; 2] {
        let half = Type::int(self.ty(x).bits() / 2);
        let low = self.cast(Cast::Unsigned, x, half);
        let high = self.cast(Cast::High, x, half);
        [low, high]
    }

    /// The thread's index in its SIMD-group.
    pub fn lane(&mut self) -> Value {
        self.append(Op::Simd(Simd::Lane), Type::I32, &[])
    }

    pub fn threadgroup_barrier(&mut self) {
        self.effect(Op::Barrier(BarrierScope::Threadgroup, MemoryKinds::THREADGROUP), &[]);
    }

    /// Undoes [`Self::split_halves`].
    pub fn join(&mut self, low: Value, high: Value) -> Value {
        let whole = Type::int(self.ty(low).bits() * 2);
        self.emit(Op::Join, whole, &[low, high])
    }

    /// The identity element of `op`, which leaves the other operand unchanged.
    pub fn identity(&mut self, op: Binary, ty: Type) -> Value {
        match op {
            Binary::FMul => self.float(ty, 1.0),
            Binary::FMin => self.float(ty, f64::INFINITY),
            Binary::FMax => self.float(ty, f64::NEG_INFINITY),
            Binary::Mul => self.constant(ty, 1),
            Binary::And | Binary::UMin => self.constant(ty, u64::MAX),
            Binary::SMin => self.constant(ty, ty.mask() >> 1),
            Binary::SMax => self.constant(ty, !(ty.mask() >> 1)),
            _ => self.constant(ty, 0),
        }
    }

    /// `choices[index]`, or the first choice for an index past the end.
    pub fn select_by_index(&mut self, index: Value, choices: &[Value]) -> Value {
        if let Some(index) = self.as_constant(index) {
            return *choices.get(index as usize).unwrap_or(&choices[0]);
        }
        let mut chosen = choices[0];
        for (&choice, position) in choices[1..].iter().zip(1u32..) {
            let is_chosen = self.eq(index, position);
            chosen = self.select(is_chosen, choice, chosen);
        }
        chosen
    }

    /// The bits of a number or a pointer, as an integer.
    pub fn bits_of(&mut self, x: Value, scalar: Scalar) -> Value {
        match scalar {
            Scalar::Int(_) => x,
            Scalar::BFloat => {
                let word = self.bitcast(x, Type::I32);
                self.cast(Cast::High, word, Type::I16)
            }
            _ => self.bitcast(x, scalar.ty().as_int()),
        }
    }

    /// Undoes [`Self::bits_of`].
    pub fn reinterpret(&mut self, mut bits: Value, scalar: Scalar) -> Value {
        if scalar == Scalar::BFloat {
            let low = self.constant(Type::I16, 0);
            bits = self.join(low, bits);
        }
        self.bitcast(bits, scalar.ty())
    }
}
