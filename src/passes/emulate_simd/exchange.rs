//! Lowers SIMD operations among emulated lanes, to subgroup operations and arithmetic across the slots.
//!
//! Lane `slot * subgroup_size + invocation` lives in that slot of that invocation. All invocations of the subgroup run
//! this code, so only the active mask says which lanes take part.

use crate::error::{Cause, Result};
use crate::ir::{Binary, Builder, Builtin, Relation, Simd, Subgroup, Value};
use crate::passes::slots::{MAX_SLOTS, PerSlot};
use crate::passes::subgroup::{ballot_words, subgroup};
use smallvec::smallvec;

/// An operand of a SIMD operation.
pub struct Operand<'a> {
    pub slots: &'a [Value],
    /// Whether it is the same in all lanes.
    pub is_uniform: bool,
}

/// Where a lane lives.
struct LanePlace {
    slot: Value,
    invocation: Value,
}

/// The lanes that one SIMD operation is among.
pub struct Exchange<'a> {
    pub subgroup_size: u32,
    /// For each slot, whether its lane is active.
    pub mask: &'a [Value],
}

impl Exchange<'_> {
    /// The result of `op` in each slot.
    pub fn lower(&self, b: &mut Builder, op: Simd, args: &[Operand]) -> Result<PerSlot> {
        Ok(match op {
            Simd::Lane => self.own_lanes(b),
            Simd::Group => self.splat(b.builtin(Builtin::SubgroupId, 0)),
            Simd::Shuffle => {
                let values = self.zero_inactive(b, &args[0]);
                let lane = &args[1];
                if lane.is_uniform {
                    self.splat(self.broadcast(b, &values, lane.slots[0]))
                } else {
                    lane.slots.iter().map(|&lane| self.gather(b, &values, lane)).collect()
                }
            }
            Simd::Rotate => {
                let values = self.zero_inactive(b, &args[0]);
                self.rotate(b, &values, &args[1])
            }
            Simd::ShuffleRelative(relation) => {
                let values = self.zero_inactive(b, &args[0]);
                self.shuffle_relative(b, &values, relation, &args[1])
            }
            Simd::Permute { keep, flip, all_active } => {
                let values = if all_active { args[0].slots.into() } else { self.zero_inactive(b, &args[0]) };
                self.permute(b, &values, keep.into(), flip.into())
            }
            Simd::Reduce(combine) => {
                let values = self.neutralize_inactive(b, &args[0], combine);
                self.splat(reduce(b, &values, combine))
            }
            Simd::ExclusiveScan(combine) => {
                let values = self.neutralize_inactive(b, &args[0], combine);
                exclusive_scan(b, &values, combine)
            }
            Simd::Ballot => self.splat(self.ballot(b, args[0].slots)),
            Simd::MatrixElement => return Err(Cause::Internal("a product of matrices was not lowered".into())),
        })
    }

    fn slot_count(&self) -> u32 {
        self.mask.len() as u32
    }

    fn simd_width(&self) -> u32 {
        self.subgroup_size * self.slot_count()
    }

    fn splat(&self, value: Value) -> PerSlot {
        smallvec![value; self.mask.len()]
    }

    fn zero_inactive(&self, b: &mut Builder, operand: &Operand) -> PerSlot {
        self.neutralize_inactive(b, operand, Binary::Or)
    }

    /// `operand`, with the identity of `combine` in the inactive lanes.
    fn neutralize_inactive(&self, b: &mut Builder, operand: &Operand, combine: Binary) -> PerSlot {
        let identity = b.identity(combine, b.ty(operand.slots[0]));
        operand.slots.iter().zip(self.mask).map(|(&x, &active)| b.select(active, x, identity)).collect()
    }

    fn own_lanes(&self, b: &mut Builder) -> PerSlot {
        let invocation = b.builtin(Builtin::SubgroupInvocation, 0);
        (0..self.slot_count()).map(|slot| b.add(invocation, slot * self.subgroup_size)).collect()
    }

    fn locate(&self, b: &mut Builder, lane: Value) -> LanePlace {
        let slot = b.udiv(lane, self.subgroup_size);
        let invocation = b.urem(lane, self.subgroup_size);
        LanePlace { slot, invocation }
    }

    /// The value in a uniform `lane`. Its invocation knows which slot is wanted, so one shuffle is enough.
    fn broadcast(&self, b: &mut Builder, values: &[Value], lane: Value) -> Value {
        let source = self.locate(b, lane);
        let wanted = b.select_by_index(source.slot, values);
        subgroup(b, Subgroup::Shuffle, &[wanted, source.invocation])
    }

    /// The value in any `lane`. Only the reader knows which slot it wants, so it fetches them all.
    fn gather(&self, b: &mut Builder, values: &[Value], lane: Value) -> Value {
        let source = self.locate(b, lane);
        let fetched = shuffle_all(b, values, source.invocation);
        b.select_by_index(source.slot, &fetched)
    }

    /// A shift is a rotation, since any value will do in the lanes that have no source.
    fn shuffle_relative(&self, b: &mut Builder, values: &[Value], relation: Relation, amount: &Operand) -> PerSlot {
        match relation {
            Relation::Down => self.rotate(b, values, amount),
            Relation::Up => {
                let simd_width = b.u32(self.simd_width());
                let distances: PerSlot = amount.slots.iter().map(|&amount| b.sub(simd_width, amount)).collect();
                self.rotate(b, values, &Operand { slots: &distances, ..*amount })
            }
            Relation::Xor if amount.is_uniform => self.flip_uniformly(b, values, amount.slots[0]),
            Relation::Xor => self.gather_each(b, values, Binary::Xor, amount.slots),
        }
    }

    /// Flips the bits that name the slot within each invocation, and then the rest across the subgroup.
    fn flip_uniformly(&self, b: &mut Builder, values: &[Value], bits: Value) -> PerSlot {
        let bits = self.locate(b, bits);
        let mut flipped = PerSlot::new();
        for slot in 0..self.slot_count() {
            let source = b.xor(bits.slot, slot);
            flipped.push(b.select_by_index(source, values));
        }
        let own = b.builtin(Builtin::SubgroupInvocation, 0);
        let source = b.xor(own, bits.invocation);
        shuffle_all(b, &flipped, source)
    }

    fn rotate(&self, b: &mut Builder, values: &[Value], distance: &Operand) -> PerSlot {
        if distance.is_uniform {
            self.rotate_uniformly(b, values, distance.slots[0])
        } else {
            self.gather_each(b, values, Binary::Add, distance.slots)
        }
    }

    /// Rotates by whole slots within each invocation, and then by the rest across the subgroup.
    fn rotate_uniformly(&self, b: &mut Builder, values: &[Value], distance: Value) -> PerSlot {
        let distance = self.locate(b, distance);
        let mut rotated = PerSlot::new();
        for slot in 0..self.slot_count() {
            let above = b.add(distance.slot, slot);
            let source = b.urem(above, self.slot_count());
            rotated.push(b.select_by_index(source, values));
        }
        if b.as_constant(distance.invocation) == Some(0) {
            return rotated;
        }

        let own = b.builtin(Builtin::SubgroupInvocation, 0);
        let above = b.add(own, distance.invocation);
        // Past the last invocation, the lanes go on in the next slot.
        let is_same_slot = b.ult(above, self.subgroup_size);
        let source = b.urem(above, self.subgroup_size);
        let fetched = shuffle_all(b, &rotated, source);
        let count = fetched.len();
        (0..count).map(|slot| b.select(is_same_slot, fetched[slot], fetched[(slot + 1) % count])).collect()
    }

    /// Reads from lane `own op amount`, wrapping around.
    fn gather_each(&self, b: &mut Builder, values: &[Value], op: Binary, amounts: &[Value]) -> PerSlot {
        let mut results = PerSlot::new();
        for (lane, &amount) in self.own_lanes(b).into_iter().zip(amounts) {
            let unwrapped = b.binary(op, lane, amount);
            let source = b.urem(unwrapped, self.simd_width());
            results.push(self.gather(b, values, source));
        }
        results
    }

    /// Reads from lane `own & keep ^ flip`. Each source slot is a constant, so one shuffle serves all its readers.
    fn permute(&self, b: &mut Builder, values: &[Value], keep: u32, flip: u32) -> PerSlot {
        let invocation_bits = self.subgroup_size - 1;
        let stays_in_invocation = keep & invocation_bits == invocation_bits && flip & invocation_bits == 0;
        let own = b.builtin(Builtin::SubgroupInvocation, 0);
        let kept = b.and(own, keep & invocation_bits);
        let source_invocation = b.xor(kept, flip & invocation_bits);

        let mut fetched = [None; MAX_SLOTS];
        let mut results = PerSlot::new();
        for slot in 0..self.slot_count() {
            let first_lane = slot * self.subgroup_size;
            let source_slot = (((first_lane & keep) ^ flip) / self.subgroup_size) as usize;
            let value = values[source_slot];
            if stays_in_invocation {
                results.push(value);
            } else {
                let shuffle = || subgroup(b, Subgroup::Shuffle, &[value, source_invocation]);
                results.push(*fetched[source_slot].get_or_insert_with(shuffle));
            }
        }
        results
    }

    fn ballot(&self, b: &mut Builder, conditions: &[Value]) -> Value {
        let mut bits = b.u32(0);
        for (slot, (&condition, &active)) in conditions.iter().zip(self.mask).enumerate() {
            let counts = b.and(condition, active);
            let [slot_bits] = ballot_words(b, counts);
            let placed = b.shl(slot_bits, slot as u32 * self.subgroup_size);
            bits = b.or(bits, placed);
        }
        bits
    }
}

/// Every slot of `invocation`.
fn shuffle_all(b: &mut Builder, values: &[Value], invocation: Value) -> PerSlot {
    values.iter().map(|&value| subgroup(b, Subgroup::Shuffle, &[value, invocation])).collect()
}

fn reduce(b: &mut Builder, values: &[Value], combine: Binary) -> Value {
    let mut own_total = values[0];
    for &value in &values[1..] {
        own_total = b.binary(combine, own_total, value);
    }
    subgroup(b, Subgroup::Reduce(combine), &[own_total])
}

/// Scans each slot across the subgroup, and combines that with the total of the slots below it.
fn exclusive_scan(b: &mut Builder, values: &[Value], combine: Binary) -> PerSlot {
    let mut results = PerSlot::new();
    let mut total_below = None;
    for &value in values {
        let mut scanned = subgroup(b, Subgroup::ExclusiveScan(combine), &[value]);
        let mut total = subgroup(b, Subgroup::Reduce(combine), &[value]);
        if let Some(below) = total_below {
            scanned = b.binary(combine, below, scanned);
            total = b.binary(combine, below, total);
        }
        results.push(scanned);
        total_below = Some(total);
    }
    results
}
