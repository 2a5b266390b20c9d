//! Textures and samplers as variables, and the operations on them.

use super::writer::{Id, V1_5};
use super::{Emitter, Ids};
use crate::Feature;
use crate::contract::{FIRST_CONSTEXPR_SAMPLER_BINDING, FIRST_INPUT_ATTACHMENT_BINDING};
use crate::error::{Cause, Result};
use crate::ir::{
    Dimension, ImageAction, ImageOp, Inst, Level, NumericType, ObjectId, ObjectKind, Op, TextureType, Type, Value,
};
use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, Op as Code, Scope, StorageClass};

/// The optional operands of an image instruction. They must be added in the order of their flags.
#[derive(Default)]
struct Extras {
    flags: u32,
    operands: Ids,
}

impl Extras {
    fn add(&mut self, flag: ImageOperands, operands: &[Id]) {
        self.flags |= flag.bits();
        self.operands.extend_from_slice(operands);
    }

    fn append_to(self, operands: &mut Ids) {
        operands.extend((self.flags != 0).then_some(self.flags).into_iter().chain(self.operands));
    }
}

/// One texture or sampler, before it is loaded.
struct Handle {
    pointer: Id,
    ty: Id,
    varies: bool,
}

impl Emitter<'_> {
    pub(super) fn handle_object(&self, handle: Value) -> ObjectId {
        match self.body[handle].op {
            Op::Handle(object) => object,
            _ => unreachable!("the pointer pass puts a handle right before each image operation"),
        }
    }

    fn image_type(&mut self, ty: TextureType, is_atomic: bool) -> Id {
        let (w, shape) = (&mut self.w, ty.shape);
        let (dimension, capabilities) = match shape.dimension {
            Dimension::One => (Dim::Dim1D, Some([Capability::Sampled1D, Capability::Image1D])),
            Dimension::Two => (Dim::Dim2D, None),
            Dimension::Three => (Dim::Dim3D, None),
            Dimension::Cube => {
                (Dim::DimCube, shape.arrayed.then_some([Capability::SampledCubeArray, Capability::ImageCubeArray]))
            }
            Dimension::Buffer => (Dim::DimBuffer, Some([Capability::SampledBuffer, Capability::ImageBuffer])),
            Dimension::Attachment => (Dim::DimSubpassData, Some([Capability::InputAttachment; 2])),
        };
        capabilities.into_iter().for_each(|pair| w.capability(pair[usize::from(ty.storage)]));
        if shape.arrayed && shape.dimension == Dimension::Cube {
            w.features.insert(Feature::CubeArray);
        }
        // Atomics need a declared format, and Metal allows them on no other.
        let format = match ty.texel {
            NumericType::Signed if is_atomic => ImageFormat::R32i,
            _ if is_atomic => ImageFormat::R32ui,
            _ => ImageFormat::Unknown,
        };
        let (texel, is_sampled) = (w.number_type(ty.texel), !ty.storage && shape.dimension != Dimension::Attachment);
        let operands = [
            texel,
            dimension as u32,
            0,
            shape.arrayed.into(),
            shape.multisampled.into(),
            2 - u32::from(is_sampled),
            format as u32,
        ];
        w.declared(Code::TypeImage, &operands)
    }

    fn handle(&mut self, handle: Value) -> Result<Handle> {
        let object = self.handle_object(handle);
        let usage = self.usages[object.index()];
        let (ty, binding, count, storage) = match self.body[object].kind {
            ObjectKind::Texture { binding, count, ty } => {
                (self.image_type(ty, usage.atomic), binding, count, ty.storage)
            }
            ObjectKind::Sampler { binding, count } => (self.w.declared(Code::TypeSampler, &[]), binding, count, false),
            _ => (self.w.declared(Code::TypeSampler, &[]), self.constexpr_binding(object)?, 1, false),
        };
        let variable = match self.arrays.get(&(object, Type::Void)) {
            Some(&variable) => variable,
            None => {
                let content = if count > 1 { self.w.array_type(ty, count) } else { ty };
                let variable = self.w.variable(StorageClass::UniformConstant, content, None);
                self.bind(variable, binding);
                if let Some(index) = binding.checked_sub(FIRST_INPUT_ATTACHMENT_BINDING) {
                    self.w.decorate(variable, Decoration::InputAttachmentIndex, &[index]);
                }
                if storage {
                    self.decorate_access(variable, usage);
                }
                if storage && !usage.read {
                    self.w.decorate(variable, Decoration::NonReadable, &[]);
                }
                *self.arrays.entry((object, Type::Void)).or_insert(variable)
            }
        };
        if count == 1 {
            return Ok(Handle { pointer: variable, ty, varies: false });
        }
        let index = self.body[handle].args[0];
        let known = self.body.as_constant(index);
        let index = known.map(|index| self.w.u32((index as u32).min(count - 1))).unwrap_or_else(|| self.id(index));
        let pointer = self.w.chain(StorageClass::UniformConstant, ty, &[variable, index]);
        if known.is_none() {
            self.w.capability(Capability::ShaderNonUniform);
            self.w.extension_before(V1_5, "SPV_EXT_descriptor_indexing");
            match storage {
                true => self.w.require(Capability::StorageImageArrayNonUniformIndexing, Feature::StorageImageIndexing),
                false => self.w.require(Capability::SampledImageArrayNonUniformIndexing, Feature::SampledImageIndexing),
            }
        }
        Ok(Handle { pointer: self.marked(pointer, known.is_none()), ty, varies: known.is_none() })
    }

    /// Numbers the `constexpr` samplers as they are first used.
    fn constexpr_binding(&mut self, object: ObjectId) -> Result<u32> {
        let room = FIRST_INPUT_ATTACHMENT_BINDING - FIRST_CONSTEXPR_SAMPLER_BINDING;
        let next = self.usages.iter().filter(|usage| usage.ordinal.is_some()).count() as u32;
        let ordinal = *self.usages[object.index()].ordinal.get_or_insert(next);
        let too_many = Cause::Limit { what: "the number of constexpr samplers", limit: room.into() };
        if ordinal < room { Ok(FIRST_CONSTEXPR_SAMPLER_BINDING + ordinal) } else { Err(too_many) }
    }

    fn marked(&mut self, id: Id, varies: bool) -> Id {
        if varies {
            self.w.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }

    fn loaded(&mut self, handle: &Handle) -> Id {
        let id = self.w.compute(Code::Load, handle.ty, &[handle.pointer]);
        self.marked(id, handle.varies)
    }

    /// The next `count` of `args`, as one vector.
    fn take_vector(&mut self, args: &mut &[Value], count: usize) -> Id {
        let parts = args.split_off(..count).unwrap_or_default();
        let (element, parts) = (self.w.ty(self.body[parts[0]].ty), self.ids(parts));
        self.w.vector(element, &parts)
    }

    fn take_offset(&mut self, args: &mut &[Value], count: usize, extras: &mut Extras, gathers: bool) -> Result<()> {
        let Some(known) = args[..count].iter().map(|&part| self.body.as_constant(part)).collect::<Option<Vec<_>>>()
        else {
            if !gathers {
                return Err(Cause::unsupported("a sampling offset that is not constant"));
            }
            self.w.require(Capability::ImageGatherExtended, Feature::GatherExtended);
            extras.add(ImageOperands::OFFSET, &[self.take_vector(args, count)]);
            return Ok(());
        };
        *args = &args[count..];
        let signed = self.w.number_type(NumericType::Signed);
        let mut operands = vec![self.w.vector_type(signed, count)];
        operands.extend(known.iter().map(|&bits| self.w.constant_of(Code::Constant, &[signed, bits as u32])));
        extras.add(
            ImageOperands::CONST_OFFSET,
            &[if count == 1 { operands[1] } else { self.w.constant_of(Code::ConstantComposite, &operands) }],
        );
        Ok(())
    }

    pub(super) fn image(&mut self, op: ImageOp, inst: &Inst) -> Result<Id> {
        let object = self.handle_object(inst.args[0]);
        let ObjectKind::Texture { ty: texture, .. } = self.body[object].kind else {
            return Err(Cause::Internal("a texture is none".into()));
        };
        let names_level = matches!(op.action, ImageAction::Size | ImageAction::Read) && op.shape.has_levels();
        let is_base_level =
            !names_level || inst.args.last().is_some_and(|&level| self.body.as_constant(level) == Some(0));
        if texture.storage && (!is_base_level || op.action == ImageAction::LevelCount || op.shape.multisampled) {
            return Err(Cause::unsupported("mip levels or samples of a writable texture"));
        }
        let handle = self.handle(inst.args[0])?;
        let members = op.result_types(inst.ty);
        let member = self.w.ty(members[0]);
        let ty = self.w.vector_type(member, members.len());
        // Texels come as the image's own type, which may be signed.
        let texel =
            if op.texel.is_some() && inst.ty != Type::Void { self.w.number_type(texture.texel) } else { member };
        let held = self.w.vector_type(texel, members.len());

        let (code, operands) = if op.action.takes_sampler() {
            self.sampling(op, &handle, &inst.args[1..])?
        } else if let ImageAction::Update(atomic) = op.action {
            let mut args = &inst.args[1..];
            let (position, sample) = (self.take_position(op, &mut args), self.w.u32(0));
            let pointer = self.w.pointer_type(StorageClass::Image, texel);
            let pointer = self.w.compute(Code::ImageTexelPointer, pointer, &[handle.pointer, position, sample]);
            let values: Ids = self.ids(args).into_iter().map(|value| self.retyped(value, texel, member)).collect();
            let (pointer, scope) = (self.marked(pointer, handle.varies), Scope::Device);
            let old = self.atomic(atomic, texel, pointer, scope, &values)?;
            return Ok(self.retyped(old, member, texel));
        } else {
            self.direct_access(op, texture, self.usages[object.index()].atomic, &handle, &inst.args[1..])
        };
        if inst.ty == Type::Void {
            self.w.code.put(code, &operands);
            return Ok(0);
        }
        let result = self.w.compute(code, held, &operands);
        Ok(self.retyped(result, ty, held))
    }

    fn take_position(&mut self, op: ImageOp, args: &mut &[Value]) -> Id {
        let has_layer = op.shape.arrayed && op.shape.dimension != Dimension::Cube;
        if op.shape.dimension == Dimension::Attachment {
            let (word, zero) = (self.w.ty(Type::I32), self.w.u32(0));
            let pair = self.w.vector_type(word, 2);
            return self.w.constant_of(Code::ConstantComposite, &[pair, zero, zero]);
        }
        self.take_vector(args, op.shape.axes() + usize::from(has_layer))
    }

    /// The instruction and the operands of an action that needs no sampler.
    fn direct_access(
        &mut self,
        op: ImageOp,
        texture: TextureType,
        has_format: bool,
        handle: &Handle,
        mut args: &[Value],
    ) -> (Code, Ids) {
        let (mut operands, mut extras) = (Ids::from_slice(&[self.loaded(handle)]), Extras::default());
        let takes_level = op.shape.has_levels() && !texture.storage;
        if matches!(op.action, ImageAction::Read | ImageAction::Write) {
            operands.push(self.take_position(op, &mut args));
        } else {
            self.w.capability(Capability::ImageQuery);
        }
        let code = match op.action {
            ImageAction::Write => {
                if !has_format {
                    self.w.require(Capability::StorageImageWriteWithoutFormat, Feature::WriteWithoutFormat);
                }
                let (given, held) = (self.w.ty(texture.texel.ty()), self.w.number_type(texture.texel));
                let parts: Ids = self.ids(args).into_iter().map(|part| self.retyped(part, held, given)).collect();
                operands.push(self.w.vector(held, &parts));
                Code::ImageWrite
            }
            ImageAction::Read if op.shape.dimension == Dimension::Attachment => {
                if let Some(&sample) = args.last().filter(|_| op.shape.multisampled) {
                    extras.add(ImageOperands::SAMPLE, &[self.id(sample)]);
                }
                Code::ImageRead
            }
            ImageAction::Read if texture.storage => {
                if !has_format {
                    self.w.require(Capability::StorageImageReadWithoutFormat, Feature::ReadWithoutFormat);
                }
                Code::ImageRead
            }
            ImageAction::Read => {
                if takes_level || op.shape.multisampled {
                    extras
                        .add(if takes_level { ImageOperands::LOD } else { ImageOperands::SAMPLE }, &[self.id(args[0])]);
                }
                Code::ImageFetch
            }
            ImageAction::Size if takes_level => {
                operands.push(self.id(args[0]));
                Code::ImageQuerySizeLod
            }
            ImageAction::Size => Code::ImageQuerySize,
            ImageAction::LevelCount => Code::ImageQueryLevels,
            _ => Code::ImageQuerySamples,
        };
        extras.append_to(&mut operands);
        (code, operands)
    }

    /// The instruction and the operands of an action whose `args` start with a sampler.
    fn sampling(&mut self, op: ImageOp, texture: &Handle, args: &[Value]) -> Result<(Code, Ids)> {
        let (sampler, mut args, axes) = (self.handle(args[0])?, &args[1..], op.shape.axes());
        let (pair, ty) =
            ([self.loaded(texture), self.loaded(&sampler)], self.w.declared(Code::TypeSampledImage, &[texture.ty]));
        let combined = self.w.compute(Code::SampledImage, ty, &pair);
        let has_layer = op.shape.arrayed && op.action != ImageAction::ChosenLevel;
        let position = self.take_vector(&mut args, axes + usize::from(has_layer));
        let mut operands = Ids::from_slice(&[self.marked(combined, texture.varies || sampler.varies), position]);
        let mut extras = Extras::default();
        let code = match op.action {
            ImageAction::Sample { compare, level, offset, clamp } => {
                operands.extend(compare.then(|| self.take_vector(&mut args, 1)));
                match level {
                    Level::Implicit => {}
                    Level::Bias => extras.add(ImageOperands::BIAS, &[self.take_vector(&mut args, 1)]),
                    Level::Explicit => extras.add(ImageOperands::LOD, &[self.take_vector(&mut args, 1)]),
                    Level::Gradients => {
                        extras.add(ImageOperands::GRAD, &[(); 2].map(|()| self.take_vector(&mut args, axes)))
                    }
                }
                if offset {
                    self.take_offset(&mut args, axes, &mut extras, false)?;
                }
                if clamp {
                    self.w.require(Capability::MinLod, Feature::MinLod);
                    extras.add(ImageOperands::MIN_LOD, &[self.take_vector(&mut args, 1)]);
                }
                match (compare, matches!(level, Level::Implicit | Level::Bias)) {
                    (false, true) => Code::ImageSampleImplicitLod,
                    (false, false) => Code::ImageSampleExplicitLod,
                    (true, true) => Code::ImageSampleDrefImplicitLod,
                    (true, false) => Code::ImageSampleDrefExplicitLod,
                }
            }
            ImageAction::Gather { compare, offset } => {
                operands.push(self.take_vector(&mut args, 1));
                if offset {
                    self.take_offset(&mut args, axes, &mut extras, true)?;
                }
                if compare { Code::ImageDrefGather } else { Code::ImageGather }
            }
            _ => {
                self.w.capability(Capability::ImageQuery);
                Code::ImageQueryLod
            }
        };
        extras.append_to(&mut operands);
        Ok((code, operands))
    }
}
