//! Reads the vertex descriptor or the stage input descriptor that the reserved constants spell.
//!
//! The attributes of one struct go in, and a [`Fetch`] and a [`Step`] for each come out. Those that no constant
//! describes are members of that struct as the source declares it, in an implicit buffer.

use super::ports::{LOCATION_COUNT, component_number};
use super::resources::ResourceClass;
use super::{Wrapper, mistyped};
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::contract::{
    ATTRIBUTE_BUFFER, ATTRIBUTE_FORMAT, ATTRIBUTE_OFFSET, BUFFER_COUNT, LAYOUT_STEP_FUNCTION, LAYOUT_STEP_RATE,
    LAYOUT_STRIDE,
};
use crate::error::{Cause, Result};
use crate::intrinsics::fetch::{Fetch, Format};
use crate::ir::{NumericType, space};
use crate::layout::{Argument, ImplicitBuffer};
use crate::math::Number;
use crate::{Attribute, AttributeSource};

/// `MTLStepFunction`: what chooses the element of a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Constant,
    Vertex,
    Instance,
    Patch,
    ControlPoint,
    GridX,
    GridY,
    GridXIndexed,
    GridYIndexed,
}

/// By their numbers.
const STEPS: [Step; 9] = [
    Step::Constant,
    Step::Vertex,
    Step::Instance,
    Step::Patch,
    Step::ControlPoint,
    Step::GridX,
    Step::GridY,
    Step::GridXIndexed,
    Step::GridYIndexed,
];

/// The kind of struct that attributes are members of.
pub struct Inputs {
    /// Where they lie unless they are described.
    pub buffer: ImplicitBuffer,
    /// The steps that suit them. The first is the default.
    pub steps: &'static [Step],
}

/// A member of such a struct.
pub struct Declared<'a> {
    pub slot: &'a Slot<'a>,
    pub ty: LlvmType,
}

pub struct Described {
    pub fetch: Fetch,
    pub step: Step,
    /// How many instances share an element. At least 1.
    pub step_rate: u32,
}

impl Wrapper<'_, '_> {
    /// Describes each of the `members` of one struct, or gives `None` if a function constant turns it off.
    pub(super) fn describe_attributes(
        &mut self,
        members: &[Declared],
        inputs: &Inputs,
    ) -> Result<Vec<Option<Described>>> {
        let types = &self.importer.module.types;
        let mut offsets = Vec::new();
        let mut end = 0u64;
        let mut align = 1;
        for member in members {
            // It refuses all but scalars and short vectors, whose sizes are small.
            self.located_port(member.slot, member.ty, 0, LOCATION_COUNT)?;
            if ![u8::BITS, u16::BITS, u32::BITS].contains(&member.ty.scalar()?.bits()) {
                return Err(mistyped(member.slot));
            }
            let offset = end.next_multiple_of(types.align(member.ty));
            offsets.push(offset as u32);
            end = offset + types.size(member.ty);
            align = align.max(types.align(member.ty));
        }
        let stride = end.next_multiple_of(align) as u32;

        let mut described = Vec::new();
        for (member, offset) in members.iter().zip(offsets) {
            let default = AttributeSource { buffer: Argument::Implicit(inputs.buffer), offset, stride };
            let is_enabled = self.is_enabled(member.slot)?;
            described.push(if is_enabled { Some(self.describe_attribute(member, default, inputs)?) } else { None });
        }
        Ok(described)
    }

    fn describe_attribute(
        &mut self,
        member: &Declared,
        default: AttributeSource,
        inputs: &Inputs,
    ) -> Result<Described> {
        let Declared { slot, ty } = *member;
        let location = self.number(slot, "air.location_index", 0)?;
        let port = self.located_port(slot, ty, location, LOCATION_COUNT)?;
        let number = Number::new(ty.scalar()?, component_number(port.numeric_type).signedness);

        let mut source = default;
        let mut format = Format::Plain(number, port.components);
        let mut step = inputs.steps[0];
        let mut step_rate = 1;
        let buffer = if let Some(stated) = self.stated_format(location, port.numeric_type)? {
            let index = self.buffer_index(ATTRIBUTE_BUFFER + location)?;
            format = stated;
            step = self.stated_step(index, inputs)?;
            step_rate = self.reserved(LAYOUT_STEP_RATE + index)?.unwrap_or(1).max(1);
            source = self.stated_source(location, index, step)?;
            let name = format!("the attributes in buffer {index}");
            self.buffer_pointer(&name, ResourceClass::Buffer, index, space::DEVICE)?
        } else {
            self.implicit_buffer(inputs.buffer)
        };

        let AttributeSource { offset, stride, .. } = source;
        if !slot.has("air.arg_unused") {
            let name = slot.name().into();
            let attribute = Attribute { location, name, type_name: slot.type_name().into(), source: Some(source) };
            self.interface.fetched_attributes.push(attribute);
        }
        let fetch = Fetch { buffer, offset, stride, format, number, components: port.components };
        Ok(Described { fetch, step, step_rate })
    }

    /// `None` also for `MTLVertexFormatInvalid`, which is the default in Metal's descriptors.
    fn stated_format(&self, location: u32, declared: NumericType) -> Result<Option<Format>> {
        let id = ATTRIBUTE_FORMAT + location;
        let Some(number) = self.reserved(id)?.filter(|&number| number != 0) else { return Ok(None) };
        let problem = match Format::from_number(number) {
            Some(format) if declared == NumericType::Float || format.holds_integers() => return Ok(Some(format)),
            Some(_) => format!("is {number}, which cannot feed an integer attribute; make it a format of integers"),
            None => format!("is {number}; make it an MTLVertexFormat"),
        };
        Err(Cause::BadConstant { id, problem })
    }

    /// The index of a buffer that the constant `id` gives, or else 0.
    pub(super) fn buffer_index(&self, id: u32) -> Result<u32> {
        let index = self.reserved(id)?.unwrap_or(0);
        if index >= BUFFER_COUNT {
            return Err(Cause::BadConstant { id, problem: format!("is {index}; make it a buffer from 0 to 30") });
        }
        Ok(index)
    }

    fn stated_step(&self, buffer: u32, inputs: &Inputs) -> Result<Step> {
        let id = LAYOUT_STEP_FUNCTION + buffer;
        let Some(number) = self.reserved(id)? else { return Ok(inputs.steps[0]) };
        STEPS.get(number as usize).copied().filter(|step| inputs.steps.contains(step)).ok_or_else(|| {
            let allowed: Vec<u32> = inputs.steps.iter().map(|&step| step as u32).collect();
            let problem =
                format!("is {number}; make it an MTLStepFunction that suits its attributes: one of {allowed:?}");
            Cause::BadConstant { id, problem }
        })
    }

    fn stated_source(&self, location: u32, buffer: u32, step: Step) -> Result<AttributeSource> {
        let id = LAYOUT_STRIDE + buffer;
        let stride = match self.reserved(id)? {
            _ if step == Step::Constant => 0,
            Some(stride) => stride,
            None => {
                let problem =
                    format!("is missing; set it to the stride of buffer {buffer}, which has attribute {location}");
                return Err(Cause::BadConstant { id, problem });
            }
        };
        let offset = self.reserved(ATTRIBUTE_OFFSET + location)?.unwrap_or(0);
        Ok(AttributeSource { buffer: Argument::Buffer(buffer), offset, stride })
    }
}
