//! Tells what a run of bytes is.
//!
//! The first bytes go in, and a [`Format`] comes out. The layer uses it to let SPIR-V pass, and refusals use it to say
//! what was given in place of a library.

use super::metallib;
use crate::bitcode;

const SPIRV_MAGIC: &[u8] = &0x0723_0203_u32.to_le_bytes();

/// How much of a file is searched for [`SOURCE_MARKERS`].
const SOURCE_SEARCH_BYTES: usize = 64 << 10;
/// Nearly every Metal source file has one of these.
const SOURCE_MARKERS: &[&str] = &[
    "metal_stdlib",
    "namespace metal",
    "metal::",
    "kernel void",
    "[[kernel]]",
    "[[buffer(",
    "[[position]]",
    "[[stage_in]]",
];

/// With 32-bit and with 64-bit offsets.
const UNIVERSAL_BINARY_MAGICS: &[&[u8]] = &[b"\xCA\xFE\xBA\xBE", b"\xCB\xFE\xBA\xBE"];
/// Zip and gzip.
const ARCHIVE_MAGICS: &[&[u8]] = &[b"PK\x03\x04", b"\x1F\x8B"];
const GIT_LFS_MAGIC: &[u8] = b"version https://git-lfs";

/// What a run of bytes holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A `.metallib`.
    Metallib,
    /// One module of LLVM bitcode, wrapped or raw.
    Bitcode,
    /// Metal Shading Language text, which has to be compiled first.
    MetalSource,
    /// SPIR-V.
    Spirv,
    /// Anything else.
    Other,
}

impl Format {
    /// Looks at the start of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        if bytes.starts_with(SPIRV_MAGIC) {
            Format::Spirv
        } else if bytes.starts_with(metallib::MAGIC) {
            Format::Metallib
        } else if bitcode::is_bitcode(bytes) {
            Format::Bitcode
        } else if is_metal_source(bytes) {
            Format::MetalSource
        } else {
            Format::Other
        }
    }
}

fn is_metal_source(bytes: &[u8]) -> bool {
    // The markers are ASCII, so dropping NULs finds them in UTF-16 too.
    let start: Vec<u8> = bytes.iter().take(SOURCE_SEARCH_BYTES).copied().filter(|&byte| byte != 0).collect();
    let is_binary = start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    if is_binary {
        return false;
    }
    let text = String::from_utf8_lossy(&start);
    SOURCE_MARKERS.iter().any(|marker| text.contains(marker))
}

/// Describes bytes of [`Format::Other`] for a refusal. It knows the files that are most often mistaken for a library.
pub(super) fn describe_other(bytes: &[u8]) -> &'static str {
    let starts_with_any = |magics: &[&[u8]]| magics.iter().any(|magic| bytes.starts_with(magic));
    if bytes.is_empty() {
        "an empty file"
    } else if starts_with_any(UNIVERSAL_BINARY_MAGICS) {
        "a universal binary, from which `xcrun metal-lipo` extracts a library"
    } else if starts_with_any(ARCHIVE_MAGICS) {
        "a compressed archive, which must be unpacked first"
    } else if bytes.starts_with(GIT_LFS_MAGIC) {
        "a Git LFS pointer, which `git lfs pull` replaces"
    } else {
        "neither a metallib nor AIR bitcode"
    }
}
