//! Each way of fetching the factors of a product of matrices. The ways are chosen ahead of the lowering of SIMD-groups,
//! so emulated lanes run the same code that a GPU's lanes would.

use super::{module, run_for};
use crate::kernel::{groups, kernel};
use airlift::{Target, contract};
use airlift_test_support::{Air, Gpu, vk};
use rspirv::spirv::Op;

const THREADS: usize = 64;
/// The tile is a square of this side, and each of two SIMD-groups has half of its rows.
const SIDE: usize = 16;
const HALF: usize = SIDE / 2;

/// Copies the buffer to a tile. Each SIMD-group then adds up, over the two 8x8 blocks of its rows, the product of that
/// block and of the transposed one at the tile's top, and stores the sum in the buffer.
///
/// The left blocks are read as MLX does it, lane by lane, and the right ones as ggml does, into an array of matrices.
/// `between` stands between the loads and the product.
fn product(between: &str) -> Air {
    let air = kernel().builtin("thread_index_in_simdgroup", "uint", "lane");
    let air = air.builtin("simdgroup_index_in_threadgroup", "uint", "simdgroup");
    let globals = "@tile = internal addrspace(3) global [256 x float] undef, align 16
        declare void @air.wg.barrier(i32, i32)
        declare MATRIX @@load.v64f32.p3f32(ptr addrspace(3), i64, <2 x i64>, i1)
        declare void @@store.v64f32.p1f32(MATRIX, ptr addrspace(1), i64, <2 x i64>, i1)
        declare MATRIX @@multiply_accumulate.v64f32.v64f32.v64f32.v64f32(MATRIX, MATRIX, MATRIX)";
    let body = format!(
        "%blocks = alloca [2 x MATRIX]
         %from = getelementptr <4 x float>, ptr addrspace(1) %data, i32 %local
         %to = getelementptr <4 x float>, ptr addrspace(3) @tile, i32 %local
         %four = load <4 x float>, ptr addrspace(1) %from
         store <4 x float> %four, ptr addrspace(3) %to
         call void @air.wg.barrier(i32 3, i32 1)
         %quad = lshr i32 %lane, 2
         %pair = lshr i32 %lane, 1
         %row_high = and i32 %quad, 4
         %row_low = and i32 %pair, 3
         %own_row = or i32 %row_high, %row_low
         %first_row = shl i32 %simdgroup, 3
         %row = or i32 %first_row, %own_row
         %column_high = and i32 %pair, 4
         %odd = and i32 %lane, 1
         %column_low = shl i32 %odd, 1
         %column = or i32 %column_high, %column_low
         %start = getelementptr [16 x float], ptr addrspace(3) @tile, i32 %row, i32 %column
         br label %step
         step:
         %k = phi i32 [ 0, %entry ], [ %next_k, %multiply ]
         %at = phi ptr addrspace(3) [ %start, %entry ], [ %next_at, %multiply ]
         %sum = phi MATRIX [ zeroinitializer, %entry ], [ %next_sum, %multiply ]
         br label %fill
         fill:
         %n = phi i32 [ 0, %step ], [ %next_n, %fill ]
         %top = getelementptr [8 x float], ptr addrspace(3) @tile, i32 %k
         %block = call MATRIX @@load.v64f32.p3f32(ptr addrspace(3) %top, i64 16, <2 x i64> zeroinitializer, i1 true)
         %place = getelementptr MATRIX, ptr %blocks, i32 %n
         store MATRIX %block, ptr %place
         %next_n = add i32 %n, 1
         %fills = icmp ult i32 %next_n, 2
         br i1 %fills, label %fill, label %multiply
         multiply:
         %right = load MATRIX, ptr %blocks
         %beside = getelementptr float, ptr addrspace(3) %at, i32 1
         %even_element = load float, ptr addrspace(3) %at
         %odd_element = load float, ptr addrspace(3) %beside
         %half_left = insertelement MATRIX undef, float %even_element, i64 0
         %left = insertelement MATRIX %half_left, float %odd_element, i64 1
         {between}
         %next_sum = call MATRIX @@multiply_accumulate.v64f32.v64f32.v64f32.v64f32(MATRIX %left, MATRIX %right, MATRIX %sum)
         %next_at = getelementptr float, ptr addrspace(3) %at, i32 8
         %next_k = add i32 %k, 1
         %count = add i32 %group, 2
         %steps = icmp ult i32 %next_k, %count
         br i1 %steps, label %step, label %done
         done:
         %rows = getelementptr [16 x float], ptr addrspace(1) %data, i32 %first_row
         call void @@store.v64f32.p1f32(MATRIX %next_sum, ptr addrspace(1) %rows, i64 16, <2 x i64> zeroinitializer, i1 false)
         ret void"
    );
    let spell = |text: &str| text.replace("MATRIX", "<64 x float>").replace("@@", "@air.simdgroup_matrix_8x8_");
    air.globals(&spell(globals)).body(&spell(&body))
}

/// Each lane destroys an element that it has just read, once all have.
const OVERWRITE: &str = "call void @air.wg.barrier(i32 2, i32 1)
                         store float 99.0, ptr addrspace(3) %at";

#[test]
fn every_way_of_fetching_factors_gives_the_product() {
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(16);
    let start: Vec<f32> = (0..SIDE * SIDE).map(|_| f32::from(rng.i8(-9..=9))).collect();
    let mut expected = start.clone();
    for row in 0..SIDE {
        for column in 0..HALF {
            expected[row * SIDE + column] = (0..SIDE).map(|k| start[row * SIDE + k] * start[column * SIDE + k]).sum();
        }
    }

    let mut plain = gpu.target(vk::ShaderStageFlags::COMPUTE);
    plain.lockstep_subgroups = false;
    let mut in_pairs = plain.clone();
    in_pairs.slow_shuffles = true;
    let mut in_a_loop = plain.clone();
    in_a_loop.subgroup_register_bytes = Some(4096);
    in_a_loop.min_subgroup_size = Some(plain.subgroup_size);
    for (way, target) in [("plain", plain), ("in pairs", in_pairs), ("in a loop", in_a_loop)] {
        for between in ["", OVERWRITE] {
            let found = run_for(&gpu, &target, &product(between), &start, groups(1, THREADS as u32));
            assert_eq!(found, expected, "{way}, {between:?}");
        }
    }
}

#[test]
fn factors_are_shuffled_only_if_their_memory_may_have_changed() {
    let count = |between: &str, target: &Target, opcode: Op| {
        let module = module(&product(between), target, &[(contract::THREADGROUP_SIZE, THREADS as u32)]);
        module.all_inst_iter().filter(|inst| inst.class.opcode == opcode).count()
    };
    let mut target = Target::default();
    assert_eq!(count("", &target, Op::GroupNonUniformShuffle), 0);
    assert_eq!(count(OVERWRITE, &target, Op::GroupNonUniformShuffle), 24);
    target.slow_shuffles = true;
    assert_eq!(count(OVERWRITE, &target, Op::GroupNonUniformShuffle), 0);
}
