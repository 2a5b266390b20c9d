//! Sums of products on the device's matrix units, through Vulkan's cooperative matrices.
//!
//! A SIMD-group cuts its block into *tiles* of a shape that the device offers, with an accumulator for each. Whole,
//! aligned tiles are loaded from where they lie. Any other is first gathered, with zeros for what is missing, in some
//! threadgroup memory of our own: the *scratch*. The results come back through scratch too, since Vulkan does not say
//! which invocation holds which element.

use super::element::Element;
use super::inline::{Axis, View};
use super::layout::{LANE_COLUMNS, Layout, Position, Size};
use super::product::{Factor, Sums};
use crate::intrinsics::Context;
use crate::ir::{
    Accumulator, BarrierScope, Builder, MemoryKinds, ObjectId, ObjectKind, Op, Tile, TileInput, Type, Value, Values,
};
use crate::{MatrixInput, MatrixShape, Target};

/// Each would take registers of its own.
const MAX_ACCUMULATORS: u64 = 64;

/// The threadgroup memory that a function's products have taken for themselves.
#[derive(Default)]
pub struct Scratch {
    spare_bytes: u64,
    arrays: Vec<(ScratchArray, ObjectId)>,
}

#[derive(Clone, Copy, PartialEq)]
struct ScratchArray {
    element: Type,
    length: u32,
}

impl Scratch {
    pub fn new(spare_bytes: u64) -> Self {
        Self { spare_bytes, arrays: Vec::new() }
    }

    /// A pointer to such an array, if there is room. All products share it.
    fn take(&mut self, b: &mut Builder, array: ScratchArray) -> Option<Value> {
        if let Some(&(_, object)) = self.arrays.iter().find(|(known, _)| *known == array) {
            return Some(b.address(object));
        }
        let size = array.length * array.element.bytes();
        self.spare_bytes = self.spare_bytes.checked_sub(size.into())?;
        let object = b.add_object("", ObjectKind::Threadgroup { size });
        self.arrays.push((array, object));
        Some(b.address(object))
    }
}

/// An input of a product, as it lies in memory.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub view: &'a View,
    /// Which of its two axes the sums run along.
    pub depth_axis: usize,
}

impl Matrix<'_> {
    /// The axis along which its rows lie side by side if it is the left one, and else its columns.
    fn line_axis(self) -> usize {
        1 - self.depth_axis
    }

    /// Its axis `number`, given that the elements along the first are neighbours.
    fn dense_axis(self, b: &mut Builder, number: usize) -> Axis {
        let axis = self.view.axes[number];
        if number == 0 { Axis { stride: b.u32(1), ..axis } } else { axis }
    }

    /// `pointer`, moved by `count` elements along the dense axis `number`.
    fn advance(self, b: &mut Builder, pointer: Value, number: usize, count: Value) -> Value {
        let distance = self.dense_axis(b, number).distance(b, count);
        self.view.element.pointer(b, pointer, distance)
    }

    /// Whether the `count` lines from `first` on exist, and lie as the matrix units can load them.
    fn can_load(self, b: &mut Builder, first: Value, count: u32) -> Value {
        let [inner, outer] = [self.view.axes[0], self.view.axes[1]];
        let last = b.add(first, count - 1);
        let has_lines = self.view.axes[self.line_axis()].contains(b, last);
        let is_dense = b.eq(inner.stride, 1);
        // The sign bit too: Vulkan's strides have none.
        let low_bits = Tile::ALIGNMENT / self.view.element.bytes() - 1;
        let misfit = b.and(outer.stride, low_bits | i32::MIN.cast_unsigned());
        let has_aligned_stride = b.eq(misfit, 0);
        let start = self.advance(b, self.view.start, self.line_axis(), first);
        let has_aligned_start = b.append(Op::Tile(Tile::CanLoad(self.view.element.bits_type())), Type::Bool, &[start]);
        let mut can_load = has_lines;
        for condition in [is_dense, has_aligned_stride, has_aligned_start] {
            can_load = b.and(can_load, condition);
        }
        can_load
    }
}

/// The matrix units, as one product uses them.
pub struct MatrixUnits {
    shape: MatrixShape,
    layout: Layout,
    input: Element,
    /// The SIMD-group's own parts of the scratch, for a tile of an input and for one of the result.
    input_scratch: Value,
    result_scratch: Value,
}

/// What a tile of `shape` covers of the result.
fn tile_size(shape: MatrixShape) -> Size {
    Size { rows: shape.rows.into(), columns: shape.columns.into() }
}

/// The shapes that `target` has for these `inputs`, and whose tiles the lanes of `layout` can share out.
fn usable_shapes(target: &Target, inputs: [Element; 2], layout: Layout) -> impl Iterator<Item = MatrixShape> {
    // Floats are never rounded to fit.
    let input = match inputs {
        [Element::Half, Element::Half] => Some(MatrixInput::Half),
        [Element::BFloat, Element::BFloat] => Some(MatrixInput::BFloat),
        [Element::Char, Element::Char] => Some(MatrixInput::Char),
        _ => None,
    };
    // An operation on one SIMD-group does not say how many more there are, which would each need scratch.
    let input = input.filter(|_| layout.group_count() > 1);
    input.into_iter().flat_map(|input| target.usable_matrix_shapes(input)).filter(|shape| {
        let sides = [shape.rows, shape.columns, shape.depth].map(u32::from);
        sides.iter().all(|side| side.is_power_of_two() && *side >= LANE_COLUMNS)
    })
}

impl MatrixUnits {
    /// `layout`, or another for the same matrix whose blocks are whole tiles.
    pub fn best_layout(target: &Target, inputs: [Element; 2], layout: Layout) -> Layout {
        let shape = usable_shapes(target, inputs, layout).max_by_key(|shape| shape.volume());
        shape.and_then(|shape| layout.in_multiples_of(tile_size(shape)).ok()).unwrap_or(layout)
    }

    /// `None` if the device has no units for this product, or no room for their scratch.
    pub fn choose(b: &mut Builder, context: &mut Context, inputs: [Element; 2], layout: Layout) -> Option<Self> {
        let fits = |shape: &MatrixShape| {
            let tile = tile_size(*shape);
            layout.block.is_multiple_of(tile) && layout.block.divided_by(tile).area() <= MAX_ACCUMULATORS
        };
        let shape = usable_shapes(context.target, inputs, layout).filter(fits).max_by_key(|shape| shape.volume())?;
        let [input, _] = inputs;
        let Size { rows, columns } = tile_size(shape);
        let mut take = |element: Element, length: u32| {
            let array = ScratchArray { element: element.bits_type(), length: length * layout.group_count() };
            let array = context.tensors.scratch.take(b, array)?;
            let group = layout.group(b);
            let first = b.mul(group, length);
            Some(element.pointer(b, array, first))
        };
        let input_scratch = take(input, rows.max(columns) * u32::from(shape.depth))?;
        let result_scratch = take(input.sum(), rows * columns)?;
        Some(Self { shape, layout, input, input_scratch, result_scratch })
    }

    /// How the tiles stand in a block.
    fn tiles(&self) -> Size {
        self.layout.block.divided_by(tile_size(self.shape))
    }

    /// The accumulator of each tile, row by row.
    fn accumulators(&self) -> impl Iterator<Item = Accumulator> {
        (0..self.tiles().area() as u8).map(|number| Accumulator { shape: self.shape, number })
    }

    pub fn clear(&self, b: &mut Builder) {
        for accumulator in self.accumulators() {
            b.effect(Op::Tile(Tile::Clear(accumulator)), &[]);
        }
    }

    /// Adds the product of each of the tiles `left` with each of the tiles `right`.
    fn add_step(&self, b: &mut Builder, left: &[Value], right: &[Value]) {
        for accumulator in self.accumulators() {
            let number = usize::from(accumulator.number);
            let tiles = [left[number / right.len()], right[number % right.len()]];
            b.effect(Op::Tile(Tile::MultiplyAdd(accumulator)), &tiles);
        }
    }

    fn load(&self, b: &mut Builder, input: TileInput, pointer: Value, stride: Value) -> Value {
        b.append(Op::Tile(Tile::Load { shape: self.shape, input, memory: None }), Type::Tuple, &[pointer, stride])
    }

    /// Adds as much of the sums of length `depth` as can be loaded in place, and gives that length.
    pub fn add_product_in_place(&self, b: &mut Builder, left: Matrix, right: Matrix, depth: Value) -> Value {
        let block = self.layout.block;
        let start = self.layout.block_start(b);
        let can_load_left = left.can_load(b, start.row, block.rows);
        let can_load_right = right.can_load(b, start.column, block.columns);
        let can_load = b.and(can_load_left, can_load_right);
        let whole_depth = b.and(depth, !(u32::from(self.shape.depth) - 1));

        b.if_then(can_load, |b| {
            let tile = tile_size(self.shape);
            let tiles = self.tiles();
            let left_starts = tile_starts(b, left, start.row, tile.rows, tiles.rows);
            let right_starts = tile_starts(b, right, start.column, tile.columns, tiles.columns);
            let left_input = TileInput { is_right: false, is_column_major: left.depth_axis == 1 };
            let right_input = TileInput { is_right: true, is_column_major: right.depth_axis == 0 };

            let zero = b.u32(0);
            let step_length = b.u32(self.shape.depth.into());
            b.for_range(zero, whole_depth, step_length, |b, step| {
                let mut load_all = |matrix: Matrix, input, starts: &[Value]| -> Values {
                    let load = |&start: &Value| {
                        let pointer = matrix.advance(b, start, matrix.depth_axis, step);
                        self.load(b, input, pointer, matrix.view.axes[1].stride)
                    };
                    starts.iter().map(load).collect()
                };
                let left_tiles = load_all(left, left_input, &left_starts);
                let right_tiles = load_all(right, right_input, &right_starts);
                self.add_step(b, &left_tiles, &right_tiles);
            });
        });
        b.select(can_load, whole_depth, 0)
    }

    /// Adds the parts of the sums from `start` up to `end`, wherever their elements lie.
    pub fn add_product_through_scratch(
        &self,
        b: &mut Builder,
        left: &Factor,
        right: &Factor,
        start: Value,
        end: Value,
    ) {
        let lanes = self.layout.lanes;
        let held = tile_size(self.shape).divided_by(lanes);
        let Position { row, column } = self.layout.lane(b);
        let left_pattern = Pattern { line: row, lines: lanes.rows, step: column, steps: lanes.columns };
        let right_pattern = Pattern { line: column, lines: lanes.columns, step: row, steps: lanes.rows };

        // Each line lies in one piece.
        let left_input = TileInput { is_right: false, is_column_major: false };
        let right_input = TileInput { is_right: true, is_column_major: true };

        let step_length = b.u32(self.shape.depth.into());
        b.for_range(start, end, step_length, |b, step| {
            let mut gather_all = |factor: &Factor, lines_in_tile: u32, pattern, input| -> Values {
                let gather = |first_line| {
                    self.gather(b, factor, first_line..first_line + lines_in_tile as usize, pattern, [step, end]);
                    simd_barrier(b);
                    let tile = self.load(b, input, self.input_scratch, step_length);
                    simd_barrier(b);
                    tile
                };
                (0..factor.lines.len()).step_by(lines_in_tile as usize).map(gather).collect()
            };
            let left_tiles = gather_all(left, held.rows, left_pattern, left_input);
            let right_tiles = gather_all(right, held.columns, right_pattern, right_input);
            self.add_step(b, &left_tiles, &right_tiles);
        });
    }

    /// Copies the thread's share of one tile to scratch: of its `lines`, what lies from `first_step` up to `end`.
    fn gather(
        &self,
        b: &mut Builder,
        factor: &Factor,
        lines: std::ops::Range<usize>,
        pattern: Pattern,
        [first_step, end]: [Value; 2],
    ) {
        let depth = u32::from(self.shape.depth);
        let line_start = b.mul(pattern.line, depth);
        let own_start = b.add(line_start, pattern.step);
        let own_step = b.add(first_step, pattern.step);
        for further in (0..depth).step_by(pattern.steps as usize) {
            let step = b.add(own_step, further);
            let is_present = b.ult(step, end);
            let readable_step = b.select(is_present, step, first_step);
            for (&line, number) in factor.lines[lines.clone()].iter().zip(0..) {
                let bits = factor.bits(b, line, readable_step);
                let bits = b.select(is_present, bits, 0);
                let index = b.add(own_start, number * pattern.lines * depth + further);
                let pointer = self.input.pointer(b, self.input_scratch, index);
                b.store(pointer, bits);
            }
        }
    }

    /// Adds the accumulators to the elements that each thread holds.
    pub fn add_to(&self, b: &mut Builder, sums: &Sums) {
        let tile = tile_size(self.shape);
        let lanes = self.layout.lanes;
        let held = tile.divided_by(lanes);
        let lane = self.layout.lane(b);
        let row_start = b.mul(lane.row, tile.columns);
        let own_start = b.add(row_start, lane.column);
        let stride = b.u32(tile.columns);
        for accumulator in self.accumulators() {
            let first_row = u32::from(accumulator.number) / self.tiles().columns * held.rows;
            let first_column = u32::from(accumulator.number) % self.tiles().columns * held.columns;
            b.effect(Op::Tile(Tile::Store { accumulator, memory: None }), &[self.result_scratch, stride]);
            simd_barrier(b);
            for row in 0..held.rows {
                for column in 0..held.columns {
                    let index = b.add(own_start, row * lanes.rows * tile.columns + column * lanes.columns);
                    let pointer = self.input.sum().pointer(b, self.result_scratch, index);
                    let value = self.input.sum().load(b, pointer, sums.element);
                    sums.add(b, (first_row + row) * self.layout.held().columns + first_column + column, value);
                }
            }
            simd_barrier(b);
        }
    }
}

/// The lanes' pattern, laid over a tile of an input.
#[derive(Clone, Copy)]
struct Pattern {
    /// The thread's first line, and how many the pattern covers.
    line: Value,
    lines: u32,
    /// The thread's first step along the sums, and how many the pattern covers.
    step: Value,
    steps: u32,
}

/// Where `count` tiles of `matrix` start, which have `lines` each from line `first` on.
fn tile_starts(b: &mut Builder, matrix: Matrix, first: Value, lines: u32, count: u32) -> Values {
    let mut starts = Values::new();
    for number in 0..count {
        let line = b.add(first, number * lines);
        starts.push(matrix.advance(b, matrix.view.start, matrix.line_axis(), line));
    }
    starts
}

fn simd_barrier(b: &mut Builder) {
    b.effect(Op::Barrier(BarrierScope::Simd, MemoryKinds::THREADGROUP), &[]);
}
