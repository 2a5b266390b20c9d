//! Finds the bitstream in a file of bitcode.
//!
//! A file is either raw, or starts with Apple's wrapper, which says where the raw bitcode lies in it.

use crate::error::{Cause, Result};
use crate::limits;

const RAW_MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
/// Where the wrapper states the offset of the raw bitcode.
const OFFSET_FIELD: usize = 8;
/// Where the wrapper states the size of the raw bitcode.
const SIZE_FIELD: usize = 12;

/// Whether `bytes` start as bitcode does, wrapped or raw.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(RAW_MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The bitstream of `file`, after its magic number.
pub(super) fn find_bitstream(file: &[u8]) -> Result<&[u8]> {
    let raw = match Wrapper::read(file) {
        Some(Wrapper { offset, size }) => {
            limits::FUNCTION_SIZE.check(size)?;
            let wrapped = file.get(offset..offset.saturating_add(size));
            wrapped.ok_or_else(|| Cause::malformed("the bitcode is shorter than its wrapper says"))?
        }
        None => {
            // Raw bitcode states no size, so only what is not padding counts.
            let size = file.iter().rposition(|&byte| byte != 0).unwrap_or(0);
            limits::FUNCTION_SIZE.check(size)?;
            file
        }
    };
    raw.strip_prefix(RAW_MAGIC).ok_or_else(|| Cause::malformed("the function has no bitcode"))
}

struct Wrapper {
    offset: usize,
    size: usize,
}

impl Wrapper {
    fn read(file: &[u8]) -> Option<Self> {
        if !file.starts_with(WRAPPER_MAGIC) {
            return None;
        }
        Some(Self { offset: read_field(file, OFFSET_FIELD)?, size: read_field(file, SIZE_FIELD)? })
    }
}

fn read_field(file: &[u8], position: usize) -> Option<usize> {
    let &bytes = file.get(position..)?.first_chunk()?;
    Some(u32::from_le_bytes(bytes) as usize)
}
