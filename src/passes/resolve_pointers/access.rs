//! Lowers one load, store or atomic operation at a known place to reads and writes of whole array elements.
//!
//! An access that is wider than the elements, or than its alignment, is split in halves. One that is narrower picks its
//! bits out of an element, or merges them into one.

use super::layout::{Layout, WORD};
use crate::error::{Cause, Result};
use crate::ir::{Atomic, Binary, Body, Builder, Memory, ObjectKind, Op, Type, Value, Values};
use crate::{Feature, Features};

/// A position in one memory: `offset` in the layout's units, and then `extra_bytes`.
#[derive(Clone, Copy)]
pub struct Access {
    memory: Memory,
    layout: Layout,
    offset: Value,
    extra_bytes: u32,
}

/// A position inside an element.
struct BitField {
    /// The operand that names the element.
    index: Value,
    element_type: Type,
    /// The position's first bit in the element.
    shift: Value,
}

/// A narrow store, as a change to the element around it: `element & keep_mask | new_bits`.
struct Merge {
    index: Value,
    keep_mask: Value,
    new_bits: Value,
}

impl Access {
    pub fn new(memory: Memory, layout: Layout, offset: Value) -> Self {
        Self { memory, layout, offset, extra_bytes: 0 }
    }

    /// `ty` is an integer.
    pub fn load(self, b: &mut Builder, ty: Type, align: u32) -> Value {
        if self.is_too_wide(ty, align) {
            let half = Type::int(ty.bits() / 2);
            let low = self.load(b, half, align);
            let high = self.advance(half.bytes()).load(b, half, align);
            return b.join(low, high);
        }
        if ty.bytes() >= self.layout.min_element {
            let index = self.index(b, ty);
            return b.append(Op::LoadElement(self.memory), ty, &[index]);
        }
        let field = self.bit_field(b, self.layout.min_element);
        let element = b.append(Op::LoadElement(self.memory), field.element_type, &[field.index]);
        let bits = b.lshr(element, field.shift);
        b.resize_unsigned(bits, ty)
    }

    /// `value` is an integer.
    pub fn store(self, b: &mut Builder, value: Value, align: u32) {
        let ty = b.ty(value);
        if self.is_too_wide(ty, align) {
            let [low, high] = b.split_halves(value);
            self.store(b, low, align);
            self.advance(ty.bytes() / 2).store(b, high, align);
        } else if ty.bytes() >= self.layout.min_element {
            let index = self.index(b, ty);
            b.effect(Op::StoreElement(self.memory), &[index, value]);
        } else if self.is_private(b) {
            self.store_narrow(b, value);
        } else if self.layout.is_device_memory() {
            self.store_narrow_indivisibly(b, value);
        } else {
            self.store_narrow_atomically(b, value);
        }
    }

    fn store_narrow(self, b: &mut Builder, value: Value) {
        let Merge { index, keep_mask, new_bits } = self.merge(b, value, self.layout.min_element);
        let old = b.append(Op::LoadElement(self.memory), b.ty(new_bits), &[index]);
        let kept = b.and(old, keep_mask);
        let new = b.or(kept, new_bits);
        b.effect(Op::StoreElement(self.memory), &[index, new]);
    }

    /// Other threads may be writing the rest of the element.
    fn store_narrow_atomically(self, b: &mut Builder, value: Value) {
        let Merge { index, keep_mask, new_bits } = self.merge(b, value, self.layout.min_element.max(WORD));
        let ty = b.ty(new_bits);
        b.append(Op::AtomicElement(self.memory, Atomic::Combine(Binary::And)), ty, &[index, keep_mask]);
        b.append(Op::AtomicElement(self.memory, Atomic::Combine(Binary::Or)), ty, &[index, new_bits]);
    }

    /// Other threads may also be writing the same bytes, as in a scatter, and one of their values has to win whole.
    fn store_narrow_indivisibly(self, b: &mut Builder, value: Value) {
        let Merge { index, keep_mask, new_bits } = self.merge(b, value, WORD);
        self.update(b, index, Type::I32, |b, old| {
            let kept = b.and(old, keep_mask);
            b.or(kept, new_bits)
        });
    }

    /// Gives the old value, unless `op` is a store. `ty` is the type of the value in memory.
    pub fn atomic(
        self,
        b: &mut Builder,
        op: Atomic,
        ty: Type,
        operands: &[Value],
        features: Features,
    ) -> Result<Option<Value>> {
        let is_an_element = (self.layout.min_element..=self.layout.max_element).contains(&ty.bytes());
        if self.is_private(b) || !is_an_element {
            return Err(Cause::unsupported("atomics on thread memory, or of two sizes in one threadgroup variable"));
        }
        let index = self.index(b, ty);
        let mut args = Values::from_slice(operands);
        args.insert(0, index);
        Ok(match op {
            Atomic::Store => {
                b.effect(Op::AtomicElement(self.memory, op), &args);
                None
            }
            Atomic::Combine(combine) if ty.is_float() && !self.has_float_atomic(combine, features) => {
                Some(self.combine_float(b, index, combine, operands[0]))
            }
            Atomic::Load | Atomic::Exchange | Atomic::CompareExchange | Atomic::Combine(_) => {
                Some(b.append(Op::AtomicElement(self.memory, op), ty, &args))
            }
        })
    }

    fn has_float_atomic(self, combine: Binary, features: Features) -> bool {
        combine == Binary::FAdd && self.layout.is_device_memory() && features.contains(Feature::BufferFloatAtomicAdd)
    }

    /// Combines a float in memory with `operand` through its bits, and gives the old float.
    fn combine_float(self, b: &mut Builder, index: Value, combine: Binary, operand: Value) -> Value {
        let float = b.ty(operand);
        let int = float.as_int();
        let old_bits = self.update(b, index, int, |b, old_bits| {
            let old = b.bitcast(old_bits, float);
            let new = b.binary(combine, old, operand);
            b.bitcast(new, int)
        });
        b.bitcast(old_bits, float)
    }

    /// Applies `change` to the integer at `index`, trying again until no other thread came between. Gives the old one.
    fn update(
        self,
        b: &mut Builder,
        index: Value,
        ty: Type,
        change: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let mut old = b.append(Op::AtomicElement(self.memory, Atomic::Load), ty, &[index]);
        let last_seen = b.variable_from(old);
        b.repeat(|b| {
            let expected = b.get(last_seen);
            let new = change(b, expected);
            old = b.append(Op::AtomicElement(self.memory, Atomic::CompareExchange), ty, &[index, new, expected]);
            b.set(last_seen, old);
            b.ne(old, expected)
        });
        old
    }

    fn advance(self, bytes: u32) -> Self {
        Self { extra_bytes: self.extra_bytes + bytes, ..self }
    }

    fn is_too_wide(self, ty: Type, align: u32) -> bool {
        ty.bytes() > align.min(self.layout.max_element)
    }

    fn is_private(self, body: &Body) -> bool {
        matches!(self.memory, Memory::Object(object) if matches!(body[object].kind, ObjectKind::Private { .. }))
    }

    pub fn byte_offset(self, b: &mut Builder) -> Value {
        let bytes = b.shl(self.offset, self.layout.unit_log2);
        b.add(bytes, self.extra_bytes)
    }

    /// The operand that names the element of type `ty` which starts here: its index, or its device address.
    pub fn index(self, b: &mut Builder, ty: Type) -> Value {
        if self.memory.is_by_address() {
            return self.byte_offset(b);
        }
        let unit_log2 = self.layout.unit_log2;
        let size_log2 = ty.bytes().ilog2();
        let index = if unit_log2 >= size_log2 {
            b.shl(self.offset, unit_log2 - size_log2)
        } else {
            b.lshr(self.offset, size_log2 - unit_log2)
        };
        b.add(index, self.extra_bytes >> size_log2)
    }

    /// This position within the element of `element_size` bytes around it.
    fn bit_field(self, b: &mut Builder, element_size: u32) -> BitField {
        let bytes = self.byte_offset(b);
        let index = match self.memory {
            Memory::DeviceAddress | Memory::ConstantAddress => b.and(bytes, !u64::from(element_size - 1)),
            Memory::Object(_) => b.lshr(bytes, element_size.ilog2()),
        };
        let element_type = Type::int(element_size * u8::BITS);
        let low_bits = b.resize_unsigned(bytes, element_type);
        let byte_in_element = b.and(low_bits, element_size - 1);
        let shift = b.shl(byte_in_element, u8::BITS.ilog2());
        BitField { index, element_type, shift }
    }

    fn merge(self, b: &mut Builder, value: Value, element_size: u32) -> Merge {
        let field = self.bit_field(b, element_size);
        let ones = b.constant(field.element_type, b.ty(value).mask());
        let field_mask = b.shl(ones, field.shift);
        let widened = b.resize_unsigned(value, field.element_type);
        let keep_mask = b.not(field_mask);
        let new_bits = b.shl(widened, field.shift);
        Merge { index: field.index, keep_mask, new_bits }
    }
}
