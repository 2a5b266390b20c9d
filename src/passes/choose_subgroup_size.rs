//! Chooses narrower subgroups for a kernel that would run out of registers, on a device where that helps.
//!
//! On Intel's GPUs a subgroup has the same registers whatever its size, so at 32 lanes a thread may have only 32 words.
//! With emulated lanes each thread still needs its own state, but what the lanes share is held fewer times, and what
//! they need in passing is held for one slot at a time. That costs instructions, so a kernel that fits stays as it is.

use super::analysis::{Needs, Pressure};
use super::slots::MAX_SLOTS;
use crate::ir::{Body, QUAD};
use crate::{Stage, Target, limits};

const WORD: u32 = size_of::<u32>() as u32;

/// The size for `body` to run with.
pub fn run(body: &Body, needs: &Needs, stage: Stage, target: &Target) -> u32 {
    let (Some(min_size), Some(register_bytes)) = (target.min_subgroup_size, target.subgroup_register_bytes) else {
        return target.subgroup_size;
    };
    let fits_each_slot = limits::PRIVATE_MEMORY.check(needs.private_memory * MAX_SLOTS as u64).is_ok();
    if !needs.lanes || stage != Stage::Kernel || !fits_each_slot {
        return target.subgroup_size;
    }
    let pressure = Pressure::estimate(body);
    let words_of_a_thread = |lanes: u32| register_bytes / WORD / lanes;

    // What all lanes hold at once spills at any size, and emulation would only add to it.
    if pressure.floats_at_meetings >= words_of_a_thread(target.simd_width) * 3 / 4 {
        return target.subgroup_size;
    }
    // The driver needs some for itself: for addresses, messages, and loads that it has started early.
    let fits = |size: u32| {
        let words = words_of_a_thread(size);
        pressure.peak <= if size < target.simd_width { words / 2 } else { words * 2 / 3 }
    };
    let min_size = min_size.max(target.simd_width / MAX_SLOTS as u32).max(QUAD);
    let mut size = target.subgroup_size;
    while size / 2 >= min_size && !fits(size) {
        size /= 2;
    }
    size
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Binary, Builder, Op, Simd, Type};
    use crate::passes::testing::{divergent, output};

    /// The size for a kernel that keeps `count` values of type `ty` across a SIMD operation.
    fn size_for(count: usize, ty: Type, target: &Target) -> u32 {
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
        assert_eq!(size_for(12, Type::I32, &intel), 32);
        assert_eq!(size_for(28, Type::I32, &intel), 16);
        assert_eq!(size_for(90, Type::I32, &intel), 8);
        assert_eq!(size_for(90, Type::F32, &intel), 32);
        assert_eq!(size_for(90, Type::I32, &Target::default()), 32);
    }
}
