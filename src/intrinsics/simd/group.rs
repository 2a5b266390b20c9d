//! What lanes can do together, in a SIMD-group or in a quad.
//!
//! A SIMD-group has an operation for each of these. A quad builds them all from exchanges with its three neighbours,
//! which every device can do in a fragment function, helpers included.

use crate::intrinsics::Context;
use crate::ir::{Binary, Builder, Op, QUAD, Relation, Scalar, Simd, Type, Unary, Value};
use std::array;

/// A SIMD-group or a quad.
#[derive(Clone, Copy)]
pub struct Group {
    /// Its number of lanes.
    pub size: u32,
    simd_width: u32,
    is_quad: bool,
}

/// The lanes whose values are combined, of those that are active.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    All,
    Below,
}

/// One value for each lane of a quad, by the bits in which that lane's number differs from this one's.
type QuadValues = [Value; QUAD as usize];

impl Group {
    pub fn simd(context: &Context) -> Self {
        let simd_width = context.target.simd_width;
        Self { size: simd_width, simd_width, is_quad: false }
    }

    pub fn quad(context: &Context) -> Self {
        Self { size: QUAD, simd_width: context.target.simd_width, is_quad: true }
    }

    /// This thread's number in the group.
    pub fn lane(self, b: &mut Builder) -> Value {
        let lane = b.lane();
        if self.is_quad { b.urem(lane, QUAD) } else { lane }
    }

    /// `word` from the lane whose number differs from this one's in the bits of `flip`.
    fn read_neighbour(self, b: &mut Builder, word: Value, flip: u32) -> Value {
        if flip == 0 {
            return word;
        }
        let keep = (self.simd_width - 1) as u8;
        append(b, Simd::Permute { keep, flip: flip as u8, all_active: false }, &[word])
    }

    /// `word` from `lane` of the group.
    pub fn read_lane(self, b: &mut Builder, word: Value, lane: Value) -> Value {
        let lane = b.urem(lane, self.size);
        if self.is_quad {
            let own = self.lane(b);
            let words: QuadValues = array::from_fn(|flip| self.read_neighbour(b, word, flip as u32));
            let flip = b.xor(own, lane);
            return b.select_by_index(flip, &words);
        }
        match b.as_constant(lane) {
            Some(lane) => append(b, Simd::Permute { keep: 0, flip: lane as u8, all_active: false }, &[word]),
            None => append(b, Simd::Shuffle, &[word, lane]),
        }
    }

    /// `word` from the lane that `amount` leads to. Where there is no such lane, the result means nothing.
    pub fn read_relative(self, b: &mut Builder, word: Value, relation: Relation, amount: Value) -> Value {
        let amount = b.urem(amount, self.size);
        if relation == Relation::Xor
            && let Some(flip) = b.as_constant(amount)
        {
            return self.read_neighbour(b, word, flip as u32);
        }
        if !self.is_quad {
            return append(b, Simd::ShuffleRelative(relation), &[word, amount]);
        }
        let own = self.lane(b);
        let source = b.binary(relation.operator(), own, amount);
        self.read_lane(b, word, source)
    }

    /// `word` from `distance` lanes above, wrapping around within each run of `modulo` lanes, a power of two.
    pub fn read_rotated(self, b: &mut Builder, word: Value, distance: Value, modulo: Value) -> Value {
        let within_run = b.sub(modulo, 1);
        let distance = b.and(distance, within_run);
        if !self.is_quad && b.as_constant(modulo) == Some(self.size.into()) {
            return append(b, Simd::Rotate, &[word, distance]);
        }
        let lane = self.lane(b);
        let which_run = b.not(within_run);
        let above = b.add(lane, distance);
        let run_start = b.and(lane, which_run);
        let wrapped = b.and(above, within_run);
        let source = b.or(run_start, wrapped);
        self.read_lane(b, word, source)
    }

    /// `x` of these `lanes`, combined by `op`.
    pub fn combine(self, b: &mut Builder, op: Binary, x: Value, lanes: Lanes) -> Value {
        match lanes {
            _ if self.is_quad => self.combine_in_quad(b, op, x, lanes),
            Lanes::All => append(b, Simd::Reduce(op), &[x]),
            Lanes::Below => append(b, Simd::ExclusiveScan(op), &[x]),
        }
    }

    fn combine_in_quad(self, b: &mut Builder, op: Binary, x: Value, lanes: Lanes) -> Value {
        let identity = b.identity(op, b.ty(x));
        let own = self.lane(b);
        let mut values = self.read_quad(b, x, identity);
        if lanes == Lanes::Below {
            for (value, flip) in values.iter_mut().zip(0..QUAD) {
                let other = b.xor(own, flip);
                let is_below = b.ult(other, own);
                *value = b.select(is_below, *value, identity);
            }
        }
        // In pairs, so that all four lanes round alike.
        let own_pair = b.binary(op, values[0], values[1]);
        let other_pair = b.binary(op, values[2], values[3]);
        b.binary(op, own_pair, other_pair)
    }

    /// `x` from each lane of the quad, with `if_inactive` for those that do not take part.
    fn read_quad(self, b: &mut Builder, x: Value, if_inactive: Value) -> QuadValues {
        let ty = b.ty(x);
        let scalar = if ty.is_float() { Scalar::Float } else { Scalar::Int(ty.bits() as u8) };
        let one = b.u32(1);
        array::from_fn(|flip| {
            let flip = flip as u32;
            // An inactive lane reads as zero.
            let presence = self.read_neighbour(b, one, flip);
            let is_active = b.ne(presence, 0);
            let value = move_as_words(b, x, scalar, |b, word| self.read_neighbour(b, word, flip));
            b.select(is_active, value, if_inactive)
        })
    }

    /// An `I32` with a bit for each active lane in which `condition` holds.
    pub fn ballot(self, b: &mut Builder, condition: Value) -> Value {
        if !self.is_quad {
            return b.append(Op::Simd(Simd::Ballot), Type::I32, &[condition]);
        }
        let bit = b.resize_unsigned(condition, Type::I32);
        let lane = self.lane(b);
        let own_bit = b.shl(bit, lane);
        self.combine(b, Binary::Or, own_bit, Lanes::All)
    }

    pub fn active_lanes(self, b: &mut Builder) -> Value {
        let always = b.bool(true);
        self.ballot(b, always)
    }

    pub fn first_active_lane(self, b: &mut Builder) -> Value {
        let active = self.active_lanes(b);
        b.unary(Unary::FindLsb, active)
    }
}

/// An operation whose result has the type of its first operand.
fn append(b: &mut Builder, op: Simd, args: &[Value]) -> Value {
    b.append(Op::Simd(op), b.ty(args[0]), args)
}

/// Moves `x`, of the type `scalar`, between lanes as one or two 32-bit words.
pub fn move_as_words(
    b: &mut Builder,
    x: Value,
    scalar: Scalar,
    move_word: impl Fn(&mut Builder, Value) -> Value,
) -> Value {
    if scalar.ty() == Type::F32 {
        return move_word(b, x);
    }
    let bits = b.bits_of(x, scalar);
    let moved = if b.ty(bits) == Type::I64 {
        let [low, high] = b.split_halves(bits).map(|word| move_word(b, word));
        b.join(low, high)
    } else {
        let word = b.resize_unsigned(bits, Type::I32);
        let moved_word = move_word(b, word);
        b.resize_unsigned(moved_word, b.ty(bits))
    };
    b.reinterpret(moved, scalar)
}
