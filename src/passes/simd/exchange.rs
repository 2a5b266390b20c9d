//! SIMD operations among emulated lanes. Lane `slot * invocations + invocation` lives in that slot of that invocation,
//! and all invocations of the subgroup are present.

use super::{ballot_words, subgroup};
use crate::ir::{Binary, Builder, Builtin, Simd, Subgroup, Value};
use smallvec::{SmallVec, smallvec};

/// One value for each lane that an invocation carries.
pub type Slots = SmallVec<[Value; 8]>;

pub struct Exchange<'a> {
    /// The subgroup size.
    pub invocations: u32,
    /// Which lanes take part.
    pub mask: &'a [Value],
}

impl Exchange<'_> {
    /// `second_is_uniform`: the lane or the distance, if `op` takes one, is the same in all lanes.
    pub fn lower(&self, b: &mut Builder, op: Simd, args: &[Slots], second_is_uniform: bool) -> Slots {
        let shared = |value| smallvec![value; self.mask.len()];
        match op {
            Simd::Lane => self.lanes(b),
            Simd::Group => shared(b.builtin(Builtin::SubgroupId, 0)),
            Simd::Shuffle | Simd::Rotate => {
                let offered = self.offered(b, &args[0], Binary::Or);
                match (op, second_is_uniform.then(|| args[1][0])) {
                    (Simd::Shuffle, Some(lane)) => shared(self.broadcast(b, &offered, lane)),
                    (Simd::Shuffle, None) => args[1].iter().map(|&lane| self.gather(b, &offered, lane)).collect(),
                    (_, Some(distance)) => self.rotate(b, &offered, distance),
                    (_, None) => self.rotate_each(b, &offered, &args[1]),
                }
            }
            Simd::Permute { keep, flip, .. } => {
                let offered = self.offered(b, &args[0], Binary::Or);
                self.permute(b, &offered, keep.into(), flip.into())
            }
            Simd::Reduce(combine) => {
                let offered = self.offered(b, &args[0], combine);
                let own = offered[1..].iter().fold(offered[0], |total, &x| b.binary(combine, total, x));
                shared(subgroup(b, Subgroup::Reduce(combine), &[own]))
            }
            Simd::ExclusiveScan(combine) => {
                let offered = self.offered(b, &args[0], combine);
                scan(b, &offered, combine)
            }
            Simd::Ballot => shared(self.ballot(b, &args[0])),
        }
    }

    /// `slots`, with the identity of `combine` in the inactive lanes.
    fn offered(&self, b: &mut Builder, slots: &[Value], combine: Binary) -> Slots {
        let identity = b.identity(combine, b.ty(slots[0]));
        slots.iter().zip(self.mask).map(|(&x, &active)| b.select(active, x, identity)).collect()
    }

    fn lanes(&self, b: &mut Builder) -> Slots {
        let invocation = b.builtin(Builtin::SubgroupInvocation, 0);
        (0..self.mask.len() as u32).map(|slot| b.add(invocation, slot * self.invocations)).collect()
    }

    /// The slot and the invocation of `lane`.
    fn split(&self, b: &mut Builder, lane: Value) -> (Value, Value) {
        (b.udiv(lane, self.invocations), b.urem(lane, self.invocations))
    }

    fn broadcast(&self, b: &mut Builder, offered: &[Value], lane: Value) -> Value {
        let (slot, invocation) = self.split(b, lane);
        let picked = b.select_by_index(slot, offered);
        subgroup(b, Subgroup::Shuffle, &[picked, invocation])
    }

    fn gather(&self, b: &mut Builder, offered: &[Value], lane: Value) -> Value {
        let (slot, invocation) = self.split(b, lane);
        let moved: Slots = offered.iter().map(|&x| subgroup(b, Subgroup::Shuffle, &[x, invocation])).collect();
        b.select_by_index(slot, &moved)
    }

    fn rotate(&self, b: &mut Builder, offered: &[Value], distance: Value) -> Slots {
        let count = offered.len();
        let (whole, part) = self.split(b, distance);
        let turned: Slots = (0..count as u32)
            .map(|slot| {
                let above = b.add(whole, slot);
                let source = b.urem(above, count as u32);
                b.select_by_index(source, offered)
            })
            .collect();
        if b.as_constant(part) == Some(0) {
            return turned;
        }
        let own = b.builtin(Builtin::SubgroupInvocation, 0);
        let above = b.add(own, part);
        let (stays, source) = (b.ult(above, self.invocations), b.urem(above, self.invocations));
        let moved: Slots = turned.iter().map(|&x| subgroup(b, Subgroup::Shuffle, &[x, source])).collect();
        (0..count).map(|slot| b.select(stays, moved[slot], moved[(slot + 1) % count])).collect()
    }

    fn rotate_each(&self, b: &mut Builder, offered: &[Value], distances: &[Value]) -> Slots {
        let lanes = self.lanes(b);
        let rotate = |(lane, &distance)| {
            let above = b.add(lane, distance);
            let source = b.urem(above, self.invocations * offered.len() as u32);
            self.gather(b, offered, source)
        };
        lanes.into_iter().zip(distances).map(rotate).collect()
    }

    /// The source's slot is known here, so one shuffle serves all the slots that read from it.
    fn permute(&self, b: &mut Builder, offered: &[Value], keep: u32, flip: u32) -> Slots {
        let low = self.invocations - 1;
        let own = b.builtin(Builtin::SubgroupInvocation, 0);
        let kept = b.and(own, keep & low);
        let invocation = b.xor(kept, flip & low);
        let mut moved = [None; 8];
        (0..offered.len() as u32)
            .map(|slot| {
                let source = ((((slot * self.invocations) & keep) ^ flip) / self.invocations) as usize;
                if keep & low == low && flip & low == 0 {
                    return offered[source];
                }
                *moved[source].get_or_insert_with(|| subgroup(b, Subgroup::Shuffle, &[offered[source], invocation]))
            })
            .collect()
    }

    fn ballot(&self, b: &mut Builder, conditions: &[Value]) -> Value {
        let mut bits = b.u32(0);
        for ((&condition, &active), slot) in conditions.iter().zip(self.mask).zip(0..) {
            let counts = b.and(condition, active);
            let [word] = ballot_words(b, counts);
            let placed = b.shl(word, slot * self.invocations);
            bits = b.or(bits, placed);
        }
        bits
    }
}

fn scan(b: &mut Builder, offered: &[Value], combine: Binary) -> Slots {
    let mut below = None;
    let scan_slot = |&x: &Value| {
        let with_below = |b: &mut Builder, value| below.map_or(value, |below| b.binary(combine, below, value));
        let within = subgroup(b, Subgroup::ExclusiveScan(combine), &[x]);
        let total = subgroup(b, Subgroup::Reduce(combine), &[x]);
        let (result, through) = (with_below(b, within), with_below(b, total));
        below = Some(through);
        result
    };
    offered.iter().map(scan_slot).collect()
}
