//! Finds the AIR in a fat metallib, which may also hold machine code for several GPUs.
//!
//! The file goes in, and the range of one slice comes out. It is laid out as a universal binary: after the magic come
//! a count and a record for each slice, in big-endian `u32`.

use super::metallib;
use crate::bitcode;
use crate::error::{Cause, Result};
use std::ops::Range;

pub(super) const MAGIC: &[u8] = b"\xCB\xFE\xBA\xBE";

/// The words of one record: the processor's type and subtype, and the slice's offset, size and alignment.
const RECORD_WORDS: usize = 5;

/// The first slice that is a library or a module of AIR.
pub(super) fn find_air(file: &[u8]) -> Result<Range<usize>> {
    let table_is_cut = || Cause::malformed("the table of the fat library's slices ends early");
    let (words, _) = file.as_chunks();
    let [_magic, count, table @ ..] = words else {
        return Err(table_is_cut());
    };
    let (records, _) = table.as_chunks::<RECORD_WORDS>();
    let records = records.get(..integer(*count)).ok_or_else(table_is_cut)?;

    let mut first_air = None;
    for &[_, _, offset, size, _] in records {
        let range = integer(offset)..integer(offset).saturating_add(integer(size));
        let Some(slice) = file.get(range.clone()) else {
            return Err(Cause::malformed("a slice of the fat library lies outside the file"));
        };
        if first_air.is_none() && (slice.starts_with(metallib::MAGIC) || bitcode::is_bitcode(slice)) {
            first_air = Some(range);
        }
    }
    first_air.ok_or(Cause::NotAir("a fat library in which no slice is AIR"))
}

fn integer(word: [u8; 4]) -> usize {
    u32::from_be_bytes(word) as usize
}
