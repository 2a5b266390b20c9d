//! Resolves the texture and the sampler of each image operation.
//!
//! On import they are pointers, which can be selected and indexed like any other. Here the operation is repeated for
//! each object that such a pointer may be, and takes an [`Op::Handle`] of that object instead. Where the device cannot
//! index an array of them with a variable, or where its elements need different code, it is also repeated for each
//! element. For a texture that is declared nil it is left out, and gives zeros.
//!
//! A pointer that is no object's has come from an argument buffer. Its bits are then an index into one of the
//! application's arrays, and the operation gives zeros if that is nil or past the end.

use super::dispatch::{Candidates, is_tag_of, zeros};
use super::lowering::{Form, Lowering};
use super::points_to::Pointee;
use crate::Feature;
use crate::error::{Cause, Result};
use crate::ir::{
    Body, Builder, Cast, Dimension, HandleSlot, ImageAction, ImageOp, Inst, Memory, ObjectId, ObjectKind, Op, Type,
    Value, Values,
};
use crate::layout::ResourceArray;
use smallvec::{SmallVec, smallvec};

type Objects = SmallVec<[ObjectId; 2]>;

/// What the pointer to a texture or a sampler may be.
struct Choices {
    objects: Objects,
    /// The view of the array that it indexes, if it may have come from an argument buffer.
    array: Option<ObjectId>,
}

impl Choices {
    /// Whether they are storage images, if there are any and all agree.
    fn common_storage(&self, body: &Body) -> Option<bool> {
        let mut kinds = self.array.iter().chain(&self.objects).map(|&object| body[object].kind.is_storage_texture());
        let first = kinds.next()?;
        kinds.all(|other| other == first).then_some(first)
    }
}

/// One texture or sampler.
#[derive(Clone, Copy)]
struct Handle {
    /// The array that it is an element of.
    object: ObjectId,
    value: Value,
}

/// Appends the rest of an operation once one of its handles is chosen, and gives its results.
type Continuation<'a> = &'a dyn Fn(&mut Builder, Handle) -> Result<Values>;

impl Lowering {
    /// Appends the image operation `inst` with its handles resolved, and gives its result if it has one.
    pub(super) fn image(&self, b: &mut Builder, op: ImageOp, inst: &Inst) -> Result<Option<Value>> {
        let types = if inst.ty == Type::Void { SmallVec::new() } else { op.result_types(inst.ty) };
        let results = Resolver { lowering: self, op, inst, types: &types }.resolve_texture(b)?;
        Ok(if inst.ty == Type::Tuple { Some(b.make_tuple(&results)) } else { results.first().copied() })
    }
}

/// Resolves the handles of one image operation. Each method gives the operation's results.
struct Resolver<'a> {
    lowering: &'a Lowering,
    op: ImageOp,
    inst: &'a Inst,
    /// The type of each result. A tuple counts as its members, so that they can be selected.
    types: &'a [Type],
}

impl Resolver<'_> {
    fn resolve_texture(&self, b: &mut Builder) -> Result<Values> {
        let pointer = self.inst.args[0];
        let fits = |kind: &ObjectKind| matches!(kind, ObjectKind::Texture { ty, .. } if self.op.suits(*ty));
        let objects = self.objects(b, pointer, fits);
        let is_declared = b.argument_buffers.texture_types.iter().any(|&ty| self.op.suits(ty));
        let mut textures = Choices { objects, array: None };
        if self.may_be_index(pointer, &textures.objects, is_declared) {
            if self.op.action == ImageAction::IsBound {
                return self.is_bound_or_index(b, pointer, &textures.objects);
            }
            textures.array = Some(self.texture_array(b)?);
        }
        // A constant removes the code for the other kind, which none of the choices would suit.
        if self.op.action == ImageAction::IsStorage
            && let Some(is_storage) = textures.common_storage(b)
        {
            return Ok(smallvec![b.bool(is_storage)]);
        }
        self.choose(b, pointer, &textures, &|b, texture| match self.op.action {
            ImageAction::IsStorage => {
                let is_storage = b[texture.object].kind.is_storage_texture();
                Ok(smallvec![b.bool(is_storage)])
            }
            ImageAction::IsBound => Ok(smallvec![self.has_descriptor(b, texture)]),
            action if action.takes_sampler() => self.resolve_sampler(b, texture),
            _ => Ok(self.append_with(b, &[texture.value])),
        })
    }

    /// An index is nil only if it is 0, which the caller tests for. So that test needs no array.
    fn is_bound_or_index(&self, b: &mut Builder, pointer: Value, objects: &[ObjectId]) -> Result<Values> {
        let is_index = self.is_index(b, pointer, objects);
        let is_bound = self.choose_object(b, pointer, objects, &|b, it| Ok(smallvec![self.has_descriptor(b, it)]))?;
        Ok(smallvec![b.or(is_index, is_bound[0])])
    }

    fn texture_array(&self, b: &mut Builder) -> Result<ObjectId> {
        let Some(ty) = self.op.declared else {
            return Err(Cause::unsupported("a texture from an argument buffer whose type is not known"));
        };
        if !self.op.suits(ty) {
            return Err(misused_handle());
        }
        let is_atomic = matches!(self.op.action, ImageAction::Update(_));
        let slot = if is_atomic { HandleSlot::AtomicArray } else { HandleSlot::Array };
        let array = ResourceArray::of_textures(ty.descriptor());
        let count = b.argument_buffers.length_of(array).unwrap_or(0);
        Ok(b.array_view(array, ObjectKind::Texture { slot, count, ty }))
    }

    /// Whether `texture` is no null descriptor, which is the only texture whose width is zero.
    fn has_descriptor(&self, b: &mut Builder, texture: Handle) -> Value {
        if !self.lowering.features.contains(Feature::NullDescriptor) {
            return b.bool(true);
        }
        let base_level = b.u32(0);
        let width = b.image_size(self.op.shape, texture.value, base_level)[0];
        b.ne(width, 0)
    }

    fn resolve_sampler(&self, b: &mut Builder, texture: Handle) -> Result<Values> {
        let pointer = self.inst.args[1];
        let fits = |kind: &ObjectKind| matches!(kind, ObjectKind::Sampler { .. } | ObjectKind::ConstexprSampler(_));
        let objects = self.objects(b, pointer, fits);
        let mut samplers = Choices { objects, array: None };
        if self.may_be_index(pointer, &samplers.objects, b.argument_buffers.has_samplers) {
            samplers.array = Some(self.sampler_array(b, pointer)?);
        }
        self.choose(b, pointer, &samplers, &|b, sampler| Ok(self.append_with(b, &[texture.value, sampler.value])))
    }

    fn sampler_array(&self, b: &mut Builder, pointer: Value) -> Result<ObjectId> {
        // In old code the number would be the state of a `constexpr` sampler.
        if !b.argument_buffers.has_samplers && !self.is_loaded_from_buffer(b, pointer) {
            return Err(Cause::unsupported("a sampler that is made from a computed number"));
        }
        let count = b.argument_buffers.length_of(ResourceArray::Samplers).unwrap_or(0);
        Ok(b.array_view(ResourceArray::Samplers, ObjectKind::Sampler { slot: HandleSlot::Array, count }))
    }

    fn is_loaded_from_buffer(&self, body: &Body, mut value: Value) -> bool {
        while matches!(body[value].op, Op::InSpace(_) | Op::Cast(Cast::Bits)) {
            value = body[value].args[0];
        }
        let is_external = |pointer| self.lowering.points_to.of(pointer).iter().any(|it| it.is_external(body));
        matches!(body[value].op, Op::Load { .. }) && is_external(body[value].args[0])
    }

    /// Appends the operation, with `handles` in place of its first operands.
    fn append_with(&self, b: &mut Builder, handles: &[Value]) -> Values {
        let mut args = self.inst.args.clone();
        args[..handles.len()].copy_from_slice(handles);
        b.image(self.op, self.inst.ty, &args)
    }

    /// The objects that `pointer` may be, of those whose kind `fits`.
    fn objects(&self, body: &Body, pointer: Value, fits: impl Fn(&ObjectKind) -> bool) -> Objects {
        let objects = self.lowering.points_to.of(pointer).iter().filter_map(|pointee| pointee.object());
        objects.filter(|&object| fits(&body[object].kind)).collect()
    }

    /// Whether `pointer` may have come from an argument buffer. A copy in the thread's own memory hides that, so it is
    /// assumed if there are no other `objects`, or if such a resource `is_declared` in one.
    fn may_be_index(&self, pointer: Value, objects: &[ObjectId], is_declared: bool) -> bool {
        let pointees = self.lowering.points_to.of(pointer);
        let may_be_copy = pointees.contains(&Pointee::PerhapsDevice) && (objects.is_empty() || is_declared);
        may_be_copy || pointees.contains(&Pointee::Device)
    }

    /// Whether `pointer` is none of `objects`.
    fn is_index(&self, b: &mut Builder, pointer: Value, objects: &[ObjectId]) -> Value {
        let tag = self.lowering.tag(b, pointer);
        let mut is_object = b.bool(false);
        for &object in objects {
            let is_this = is_tag_of(b, tag, object);
            is_object = b.or(is_object, is_this);
        }
        b.not(is_object)
    }

    /// Goes on with whichever of its `choices` `pointer` is.
    fn choose(&self, b: &mut Builder, pointer: Value, choices: &Choices, then: Continuation) -> Result<Values> {
        let Choices { objects, array } = choices;
        let Some(view) = *array else {
            let is_null = self.lowering.points_to.of(pointer).iter().all(|&pointee| pointee == Pointee::Null);
            if objects.is_empty() && !is_null {
                return Err(misused_handle());
            }
            return self.choose_object(b, pointer, objects, then);
        };
        let indexed = self.choose_from_array(b, pointer, view, then)?;
        if objects.is_empty() {
            return Ok(indexed);
        }
        let is_index = self.is_index(b, pointer, objects);
        let is_object = b.not(is_index);
        self.replace_if(b, is_object, &indexed, |b| self.choose_object(b, pointer, objects, then))
    }

    /// Goes on with the element of the array `view` that `pointer` is the index of, if there is one.
    fn choose_from_array(&self, b: &mut Builder, pointer: Value, view: ObjectId, then: Continuation) -> Result<Values> {
        let array = b[view].kind.resource_array().ok_or_else(misused_handle)?;
        let id = self.lowering.integer(b, pointer, Form::Address);
        let exists = b.is_in_array(array, id);
        let nothing = zeros(b, self.types);
        // No descriptor could stand in for a missing one, so this takes a branch even where it may split a quad.
        branch(b, exists, &nothing, |b| {
            let index = b.resize_unsigned(id, Type::I32);
            let value = b.append(Op::Handle(view), Type::I32, &[index]);
            then(b, Handle { object: view, value })
        })
    }

    /// Goes on with whichever of `objects` `pointer` points into.
    fn choose_object(
        &self,
        b: &mut Builder,
        pointer: Value,
        objects: &[ObjectId],
        then: Continuation,
    ) -> Result<Values> {
        if objects.len() > 1 && self.op.action.has_derivatives() {
            let tag = self.lowering.tag(b, pointer);
            let mut results = self.choose_element(b, pointer, objects[0], then)?;
            for &object in &objects[1..] {
                let is_chosen = is_tag_of(b, tag, object);
                results = self.replace_if(b, is_chosen, &results, |b| self.choose_element(b, pointer, object, then))?;
            }
            return Ok(results);
        }
        let candidates: Candidates = objects.iter().copied().map(Memory::Object).collect();
        self.lowering.dispatch(b, pointer, &candidates, self.types, &|b, memory| match memory {
            Memory::Object(object) => self.choose_element(b, pointer, object, then),
            Memory::DeviceAddress | Memory::ConstantAddress => Err(Cause::Internal("a handle has no object".into())),
        })
    }

    /// Goes on with the element of `object` that `pointer` points at.
    fn choose_element(&self, b: &mut Builder, pointer: Value, object: ObjectId, then: Continuation) -> Result<Values> {
        let with_element = |b: &mut Builder, index: Value| {
            if b.stated(object, index).is_nil {
                return Ok(zeros(b, self.types));
            }
            let value = b.append(Op::Handle(object), Type::I32, &[index]);
            then(b, Handle { object, value })
        };
        let count = b[object].kind.descriptor_count();
        let index = if count > 1 { self.lowering.integer(b, pointer, Form::Offset(object)) } else { b.u32(0) };
        // The index may be meant for another object, and a device need not survive one that is out of range.
        let index = b.umin(index, count - 1);
        let can_index = indexing_feature(&b[object].kind).is_some_and(|it| self.lowering.features.contains(it));
        if can_index && b[object].has_like_elements() || b.as_constant(index).is_some() {
            return with_element(b, index);
        }

        let mut results = zeros(b, self.types);
        for element in 0..count {
            let is_chosen = b.eq(index, element);
            let element = b.u32(element);
            results = self.replace_if(b, is_chosen, &results, |b| with_element(b, element))?;
        }
        Ok(results)
    }

    /// The results of `compute` where `condition` holds, and `old` elsewhere.
    fn replace_if(
        &self,
        b: &mut Builder,
        condition: Value,
        old: &[Value],
        compute: impl FnOnce(&mut Builder) -> Result<Values>,
    ) -> Result<Values> {
        // A branch could split a quad, which leaves its derivatives undefined. So every thread computes every choice.
        if self.op.action.has_derivatives() {
            let new = compute(b)?;
            return Ok(new.iter().zip(old).map(|(&new, &old)| b.select(condition, new, old)).collect());
        }
        branch(b, condition, old, compute)
    }
}

/// The results of `compute`, which runs only where `condition` holds, and `old` elsewhere.
fn branch(
    b: &mut Builder,
    condition: Value,
    old: &[Value],
    compute: impl FnOnce(&mut Builder) -> Result<Values>,
) -> Result<Values> {
    let mut outcome = Ok(());
    let then = |b: &mut Builder| match compute(b) {
        Ok(new) => new,
        Err(cause) => {
            outcome = Err(cause);
            Values::new()
        }
    };
    let results = b.if_else(condition, then, old);
    outcome?;
    Ok(results)
}

fn misused_handle() -> Cause {
    Cause::malformed("a texture or sampler is used against its declared type")
}

/// The feature that lets each thread index an array of this `kind` as it likes, if there is one.
fn indexing_feature(kind: &ObjectKind) -> Option<Feature> {
    match kind {
        ObjectKind::Texture { ty, .. } if ty.shape.dimension == Dimension::Buffer => None,
        ObjectKind::Texture { ty, .. } if ty.storage => Some(Feature::StorageImageIndexing),
        ObjectKind::Texture { .. } | ObjectKind::Sampler { .. } => Some(Feature::SampledImageIndexing),
        _ => None,
    }
}
