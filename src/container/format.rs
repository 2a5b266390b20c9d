//! Tells what a run of bytes is.
//!
//! The first bytes go in, and a [`Format`] comes out. The layer uses it to let SPIR-V pass, and refusals use it to say
//! what was given in place of a library.

use super::{fat, metallib};
use crate::bitcode;
use crate::spirv::carrier;

const SPIRV_MAGIC: &[u8] = &0x0723_0203_u32.to_le_bytes();
/// MoltenVK's word ahead of a compiled library.
pub(super) const MOLTENVK_LIBRARY_MAGIC: &[u8] = &0x1998_1215_u32.to_le_bytes();
/// MoltenVK's word ahead of source text.
const MOLTENVK_SOURCE_MAGIC: &[u8] = &0x1996_0412_u32.to_le_bytes();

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

/// Each with offsets of 32 and of 64 bits.
const UNIVERSAL_BINARY_MAGICS: &[&[u8]] = &[b"\xCA\xFE\xBA\xBE", b"\xCA\xFE\xBA\xBF"];
const MACH_O_MAGICS: &[&[u8]] = &[b"\xCE\xFA\xED\xFE", b"\xCF\xFA\xED\xFE"];
/// Zip, gzip, and a static library.
const ARCHIVE_MAGICS: &[&[u8]] = &[b"PK\x03\x04", b"\x1F\x8B", b"!<arch>\n"];
const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_OFFSET: usize = 257;
const GIT_LFS_MAGIC: &[u8] = b"version https://git-lfs";

/// What a run of bytes holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A `.metallib`.
    Metallib,
    /// One module of LLVM bitcode, wrapped or raw.
    Bitcode,
    /// Metal Shading Language text, which has to be compiled first. MoltenVK's word 0x19960412 may come before it.
    MetalSource,
    /// SPIR-V.
    Spirv,
    /// Anything else.
    Other,
    /// A `.metallib` with a slice for each of several targets.
    FatMetallib,
    /// A `.metallib`, fat or not, or bitcode, behind MoltenVK's word 0x19981215.
    MoltenVk,
    /// What [`wrap`](crate::wrap) wrote: SPIR-V that carries a library.
    Wrapped,
}

impl Format {
    /// Looks at the start of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        if bytes.starts_with(SPIRV_MAGIC) && !carrier::is_carrier(bytes) {
            Format::Spirv
        } else if bytes.starts_with(metallib::MAGIC) {
            Format::Metallib
        } else if bitcode::is_bitcode(bytes) {
            Format::Bitcode
        } else if bytes.starts_with(fat::MAGIC) {
            Format::FatMetallib
        } else if bytes.starts_with(MOLTENVK_LIBRARY_MAGIC) {
            Format::MoltenVk
        } else if bytes.starts_with(MOLTENVK_SOURCE_MAGIC) || is_metal_source(bytes) {
            Format::MetalSource
        } else if carrier::is_carrier(bytes) {
            Format::Wrapped
        } else {
            Format::Other
        }
    }

    /// Whether it is Airlift's to open or to refuse, and no driver should see it. Source text is.
    pub fn is_metal(self) -> bool {
        !matches!(self, Format::Spirv | Format::Other)
    }

    /// Words that follow "this is" in a message about `bytes`. They name the files that are most often mistaken for a
    /// library, such as a Git LFS pointer.
    pub fn describe(bytes: &[u8]) -> &'static str {
        match Self::of(bytes) {
            Format::Metallib => "a Metal library",
            Format::Bitcode => "LLVM bitcode",
            Format::MetalSource => "Metal source text",
            Format::Spirv => "SPIR-V already",
            Format::FatMetallib => "a fat Metal library",
            Format::MoltenVk => "a library behind MoltenVK's word",
            Format::Wrapped => "a wrapped library",
            Format::Other => describe_other(bytes),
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

fn describe_other(bytes: &[u8]) -> &'static str {
    let starts_with_any = |magics: &[&[u8]]| magics.iter().any(|magic| bytes.starts_with(magic));
    let is_tar = bytes.get(TAR_MAGIC_OFFSET..).is_some_and(|rest| rest.starts_with(TAR_MAGIC));
    if bytes.is_empty() {
        "an empty file"
    } else if starts_with_any(UNIVERSAL_BINARY_MAGICS) {
        "a universal binary, whose libraries `airlift audit` finds and `airlift extract` writes out"
    } else if starts_with_any(MACH_O_MAGICS) {
        "a Mach-O file, whose libraries `airlift audit` finds and `airlift extract` writes out"
    } else if starts_with_any(ARCHIVE_MAGICS) || is_tar {
        "an archive, whose libraries `airlift audit` finds and `airlift extract` writes out"
    } else if bytes.starts_with(GIT_LFS_MAGIC) {
        "a Git LFS pointer, which `git lfs pull` replaces"
    } else {
        "neither a metallib nor AIR bitcode"
    }
}
