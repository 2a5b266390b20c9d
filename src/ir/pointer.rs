//! Building and folding pointer arithmetic, loads and stores.

use super::{Body, Builder, Cast, ObjectId, ObjectKind, Op, Type, Value, read_bytes};

impl Body {
    /// `pointer` as another pointer and a constant number of bytes.
    pub fn split_pointer(&self, pointer: Value) -> (Value, u64) {
        let inst = &self[pointer];
        match inst.op {
            Op::Offset { stride: 1 } if self[inst.args[1]].ty == Type::I64 => {
                self.as_constant(inst.args[1]).map_or((pointer, 0), |bytes| (inst.args[0], bytes))
            }
            _ => (pointer, 0),
        }
    }

    /// The object and the offset that `pointer` has, if both are constant.
    pub fn constant_address(&self, pointer: Value) -> Option<(ObjectId, u64)> {
        let (base, offset) = self.split_pointer(pointer);
        match self[base].op {
            Op::Address(object) => Some((object, offset)),
            _ => None,
        }
    }
}

impl Builder {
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

    pub(super) fn fold_pointer(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let pointer = args[0];
        match op {
            Op::Offset { stride } => {
                let index = if stride == 0 { 0 } else { self.ty(args[1]).signed(self.as_constant(args[1])?) };
                let (base, known) = self.split_pointer(pointer);
                let bytes = (index as u64).wrapping_mul(stride).wrapping_add(known);
                let is_folded = base == pointer && stride == 1 && bytes != 0 && self.ty(args[1]) == Type::I64;
                (!is_folded).then(|| self.offset_by(base, bytes))
            }
            Op::InSpace(_) => match self[pointer].op {
                Op::Load { .. } | Op::Get(_) | Op::Cast(Cast::Bits) => None,
                _ => Some(pointer),
            },
            _ => {
                let (object, offset) = self.constant_address(pointer)?;
                let ObjectKind::Table { bytes, ready: true } = &self[object].kind else { return None };
                let bits = read_bytes(bytes, offset, ty.bytes()).unwrap_or(0);
                if ty != Type::Pointer || bits == 0 {
                    return Some(self.constant(ty, bits));
                }
                let (object, offset) = self.locate(bits)?;
                let start = self.address(object);
                Some(self.offset_by(start, offset))
            }
        }
    }
}
