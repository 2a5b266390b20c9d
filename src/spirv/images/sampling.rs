//! Operations that go through a sampler.

use super::Access;
use crate::Feature;
use crate::error::Result;
use crate::ir::{ImageAction, Level, NumericType};
use crate::spirv::Emitter;
use crate::spirv::writer::{Id, Ids, ImageOperandList};
use rspirv::spirv::{Capability, Decoration, ImageOperands, Op as Opcode};
use smallvec::smallvec;

/// Which operands an [`ImageAction::Sample`] has.
pub struct SampleForm {
    pub compare: bool,
    pub level: Level,
    pub offset: bool,
    pub clamp: bool,
}

/// Which operands an [`ImageAction::Gather`] has.
pub struct GatherForm {
    pub compare: bool,
    pub offset: bool,
}

impl Emitter<'_> {
    pub(super) fn emit_sample(&mut self, access: &mut Access, form: SampleForm) -> Result<Id> {
        let axes = access.op.shape.axes();
        let mut required = self.take_sampled_image_and_position(access)?;
        if form.compare {
            required.push(self.take_scalar(access)?);
        }

        let mut optional = ImageOperandList::default();
        match form.level {
            Level::Implicit => {}
            Level::Bias => optional.add(ImageOperands::BIAS, &[self.take_scalar(access)?]),
            Level::Explicit => optional.add(ImageOperands::LOD, &[self.take_scalar(access)?]),
            Level::Gradients => {
                let along_x = self.take_vector(access, axes)?;
                let along_y = self.take_vector(access, axes)?;
                optional.add(ImageOperands::GRAD, &[along_x, along_y]);
            }
        }
        if form.offset {
            self.take_offset(access, &mut optional)?;
        }
        if form.clamp {
            self.w.require(Capability::MinLod, Feature::MinLod);
            optional.add(ImageOperands::MIN_LOD, &[self.take_scalar(access)?]);
        }

        let opcode = match (form.level, form.compare) {
            (Level::Implicit | Level::Bias, false) => Opcode::ImageSampleImplicitLod,
            (Level::Implicit | Level::Bias, true) => Opcode::ImageSampleDrefImplicitLod,
            (Level::Explicit | Level::Gradients, false) => Opcode::ImageSampleExplicitLod,
            (Level::Explicit | Level::Gradients, true) => Opcode::ImageSampleDrefExplicitLod,
        };
        Ok(self.w.image_instruction(opcode, access.result, &required, &optional))
    }

    pub(super) fn emit_gather(&mut self, access: &mut Access, form: GatherForm) -> Result<Id> {
        let mut required = self.take_sampled_image_and_position(access)?;
        let component_or_reference = self.take_scalar(access)?;
        required.push(component_or_reference);

        let mut optional = ImageOperandList::default();
        if form.offset {
            self.take_offset(access, &mut optional)?;
        }
        let opcode = if form.compare { Opcode::ImageDrefGather } else { Opcode::ImageGather };
        Ok(self.w.image_instruction(opcode, access.result, &required, &optional))
    }

    pub(super) fn emit_level_query(&mut self, access: &mut Access) -> Result<Id> {
        let required = self.take_sampled_image_and_position(access)?;
        self.w.capability(Capability::ImageQuery);
        Ok(self.w.image_instruction(Opcode::ImageQueryLod, access.result, &required, &ImageOperandList::default()))
    }

    /// The two operands that every sampling instruction starts with.
    fn take_sampled_image_and_position(&mut self, access: &mut Access) -> Result<Ids> {
        let sampler_handle = self.handle(access.take(1)[0])?;
        let image = self.load_handle(&access.handle);
        let sampler = self.load_handle(&sampler_handle);
        let ty = self.w.sampled_image_type(access.handle.ty);
        let sampled_image = self.w.compute(Opcode::SampledImage, ty, &[image, sampler]);
        if access.handle.non_uniform || sampler_handle.non_uniform {
            self.w.decorate(sampled_image, Decoration::NonUniform);
        }

        let shape = access.op.shape;
        let has_layer = shape.arrayed && access.op.action != ImageAction::ChosenLevel;
        let position = self.take_vector(access, shape.axes() + usize::from(has_layer))?;
        Ok(smallvec![sampled_image, position])
    }

    fn take_offset(&mut self, access: &mut Access, optional: &mut ImageOperandList) -> Result<()> {
        if let Some(offset) = self.take_constant_offset(access) {
            optional.add(ImageOperands::CONST_OFFSET, &[offset]);
            return Ok(());
        }
        self.w.require(Capability::ImageGatherExtended, Feature::GatherExtended);
        if matches!(access.op.action, ImageAction::Sample { .. }) {
            self.w.require_feature(Feature::Maintenance8);
        }
        let offset = self.take_vector(access, access.op.shape.axes())?;
        optional.add(ImageOperands::OFFSET, &[offset]);
        Ok(())
    }

    /// Takes the offset in texels, but only if it is constant.
    fn take_constant_offset(&mut self, access: &mut Access) -> Option<Id> {
        let axes = access.op.shape.axes();
        let mut offsets = Vec::with_capacity(axes);
        for &offset in &access.operands[..axes] {
            offsets.push(self.body.as_constant(offset)? as i32);
        }
        access.take(axes);

        let signed = self.w.numeric_type(NumericType::Signed);
        let ty = self.w.vector_type(signed, axes);
        let parts: Ids = offsets.into_iter().map(|offset| self.w.i32(offset)).collect();
        if let [only] = parts[..] {
            return Some(only);
        }
        Some(self.w.constant_composite(ty, &parts))
    }
}
