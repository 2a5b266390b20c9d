//! Copies that a SIMD-group starts and later waits for. The active lanes share the work and do it at once.

use super::{Call, Scalar};
use crate::error::{Cause, Result};
use crate::ir::{Builder, Op, Simd, Type, Unary, Value, Values};
use smallvec::smallvec;

/// A rectangle of elements in memory.
struct Tile {
    start: Value,
    /// In elements, along x and y.
    strides: [Value; 2],
    size: [Value; 2],
}

impl Tile {
    /// From operand `first` on: the start, the stride of rows, the stride of columns, and the size.
    fn read(b: &mut Builder, call: &Call, first: usize) -> Result<Self> {
        let size =
            call.argument(first + 3).ok().filter(|size| size.scalar == Scalar::Int(64) && size.values.len() == 2);
        let size = &size.ok_or_else(|| call.unknown())?.values;
        Ok(Self {
            start: call.typed(first, Type::Pointer)?,
            strides: [call.typed(first + 2, Type::I64)?, call.typed(first + 1, Type::I64)?],
            size: [0, 1].map(|axis| b.resize_unsigned(size[axis], Type::I32)),
        })
    }

    fn element(&self, b: &mut Builder, position: [Value; 2], bytes: u64) -> Value {
        (0..2).fold(self.start, |pointer, axis| {
            let index = b.resize_unsigned(position[axis], Type::I64);
            let elements = b.mul(index, self.strides[axis]);
            b.offset(pointer, elements, bytes)
        })
    }
}

pub fn expand(b: &mut Builder, call: &Call, name: &str) -> Result<Values> {
    let (Some(bytes @ 1..=64), Some(align @ 1..)) = (b.as_constant(call.integer(0)?), b.as_constant(call.integer(1)?))
    else {
        return Err(call.unknown());
    };
    let (to, from, clamps) = match name {
        "simdgroup_async_copy_1d" => {
            let (size, strides) = ([call.word(b, 4)?, b.u32(1)], [b.constant(Type::I64, 1); 2]);
            let row = |index| call.typed(index, Type::Pointer).map(|start| Tile { start, strides, size });
            (row(2)?, row(3)?, b.bool(false))
        }
        "simdgroup_async_copy_2d" => {
            if call.argument(10)?.values.iter().any(|&offset| b.as_constant(offset) != Some(0)) {
                return Err(Cause::unsupported("an asynchronous copy with an offset"));
            }
            (Tile::read(b, call, 2)?, Tile::read(b, call, 6)?, b.ne(call.integer(11)?, 0))
        }
        _ => return Err(call.unknown()),
    };
    let piece = Type::int(8 << (bytes | align | 8).trailing_zeros());
    let (rank, workers) = share(b);
    let total = b.mul(to.size[0], to.size[1]);
    b.for_range(rank, total, workers, |b, index| {
        let position = [b.urem(index, to.size[0]), b.udiv(index, to.size[0])];
        // Outside the source lies zero, or its nearest edge.
        let mut exists = b.bool(true);
        let nearest = [0, 1].map(|axis| {
            let (last, zero) = (b.sub(from.size[axis], 1), b.u32(0));
            let needed = b.select(clamps, zero, position[axis]);
            let is_inside = b.ult(needed, from.size[axis]);
            exists = b.and(exists, is_inside);
            b.umin(position[axis], last)
        });
        let (source, destination) = (from.element(b, nearest, bytes), to.element(b, position, bytes));
        for offset in (0..bytes).step_by(piece.bytes() as usize) {
            let (source, destination, zero) =
                (b.offset_by(source, offset), b.offset_by(destination, offset), b.constant(piece, 0));
            let value = b.if_else(exists, |b| smallvec![b.load(piece, source)], &[zero]);
            b.store(destination, value[0]);
        }
    });
    // The event, which waiting has no use for.
    Ok(smallvec![b.constant(Type::Pointer, 0)])
}

/// How many active lanes are below this one, and how many there are.
fn share(b: &mut Builder) -> (Value, Value) {
    let (yes, ones) = (b.bool(true), b.u32(u32::MAX));
    let (active, lane) = (b.append(Op::Simd(Simd::Ballot), Type::I32, &[yes]), b.lane());
    let from_here = b.shl(ones, lane);
    let below = b.not(from_here);
    let below = b.and(active, below);
    (b.unary(Unary::BitCount, below), b.unary(Unary::BitCount, active))
}
