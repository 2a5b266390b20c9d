//! Resolves the texture and the sampler of each image operation.

use super::targets::{Target, TargetSet};
use super::{Lowering, sole};
use crate::Feature;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Dimension, ImageAction, ImageOp, Inst, ObjectId, ObjectKind, Op, Type, Value, Values};

/// Appends an operation, given an object and a handle to one of its elements.
type Operate<'a> = &'a dyn Fn(&mut Builder, ObjectId, Value) -> Result<Values>;

/// What the choice of a handle must know of the operation.
#[derive(Clone, Copy)]
struct Usage<'a> {
    types: &'a [Type],
    has_derivatives: bool,
}

impl Usage<'_> {
    /// The results of `then` where `is_it` holds, and `otherwise` elsewhere.
    fn alternative(
        self,
        b: &mut Builder,
        is_it: Value,
        then: impl FnOnce(&mut Builder) -> Result<Values>,
        otherwise: &[Value],
    ) -> Result<Values> {
        // A branch could split a quad, which leaves its derivatives undefined. So every thread does every choice.
        if self.has_derivatives {
            return Ok(then(b)?.into_iter().zip(otherwise).map(|(x, &y)| b.select(is_it, x, y)).collect());
        }
        let mut outcome = Ok(());
        let run = |b: &mut Builder| then(b).map_err(|cause| outcome = Err(cause)).unwrap_or_default();
        let results = b.if_else(is_it, run, if self.types == [Type::Void] { &[] } else { otherwise });
        outcome.map(|()| if results.is_empty() { otherwise.into() } else { results })
    }
}

impl Lowering {
    /// The textures or samplers that `pointer` may be, of those that `fits`.
    fn handles(&self, b: &Builder, pointer: Value, fits: impl Fn(&ObjectKind) -> bool) -> Result<TargetSet> {
        let targets = self.targets.of(pointer);
        let choices: TargetSet =
            targets.iter().copied().filter(|&t| sole(&[t]).is_some_and(|id| fits(&b[id].kind))).collect();
        if targets.contains(&Target::Device) || choices.is_empty() && targets.contains(&Target::PerhapsDevice) {
            return Err(Cause::unsupported("textures or samplers inside argument buffers"));
        }
        if choices.is_empty() && targets.iter().any(|&target| target != Target::Null) {
            return Err(Cause::malformed("a texture or sampler is used against its declared type"));
        }
        Ok(choices)
    }

    /// The results of `operate` on whichever of `choices` `pointer` is.
    fn resolve(
        &self,
        b: &mut Builder,
        usage: Usage,
        pointer: Value,
        choices: &[Target],
        operate: Operate,
    ) -> Result<Values> {
        let within = |b: &mut Builder, object: Option<ObjectId>| {
            let object = object.ok_or_else(|| Cause::Internal("a handle has no object".into()))?;
            self.element(b, usage, pointer, object, operate)
        };
        if !usage.has_derivatives || choices.len() < 2 {
            return self.dispatch(b, pointer, choices, usage.types, &within);
        }
        let address = self.number(b, pointer, None);
        let (tag, first) = (b.lshr(address, ObjectId::OFFSET_BITS), within(b, sole(&choices[..1]))?);
        choices[1..].iter().filter_map(|&choice| sole(&[choice])).try_fold(first, |so_far, object| {
            let is_it = b.eq(tag, object.address() >> ObjectId::OFFSET_BITS);
            usage.alternative(b, is_it, |b| within(b, Some(object)), &so_far)
        })
    }

    /// The results of `operate` on the element of `object` that `pointer` is.
    fn element(
        &self,
        b: &mut Builder,
        usage: Usage,
        pointer: Value,
        object: ObjectId,
        operate: Operate,
    ) -> Result<Values> {
        let (count, indexing) = match b[object].kind {
            ObjectKind::Texture { count, ty, .. } if ty.shape.dimension == Dimension::Buffer => (count, None),
            ObjectKind::Texture { count, ty, .. } if ty.storage => (count, Some(Feature::StorageImageIndexing)),
            ObjectKind::Texture { count, .. } | ObjectKind::Sampler { count, .. } => {
                (count, Some(Feature::SampledImageIndexing))
            }
            _ => (1, None),
        };
        let at = |b: &mut Builder, index: Value| {
            let handle = b.append(Op::Handle(object), Type::I32, &[index]);
            operate(b, object, handle)
        };
        // The index may be that of another choice, and a device need not survive one that is out of range.
        let index = if count > 1 { self.number(b, pointer, Some(object)) } else { b.u32(0) };
        let index = b.umin(index, count - 1);
        if b.as_constant(index).is_some() || indexing.is_some_and(|feature| self.features.contains(feature)) {
            return at(b, index);
        }
        let zeros = usage.types.iter().map(|&ty| if ty == Type::Void { pointer } else { b.constant(ty, 0) }).collect();
        (0..count).try_fold(zeros, |so_far: Values, element| {
            let (is_it, element) = (b.eq(index, element), b.u32(element));
            usage.alternative(b, is_it, |b| at(b, element), &so_far)
        })
    }

    pub(super) fn image(&self, b: &mut Builder, op: ImageOp, inst: &Inst) -> Result<Value> {
        let fits = |kind: &ObjectKind| matches!(kind, ObjectKind::Texture { ty, .. } if op.suits(*ty));
        let textures = self.handles(b, inst.args[0], fits)?;
        let types = op.result_types(inst.ty);
        let apply = |b: &mut Builder, handles: &[Value]| {
            let result = b.append(inst.op, inst.ty, &[handles, &inst.args[handles.len()..]].concat());
            if inst.ty == Type::Tuple { b.extract_all(result, &types) } else { Values::from_slice(&[result]) }
        };
        let usage = Usage { types: &types, has_derivatives: op.action.has_derivatives() };
        let results = self.resolve(b, usage, inst.args[0], &textures, &|b, object, texture| {
            if op.action == ImageAction::IsStorage {
                let is_storage = matches!(b[object].kind, ObjectKind::Texture { ty, .. } if ty.storage);
                return Ok(Values::from_slice(&[b.bool(is_storage)]));
            }
            if !op.action.takes_sampler() {
                return Ok(apply(b, &[texture]));
            }
            let is_sampler = |kind: &ObjectKind| kind.is_handle() && !matches!(kind, ObjectKind::Texture { .. });
            let samplers = self.handles(b, inst.args[1], is_sampler)?;
            self.resolve(b, usage, inst.args[1], &samplers, &|b, object, sampler| {
                if op.action == ImageAction::TakesPixels {
                    let pixels =
                        matches!(b[object].kind, ObjectKind::ConstexprSampler(state) if state.pixel_coordinates);
                    return Ok(Values::from_slice(&[b.bool(pixels)]));
                }
                Ok(apply(b, &[texture, sampler]))
            })
        })?;
        Ok(if inst.ty == Type::Tuple { b.make_tuple(&results) } else { results[0] })
    }
}
