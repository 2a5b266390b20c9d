//! Building the device's subgroup operations, for both ways of lowering SIMD-groups.

use crate::ir::{Builder, Op, Subgroup, Type, Value};

/// An operation whose result has the type of its first operand.
pub fn subgroup(b: &mut Builder, op: Subgroup, args: &[Value]) -> Value {
    b.append(Op::Subgroup(op), b.ty(args[0]), args)
}

/// The first `COUNT` of the four words that hold a bit for each invocation where `condition` holds.
pub fn ballot_words<const COUNT: usize>(b: &mut Builder, condition: Value) -> [Value; COUNT] {
    let ballot = b.append(Op::Subgroup(Subgroup::Ballot), Type::Tuple, &[condition]);
    std::array::from_fn(|index| b.append(Op::Extract(index as u8), Type::I32, &[ballot]))
}
