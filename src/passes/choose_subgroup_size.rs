//! Chooses narrower subgroups for a kernel that would run out of registers, on a device where that helps.
//!
//! On Intel's GPUs a subgroup has the same registers whatever its size, so at 32 lanes a thread may have only 32 words.
//! With emulated lanes each thread still needs its own state, but what the lanes share is held fewer times, and what
//! they need in passing is held for one slot at a time. That costs instructions, so a kernel that fits stays as it is.
//! One that two slots do not help is better [split](super::split_simd), if it can be.

use super::analysis::{Needs, Pressure};
use super::slots::MAX_SLOTS;
use crate::ir::{Body, QUAD, Type};
use crate::{Stage, Target, limits};

/// The percentage of a thread's registers that its own values may take. The driver needs the rest: for addresses,
/// messages, and loads that it has started early.
const NATIVE_SHARE: u32 = 67;
/// The same where lanes are emulated, and the other slots need some too.
const EMULATED_SHARE: u32 = 50;
/// If all lanes hold this percentage at once, they spill at any size, and emulation would only add to it.
const HOPELESS_SHARE: u32 = 75;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    /// The size to run with, unless the SIMD-groups are split.
    pub subgroup_size: u32,
    pub prefers_splitting: bool,
}

pub fn run(body: &Body, needs: &Needs, stage: Stage, target: &Target) -> Choice {
    let unchanged = Choice { subgroup_size: target.subgroup_size, prefers_splitting: false };
    let (Some(min_size), Some(register_bytes)) = (target.min_subgroup_size, target.subgroup_register_bytes) else {
        return unchanged;
    };
    if !needs.lanes || stage != Stage::Kernel {
        return unchanged;
    }
    let pressure = Pressure::estimate(body);
    let words = |lanes: u32, percent: u32| register_bytes / Type::I32.bytes() / lanes * percent / 100;
    let fits =
        |size: u32| pressure.peak <= words(size, if size < target.simd_width { EMULATED_SHARE } else { NATIVE_SHARE });

    let fits_each_slot = limits::PRIVATE_MEMORY.check(needs.private_memory * MAX_SLOTS as u64).is_ok();
    if !fits_each_slot || pressure.floats_at_meetings >= words(target.simd_width, HOPELESS_SHARE) {
        return Choice { prefers_splitting: true, ..unchanged };
    }
    let min_size = min_size.max(target.simd_width / MAX_SLOTS as u32).max(QUAD);
    let mut subgroup_size = target.subgroup_size;
    while subgroup_size / 2 >= min_size && !fits(subgroup_size) {
        subgroup_size /= 2;
    }
    Choice { subgroup_size, prefers_splitting: !fits(target.simd_width / 2) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Binary, Builder, Op, Simd, Type};
    use crate::passes::testing::{divergent, output};

    /// The choice for a kernel that keeps `count` values of type `ty` across a SIMD operation.
    fn choice_for(count: usize, ty: Type, target: &Target) -> Choice {
        let mut b = Builder::default();
        let input = divergent(&mut b);
        let mut kept = Vec::new();
        for factor in (2..).take(count) {
            let product = b.mul(input, factor);
            kept.push(b.bitcast(product, ty));
        }
        let sum = b.append(Op::Simd(Simd::Reduce(Binary::Add)), Type::I32, &[input]);
        for value in kept.into_iter().chain([sum]) {
            output(&mut b, value);
        }
        run(&b, &Needs::of(&b, Stage::Kernel), Stage::Kernel, target)
    }

    #[test]
    fn subgroups_narrow_as_far_as_that_frees_enough_registers() {
        let intel = Target { min_subgroup_size: Some(8), subgroup_register_bytes: Some(4096), ..Target::default() };
        let whole = |subgroup_size| Choice { subgroup_size, prefers_splitting: false };
        let split_or = |subgroup_size| Choice { subgroup_size, prefers_splitting: true };
        assert_eq!(choice_for(12, Type::I32, &intel), whole(32));
        assert_eq!(choice_for(28, Type::I32, &intel), whole(16));
        assert_eq!(choice_for(90, Type::I32, &intel), split_or(8));
        assert_eq!(choice_for(90, Type::F32, &intel), split_or(32));
        assert_eq!(choice_for(90, Type::I32, &Target::default()), whole(32));
    }
}
