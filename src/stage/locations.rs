//! Hands out the locations of one stage's varyings.
//!
//! `user(locnN)` takes location N, and the rest fill the free locations in order, one each. Metal counts components and
//! not locations, so it allows more varyings than that. Only then are they packed: each goes into the first location
//! that has room for it, and holds varyings of its class.

use super::Wrapper;
use super::ports::{LOCATION_COUNT, MAX_COMPONENTS};
use crate::Interpolation;
use crate::air::Slot;
use crate::error::{Cause, Result};
use crate::ir::NumericType;

/// What the varyings in one location have in common.
#[derive(Clone, Copy, PartialEq)]
pub struct Class {
    pub numeric_type: NumericType,
    pub interpolation: Interpolation,
    pub per_primitive: bool,
}

/// Where a varying starts.
#[derive(Clone, Copy)]
pub struct Position {
    pub location: u32,
    pub component: u32,
}

/// A location that packed varyings have begun to fill.
struct Shared {
    class: Class,
    next: Position,
}

pub struct Locations {
    /// A bit for each location. Bit [`LOCATION_COUNT`] stands for all that are out of range.
    taken: u64,
    /// How many the device has.
    count: u32,
    keeps_fixed: bool,
    /// `None` if each varying has a location of its own.
    shared: Option<Vec<Shared>>,
}

impl Wrapper<'_, '_> {
    /// Plans for those of the `slots` whose kind starts with `kind`.
    pub(super) fn plan_locations<'s>(
        &mut self,
        slots: impl Iterator<Item = &'s Slot<'s>>,
        kind: &str,
    ) -> Result<Locations> {
        let mut taken = 0u64;
        let mut needed = 0;
        for slot in slots.filter(|slot| slot.kind().starts_with(kind)) {
            if let Some(location) = fixed_location(slot) {
                taken |= 1 << location.min(LOCATION_COUNT);
                needed += 1;
            } else if self.is_enabled(slot)? {
                needed += 1;
            }
        }

        let count = self.importer.options.target.varying_locations.min(LOCATION_COUNT);
        if needed <= count {
            return Ok(Locations { taken, count, keeps_fixed: true, shared: None });
        }
        // Fixed locations that the device lacks are only names.
        let keeps_fixed = taken >> count == 0;
        Ok(Locations { taken: if keeps_fixed { taken } else { 0 }, count, keeps_fixed, shared: Some(Vec::new()) })
    }
}

impl Locations {
    pub fn is_packed(&self) -> bool {
        self.shared.is_some()
    }

    /// The position of the varying `slot`, which has so many `components`.
    pub fn assign(&mut self, slot: &Slot, class: Class, components: u32) -> Result<Position> {
        if self.keeps_fixed
            && let Some(location) = fixed_location(slot)
        {
            return Ok(Position { location, component: 0 });
        }
        let has_room =
            |shared: &&mut Shared| shared.class == class && shared.next.component + components <= MAX_COMPONENTS;
        if let Some(shared) = self.shared.iter_mut().flatten().find(has_room) {
            let position = shared.next;
            shared.next.component += components;
            return Ok(position);
        }

        let location = self.taken.trailing_ones();
        if location >= self.count {
            return Err(Cause::Limit { what: "the number of locations that varyings fill", limit: self.count.into() });
        }
        self.taken |= 1 << location;
        if let Some(shared) = &mut self.shared {
            shared.push(Shared { class, next: Position { location, component: components } });
        }
        Ok(Position { location, component: 0 })
    }
}

/// The N of `[[user(locnN)]]`.
pub fn fixed_location(slot: &Slot) -> Option<u32> {
    slot.link_key().strip_prefix("user(locn")?.strip_suffix(')')?.parse().ok()
}
