//! PyTorch's matrix products.

use super::Element::{self, BFloat, Char, Float, Half, Int};
use super::{Launch, UNWRITTEN, eighths, parameters};
use airlift_test_support::{Function, Gpu};

/// The rows, the columns and the depth of a product.
type Sizes = [usize; 3];

/// A matrix in memory.
struct Matrix {
    values: Vec<f64>,
    /// Between rows, and between columns.
    strides: [usize; 2],
}

impl Matrix {
    /// `gap` elements lie between one row and the next, or if it is `transposed`, between its columns.
    fn new(seed: u64, [rows, columns]: [usize; 2], transposed: bool, gap: usize) -> Self {
        let strides = if transposed { [1, rows + gap] } else { [columns + gap, 1] };
        Self { values: eighths(seed, (rows + gap) * (columns + gap)), strides }
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.strides[0] + column * self.strides[1]]
    }
}

/// The product, in rows that are `stride` apart.
fn product(left: &Matrix, right: &Matrix, [rows, columns, depth]: Sizes, stride: usize) -> Vec<f64> {
    let mut result = vec![UNWRITTEN; rows * stride];
    for row in 0..rows {
        for column in 0..columns {
            result[row * stride + column] = (0..depth).map(|step| left.at(row, step) * right.at(step, column)).sum();
        }
    }
    result
}

#[derive(Clone, Copy)]
struct Case {
    element: Element,
    /// For each input, `t` if it is transposed and else `n`.
    transposes: &'static str,
    tile_rows: usize,
    sizes: Sizes,
    gap: usize,
    /// The inputs are passed by address, this many elements into their buffers.
    offset: Option<usize>,
}

const TILE_COLUMNS: usize = 64;

/// Some blocks are whole and aligned, and the rest are ragged in every direction.
const USUAL: Case = Case { element: Half, transposes: "nn", tile_rows: 16, sizes: [24, 104, 40], gap: 8, offset: None };

fn check_matmul(gpu: &Gpu, case: Case) {
    let Case { element, transposes, tile_rows, sizes: sizes @ [rows, columns, depth], gap, offset } = case;
    let left = Matrix::new(1, [rows, depth], transposes.starts_with('t'), gap);
    let right = Matrix::new(2, [depth, columns], transposes.ends_with('t'), gap);
    let stride = columns + gap;
    let constants = parameters(gpu, &sizes, &[left.strides, right.strides, [stride, 1]].concat());
    let lead = vec![f64::NAN; offset.unwrap_or(0)];
    let inputs = [&left, &right].map(|matrix| element.buffer(gpu, &[&lead[..], &matrix.values].concat()));

    let name = format!("matmul_mpp_{transposes}_{}_bm{tile_rows}", element.name());
    let mut kernel = Function::from_package("torch", &name).buffer(3, &constants);
    for (input, index) in inputs.iter().zip(0..) {
        kernel = match offset {
            Some(offset) => kernel.by_address(index, input.address() + (offset * element.size()) as u64),
            None => kernel.buffer(index, input),
        };
    }
    let launch = Launch {
        package: "torch",
        kernel,
        groups: [columns.div_ceil(TILE_COLUMNS), rows.div_ceil(tile_rows), 1],
        simd_groups: if tile_rows == 64 { 4 } else { 2 },
        input: Some(element),
        output_index: 2,
        output: element,
        expected: product(&left, &right, sizes, stride),
        tolerance: 0.0,
    };
    launch.check(gpu);
}

#[test]
fn a_ragged_product_of_halves() {
    check_matmul(&Gpu::new(), Case { transposes: "nt", sizes: [24, 104, 43], gap: 5, ..USUAL });
}

#[test]
#[ignore = "slow"]
fn every_type_and_transpose() {
    let gpu = Gpu::new();
    for element in [Half, BFloat, Float] {
        for transposes in ["nn", "nt", "tn", "tt"] {
            check_matmul(&gpu, Case { element, transposes, ..USUAL });
        }
    }
}

#[test]
#[ignore = "slow"]
fn larger_tiles_odd_strides_addresses_and_tiny_sizes() {
    let gpu = Gpu::new();
    for case in [
        Case { tile_rows: 32, transposes: "tn", sizes: [70, 65, 33], gap: 3, ..USUAL },
        Case { tile_rows: 64, transposes: "nt", sizes: [100, 72, 48], gap: 0, ..USUAL },
        Case { offset: Some(8), ..USUAL },
        Case { offset: Some(3), transposes: "tt", ..USUAL },
        Case { sizes: [1, 1, 1], gap: 0, ..USUAL },
        Case { sizes: [5, 7, 0], ..USUAL },
    ] {
        check_matmul(&gpu, case);
    }
}

#[test]
#[ignore = "slow"]
fn bytes_give_exact_integers() {
    let gpu = Gpu::new();
    let sizes @ [rows, columns, depth] = [70, 80, 48];
    let [left, right] = [(1, [rows, depth]), (2, [depth, columns])].map(|(seed, size)| {
        let mut matrix = Matrix::new(seed, size, false, 0);
        matrix.values = matrix.values.iter().map(|value| (value * 128.0).min(127.0)).collect();
        matrix
    });
    let strides = parameters(&gpu, &[], &[left.strides, right.strides, [columns, 1]].concat());
    let extents = parameters(&gpu, &[rows, depth, columns], &[]);
    let inputs = [&left, &right].map(|matrix| Char.buffer(&gpu, &matrix.values));
    let kernel = Function::from_package("torch", "int_mm_mpp_64_64_4");
    let launch = Launch {
        package: "torch",
        kernel: kernel.buffer(0, &inputs[0]).buffer(1, &inputs[1]).buffer(3, &strides).buffer(4, &extents),
        groups: [2, 2, 1],
        simd_groups: 4,
        input: Some(Char),
        output_index: 2,
        output: Int,
        expected: product(&left, &right, sizes, columns),
        tolerance: 0.0,
    };
    launch.check(&gpu);
}

/// The value of an 8-bit float that has 4 bits of exponent.
fn float8(bits: u8) -> f64 {
    let exponent = i32::from(bits >> 3 & 0xf);
    let fraction = f64::from(bits & 7) / 8.0;
    let magnitude = if exponent == 0 { fraction / 64.0 } else { (1.0 + fraction) * 2f64.powi(exponent - 7) };
    if bits & 0x80 == 0 { magnitude } else { -magnitude }
}

/// One kernel leaves the 8-bit floats to the operation. The other converts them itself, into threadgroup memory.
#[test]
#[ignore = "slow"]
fn eight_bit_floats() {
    let gpu = Gpu::new();
    let sizes @ [rows, columns, depth] = [40, 70, 48];
    let mut rng = fastrand::Rng::with_seed(1);
    // Below 2, and denormals among them.
    let [left_bits, right_bits] = [rows, columns].map(|lines| (0..lines * depth).map(|_| rng.u8(..) & !0x40).collect());
    let decode = |bits: &Vec<u8>, strides| Matrix { values: bits.iter().map(|&bits| float8(bits)).collect(), strides };
    let left = decode(&left_bits, [depth, 1]);
    let right = decode(&right_bits, [1, depth]);
    let no_scales_or_bias = [0];
    let strides = [&left.strides[..], &right.strides, &[columns, 1], &no_scales_or_bias].concat();
    let constants = parameters(&gpu, &sizes, &strides);
    let inputs = [&left_bits, &right_bits].map(|bits| gpu.buffer(bits));
    let unused = gpu.buffer(&[0u32]);

    for (name, tile, input) in [("scaled_mm_native_float", 64, None), ("scaled_mm_mpp_float", 32, Some(Half))] {
        let kernel = Function::from_package("torch", name).buffer(0, &inputs[0]).buffer(1, &inputs[1]);
        let launch = Launch {
            package: "torch",
            kernel: kernel.buffer(3, &unused).buffer(4, &unused).buffer(5, &unused).buffer(6, &constants),
            groups: [columns.div_ceil(tile), rows.div_ceil(tile), 1],
            simd_groups: 4,
            input,
            output_index: 2,
            output: Float,
            expected: product(&left, &right, sizes, columns),
            tolerance: 1e-5,
        };
        launch.check(&gpu);
    }
}

/// Each run of rows has a right matrix of its own.
#[test]
#[ignore = "slow"]
fn groups_of_rows() {
    let gpu = Gpu::new();
    let ends = [5, 5, 40];
    let sizes @ [rows, columns, depth] = [40, 70, 24];
    let left = Matrix::new(1, [rows, depth], false, 0);
    let rights = [2, 3, 4].map(|seed| Matrix::new(seed, [depth, columns], true, 0));
    let mut expected = Vec::new();
    for (right, end) in rights.iter().zip(ends) {
        expected.extend_from_slice(&product(&left, right, sizes, columns)[expected.len()..end * columns]);
    }

    let strides = [left.strides, rights[0].strides, [columns, 1], [ends.len(), depth * columns]].concat();
    let constants = parameters(&gpu, &sizes, &strides);
    let offsets = parameters(&gpu, &ends, &[]);
    let left = Half.buffer(&gpu, &left.values);
    let rights = Half.buffer(&gpu, &rights.map(|right| right.values).concat());
    let kernel = Function::from_package("torch", "grouped_mm_rows_mpp_nt_half_bm16_bn64");
    let launch = Launch {
        package: "torch",
        kernel: kernel.buffer(0, &left).buffer(1, &rights).buffer(2, &offsets).buffer(4, &constants),
        groups: [2, rows.div_ceil(16) + ends.len(), 1],
        simd_groups: 2,
        input: Some(Half),
        output_index: 3,
        output: Half,
        expected,
        tolerance: 0.0,
    };
    launch.check(&gpu);
}

/// Its products have cooperative inputs, which it fills by loads and by coordinates.
#[test]
#[ignore = "slow"]
fn a_triangular_solve() {
    const ORDER: usize = 16;
    const COLUMNS: usize = 40;
    let gpu = Gpu::new();
    let mut lower = Matrix::new(1, [ORDER, ORDER], false, 0);
    for (number, value) in lower.values.iter_mut().enumerate() {
        *value = match (number % ORDER).cmp(&(number / ORDER)) {
            std::cmp::Ordering::Less => *value / 4.0,
            std::cmp::Ordering::Equal => 2.0,
            std::cmp::Ordering::Greater => 0.0,
        };
    }
    let solution = Matrix::new(2, [ORDER, COLUMNS], false, 0);
    let right_side = Float.buffer(&gpu, &product(&lower, &solution, [ORDER, COLUMNS, ORDER], COLUMNS));
    let matrix = Float.buffer(&gpu, &lower.values);
    let no_flags = 0;
    let constants = parameters(&gpu, &[1, ORDER, COLUMNS, no_flags, no_flags], &[]);
    let kernel = Function::from_package("torch", "triangular_solve_small_mpp_general_16");
    let launch = Launch {
        package: "torch",
        kernel: kernel.buffer(0, &matrix).buffer(1, &right_side).buffer(3, &constants),
        groups: [1; 3],
        simd_groups: 2,
        input: None,
        output_index: 2,
        output: Float,
        expected: solution.values,
        tolerance: 1e-5,
    };
    launch.check(&gpu);
}
