//! Arguments that are read from ports: vertex attributes, and the colours of framebuffer fetch.

use super::{Wrapper, mistyped};
use crate::Attribute;
use crate::air::{Slot, number_of};
use crate::bitcode::Type as Source;
use crate::contract::FIRST_INPUT_ATTACHMENT_BINDING;
use crate::error::{Cause, Result};
use crate::ir::Signedness;
use crate::ir::{
    Builtin, Dimension, ImageAction, ImageOp, IoBinding, NumericType, ObjectKind, Op, Port, Scalar, Shape, TextureType,
    Type, Value, Values,
};
use crate::math::{Number, convert};

/// Metal has as many colour attachments and vertex attributes, and Vulkan devices as many varyings, at most.
pub const COLOUR_COUNT: u32 = 8;
pub const LOCATION_COUNT: u32 = 32;

impl NumericType {
    /// The 32-bit scalar that holds it, and whether that is signed.
    pub(super) fn scalar(self) -> (Scalar, bool) {
        match self {
            NumericType::Float => (Scalar::Float, true),
            NumericType::Bool => (Scalar::Int(1), false),
            _ => (Scalar::Int(32), self == NumericType::Signed),
        }
    }

    /// Whether `scalars` differ from it in width alone.
    pub(super) fn converts_to(self, scalars: &[Scalar]) -> bool {
        scalars
            .iter()
            .all(|&scalar| scalar != Scalar::Pointer && scalar.ty().is_float() == (self == NumericType::Float))
    }
}

impl Wrapper<'_, '_> {
    /// The first of `values`, converted to the scalars of `ty`.
    pub(super) fn as_argument(
        &mut self,
        slot: &Slot,
        values: &[Value],
        number: NumericType,
        ty: Source,
    ) -> Result<Values> {
        let scalars = self.importer.scalars_of(ty)?;
        if scalars.len() > values.len() || !number.converts_to(&scalars) {
            return Err(mistyped(slot));
        }
        let (held, is_signed) = number.scalar();
        Ok(scalars
            .iter()
            .zip(values)
            .map(|(&scalar, &x)| {
                convert(
                    &mut self.importer.b,
                    x,
                    Number::new(held, Signedness::from_signed(is_signed)),
                    Number::new(scalar, Signedness::from_signed(is_signed)),
                )
            })
            .collect())
    }

    pub(super) fn read_port(&mut self, slot: &Slot, port: Port, ty: Source) -> Result<Values> {
        let values: Values =
            (0..port.components as u8).map(|component| self.importer.b.input(port, component)).collect();
        self.as_argument(slot, &values, port.number, ty)
    }

    /// The input port for a scalar or a vector of at most four 32-bit components.
    pub(super) fn located_port(&self, slot: &Slot, ty: Source, location: u32, most: u32) -> Result<Port> {
        if location >= most {
            return Err(Cause::Limit {
                what: "the index of an attribute, varying or colour",
                limit: (most - 1).into(),
            });
        }
        let (components, scalar) =
            (self.importer.module.types.scalar_count(ty), ty.scalar().map_err(|_| mistyped(slot))?);
        let number = if scalar.ty().is_float() {
            Some(NumericType::Float)
        } else {
            number_of(slot.type_name()).filter(|&n| n != NumericType::Float)
        };
        let number = number.filter(|_| components <= 4 && scalar.bits() <= 32).ok_or_else(|| mistyped(slot))?;
        Ok(Port::input(IoBinding::Location { location, source: 0 }, number, components as u32))
    }

    pub(super) fn attribute(&mut self, slot: &Slot, ty: Source) -> Result<Values> {
        let location = self.number(slot, "air.location_index", 0)?;
        let port = self.located_port(slot, ty, location, LOCATION_COUNT)?;
        let attribute = Attribute { location, name: slot.name().into(), type_name: slot.type_name().into() };
        self.interface.attributes.push((self.importer.b.port(port), attribute));
        self.read_port(slot, port, ty)
    }

    /// `[[color(n)]]` as an input.
    pub(super) fn attachment(&mut self, slot: &Slot, ty: Source) -> Result<Values> {
        let index = self.number(slot, "air.render_target", 0)?;
        let number = self.located_port(slot, ty, index, COLOUR_COUNT)?.number;
        let multisampled = self.importer.options.multisampled;
        let shape = Shape { dimension: Dimension::Attachment, arrayed: false, multisampled };
        let texture_type = TextureType { shape, texel: number, storage: false };
        let b = &mut self.importer.b;
        let object = b.add_object(
            slot.name(),
            ObjectKind::Texture { binding: FIRST_INPUT_ATTACHMENT_BINDING + index, count: 1, ty: texture_type },
        );
        let (texture, zero) = (b.address(object), b.u32(0));
        let sample = if multisampled { b.builtin(Builtin::SampleId, 0) } else { zero };
        let op = ImageOp { shape, texel: Some(number.ty()), action: ImageAction::Read };
        let texel = b.append(Op::Image(op), Type::Tuple, &[texture, zero, zero, sample]);
        let values = b.extract_all(texel, &op.result_types(Type::Tuple));
        self.as_argument(slot, &values, number, ty)
    }
}
