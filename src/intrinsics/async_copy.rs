//! Copies that a SIMD-group starts and later waits for. Vulkan has none, so the active lanes share the elements out
//! and copy them at once, and waiting is only a barrier.

use super::Call;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Op, Simd, Type, Unary, Value, Values};
use smallvec::smallvec;

// The positions of the operands. The first two are in bytes.
const ELEMENT_SIZE: usize = 0;
const ELEMENT_ALIGNMENT: usize = 1;
const DESTINATION: usize = 2;
const SOURCE_1D: usize = 3;
const LENGTH_1D: usize = 4;
const SOURCE_2D: usize = 6;
const OFFSET_2D: usize = 10;
const CLAMP_MODE_2D: usize = 11;

const MAX_ELEMENT_BYTES: u64 = 64;

/// `dimensions` is what follows `simdgroup_async_copy_` in the name.
pub fn expand(b: &mut Builder, call: &Call, dimensions: &str) -> Result<Values> {
    let element = Element::read(b, call)?;
    let transfer = match dimensions {
        "1d" => Transfer::read_1d(b, call)?,
        "2d" => Transfer::read_2d(b, call)?,
        _ => return Err(call.unknown()),
    };
    let workers = Workers::of_active_lanes(b);
    let [width, height] = transfer.destination.size;
    let total = b.mul(width, height);
    b.for_range(workers.own_index, total, workers.count, |b, index| {
        let x = b.urem(index, width);
        let y = b.udiv(index, width);
        transfer.copy_element(b, element, [x, y]);
    });
    let unused_event = b.constant(Type::Pointer, 0);
    Ok(smallvec![unused_event])
}

#[derive(Clone, Copy)]
struct Element {
    bytes: u64,
    /// The widest integer that divides it and that it is aligned for.
    piece: Type,
}

impl Element {
    fn read(b: &Builder, call: &Call) -> Result<Self> {
        let size = b.as_constant(call.integer(ELEMENT_SIZE)?);
        let alignment = b.as_constant(call.integer(ELEMENT_ALIGNMENT)?);
        let (Some(bytes @ 1..=MAX_ELEMENT_BYTES), Some(alignment @ 1..)) = (size, alignment) else {
            return Err(call.unknown());
        };
        let piece_bytes_log2 = (bytes | alignment | u64::from(Type::I64.bytes())).trailing_zeros();
        Ok(Self { bytes, piece: Type::int(u8::BITS << piece_bytes_log2) })
    }
}

/// A rectangle of elements in memory. Pairs are along x and y, and count elements.
struct Tile {
    start: Value,
    strides: [Value; 2],
    size: [Value; 2],
}

impl Tile {
    /// From operand `first` on: the start, the stride of rows, the stride of columns, and the size.
    fn read(b: &mut Builder, call: &Call, first: usize) -> Result<Self> {
        let start = call.typed(first, Type::Pointer)?;
        let row_stride = call.typed(first + 1, Type::I64)?;
        let column_stride = call.typed(first + 2, Type::I64)?;
        let size = call.long_pair(first + 3)?.map(|extent| b.resize_unsigned(extent, Type::I32));
        Ok(Self { start, strides: [column_stride, row_stride], size })
    }

    fn pointer_to(&self, b: &mut Builder, element: Element, position: [Value; 2]) -> Value {
        let mut pointer = self.start;
        for (coordinate, stride) in position.into_iter().zip(self.strides) {
            let index = b.resize_unsigned(coordinate, Type::I64);
            let distance = b.mul(index, stride);
            pointer = b.offset(pointer, distance, element.bytes);
        }
        pointer
    }
}

/// One copy. It fills the whole destination.
struct Transfer {
    destination: Tile,
    source: Tile,
    /// A `Bool`: outside the source lies its nearest edge, and else zero.
    clamps_to_edge: Value,
}

impl Transfer {
    fn read_1d(b: &mut Builder, call: &Call) -> Result<Self> {
        let length = call.word(b, LENGTH_1D)?;
        let size = [length, b.u32(1)];
        let strides = [b.constant(Type::I64, 1); 2];
        let destination = Tile { start: call.typed(DESTINATION, Type::Pointer)?, strides, size };
        let source = Tile { start: call.typed(SOURCE_1D, Type::Pointer)?, strides, size };
        Ok(Self { destination, source, clamps_to_edge: b.bool(false) })
    }

    fn read_2d(b: &mut Builder, call: &Call) -> Result<Self> {
        if call.argument(OFFSET_2D)?.values.iter().any(|&offset| b.as_constant(offset) != Some(0)) {
            return Err(Cause::unsupported("an asynchronous copy with an offset"));
        }
        let destination = Tile::read(b, call, DESTINATION)?;
        let source = Tile::read(b, call, SOURCE_2D)?;
        let clamps_to_edge = b.ne(call.integer(CLAMP_MODE_2D)?, 0);
        Ok(Self { destination, source, clamps_to_edge })
    }

    fn copy_element(&self, b: &mut Builder, element: Element, position: [Value; 2]) {
        let mut has_source = b.bool(true);
        let mut nearest = position;
        for (coordinate, extent) in nearest.iter_mut().zip(self.source.size) {
            let last = b.sub(extent, 1);
            // A clamped copy only needs a source that is not empty.
            let zero = b.u32(0);
            let needed = b.select(self.clamps_to_edge, zero, *coordinate);
            let is_inside = b.ult(needed, extent);
            has_source = b.and(has_source, is_inside);
            *coordinate = b.umin(*coordinate, last);
        }
        let source = self.source.pointer_to(b, element, nearest);
        let destination = self.destination.pointer_to(b, element, position);
        for offset in (0..element.bytes).step_by(element.piece.bytes() as usize) {
            let from = b.offset_by(source, offset);
            let to = b.offset_by(destination, offset);
            let zero = b.constant(element.piece, 0);
            let piece = b.if_else(has_source, |b| smallvec![b.load(element.piece, from)], &[zero]);
            b.store(to, piece[0]);
        }
    }
}

/// The lanes that share a copy.
struct Workers {
    /// How many of them are below this one.
    own_index: Value,
    count: Value,
}

impl Workers {
    fn of_active_lanes(b: &mut Builder) -> Self {
        let always = b.bool(true);
        let all_lanes = b.u32(u32::MAX);
        let active = b.append(Op::Simd(Simd::Ballot), Type::I32, &[always]);
        let lane = b.lane();
        let lanes_from_here = b.shl(all_lanes, lane);
        let lanes_below = b.not(lanes_from_here);
        let active_below = b.and(active, lanes_below);
        let own_index = b.unary(Unary::BitCount, active_below);
        let count = b.unary(Unary::BitCount, active);
        Self { own_index, count }
    }
}
