//! Vertex attributes, and the colours of framebuffer fetch.

use super::ports::LOCATION_COUNT;
use super::{OnPort, Wrapper};
use crate::Attribute;
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::contract::COLOR_COUNT;
use crate::error::Result;
use crate::ir::{Builtin, Dimension, ImageAction, ImageOp, ObjectKind, Op, Shape, TextureType, Type, Values};

impl Wrapper<'_, '_> {
    /// `[[attribute(n)]]`
    pub(super) fn attribute(&mut self, slot: &Slot, ty: LlvmType) -> Result<Values> {
        let location = self.number(slot, "air.location_index", 0)?;
        let port = self.located_port(slot, ty, location, LOCATION_COUNT)?;
        let attribute = Attribute { location, name: slot.name().into(), type_name: slot.type_name().into() };
        self.interface.attributes.push(OnPort { port: self.importer.b.port(port), item: attribute });
        self.read_port(slot, port, ty)
    }

    /// `[[color(n)]]` as an input, which is a read of an input attachment.
    pub(super) fn attachment(&mut self, slot: &Slot, ty: LlvmType) -> Result<Values> {
        let index = self.number(slot, "air.render_target", 0)?;
        let numeric = self.located_port(slot, ty, index, COLOR_COUNT)?.numeric_type;
        let multisampled = self.importer.options.multisampled;
        let shape = Shape { dimension: Dimension::Attachment, arrayed: false, multisampled };
        let texture_type = TextureType { shape, texel: numeric, storage: false };

        let b = &mut self.importer.b;
        let object = b.add_object(slot.name(), ObjectKind::Texture { index, count: 1, ty: texture_type });
        let texture = b.address(object);
        let zero = b.u32(0);
        let sample = if multisampled { b.builtin(Builtin::SampleId, 0) } else { zero };
        let read = ImageOp { shape, texel: Some(numeric.ty()), action: ImageAction::Read };
        let texel = b.append(Op::Image(read), Type::Tuple, &[texture, zero, zero, sample]);
        let components = b.extract_all(texel, &read.result_types(Type::Tuple));
        self.convert_input(slot, &components, numeric, ty)
    }
}
