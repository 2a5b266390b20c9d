//! Computes a [`Product`] on cooperative matrices, in square *panels* of 16 elements a side.
//!
//! Vulkan does not say which invocation holds which element, so each panel passes through threadgroup memory of our
//! own, the *scratch*. There it is cut into *tiles* of a shape that the device offers.

use super::product::{Pair, Product};
use crate::ir::matrix::{Axis, ELEMENTS_PER_LANE, SIZE};
use crate::ir::{
    Accumulator, Binary, Builder, Inst, ObjectId, ObjectKind, Op, Simd, Tile, TileInput, Type, Value, Values,
};
use crate::{MatrixInput, MatrixShape, Target};

const SIDE: u32 = 16;
const AREA: u32 = SIDE * SIDE;
/// The small matrices along a side.
const MATRICES: usize = (SIDE / SIZE) as usize;
/// The strips along a row.
const STRIPS: usize = MATRICES * ELEMENTS_PER_LANE as usize;

const INPUT: Type = Type::I16;
const SUM: Type = Type::I32;

/// The largest of the device's shapes for halves that divides a panel.
fn best_shape(target: &Target) -> Option<MatrixShape> {
    let divides = |shape: &MatrixShape| {
        [shape.rows, shape.columns, shape.depth].iter().all(|&side| side > 0 && SIDE.is_multiple_of(side.into()))
    };
    target.usable_matrix_shapes(MatrixInput::Half).filter(divides).max_by_key(|shape| shape.volume())
}

pub struct Panels {
    shape: MatrixShape,
    /// The SIMD-groups, which each have a panel of inputs and one of sums.
    groups: u32,
    /// The scratch for those two, once a product has needed it.
    scratch: Option<[ObjectId; 2]>,
}

impl Panels {
    /// `None` if the device has no such units, or the scratch would take more than `spare_bytes`.
    pub fn new(groups: u32, spare_bytes: u32, target: &Target) -> Option<Self> {
        let has_room = groups * AREA * (INPUT.bytes() + SUM.bytes()) <= spare_bytes;
        has_room.then_some(Self { shape: best_shape(target)?, groups, scratch: None })
    }

    /// Appends the product, and makes each of its results a plain addition. It does nothing unless the product is of
    /// whole panels.
    pub fn multiply(&mut self, b: &mut Builder, product: &Product) {
        let has_whole_panels = product.left.len().is_multiple_of(MATRICES)
            && product.right.len().is_multiple_of(STRIPS)
            && product.depth().is_multiple_of(MATRICES);
        if !has_whole_panels {
            return;
        }
        let scratch = self.scratch(b);
        let steps = (0..product.depth()).step_by(MATRICES);
        let mut rights = Vec::new();
        for strips in product.right.chunks(STRIPS) {
            rights.push(steps.clone().map(|step| scratch.right_tiles(b, strips, step)).collect::<Vec<_>>());
        }
        for (row, matrices) in product.left.chunks(MATRICES).enumerate() {
            let left: Vec<Values> = steps.clone().map(|step| scratch.left_tiles(b, matrices, step)).collect();
            for (column, right) in rights.iter().enumerate() {
                scratch.store_product(b, &left, right);
                scratch.add_to_strips(b, product, row * MATRICES, column * STRIPS);
            }
        }
    }

    /// The part of the scratch that belongs to the thread's SIMD-group.
    fn scratch(&mut self, b: &mut Builder) -> Scratch {
        let length = self.groups * AREA;
        let allocate = |ty: Type| b.add_object("", ObjectKind::Threadgroup { size: length * ty.bytes() });
        let [inputs, sums] = *self.scratch.get_or_insert_with(|| [INPUT, SUM].map(allocate));
        let group = b.append(Op::Simd(Simd::Group), Type::I32, &[]);
        let first = b.mul(group, AREA);
        let pair = Axis::ColumnPair.own_coordinate(b);
        Scratch {
            shape: self.shape,
            inputs: Panel::new(b, inputs, first, INPUT),
            sums: Panel::new(b, sums, first, SUM),
            row: Axis::Row.own_coordinate(b),
            column: b.mul(pair, ELEMENTS_PER_LANE),
        }
    }
}

/// A panel in memory, line by line.
#[derive(Clone, Copy)]
struct Panel {
    start: Value,
    element: Type,
}

impl Panel {
    fn new(b: &mut Builder, object: ObjectId, first: Value, element: Type) -> Self {
        let start = b.address(object);
        Self { start: b.offset(start, first, element.bytes().into()), element }
    }

    /// The panel that starts at element `place` of line `line`.
    fn moved_to(self, b: &mut Builder, line: Value, place: Value) -> Self {
        let line_start = b.mul(line, SIDE);
        let index = b.add(line_start, place);
        Self { start: b.offset(self.start, index, self.element.bytes().into()), ..self }
    }

    fn pointer(self, b: &mut Builder, line: u32, place: u32) -> Value {
        b.offset_by(self.start, ((line * SIDE + place) * self.element.bytes()).into())
    }

    fn store(self, b: &mut Builder, line: u32, place: u32, value: Value) {
        let pointer = self.pointer(b, line, place);
        let bits = b.bitcast(value, self.element);
        b.store(pointer, bits);
    }
}

/// The column in a panel at which lane 0 has its element of the strip `number`.
fn first_column(number: u32) -> u32 {
    number / ELEMENTS_PER_LANE * SIZE + number % ELEMENTS_PER_LANE
}

/// One SIMD-group's scratch. A later pass orders the accesses to it.
struct Scratch {
    shape: MatrixShape,
    /// Its lines run along the inner dimension, which the units load fastest.
    inputs: Panel,
    sums: Panel,
    /// Where the lane's first element lies in a small matrix.
    row: Value,
    column: Value,
}

impl Scratch {
    /// The panel of those left `matrices` that start at `step`.
    fn left_tiles(&self, b: &mut Builder, matrices: &[Vec<Pair>], step: usize) -> Values {
        let own = self.inputs.moved_to(b, self.row, self.column);
        for (along, number) in matrices.iter().zip(0..) {
            for (&half, strip) in along[step..][..MATRICES].as_flattened().iter().zip(0..) {
                own.store(b, number * SIZE, first_column(strip), half);
            }
        }
        self.load_tiles(b, self.shape.rows, TileInput { is_right: false, is_column_major: false })
    }

    /// The panel of those right `strips` that start at `step`.
    fn right_tiles(&self, b: &mut Builder, strips: &[Vec<Value>], step: usize) -> Values {
        let own = self.inputs.moved_to(b, self.column, self.row);
        for (along, strip) in strips.iter().zip(0..) {
            for (&half, number) in along[step..][..MATRICES].iter().zip(0..) {
                own.store(b, first_column(strip), number * SIZE, half);
            }
        }
        self.load_tiles(b, self.shape.columns, TileInput { is_right: true, is_column_major: true })
    }

    /// The tiles of the panel of inputs, which have `lines` each. Those of the same lines follow one another.
    fn load_tiles(&self, b: &mut Builder, lines: u8, input: TileInput) -> Values {
        let load = Op::Tile(Tile::Load { shape: self.shape, input, memory: None });
        let stride = b.u32(SIDE);
        let mut tiles = Values::new();
        for line in (0..SIDE).step_by(lines.into()) {
            for place in (0..SIDE).step_by(self.shape.depth.into()) {
                let pointer = self.inputs.pointer(b, line, place);
                tiles.push(b.append(load, Type::Tuple, &[pointer, stride]));
            }
        }
        tiles
    }

    /// Fills the panel of sums from the tiles of each step along the inner dimension.
    fn store_product(&self, b: &mut Builder, left: &[Values], right: &[Values]) {
        let accumulator = Accumulator { shape: self.shape, number: 0 };
        let tiles_in_line = (SIDE / u32::from(self.shape.depth)) as usize;
        let stride = b.u32(SIDE);
        for (row_number, row) in (0..SIDE).step_by(self.shape.rows.into()).enumerate() {
            for (column_number, column) in (0..SIDE).step_by(self.shape.columns.into()).enumerate() {
                b.effect(Op::Tile(Tile::Clear(accumulator)), &[]);
                let lefts = left.iter().flat_map(|tiles| &tiles[row_number * tiles_in_line..][..tiles_in_line]);
                let rights = right.iter().flat_map(|tiles| &tiles[column_number * tiles_in_line..][..tiles_in_line]);
                for (&left, &right) in lefts.zip(rights) {
                    b.effect(Op::Tile(Tile::MultiplyAdd(accumulator)), &[left, right]);
                }
                let pointer = self.sums.pointer(b, row, column);
                b.effect(Op::Tile(Tile::Store { accumulator, memory: None }), &[pointer, stride]);
            }
        }
    }

    /// Adds the panel of sums to the strips of `product` from these on.
    fn add_to_strips(&self, b: &mut Builder, product: &Product, first_matrix: usize, first_strip: usize) {
        let own = self.sums.moved_to(b, self.row, self.column);
        for matrix in 0..MATRICES {
            for number in 0..STRIPS {
                let pointer = own.pointer(b, matrix as u32 * SIZE, first_column(number as u32));
                let bits = b.load(SUM, pointer);
                let sum = b.bitcast(bits, Type::F32);
                let strip = product.strips[&(first_matrix + matrix, first_strip + number)];
                let result = &mut b.insts[strip.result.index()];
                let args = Values::from_slice(&[strip.addend, sum]);
                *result = Inst { op: Op::Binary(Binary::FAdd), args, ..*result };
            }
        }
    }
}
