//! Varyings. A vertex or mesh function numbers its own: `user(locnN)` takes location N, and the rest fill the free
//! locations in order. A fragment function then finds each of its inputs there by name.

use super::Wrapper;
use super::inputs::LOCATION_COUNT;
use crate::air::Slot;
use crate::bitcode::Type;
use crate::error::Result;
use crate::ir::{IoBinding, NumericType, Port, Qualifiers, Values};
use crate::{Producer, Varying};

fn fixed_location(slot: &Slot) -> Option<u32> {
    slot.link_key().strip_prefix("user(locn")?.strip_suffix(')')?.parse().ok()
}

/// Hands out locations.
pub struct Linker {
    taken: u64,
}

impl Linker {
    /// Reserves the fixed locations among the `slots` whose kind starts with `kind`.
    pub fn new<'a>(slots: impl IntoIterator<Item = &'a Slot<'a>>, kind: &str) -> Self {
        let fixed = slots.into_iter().filter(|slot| slot.kind().starts_with(kind)).filter_map(fixed_location);
        Self { taken: fixed.fold(0, |taken, location| taken | 1 << location.min(LOCATION_COUNT)) }
    }

    fn location(&mut self, slot: &Slot) -> u32 {
        fixed_location(slot).unwrap_or_else(|| {
            let free = self.taken.trailing_ones().min(LOCATION_COUNT);
            self.taken |= 1 << free;
            free
        })
    }

    /// The output of `producer` that feeds the input `slot`, or why none does.
    fn source(&mut self, slot: &Slot, producer: &Producer) -> Result<Varying, String> {
        let (name, key, wanted) = (slot.name(), slot.link_key(), slot.type_name());
        match producer {
            Producer::Unknown => Ok(describe(slot, self.location(slot), false)),
            Producer::Spirv => fixed_location(slot).map(|location| describe(slot, location, false)).ok_or_else(|| {
                format!(
                    "its input {name:?} has no location to meet SPIR-V at; \
                     declare it [[user(locnN)]], or pair it with a Metal function"
                )
            }),
            Producer::Air(outputs) => {
                let output = outputs.iter().find(|output| output.key == key).ok_or_else(|| {
                    format!(
                        "the stage ahead does not write its input {name:?} ({key}); pair it with a function that does"
                    )
                })?;
                let written = &output.type_name;
                if written.trim_start_matches("packed_") != wanted.trim_start_matches("packed_") {
                    return Err(format!(
                        "its input {name:?} is a {wanted}, but the stage ahead writes a {written}; \
                         pair matching functions"
                    ));
                }
                Ok(output.clone())
            }
        }
    }
}

fn describe(slot: &Slot, location: u32, per_primitive: bool) -> Varying {
    Varying { key: slot.link_key().into(), location, type_name: slot.type_name().into(), per_primitive }
}

impl Wrapper<'_, '_> {
    /// The port of a varying that this stage writes, `copies` times if it is a mesh function.
    pub(super) fn varying_output(
        &mut self,
        slot: &Slot,
        ty: Type,
        linker: &mut Linker,
        copies: Option<u32>,
    ) -> Result<Port> {
        let (location, per_primitive) = (linker.location(slot), slot.kind() == "air.mesh_primitive_data");
        let qualifiers = Qualifiers { per_primitive, invariant: slot.has("air.invariant"), ..Qualifiers::default() };
        let port =
            Port { is_output: true, copies, qualifiers, ..self.located_port(slot, ty, location, LOCATION_COUNT)? };
        self.interface.varyings.push((self.importer.b.port(port), describe(slot, location, per_primitive)));
        Ok(port)
    }

    pub(super) fn varying_input(&mut self, slot: &Slot, ty: Type, linker: &mut Linker) -> Result<Values> {
        let linked = linker.source(slot, &self.importer.options.producer);
        let mut port =
            self.located_port(slot, ty, linked.as_ref().map_or(0, |varying| varying.location), LOCATION_COUNT)?;
        let per_primitive = linked.as_ref().is_ok_and(|varying| varying.per_primitive);
        let flat = slot.has("air.flat") || port.number != NumericType::Float;
        let [no_perspective, centroid, per_sample] =
            ["air.no_perspective", "air.centroid", "air.sample"].map(|key| slot.has(key) && !flat);
        port.qualifiers = Qualifiers { flat, no_perspective, centroid, per_sample, per_primitive, invariant: false };
        match linked {
            Ok(varying) => self.interface.varyings.push((self.importer.b.port(port), varying)),
            Err(problem) => {
                port.link =
                    IoBinding::Location { location: LOCATION_COUNT + self.interface.unlinked.len() as u32, source: 0 };
                self.interface.unlinked.push((self.importer.b.port(port), problem));
            }
        }
        self.read_port(slot, port, ty)
    }
}
