//! The `[[stage_in]]` of kernels: each format of attribute, each step function, and the stage-in region.

use airlift::contract::*;
use airlift::layout::ImplicitBuffer;
use airlift_test_support::{Air, Function, Gpu, Grid};

// Metal's numbers.
const CONSTANT: u32 = 0;
const GRID_Y: u32 = 6;
const GRID_X_INDEXED: u32 = 7;
const GRID_Y_INDEXED: u32 = 8;
const SHORT: u32 = 50;
const UINT: u32 = 36;

/// Writes `count` attributes of `metal_type` for each thread of a grid that is 2 wide, to buffer 0.
fn copying(air: Air, metal_type: &str, llvm_type: &str, count: u32) -> Function<'static> {
    let mut air = air.buffer(0, "results").builtin("thread_position_in_grid", "uint2", "xy").body(&format!(
        "%x = extractelement <2 x i32> %xy, i32 0
         %y = extractelement <2 x i32> %xy, i32 1
         %row = getelementptr [2 x [{count} x {llvm_type}]], ptr addrspace(1) %results, i32 %y, i32 %x"
    ));
    for n in 0..count {
        let slot = format!(r#"!"air.stage_in", !"air.location_index", i32 {n}, i32 1"#);
        air = air.input(metal_type, &format!("a{n}"), &slot).body(&format!(
            "%at{n} = getelementptr {llvm_type}, ptr addrspace(1) %row, i32 {n}
             store {llvm_type} %a{n}, ptr addrspace(1) %at{n}"
        ));
    }
    Function::new(air.body("ret void").assemble().leak(), "main")
}

#[test]
fn each_kind_of_format_converts_to_floats() {
    let words = |words: [u32; 2]| bytemuck::cast::<_, [u8; 8]>(words);
    let shorts = |shorts: [u16; 4]| bytemuck::cast::<_, [u8; 8]>(shorts);
    let bytes = [255, 51, 128, 127, 9, 9, 9, 9];
    let cases: [(u32, [u8; 8], [f32; 4]); 20] = [
        (1, bytes, [255.0, 51.0, 0.0, 1.0]),
        (5, bytes, [-1.0, 51.0, -128.0, 1.0]),
        (9, bytes, [1.0, 0.2, 128.0 / 255.0, 127.0 / 255.0]),
        (12, bytes, [-1.0 / 127.0, 51.0 / 127.0, -1.0, 1.0]),
        (14, shorts([65535, 2, 3, 4]), [65535.0, 2.0, 3.0, 1.0]),
        (18, shorts([65535, 2, 3, 4]), [-1.0, 2.0, 3.0, 4.0]),
        (19, shorts([65535, 13107, 3, 4]), [1.0, 0.2, 0.0, 1.0]),
        (23, shorts([32768, 32767, 0, 4]), [-1.0, 1.0, 0.0, 1.0]),
        (27, shorts([0x3C00, 0xC000, 0x3800, 0x4200]), [1.0, -2.0, 0.5, 3.0]),
        (29, words([1.5f32, -7.0].map(f32::to_bits)), [1.5, -7.0, 0.0, 1.0]),
        (33, words([u32::MAX, 5]), [-1.0, 5.0, 0.0, 1.0]),
        (36, words([1 << 31, 5]), [2147483648.0, 0.0, 0.0, 1.0]),
        (40, words([511 | 512 << 10 | 3 << 30, 0]), [1.0, -1.0, 0.0, -1.0]),
        (41, words([1023 << 10 | 341 << 20 | 2 << 30, 0]), [0.0, 1.0, 1.0 / 3.0, 2.0 / 3.0]),
        (42, bytes, [128.0 / 255.0, 0.2, 1.0, 127.0 / 255.0]),
        (46, bytes, [-1.0, 0.0, 0.0, 1.0]),
        (51, shorts([13107, 9, 9, 9]), [0.2, 0.0, 0.0, 1.0]),
        (53, shorts([0xC000, 9, 9, 9]), [-2.0, 0.0, 0.0, 1.0]),
        (54, words([15 << 6 | 16 << 17 | 14 << 27, 0]), [1.0, 2.0, 0.5, 1.0]),
        (55, words([1 | 2 << 9 | 3 << 18 | 24 << 27, 0]), [1.0, 2.0, 3.0, 1.0]),
    ];
    let gpu = Gpu::new();
    let input = gpu.buffer(&cases.map(|(_, bytes, _)| bytes));
    let out = gpu.buffer(&[[0f32; 4]; 20]);
    let mut kernel = copying(Air::kernel("main"), "float4", "<4 x float>", 20).buffer(0, &out).buffer(1, &input);
    for (location, (format, ..)) in (0..).zip(cases) {
        kernel = kernel.attribute(location, format, 8 * location, 1);
    }
    gpu.dispatch(&kernel.constant(LAYOUT_STEP_FUNCTION + 1, CONSTANT), Grid::ONE);
    for (got, (format, _, expected)) in out.read::<[f32; 4]>().into_iter().zip(cases) {
        let is_near = got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-6);
        assert!(is_near, "format {format} gives {got:?}, not {expected:?}");
    }
}

#[test]
fn attributes_step_with_the_grid_or_its_indices() {
    let gpu = Gpu::new();
    let declared = gpu.buffer(&[[10i32, 0, 0, 0], [11, 0, 0, 0]]);
    let shorts = gpu.buffer(&[-1i16, -2, -3, -4]);
    let indices = gpu.buffer(&[3u16, 0, 2, 0]);
    let out = gpu.buffer(&[[0i32; 4]; 6]);
    let mut kernel = copying(Air::kernel("main"), "int", "i32", 4)
        .buffer(0, &out)
        .implicit(ImplicitBuffer::StageIn, &declared)
        .constant(STAGE_IN_INDEX_BUFFER, 9u32)
        .buffer(9, &indices);
    for (n, step) in (1..).zip([GRID_Y, GRID_X_INDEXED, GRID_Y_INDEXED]) {
        kernel = kernel.attribute(n, SHORT, 0, n).buffer(n, &shorts);
        kernel = kernel.constant(LAYOUT_STRIDE + n, 2u32).constant(LAYOUT_STEP_FUNCTION + n, step);
    }
    gpu.dispatch(&kernel, Grid::threads([2, 3, 1], [4, 2, 1]));
    let indexed = [-4, -1, -3];
    let expected: Vec<_> =
        (0..6).map(|at| [10 + at as i32 % 2, -1 - at as i32 / 2, indexed[at % 2], indexed[at / 2]]).collect();
    assert_eq!(out.read::<[i32; 4]>(), expected);
}

#[test]
fn the_region_moves_the_attributes_and_is_an_argument() {
    let gpu = Gpu::new();
    let input = gpu.buffer(&[10u32, 11, 12, 13]);
    let region = gpu.buffer(&[2u32, 5, 6, 2, 7, 8]);
    let out = gpu.buffer(&[0u32; 2]);
    let seen = gpu.buffer(&[0u32; 4]);
    let air = Air::kernel("main")
        .buffer(2, "seen")
        .builtin("stage_in_grid_origin", "uint2", "origin")
        .builtin("stage_in_grid_size", "uint2", "size")
        .body("%both = shufflevector <2 x i32> %origin, <2 x i32> %size, <4 x i32> <i32 0, i32 1, i32 2, i32 3>")
        .body("store <4 x i32> %both, ptr addrspace(1) %seen");
    let kernel = copying(air, "uint", "i32", 1).buffer(0, &out).buffer(1, &input).buffer(2, &seen);
    let kernel = kernel.attribute(0, UINT, 0, 1).constant(LAYOUT_STRIDE + 1, 4u32);
    let grid = Grid::groups([1; 3], [2, 1, 1]);

    gpu.dispatch(&kernel, grid);
    assert_eq!(out.read::<u32>(), [10, 11]);
    assert_eq!(seen.read::<u32>(), [0, 0, 2, 1]);
    gpu.dispatch(&kernel.constant(STAGE_IN_REGION, 1u32).implicit(ImplicitBuffer::StageInRegion, &region), grid);
    assert_eq!(out.read::<u32>(), [12, 13]);
    assert_eq!(seen.read::<u32>(), [2, 5, 2, 7]);
}
