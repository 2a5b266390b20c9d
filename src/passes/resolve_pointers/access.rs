//! One load, store or atomic operation on one target, as reads and writes of whole array elements.

use super::layout::Layout;
use crate::error::{Cause, Result};
use crate::ir::{Atomic, Binary, Builder, Memory, ObjectKind, Op, Type, Value};

/// A position in memory: `offset` in the layout's units, and then `extra` bytes.
#[derive(Clone, Copy)]
pub struct Access {
    pub place: Memory,
    pub layout: Layout,
    pub offset: Value,
    pub extra: u32,
}

impl Access {
    fn skip(self, bytes: u32) -> Self {
        Self { extra: self.extra + bytes, ..self }
    }

    fn bytes(self, b: &mut Builder) -> Value {
        let bytes = b.shl(self.offset, self.layout.unit);
        b.add(bytes, self.extra)
    }

    /// The operand that names the element of `size` bytes which starts here.
    fn index(self, b: &mut Builder, size: u32) -> Value {
        let (unit, scale) = (self.layout.unit, size.ilog2());
        let index = match self.place {
            Memory::DeviceAddress => return self.bytes(b),
            Memory::Object(_) if unit >= scale => b.shl(self.offset, unit - scale),
            Memory::Object(_) => b.lshr(self.offset, scale - unit),
        };
        b.add(index, self.extra >> scale)
    }

    /// The operand that names the smallest element around this position, its type, and the position's first bit in it.
    fn within_element(self, b: &mut Builder) -> (Value, Type, Value) {
        let (size, bytes) = (self.layout.smallest, self.bytes(b));
        let index = match self.place {
            Memory::DeviceAddress => b.and(bytes, !u64::from(size - 1)),
            Memory::Object(_) => b.lshr(bytes, size.ilog2()),
        };
        let ty = Type::int(size * 8);
        let byte = b.resize_unsigned(bytes, ty);
        let byte = b.and(byte, size - 1);
        (index, ty, b.shl(byte, 3))
    }

    fn is_too_wide(self, ty: Type, align: u32) -> bool {
        ty.bytes() > align.min(self.layout.largest)
    }

    /// `ty` is an integer.
    pub fn load(self, b: &mut Builder, ty: Type, align: u32) -> Value {
        if self.is_too_wide(ty, align) {
            let half = Type::int(ty.bits() / 2);
            let [low, high] = [0, half.bytes()].map(|bytes| self.skip(bytes).load(b, half, align));
            return b.join(low, high);
        }
        if ty.bytes() >= self.layout.smallest {
            let index = self.index(b, ty.bytes());
            return b.append(Op::LoadElement(self.place), ty, &[index]);
        }
        let (index, element_type, shift) = self.within_element(b);
        let element = b.append(Op::LoadElement(self.place), element_type, &[index]);
        let bits = b.lshr(element, shift);
        b.resize_unsigned(bits, ty)
    }

    /// `value` is an integer.
    pub fn store(self, b: &mut Builder, value: Value, align: u32) {
        let ty = b.ty(value);
        if self.is_too_wide(ty, align) {
            let [low, high] = b.split_halves(value);
            self.store(b, low, align);
            return self.skip(ty.bytes() / 2).store(b, high, align);
        }
        if ty.bytes() >= self.layout.smallest {
            let index = self.index(b, ty.bytes());
            b.effect(Op::StoreElement(self.place), &[index, value]);
        } else if self.is_private(b) {
            let (index, keep, bits) = self.merge_operands(b, value);
            let old = b.append(Op::LoadElement(self.place), b.ty(bits), &[index]);
            let kept = b.and(old, keep);
            let new = b.or(kept, bits);
            b.effect(Op::StoreElement(self.place), &[index, new]);
        } else {
            // Other threads may be writing the rest of the word.
            let word = Self { layout: Layout { smallest: self.layout.smallest.max(4), ..self.layout }, ..self };
            let (index, keep, bits) = word.merge_operands(b, value);
            for (op, operand) in [(Binary::And, keep), (Binary::Or, bits)] {
                b.append(Op::AtomicElement(self.place, Atomic::Combine(op)), b.ty(bits), &[index, operand]);
            }
        }
    }

    /// The element that takes `value`, the mask of the bits that stay, and the new bits.
    fn merge_operands(self, b: &mut Builder, value: Value) -> (Value, Value, Value) {
        let (index, ty, shift) = self.within_element(b);
        let ones = b.constant(ty, b.ty(value).mask());
        let (mask, wide) = (b.shl(ones, shift), b.resize_unsigned(value, ty));
        (index, b.not(mask), b.shl(wide, shift))
    }

    fn is_private(self, b: &Builder) -> bool {
        matches!(self.place, Memory::Object(object) if matches!(b[object].kind, ObjectKind::Private { .. }))
    }

    /// `ty` is the type of the value in memory. `native_float_add` says whether device memory can add floats.
    pub fn update(
        self,
        b: &mut Builder,
        op: Atomic,
        ty: Type,
        operands: &[Value],
        native_float_add: bool,
    ) -> Result<Value> {
        if self.is_private(b) || !(self.layout.smallest..=self.layout.largest).contains(&ty.bytes()) {
            return Err(Cause::unsupported("atomics on thread memory, or of two sizes in one threadgroup variable"));
        }
        let index = self.index(b, ty.bytes());
        let is_device = self.layout.smallest != self.layout.largest;
        Ok(match op {
            Atomic::Combine(combine)
                if ty.is_float() && !(combine == Binary::FAdd && is_device && native_float_add) =>
            {
                self.update_in_a_loop(b, index, combine, operands[0])
            }
            _ => {
                let result = if op == Atomic::Store { Type::Void } else { ty };
                b.append(Op::AtomicElement(self.place, op), result, &[&[index], operands].concat())
            }
        })
    }

    fn update_in_a_loop(self, b: &mut Builder, index: Value, combine: Binary, operand: Value) -> Value {
        let (float, int) = (b.ty(operand), b.ty(operand).as_int());
        let first = b.append(Op::AtomicElement(self.place, Atomic::Load), int, &[index]);
        let (guess, mut old) = (b.variable_from(first), first);
        b.repeat(|b| {
            let expected = b.get(guess);
            let number = b.bitcast(expected, float);
            let new = b.binary(combine, number, operand);
            let new = b.bitcast(new, int);
            old = b.append(Op::AtomicElement(self.place, Atomic::CompareExchange), int, &[index, new, expected]);
            b.set(guess, old);
            b.ne(old, expected)
        });
        b.bitcast(old, float)
    }
}
