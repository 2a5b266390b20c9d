//! SIMD-groups as whole subgroups, or as equal clusters of a wider one.

use super::{ballot_words, subgroup};
use crate::error::Result;
use crate::ir::{Binary, Builder, Builtin, Op, Simd, Subgroup, Type, Value};
use crate::{Stage, Target};

pub fn run(b: &mut Builder, stage: Stage, target: &Target) -> Result<()> {
    let width = target.simd_width;
    let cluster =
        Cluster { width, count: (target.subgroup_size / width).max(1), has_helpers: stage == Stage::Fragment };
    b.rewrite(|b, value| {
        let Op::Simd(op) = b[value].op else { return Ok(None) };
        let args = b[value].args.clone();
        Ok(Some(cluster.lower(b, op, &args)))
    })
}

struct Cluster {
    width: u32,
    /// How many a subgroup holds.
    count: u32,
    has_helpers: bool,
}

impl Cluster {
    fn lane(&self, b: &mut Builder) -> Value {
        let invocation = b.builtin(Builtin::SubgroupInvocation, 0);
        if self.count == 1 { invocation } else { b.urem(invocation, self.width) }
    }

    /// Which of the subgroup's clusters this is.
    fn number(&self, b: &mut Builder) -> Value {
        if self.count == 1 {
            return b.u32(0);
        }
        let invocation = b.builtin(Builtin::SubgroupInvocation, 0);
        b.udiv(invocation, self.width)
    }

    fn lower(&self, b: &mut Builder, op: Simd, args: &[Value]) -> Value {
        match op {
            Simd::Lane => self.lane(b),
            Simd::Group => {
                let subgroup = b.builtin(Builtin::SubgroupId, 0);
                let (first, number) = (b.mul(subgroup, self.count), self.number(b));
                b.add(first, number)
            }
            Simd::Shuffle => self.shuffle(b, args[0], args[1], false),
            Simd::Rotate => {
                let lane = self.lane(b);
                let above = b.add(lane, args[1]);
                let source = b.urem(above, self.width);
                self.shuffle(b, args[0], source, false)
            }
            Simd::Permute { keep, flip: flip @ 1..=3, .. } if self.has_helpers && u32::from(keep) == self.width - 1 => {
                subgroup(b, Subgroup::QuadSwap(flip), args)
            }
            Simd::Permute { keep, flip, all_active } => {
                let lane = self.lane(b);
                let kept = b.and(lane, u32::from(keep));
                let source = b.xor(kept, u32::from(flip));
                self.shuffle(b, args[0], source, all_active)
            }
            Simd::Reduce(combine) => self.within_cluster(b, Subgroup::Reduce(combine), combine, args[0]),
            Simd::ExclusiveScan(combine) => self.within_cluster(b, Subgroup::ExclusiveScan(combine), combine, args[0]),
            Simd::Ballot => self.ballot(b, args[0]),
        }
    }

    fn shuffle(&self, b: &mut Builder, x: Value, lane: Value, all_active: bool) -> Value {
        let number = self.number(b);
        let first = b.mul(number, self.width);
        let source = b.add(first, lane);
        let moved = subgroup(b, Subgroup::Shuffle, &[x, source]);
        if all_active {
            return moved;
        }
        let yes = b.bool(true);
        let active = self.ballot(b, yes);
        let bits = b.lshr(active, lane);
        let is_active = b.resize_unsigned(bits, Type::Bool);
        b.select(is_active, moved, 0)
    }

    /// Runs `op` once for each cluster, with the other clusters offering the identity.
    fn within_cluster(&self, b: &mut Builder, op: Subgroup, combine: Binary, x: Value) -> Value {
        let (number, identity) = (self.number(b), b.identity(combine, b.ty(x)));
        (0..self.count).fold(identity, |result, cluster| {
            let is_own = b.eq(number, cluster);
            let offered = b.select(is_own, x, identity);
            let combined = subgroup(b, op, &[offered]);
            b.select(is_own, combined, result)
        })
    }

    fn ballot(&self, b: &mut Builder, condition: Value) -> Value {
        let (words, number) = (ballot_words::<4>(b, condition), self.number(b));
        let first = b.mul(number, self.width);
        let (index, shift) = (b.udiv(first, 32), b.urem(first, 32));
        let word = b.select_by_index(index, &words[..(self.count * self.width).div_ceil(32) as usize]);
        let bits = b.lshr(word, shift);
        b.and(bits, u32::MAX >> (32 - self.width))
    }
}
