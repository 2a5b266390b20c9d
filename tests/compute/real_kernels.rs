//! Apple-compiled kernels, given their buffers as their own applications give them.

use crate::kernel::{groups, noise, threads};
use airlift::contract::NIL;
use airlift_test_support::{Function, Gpu};

const COLUMNS: usize = 150;
const ROWS: usize = 3;

fn values(seed: u64, count: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| f32::from(rng.i8(..)) / 32.0).collect()
}

/// ggml says that there is no mask by passing the input in its place.
fn check_soft_max(mask: Option<Vec<f32>>) {
    const SCALE: f32 = 0.5;
    let (gpu, input) = (Gpu::new(), values(1, ROWS * COLUMNS));
    let weight = |n: usize| f64::from(input[n] * SCALE + mask.as_ref().map_or(0.0, |mask| mask[n])).exp();
    let sizes = [COLUMNS, ROWS, 1].map(|size| gpu.buffer(&[size as u64]));
    let factors = [SCALE, 0.0, 0.0, 0.0, 0.0].map(|factor| gpu.buffer(&[factor]));
    let (source, mask_buffer) = (gpu.buffer(&input), mask.as_ref().map(|mask| gpu.buffer(mask)));
    for threadgroup in [32, 128] {
        let output = gpu.buffer(&[0.0_f32; ROWS * COLUMNS]);
        let kernel = Function::from_package("ggml", "kernel_soft_max_f32").buffer(0, &source).buffer(2, &output);
        let kernel = (3..).zip(sizes.iter().chain(&factors)).fold(kernel, |kernel, (n, small)| kernel.buffer(n, small));
        let kernel = match &mask_buffer {
            Some(mask) => kernel.buffer(1, mask),
            None => kernel.same_as(1, 0),
        };
        gpu.dispatch(&kernel.threadgroup_memory(0, 128), groups(ROWS as u32, threadgroup));
        for (n, found) in output.read::<f32>().into_iter().enumerate() {
            let expected = weight(n) / (n / COLUMNS * COLUMNS..).take(COLUMNS).map(weight).sum::<f64>();
            assert!((f64::from(found) / expected - 1.0).abs() < 1e-5, "element {n}: {found}, not {expected}");
        }
    }
}

#[test]
fn ggml_soft_max_with_a_mask() {
    check_soft_max(Some(values(2, ROWS * COLUMNS)));
}

#[test]
fn ggml_soft_max_without_a_mask() {
    check_soft_max(None);
}

#[test]
fn pytorch_batch_norm_adds_a_gradient_unless_it_is_nil() {
    let (gpu, input, gradient) = (Gpu::new(), values(1, COLUMNS), values(2, COLUMNS));
    let statistics @ [mean, scale, shift, gradient_scale] = [0.5_f32, 2.0, -3.0, 4.0];
    let [x, dy, statistics, output] = [&input[..], &gradient, &statistics, &input].map(|data| gpu.buffer(data));
    let kernel = Function::from_package("torch", "batch_norm_elemt_float");
    let kernel = kernel.buffer(0, &output).buffer(1, &x).buffer(2, &statistics);
    let cases = [
        (kernel.clone().same_as(4, NIL), 0.0),
        (kernel.clone().buffer(4, &dy), gradient_scale),
        (kernel.by_address(4, 0), 0.0),
    ];
    for (kernel, weight) in cases {
        gpu.dispatch(&kernel, threads(COLUMNS as u32, 64));
        let expected = input.iter().zip(&gradient).map(|(x, dy)| (x - mean) * scale + shift + dy * weight);
        assert_eq!(output.read::<f32>(), expected.collect::<Vec<_>>());
    }
}

/// No descriptor can start 4 or 12 bytes into a buffer.
#[test]
fn pytorch_adds_tensors_at_odd_offsets() {
    let (gpu, left, right) = (Gpu::new(), values(1, COLUMNS + 3), values(2, COLUMNS));
    let [a, b, output] = [&left[..], &right, &[9.0; COLUMNS + 2]].map(|data| gpu.buffer(data));
    let kernel = Function::from_package("torch", "add_dense_float_float").buffer(2, &b);
    let kernel = kernel.by_address(0, output.address() + 4).by_address(1, a.address() + 12);
    gpu.dispatch(&kernel, threads(COLUMNS as u32, 64));
    let sums = left[3..].iter().zip(&right).map(|(a, b)| a + b);
    assert_eq!(output.read::<f32>(), [9.0].into_iter().chain(sums).chain([9.0]).collect::<Vec<_>>());
}

/// Its threads leave their binary searches in different rounds, which SwiftShader gets wrong in a loop with one exit.
#[test]
fn mlx_sorts_a_row() {
    let gpu = Gpu::new();
    let mut row = values(1, COLUMNS);
    let [input, output] = [(); 2].map(|()| gpu.buffer(&row));
    let length = gpu.buffer(&[COLUMNS as u32]);
    let stride = gpu.buffer(&[1u32]);
    let kernel = Function::from_package("mlx", "c_block_sort_float32_float32_bn128_tn4");
    let kernel = kernel.buffer(0, &input).buffer(1, &output).buffer(2, &length).buffer(3, &stride).buffer(4, &stride);
    gpu.dispatch(&kernel.buffer(5, &length).buffer(6, &length), groups(1, 128));
    row.sort_by(f32::total_cmp);
    assert_eq!(output.read::<f32>(), row);
}

/// It has nested short loops over private arrays, which SwiftShader gets wrong if it is asked to unroll them.
#[test]
fn mlx_multiplies_a_vector_by_a_matrix_of_nibbles() {
    const INPUTS: usize = 512;
    const OUTPUTS: usize = 8;
    const WEIGHTS_PER_SCALE: usize = 64;
    let gpu = Gpu::new();
    let vector = values(1, INPUTS);
    let packed = noise(OUTPUTS * INPUTS / 2);
    let weights = gpu.buffer(&packed);
    let [scales, biases] = [2.0_f32, -15.0].map(|each| gpu.buffer(&[each; OUTPUTS * INPUTS / WEIGHTS_PER_SCALE]));
    let [input, output] = [&vector[..], &[0.0; OUTPUTS]].map(|data| gpu.buffer(data));
    let [inputs, outputs] = [INPUTS, OUTPUTS].map(|size| gpu.buffer(&[size as u32]));
    let mut kernel = Function::from_package("mlx", "affine_qmv_fast_float_gs_64_b_4_hgs_0_batch_0_pr_0_r_4");
    for (index, buffer) in (0..).zip([&weights, &scales, &biases, &input, &output, &inputs, &outputs]) {
        kernel = kernel.buffer(index, buffer);
    }
    gpu.dispatch(&kernel, groups(1, 64));
    let product = |row: &[u8]| -> f32 {
        let nibbles = row.iter().flat_map(|byte| [byte & 15, byte >> 4]);
        nibbles.zip(&vector).map(|(nibble, x)| (2.0 * f32::from(nibble) - 15.0) * x).sum()
    };
    assert_eq!(output.read::<f32>(), packed.chunks(INPUTS / 2).map(product).collect::<Vec<_>>());
}
