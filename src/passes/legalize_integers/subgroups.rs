//! Subgroup operations on 64-bit integers, from those on words.

use super::no_form;
use super::pair::{Pair, PairVariable};
use crate::error::Result;
use crate::ir::{Binary, Builder, Builtin, Op, Subgroup, Type, Value, Values};
use crate::passes::subgroup::{ballot_words, subgroup};

/// `op` on `x` and `other_args`, in a subgroup of `size` invocations.
pub fn lower(b: &mut Builder, op: Subgroup, x: Pair, other_args: &[Value], size: u32) -> Result<Pair> {
    use Binary::{Add, And, Or, SMax, SMin, UMax, UMin, Xor};
    use Subgroup::{Any, Ballot, ExclusiveScan, QuadSwap, Reduce, Shuffle};
    Ok(match op {
        Shuffle | QuadSwap(_) | Reduce(And | Or | Xor) | ExclusiveScan(And | Or | Xor) => x.map(|word| {
            let mut args = Values::from_slice(other_args);
            args.insert(0, word);
            subgroup(b, op, &args)
        }),
        Reduce(Add) | ExclusiveScan(Add) => sum(b, op, x),
        Reduce(combine @ (UMin | SMin)) => extreme(b, combine, UMin, x),
        Reduce(combine @ (UMax | SMax)) => extreme(b, combine, UMax, x),
        Reduce(combine) => {
            let end = b.u32(size);
            combine_in_turn(b, combine, x, end, size)?
        }
        ExclusiveScan(combine) => {
            let own = b.builtin(Builtin::SubgroupInvocation, 0);
            combine_in_turn(b, combine, x, own, size)?
        }
        Ballot | Any | Subgroup::ShuffleRelative(_) | Subgroup::ClusteredReduce(..) => {
            return Err(no_form(Op::Subgroup(op)));
        }
    })
}

/// Sums the two halves of the low word apart, so that no carry is lost.
fn sum(b: &mut Builder, op: Subgroup, x: Pair) -> Pair {
    let bottom = b.and(x.low, Type::I16.mask());
    let middle = b.lshr(x.low, Type::I16.bits());
    let outer_sums = Pair { low: subgroup(b, op, &[bottom]), high: subgroup(b, op, &[x.high]) };
    let middle_sum = subgroup(b, op, &[middle]);
    let half_width = b.u32(Type::I16.bits());
    Pair::zero_extended(b, middle_sum).shl(b, half_width).add(b, outer_sums)
}

/// Finds the extreme high word, and then the extreme low word of the invocations that have it.
fn extreme(b: &mut Builder, high_op: Binary, low_op: Binary, x: Pair) -> Pair {
    let high = subgroup(b, Subgroup::Reduce(high_op), &[x.high]);
    let is_candidate = b.eq(x.high, high);
    let identity = b.identity(low_op, Type::I32);
    let candidate = b.select(is_candidate, x.low, identity);
    Pair { low: subgroup(b, Subgroup::Reduce(low_op), &[candidate]), high }
}

/// Combines the values of the active invocations below `end`, one at a time. All run every round, to lend their values.
fn combine_in_turn(b: &mut Builder, combine: Binary, x: Pair, end: Value, size: u32) -> Result<Pair> {
    let identity = b.identity(combine, Type::I64);
    let identity_bits = b.as_constant(identity).unwrap_or(0);
    let identity = Pair::constant(b, identity_bits);
    let always = b.bool(true);
    let active_words = ballot_words::<{ Subgroup::BALLOT_WORDS }>(b, always);
    let total = PairVariable::new(b, identity);
    let first = b.u32(0);
    let counter = b.variable_from(first);

    let (round, repeat) = b.nested(|b| -> Result<Value> {
        let source = b.get(counter);
        let moved = x.map(|word| subgroup(b, Subgroup::Shuffle, &[word, source]));
        let is_active = has_bit(b, &active_words[..size.div_ceil(u32::BITS) as usize], source);
        let is_below_end = b.ult(source, end);
        let counts = b.and(is_active, is_below_end);
        let term = Pair::select(b, counts, moved, identity);
        let combined = total.get(b).binary(b, combine, term)?;
        total.set(b, combined);
        let next = b.add(source, 1);
        b.set(counter, next);
        Ok(b.ult(next, size))
    });
    b.push_loop(round, repeat?);
    Ok(total.get(b))
}

fn has_bit(b: &mut Builder, words: &[Value], number: Value) -> Value {
    let word_index = b.udiv(number, u32::BITS);
    let word = b.select_by_index(word_index, words);
    let shift = b.urem(number, u32::BITS);
    let shifted = b.lshr(word, shift);
    b.resize_unsigned(shifted, Type::Bool)
}
