//! The kernels that are compared, launched as their libraries launch them.

use crate::race::Element::{self, BFloat, Float, Half};
use crate::race::Race;
use airlift_test_support::Function;

/// `lanes`: the device's subgroup size.
pub fn races(lanes: u32) -> Vec<(&'static str, Race)> {
    fastrand::seed(0);
    let add = include_str!("glsl/add.comp");
    vec![
        ("add float", elementwise(mlx("vv_Addfloat32"), add, Float, 2)),
        ("add half", elementwise(mlx("vv_Addfloat16"), add, Half, 2)),
        ("add bfloat", elementwise(mlx("vv_Addbfloat16"), include_str!("glsl/add_bfloat.comp"), BFloat, 2)),
        ("add in pairs", add_pairs()),
        ("add with strides", add_strided()),
        ("scale float4", scale_vectors()),
        ("divide", divide()),
        ("sigmoid", elementwise(mlx("v_Sigmoidfloat32float32"), include_str!("glsl/sigmoid.comp"), Float, 1)),
        ("sort", sort()),
        ("softmax", softmax()),
        ("gemv", gemv(lanes)),
        ("quantized gemv", quantized_gemv(lanes)),
        ("gemm", gemm(lanes)),
    ]
}

const ELEMENTS: u32 = 1 << 20;

fn mlx(name: &str) -> Function<'static> {
    Function::from_package("mlx", name)
}

fn words(words: &[u32]) -> Vec<u8> {
    bytemuck::cast_slice(words).into()
}

fn zeros(count: u32) -> Vec<u8> {
    vec![0; 4 * count as usize]
}

fn elementwise(kernel: Function<'static>, glsl: &'static str, element: Element, inputs: usize) -> Race {
    let mut buffers: Vec<_> = (0..inputs).map(|_| element.noise(ELEMENTS)).collect();
    buffers.extend([zeros(ELEMENTS), words(&[ELEMENTS])]);
    let groups = [ELEMENTS / 256, 1, 1];
    Race { kernel, glsl, buffers, output: inputs, element, groups, threadgroup: [256, 1, 1], workgroup: [256, 1] }
}

fn add_pairs() -> Race {
    Race {
        groups: [ELEMENTS / 512, 1, 1],
        ..elementwise(mlx("vvn_Addfloat32"), include_str!("glsl/add_pairs.comp"), Float, 2)
    }
}

/// A column plus a row.
fn add_strided() -> Race {
    let mut race = elementwise(mlx("g2_Addfloat32"), include_str!("glsl/add_strided.comp"), Float, 2);
    race.buffers.splice(3.., [words(&[1, 0, 0, 0]), words(&[0, 0, 1, 0])]);
    Race { groups: [32, 128, 1], threadgroup: [32, 8, 1], workgroup: [32, 8], ..race }
}

fn scale_vectors() -> Race {
    let kernel = Function::from_package("ggml", "kernel_scale_4");
    let mut race = elementwise(kernel, include_str!("glsl/scale_vectors.comp"), Float, 1);
    race.buffers[2] = Float.noise(1);
    Race { groups: [ELEMENTS / 1024, 1, 1], ..race }
}

/// Rows divided by a shorter one. The kernel finds its place in that with a 64-bit remainder.
fn divide() -> Race {
    let rows = 1024;
    let length = ELEMENTS / rows;
    let period = 96;
    let tensor = |length: u32, rows: u32| [length, rows, 1, 1, 4, 4 * length, 4 * length * rows, 4 * length * rows];
    let mut buffers = vec![Float.noise(ELEMENTS), Float.noise(period), zeros(ELEMENTS)];
    for size_or_stride in [tensor(length, rows), tensor(period, 1), tensor(length, rows)].concat() {
        buffers.push(words(&[size_or_stride, 0]));
    }
    Race {
        kernel: Function::from_package("ggml", "kernel_div"),
        glsl: include_str!("glsl/divide.comp"),
        buffers,
        output: 2,
        element: Float,
        groups: [rows, 1, 1],
        threadgroup: [256, 1, 1],
        workgroup: [256, 1],
    }
}

fn sort() -> Race {
    let (rows, length) = (256, 500);
    let mut buffers = vec![Float.noise(rows * length), zeros(rows * length)];
    buffers.extend([length, 1, 1, length, length].map(|number| words(&[number])));
    Race {
        kernel: mlx("c_block_sort_float32_float32_bn128_tn4"),
        glsl: include_str!("glsl/sort.comp"),
        buffers,
        output: 1,
        element: Float,
        groups: [1, rows, 1],
        threadgroup: [128, 1, 1],
        workgroup: [128, 1],
    }
}

fn softmax() -> Race {
    let (rows, length) = (1024, 1024);
    Race {
        kernel: mlx("block_softmax_float32"),
        glsl: include_str!("glsl/softmax.comp"),
        buffers: vec![Float.noise(rows * length), zeros(rows * length), words(&[length])],
        output: 1,
        element: Float,
        groups: [rows, 1, 1],
        threadgroup: [length / 4, 1, 1],
        workgroup: [length / 4, 1],
    }
}

fn gemv(lanes: u32) -> Race {
    let (rows, columns) = (2048, 1024);
    let mut buffers = vec![Float.noise(rows * columns), Float.noise(columns), zeros(rows), zeros(rows)];
    buffers.extend([columns, rows, columns, 1f32.to_bits(), 0, 1, 1].map(|number| words(&[number])));
    buffers.extend([zeros(2), zeros(2), zeros(2), words(&[1])]);
    Race {
        kernel: mlx("gemv_float32_bm4_bn1_sm1_sn32_tm4_tn4_nc0_axpby0"),
        glsl: include_str!("glsl/gemv.comp"),
        buffers,
        output: 3,
        element: Float,
        groups: [rows / 16, 1, 1],
        threadgroup: [32, 1, 4],
        workgroup: [4 * lanes, 1],
    }
}

fn quantized_gemv(lanes: u32) -> Race {
    let (rows, columns) = (2048, 2048);
    let weights = (0..rows * columns / 2).map(|_| fastrand::u8(..)).collect();
    let [scales, biases] = [(); 2].map(|()| Float.noise(rows * columns / 64));
    let mut buffers =
        vec![weights, scales, biases, Float.noise(columns), zeros(rows), words(&[columns]), words(&[rows])];
    // The shapes and strides of batches, of which there are none.
    buffers.extend([(); 8].map(|()| zeros(2)));
    Race {
        kernel: mlx("affine_qmv_fast_float_gs_64_b_4_hgs_0_batch_0_pr_0_r_4"),
        glsl: include_str!("glsl/quantized_gemv.comp"),
        buffers,
        output: 4,
        element: Float,
        groups: [1, rows / 8, 1],
        threadgroup: [32, 2, 1],
        workgroup: [2 * lanes, 1],
    }
}

fn gemm(lanes: u32) -> Race {
    let (side, tiles) = (256, 8);
    // No batches and no addend; all three sizes are whole tiles.
    let flags = [(10, 0u8), (100, 0), (110, 0), (200, 1), (201, 1), (202, 1)];
    // Sizes, leading dimensions and tiles; batch strides; then swizzle, whole steps and batch dimensions.
    let parameters = [&[side; 6][..], &[tiles; 2], &[0; 6], &[0, side / 16, 1, 0]].concat();
    Race {
        kernel: flags
            .into_iter()
            .fold(mlx("steel_gemm_fused_nn_float32_float32_bm32_bn32_bk16_wm2_wn2"), |kernel, (id, flag)| {
                kernel.constant(id, flag)
            }),
        glsl: include_str!("glsl/gemm.comp"),
        buffers: vec![
            Float.noise(side * side),
            Float.noise(side * side),
            zeros(1),
            zeros(side * side),
            words(&parameters),
        ],
        output: 3,
        element: Float,
        groups: [tiles, tiles, 1],
        threadgroup: [32, 2, 2],
        workgroup: [4 * lanes, 1],
    }
}
