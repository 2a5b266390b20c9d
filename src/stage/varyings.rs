//! Varyings. Metal matches them by name, and Vulkan by location.
//!
//! A vertex or mesh function numbers its own, by [`Locations`]. A fragment function then finds each of its inputs there
//! by name.

use super::locations::{Class, Locations, Position, fixed_location};
use super::ports::{LOCATION_COUNT, MAX_COMPONENTS};
use super::{OnPort, Wrapper, mistyped};
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::error::Result;
use crate::intrinsics::Interpolant;
use crate::ir::{IoBinding, NumericType, Port, Qualifiers, Scalar, Values};
use crate::{Interpolation, Producer, Varying};
use smallvec::smallvec;

const PACKED_BY_INTERPOLATION: &str = "its varyings are packed by how it interpolates them, which the stage ahead \
    cannot know by itself; translate that stage with this function's interpolations, as the layer does";

fn is_per_primitive(slot: &Slot) -> bool {
    slot.kind() == "air.mesh_primitive_data"
}

fn describe(slot: &Slot, Position { location, component }: Position) -> Varying {
    let per_primitive = is_per_primitive(slot);
    Varying { key: slot.link_key().into(), location, component, type_name: slot.type_name().into(), per_primitive }
}

/// Gives the varying `slot`, which has the type of `port`, the next position that suits it.
fn assign(slot: &Slot, port: Port, interpolation: Interpolation, locations: &mut Locations) -> Result<Varying> {
    let class = Class { numeric_type: port.numeric_type, interpolation, per_primitive: is_per_primitive(slot) };
    Ok(describe(slot, locations.assign(slot, class, port.components)?))
}

/// The output of a SPIR-V stage that feeds the input `slot`, or why none does.
fn find_by_location(slot: &Slot) -> Result<Varying, String> {
    match fixed_location(slot) {
        Some(location) => Ok(describe(slot, Position { location, component: 0 })),
        None => Err(format!(
            "its input {:?} has no location to meet SPIR-V at; \
             declare it [[user(locnN)]], or pair it with a Metal function",
            slot.name()
        )),
    }
}

/// The same among the `outputs` of a Metal function.
fn find_by_name(slot: &Slot, outputs: &[Varying]) -> Result<Varying, String> {
    let name = slot.name();
    let key = slot.link_key();
    let Some(output) = outputs.iter().find(|output| output.key == key) else {
        return Err(format!(
            "the stage ahead does not write its input {name:?} ({key}); pair it with a function that does"
        ));
    };
    let wanted = slot.type_name();
    let written = &output.type_name;
    if written.trim_start_matches("packed_") != wanted.trim_start_matches("packed_") {
        return Err(format!(
            "its input {name:?} is a {wanted}, but the stage ahead writes a {written}; pair matching functions"
        ));
    }
    Ok(output.clone())
}

fn input_qualifiers(slot: &Slot, numeric: NumericType) -> Qualifiers {
    if slot.has("air.flat") || numeric != NumericType::Float {
        return Qualifiers { flat: true, ..Qualifiers::default() };
    }
    Qualifiers {
        no_perspective: slot.has("air.no_perspective"),
        centroid: slot.has("air.centroid"),
        per_sample: slot.has("air.sample"),
        ..Qualifiers::default()
    }
}

/// The argument of an `interpolant<T>` is a pointer, so only the name of `T` tells how many floats it has.
fn interpolated_type(slot: &Slot) -> Result<LlvmType> {
    let name = slot.type_name();
    match name.strip_prefix("float").or(name.strip_prefix("half")).ok_or_else(|| mistyped(slot))? {
        "" => Ok(LlvmType::Number(Scalar::Float)),
        count => Ok(LlvmType::Vector(Scalar::Float, count.parse().map_err(|_| mistyped(slot))?)),
    }
}

/// Integers are all flat, so they count as the default.
fn interpolation_of(input: Port) -> Interpolation {
    match input.qualifiers {
        _ if input.numeric_type != NumericType::Float => Interpolation::default(),
        Qualifiers { flat: true, .. } => Interpolation::Flat,
        Qualifiers { per_sample: true, no_perspective: true, .. } => Interpolation::SampleNoPerspective,
        Qualifiers { per_sample: true, .. } => Interpolation::SamplePerspective,
        Qualifiers { centroid: true, no_perspective: true, .. } => Interpolation::CentroidNoPerspective,
        Qualifiers { centroid: true, .. } => Interpolation::CentroidPerspective,
        Qualifiers { no_perspective: true, .. } => Interpolation::CenterNoPerspective,
        _ => Interpolation::CenterPerspective,
    }
}

impl Wrapper<'_, '_> {
    /// The port of a varying that a vertex function writes.
    pub(super) fn varying_output(&mut self, slot: &Slot, ty: LlvmType, locations: &mut Locations) -> Result<Port> {
        self.arrayed_varying_output(slot, ty, locations, None)
    }

    /// The same, with `copies` of it for a mesh function.
    pub(super) fn arrayed_varying_output(
        &mut self,
        slot: &Slot,
        ty: LlvmType,
        locations: &mut Locations,
        copies: Option<u32>,
    ) -> Result<Port> {
        let unplaced = self.located_port(slot, ty, 0, LOCATION_COUNT)?;
        let interpolation = self.importer.options.interpolations.get(slot.link_key()).copied().unwrap_or_default();
        let varying = assign(slot, unplaced, interpolation, locations)?;
        let mut port = self.varying_port(slot, ty, &varying)?;
        port.is_output = true;
        port.copies = copies;
        port.qualifiers.per_primitive = varying.per_primitive;
        port.qualifiers.invariant = slot.has("air.invariant");
        self.interface.varyings.push(OnPort { port: self.importer.b.port(port), item: varying });
        Ok(port)
    }

    pub(super) fn varying_input(&mut self, slot: &Slot, ty: LlvmType, locations: &mut Locations) -> Result<Values> {
        if !slot.has("air.interpolation_function") {
            let port = self.linked_input(slot, ty, locations)?;
            return self.read_port(slot, port, ty);
        }
        let port = self.linked_input(slot, interpolated_type(slot)?, locations)?;
        let interpolant = Interpolant::new(&mut self.importer.b, port);
        let handle = interpolant.handle;
        self.importer.context.interpolants.push(interpolant);
        Ok(smallvec![handle])
    }

    /// The port that feeds the varying `slot`, whose type is `ty`.
    fn linked_input(&mut self, slot: &Slot, ty: LlvmType, locations: &mut Locations) -> Result<Port> {
        let mut port = self.located_port(slot, ty, 0, LOCATION_COUNT)?;
        port.qualifiers = input_qualifiers(slot, port.numeric_type);
        let interpolation = interpolation_of(port);
        let producer = &self.importer.options.producer;
        let source = match producer {
            Producer::Unknown => Ok(assign(slot, port, interpolation, locations)?),
            Producer::Spirv => find_by_location(slot),
            Producer::Air(outputs) => find_by_name(slot, outputs),
        };
        match source {
            Ok(varying) => {
                port = Port { qualifiers: port.qualifiers, ..self.varying_port(slot, ty, &varying)? };
                port.qualifiers.per_primitive = varying.per_primitive;
                self.interface.varyings.push(OnPort { port: self.importer.b.port(port), item: varying });
            }
            // It gets a port of its own, beyond the real locations, to tell later whether the code uses it.
            Err(problem) => {
                let location = LOCATION_COUNT + self.interface.unlinked.len() as u32;
                port.binding = IoBinding::Location { location, source: 0 };
                self.interface.unlinked.push(OnPort { port: self.importer.b.port(port), item: problem });
            }
        }

        if interpolation != Interpolation::default() {
            let port = self.importer.b.port(port);
            self.interface.interpolations.push(OnPort { port, item: (slot.link_key().into(), interpolation) });
            if locations.is_packed() && *producer == Producer::Unknown {
                self.interface.warnings.push(OnPort { port, item: PACKED_BY_INTERPOLATION.into() });
            }
        }
        Ok(port)
    }

    fn varying_port(&self, slot: &Slot, ty: LlvmType, varying: &Varying) -> Result<Port> {
        let port = self.located_port(slot, ty, varying.location, LOCATION_COUNT)?;
        if varying.component > MAX_COMPONENTS - port.components {
            return Err(mistyped(slot));
        }
        Ok(Port { first_component: varying.component, ..port })
    }
}
