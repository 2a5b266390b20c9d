//! Varyings. Metal matches them by name, and Vulkan by location.
//!
//! A vertex or mesh function numbers its own: `user(locnN)` takes location N, and the rest fill the free locations in
//! order. A fragment function then finds each of its inputs there by name.

use super::ports::LOCATION_COUNT;
use super::{OnPort, Wrapper};
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::error::Result;
use crate::ir::{IoBinding, NumericType, Port, Qualifiers, Values};
use crate::{Producer, Varying};

/// Hands out the locations of one stage's varyings.
pub struct Locations {
    /// A bit for each location. Bit [`LOCATION_COUNT`] stands for all that are out of range.
    taken: u64,
}

impl Locations {
    /// Reserves the fixed locations among the `slots` whose kind starts with `kind`.
    pub fn new<'a>(slots: impl IntoIterator<Item = &'a Slot<'a>>, kind: &str) -> Self {
        let mut taken = 0;
        for slot in slots {
            if slot.kind().starts_with(kind)
                && let Some(location) = fixed_location(slot)
            {
                taken |= 1 << location.min(LOCATION_COUNT);
            }
        }
        Self { taken }
    }

    fn assign(&mut self, slot: &Slot) -> u32 {
        if let Some(location) = fixed_location(slot) {
            return location;
        }
        let free = self.taken.trailing_ones().min(LOCATION_COUNT);
        self.taken |= 1 << free;
        free
    }
}

/// The N of `[[user(locnN)]]`.
fn fixed_location(slot: &Slot) -> Option<u32> {
    slot.link_key().strip_prefix("user(locn")?.strip_suffix(')')?.parse().ok()
}

fn describe(slot: &Slot, location: u32) -> Varying {
    let per_primitive = slot.kind() == "air.mesh_primitive_data";
    Varying { key: slot.link_key().into(), location, type_name: slot.type_name().into(), per_primitive }
}

/// The output of `producer` that feeds the input `slot`, or why none does.
fn find_source(slot: &Slot, producer: &Producer, locations: &mut Locations) -> Result<Varying, String> {
    match producer {
        Producer::Unknown => Ok(describe(slot, locations.assign(slot))),
        Producer::Spirv => match fixed_location(slot) {
            Some(location) => Ok(describe(slot, location)),
            None => Err(format!(
                "its input {:?} has no location to meet SPIR-V at; \
                 declare it [[user(locnN)]], or pair it with a Metal function",
                slot.name()
            )),
        },
        Producer::Air(outputs) => find_by_name(slot, outputs),
    }
}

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

fn interpolation(slot: &Slot, numeric: NumericType) -> Qualifiers {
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
        let varying = describe(slot, locations.assign(slot));
        let mut port = self.located_port(slot, ty, varying.location, LOCATION_COUNT)?;
        port.is_output = true;
        port.copies = copies;
        port.qualifiers.per_primitive = varying.per_primitive;
        port.qualifiers.invariant = slot.has("air.invariant");
        self.interface.varyings.push(OnPort { port: self.importer.b.port(port), item: varying });
        Ok(port)
    }

    pub(super) fn varying_input(&mut self, slot: &Slot, ty: LlvmType, locations: &mut Locations) -> Result<Values> {
        let source = find_source(slot, &self.importer.options.producer, locations);
        let location = source.as_ref().map_or(0, |varying| varying.location);
        let mut port = self.located_port(slot, ty, location, LOCATION_COUNT)?;
        port.qualifiers = interpolation(slot, port.numeric_type);
        match source {
            Ok(varying) => {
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
        self.read_port(slot, port, ty)
    }
}
