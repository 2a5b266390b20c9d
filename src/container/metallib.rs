//! Lists the functions of a `.metallib`.
//!
//! The file goes in, and one [`Entry`] comes out for each function. No bitcode is touched, so a library of any size
//! opens quickly. The file has three parts, and its integers are little-endian:
//!
//! - A header, which says where the other two lie.
//! - The function table: a count, and for each function a record of tagged fields that ends with `ENDT`.
//! - The bitcode section, with one module for each function.

use super::Entry;
use crate::Stage;
use crate::error::{Cause, Result};
use std::ops::Range;

pub(super) const MAGIC: &[u8] = b"MTLB";

// Where the header has its fields, of 64 bits each.
const FILE_SIZE_FIELD: usize = 16;
const TABLE_OFFSET_FIELD: usize = 24;
const BITCODE_OFFSET_FIELD: usize = 72;
const BITCODE_SIZE_FIELD: usize = 80;

/// Where an `OFFT` field has the offset of the bitcode, after those of the public and the private metadata.
const MODULE_OFFSET_FIELD: usize = 16;
const TAG_SIZE: usize = 4;

pub(super) fn read_entries(bytes: &[u8]) -> Result<Vec<Entry>> {
    let file = without_padding(bytes)?;
    let section = bitcode_section(file)?;
    let records = read_table(file, &section)?;

    let mut module_starts: Vec<usize> = records.iter().map(|record| record.offset).collect();
    module_starts.sort_unstable();
    records.iter().map(|record| record.to_entry(&section, &module_starts)).collect()
}

fn without_padding(bytes: &[u8]) -> Result<&[u8]> {
    let size = Cursor::at(bytes, FILE_SIZE_FIELD).integer::<u64>()?;
    let file = bytes.get(..size);
    file.ok_or_else(|| Cause::malformed(format!("its header says {size} bytes, and there are {}", bytes.len())))
}

fn bitcode_section(file: &[u8]) -> Result<Range<usize>> {
    let start = Cursor::at(file, BITCODE_OFFSET_FIELD).integer::<u64>()?;
    let size = Cursor::at(file, BITCODE_SIZE_FIELD).integer::<u64>()?;
    let end = start.saturating_add(size);
    if end > file.len() {
        return Err(Cause::malformed("the bitcode section lies outside the file"));
    }
    Ok(start..end)
}

fn read_table<'a>(file: &'a [u8], bitcode_section: &Range<usize>) -> Result<Vec<Record<'a>>> {
    let offset = Cursor::at(file, TABLE_OFFSET_FIELD).integer::<u64>()?;
    let mut table = Cursor::at(file, offset);
    // An empty library may end before the count.
    if table.rest.is_empty() && bitcode_section.is_empty() {
        return Ok(Vec::new());
    }
    let count = table.integer::<u32>()?;
    (0..count).map(|_| Record::read(&mut table)).collect()
}

/// One function in the table.
struct Record<'a> {
    name: &'a [u8],
    stage: Stage,
    /// Where its module starts in the bitcode section.
    offset: usize,
    /// The size of its module, which old libraries leave out.
    size: Option<usize>,
}

impl<'a> Record<'a> {
    fn read(table: &mut Cursor<'a>) -> Result<Self> {
        let _record_size = table.integer::<u32>()?;
        let mut name = None;
        let mut stage = Stage::Other;
        let mut offset = None;
        let mut size = None;
        loop {
            let tag = table.take(TAG_SIZE)?;
            if tag == b"ENDT" {
                break;
            }
            let length = table.integer::<u16>()?;
            let content = table.take(length)?;
            match tag {
                b"NAME" => name = content.split(|&byte| byte == 0).next(),
                b"TYPE" => stage = stage_from_code(Cursor::at(content, 0).integer::<u8>()?),
                b"OFFT" => offset = Some(Cursor::at(content, MODULE_OFFSET_FIELD).integer::<u64>()?),
                b"MDSZ" => size = Some(Cursor::at(content, 0).integer::<u64>()?),
                _ => {}
            }
        }
        let name = name.ok_or_else(|| Cause::malformed("a function has no name"))?;
        Ok(match offset {
            Some(offset) => Self { name, stage, offset, size },
            // A library of symbols only has no offsets. Its functions are listed, with no bitcode.
            None => Self { name, stage, offset: 0, size: Some(0) },
        })
    }

    /// `module_starts` holds the offsets of all records, sorted.
    fn to_entry(&self, section: &Range<usize>, module_starts: &[usize]) -> Result<Entry> {
        let end = match self.size {
            Some(size) => self.offset.saturating_add(size),
            // The module ends where the next one starts.
            None => {
                let next = module_starts.partition_point(|&start| start <= self.offset);
                module_starts.get(next).copied().unwrap_or(section.len())
            }
        };
        let name = String::from_utf8_lossy(self.name);
        if self.offset > end || end > section.len() {
            return Err(Cause::malformed(format!("the bitcode of {name:?} lies outside its section")));
        }
        Ok(Entry { name: name.into(), stage: self.stage, bitcode: section.start + self.offset..section.start + end })
    }
}

fn stage_from_code(code: usize) -> Stage {
    match code {
        0 => Stage::Vertex,
        1 => Stage::Fragment,
        2 => Stage::Kernel,
        4 => Stage::Visible,
        6 => Stage::Intersection,
        7 => Stage::Mesh,
        8 => Stage::Object,
        _ => Stage::Other,
    }
}

/// Reads fields one after another.
struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    /// If `offset` is past the end, the first read fails.
    fn at(bytes: &'a [u8], offset: usize) -> Self {
        Self { rest: bytes.get(offset..).unwrap_or_default() }
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(|| Cause::malformed("the header or the function table ends early"))
    }

    /// Reads an unsigned integer of the size of `T`. One that does not fit saturates, and so fails any bounds check.
    fn integer<T: Into<u64>>(&mut self) -> Result<usize> {
        let mut bytes = [0; size_of::<u64>()];
        bytes[..size_of::<T>()].copy_from_slice(self.take(size_of::<T>())?);
        Ok(usize::try_from(u64::from_le_bytes(bytes)).unwrap_or(usize::MAX))
    }
}
