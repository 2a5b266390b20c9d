//! What the branches on the way to a block say about the ranges of floats.
//!
//! The conditions of branches go in, with the way that each went. What comes out is the outcome of a later comparison,
//! where the earlier ones decide it.
//!
//! This exists for recursion, which SPIR-V does not have. Special functions often call themselves once with a reflected
//! operand, as in `if (x < 0) return -f(-x)`. Knowing that the inner call's test fails is what lets inlining end.

use crate::ir::{Binary, Body, Compare, Op, Type, Unary, Value};
use smallvec::SmallVec;

/// Only the latest facts are kept, so that each branch takes constant time.
const MAX_FACTS: usize = 8;
/// How many operations deep a value is looked into.
const MAX_DEPTH: u32 = 4;

/// The position of an `F32` among all of them: the bits of its magnitude, with its sign. Neighbours differ by one.
type Rank = i32;
const INFINITY: Rank = f32::INFINITY.to_bits() as Rank;

/// The floats from `min` to `max`, both included, and perhaps NaN.
#[derive(Clone, Copy, PartialEq)]
struct Range {
    min: Rank,
    max: Rank,
    may_be_nan: bool,
}

impl Range {
    const ANY: Self = Self { min: -INFINITY, max: INFINITY, may_be_nan: true };

    /// All that is not in this range, which must reach to one of the infinities and exclude NaN.
    fn complement(self) -> Self {
        if self.min == -INFINITY {
            Self { min: self.max + 1, ..Self::ANY }
        } else {
            Self { max: self.min - 1, ..Self::ANY }
        }
    }

    fn intersection(self, other: Self) -> Self {
        Self {
            min: self.min.max(other.min),
            max: self.max.min(other.max),
            may_be_nan: self.may_be_nan && other.may_be_nan,
        }
    }

    fn negated(self) -> Self {
        Self { min: -self.max, max: -self.min, ..self }
    }

    fn absolute(self) -> Self {
        Self { min: self.min.max(-self.max).max(0), max: self.max.max(-self.min), ..self }
    }
}

/// That `value` lies in `range`.
#[derive(Clone, Copy, PartialEq)]
struct Fact {
    value: Value,
    range: Range,
}

/// A condition that compares a float with a constant.
struct RangeTest {
    value: Value,
    /// Where the comparison holds. It never does for NaN.
    range: Range,
    /// The condition is the comparison's negation.
    is_negated: bool,
}

impl RangeTest {
    fn recognize(body: &Body, condition: Value) -> Option<Self> {
        let negated = negation_operand(body, condition);
        let comparison = &body[negated.unwrap_or(condition)];
        // How many ranks lie between the constant and the nearest float that passes.
        let gap = match comparison.op {
            Op::Compare(Compare::FLt) => 1,
            Op::Compare(Compare::FLe) => 0,
            _ => return None,
        };
        let [left, right] = comparison.args[..] else { return None };
        let (value, range) = match (rank(body, left), rank(body, right)) {
            (None, Some(bound)) => (left, Range { min: -INFINITY, max: bound - gap, may_be_nan: false }),
            (Some(bound), None) => (right, Range { min: bound + gap, max: INFINITY, may_be_nan: false }),
            _ => return None,
        };
        Some(Self { value, range, is_negated: negated.is_some() })
    }
}

/// `x`, if `condition` is `!x`.
fn negation_operand(body: &Body, condition: Value) -> Option<Value> {
    match (body[condition].op, &body[condition].args[..]) {
        (Op::Binary(Binary::Xor), &[x, mask]) if body.as_constant(mask) == Some(true.into()) => Some(x),
        _ => None,
    }
}

/// The rank of `value`, if it is an `F32` constant that compares alike whether or not denormals are flushed.
fn rank(body: &Body, value: Value) -> Option<Rank> {
    if body[value].ty != Type::F32 {
        return None;
    }
    let float = f32::from_bits(body.as_constant(value)? as u32);
    if float.is_nan() || float.is_subnormal() {
        return None;
    }
    let magnitude = float.abs().to_bits() as Rank;
    Some(if float.is_sign_negative() { -magnitude } else { magnitude })
}

/// What is known at one point of the code.
#[derive(Clone, Default)]
pub(super) struct Facts(SmallVec<[Fact; 2]>);

impl Facts {
    /// These facts, and that `condition` is `truth`.
    pub fn assuming(&self, body: &Body, condition: Value, truth: bool) -> Self {
        let mut facts = self.0.clone();
        if let Some(test) = RangeTest::recognize(body, condition) {
            let comparison_holds = truth != test.is_negated;
            let range = if comparison_holds { test.range } else { test.range.complement() };
            if facts.len() == MAX_FACTS {
                facts.remove(0);
            }
            facts.push(Fact { value: test.value, range });
        }
        Self(facts)
    }

    /// Keeps what also holds on the `other` way to a join.
    pub fn intersect(&mut self, other: &Self) {
        self.0.retain(|fact| other.0.contains(fact));
    }

    /// The truth of `condition`, if the facts decide it.
    pub fn decide(&self, body: &Body, condition: Value) -> Option<bool> {
        if self.0.is_empty() {
            return None;
        }
        let test = RangeTest::recognize(body, condition)?;
        let known = self.range_of(body, test.value, MAX_DEPTH);
        let is_outside = known.max < test.range.min || known.min > test.range.max;
        let is_inside = !known.may_be_nan && test.range.min <= known.min && known.max <= test.range.max;
        if is_outside {
            Some(test.is_negated)
        } else if is_inside {
            Some(!test.is_negated)
        } else {
            None
        }
    }

    /// Looks through at most `depth` negations and absolute values.
    fn range_of(&self, body: &Body, value: Value, depth: u32) -> Range {
        let inst = &body[value];
        let mut range = match (inst.op, &inst.args[..]) {
            (Op::Unary(Unary::FNeg), &[x]) if depth > 0 => self.range_of(body, x, depth - 1).negated(),
            (Op::Unary(Unary::FAbs), &[x]) if depth > 0 => self.range_of(body, x, depth - 1).absolute(),
            _ => Range::ANY,
        };
        for fact in &self.0 {
            if fact.value == value {
                range = range.intersection(fact.range);
            }
        }
        range
    }
}
