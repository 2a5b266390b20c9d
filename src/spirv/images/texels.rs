//! Reads, writes and atomic updates of single texels.

use super::Access;
use crate::Feature;
use crate::error::Result;
use crate::ir::{Atomic, Dimension, Type};
use crate::spirv::Emitter;
use crate::spirv::memory_model::Direction;
use crate::spirv::synchronization::AtomicLocation;
use crate::spirv::writer::{Id, Ids, ImageOperandList};
use rspirv::spirv::{Capability, Decoration, ImageOperands, Op as Opcode, Scope};

impl Emitter<'_> {
    pub(super) fn emit_read(&mut self, access: &mut Access) -> Result<Id> {
        let shape = access.op.shape;
        let image = self.load_handle(&access.handle);
        let position = self.take_texel_position(access)?;
        let level_or_sample = access.take(1)[0];

        let mut optional = ImageOperandList::default();
        if shape.multisampled {
            optional.add(ImageOperands::SAMPLE, &[self.value(level_or_sample)?]);
        } else if shape.has_levels() && !access.texture.storage {
            optional.add(ImageOperands::LOD, &[self.value(level_or_sample)?]);
        }
        if access.texture.storage && !self.has_format(access) {
            self.w.require(Capability::StorageImageReadWithoutFormat, Feature::ReadWithoutFormat);
        }
        if access.texture.storage {
            self.add_texel_coherence(&mut optional, Direction::Read);
        }
        // With this feature, nothing has tested the position.
        if let Some(feature) = shape.robustness_feature()
            && self.program.options.target.features.contains(feature)
        {
            self.w.require_feature(feature);
        }
        let is_sampled_image = !access.texture.storage && shape.dimension != Dimension::Attachment;
        let opcode = if is_sampled_image { Opcode::ImageFetch } else { Opcode::ImageRead };
        Ok(self.w.image_instruction(opcode, access.result, &[image, position], &optional))
    }

    pub(super) fn emit_write(&mut self, access: &mut Access) -> Result<()> {
        let image = self.load_handle(&access.handle);
        let position = self.take_texel_position(access)?;
        if !self.has_format(access) {
            self.w.require(Capability::StorageImageWriteWithoutFormat, Feature::WriteWithoutFormat);
        }
        let components = self.take_texel_components(access)?;
        let component_type = self.w.numeric_type(access.texture.texel);
        let texel = self.w.vector(component_type, &components);
        let mut optional = ImageOperandList::default();
        self.add_texel_coherence(&mut optional, Direction::Write);
        self.w.image_write([image, position, texel], &optional);
        Ok(())
    }

    pub(super) fn emit_texel_atomic(&mut self, access: &mut Access, op: Atomic) -> Result<Option<Id>> {
        let position = self.take_texel_position(access)?;
        let sample = self.w.u32(0);
        let pointer = self.w.image_texel_pointer(access.result, access.handle.pointer, position, sample);
        if access.handle.non_uniform {
            self.w.decorate(pointer, Decoration::NonUniform);
        }
        let values = self.take_texel_components(access)?;
        self.emit_atomic(op, AtomicLocation { pointer, ty: access.result, scope: Scope::Device }, &values)
    }

    /// Only textures with atomic operations are declared with a format.
    fn has_format(&self, access: &Access) -> bool {
        self.program.usages[access.object].atomic
    }

    fn take_texel_position(&mut self, access: &mut Access) -> Result<Id> {
        let shape = access.op.shape;
        if shape.dimension == Dimension::Attachment {
            // The position is relative to the fragment's own, and must be a constant zero.
            access.take(shape.axes());
            let word = self.w.scalar_type(Type::I32);
            let zero = self.w.u32(0);
            let ty = self.w.vector_type(word, shape.axes());
            return Ok(self.w.constant_composite(ty, &[zero, zero]));
        }
        let has_layer = shape.arrayed && shape.dimension != Dimension::Cube;
        self.take_vector(access, shape.axes() + usize::from(has_layer))
    }

    /// The remaining operands, each as the image's own type, which may be signed.
    fn take_texel_components(&mut self, access: &mut Access) -> Result<Ids> {
        let given = self.w.scalar_type(access.texture.texel.ty());
        let declared = self.w.numeric_type(access.texture.texel);
        let mut components = self.values(access.take(access.operands.len()))?;
        for component in &mut components {
            *component = self.w.bitcast(*component, given, declared);
        }
        Ok(components)
    }
}
