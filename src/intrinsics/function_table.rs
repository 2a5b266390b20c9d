//! Tables of visible functions and of intersection functions.
//!
//! A table is a buffer that the application fills, laid out as [`contract`](crate::contract) says. Its entries are
//! *handles*: a linked function's position in the pipeline's list, from 1, or 0 for none. A function pointer is its
//! handle, cast to a pointer.

use super::Call;
use crate::contract::{BUFFER_COUNT, TABLE_BUFFERS_OFFSET, TABLE_FUNCTIONS_OFFSET};
use crate::error::Result;
use crate::ir::{Builder, Op, Type, Value, Values, space};
use smallvec::smallvec;

/// A pointer to a table, which may be null.
#[derive(Clone, Copy)]
pub struct FunctionTable(pub Value);

impl FunctionTable {
    fn exists(self, b: &mut Builder) -> Value {
        let is_null = is_null(b, self.0);
        b.not(is_null)
    }

    /// The number of entries. A null table has none.
    fn size(self, b: &mut Builder) -> Value {
        let exists = self.exists(b);
        let zero = b.u32(0);
        b.if_else(exists, |b| smallvec![b.load(Type::I32, self.0)], &[zero])[0]
    }

    /// The handle at `index`, or 0 past the end.
    pub fn handle(self, b: &mut Builder, index: Value) -> Value {
        let size = self.size(b);
        let is_within = b.ult(index, size);
        let none = b.u32(0);
        let load = |b: &mut Builder| {
            let first = b.offset_by(self.0, TABLE_FUNCTIONS_OFFSET.into());
            let entry = b.offset(first, index, Type::I32.bytes().into());
            smallvec![b.load(Type::I32, entry)]
        };
        b.if_else(is_within, load, &[none])[0]
    }

    /// What the table gives its functions as `[[buffer(index)]]`. The table must exist, and have such a buffer.
    pub fn buffer(self, b: &mut Builder, index: Value) -> Value {
        let entry = self.buffer_entry(b, index);
        let address = b.load(Type::Pointer, entry);
        b.emit(Op::InSpace(space::DEVICE), Type::Pointer, &[address])
    }

    fn buffer_entry(self, b: &mut Builder, index: Value) -> Value {
        let first = b.offset_by(self.0, TABLE_BUFFERS_OFFSET.into());
        b.offset(first, index, Type::Pointer.bytes().into())
    }

    fn has_buffer(self, b: &mut Builder, index: Value) -> Value {
        let exists = self.exists(b);
        let is_within = b.ult(index, BUFFER_COUNT);
        b.and(exists, is_within)
    }
}

/// What comes before the kind of table, if `stem` is the name of a table's method.
pub fn verb_of(stem: &str) -> Option<&str> {
    stem.strip_suffix("_visible_function_table").or_else(|| stem.strip_suffix("_intersection_function_table"))
}

pub fn expand(b: &mut Builder, call: &Call, verb: &str) -> Result<Values> {
    let null = b.constant(Type::Pointer, 0);
    if verb == "get_null" {
        return Ok(smallvec![null]);
    }
    let table = FunctionTable(call.typed(0, Type::Pointer)?);
    Ok(match verb {
        "is_null" => smallvec![is_null(b, table.0)],
        "get_size" => smallvec![table.size(b)],
        "get_function_pointer" => {
            let index = call.word(b, 1)?;
            let handle = table.handle(b, index);
            smallvec![function_pointer(b, handle)]
        }
        "get_buffer" => {
            let index = call.word(b, 1)?;
            let has_buffer = table.has_buffer(b, index);
            b.if_else(has_buffer, |b| smallvec![table.buffer(b, index)], &[null])
        }
        "set_buffer" => {
            let buffer = call.typed(1, Type::Pointer)?;
            let index = call.word(b, 2)?;
            let has_buffer = table.has_buffer(b, index);
            b.if_then(has_buffer, |b| {
                let entry = table.buffer_entry(b, index);
                b.store(entry, buffer);
            });
            Values::new()
        }
        _ => return Err(call.unknown()),
    })
}

/// The pointer to the function that has `handle`.
pub fn function_pointer(b: &mut Builder, handle: Value) -> Value {
    let address = b.resize_unsigned(handle, Type::I64);
    b.bitcast(address, Type::Pointer)
}

/// Undoes [`function_pointer`].
pub fn handle_of(b: &mut Builder, pointer: Value) -> Value {
    let address = b.bitcast(pointer, Type::I64);
    b.resize_unsigned(address, Type::I32)
}

pub(super) fn is_null(b: &mut Builder, pointer: Value) -> Value {
    if b.constant_address(pointer).is_some() { b.bool(false) } else { b.eq(pointer, 0) }
}
