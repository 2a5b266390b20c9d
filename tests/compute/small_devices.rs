//! Threadgroups that are larger than the device's workgroups. The device here only claims to be small.

use crate::barriers::{returning_from, ring, ring_result};
use crate::kernel::{UNTOUCHED, groups, kernel, kernel_sharing, threads};
use airlift::{Library, Options, Reflection, Target, contract};
use airlift_test_support::{Air, Function, Gpu, Grid, vk};

/// The device with at most `invocations` in a workgroup. On lavapipe a `simd_width` of 32 is emulated, 8 is native and
/// 4 is cut into clusters.
fn small(gpu: &Gpu, invocations: u32, simd_width: u32) -> Target {
    let mut target = gpu.target(vk::ShaderStageFlags::COMPUTE);
    target.max_workgroup_invocations = invocations;
    target.max_workgroup_size = [invocations, invocations, 64];
    target.simd_width = simd_width;
    target
}

/// What `words` untouched words hold after one dispatch.
fn run(gpu: &Gpu, target: &Target, air: &Air, words: usize, grid: Grid) -> Vec<u32> {
    let code = air.assemble();
    let data = gpu.buffer(&vec![UNTOUCHED; words]);
    let kernel = grid.specialize(Function::new(&code, "main").buffer(0, &data)).translated_for(target);
    assert!(invocations_of(kernel.code) <= target.max_workgroup_invocations);
    gpu.dispatch(&kernel, grid);
    data.read()
}

/// The product of a module's `LocalSize`.
fn invocations_of(spirv: &[u8]) -> u32 {
    const EXECUTION_MODE_OF_SIX_WORDS: u32 = 6 << 16 | 16;
    const LOCAL_SIZE: u32 = 17;
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
    let mode = words.windows(6).find(|it| it[0] == EXECUTION_MODE_OF_SIX_WORDS && it[2] == LOCAL_SIZE);
    mode.unwrap()[3..].iter().product()
}

#[test]
fn each_thread_of_a_plain_kernel_runs_once_and_knows_its_place() {
    let air = kernel().builtin("thread_position_in_grid", "uint3", "at").body(
        "%x = extractelement <3 x i32> %at, i32 0
         %y = extractelement <3 x i32> %at, i32 1
         %z = extractelement <3 x i32> %at, i32 2
         %to = getelementptr [20 x [40 x i32]], ptr addrspace(1) %data, i32 %z, i32 %y, i32 %x
         %old = load i32, ptr addrspace(1) %to
         %step = add i32 %local, 1
         %new = add i32 %old, %step
         store i32 %new, ptr addrspace(1) %to
         ret void",
    );
    let gpu = Gpu::new();
    let size = [17, 9, 5];
    for (grid, extent) in [(Grid::groups([2; 3], size), [34, 18, 10]), (Grid::threads([40, 13, 7], size), [40, 13, 7])]
    {
        let mut expected = vec![UNTOUCHED; 40 * 20 * 10];
        for (at, word) in (0..).zip(&mut expected) {
            let position: [u32; 3] = [at % 40, at / 40 % 20, at / 800];
            if (0..3).all(|axis| position[axis] < extent[axis]) {
                let [x, y, z] = [0, 1, 2].map(|axis| position[axis] % size[axis]);
                let width = size[0].min(extent[0] - (position[0] - x));
                let height = size[1].min(extent[1] - (position[1] - y));
                *word += (z * height + y) * width + x + 1;
            }
        }
        assert_eq!(run(&gpu, &small(&gpu, 256, 32), &air, expected.len(), grid), expected, "{grid:?}");
    }
}

#[test]
fn simd_groups_keep_their_threads_and_their_numbers() {
    let air = kernel().builtin("simdgroup_index_in_threadgroup", "uint", "simdgroup");
    let air = air.globals("declare i32 @air.simd_sum.u.i32(i32)").body(
        "%sum = call i32 @air.simd_sum.u.i32(i32 %id)
         %high = shl i32 %sum, 8
         %both = or i32 %high, %simdgroup
         store i32 %both, ptr addrspace(1) %mine
         ret void",
    );
    let gpu = Gpu::new();
    for width in [32, 8, 4] {
        let mut expected = Vec::new();
        for group in [0..1000, 1000..1701] {
            let ids: Vec<u32> = group.collect();
            for (number, lanes) in (0..).zip(ids.chunks(width)) {
                expected.extend(vec![lanes.iter().sum::<u32>() << 8 | number; lanes.len()]);
            }
        }
        expected.resize(2000, UNTOUCHED);
        let found = run(&gpu, &small(&gpu, 96, width as u32), &air, 2000, threads(1701, 1000));
        assert_eq!(found, expected, "{width} lanes");
    }
}

#[test]
fn barriers_hold_for_all_threads_although_some_have_returned() {
    let gpu = Gpu::new();
    // The larger array leaves no memory to spare for a loop's vote.
    for (words, invocations, width) in [(1024, 128, 32), (1024, 256, 8), (8192, 128, 4)] {
        let air = ring(words, &returning_from(901));
        let found = run(&gpu, &small(&gpu, invocations, width), &air, 2048, groups(2, 1024));
        assert_eq!(found, [0, 1].map(|group| ring_result(group, 1024, 901, group + 3)).concat(), "{width} lanes");
    }
}

#[test]
fn threads_outside_the_grid_do_not_hold_up_a_barrier() {
    let gpu = Gpu::new();
    let air = ring(700, "%live = add i32 %size, 0\n%rounds = add i32 %group, 3\nbr label %begin");
    for width in [32, 8] {
        let found = run(&gpu, &small(&gpu, 128, width), &air, 1400, threads(700 + 301, 700));
        assert_eq!(found, [ring_result(0, 700, 700, 3), ring_result(1, 700, 301, 4)].concat(), "{width} lanes");
    }
}

#[test]
fn private_memory_lasts_across_a_barrier_in_a_uniform_branch() {
    let air = kernel_sharing(1024).body(
        "%array = alloca [3 x i32]
         store [3 x i32] zeroinitializer, ptr %array
         %which = urem i32 %local, 3
         %slot = getelementptr i32, ptr %array, i32 %which
         store i32 %id, ptr %slot
         call void @put(i32 %local, i32 %id)
         %is_second = icmp eq i32 %group, 1
         br i1 %is_second, label %swap, label %done
         swap:
         call void @sync()
         %opposite = sub i32 1023, %local
         %got = call i32 @get(i32 %opposite)
         br label %done
         done:
         %other = phi i32 [ 7, %entry ], [ %got, %swap ]
         %kept = load i32, ptr %array
         %high = shl i32 %kept, 16
         %both = or i32 %high, %other
         store i32 %both, ptr addrspace(1) %mine
         ret void",
    );
    let expected = |id: u32| {
        let kept = if (id % 1024).is_multiple_of(3) { id } else { 0 };
        kept << 16 | if id < 1024 { 7 } else { 3071 - id }
    };
    let gpu = Gpu::new();
    let found = run(&gpu, &small(&gpu, 256, 8), &air, 2048, groups(2, 1024));
    assert_eq!(found, (0..2048).map(expected).collect::<Vec<_>>());
}

#[test]
fn a_barrier_orders_a_buffer_by_address_in_a_kernel_without_lanes() {
    let air = kernel().globals("declare void @air.wg.barrier(i32, i32)").body(
        "store i32 %id, ptr addrspace(1) %mine
         call void @air.wg.barrier(i32 1, i32 1)
         %opposite = sub i32 999, %id
         %from = getelementptr i32, ptr addrspace(1) %data, i32 %opposite
         %got = load i32, ptr addrspace(1) %from
         call void @air.wg.barrier(i32 1, i32 1)
         store i32 %got, ptr addrspace(1) %mine
         ret void",
    );
    let gpu = Gpu::new();
    let code = air.assemble();
    let data = gpu.buffer(&[UNTOUCHED; 1001]);
    let grid = groups(1, 1000);
    let kernel = grid.specialize(Function::new(&code, "main").by_address(0, data.address()));
    gpu.dispatch(&kernel.translated_for(&small(&gpu, 128, 32)), grid);
    assert_eq!(data.read::<u32>(), (0..1000).rev().chain([UNTOUCHED]).collect::<Vec<_>>());
}

fn reflect_ring(options: &Options) -> Reflection {
    let library = Library::open(ring(1024, &returning_from(5)).assemble()).unwrap();
    library.function("main").unwrap().translate(options).unwrap().reflection
}

#[test]
fn only_a_size_that_is_left_to_specialization_is_held_to_the_device() {
    let mut options = Options::default();
    options.target.max_workgroup_invocations = 256;
    assert_eq!(reflect_ring(&options).max_threads_per_threadgroup, Some(256));
    options.target.max_workgroup_subgroups = Some(4);
    assert_eq!(reflect_ring(&options).max_threads_per_threadgroup, Some(128));
    for (id, extent) in (contract::THREADGROUP_SIZE..).zip([64, 1, 1]) {
        options.constants.set_u32(id, extent);
    }
    assert_eq!(reflect_ring(&options).max_threads_per_threadgroup, Some(1024));
}

#[test]
fn a_workgroup_has_no_more_subgroups_than_the_device_allows() {
    let mut target = Target::default();
    target.max_workgroup_subgroups = Some(12);
    let code = ring(1024, &returning_from(5)).assemble();
    let kernel = groups(1, 1024).specialize(Function::new(&code, "main")).translated_for(&target);
    // Three slices of 11 SIMD-groups hold the 32.
    assert_eq!(invocations_of(kernel.code), 11 * 32);
}
