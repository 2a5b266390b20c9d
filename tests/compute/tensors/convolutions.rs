//! PyTorch's convolutions. Triples are along depth, height and width.

use super::Element::{self, BFloat, Float, Half};
use super::{Launch, eighths, parameters};
use airlift_test_support::{Function, Gpu};

const BATCH: usize = 2;

#[derive(Clone, Copy)]
struct Case {
    element: Element,
    size: [usize; 3],
    kernel: [usize; 3],
    strides: [usize; 3],
    padding: [usize; 3],
    dilations: [usize; 3],
    groups: usize,
    /// In each group.
    inputs: usize,
    outputs: usize,
    has_bias: bool,
}

/// The data of a [`Case`].
struct Data {
    /// By image, depth, row, column and channel.
    image: Vec<f64>,
    /// By tap, input channel within the group, and output channel.
    weights: Vec<f64>,
    bias: Vec<f64>,
}

/// The positions in a box of this `size`, in order.
fn positions(size: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    let [depth, height, width] = size;
    (0..depth * height * width).map(move |number| [number / width / height, number / width % height, number % width])
}

impl Case {
    fn result_size(&self) -> [usize; 3] {
        std::array::from_fn(|axis| {
            let reach = (self.kernel[axis] - 1) * self.dilations[axis] + 1;
            (self.size[axis] + 2 * self.padding[axis] - reach) / self.strides[axis] + 1
        })
    }

    fn data(&self) -> Data {
        let outputs = self.groups * self.outputs;
        Data {
            image: eighths(1, BATCH * self.size.iter().product::<usize>() * self.groups * self.inputs),
            weights: eighths(2, self.kernel.iter().product::<usize>() * self.inputs * outputs),
            bias: if self.has_bias { eighths(3, outputs) } else { vec![0.0; outputs] },
        }
    }

    /// The number of the pixel that `tap` reads for the result's `position`, unless it is in the padding.
    fn source(&self, image: usize, position: [usize; 3], tap: [usize; 3]) -> Option<usize> {
        let mut number = image;
        for axis in 0..3 {
            let padded = position[axis] * self.strides[axis] + tap[axis] * self.dilations[axis];
            let coordinate = padded.checked_sub(self.padding[axis]).filter(|&at| at < self.size[axis])?;
            number = number * self.size[axis] + coordinate;
        }
        Some(number)
    }

    /// By image, channel, depth, row and column.
    fn convolve(&self, data: &Data) -> Vec<f64> {
        let outputs = self.groups * self.outputs;
        let mut result = Vec::new();
        for (image, output) in (0..BATCH * outputs).map(|number| (number / outputs, number % outputs)) {
            for position in positions(self.result_size()) {
                let mut sum = data.bias[output];
                for (tap_number, tap) in positions(self.kernel).enumerate() {
                    let Some(pixel) = self.source(image, position, tap) else { continue };
                    let first = (pixel * self.groups + output / self.outputs) * self.inputs;
                    for input in 0..self.inputs {
                        sum += data.image[first + input]
                            * data.weights[(tap_number * self.inputs + input) * outputs + output];
                    }
                }
                result.push(sum);
            }
        }
        result
    }

    /// `Conv3DParams`, which starts with `Conv2DParams`.
    fn parameters(&self) -> Vec<usize> {
        let mut words = vec![BATCH, self.groups * self.inputs, self.groups * self.outputs];
        let triples = [self.size, self.result_size(), self.kernel, self.strides, self.padding, self.dilations];
        for [_, height, width] in triples {
            words.extend([height, width]);
        }
        words.extend([self.inputs, self.outputs, self.has_bias.into()]);
        words.extend(triples.map(|[depth, _, _]| depth));
        let has_channels_first = 1;
        words.push(has_channels_first);
        words
    }

    fn launch<'a>(&self, kernel: Function<'a>, groups: [usize; 3], simd_groups: u32, data: &Data) -> Launch<'a> {
        Launch {
            package: "torch",
            kernel,
            groups,
            simd_groups,
            input: Some(self.element),
            output_index: 2,
            output: self.element,
            expected: self.convolve(data),
            tolerance: 0.0,
        }
    }
}

/// The output channels, columns and rows that a threadgroup computes, and its SIMD-groups.
type Tile = [usize; 4];
const SMALL: Tile = [32, 8, 8, 2];

/// `channels` is how the kernel's name gives the input channels.
fn check_conv3d(gpu: &Gpu, case: Case, [tile_outputs, tile_width, tile_height, simd_groups]: Tile, channels: &str) {
    let [kernel, strides] = [case.kernel, case.strides].map(|triple| triple.map(|it| it.to_string()).concat());
    let name = format!(
        "conv3d_mpp_{}_b{tile_outputs}_w{tile_width}_h{tile_height}_s{simd_groups}_k{kernel}_s{strides}_d111_\
         c{channels}_{}_ncdhw_{}",
        case.element.name(),
        if case.has_bias { "bias" } else { "nobias" },
        if case.groups > 1 { "grouped" } else { "ungrouped" },
    );
    let data = case.data();
    let [image, weights, bias] = [&data.image, &data.weights, &data.bias].map(|it| case.element.buffer(gpu, it));
    let constants = parameters(gpu, &case.parameters(), &[]);
    let kernel = Function::from_package("torch", &name).buffer(0, &image).buffer(1, &weights);
    let kernel = kernel.buffer(3, &constants).buffer(4, &bias);
    let [depth, height, width] = case.result_size();
    let groups = [
        case.groups * case.outputs.div_ceil(tile_outputs),
        width.div_ceil(tile_width),
        BATCH * depth * height.div_ceil(tile_height),
    ];
    case.launch(kernel, groups, simd_groups as u32, &data).check(gpu);
}

const USUAL: Case = Case {
    element: Half,
    size: [2, 9, 11],
    kernel: [1, 3, 3],
    strides: [1; 3],
    padding: [0, 1, 1],
    dilations: [1; 3],
    groups: 1,
    inputs: 5,
    outputs: 35,
    has_bias: true,
};

#[test]
fn a_padded_and_strided_convolution_of_halves() {
    check_conv3d(&Gpu::new(), Case { strides: [1, 2, 2], size: [1, 17, 19], ..USUAL }, SMALL, "dyn");
}

#[test]
#[ignore = "slow"]
fn other_types_kernels_tiles_and_groups() {
    let gpu = Gpu::new();
    let cube = Case { kernel: [3; 3], padding: [1, 0, 2], ..USUAL };
    let even = Case { kernel: [1, 2, 2], strides: [1, 2, 2], inputs: 16, has_bias: false, ..USUAL };
    let grouped = Case { groups: 3, inputs: 1, outputs: 4, has_bias: false, padding: [0; 3], ..USUAL };
    for (case, tile, channels) in [
        (Case { element: Float, inputs: 3, ..cube }, SMALL, "3"),
        (Case { element: BFloat, strides: [2; 3], inputs: 19, ..cube }, [32, 16, 8, 4], "dyn"),
        (even, [64, 8, 8, 2], "16"),
        (Case { kernel: [1, 1, 2], strides: [1, 1, 2], ..grouped }, SMALL, "1"),
        (Case { element: Float, kernel: [1, 2, 1], strides: [1, 2, 1], ..grouped }, SMALL, "1"),
    ] {
        check_conv3d(&gpu, case, tile, channels);
    }
}

/// It is one product for each tap, all into one destination.
#[test]
#[ignore = "slow"]
fn a_grouped_and_dilated_convolution_along_one_axis() {
    const TILE: usize = 64;
    let gpu = Gpu::new();
    let along = |width| [1, 1, width];
    let case = Case {
        size: along(150),
        kernel: along(3),
        strides: along(2),
        padding: [0; 3],
        dilations: along(2),
        groups: 2,
        inputs: 24,
        ..USUAL
    };
    let data = case.data();
    // This kernel takes each tap's weights by output channel.
    let outputs = case.groups * case.outputs;
    let mut weights = Vec::new();
    for [tap, output, input] in positions([case.kernel[2], outputs, case.inputs]) {
        weights.push(data.weights[(tap * case.inputs + input) * outputs + output]);
    }
    let [image, weights, bias] = [&data.image, &weights, &data.bias].map(|it| Half.buffer(&gpu, it));
    let constants = parameters(&gpu, &case.parameters(), &[]);
    let kernel = Function::from_package("torch", "conv1d_mpp_nlc_ncl_b64_s4_half").buffer(0, &image);
    let kernel = kernel.buffer(1, &weights).buffer(3, &constants).buffer(4, &bias);
    let groups = [case.groups, case.result_size()[2].div_ceil(TILE), BATCH];
    case.launch(kernel, groups, 4, &data).check(&gpu);
}
