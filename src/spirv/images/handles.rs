//! The variables of textures and samplers, and the choice of one element of an array of them.

use crate::error::{Cause, Result};
use crate::ir::{Dimension, HandleSlot, NumericType, ObjectKind, TextureType, Type, Value};
use crate::places::Placement;
use crate::spirv::Emitter;
use crate::spirv::writer::{Id, ImageType, TypeId, Version};
use crate::{Descriptor, Feature};
use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, Op as Opcode, StorageClass};

/// One texture or sampler, before it is loaded.
pub struct Handle {
    pub pointer: Id,
    pub ty: TypeId,
    /// Whether invocations may differ in which one it is.
    pub non_uniform: bool,
}

impl Emitter<'_> {
    /// The texture or sampler that `handle`, an `Op::Handle`, stands for.
    pub(super) fn handle(&mut self, handle: Value) -> Result<Handle> {
        let object = self.body.handle_object(handle)?;
        let kind = &self.body[object].kind;
        let ty = match *kind {
            ObjectKind::Texture { ty, .. } => self.image_type(ty, self.program.usages[object].atomic),
            ObjectKind::Sampler { .. } | ObjectKind::ConstexprSampler(_) => self.w.sampler_type(),
            _ => return Err(Cause::Internal("memory is used as a texture or sampler".into())),
        };
        let placement = self.program.places.of(object)?;
        let variable = self.handle_variable(placement, ty);
        let first = placement.first_element();
        let is_unbounded = kind.resource_array().is_some();
        let last = if is_unbounded { u32::MAX } else { first + placement.resource.count - 1 };
        if last == 0 {
            return Ok(Handle { pointer: variable, ty, non_uniform: false });
        }

        let index = self.body[handle].args[0];
        if let Some(known) = self.body.as_constant(index) {
            let element = self.w.u32(first.saturating_add(known as u32).min(last));
            let pointer = self.w.access_chain(StorageClass::UniformConstant, ty, variable, &[element]);
            return Ok(Handle { pointer, ty, non_uniform: false });
        }
        let mut index = self.value(index)?;
        if first > 0 {
            let word = self.w.scalar_type(Type::I32);
            let first = self.w.u32(first);
            index = self.w.compute(Opcode::IAdd, word, &[index, first]);
        }
        let pointer = self.w.access_chain(StorageClass::UniformConstant, ty, variable, &[index]);
        self.require_non_uniform_indexing(placement.resource.descriptor.to_default());
        self.w.decorate(pointer, Decoration::NonUniform);
        Ok(Handle { pointer, ty, non_uniform: true })
    }

    pub(super) fn load_handle(&mut self, handle: &Handle) -> Id {
        let id = self.w.load(handle.ty, handle.pointer);
        if handle.non_uniform {
            self.w.decorate(id, Decoration::NonUniform);
        }
        id
    }

    fn require_non_uniform_indexing(&mut self, descriptor: Descriptor) {
        self.w.capability(Capability::ShaderNonUniform);
        self.w.extension_before(Version::V1_5, "SPV_EXT_descriptor_indexing");
        let (capability, feature) = match descriptor {
            Descriptor::StorageImage => {
                (Capability::StorageImageArrayNonUniformIndexing, Feature::StorageImageIndexing)
            }
            Descriptor::UniformTexelBuffer => {
                (Capability::UniformTexelBufferArrayNonUniformIndexing, Feature::UniformTexelBufferIndexing)
            }
            Descriptor::StorageTexelBuffer => {
                (Capability::StorageTexelBufferArrayNonUniformIndexing, Feature::StorageTexelBufferIndexing)
            }
            _ => (Capability::SampledImageArrayNonUniformIndexing, Feature::SampledImageIndexing),
        };
        self.w.require(capability, feature);
    }

    /// The variable of a texture or a sampler, each of whose descriptors is an `element`.
    fn handle_variable(&mut self, placement: &Placement, element: TypeId) -> Id {
        let object = placement.resource.object;
        if let Some(&variable) = self.handles.get(&object) {
            return variable;
        }
        let kind = &self.body[object].kind;
        let content = self.descriptor_array_type(element, placement);
        let variable = self.w.variable(StorageClass::UniformConstant, content, None);
        self.decorate_place(variable, placement);
        if let &ObjectKind::Texture { slot: HandleSlot::Argument(index), ty, .. } = kind
            && ty.shape.dimension == Dimension::Attachment
        {
            self.w.decorate_with(variable, Decoration::InputAttachmentIndex, index);
        }
        if kind.is_storage_texture() {
            self.decorate_access(variable, object);
            if !self.program.usages[object].read {
                self.w.decorate(variable, Decoration::NonReadable);
            }
        }
        self.handles.insert(object, variable);
        variable
    }

    fn image_type(&mut self, texture: TextureType, is_atomic: bool) -> TypeId {
        let shape = texture.shape;
        self.require_shape(texture);
        let dimension = match shape.dimension {
            Dimension::One => Dim::Dim1D,
            Dimension::Two => Dim::Dim2D,
            Dimension::Three => Dim::Dim3D,
            Dimension::Cube => Dim::DimCube,
            Dimension::Buffer => Dim::DimBuffer,
            Dimension::Attachment => Dim::DimSubpassData,
        };
        // Atomics need a declared format, and Metal allows them on no other.
        let format = match (is_atomic, texture.texel) {
            (false, _) => ImageFormat::Unknown,
            (true, NumericType::Signed) => ImageFormat::R32i,
            (true, _) => ImageFormat::R32ui,
        };
        let texel = self.w.numeric_type(texture.texel);
        let sampled = !texture.storage && shape.dimension != Dimension::Attachment;
        let image =
            ImageType { texel, dimension, arrayed: shape.arrayed, multisampled: shape.multisampled, sampled, format };
        self.w.image_type(image)
    }

    fn require_shape(&mut self, texture: TextureType) {
        match (texture.shape.dimension, texture.storage) {
            (Dimension::One, false) => self.w.capability(Capability::Sampled1D),
            (Dimension::One, true) => self.w.capability(Capability::Image1D),
            (Dimension::Buffer, false) => self.w.capability(Capability::SampledBuffer),
            (Dimension::Buffer, true) => self.w.capability(Capability::ImageBuffer),
            (Dimension::Cube, false) if texture.shape.arrayed => {
                self.w.require(Capability::SampledCubeArray, Feature::CubeArray);
            }
            (Dimension::Cube, true) if texture.shape.arrayed => {
                self.w.require(Capability::ImageCubeArray, Feature::CubeArray);
            }
            (Dimension::Attachment, _) => self.w.capability(Capability::InputAttachment),
            (Dimension::Two | Dimension::Three | Dimension::Cube, _) => {}
        }
    }
}
