//! Finds whether code gives the same for one lane after another as for all lanes in lockstep.
//!
//! It does unless a lane can observe another in it. Reads of threadgroup memory that could conflict have a barrier
//! before them by now, but writes that overwrite one another have none. So the writes to an object must be one
//! instruction, or be proved to reach other elements in each lane.

use super::{Affine, Affines, Convergence, Divergence, LaneOffsets, PerLane};
use crate::ir::{Body, ObjectId, Op, Stmt, Value, for_each_inst};
use rustc_hash::FxHashMap;

/// Where a store to threadgroup memory goes.
struct Place {
    /// Its distance from other stores of the same lane.
    index: Affine,
    /// Its distance from the same store of other lanes.
    lane_offsets: PerLane,
}

/// The places of the stores to threadgroup memory, as far as they are known.
pub struct Places(FxHashMap<Value, Place>);

impl Places {
    pub fn find(body: &Body, divergence: &Divergence, max_groups: u32) -> Self {
        let mut stores = Vec::new();
        for_each_inst(&body.code, &mut |value| {
            let op = body[value].op;
            if matches!(op, Op::StoreElement(_)) && body.accesses_threadgroup(op) {
                stores.push(value);
            }
        });
        let mut places = FxHashMap::default();
        if stores.len() < 2 {
            return Self(places);
        }
        let mut affines = Affines::with_carried_values(body);
        let mut offsets = LaneOffsets::new(body, divergence, max_groups);
        for store in stores {
            let inst = &body[store];
            if let Some(lane_offsets) = offsets.of(inst.args[0]) {
                let index = affines.of_position(inst.args[0], body.accessed_type(inst));
                places.insert(store, Place { index, lane_offsets });
            }
        }
        Self(places)
    }
}

/// The writes to one object.
struct Writes<'a> {
    first: Option<&'a Place>,
    /// For each element that is written, counted from the shared part of the first index, the lane that writes it.
    writers: FxHashMap<u32, usize>,
}

impl<'a> Writes<'a> {
    /// Adds a later write, and gives whether it is known to meet no write of another lane.
    fn add(&mut self, place: Option<&Place>) -> bool {
        let (Some(first), Some(place)) = (self.first, place) else { return false };
        if self.writers.is_empty() && !self.add_at_distance(first, 0) {
            return false;
        }
        let distance = place.index.offset.wrapping_sub(first.index.offset);
        place.index.base == first.index.base && self.add_at_distance(first, distance)
    }

    fn add_at_distance(&mut self, first: &Place, distance: i64) -> bool {
        first.lane_offsets.iter().enumerate().all(|(lane, offset)| {
            let element = offset.wrapping_add_signed(distance) as u32;
            *self.writers.entry(element).or_insert(lane) == lane
        })
    }
}

/// Consecutive statements in which no lane can observe another.
pub struct Independence<'a> {
    body: &'a Body,
    places: &'a Places,
    writes: FxHashMap<ObjectId, Writes<'a>>,
}

impl<'a> Independence<'a> {
    pub fn new(body: &'a Body, places: &'a Places) -> Self {
        Self { body, places, writes: FxHashMap::default() }
    }

    /// Adds the next statement, and gives whether the lanes are still independent. Once they are not, it is of no use.
    pub fn add(&mut self, stmt: &Stmt) -> bool {
        self.add_nested(stmt, Repetition::Once)
    }

    fn add_nested(&mut self, stmt: &Stmt, repetition: Repetition) -> bool {
        match stmt {
            &Stmt::Inst(value) => self.add_inst(value, repetition),
            Stmt::If(branch) => branch.then.iter().chain(&branch.otherwise).all(|it| self.add_nested(it, repetition)),
            Stmt::Loop(repeated) => repeated.body.iter().all(|stmt| self.add_nested(stmt, Repetition::InLoop)),
        }
    }

    fn add_inst(&mut self, value: Value, repetition: Repetition) -> bool {
        let op = self.body[value].op;
        let involves_other_lanes = match Convergence::of(op) {
            Convergence::None => false,
            Convergence::Atomic => repetition == Repetition::InLoop,
            Convergence::LaneNumbering | Convergence::Fence | Convergence::SimdGroup | Convergence::Threadgroup => true,
        };
        if involves_other_lanes {
            return false;
        }
        let Some(object) = op.object().filter(|_| self.body.writes_threadgroup(op)) else {
            return true;
        };
        // In a loop, one write can overwrite itself.
        if repetition == Repetition::InLoop {
            return false;
        }
        let place = self.places.0.get(&value);
        if let Some(earlier) = self.writes.get_mut(&object) {
            return earlier.add(place);
        }
        self.writes.insert(object, Writes { first: place, writers: FxHashMap::default() });
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Repetition {
    Once,
    InLoop,
}
