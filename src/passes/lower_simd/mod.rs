//! Replaces Metal's SIMD-group operations by the device's subgroup operations, with one invocation for each lane.
//!
//! | The subgroup is | A SIMD-group is |
//! |---|---|
//! | as wide | the subgroup |
//! | wider | one of the equal clusters that the subgroup is cut into |
//! | narrower, with no threadgroups | the subgroup, and the upper lanes stay inactive: nothing can regroup the invocations |
//! | narrower, with threadgroups | left to [`emulate_simd`](super::emulate_simd) |
//!
//! The first is the second with one cluster, and folding removes the difference.

mod quads;

use super::subgroup::{ballot_words, subgroup};
use crate::error::Result;
use crate::ir::{Binary, Builder, Builtin, Op, Simd, Subgroup, Type, Value};
use crate::{Stage, Target};

pub fn run(b: &mut Builder, stage: Stage, target: &Target) -> Result<()> {
    let clusters = Clusters { width: target.simd_width, count: (target.subgroup_size / target.simd_width).max(1) };
    if stage == Stage::Fragment {
        quads::lower_swaps(b, target.simd_width)?;
    }
    b.rewrite(|b, value| {
        let Op::Simd(op) = b[value].op else { return Ok(None) };
        let args = b[value].args.clone();
        Ok(Some(clusters.lower(b, op, &args)))
    })
}

/// How a subgroup is cut into SIMD-groups.
struct Clusters {
    /// The lanes in each.
    width: u32,
    count: u32,
}

impl Clusters {
    fn lower(&self, b: &mut Builder, op: Simd, args: &[Value]) -> Value {
        match op {
            Simd::Lane => self.own_lane(b),
            Simd::Group => {
                let subgroup = b.builtin(Builtin::SubgroupId, 0);
                let first_group = b.mul(subgroup, self.count);
                let cluster = self.own_cluster(b);
                b.add(first_group, cluster)
            }
            Simd::Shuffle => self.shuffle_or_zero(b, args[0], args[1]),
            Simd::Rotate => {
                let lane = self.own_lane(b);
                let above = b.add(lane, args[1]);
                let source = b.urem(above, self.width);
                self.shuffle_or_zero(b, args[0], source)
            }
            Simd::Permute { keep, flip, all_active } => {
                let lane = self.own_lane(b);
                let kept = b.and(lane, u32::from(keep));
                let source = b.xor(kept, u32::from(flip));
                if all_active { self.shuffle(b, args[0], source) } else { self.shuffle_or_zero(b, args[0], source) }
            }
            Simd::Reduce(combine) => self.within_cluster(b, Subgroup::Reduce(combine), combine, args[0]),
            Simd::ExclusiveScan(combine) => self.within_cluster(b, Subgroup::ExclusiveScan(combine), combine, args[0]),
            Simd::Ballot => self.ballot(b, args[0]),
        }
    }

    fn own_lane(&self, b: &mut Builder) -> Value {
        let invocation = b.builtin(Builtin::SubgroupInvocation, 0);
        if self.count == 1 { invocation } else { b.urem(invocation, self.width) }
    }

    fn own_cluster(&self, b: &mut Builder) -> Value {
        if self.count == 1 {
            return b.u32(0);
        }
        let invocation = b.builtin(Builtin::SubgroupInvocation, 0);
        b.udiv(invocation, self.width)
    }

    /// The invocation that is lane 0 of this cluster.
    fn first_invocation(&self, b: &mut Builder) -> Value {
        let cluster = self.own_cluster(b);
        b.mul(cluster, self.width)
    }

    /// `x` as `lane` has it, which must be active.
    fn shuffle(&self, b: &mut Builder, x: Value, lane: Value) -> Value {
        let first = self.first_invocation(b);
        let source = b.add(first, lane);
        subgroup(b, Subgroup::Shuffle, &[x, source])
    }

    /// `x` as `lane` has it, or zero if that is inactive.
    fn shuffle_or_zero(&self, b: &mut Builder, x: Value, lane: Value) -> Value {
        let moved = self.shuffle(b, x, lane);
        let always = b.bool(true);
        let active_mask = self.ballot(b, always);
        let shifted = b.lshr(active_mask, lane);
        let is_active = b.resize_unsigned(shifted, Type::Bool);
        b.select(is_active, moved, 0)
    }

    /// Runs `op` once for each cluster, with the other clusters contributing the identity of `combine`.
    fn within_cluster(&self, b: &mut Builder, op: Subgroup, combine: Binary, x: Value) -> Value {
        let own_cluster = self.own_cluster(b);
        let identity = b.identity(combine, b.ty(x));
        let mut result = identity;
        for cluster in 0..self.count {
            let is_own = b.eq(own_cluster, cluster);
            let contribution = b.select(is_own, x, identity);
            let combined = subgroup(b, op, &[contribution]);
            result = b.select(is_own, combined, result);
        }
        result
    }

    /// This cluster's bits of the subgroup's ballot.
    fn ballot(&self, b: &mut Builder, condition: Value) -> Value {
        let words = ballot_words::<{ Subgroup::BALLOT_WORDS }>(b, condition);
        let used_words = (self.count * self.width).div_ceil(u32::BITS) as usize;
        let first = self.first_invocation(b);
        let word_index = b.udiv(first, u32::BITS);
        let shift = b.urem(first, u32::BITS);
        let word = b.select_by_index(word_index, &words[..used_words]);
        let bits = b.lshr(word, shift);
        b.and(bits, u32::MAX >> (u32::BITS - self.width))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_ir, divergent, output};

    fn sum_of_lanes() -> Builder {
        let mut b = Builder::default();
        let input = divergent(&mut b);
        let sum = b.append(Op::Simd(Simd::Reduce(Binary::Add)), Type::I32, &[input]);
        output(&mut b, sum);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %1: I32 = Simd(Reduce(Add)) %0
            StoreElement(Object(ObjectId(0))) 0x0 %1
            ",
        );
        b
    }

    #[test]
    fn a_subgroup_of_32_is_a_simd_group() {
        let mut b = sum_of_lanes();
        run(&mut b, Stage::Kernel, &Target::default()).unwrap();
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %5: I32 = Subgroup(Reduce(Add)) %0
            StoreElement(Object(ObjectId(0))) 0x0 %5
            ",
        );
    }

    #[test]
    fn a_subgroup_of_64_reduces_each_half_apart() {
        let mut b = sum_of_lanes();
        run(&mut b, Stage::Kernel, &Target { subgroup_size: 64, ..Target::default() }).unwrap();
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %4: I32 = Input(PortId(1), 0)
            %7: I32 = Binary(LShr) %4 0x5
            %8: Bool = Compare(Eq) %7 0x0
            %9: I32 = Select %8 %0 0x0
            %10: I32 = Subgroup(Reduce(Add)) %9
            %11: I32 = Select %8 %10 0x0
            %13: Bool = Compare(Eq) %7 0x1
            %14: I32 = Select %13 %0 0x0
            %15: I32 = Subgroup(Reduce(Add)) %14
            %16: I32 = Select %13 %15 %11
            StoreElement(Object(ObjectId(0))) 0x0 %16
            ",
        );
    }
}
