//! Facts about float formats, and the builder methods that the families share.

use super::formula::Typed;
use crate::ir::{Binary, Builder, Cast, Op, Operand, Type, Unary, Value};

/// The bits of the significand that a float of type `ty` stores.
pub fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    }
}

/// The largest exponent of a float of type `ty`, which is also its bias.
pub fn max_exponent(ty: Type) -> i32 {
    (1 << (ty.bits() - fraction_bits(ty) - 2)) - 1
}

pub fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

pub fn infinity_bits(ty: Type) -> u64 {
    sign_bit(ty) - (1 << fraction_bits(ty))
}

/// The lowest `count` bits, of 1 to 64.
pub fn ones(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}

pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Builder {
    /// Builds operations that the driver must keep as they are, whatever the call's fast-math flags.
    pub fn exactly<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let fast = std::mem::replace(&mut self.fast, false);
        let result = build(self);
        self.fast = fast;
        result
    }

    /// `number` as a value of the type of `x`.
    pub fn like(&mut self, x: Value, number: impl Operand) -> Value {
        let ty = self.ty(x);
        number.value(self, ty)
    }

    pub fn apply(&mut self, op: Unary, x: impl Typed) -> Value {
        let x = self.eval(x);
        self.unary(op, x)
    }

    /// `x`, but `replacement` where `condition` holds.
    pub fn except(&mut self, x: impl Typed, condition: impl Typed, replacement: impl Operand) -> Value {
        let (x, condition) = (self.eval(x), self.eval(condition));
        let replacement = self.like(x, replacement);
        self.select(condition, replacement, x)
    }

    /// `x < y`, on floats or unsigned integers.
    pub fn below(&mut self, x: impl Typed, y: impl Operand) -> Value {
        let x = self.eval(x);
        if self.ty(x).is_float() { self.flt(x, y) } else { self.ult(x, y) }
    }

    /// `x > y`, on floats or unsigned integers.
    pub fn above(&mut self, x: Value, y: impl Operand) -> Value {
        let y = self.like(x, y);
        self.below(y, x)
    }

    /// `x >= y`, on floats.
    pub fn at_least(&mut self, x: Value, y: impl Operand) -> Value {
        let y = self.like(x, y);
        self.fle(y, x)
    }

    pub fn nonzero(&mut self, integer: impl Typed) -> Value {
        let integer = self.eval(integer);
        self.ne(integer, 0)
    }

    /// Whether the top bit of an integer or a float is set.
    pub fn has_sign(&mut self, x: impl Typed) -> Value {
        let x = self.eval(x);
        let bits = self.encoding(x);
        self.slt(bits, 0)
    }

    /// An integer of `bits` bits, with its sign spread over the rest of the type that holds it.
    pub fn spread_sign(&mut self, x: Value, bits: u32) -> Value {
        let spare = self.ty(x).bits() - bits;
        self.shift_signed(x << spare, spare)
    }

    pub fn shift_signed(&mut self, x: impl Typed, right: impl Operand) -> Value {
        let x = self.eval(x);
        self.ashr(x, right)
    }

    /// The magnitude of a signed integer, as an unsigned one.
    pub fn absolute(&mut self, x: Value) -> Value {
        self.smax(x, 0 - x)
    }

    /// The upper half of the unsigned product.
    pub fn high_product(&mut self, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        match ty {
            Type::I32 => self.binary(Binary::UMulHigh, x, y),
            Type::I64 => {
                let [x_low, x_high, y_low, y_high] = [x & ones(32), x >> 32_u64, y & ones(32), y >> 32_u64];
                let [x_low, x_high, y_low, y_high] = [x_low, x_high, y_low, y_high].map(|half| self.eval(half));
                let first = self.eval(x_high * y_low + ((x_low * y_low) >> 32));
                let second = self.eval(x_low * y_high + (first & ones(32)));
                self.eval(x_high * y_high + (first >> 32) + (second >> 32))
            }
            _ => {
                let [x, y] = [x, y].map(|narrow| self.resize_unsigned(narrow, Type::I32));
                let high = self.eval((x * y) >> ty.bits());
                self.resize_unsigned(high, ty)
            }
        }
    }

    /// The upper word of `high:low` shifted left by `count`, which is below the width of a word.
    pub fn funnel_left(&mut self, high: Value, low: Value, count: Value) -> Value {
        let last = self.ty(high).bits() - 1;
        // Two steps, because a shift by the whole width is undefined.
        match self.as_constant(count) {
            Some(0) => high,
            Some(_) => self.eval((high << count) | (low >> (last + 1 - count))),
            None => self.eval((high << count) | (low >> 1 >> (count ^ last))),
        }
    }

    /// A float's bits, as an integer.
    pub fn encoding(&mut self, x: Value) -> Value {
        self.bitcast(x, self.ty(x).as_int())
    }

    /// The float with these bits.
    pub fn decode(&mut self, bits: impl Typed) -> Value {
        self.cast_to_float(Cast::Bits, bits)
    }

    /// An integer as the float of the same size.
    pub fn cast_to_float(&mut self, op: Cast, integer: impl Typed) -> Value {
        let integer = self.eval(integer);
        let ty = match self.ty(integer) {
            Type::I16 => Type::F16,
            Type::I32 => Type::F32,
            _ => Type::F64,
        };
        self.cast(op, integer, ty)
    }

    /// A float that is in range, truncated to the signed integer of the same size.
    pub fn whole(&mut self, x: Value) -> Value {
        self.cast(Cast::FloatToSigned, x, self.ty(x).as_int())
    }

    /// `x` as a `float`, unless it is a `double`.
    pub fn widen(&mut self, x: Value) -> Value {
        self.cast(Cast::Float, x, self.ty(x).max(Type::F32))
    }

    /// A float's bits without the sign. They order as the magnitudes do, with NaN on top.
    pub fn magnitude_bits(&mut self, x: Value) -> Value {
        let bits = self.encoding(x);
        self.and(bits, !sign_bit(self.ty(x)))
    }

    pub fn holds_nan(&mut self, x: Value) -> Value {
        self.exactly(|b| b.fne(x, x))
    }

    /// `result`, but NaN where `x` is.
    pub fn keep_nan(&mut self, result: impl Typed, x: Value) -> Value {
        let nan = self.holds_nan(x);
        self.except(result, nan, x)
    }

    pub fn magnitude(&mut self, x: impl Typed) -> Value {
        self.apply(Unary::FAbs, x)
    }

    /// `x`, with its sign flipped where the top bit of `bits` is set.
    pub fn flip_sign(&mut self, x: impl Typed, bits: impl Typed) -> Value {
        let (x, bits) = (self.eval(x), self.eval(bits));
        let (encoding, sign) = (self.encoding(x), sign_bit(self.ty(x)));
        self.decode(encoding ^ (bits & sign))
    }

    /// `x`, negated where the float `source` has its sign set.
    pub fn times_sign_of(&mut self, x: impl Typed, source: Value) -> Value {
        let bits = self.encoding(source);
        self.flip_sign(x, bits)
    }

    /// A float limited to a range. NaN gives `low`.
    pub fn limit(&mut self, x: impl Typed, low: impl Operand, high: impl Operand) -> Value {
        let x = self.eval(x);
        let raised = self.fmax(x, low);
        self.fmin(raised, high)
    }

    /// `x * y + z`, rounded once or twice, whichever the target does faster.
    pub fn mul_add(&mut self, x: impl Typed, y: impl Operand, z: impl Operand) -> Value {
        if !self.fuses {
            let x = self.eval(x);
            return self.eval(x * y + z);
        }
        let x = self.eval(x);
        let operands = [x, self.like(x, y), self.like(x, z)];
        self.emit(Op::Fma, self.ty(x), &operands)
    }
}
