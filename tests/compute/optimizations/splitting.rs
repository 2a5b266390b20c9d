//! Kernels whose SIMD-groups are split over several subgroups. `divergence` has random programs for them.

use super::translate;
use crate::kernel::{groups, is_split, kernel, wanting_a_split};
use airlift::{Feature, Target, contract};
use airlift_test_support::{Air, Function, Gpu, Grid, vk};

const LANES: u32 = 32;

/// ggml's tiles are 64 by 32, so these sizes also take its way round the edges, through threadgroup memory.
#[test]
fn ggml_multiplies_matrices_with_the_registers_of_an_intel_gpu() {
    const ROWS: usize = 70;
    const COLUMNS: usize = 32;
    const DEPTH: usize = 96;
    let gpu = Gpu::new();
    // Its halves would be stored by atomics, which rule out a split.
    if gpu.skips_without_feature(Feature::Int16) {
        return;
    }
    let mut target = gpu.target(vk::ShaderStageFlags::COMPUTE);
    target.lockstep_subgroups = false;
    target.min_subgroup_size = Some(target.subgroup_size);
    target.subgroup_register_bytes = Some(4096);

    let mut rng = fastrand::Rng::with_seed(16);
    let [left, right] =
        [ROWS, COLUMNS].map(|count| (0..count * DEPTH).map(|_| f32::from(rng.i8(-9..=9))).collect::<Vec<_>>());
    let matrices = [&left[..], &right, &[0.0; ROWS * COLUMNS]].map(|values| gpu.buffer(values));
    let row_bytes = DEPTH * size_of::<f32>();
    // ne00, ne02, nb01, nb02, ne12, nb10, nb11, nb12, ne0, ne1, r2, r3
    let sizes = [DEPTH, 1, row_bytes, 0, 1, size_of::<f32>(), row_bytes, 0, ROWS, COLUMNS, 1, 1];
    let sizes = sizes.map(|size| gpu.buffer(&[size as u64]));
    let mut function = Function::from_package("ggml", "kernel_mul_mm_f32_f32").threadgroup_memory(0, 8192);
    for (index, buffer) in (0..).zip(matrices.iter().chain(&sizes)) {
        function = function.buffer(index, buffer);
    }
    let grid = Grid::groups([1, 2, 1], [128, 1, 1]);
    let function = grid.specialize(function).translated_for(&target);
    assert!(is_split(&function));
    gpu.dispatch(&function, grid);

    let dot = |x: &[f32], y: &[f32]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f32>();
    let mut expected = Vec::new();
    for column in right.chunks(DEPTH) {
        expected.extend(left.chunks(DEPTH).map(|row| dot(row, column)));
    }
    assert_eq!(matrices[2].read::<f32>(), expected);
}

/// The threads with a negative input combine it by `simd_{name}`.
fn reducing_kernel(name: &str) -> Air {
    kernel().buffer(1, "input").globals(&format!("declare float @air.simd_{name}.f32(float)")).body(&format!(
        "%from = getelementptr float, ptr addrspace(1) %input, i32 %id
         %own = load float, ptr addrspace(1) %from
         %is_negative = fcmp olt float %own, 0.0
         br i1 %is_negative, label %combine, label %done
         combine:
         %all = call float @air.simd_{name}.f32(float %own)
         store float %all, ptr addrspace(1) %mine
         br label %done
         done:
         ret void"
    ))
}

#[test]
fn inactive_lanes_add_nothing_to_a_reduction_of_floats() {
    let gpu = Gpu::new();
    let target = wanting_a_split(gpu.target(vk::ShaderStageFlags::COMPUTE));
    let mut rng = fastrand::Rng::with_seed(3);
    let values: Vec<f32> = (0..2 * LANES).map(|_| rng.choice([-4.0, -2.0, -0.5, 8.0]).unwrap()).collect();
    type Combine = fn(f32, f32) -> f32;
    let combinations: [(&str, Combine); 4] =
        [("sum", |x, y| x + y), ("product", |x, y| x * y), ("max", f32::max), ("min", f32::min)];
    for (name, combine) in combinations {
        let code = reducing_kernel(name).assemble();
        let [output, input] = [(); 2].map(|()| gpu.buffer(&values));
        let grid = groups(1, 2 * LANES);
        let function = grid.specialize(Function::new(&code, "main")).translated_for(&target);
        assert!(is_split(&function));
        gpu.dispatch(&function.buffer(0, &output).buffer(1, &input), grid);

        let mut expected = values.clone();
        for lanes in expected.chunks_mut(LANES as usize) {
            let combined = lanes.iter().copied().filter(|&x| x < 0.0).reduce(combine).unwrap();
            lanes.iter_mut().filter(|x| **x < 0.0).for_each(|x| *x = combined);
        }
        assert_eq!(output.read::<f32>(), expected, "{name}");
    }
}

/// Runs `step`, which defines `%term`, and stores the sum of that over the lanes, in each of `rounds` rounds.
fn summing_kernel(step: &str, rounds: &str) -> Air {
    let globals = "declare i32 @air.simd_sum.u.i32(i32)
                   declare i32 @air.atomic.local.load.i32(ptr addrspace(3), i32, i32, i1)
                   @flag = internal addrspace(3) global i32 undef, align 4";
    kernel().globals(globals).body(&format!(
        "br label %round
         round:
         %count = phi i32 [ 0, %entry ], [ %next, %round ]
         {step}
         %sum = call i32 @air.simd_sum.u.i32(i32 %term)
         store i32 %sum, ptr addrspace(1) %mine
         %next = add i32 %count, 1
         %again = icmp ult i32 %next, {rounds}
         br i1 %again, label %round, label %done
         done:
         ret void"
    ))
}

#[test]
fn a_simd_group_stays_whole_where_splitting_is_unsafe_or_dear() {
    const PLAIN: &str = "%term = add i32 %id, %count";
    let target = wanting_a_split(Target::default());
    let size_for = |kernel: &Air, target: &Target, threads: u32| {
        let constants: Vec<_> = (contract::THREADGROUP_SIZE..).zip([threads, 1, 1]).collect();
        translate(kernel, target, &constants).reflection.subgroup_size
    };
    let plain = summing_kernel(PLAIN, "8");
    assert_eq!(size_for(&plain, &target, 2 * LANES), None);

    let in_place = "%term = load i32, ptr addrspace(1) %mine";
    let waiting = "%term = call i32 @air.atomic.local.load.i32(ptr addrspace(3) @flag, i32 0, i32 1, i1 true)";
    for (step, rounds) in [(in_place, "8"), (waiting, "8"), (PLAIN, "%group")] {
        assert_eq!(size_for(&summing_kernel(step, rounds), &target, 2 * LANES), Some(LANES), "{step}, {rounds}");
    }
    assert_eq!(size_for(&plain, &target, LANES + 1), Some(LANES));
    let takes_all_memory = "%term = load i32, ptr addrspace(3) %unsized";
    let unsized_argument = summing_kernel(takes_all_memory, "8").threadgroup(0, "unsized");
    assert_eq!(size_for(&unsized_argument, &target, 2 * LANES), None);
    let mut cramped = target;
    cramped.max_workgroup_memory = 32 << 10;
    assert_eq!(size_for(&unsized_argument, &cramped, 2 * LANES), Some(LANES));
    cramped.max_workgroup_memory = LANES;
    assert_eq!(size_for(&plain, &cramped, 2 * LANES), Some(LANES));
}
