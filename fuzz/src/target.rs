//! The device that an input chooses.

use crate::choices::Choices;
use airlift::{Feature, MatrixInput, MatrixShape, Target};

/// The first bit of the choices. It gives the device every feature, and matrix units.
pub const RICH_DEVICE: u128 = 1;

/// What poor devices lack together.
const OPTIONAL_FEATURES: [&[Feature]; 7] = {
    use Feature::*;
    [
        &[Storage8, Storage16],
        &[Int8, Int16],
        &[Int64, BufferInt64Atomics, SharedInt64Atomics],
        &[Float16],
        &[Float64, Demote],
        &[SubgroupArithmetic, SubgroupClustered, SubgroupShuffleRelative],
        &[SubgroupExtendedTypes, SubgroupQuad],
    ]
};

#[derive(Clone, Copy)]
enum Driver {
    Faultless,
    Lavapipe,
    SwiftShader,
    Nvidia,
    Adreno,
    Intel,
    /// With so few registers that small kernels are split too.
    CrampedIntel,
    RecentLavapipe,
}

pub fn target(choices: &mut Choices) -> Target {
    let mut target = Target::default();
    choose_features(&mut target, choices);
    target.subgroup_size = choices.one_of([32, 8, 4, 64]);
    target.vulkan_minor = choices.one_of([3, 1]);
    if choices.flag() {
        // The least that Vulkan allows.
        target.max_workgroup_size = [128, 128, 64];
        target.max_workgroup_invocations = 128;
        target.max_workgroup_memory = 16 << 10;
        target.varying_locations = 16;
    }
    use Driver::*;
    let drivers = [Faultless, Lavapipe, SwiftShader, Nvidia, Adreno, Intel, CrampedIntel, RecentLavapipe];
    add_quirks(&mut target, choices.one_of(drivers));
    target
}

fn choose_features(target: &mut Target, choices: &mut Choices) {
    let is_rich = choices.flag();
    let [rows, columns, depth] = choices.one_of([[16, 16, 16], [8, 8, 8], [16, 8, 16], [8, 16, 32]]);
    if is_rich {
        target.features = Feature::ALL.iter().copied().collect();
        let inputs = [MatrixInput::Half, MatrixInput::BFloat, MatrixInput::Char];
        target.matrix_shapes = inputs.map(|input| MatrixShape { input, rows, columns, depth }).into();
    }
    for group in OPTIONAL_FEATURES {
        if choices.flag() {
            for &feature in group {
                target.features.remove(feature);
            }
        }
    }
    let position = choices.number(Feature::ALL.len().ilog2() + 1) as usize;
    if choices.flag() {
        target.features.remove(Feature::ALL[position % Feature::ALL.len()]);
    }
}

fn add_quirks(target: &mut Target, driver: Driver) {
    match driver {
        Driver::Faultless => {}
        Driver::Lavapipe => {
            target.lockstep_subgroups = true;
            target.leaky_loops = true;
            target.eager_branches = true;
            target.slow_compiler = true;
            target.exact_division = true;
            target.fused_multiply_add = false;
        }
        Driver::SwiftShader => {
            target.leaky_loops = true;
            target.inexact_unsigned_conversion = true;
            target.faulty_samplers = true;
            target.viewport_layer_extension = true;
            target.fused_multiply_add = false;
        }
        Driver::Nvidia => target.aligned_vectors = true,
        Driver::Adreno => target.slow_shuffles = true,
        Driver::Intel => {
            target.min_subgroup_size = Some(target.subgroup_size.min(8));
            target.subgroup_register_bytes = Some(4096);
            target.max_workgroup_subgroups = Some(64);
        }
        Driver::CrampedIntel => {
            add_quirks(target, Driver::Intel);
            target.subgroup_register_bytes = Some(target.simd_width);
        }
        Driver::RecentLavapipe => {
            add_quirks(target, Driver::Lavapipe);
            target.leaky_loops = false;
        }
    }
}
