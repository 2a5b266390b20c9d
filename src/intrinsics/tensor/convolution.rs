//! `convolution2d`: the functions of its cooperative destination, and the convolution itself.
//!
//! The destination is a matrix with a row for each pixel and a column for each output channel. Each tap of the kernel
//! adds one product to it, whose sums run over the input channels.

use super::Role;
use super::cooperative::{self, Cooperative};
use super::descriptor::{Convolution, constant, element};
use super::inline::{View, load_indices};
use super::layout::Layout;
use super::matmul::result_type;
use super::matrix_units::MatrixUnits;
use super::product::{Factor, Sums, common_depth};
use crate::error::Result;
use crate::intrinsics::{Call, Context, refusal};
use crate::ir::{Builder, Type, Value, Values};
use smallvec::smallvec;

const RANK: u32 = 4;
/// The axes of an image are channel, x, y and the image's number.
const IMAGE_CHANNEL_AXIS: usize = 0;
/// Those of the weights are output channel, input channel, x and y.
const WEIGHT_CHANNEL_AXIS: usize = 1;

/// The descriptor, which is the first operand, and its layout over the threads that operand `index` counts.
fn read_layout(b: &Builder, call: &Call, index: usize, context: &Context) -> Result<(Convolution, Layout)> {
    let descriptor = Convolution::from_memory(b, call.typed(0, Type::Pointer)?)?;
    let layout = Layout::new(descriptor.size(), constant(b, call, index)?, context.target.simd_width)?;
    Ok((descriptor, layout))
}

/// `function` is what follows `cooperative_destination_` in the name. Each case lists its operands.
pub fn expand_tensor_function(b: &mut Builder, call: &Call, function: &str, context: &mut Context) -> Result<Values> {
    match (function, call.args.len()) {
        // The descriptor, the types of the destination and both inputs, and the threads.
        ("data_size", 5) => {
            let (_, layout) = read_layout(b, call, 4, context)?;
            let element = element(b, call, 1)?;
            Ok(smallvec![cooperative::array_size(b, layout, element)])
        }
        // Its elements start undefined, and it owns nothing. The spelling is Apple's.
        ("tensor_init", 6) | ("tensor_destory", 3) => Ok(Values::new()),
        // The descriptor, the array, the types and the threads.
        ("tensor_num_elements", 6) => {
            let (_, layout) = read_layout(b, call, 5, context)?;
            Ok(smallvec![b.constant(Type::I16, layout.capacity().into())])
        }
        // The array, the element's number, its type and the threads.
        ("tensor_elements", 4) => {
            let element = element(b, call, 2)?;
            Ok(smallvec![cooperative::element_pointer(b, call, 0, element)?])
        }
        // The descriptor, the array, the element's number and type, the list and its type, the types and the threads.
        ("tensor_get_coordinate", 10) => {
            let (descriptor, layout) = read_layout(b, call, 9, context)?;
            context.tensors.located.insert((Role::Destination, layout.size));
            let number = call.word(b, 2)?;
            let position = layout.position(b, number);
            let [x, y, image] = pixel(b, &descriptor, position.row);
            cooperative::store_coordinates(b, call, 4, &[position.column, x, y, image])?;
            Ok(Values::new())
        }
        _ => Err(refusal(call)),
    }
}

/// The x, the y and the image of the destination's `row`.
fn pixel(b: &mut Builder, descriptor: &Convolution, row: Value) -> [Value; 3] {
    let [width, height] = descriptor.pixels;
    let x = b.urem(row, width);
    let line = b.udiv(row, width);
    let y = b.urem(line, height);
    [x, y, b.udiv(line, height)]
}

/// `operands` is what follows `run_cooperative_` in the name: the address space and the type of each.
pub fn run(b: &mut Builder, call: &Call, operands: &str, context: &mut Context) -> Result<()> {
    const IMAGE: usize = 1;
    const WEIGHTS: usize = 3;
    const DESTINATION: usize = 5;
    const THREADS: usize = 6;
    const OFFSET: usize = 7;

    let words: Vec<&str> = operands.split('_').collect();
    let (&[image_space, image, weight_space, weights, result], 8) = (&words[..], call.args.len()) else {
        return Err(refusal(call));
    };
    let (descriptor, layout) = read_layout(b, call, THREADS, context)?;
    // Only by their numbers can the code get at the results.
    context.tensors.indexed.insert((Role::Destination, layout.size));
    let image = View::read(b, call, IMAGE, image_space, image, RANK)?;
    let weights = View::read(b, call, WEIGHTS, weight_space, weights, RANK)?;
    let element = result_type(call, result, image.element, weights.element)?;
    let result = Cooperative { array: call.typed(DESTINATION, Type::Pointer)?, element, layout };
    let offset = load_indices(b, call.typed(OFFSET, Type::Pointer)?, 2);
    let units = MatrixUnits::choose(b, context, [image.element, weights.element], layout);
    Window { descriptor, image, weights, offset }.convolve(b, result, units);
    Ok(())
}

/// The inputs of a convolution.
struct Window {
    descriptor: Convolution,
    image: View,
    weights: View,
    /// Where in the image the kernel is anchored for the destination's first pixel.
    offset: Values,
}

impl Window {
    fn convolve(&self, b: &mut Builder, result: Cooperative, units: Option<MatrixUnits>) {
        let image_channels = self.image.length(b, IMAGE_CHANNEL_AXIS);
        let weight_channels = self.weights.length(b, WEIGHT_CHANNEL_AXIS);
        let depth = common_depth(b, [image_channels, weight_channels], self.descriptor.input_channels);
        let initial = result.initial_sums(b, self.descriptor.accumulates);
        let sums = Sums::new(b, result.element.sum(), &initial);
        let rows = result.layout.rows(b);
        let columns = result.layout.columns(b);
        if let Some(units) = &units {
            units.clear(b);
        }

        let [kernel_width, kernel_height] = self.descriptor.kernel;
        let zero = b.u32(0);
        let one = b.u32(1);
        let tap_count = b.u32(kernel_width * kernel_height);
        b.for_range(zero, tap_count, one, |b, number| {
            let tap_x = b.urem(number, kernel_width);
            let tap_y = b.udiv(number, kernel_width);
            let left = Factor::new(b, &self.image, IMAGE_CHANNEL_AXIS, &rows, |b, row| {
                let [x, y, image] = pixel(b, &self.descriptor, row);
                [zero, self.source(b, 0, x, tap_x), self.source(b, 1, y, tap_y), image]
            });
            let right = Factor::new(b, &self.weights, WEIGHT_CHANNEL_AXIS, &columns, |_, channel| {
                [channel, zero, tap_x, tap_y]
            });
            match &units {
                Some(units) => units.add_product_through_scratch(b, &left, &right, zero, depth),
                None => sums.add_product(b, &left, &right, depth),
            }
        });

        if let Some(units) = &units {
            units.add_to(b, &sums);
        }
        let values = sums.values(b);
        result.write(b, &values);
    }

    /// Where along `axis` of the image a `tap` falls for the destination's `pixel`.
    fn source(&self, b: &mut Builder, axis: usize, pixel: Value, tap: Value) -> Value {
        let dilation = self.descriptor.dilations[axis];
        let anchor = ((self.descriptor.kernel[axis] - 1) * dilation).div_ceil(2);
        let first_start = b.sub(self.offset[axis], anchor);
        let moved = b.mul(pixel, self.descriptor.strides[axis]);
        let start = b.add(first_start, moved);
        let within = b.mul(tap, dilation);
        b.add(start, within)
    }
}
