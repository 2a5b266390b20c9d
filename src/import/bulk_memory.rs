//! `llvm.memcpy`, `llvm.memmove` and `llvm.memset`.
//!
//! A call goes in, and loads and stores come out, as wide as its alignment allows. A short copy of constant length is
//! unrolled, so that its variables can still be promoted to values. Any other becomes a loop.

use super::Importer;
use super::memory::{MAX_ACCESS_SIZE, Place, common_alignment, pieces};
use crate::error::Result;
use crate::intrinsics::Call;
use crate::ir::{Builder, Type, Value};

const MAX_UNROLLED_BYTES: u64 = 512;
/// Multiplying a byte by this repeats it in every byte of an integer.
const REPEAT_BYTE: u64 = 0x0101_0101_0101_0101;

// The positions of the call's arguments.
const DESTINATION: usize = 0;
const SOURCE: usize = 1;
const LENGTH: usize = 2;
/// Only in old modules. Newer ones give each pointer's alignment as an attribute.
const OLD_ALIGNMENT: usize = 3;
const OLD_ARGUMENT_COUNT: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BulkOperation {
    Copy,
    /// A copy between ranges that may overlap.
    Move,
    Fill,
}

impl BulkOperation {
    pub fn from_name(name: &str) -> Option<Self> {
        if name.starts_with("llvm.memcpy") {
            Some(Self::Copy)
        } else if name.starts_with("llvm.memmove") {
            Some(Self::Move)
        } else if name.starts_with("llvm.memset") {
            Some(Self::Fill)
        } else {
            None
        }
    }
}

/// Where the bytes of a [`copy`] come from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// From this pointer on.
    Memory(Value),
    /// Each is this `I8`.
    Byte(Value),
}

impl Importer<'_> {
    pub(super) fn bulk_memory(&mut self, operation: BulkOperation, call: &Call, attributes: u32) -> Result<()> {
        let destination = call.typed(DESTINATION, Type::Pointer)?;
        let source = match operation {
            BulkOperation::Copy | BulkOperation::Move => Source::Memory(call.typed(SOURCE, Type::Pointer)?),
            BulkOperation::Fill => Source::Byte(call.typed(SOURCE, Type::I8)?),
        };
        let length = call.integer(LENGTH)?;
        let align = usable_alignment(self.stated_alignment(operation, call, attributes)?);

        // An unrolled copy reads everything before it writes anything, so overlap does it no harm.
        let is_unrolled = unrolled_length(&self.b, length).is_some();
        match source {
            Source::Memory(source) if operation == BulkOperation::Move && !is_unrolled => {
                move_in_loop(&mut self.b, destination, source, length);
            }
            _ => copy(&mut self.b, destination, source, length, align),
        }
        Ok(())
    }

    /// The alignment that the call promises for all its pointers.
    fn stated_alignment(&self, operation: BulkOperation, call: &Call, attributes: u32) -> Result<u64> {
        if call.args.len() == OLD_ARGUMENT_COUNT {
            return Ok(self.b.as_constant(call.scalar(OLD_ALIGNMENT)?).unwrap_or(1));
        }
        let destination = self.module.argument_alignment(attributes, DESTINATION);
        if operation == BulkOperation::Fill {
            return Ok(destination);
        }
        Ok(destination.min(self.module.argument_alignment(attributes, SOURCE)))
    }
}

/// The size of the widest access that memory of the `stated` alignment allows. 0 states nothing.
pub(super) fn usable_alignment(stated: u64) -> u32 {
    common_alignment(MAX_ACCESS_SIZE, stated.max(1))
}

fn unrolled_length(b: &Builder, length: Value) -> Option<u64> {
    b.as_constant(length).filter(|&length| length <= MAX_UNROLLED_BYTES)
}

/// Writes `length` bytes from `source` to `destination`. `align` is a [`usable_alignment`].
pub(super) fn copy(b: &mut Builder, destination: Value, source: Source, length: Value, align: u32) {
    match unrolled_length(b, length) {
        Some(length) => copy_unrolled(b, destination, source, length, align),
        None => copy_in_loop(b, destination, source, length, align),
    }
}

fn copy_unrolled(b: &mut Builder, destination: Value, source: Source, length: u64, align: u32) {
    let values: Vec<Value> =
        pieces(length, align).map(|piece| read(b, source, piece.offset, piece.ty, align)).collect();
    let destination = Place::new(destination, align);
    for (piece, value) in pieces(length, align).zip(values) {
        destination.at(piece.offset).store(b, value);
    }
}

fn copy_in_loop(b: &mut Builder, destination: Value, source: Source, length: Value, align: u32) {
    // A length that is not constant may be odd.
    let piece_size = common_alignment(align, b.as_constant(length).unwrap_or(1));
    let piece_type = Type::int(piece_size * u8::BITS);
    let length = b.resize_unsigned(length, Type::I32);
    let start = b.u32(0);
    let count = b.udiv(length, piece_size);
    let step = b.u32(1);
    b.for_range(start, count, step, |b, index| {
        let source = match source {
            Source::Memory(pointer) => Source::Memory(b.offset(pointer, index, piece_size.into())),
            Source::Byte(_) => source,
        };
        let destination = b.offset(destination, index, piece_size.into());
        let value = read(b, source, 0, piece_type, align);
        b.store(destination, value);
    });
}

/// The integer of type `ty` that lies `offset` bytes into `source`.
fn read(b: &mut Builder, source: Source, offset: u64, ty: Type, align: u32) -> Value {
    match source {
        Source::Memory(pointer) => Place::new(pointer, align).at(offset).load(b, ty),
        Source::Byte(byte) => {
            let wide = b.resize_unsigned(byte, ty);
            b.mul(wide, REPEAT_BYTE)
        }
    }
}

/// Copies between ranges that may overlap, in the direction that reads each byte before overwriting it.
fn move_in_loop(b: &mut Builder, destination: Value, source: Value, length: Value) {
    let length = b.resize_unsigned(length, Type::I32);
    let goes_forward = b.ult(destination, source);
    let last = b.sub(length, 1);
    let start = b.u32(0);
    let step = b.u32(1);
    b.for_range(start, length, step, |b, forward_index| {
        let backward_index = b.sub(last, forward_index);
        let index = b.select(goes_forward, forward_index, backward_index);
        let to = b.offset(destination, index, 1);
        let from = b.offset(source, index, 1);
        let byte = b.load(Type::I8, from);
        b.store(to, byte);
    });
}
