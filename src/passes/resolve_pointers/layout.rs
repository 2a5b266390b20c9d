//! Chooses how each object is held, from how the code accesses it: the size of its array's elements, and the unit that
//! offsets into it count in.
//!
//! A storage buffer can have an aliased view for each size. Any other object is one array with one type of element, so
//! wider accesses are split, and narrower ones pick bits out of an element.

use super::points_to::PointsTo;
use crate::ir::{Body, BufferMemory, Inst, ObjectId, ObjectKind, Op, Type, Value};
use crate::{Feature, Features};

/// The bytes in a 32-bit word, which every device can load, store and update atomically.
pub const WORD: u32 = 4;
/// The bytes in the widest scalar.
const MAX_ELEMENT: u32 = 8;
/// Mesa's time grows with the square of a table's elements, so one of more bytes holds words however it is read.
const MAX_NARROW_TABLE: usize = 128;

/// Sizes are in bytes.
#[derive(Clone, Copy)]
pub struct Layout {
    pub min_element: u32,
    pub max_element: u32,
    /// Offsets count in `1 << unit_log2` bytes, so that most accesses use them as indices with no shift.
    pub unit_log2: u32,
}

impl Layout {
    /// The layout of memory at device addresses, and of a buffer whose offsets count in bytes.
    pub fn device_memory(features: Features) -> Self {
        let min_element = if !features.contains(Feature::Storage16) || features.lacks_integer(Type::I16) {
            WORD
        } else if !features.contains(Feature::Storage8) || features.lacks_integer(Type::I8) {
            Type::I16.bytes()
        } else {
            Type::I8.bytes()
        };
        Self { min_element, max_element: MAX_ELEMENT, unit_log2: 0 }
    }

    /// Only device memory has views of several sizes.
    pub fn is_device_memory(self) -> bool {
        self.min_element != self.max_element
    }

    fn of(kind: &ObjectKind, usage: Usage, features: Features) -> Self {
        let array_of = |element| Self { min_element: element, max_element: element, unit_log2: usage.unit_log2 };
        match kind {
            // One with atomic operations cannot be read-only, and will be refused by its name.
            ObjectKind::Buffer { memory: BufferMemory::Uniform | BufferMemory::PushConstants(_), .. }
                if usage.widest_atomic.is_none() =>
            {
                array_of(WORD)
            }
            ObjectKind::Buffer { .. } => Self { unit_log2: usage.unit_log2, ..Self::device_memory(features) },
            // Both stages must agree on its type.
            ObjectKind::Payload { .. } => array_of(WORD),
            ObjectKind::Table { bytes, .. } if bytes.len() > MAX_NARROW_TABLE => array_of(WORD),
            // An offset is the index of a texture or a sampler.
            _ if kind.is_handle() => Self { unit_log2: 0, ..array_of(1) },
            // An atomic operation cannot be split or widened, so it decides.
            _ => array_of(usage.widest_atomic.unwrap_or(usage.plain_element(features))),
        }
    }
}

/// What the accesses to one object ask of its layout.
#[derive(Clone, Copy)]
struct Usage {
    /// The narrowest access that should get an element of its own, and at most a word.
    preferred_element: u32,
    widest_atomic: Option<u32>,
    /// Of the largest power of two that divides every offset and every access.
    unit_log2: u32,
}

impl Usage {
    const UNUSED: Self = Self { preferred_element: WORD, widest_atomic: None, unit_log2: MAX_ELEMENT.ilog2() };

    /// Records `inst`, whose first operand may point into `object`.
    fn record(&mut self, body: &Body, object: ObjectId, inst: &Inst) {
        let size = body.accessed_type(inst).bytes();
        match inst.op {
            Op::Offset { stride } => {
                let index = body.as_constant(inst.args[1]).unwrap_or(1);
                self.require_unit_to_divide(index.wrapping_mul(stride));
            }
            Op::Load { align } | Op::Store { align } => {
                let piece = size.min(align);
                self.require_unit_to_divide(piece.into());
                // Picking bits out of an element is nearly free at a constant offset, unless other threads write the
                // same element.
                let is_shared_store = inst.ty == Type::Void && body[object].kind.is_threadgroup();
                if is_shared_store || body.constant_address(inst.args[0]).is_none() {
                    self.preferred_element = self.preferred_element.min(piece);
                }
            }
            Op::Tile(_) => {
                self.require_unit_to_divide(size.into());
                self.preferred_element = self.preferred_element.min(size);
            }
            Op::Atomic(_) => {
                self.require_unit_to_divide(size.into());
                self.widest_atomic = self.widest_atomic.max(Some(size));
            }
            _ => {}
        }
    }

    /// The size of the elements where no atomic operation decides it. A word stands in for a type that the device
    /// lacks.
    fn plain_element(self, features: Features) -> u32 {
        let preferred = Type::int(self.preferred_element * u8::BITS);
        if features.lacks_integer(preferred) { WORD } else { self.preferred_element }
    }

    fn require_unit_to_divide(&mut self, bytes: u64) {
        self.unit_log2 = self.unit_log2.min(bytes.trailing_zeros());
    }
}

/// The layout of each object. `insts` are those that take or give a pointer.
pub fn choose(body: &Body, insts: &[Value], points_to: &PointsTo, features: Features) -> Vec<Layout> {
    let mut usages = vec![Usage::UNUSED; body.objects.len()];
    for &value in insts {
        let inst = &body[value];
        let Some(&pointer) = inst.args.first() else { continue };
        for object in points_to.of(pointer).iter().filter_map(|pointee| pointee.object()) {
            usages[object.index()].record(body, object, inst);
        }
    }
    body.objects.iter().zip(usages).map(|(object, usage)| Layout::of(&object.kind, usage, features)).collect()
}
