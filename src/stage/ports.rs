//! Between ports and a function's own values. A port has components of 32 bits, while a Metal argument or output may
//! have narrower ones, and fewer.

use super::{Wrapper, mistyped};
use crate::air::{Slot, number_of};
use crate::bitcode::Type as LlvmType;
use crate::error::{Cause, Result};
use crate::ir::{IoBinding, NumericType, Op, Port, Scalar, Signedness, Value, Values};
use crate::math::{Number, convert};

/// Metal has at most this many vertex attributes, and Vulkan devices as many varyings.
pub const LOCATION_COUNT: u32 = 32;
/// What one location holds.
pub const MAX_COMPONENTS: u32 = 4;
const COMPONENT_BITS: u32 = 32;

/// The number that holds one component of a port.
pub fn component_number(numeric: NumericType) -> Number {
    match numeric {
        NumericType::Float => Number::float(Scalar::Float),
        NumericType::Signed => Number::new(Scalar::Int(32), Signedness::Signed),
        NumericType::Unsigned => Number::new(Scalar::Int(32), Signedness::Unsigned),
        NumericType::Bool => Number::new(Scalar::Int(1), Signedness::Unsigned),
    }
}

/// Whether `scalars` differ from `numeric` in width alone.
fn is_convertible(scalars: &[Scalar], numeric: NumericType) -> bool {
    let is_float = numeric == NumericType::Float;
    scalars.iter().all(|&scalar| scalar != Scalar::Pointer && scalar.ty().is_float() == is_float)
}

impl Wrapper<'_, '_> {
    /// As many of `components` as an argument of type `ty` has, converted to its scalars.
    pub(super) fn convert_input(
        &mut self,
        slot: &Slot,
        components: &[Value],
        numeric: NumericType,
        ty: LlvmType,
    ) -> Result<Values> {
        let scalars = self.importer.scalars_of(ty)?;
        if scalars.len() > components.len() || !is_convertible(&scalars, numeric) {
            return Err(mistyped(slot));
        }
        let from = component_number(numeric);
        let mut values = Values::new();
        for (&scalar, &component) in scalars.iter().zip(components) {
            let to = Number::new(scalar, from.signedness);
            values.push(convert(&mut self.importer.b, component, from, to));
        }
        Ok(values)
    }

    /// The output of type `ty` that `values` start with, converted to a port's components.
    pub(super) fn convert_output(
        &mut self,
        slot: &Slot,
        values: &[Value],
        ty: LlvmType,
        numeric: NumericType,
    ) -> Result<Values> {
        let scalars = self.importer.scalars_of(ty)?;
        if !is_convertible(&scalars, numeric) {
            return Err(mistyped(slot));
        }
        let to = component_number(numeric);
        let mut components = Values::new();
        for (&scalar, &value) in scalars.iter().zip(values) {
            let from = Number::new(scalar, to.signedness);
            components.push(convert(&mut self.importer.b, value, from, to));
        }
        Ok(components)
    }

    /// The argument of type `ty` that `port` feeds.
    pub(super) fn read_port(&mut self, slot: &Slot, port: Port, ty: LlvmType) -> Result<Values> {
        let mut components = Values::new();
        for component in 0..port.components as u8 {
            components.push(self.importer.b.input(port, component));
        }
        self.convert_input(slot, &components, port.numeric_type, ty)
    }

    pub(super) fn write_port(&mut self, port: Port, components: &[Value]) {
        let port = self.importer.b.port(port);
        self.importer.b.effect(Op::Output(port), components);
    }

    /// The input port for a scalar or a vector at `location`, which must be below `location_count`.
    pub(super) fn located_port(&self, slot: &Slot, ty: LlvmType, location: u32, location_count: u32) -> Result<Port> {
        if location >= location_count {
            let limit = (location_count - 1).into();
            return Err(Cause::Limit { what: "the index of an attribute, varying or colour", limit });
        }
        let components = self.importer.module.types.scalar_count(ty);
        let scalar = ty.scalar().map_err(|_| mistyped(slot))?;
        if components > MAX_COMPONENTS.into() || scalar.bits() > COMPONENT_BITS {
            return Err(mistyped(slot));
        }
        // LLVM's integers have no sign, so the Metal type's name has to tell.
        let numeric = match number_of(slot.type_name()) {
            _ if scalar.ty().is_float() => NumericType::Float,
            None | Some(NumericType::Float) => return Err(mistyped(slot)),
            Some(integer) => integer,
        };
        Ok(Port::input(IoBinding::Location { location, source: 0 }, numeric, components as u32))
    }
}
