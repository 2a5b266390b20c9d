//! What the branches on the way to a block say about the ranges of floats.
//!
//! SPIR-V has no recursion, but special functions often call themselves once with a reflected operand, as in
//! `if (x < 0) return -f(-x)`. Knowing that the inner test fails is what lets inlining end.

use crate::ir::{Binary, Body, Compare, Op, Type, Unary, Value};
use smallvec::SmallVec;

/// Only the latest facts are kept, so that each branch takes constant time.
const MOST_FACTS: usize = 8;
/// How many operations deep a value is looked into.
const MOST_DEPTH: u32 = 4;
const INFINITY: i32 = 0x7F80_0000;

/// Floats as their magnitude's bits with their sign, which order as the floats do.
#[derive(Clone, Copy, PartialEq)]
struct Range {
    least: i32,
    most: i32,
    may_be_nan: bool,
}

const ANY: Range = Range { least: -INFINITY, most: INFINITY, may_be_nan: true };

#[derive(Clone, Default)]
pub struct Facts(SmallVec<[(Value, Range); 2]>);

/// The rank of an `F32` constant that compares alike whether or not denormals are flushed.
fn rank(body: &Body, value: Value) -> Option<i32> {
    let float = f32::from_bits(body.as_constant(value).filter(|_| body[value].ty == Type::F32)? as u32);
    let magnitude = float.abs().to_bits() as i32;
    (!float.is_nan() && !float.is_subnormal()).then_some(if float.is_sign_negative() { -magnitude } else { magnitude })
}

/// `condition` as the range of a float in which it holds, or in which it fails if the flag is set.
fn test(body: &Body, condition: Value) -> Option<(Value, Range, bool)> {
    let (inst, is_negated) = match (body[condition].op, &body[condition].args[..]) {
        (Op::Binary(Binary::Xor), &[inner, one]) if body.as_constant(one) == Some(1) => (&body[inner], true),
        _ => (&body[condition], false),
    };
    let gap = match inst.op {
        Op::Compare(Compare::FLt) => 1,
        Op::Compare(Compare::FLe) => 0,
        _ => return None,
    };
    let (value, least, most) = match (rank(body, inst.args[0]), rank(body, inst.args[1])) {
        (None, Some(bound)) => (inst.args[0], -INFINITY, bound - gap),
        (Some(bound), None) => (inst.args[1], bound + gap, INFINITY),
        _ => return None,
    };
    Some((value, Range { least, most, may_be_nan: false }, is_negated))
}

impl Facts {
    /// These facts, and that `condition` is `truth`.
    pub fn with(&self, body: &Body, condition: Value, truth: bool) -> Self {
        let mut facts = self.clone();
        if let Some((value, inside, is_negated)) = test(body, condition) {
            let range = match inside.least {
                _ if truth != is_negated => inside,
                least if least == -INFINITY => Range { least: inside.most + 1, ..ANY },
                least => Range { most: least - 1, ..ANY },
            };
            if facts.0.len() == MOST_FACTS {
                facts.0.remove(0);
            }
            facts.0.push((value, range));
        }
        facts
    }

    /// Keeps what also holds on the `other` way to a join.
    pub fn meet(&mut self, other: &Self) {
        self.0.retain(|fact| other.0.contains(fact));
    }

    /// The truth of `condition`, if the facts decide it.
    pub fn decide(&self, body: &Body, condition: Value) -> Option<bool> {
        let (value, inside, is_negated) = test(body, condition).filter(|_| !self.0.is_empty())?;
        let known = self.range(body, value, MOST_DEPTH);
        if known.most < inside.least || known.least > inside.most {
            return Some(is_negated);
        }
        (!known.may_be_nan && inside.least <= known.least && known.most <= inside.most).then_some(!is_negated)
    }

    fn range(&self, body: &Body, value: Value, depth: u32) -> Range {
        let derived = match body[value].op {
            Op::Unary(op @ (Unary::FNeg | Unary::FAbs)) if depth > 0 => {
                let Range { least, most, may_be_nan } = self.range(body, body[value].args[0], depth - 1);
                match op {
                    Unary::FNeg => Range { least: -most, most: -least, may_be_nan },
                    _ => Range { least: least.max(-most).max(0), most: most.max(-least), may_be_nan },
                }
            }
            _ => ANY,
        };
        self.0.iter().filter(|fact| fact.0 == value).fold(derived, |known, &(_, range)| Range {
            least: known.least.max(range.least),
            most: known.most.min(range.most),
            may_be_nan: known.may_be_nan && range.may_be_nan,
        })
    }
}
