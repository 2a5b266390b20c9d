//! MLX's float32 kernels, each launched as it is on Metal. `airlift reflect` gives their arguments' types.

use crate::gpu::{Buffer, Gpu};
use crate::launch::Launch;
use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};

/// The only size of attention head in the GPT-2 family.
pub const HEAD_SIZE: u32 = 64;

/// Floats by rows. Each row starts `stride` floats after the last.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub buffer: Buffer,
    pub rows: u32,
    pub columns: u32,
    pub stride: u32,
}

impl Matrix {
    pub fn new(gpu: &Gpu, rows: u32, columns: u32) -> Result<Self> {
        ensure!(rows > 0 && columns > 0, "a matrix of {rows} by {columns} is empty");
        Ok(Self { buffer: gpu.buffer(4 * u64::from(rows) * u64::from(columns))?, rows, columns, stride: columns })
    }

    pub fn rows(self, first: u32, rows: u32) -> Self {
        Self { buffer: self.buffer.skip(4 * u64::from(first) * u64::from(self.stride)), rows, ..self }
    }

    pub fn columns(self, first: u32, columns: u32) -> Self {
        Self { buffer: self.buffer.skip(4 * u64::from(first)), columns, ..self }
    }
}

/// What a linear layer or a layer norm has learned.
#[derive(Clone, Copy)]
pub struct Affine {
    pub weight: Matrix,
    pub bias: Matrix,
}

/// One thread for each element of `out`. The kernel's name starts with `v` for each operand that is an array and `s`
/// for a scalar.
fn elementwise(kernel: &'static str, buffers: &[Buffer], out: Matrix) -> Launch {
    Launch::new(kernel).buffers(buffers).threads([out.rows * out.columns, 1, 1], [256, 1, 1])
}

pub fn add(a: Matrix, b: Matrix, out: Matrix) -> Launch {
    elementwise("vv_Addfloat32", &[a.buffer, b.buffer, out.buffer], out)
}

/// GPT-2's GELU, in place. Since 1 + tanh(u) = 2 sigmoid(2u), it is x sigmoid(x (a + b x²)).
pub fn gelu(x: Matrix, temporary: Matrix) -> [Launch; 6] {
    const A: f32 = std::f32::consts::FRAC_2_SQRT_PI * std::f32::consts::SQRT_2;
    const B: f32 = 0.044715 * A;
    let (input, t) = (x.buffer, temporary.buffer);
    let with_scalar = |kernel, scalar: f32| elementwise(kernel, &[t], x).bytes(1, scalar).buffer(2, t);
    [
        elementwise("vv_Multiplyfloat32", &[input, input, t], x),
        with_scalar("vs_Multiplyfloat32", B),
        with_scalar("vs_Addfloat32", A),
        elementwise("vv_Multiplyfloat32", &[input, t, t], x),
        elementwise("v_Sigmoidfloat32float32", &[t, t], x),
        elementwise("vv_Multiplyfloat32", &[input, t, input], x),
    ]
}

pub fn layer_norm(x: Matrix, norm: Affine, epsilon: f32, out: Matrix) -> Launch {
    // A threadgroup of whole SIMD-groups takes a row, and each thread 8 elements.
    let threads = x.columns.div_ceil(8).next_multiple_of(32);
    Launch::new("layer_normfloat32")
        .buffers(&[x.buffer, norm.weight.buffer, norm.bias.buffer, out.buffer])
        .bytes(4, epsilon)
        .bytes(5, x.columns)
        .bytes(6, 1u32) // the weight's stride
        .bytes(7, 1u32) // the bias's stride
        .threadgroups([x.rows, 1, 1], [threads, 1, 1])
}

/// out = x weight + bias
pub fn linear(x: Matrix, Affine { weight, bias }: Affine, out: Matrix) -> Launch {
    if x.rows > 1 {
        return gemm(x, weight, bias, out);
    }
    gemv("gemv_t_float32_bm1_bn4_sm8_sn4_tm4_tn4_nc0_axpby1", weight, x, out)
        .buffer(2, bias.buffer)
        .bytes(7, 1f32) // the product's factor
        .bytes(8, 1f32) // the bias's factor
        .bytes(13, 0i64) // its batch stride
        .bytes(14, 1i32) // its stride
        .threadgroups([out.columns.div_ceil(64), 1, 1], [32, 4, 1])
}

/// The dot product of the one row of `x` with each row of `matrix`.
pub fn dot_rows(matrix: Matrix, x: Matrix, out: Matrix) -> Launch {
    gemv("gemv_float32_bm4_bn1_sm1_sn32_tm4_tn4_nc0_axpby0", matrix, x, out)
        .threadgroups([out.columns.div_ceil(16), 1, 1], [32, 1, 4])
}

fn gemv(kernel: &'static str, matrix: Matrix, x: Matrix, out: Matrix) -> Launch {
    Launch::new(kernel)
        .buffers(&[matrix.buffer, x.buffer])
        .buffer(3, out.buffer)
        .bytes(4, x.columns)
        .bytes(5, out.columns)
        .bytes(6, matrix.stride)
        .bytes(11, 0i64) // the vector's batch stride
        .bytes(12, 0i64) // the matrix's batch stride
}

/// MLX's `GEMMParams`. Buffers keep Metal's layout, so it is declared as in C.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Gemm {
    m_n_k: [u32; 3],
    strides: [u32; 3],
    tiles: [u32; 2],
    batch_strides: [i64; 3],
    swizzle: u32,
    tiles_along_k: u32,
    batch_dimensions: u32,
    padding: u32,
}

/// MLX's `GEMMAddMMParams`.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Addend {
    row_stride: u32,
    column_stride: u32,
    batch_stride: i64,
    factors: [f32; 2],
}

/// Any number of rows will do. The other sizes are multiples of [`HEAD_SIZE`], and so of the tile's.
fn gemm(x: Matrix, weight: Matrix, bias: Matrix, out: Matrix) -> Launch {
    let tiles = [out.columns / 32, out.rows.div_ceil(32)];
    let sizes = Gemm {
        m_n_k: [out.rows, out.columns, x.columns],
        strides: [x.stride, weight.stride, out.stride],
        tiles,
        tiles_along_k: x.columns / 16,
        ..Gemm::default()
    };
    Launch::new("steel_gemm_fused_nn_float32_float32_bm32_bn32_bk16_wm2_wn2")
        .constants(&[100, 201, 202], true) // use_out_source, align_N, align_K
        .constants(&[10, 110, 200], false) // has_batch, do_axpby, align_M
        .buffers(&[x.buffer, weight.buffer, bias.buffer, out.buffer])
        .bytes(4, sizes)
        .bytes(5, Addend { row_stride: 0, column_stride: 1, ..Addend::default() })
        .threadgroups([tiles[0], tiles[1], 1], [32, 2, 2])
}

/// Causal attention. The queries stand for the last rows of the keys and values. Rows hold the heads side by side,
/// but the result comes head after head, so it passes through `temporary`.
pub fn attention(queries: Matrix, keys: Matrix, values: Matrix, temporary: Matrix, out: Matrix) -> [Launch; 2] {
    let (rows, heads) = (queries.rows, queries.columns / HEAD_SIZE);
    let attend = Launch::new("sdpa_vector_float_64_64")
        .constants(&[21, 22], true) // query_transposed, do_causal
        .constants(&[20, 23, 24, 25], false) // masks and sinks
        .buffers(&[queries.buffer, keys.buffer, values.buffer, temporary.buffer])
        .bytes(4, 1i32) // query heads for each key head
        .bytes(5, keys.rows)
        .bytes(6, u64::from(HEAD_SIZE))
        .bytes(7, u64::from(keys.stride))
        .bytes(8, u64::from(HEAD_SIZE))
        .bytes(9, u64::from(values.stride))
        .bytes(10, 0.125f32) // 1 / √HEAD_SIZE
        .threadgroups([heads, rows, 1], [1024, 1, 1]);
    let join_heads = Launch::new("g3_copyfloat32float32")
        .buffers(&[temporary.buffer, out.buffer])
        .bytes(3, [HEAD_SIZE, rows * HEAD_SIZE, 1].map(i64::from)) // the source's strides along z, y and x
        .threads([HEAD_SIZE, heads, rows], [HEAD_SIZE, 1, 1]);
    [attend, join_heads]
}

/// The index of the largest element in the one row of `x`, as a `u32`.
pub fn argmax(x: Matrix, out: Buffer) -> Launch {
    Launch::new("argmax_float32")
        .buffers(&[x.buffer, out])
        .bytes(2, 1i32) // the shape of the other axes
        .bytes(3, 0i64) // their strides in x
        .bytes(4, 0i64) // and in out
        .bytes(5, 0u64) // their number
        .bytes(6, 1i64) // this axis's stride
        .bytes(7, u64::from(x.columns))
        .threadgroups([1, 1, 1], [256, 1, 1])
}
