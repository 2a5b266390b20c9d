//! Building and folding pointer arithmetic, loads and stores.

use super::{Body, Builder, Cast, ObjectId, ObjectKind, Op, Type, Value, read_bytes};

impl Body {
    /// `pointer` as another pointer and a constant number of bytes.
    #[inline]
    pub fn split_pointer(&self, pointer: Value) -> (Value, u64) {
        let inst = &self[pointer];
        if let Op::Offset { stride: 1 } = inst.op
            && let [base, index] = inst.args[..]
            && self[index].ty == Type::I64
            && let Some(bytes) = self.as_constant(index)
        {
            return (base, bytes);
        }
        (pointer, 0)
    }

    /// The object and the offset that `pointer` has, if both are constant.
    #[inline(always)]
    pub fn constant_address(&self, pointer: Value) -> Option<(ObjectId, u64)> {
        let (base, offset) = self.split_pointer(pointer);
        match self[base].op {
            Op::Address(object) => Some((object, offset)),
            _ => None,
        }
    }
}

impl Builder {
    /// A pointer to the start of `object`.
    pub fn address(&mut self, object: ObjectId) -> Value {
        self.emit(Op::Address(object), Type::Pointer, &[])
    }

    /// A pointer to a new object with no name.
    pub fn allocate(&mut self, kind: ObjectKind) -> Value {
        let object = self.add_object("", kind);
        self.address(object)
    }

    /// `pointer` moved by `stride` bytes for each unit of the signed `index`.
    pub fn offset(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        self.emit(Op::Offset { stride }, Type::Pointer, &[pointer, index])
    }

    /// `pointer` moved by a constant number of `bytes`.
    pub fn offset_by(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Type::I64, bytes);
        self.offset(pointer, bytes, 1)
    }

    /// A load from a multiple of the type's size.
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.emit(Op::Load { align: ty.bytes() }, ty, &[pointer])
    }

    /// A store to a multiple of the type's size.
    pub fn store(&mut self, pointer: Value, value: Value) {
        self.effect(Op::Store { align: self.ty(value).bytes() }, &[pointer, value]);
    }

    /// Brings a pointer at a constant offset into one form: a base, moved by an `I64` number of bytes.
    pub(super) fn fold_offset(&mut self, pointer: Value, index: Value, stride: u64) -> Option<Value> {
        let index_type = self.ty(index);
        let steps = if stride == 0 { 0 } else { index_type.signed(self.as_constant(index)?) };
        let (base, base_offset) = self.split_pointer(pointer);
        let offset = steps.cast_unsigned().wrapping_mul(stride).wrapping_add(base_offset);
        let is_in_that_form = base == pointer && stride == 1 && offset != 0 && index_type == Type::I64;
        if is_in_that_form {
            return None;
        }
        Some(self.offset_by(base, offset))
    }

    /// The address space tells something only of a pointer whose origin is not known.
    pub(super) fn fold_in_space(&mut self, pointer: Value) -> Option<Value> {
        let has_unknown_origin = matches!(self[pointer].op, Op::Load { .. } | Op::Get(_) | Op::Cast(Cast::Bits));
        if has_unknown_origin { None } else { Some(pointer) }
    }

    /// Reads a constant table at a constant offset.
    pub(super) fn fold_load(&mut self, ty: Type, pointer: Value) -> Option<Value> {
        let (table, offset) = self.constant_address(pointer)?;
        let ObjectKind::Table { bytes, ready: true } = &self[table].kind else {
            return None;
        };
        let bits = read_bytes(bytes, offset, ty.bytes()).unwrap_or(0);
        if ty != Type::Pointer || bits == 0 {
            return Some(self.constant(ty, bits));
        }
        let (pointee, pointee_offset) = self.locate(bits)?;
        let start = self.address(pointee);
        Some(self.offset_by(start, pointee_offset))
    }
}
