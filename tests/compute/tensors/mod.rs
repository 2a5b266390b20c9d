//! Apple-compiled kernels that call Metal 4's tensor operations, against loops on the CPU.
//!
//! Each launch runs in plain arithmetic, and again on cooperative matrices if the device has any. Drivers take seconds
//! over each, so most are in the ignored tests: `cargo test --test compute tensors:: -- --include-ignored`.

mod attention;
mod convolutions;
mod products;
mod refusals;

use airlift::{Feature, MatrixInput, Options};
use airlift_test_support::{Buffer, Function, Gpu, Grid, libraries, skip, vk};
use half::{bf16, f16};

const SIMD_WIDTH: u32 = 32;
/// What results start as, so that one which is never written shows. Every type holds it exactly.
const UNWRITTEN: f64 = -96.0;

/// The type of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Element {
    Float,
    Half,
    BFloat,
    Int,
    Char,
}

impl Element {
    /// As the names of kernels spell it.
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn size(self) -> usize {
        self.encode(0.0).len()
    }

    fn encode(self, value: f64) -> Vec<u8> {
        match self {
            Self::Float => (value as f32).to_le_bytes().into(),
            Self::Half => f16::from_f64(value).to_le_bytes().into(),
            Self::BFloat => bf16::from_f64(value).to_le_bytes().into(),
            Self::Int => (value as i32).to_le_bytes().into(),
            Self::Char => (value as i8).to_le_bytes().into(),
        }
    }

    /// The buffer is rounded up to whole words.
    fn buffer<'g>(self, gpu: &'g Gpu, values: &[f64]) -> Buffer<'g> {
        let mut bytes: Vec<u8> = values.iter().flat_map(|&value| self.encode(value)).collect();
        bytes.resize(bytes.len().next_multiple_of(size_of::<u32>()), 0);
        gpu.buffer(&bytes)
    }

    fn read(self, buffer: &Buffer) -> Vec<f64> {
        match self {
            Self::Float => buffer.read::<f32>().into_iter().map(f64::from).collect(),
            Self::Half => buffer.read().into_iter().map(|bits| f16::from_bits(bits).to_f64()).collect(),
            Self::BFloat => buffer.read().into_iter().map(|bits| bf16::from_bits(bits).to_f64()).collect(),
            Self::Int => buffer.read::<i32>().into_iter().map(f64::from).collect(),
            Self::Char => buffer.read::<i8>().into_iter().map(f64::from).collect(),
        }
    }

    /// `value` as this type holds it.
    fn round(self, value: f64) -> f64 {
        match self {
            Self::Half => f16::from_f64(value).to_f64(),
            Self::BFloat => bf16::from_f64(value).to_f64(),
            Self::Float | Self::Int | Self::Char => value,
        }
    }

    fn matrix_input(self) -> Option<MatrixInput> {
        match self {
            Self::Half => Some(MatrixInput::Half),
            Self::BFloat => Some(MatrixInput::BFloat),
            Self::Char => Some(MatrixInput::Char),
            Self::Float | Self::Int => None,
        }
    }
}

/// Eighths between -1 and 1. Every float holds them, and a `float` holds the sums of their products, in any order.
fn eighths(seed: u64, count: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| f64::from(rng.i8(-8..=8)) / 8.0).collect()
}

/// A kernel with all but its output bound, and what it should leave there.
struct Launch<'a> {
    package: &'a str,
    kernel: Function<'a>,
    groups: [usize; 3],
    simd_groups: u32,
    /// The type that its products take, if they are of one type and from memory.
    input: Option<Element>,
    output_index: u32,
    output: Element,
    expected: Vec<f64>,
    tolerance: f64,
}

impl Launch<'_> {
    #[track_caller]
    fn check(self, gpu: &Gpu) {
        let grid = Grid::groups(self.groups.map(|count| count as u32), [SIMD_WIDTH * self.simd_groups, 1, 1]);
        let kernel = grid.specialize(self.kernel.clone());
        self.check_form(gpu, kernel.clone(), grid, "as the layer translates it");

        let mut target = gpu.target(vk::ShaderStageFlags::COMPUTE);
        if target.matrix_shapes.is_empty() {
            return skip("cooperative matrices: the driver has none");
        }
        let mut options = Options::default();
        options.target = target.clone();
        let shader = libraries::function(self.package, &kernel.name).translate(&options).unwrap();
        let input = self.input.and_then(Element::matrix_input);
        let has_shape = target.matrix_shapes.iter().any(|shape| Some(shape.input) == input);
        assert_eq!(shader.reflection.features.contains(Feature::CooperativeMatrix), has_shape, "{}", kernel.name);
        if has_shape {
            target.matrix_shapes.clear();
            self.check_form(gpu, kernel.translated_for(&target), grid, "in plain arithmetic");
        }
    }

    #[track_caller]
    fn check_form(&self, gpu: &Gpu, kernel: Function, grid: Grid, form: &str) {
        let output = self.output.buffer(gpu, &vec![UNWRITTEN; self.expected.len()]);
        let name = kernel.name.clone();
        gpu.dispatch(&kernel.buffer(self.output_index, &output), grid);
        for (number, (found, &exact)) in self.output.read(&output).into_iter().zip(&self.expected).enumerate() {
            let wanted = self.output.round(exact);
            assert!((found - wanted).abs() <= self.tolerance, "{name}, {form}: {number} is {found}, not {wanted}");
        }
    }
}

/// A struct of `words`, and then of 64-bit `strides`.
fn parameters<'g>(gpu: &'g Gpu, words: &[usize], strides: &[usize]) -> Buffer<'g> {
    let mut all: Vec<u32> = words.iter().map(|&word| word as u32).collect();
    all.resize(all.len().next_multiple_of(2), 0);
    for &stride in strides {
        all.extend([stride as u32, 0]);
    }
    gpu.buffer(&all)
}
