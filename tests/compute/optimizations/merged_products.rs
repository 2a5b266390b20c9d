//! Products of 8x8 matrices of halves, merged for the matrix units. Every shape of the units takes the same way through
//! memory, so lavapipe's small ones test the merging too.

use crate::kernel::{groups, kernel};
use airlift::{Feature, Library, Options, Target, contract};
use airlift_test_support::{Air, Buffer, Function, Gpu, Grid, libraries, skip, vk};
use half::f16;
use std::fmt::Write;

const SIZE: usize = 8;
/// The elements in a row of each buffer.
const STRIDE: usize = 64;
const SIMD_GROUPS: usize = 2;
const THREADS: u32 = 32 * SIMD_GROUPS as u32;
const WHOLE_GROUPS: (u32, u32) = (contract::THREADGROUP_SIZE, THREADS);

/// The product that each SIMD-group computes, in small matrices.
#[derive(Clone, Copy, Debug)]
struct Case {
    rows: usize,
    columns: usize,
    depth: usize,
    /// The sum of the first step is also stored, to the right of the result.
    keeps_partial_sum: bool,
}

const PANEL: Case = Case { rows: 2, columns: 2, depth: 2, keeps_partial_sum: false };

/// Adds `%left` times `%right` to `%data`. Each SIMD-group has rows of its own.
fn product(case: Case) -> Air {
    let mut body = format!("%first = mul i32 %simdgroup, {}\n", case.rows * SIZE * STRIDE);
    body += "%own_left = getelementptr half, ptr addrspace(1) %left, i32 %first\n";
    body += "%own = getelementptr float, ptr addrspace(1) %data, i32 %first\n";
    let place = |pointer: &str, row: usize, column: usize| {
        let origin = format!("<i64 {}, i64 {}>", column * SIZE, row * SIZE);
        format!("ptr addrspace(1) %{pointer}, i64 {STRIDE}, <2 x i64> {origin}, i1 false")
    };
    let mut line = |text: String| writeln!(body, "{text}").unwrap();
    let results = || (0..case.rows).flat_map(|row| (0..case.columns).map(move |column| (row, column)));

    for (row, column) in results() {
        line(format!("%c{row}.{column}.0 = call SUMS @@load.v64f32.p1f32({})", place("own", row, column)));
    }
    for step in 0..case.depth {
        for row in 0..case.rows {
            line(format!("%a{row}.{step} = call HALVES @@load.v64f16.p1f16({})", place("own_left", row, step)));
        }
        for column in 0..case.columns {
            line(format!("%b{column}.{step} = call HALVES @@load.v64f16.p1f16({})", place("right", step, column)));
        }
        for (row, column) in results() {
            let operands = format!("HALVES %a{row}.{step}, HALVES %b{column}.{step}, SUMS %c{row}.{column}.{step}");
            line(format!("%c{row}.{column}.{} = call SUMS @@MULTIPLY({operands})", step + 1));
        }
    }
    for (row, column) in results() {
        let sum = format!("SUMS %c{row}.{column}.{}", case.depth);
        line(format!("call void @@store.v64f32.p1f32({sum}, {})", place("own", row, column)));
    }
    if case.keeps_partial_sum {
        line(format!("call void @@store.v64f32.p1f32(SUMS %c0.0.1, {})", place("own", 0, case.columns)));
    }
    line("ret void".into());

    let globals = "declare HALVES @@load.v64f16.p1f16(ptr addrspace(1), i64, <2 x i64>, i1)
        declare SUMS @@load.v64f32.p1f32(ptr addrspace(1), i64, <2 x i64>, i1)
        declare void @@store.v64f32.p1f32(SUMS, ptr addrspace(1), i64, <2 x i64>, i1)
        declare SUMS @@MULTIPLY(HALVES, HALVES, SUMS)";
    let spell = |text: &str| {
        let text = text.replace("MULTIPLY", "multiply_accumulate.v64f32.v64f16.v64f16.v64f32");
        text.replace("HALVES", "<64 x half>")
            .replace("SUMS", "<64 x float>")
            .replace("@@", "@air.simdgroup_matrix_8x8_")
    };
    let air = kernel().buffer(1, "left").buffer(2, "right");
    air.builtin("simdgroup_index_in_threadgroup", "uint", "simdgroup").globals(&spell(globals)).body(&spell(&body))
}

/// A square of small whole numbers, whose products add up exactly in any order.
fn square(seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..STRIDE * STRIDE).map(|_| f32::from(rng.i8(-4..=4))).collect()
}

fn halves<'g>(gpu: &'g Gpu, values: &[f32]) -> Buffer<'g> {
    gpu.buffer(&values.iter().map(|&value| f16::from_f32(value).to_bits()).collect::<Vec<_>>())
}

fn dot(left: &[f32], right: &[f32], index: usize, depth: usize) -> f32 {
    (0..depth).map(|step| left[index / STRIDE * STRIDE + step] * right[step * STRIDE + index % STRIDE]).sum()
}

/// The device, as if it were a GPU. `None` if it has no matrix units.
fn target_with_units(gpu: &Gpu) -> Option<Target> {
    let mut target = gpu.target(vk::ShaderStageFlags::COMPUTE);
    if target.matrix_shapes.is_empty() {
        skip("cooperative matrices: the driver has none");
        return None;
    }
    target.lockstep_subgroups = false;
    Some(target)
}

fn uses_units(function: &airlift::Function, target: &Target, constants: &[(u32, u32)]) -> bool {
    let mut options = Options::default();
    options.target = target.clone();
    options.specializable = false;
    for &(id, value) in constants {
        options.constants.set_u32(id, value);
    }
    function.translate(&options).unwrap().reflection.features.contains(Feature::CooperativeMatrix)
}

fn check(case: Case) {
    let gpu = Gpu::new();
    let Some(target) = target_with_units(&gpu) else { return };
    let [left, right, start] = [1, 2, 3].map(square);
    let width = case.columns * SIZE;
    let mut expected = start.clone();
    for row in 0..SIMD_GROUPS * case.rows * SIZE {
        for index in (row * STRIDE..).take(width) {
            expected[index] += dot(&left, &right, index, case.depth * SIZE);
            if case.keeps_partial_sum && row % (case.rows * SIZE) < SIZE && index % STRIDE < SIZE {
                expected[index + width] = start[index] + dot(&left, &right, index, SIZE);
            }
        }
    }

    assert!(is_merged(case, &target, &[WHOLE_GROUPS]));
    let code = product(case).assemble();
    let inputs = [&left, &right].map(|values| halves(&gpu, values));
    let data = gpu.buffer(&start);
    let function = Function::new(&code, "main").buffer(0, &data).buffer(1, &inputs[0]).buffer(2, &inputs[1]);
    let grid = groups(1, THREADS);
    gpu.dispatch(&grid.specialize(function).translated_for(&target), grid);
    assert_eq!(data.read::<f32>(), expected, "{case:?}");
}

fn is_merged(case: Case, target: &Target, constants: &[(u32, u32)]) -> bool {
    let library = Library::open(product(case).assemble()).unwrap();
    uses_units(&library.function("main").unwrap(), target, constants)
}

#[test]
fn a_partial_sum_outlives_the_merging() {
    check(Case { keeps_partial_sum: true, ..PANEL });
}

#[test]
#[ignore = "slow"]
fn several_panels_along_each_axis() {
    check(Case { rows: 4, depth: 4, ..PANEL });
    check(Case { columns: 4, ..PANEL });
}

#[test]
fn the_units_need_whole_panels_every_lane_and_room_for_scratch() {
    let Some(mut target) = target_with_units(&Gpu::new()) else { return };
    assert!(is_merged(PANEL, &target, &[WHOLE_GROUPS]));
    for case in [Case { rows: 1, ..PANEL }, Case { columns: 3, ..PANEL }, Case { depth: 1, ..PANEL }] {
        assert!(!is_merged(case, &target, &[WHOLE_GROUPS]), "{case:?}");
    }
    assert!(!is_merged(PANEL, &target, &[(contract::THREADGROUP_SIZE, THREADS - 1)]));
    assert!(!is_merged(PANEL, &target, &[WHOLE_GROUPS, (contract::EXACT_GRID, 1)]));
    target.max_workgroup_memory = 2048;
    assert!(!is_merged(PANEL, &target, &[WHOLE_GROUPS]));
}

/// It reads its matrices lane by lane, as floats, and steps through them in a loop.
#[test]
fn mlxs_gemm() {
    const NAME: &str = "steel_gemm_fused_nn_float16_float16_bm32_bn32_bk16_wm2_wn2";
    const ALIGNED: [(u32, u32); 3] = [(200, 1), (201, 1), (202, 1)];
    const TILES: u32 = 2;
    let gpu = Gpu::new();
    let Some(target) = target_with_units(&gpu) else { return };
    let constants = [&ALIGNED[..], &[(contract::THREADGROUP_SIZE, 128)]].concat();
    assert!(uses_units(&libraries::function("mlx", NAME), &target, &constants));

    let [left, right] = [1, 2].map(square);
    let [left_halves, right_halves, result] = [&left, &right, &square(3)].map(|values| halves(&gpu, values));
    // Sizes, leading dimensions and tiles; batch strides; then swizzle, whole steps and batch dimensions.
    let side = STRIDE as u32;
    let parameters = gpu.buffer(&[&[side; 6][..], &[TILES; 2], &[0; 6], &[0, side / 16, 1, 0]].concat());
    let mut function = Function::from_package("mlx", NAME).buffer(0, &left_halves).buffer(1, &right_halves);
    for (id, value) in ALIGNED {
        function = function.constant(id, value);
    }
    let grid = Grid::groups([TILES, TILES, 1], [32, 2, 2]);
    gpu.dispatch(&grid.specialize(function.buffer(3, &result).buffer(4, &parameters)).translated_for(&target), grid);

    let found: Vec<f32> = result.read().into_iter().map(|bits| f16::from_bits(bits).to_f32()).collect();
    let expected: Vec<f32> = (0..STRIDE * STRIDE).map(|index| dot(&left, &right, index, STRIDE)).collect();
    assert_eq!(found, expected);
}
