//! What the code does with each object, which its declaration and reflection have to say.

use super::Emitter;
use crate::ir::{ImageAction, NumericType, ObjectKind, Op, Value};
use crate::{Feature, Stage};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub used: bool,
    pub read: bool,
    pub written: bool,
    pub atomic: bool,
    /// For a sampler: it compares depths.
    pub compares: bool,
    /// For a sampler: it samples integer textures.
    pub integers: bool,
    /// For a `constexpr` sampler: which of the function's it is.
    pub ordinal: Option<u32>,
}

impl Emitter<'_> {
    pub(super) fn note_usage(&mut self, value: Value) {
        let inst = &self.body[value];
        let (object, read, atomic) = match inst.op {
            Op::Image(op) => {
                let texture = self.handle_object(inst.args[0]);
                if op.action.takes_sampler() {
                    let integers = matches!(self.body[texture].kind, ObjectKind::Texture { ty, .. } if ty.texel != NumericType::Float);
                    let sampler = self.handle_object(inst.args[1]);
                    let usage = &mut self.usages[sampler.index()];
                    usage.used = true;
                    usage.integers |= integers;
                    usage.compares |= matches!(
                        op.action,
                        ImageAction::Sample { compare: true, .. } | ImageAction::Gather { compare: true, .. }
                    );
                }
                (Some(texture), op.action == ImageAction::Read, matches!(op.action, ImageAction::Update(_)))
            }
            Op::LoadElement(_) | Op::StoreElement(_) | Op::AtomicElement(..) => {
                (inst.op.object(), matches!(inst.op, Op::LoadElement(_)), matches!(inst.op, Op::AtomicElement(..)))
            }
            _ => return,
        };
        let written = inst.op.has_effect();
        if let Some(usage) = object.map(|object| &mut self.usages[object.index()]) {
            *usage = Usage {
                used: true,
                read: usage.read | read | atomic,
                written: usage.written | written,
                atomic: usage.atomic | atomic,
                ..*usage
            };
        }
        if written && !matches!(object.map(|object| &self.body[object].kind), Some(ObjectKind::Private { .. })) {
            match self.program.stage {
                Stage::Vertex => self.w.features.insert(Feature::VertexStores),
                Stage::Fragment => self.w.features.insert(Feature::FragmentStores),
                _ => {}
            }
        }
    }
}
