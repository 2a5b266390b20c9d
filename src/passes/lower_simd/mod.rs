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
//!
//! A shuffle takes the most particular form that the device has, since the general one is a loop on some. Metal reads
//! zero from an inactive lane, which takes a guard, unless the SIMD-group is full and no branch has parted its lanes.
//! Every definition must dominate its uses beforehand, for the divergence analysis.

mod quads;

use super::Workgroup;
use super::analysis::Divergence;
use super::subgroup::{ballot_words, subgroup};
use crate::error::{Cause, Result};
use crate::ir::{Binary, Builder, Builtin, Op, QUAD, Relation, Simd, Subgroup, Type, Value};
use crate::{Feature, Features, Stage, Target};

pub fn run(b: &mut Builder, stage: Stage, workgroup: Option<Workgroup>, target: &Target) -> Result<()> {
    let count = (target.subgroup_size / target.simd_width).max(1);
    let clusters = Clusters { width: target.simd_width, count, features: target.features };
    if stage == Stage::Fragment {
        quads::lower_swaps(b, target.simd_width)?;
    }
    let asks_for_active_lanes =
        |op| matches!(op, Op::Simd(Simd::Shuffle | Simd::Rotate | Simd::ShuffleRelative(_) | Simd::Permute { .. }));
    let mut divergence = None;
    if workgroup.is_some_and(Workgroup::is_padded) && b.any_op(&b.code, &asks_for_active_lanes) {
        divergence = Some(Divergence::new(b));
    }
    b.rewrite(|b, value| {
        let Op::Simd(op) = b[value].op else { return Ok(None) };
        let active = match &divergence {
            Some(divergence) if !divergence.is_in_divergent_code(value) => Active::All,
            _ => Active::Unknown,
        };
        let args = b[value].args.clone();
        clusters.lower(b, op, &args, active).map(Some)
    })
}

/// Which lanes of the SIMD-group run an operation.
#[derive(Clone, Copy, PartialEq)]
enum Active {
    All,
    Unknown,
}

/// How a subgroup is cut into SIMD-groups.
struct Clusters {
    /// The lanes in each.
    width: u32,
    count: u32,
    features: Features,
}

impl Clusters {
    fn lower(&self, b: &mut Builder, op: Simd, args: &[Value], active: Active) -> Result<Value> {
        Ok(match op {
            Simd::Lane => self.own_lane(b),
            Simd::Group => {
                let subgroup = b.builtin(Builtin::SubgroupId, 0);
                let first_group = b.mul(subgroup, self.count);
                let cluster = self.own_cluster(b);
                b.add(first_group, cluster)
            }
            Simd::Shuffle => self.shuffle(b, args[0], args[1], active),
            Simd::Rotate => {
                let source = self.relative_lane(b, Relation::Down, args[1]);
                self.shuffle(b, args[0], source, active)
            }
            Simd::ShuffleRelative(relation) => self.shuffle_relative(b, args[0], relation, args[1], active),
            Simd::Permute { keep, flip, all_active } => {
                let active = if all_active { Active::All } else { active };
                self.permute(b, args[0], keep.into(), flip.into(), active)
            }
            Simd::Reduce(combine) => self.reduce(b, combine, args[0]),
            Simd::ExclusiveScan(combine) => self.within_cluster(b, Subgroup::ExclusiveScan(combine), combine, args[0]),
            Simd::Ballot => self.ballot(b, args[0]),
            Simd::MatrixElement => return Err(Cause::Internal("a product of matrices was not lowered".into())),
        })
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

    /// The lane that `amount` leads to, wrapping around.
    fn relative_lane(&self, b: &mut Builder, relation: Relation, amount: Value) -> Value {
        let own = self.own_lane(b);
        let unwrapped = b.binary(relation.operator(), own, amount);
        b.urem(unwrapped, self.width)
    }

    /// `x` as `lane` has it.
    fn shuffle(&self, b: &mut Builder, x: Value, lane: Value, active: Active) -> Value {
        let first = self.first_invocation(b);
        let source = b.add(first, lane);
        let moved = subgroup(b, Subgroup::Shuffle, &[x, source]);
        self.zero_if_inactive(b, moved, lane, active)
    }

    fn shuffle_relative(&self, b: &mut Builder, x: Value, relation: Relation, amount: Value, active: Active) -> Value {
        let source = self.relative_lane(b, relation, amount);
        if relation != Relation::Xor && !self.features.contains(Feature::SubgroupShuffleRelative) {
            return self.shuffle(b, x, source, active);
        }
        let moved = subgroup(b, Subgroup::ShuffleRelative(relation), &[x, amount]);
        self.zero_if_inactive(b, moved, source, active)
    }

    /// `x` as lane `own & keep ^ flip` has it.
    fn permute(&self, b: &mut Builder, x: Value, keep: u32, flip: u32, active: Active) -> Value {
        let own = self.own_lane(b);
        let kept = b.and(own, keep);
        let source = b.xor(kept, flip);
        if keep != self.width - 1 {
            return self.shuffle(b, x, source, active);
        }
        let moved = if (1..QUAD).contains(&flip) && self.features.contains(Feature::SubgroupQuad) {
            subgroup(b, Subgroup::QuadSwap(flip as u8), &[x])
        } else {
            let flip = b.u32(flip);
            subgroup(b, Subgroup::ShuffleRelative(Relation::Xor), &[x, flip])
        };
        self.zero_if_inactive(b, moved, source, active)
    }

    /// `moved`, which came from lane `source`, or zero if that is inactive.
    fn zero_if_inactive(&self, b: &mut Builder, moved: Value, source: Value, active: Active) -> Value {
        if active == Active::All {
            return moved;
        }
        let always = b.bool(true);
        let active_mask = self.ballot(b, always);
        let shifted = b.lshr(active_mask, source);
        let is_active = b.resize_unsigned(shifted, Type::Bool);
        b.select(is_active, moved, 0)
    }

    fn reduce(&self, b: &mut Builder, combine: Binary, x: Value) -> Value {
        if self.count > 1 && b.ty(x) != Type::I64 && self.features.contains(Feature::SubgroupClustered) {
            return subgroup(b, Subgroup::ClusteredReduce(combine, self.width as u8), &[x]);
        }
        self.within_cluster(b, Subgroup::Reduce(combine), combine, x)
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
        run(&mut b, Stage::Kernel, None, &Target::default()).unwrap();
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
    fn a_shuffle_has_a_guard_only_where_its_source_may_be_inactive() {
        let count_guards = |workgroup: Workgroup| {
            let mut b = Builder::default();
            let input = divergent(&mut b);
            let one = b.u32(1);
            let shift = |b: &mut Builder| {
                b.append(Op::Simd(Simd::ShuffleRelative(Relation::Down)), Type::I32, &[input, one]);
            };
            shift(&mut b);
            let is_low = b.ult(input, 8);
            b.if_then(is_low, shift);
            run(&mut b, Stage::Kernel, Some(workgroup), &Target::default()).unwrap();
            let text = b.to_string();
            assert_eq!(text.matches("Subgroup(ShuffleRelative(Down))").count(), 2);
            text.matches("Subgroup(Ballot)").count()
        };
        assert_eq!(count_guards(Workgroup::Flat { threads: 32, invocations: 32 }), 1);
        // The last SIMD-group of this one may be short.
        assert_eq!(count_guards(Workgroup::Flat { threads: 1, invocations: 1 }), 2);
    }

    #[test]
    fn a_subgroup_of_64_without_clustered_operations_reduces_each_half_apart() {
        let mut b = sum_of_lanes();
        let mut target = Target { subgroup_size: 64, ..Target::default() };
        target.features.remove(Feature::SubgroupClustered);
        run(&mut b, Stage::Kernel, None, &target).unwrap();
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
