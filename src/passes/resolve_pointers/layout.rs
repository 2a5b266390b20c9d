//! Chooses how each object is held: the size of its array's elements, and the unit that its offsets count in.

use super::targets::{Target, Targets};
use crate::ir::{Body, ObjectKind, Op, Type, Value};
use crate::{Feature, Features};

/// Mesa's time grows with the square of a table's elements, so a larger one holds words however it is read.
const MOST_BYTES_IN_A_NARROW_TABLE: usize = 128;

#[derive(Clone, Copy)]
pub struct Layout {
    /// The smallest and the largest element, in bytes. They differ only for buffers, which have a view for each size.
    pub smallest: u32,
    pub largest: u32,
    /// Offsets count in `1 << unit` bytes, so that most accesses use them as indices with no shift.
    pub unit: u32,
}

#[derive(Clone, Copy)]
struct Usage {
    /// The narrowest access that elements must be no wider than.
    narrowest: Option<u32>,
    widest_atomic: u32,
    unit: u32,
}

pub fn choose(body: &Body, order: &[Value], targets: &Targets, features: Features) -> Vec<Layout> {
    let mut usages = vec![Usage { narrowest: None, widest_atomic: 0, unit: 3 }; body.objects.len()];
    for &value in order {
        let inst = &body[value];
        if !matches!(inst.op, Op::Offset { .. } | Op::Load { .. } | Op::Store { .. } | Op::Atomic(_)) {
            continue;
        }
        let (pointer, size) = (inst.args[0], body.accessed_type(inst).bytes());
        for &target in targets.of(pointer) {
            let Target::Object(object) = target else { continue };
            let usage = &mut usages[object.index()];
            let step = match inst.op {
                Op::Offset { stride } => body.as_constant(inst.args[1]).unwrap_or(1).wrapping_mul(stride),
                Op::Load { align } | Op::Store { align } => {
                    // Picking bits out of an element is nearly free at a constant offset, unless other threads write
                    // the same element.
                    let is_shared_store = inst.ty == Type::Void && body[object].kind.is_threadgroup();
                    let piece = size.min(align);
                    if is_shared_store || !matches!(body[body.split_pointer(pointer).0].op, Op::Address(_)) {
                        usage.narrowest = Some(usage.narrowest.map_or(piece, |other| other.min(piece)));
                    }
                    piece.into()
                }
                _ => {
                    usage.widest_atomic = usage.widest_atomic.max(size);
                    size.into()
                }
            };
            usage.unit = usage.unit.min(step.trailing_zeros());
        }
    }
    body.objects.iter().zip(usages).map(|(object, usage)| layout(&object.kind, usage, features)).collect()
}

fn layout(kind: &ObjectKind, usage: Usage, features: Features) -> Layout {
    let only = |size| Layout { smallest: size, largest: size, unit: usage.unit };
    match kind {
        ObjectKind::Buffer { .. } => Layout { unit: usage.unit, ..device_memory(features) },
        // Both stages must agree on its type.
        ObjectKind::Payload { .. } => only(4),
        ObjectKind::Table { bytes, .. } if bytes.len() > MOST_BYTES_IN_A_NARROW_TABLE => only(4),
        _ if kind.is_handle() => Layout { unit: 0, ..only(1) },
        _ if usage.widest_atomic > 0 => only(usage.widest_atomic),
        _ => only(usage.narrowest.unwrap_or(4).min(4)),
    }
}

/// The layout of buffers, and of memory at device addresses.
pub fn device_memory(features: Features) -> Layout {
    let smallest = match (features.contains(Feature::Storage8), features.contains(Feature::Storage16)) {
        (true, true) => 1,
        (false, true) => 2,
        (_, false) => 4,
    };
    Layout { smallest, largest: 8, unit: 0 }
}
