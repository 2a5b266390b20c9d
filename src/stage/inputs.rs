//! Vertex attributes, and the colours of framebuffer fetch.

use super::ports::{LOCATION_COUNT, component_number};
use super::{OnPort, Wrapper};
use crate::Attribute;
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::contract::{COLOR_COUNT, SIGNED_ATTRIBUTES, UNSIGNED_ATTRIBUTES};
use crate::error::Result;
use crate::ir::{
    Builtin, Dimension, HandleSlot, ImageAction, ImageOp, NumericType, ObjectKind, Op, Port, Shape, TextureType, Type,
    Values,
};
use crate::math::{Number, convert};

impl Wrapper<'_, '_> {
    /// `[[attribute(n)]]`
    pub(super) fn attribute(&mut self, slot: &Slot, ty: LlvmType) -> Result<Values> {
        let location = self.number(slot, "air.location_index", 0)?;
        let declared = self.located_port(slot, ty, location, LOCATION_COUNT)?;
        let integer_format = match declared.numeric_type {
            NumericType::Float => self.integer_format(location)?,
            _ => None,
        };
        let port = Port { numeric_type: integer_format.unwrap_or(declared.numeric_type), ..declared };
        let attribute =
            Attribute { location, name: slot.name().into(), type_name: slot.type_name().into(), source: None };
        self.interface.attributes.push(OnPort { port: self.importer.b.port(port), item: attribute });
        if integer_format.is_none() {
            return self.read_port(slot, port, ty);
        }

        // Metal converts any format to a float, and Vulkan none of integers.
        let from = component_number(port.numeric_type);
        let to = Number::float(ty.scalar()?);
        let b = &mut self.importer.b;
        let mut floats = Values::new();
        for component in 0..port.components as u8 {
            let integer = b.input(port, component);
            floats.push(convert(b, integer, from, to));
        }
        Ok(floats)
    }

    /// What the format at `location` holds, if a constant says that it holds integers.
    fn integer_format(&self, location: u32) -> Result<Option<NumericType>> {
        for (id, numeric) in [(SIGNED_ATTRIBUTES, NumericType::Signed), (UNSIGNED_ATTRIBUTES, NumericType::Unsigned)] {
            let locations = self.reserved(id)?.unwrap_or(0);
            if locations & 1 << location != 0 {
                return Ok(Some(numeric));
            }
        }
        Ok(None)
    }

    /// `[[color(n)]]` as an input, which is a read of an input attachment.
    pub(super) fn attachment(&mut self, slot: &Slot, ty: LlvmType) -> Result<Values> {
        let index = self.number(slot, "air.render_target", 0)?;
        let numeric = self.located_port(slot, ty, index, COLOR_COUNT)?.numeric_type;
        let multisampled = self.is_multisampled();
        let shape = Shape { dimension: Dimension::Attachment, arrayed: false, multisampled };
        let texture_type = TextureType { shape, texel: numeric, storage: false };

        let b = &mut self.importer.b;
        let kind = ObjectKind::Texture { slot: HandleSlot::Argument(index), count: 1, ty: texture_type };
        let object = b.add_object(slot.name(), kind);
        let texture = b.address(object);
        let zero = b.u32(0);
        let sample = if multisampled { b.builtin(Builtin::SampleId, 0) } else { zero };
        let read = ImageOp::new(shape, Some(numeric.ty()), ImageAction::Read);
        let texel = b.append(Op::Image(read), Type::Tuple, &[texture, zero, zero, sample]);
        let components = b.extract_all(texel, &read.result_types(Type::Tuple));
        self.convert_input(slot, &components, numeric, ty)
    }
}
