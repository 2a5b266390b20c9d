//! What lowered code does with each object. Places, declarations and reflection all follow from it.

use super::{
    Body, ImageAction, ImageOp, Inst, Memory, NumericType, ObjectId, ObjectKind, Op, RayAction, Value, Vector,
    for_each_inst,
};
use crate::error::{Cause, Result};
use std::ops::{Index, Range};

#[derive(Clone, Default)]
pub struct Usage {
    pub used: bool,
    /// For a texture: its texels are read without a sampler.
    pub read: bool,
    pub written: bool,
    pub atomic: bool,
    /// For memory: from the lowest to the highest element that is accessed at a constant index.
    pub constant_indices: Range<u32>,
    /// For memory: it is accessed at an index that is not constant.
    pub has_variable_index: bool,
    /// For a sampler: it compares depths.
    pub compares: bool,
    /// For a sampler: it samples integer textures.
    pub samples_integers: bool,
}

impl Usage {
    fn note_constant_index(&mut self, index: u32) {
        let known = &self.constant_indices;
        let start = if known.is_empty() { index } else { known.start.min(index) };
        self.constant_indices = start..known.end.max(index.saturating_add(1));
    }
}

pub struct Usages {
    by_object: Vec<Usage>,
    /// The objects that the code uses, in the order of their first use.
    pub used: Vec<ObjectId>,
    /// Whether the code writes anything but the thread's own memory.
    pub writes_shared_memory: bool,
}

impl Index<ObjectId> for Usages {
    type Output = Usage;

    fn index(&self, object: ObjectId) -> &Usage {
        &self.by_object[object.index()]
    }
}

impl Usages {
    pub fn of(body: &Body) -> Result<Self> {
        let by_object = vec![Usage::default(); body.objects.len()];
        let mut usages = Self { by_object, used: Vec::new(), writes_shared_memory: false };
        let mut outcome = Ok(());
        for_each_inst(&body.code, &mut |value| {
            let inst = &body[value];
            match inst.op {
                op if op.memory().is_some() => usages.note_memory(body, inst),
                Op::Image(op) if outcome.is_ok() => outcome = usages.note_image(body, op, inst),
                Op::RayQuery(_, RayAction::Initialize(Memory::Object(structure))) => _ = usages.mark_used(structure),
                _ => {}
            }
        });
        outcome.map(|()| usages)
    }

    fn mark_used(&mut self, object: ObjectId) -> &mut Usage {
        let usage = &mut self.by_object[object.index()];
        if !usage.used {
            usage.used = true;
            self.used.push(object);
        }
        usage
    }

    fn note_memory(&mut self, body: &Body, inst: &Inst) {
        let op = inst.op;
        self.writes_shared_memory |= op.has_effect() && !body.accesses_private(op);
        let Some(object) = op.object() else {
            return;
        };
        let usage = self.mark_used(object);
        usage.read |= !matches!(op, Op::StoreElement(_) | Op::Vector(Vector::Store(..)));
        usage.written |= op.has_effect();
        usage.atomic |= matches!(op, Op::AtomicElement(..));
        match body.as_constant(inst.args[0]) {
            Some(index) => usage.note_constant_index(index as u32),
            None => usage.has_variable_index = true,
        }
    }

    fn note_image(&mut self, body: &Body, op: ImageOp, inst: &Inst) -> Result<()> {
        let texture = body.handle_object(inst.args[0])?;
        let is_atomic = matches!(op.action, ImageAction::Update(_));
        self.writes_shared_memory |= op.action.writes();
        let usage = self.mark_used(texture);
        usage.read |= op.action == ImageAction::Read || is_atomic;
        usage.written |= op.action.writes();
        usage.atomic |= is_atomic;

        if op.action.takes_sampler() {
            let sampler = body.handle_object(inst.args[1])?;
            let usage = self.mark_used(sampler);
            usage.compares |= op.action.compares();
            if let ObjectKind::Texture { ty, .. } = body[texture].kind
                && op.texel.is_some()
            {
                usage.samples_integers |= ty.texel != NumericType::Float;
            }
        }
        Ok(())
    }
}

impl Body {
    /// The object of `handle`: the texture or sampler operand of an image operation, once pointers are resolved.
    pub fn handle_object(&self, handle: Value) -> Result<ObjectId> {
        let Op::Handle(object) = self[handle].op else {
            return Err(Cause::Internal(format!("`{}` is no handle", self.describe(handle))));
        };
        Ok(object)
    }
}
