//! The options that an input chooses for its translation.

use crate::records;
use airlift::{Feature, Function, Options, contract};

pub fn options(input: &[u8], function: &Function) -> Options {
    let mut choices = records::choices(input);
    let mut take = |bits: u32| {
        let choice = choices & ((1 << bits) - 1);
        choices >>= bits;
        choice as usize
    };
    let mut options = Options::default();
    let (target, constants) = (&mut options.target, &mut options.constants);
    target.subgroup_size = [32, 8, 4, 64][take(2)];
    target.vulkan_minor = [3, 1][take(1)];
    if take(1) == 1 {
        (target.lockstep_subgroups, target.leaky_loops, target.eager_branches) = (true, true, true);
        target.fused_multiply_add = false;
    }
    match take(2) {
        1 => target.features = Feature::ALL.iter().copied().collect(),
        2 => [Feature::Storage8, Feature::Storage16].into_iter().for_each(|feature| target.features.remove(feature)),
        3 => [Feature::Float64, Feature::Demote].into_iter().for_each(|feature| target.features.remove(feature)),
        _ => {}
    }
    constants.set_u32(contract::EXACT_GRID, take(1) as u32);
    constants.set_u32(contract::BY_ADDRESS, [0, 1, 0x2AAA_AAAA, 0x7FFF_FFFF][take(2)]);
    if let Some(size) = [None, Some([32, 1, 1]), Some([5, 3, 2]), Some([16, 16, 1])][take(2)] {
        (contract::THREADGROUP_SIZE..).zip(size).for_each(|(id, threads)| constants.set_u32(id, threads));
        (contract::THREADGROUP_MEMORY_LENGTH..).take(4).for_each(|id| constants.set_u32(id, 256));
    }
    if let Some(same_as) = [None, None, Some(0), Some(contract::NIL)][take(2)] {
        constants.set_u32(contract::SAME_AS + 1, same_as);
    }
    options.multisampled = take(1) == 1;
    if choices != 0 {
        for (position, constant) in function.constants().unwrap_or_default().iter().enumerate() {
            let value = choices.rotate_right(position as u32 * 2) & 3;
            let size = if constant.type_name.contains("short") { 2 } else { 4 };
            options.constants.set(constant.id, &value.to_le_bytes()[..size]);
        }
    }
    options
}
