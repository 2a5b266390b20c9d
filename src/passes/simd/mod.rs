//! Gives Metal its 32-lane SIMD-groups, whatever the size of the device's subgroups.
//!
//! | Subgroup | Strategy |
//! |---|---|
//! | as wide | [`native`]: a SIMD-group is a subgroup |
//! | wider | [`native`]: a subgroup is cut into clusters |
//! | narrower | [`emulate`]: each invocation carries several lanes |
//!
//! Stages without threadgroups cannot regroup their invocations, so there the upper lanes stay inactive.

pub mod emulate;
mod exchange;
pub mod native;

use crate::ir::{Builder, Op, Subgroup, Type, Value};

fn subgroup(b: &mut Builder, op: Subgroup, args: &[Value]) -> Value {
    b.append(Op::Subgroup(op), b.ty(args[0]), args)
}

/// The first words of the subgroup's ballot.
fn ballot_words<const COUNT: usize>(b: &mut Builder, condition: Value) -> [Value; COUNT] {
    let ballot = b.append(Op::Subgroup(Subgroup::Ballot), Type::Tuple, &[condition]);
    std::array::from_fn(|index| b.append(Op::Extract(index as u8), Type::I32, &[ballot]))
}
