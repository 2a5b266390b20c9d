//! Finds by how much an integer differs between the lanes of a SIMD-group.
//!
//! An index into a tile is mostly a part that all lanes share, such as the tile's start, plus a function of the lane's
//! number. Where that is so, the analysis gives the function's value for each lane, so that one lane can compute
//! another's index from its own. It works on demand, back from the value that is asked about.

use super::Divergence;
use crate::fold::integer;
use crate::ir::matrix::LANES;
use crate::ir::{Binary, Body, Cast, Op, Simd, Type, Value, Values, Variable, for_each_inst};
use rustc_hash::FxHashMap;
use std::array;

/// How many definitions back a question is followed.
const MAX_DEPTH: u32 = 64;

/// A number for each lane.
pub type PerLane = [u64; LANES as usize];

/// An integer that is `offsets[lane] + shared` in each lane, wrapping at its type's width.
#[derive(Clone, Copy)]
struct Split {
    offsets: PerLane,
    /// All that is known of `shared`: the bits that it may have.
    shared_bits: u64,
}

pub struct LaneOffsets<'a> {
    body: &'a Body,
    divergence: &'a Divergence,
    /// The bits that a SIMD-group's index may have.
    group_bits: u64,
    /// For each variable, the instructions that set it.
    writes: Vec<Values>,
    splits: FxHashMap<Value, Option<Split>>,
    variable_splits: FxHashMap<Variable, Option<Split>>,
}

impl<'a> LaneOffsets<'a> {
    /// A threadgroup has at most `max_groups` SIMD-groups.
    pub fn new(body: &'a Body, divergence: &'a Divergence, max_groups: u32) -> Self {
        let mut writes = vec![Values::new(); body.variables.len()];
        for_each_inst(&body.code, &mut |value| {
            if let Op::Set(variable) = body[value].op {
                writes[variable.index()].push(value);
            }
        });
        let group_bits = u64::from(max_groups).next_power_of_two() - 1;
        Self {
            body,
            divergence,
            group_bits,
            writes,
            splits: FxHashMap::default(),
            variable_splits: FxHashMap::default(),
        }
    }

    fn is_uniform(&self, value: Value) -> bool {
        !self.divergence.varies_by_lane(value)
    }

    /// What each lane adds to a part of the integer `value` that all of them share, where all of them compute it.
    pub fn of(&mut self, value: Value) -> Option<PerLane> {
        Some(self.split(value, MAX_DEPTH)?.offsets)
    }

    fn split(&mut self, value: Value, depth: u32) -> Option<Split> {
        if let Some(&split) = self.splits.get(&value) {
            return split;
        }
        // A value that depends on itself, through a variable, finds this.
        self.splits.insert(value, None);
        let mut split = self.split_definition(value, depth);
        if split.is_none() && self.is_uniform(value) {
            split = Some(Split::shared(self.body[value].ty.mask()));
        }
        self.splits.insert(value, split);
        split
    }

    fn split_definition(&mut self, value: Value, depth: u32) -> Option<Split> {
        let depth = depth.checked_sub(1)?;
        let inst = &self.body[value];
        match inst.op {
            Op::Const(bits) => Some(Split::constant(bits)),
            Op::Simd(Simd::Lane) => Some(Split::known(array::from_fn(|lane| lane as u64))),
            Op::Simd(Simd::Group) => Some(Split::shared(self.group_bits)),
            Op::Get(variable) if !self.is_uniform(value) => self.split_variable(variable, depth),
            Op::Cast(op @ (Cast::Unsigned | Cast::Signed)) => {
                self.split(inst.args[0], depth)?.resize(op, self.body[inst.args[0]].ty, inst.ty)
            }
            Op::Binary(op) if inst.ty.is_int() => {
                let x = self.split(inst.args[0], depth)?;
                let y = self.split(inst.args[1], depth)?;
                x.combine(op, y, inst.ty)
            }
            // Not knowing is always right.
            _ => None,
        }
    }

    fn split_variable(&mut self, variable: Variable, depth: u32) -> Option<Split> {
        if let Some(&split) = self.variable_splits.get(&variable) {
            return split;
        }
        self.variable_splits.insert(variable, None);
        let split = self.split_writes(variable, depth);
        self.variable_splits.insert(variable, split);
        split
    }

    /// All lanes must write the variable together, and each write must leave the same differences between them.
    fn split_writes(&mut self, variable: Variable, depth: u32) -> Option<Split> {
        let ty = self.body.variables[variable.index()].ty;
        let mut found = None;
        let writes = self.writes[variable.index()].clone();
        for &write in &writes {
            if self.divergence.is_partial_write(self.body, write) {
                return None;
            }
            let written = self.body[write].args[0];
            if self.is_uniform_step(variable, written, depth) {
                continue;
            }
            let split = self.split(written, depth)?;
            if writes.len() == 1 {
                return Some(split);
            }
            let offsets = split.offsets;
            let differences = offsets.map(|offset| offset.wrapping_sub(offsets[0]) & ty.mask());
            if *found.get_or_insert(differences) != differences {
                return None;
            }
        }
        Some(Split { offsets: found?, shared_bits: ty.mask() })
    }

    /// Whether `value` is what `variable` held, moved by the same amount in all lanes.
    fn is_uniform_step(&self, variable: Variable, mut value: Value, depth: u32) -> bool {
        for _ in 0..depth {
            let inst = &self.body[value];
            value = match (inst.op, &inst.args[..]) {
                (Op::Binary(Binary::Add | Binary::Sub), &[x, step]) if self.is_uniform(step) => x,
                (Op::Binary(Binary::Add), &[step, x]) if self.is_uniform(step) => x,
                (op, _) => return op == Op::Get(variable),
            };
        }
        false
    }
}

impl Split {
    fn known(offsets: PerLane) -> Self {
        Self { offsets, shared_bits: 0 }
    }

    fn constant(bits: u64) -> Self {
        Self::known([bits; _])
    }

    fn shared(shared_bits: u64) -> Self {
        Self { offsets: [0; _], shared_bits }
    }

    fn as_constant(&self) -> Option<u64> {
        let first = self.offsets[0];
        let is_constant = self.shared_bits == 0 && self.offsets.iter().all(|&offset| offset == first);
        if is_constant { Some(first) } else { None }
    }

    /// The bits that the offset of any lane has.
    fn offset_bits(&self) -> u64 {
        self.offsets.iter().fold(0, |bits, offset| bits | offset)
    }

    /// The bits that the sum may have, before it wraps.
    fn sum_bits(&self) -> u64 {
        bits_of_sum(self.offset_bits(), self.shared_bits)
    }

    /// Whether the sum neither wraps nor reaches the sign bit.
    fn is_positive(&self, ty: Type) -> bool {
        self.sum_bits() <= ty.mask() >> 1
    }

    /// Whether the two parts add up with no carry.
    fn is_disjoint(&self) -> bool {
        self.offset_bits() & self.shared_bits == 0
    }

    fn resize(&self, op: Cast, from: Type, to: Type) -> Option<Self> {
        let max_unchanged = if op == Cast::Signed { from.mask() >> 1 } else { from.mask() };
        if to.bits() > from.bits() && self.sum_bits() > max_unchanged {
            return None;
        }
        Some(Self { offsets: self.offsets.map(|offset| offset & to.mask()), shared_bits: self.shared_bits & to.mask() })
    }

    fn combine(&self, op: Binary, other: Self, ty: Type) -> Option<Self> {
        let (op, other) = self.simplify(op, other, ty);
        let shared_bits = self.combine_shared_bits(op, &other, ty)? & ty.mask();
        let mut offsets = self.offsets;
        for (offset, &operand) in offsets.iter_mut().zip(&other.offsets) {
            *offset = integer::binary(op, ty, *offset, operand)? & ty.mask();
        }
        Some(Self { offsets, shared_bits })
    }

    /// Another operation and right operand that give the same, and have a rule.
    fn simplify(&self, op: Binary, other: Self, ty: Type) -> (Binary, Self) {
        if op == Binary::Or && self.sum_bits() & other.sum_bits() == 0 {
            return (Binary::Add, other);
        }
        let is_positive = self.is_positive(ty) && other.is_positive(ty);
        match (op, other.as_constant()) {
            (Binary::SDiv, Some(divisor)) if is_positive && divisor.is_power_of_two() => {
                (Binary::LShr, Self::constant(divisor.ilog2().into()))
            }
            (Binary::SRem, Some(divisor)) if is_positive && divisor.is_power_of_two() => {
                (Binary::And, Self::constant(divisor - 1))
            }
            _ => (op, other),
        }
    }

    /// The bits of the shared part of `self op other`, if the operation can be done on the offsets by themselves.
    fn combine_shared_bits(&self, op: Binary, other: &Self, ty: Type) -> Option<u64> {
        let own = self.shared_bits;
        match op {
            _ if own == 0 && other.shared_bits == 0 => Some(0),
            Binary::Add => Some(bits_of_sum(own, other.shared_bits)),
            Binary::Sub if other.shared_bits == 0 => Some(own),
            Binary::Sub => Some(ty.mask()),
            Binary::Mul => Some(bits_of_product(own, other.as_constant()?)),
            Binary::Shl => own.checked_shl(other.as_constant()?.try_into().ok()?),
            Binary::And => {
                let mask = other.as_constant()?;
                let is_below_shared = mask < lowest_bit(own);
                let keeps_all = self.sum_bits() & !mask == 0;
                if self.is_disjoint() || is_below_shared || keeps_all { Some(own & mask) } else { None }
            }
            Binary::LShr | Binary::AShr => {
                let count = u32::try_from(other.as_constant()?).ok()?;
                let loses_no_carry = self.is_disjoint() || own.trailing_zeros() >= count;
                if loses_no_carry && self.is_positive(ty) { own.checked_shr(count) } else { None }
            }
            _ => None,
        }
    }
}

fn lowest_bit(bits: u64) -> u64 {
    bits & bits.wrapping_neg()
}

/// The bits that a multiple of `unit`, a power of two, may have if it is at most `max`. Neither is zero.
fn bits_between(unit: u64, max: u64) -> u64 {
    (u64::MAX >> max.leading_zeros()) & !(unit - 1)
}

/// The bits that a sum may have, from those that its terms may have.
fn bits_of_sum(x: u64, y: u64) -> u64 {
    if x & y == 0 { x | y } else { bits_between(lowest_bit(x | y), x.saturating_add(y)) }
}

/// The same for a product with a known `factor`.
fn bits_of_product(bits: u64, factor: u64) -> u64 {
    match lowest_bit(bits).checked_mul(lowest_bit(factor)) {
        None | Some(0) => 0,
        Some(_) if factor.is_power_of_two() => bits << factor.ilog2(),
        Some(unit) => bits_between(unit, bits.saturating_mul(factor)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Builder;
    use crate::passes::testing::uniform;
    use fastrand::Rng;

    const GROUPS: u32 = 8;

    /// A random integer from `leaves`, which are all `I32`. Built on constants, it folds to its value.
    fn random_index(b: &mut Builder, rng: &mut Rng, leaves: [Value; 3], depth: u32) -> Value {
        use Binary::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, Xor};
        if depth == 0 {
            return leaves[rng.usize(..leaves.len())];
        }
        let x = random_index(b, rng, leaves, depth - 1);
        match rng.u32(..5) {
            0 => b.binary([Shl, LShr, AShr][rng.usize(..3)], x, [1, 2, 5, 11, 27][rng.usize(..5)]),
            1 | 2 => {
                let op = [Add, And, Mul, Or, SDiv, SRem, Xor][rng.usize(..7)];
                b.binary(op, x, [2, 3, 4, 7, 24, 32, 0xffff, -8][rng.usize(..8)])
            }
            3 => {
                let narrow = b.resize_unsigned(x, [Type::I8, Type::I16][rng.usize(..2)]);
                b.cast([Cast::Signed, Cast::Unsigned][rng.usize(..2)], narrow, Type::I32)
            }
            _ => {
                let y = random_index(b, rng, leaves, depth - 1);
                b.binary([Add, Add, Or, Sub, Mul][rng.usize(..5)], x, y)
            }
        }
    }

    #[test]
    fn what_is_left_of_a_random_index_is_the_same_in_all_lanes() {
        let mut varying_count = 0;
        for seed in 0..3000 {
            let depth = 1 + seed as u32 % 6;
            let mut b = Builder::default();
            let leaves = [b.lane(), b.append(Op::Simd(Simd::Group), Type::I32, &[]), uniform(&mut b)];
            let index = random_index(&mut b, &mut Rng::with_seed(seed), leaves, depth);
            let divergence = Divergence::new(&b);
            let Some(offsets) = LaneOffsets::new(&b, &divergence, GROUPS).of(index) else { continue };
            varying_count += usize::from(offsets.iter().any(|&offset| offset != offsets[0]));

            for (group, shared) in [(0, 0), (GROUPS - 1, u32::MAX), (5, 0x7fff_ffe9), (2, 117)] {
                let mut rests = Vec::new();
                for (lane, offset) in (0..).zip(offsets) {
                    let leaves = [lane, group, shared].map(|number| b.u32(number));
                    let value = random_index(&mut b, &mut Rng::with_seed(seed), leaves, depth);
                    rests.push(b.as_constant(value).unwrap().wrapping_sub(offset) as u32);
                }
                assert!(rests.iter().all(|&rest| rest == rests[0]), "seed {seed}: {rests:?}");
            }
        }
        assert!(varying_count > 500, "only {varying_count} were split");
    }

    /// To go through all the writes again for each read would take seconds.
    #[test]
    fn a_variable_keeps_its_offsets_over_many_uniform_steps() {
        const STEPS: usize = 4_000;
        let mut b = Builder::default();
        let lane = b.lane();
        let step = uniform(&mut b);
        let cursor = b.variable_from(lane);
        let mut reads = Vec::new();
        for _ in 0..STEPS {
            let read = b.get(cursor);
            let next = b.add(read, step);
            b.set(cursor, next);
            reads.push(read);
        }

        let divergence = Divergence::new(&b);
        let mut offsets = LaneOffsets::new(&b, &divergence, GROUPS);
        let lanes = array::from_fn(|lane| lane as u64);
        assert!(reads.into_iter().all(|read| offsets.of(read) == Some(lanes)));
    }
}
