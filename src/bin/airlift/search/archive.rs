//! Opens zip, tar and gzip files, and searches what they hold.

use super::budget::Budget;
use super::location::Location;
use super::{MAX_NESTING, Scope, Search, Stop};
use flate2::bufread::GzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use zip::ZipArchive;

const GZIP_MAGIC: &[u8] = b"\x1F\x8B\x08";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const BZIP2_MAGIC: &[u8] = b"BZh";
const BZIP2_BLOCK_MAGIC: &[u8] = b"1AY&SY";
const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_OFFSET: usize = 257;
/// What is known to hide its content, and has no reader here.
const OTHER_MAGICS: &[(&[u8], &str)] = &[
    (b"\xFD7zXZ\0", "xz"),
    (b"\x28\xB5\x2F\xFD", "Zstandard"),
    (b"7z\xBC\xAF\x27\x1C", "7-Zip"),
    (b"Rar!\x1A\x07", "RAR"),
    (b"xar!\0", "xar"),
    (b"bvx2", "LZFSE"),
];

// The crates hold a zip's directory and a tar's long names in memory.
const MAX_ZIP_DIRECTORY_SIZE: u64 = 64 << 20;
const MAX_TAR_HEADER_SIZE: u64 = 1 << 20;
/// Opening a member takes about as long as unpacking this many bytes.
const MEMBER_COST: u64 = 4 << 10;

#[derive(Clone, Copy)]
pub enum Archive {
    Zip,
    Tar,
    Gzip,
    /// By the name of its format.
    Other(&'static str),
}

impl Archive {
    pub fn of(head: &[u8]) -> Option<Self> {
        // A zip that stores a tar may have the tar's magic too.
        if head.starts_with(ZIP_MAGIC) {
            Some(Self::Zip)
        } else if head.starts_with(GZIP_MAGIC) {
            Some(Self::Gzip)
        } else if is_tar(head) {
            Some(Self::Tar)
        } else if is_bzip2(head) {
            Some(Self::Other("bzip2"))
        } else {
            OTHER_MAGICS.iter().find(|(magic, _)| head.starts_with(magic)).map(|(_, name)| Self::Other(name))
        }
    }
}

fn is_bzip2(head: &[u8]) -> bool {
    matches!(head.strip_prefix(BZIP2_MAGIC), Some([_level, block @ ..]) if block.starts_with(BZIP2_BLOCK_MAGIC))
}

/// The NUL ends the first member's name, and tells a tar from text that has the word "mustard".
fn is_tar(head: &[u8]) -> bool {
    let Some((start, rest)) = head.split_at_checked(TAR_MAGIC_OFFSET) else { return false };
    rest.starts_with(TAR_MAGIC) && start.contains(&0)
}

impl Search<'_> {
    pub(super) fn archive(&mut self, archive: Archive, reader: &mut dyn Read, scope: Scope) -> Result<(), Stop> {
        if scope.depth == MAX_NESTING {
            let reason = format!("the nesting of archives is past the limit of {MAX_NESTING}; unpack it first");
            return self.gap(scope.location, reason);
        }
        match archive {
            Archive::Zip => {
                // A zip's directory is at its end.
                let mut copy = tempfile::tempfile()?;
                io::copy(reader, &mut copy)?;
                self.zip(copy, scope)
            }
            Archive::Tar => self.tar(reader, scope),
            Archive::Gzip => self.member(&mut GzipMembers::new(BufReader::new(reader)), scope.location, scope),
            Archive::Other(name) => self.gap(scope.location, format!("it is packed with {name}; unpack it first")),
        }
    }

    pub(super) fn zip(&mut self, file: File, scope: Scope) -> Result<(), Stop> {
        let excess = "its zip directory is missing or too large; it may be cut";
        let directory = Budget::new(MAX_ZIP_DIRECTORY_SIZE, excess.into());
        let mut zip = ZipArchive::new(directory.meter(BufReader::new(file))).map_err(io::Error::from)?;
        scope.budget.spend(MAX_ZIP_DIRECTORY_SIZE - directory.refill(u64::MAX))?;

        for index in 0..zip.len() {
            scope.budget.spend(MEMBER_COST)?;
            let location = scope.location.member(zip.name_for_index(index).unwrap_or_default());
            let outcome = match zip.by_index(index) {
                Ok(mut member) if member.is_file() => self.member(&mut member, &location, scope),
                Ok(_) => Ok(()),
                Err(error) => Err(io::Error::from(error).into()),
            };
            // Members are packed apart, so one that is damaged spoils no other.
            scope.budget.check()?;
            self.go_past(&location, outcome)?;
        }
        Ok(())
    }

    fn tar(&mut self, reader: &mut dyn Read, scope: Scope) -> Result<(), Stop> {
        let excess = format!("the size of a tar header in bytes is past the limit of {MAX_TAR_HEADER_SIZE}");
        let header = Budget::new(MAX_TAR_HEADER_SIZE, excess);
        let mut tar = tar::Archive::new(header.meter(reader));
        for entry in tar.entries()? {
            let mut entry = entry?;
            header.refill(u64::MAX);
            let kind = entry.header().entry_type();
            if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
                let location = scope.location.member(&String::from_utf8_lossy(&entry.path_bytes()));
                self.member(&mut entry, &location, scope)?;
            }
            header.refill(MAX_TAR_HEADER_SIZE);
        }
        Ok(())
    }

    /// Searches one file of the archive in `outer`. It is an error only if the archive fails to deliver that file.
    fn member(&mut self, reader: &mut dyn Read, location: &Location, outer: Scope) -> Result<(), Stop> {
        self.visitor.enter(location);
        let mut reader = outer.budget.meter(reader);
        let outcome = self.stream(&mut reader, Scope { location, depth: outer.depth + 1, budget: outer.budget });
        if reader.has_failed() || outer.budget.check().is_err() {
            return outcome;
        }
        self.go_past(location, outcome)?;
        // A checksum is at the end.
        io::copy(&mut reader, &mut io::sink())?;
        Ok(())
    }
}

/// The content of a gzip file. Unlike `MultiGzDecoder` it ends at padding, which the `tar` of macOS writes to a pipe.
struct GzipMembers<R> {
    decoder: Option<GzDecoder<R>>,
}

impl<R: BufRead> GzipMembers<R> {
    fn new(reader: R) -> Self {
        Self { decoder: Some(GzDecoder::new(reader)) }
    }
}

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let count = decoder.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = decoder.get_mut().fill_buf()?.first() == GZIP_MAGIC.first();
            self.decoder = self.decoder.take().filter(|_| has_more).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}
