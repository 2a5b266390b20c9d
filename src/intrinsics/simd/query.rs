//! The functions that give one truth or one integer about a group: its size, its active lanes, and votes.

use super::group::{Group, move_as_words};
use crate::error::Result;
use crate::intrinsics::{Argument, Call};
use crate::ir::{Builder, Scalar, Type, Value};

/// A `Bool` or an `I32`; `None` if `function` is not one of these.
pub fn expand(b: &mut Builder, call: &Call, group: Group, function: &str) -> Result<Option<Value>> {
    let every_lane = u32::MAX >> (u32::BITS - group.size);
    let answer = match function {
        "get_simdgroup_size" => b.u32(group.size),
        "get_thread_index_in_simdgroup" => group.lane(b),
        "active_threads_mask" => group.active_lanes(b),
        "ballot" => group.ballot(b, call.typed(0, Type::Bool)?),
        "all" => all(b, group, call.typed(0, Type::Bool)?),
        "any" => {
            let votes = group.ballot(b, call.typed(0, Type::Bool)?);
            b.ne(votes, 0)
        }
        // These two take a ballot that was cast before.
        "vote_all" | "vote_any" => {
            let ballot = call.word(b, 0)?;
            let votes = b.and(ballot, every_lane);
            if function == "vote_all" { b.eq(votes, every_lane) } else { b.ne(votes, 0) }
        }
        "is_first" => {
            let first = group.first_active_lane(b);
            let own = group.lane(b);
            b.eq(first, own)
        }
        "is_uniform" => is_uniform(b, group, call.argument(0)?),
        _ => return Ok(None),
    };
    Ok(Some(answer))
}

/// Whether `condition` holds in every active lane.
fn all(b: &mut Builder, group: Group, condition: Value) -> Value {
    let fails = b.not(condition);
    let failures = group.ballot(b, fails);
    b.eq(failures, 0)
}

/// Whether every active lane has the same bits as the first.
fn is_uniform(b: &mut Builder, group: Group, operand: &Argument) -> Value {
    let bits_scalar = Scalar::Int(operand.scalar.bits() as u8);
    let first = group.first_active_lane(b);
    let mut agrees = b.bool(true);
    for &element in &operand.values {
        let bits = b.bits_of(element, operand.scalar);
        let first_bits = move_as_words(b, bits, bits_scalar, |b, word| group.read_lane(b, word, first));
        let is_same = b.eq(bits, first_bits);
        agrees = b.and(agrees, is_same);
    }
    all(b, group, agrees)
}
