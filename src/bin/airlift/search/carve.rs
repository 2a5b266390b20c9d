//! Finds the `.metallib` files that lie among other bytes, by their headers.
//!
//! An executable may have one in any section, under any name, and a universal binary has one for each processor.
//! Looking for the header finds them all, in executables of any format.

use memchr::memmem::Finder;
use std::io::{self, Read};

pub const MAGIC: &[u8] = b"MTLB";
const HEADER_SIZE: usize = 88;
/// A larger size is something else, such as the text after `MTLBuffer`.
const MAX_PLAUSIBLE_SIZE: u64 = 16 << 30;
/// The least that is read at a time.
const CHUNK_SIZE: usize = 64 << 10;

/// Where a library seems to be.
pub struct Header {
    pub offset: u64,
    pub size: u64,
}

pub struct Carver<R> {
    reader: R,
    finder: Finder<'static>,
    window: Vec<u8>,
    /// Where the window starts in the stream.
    window_offset: u64,
    /// The bytes of the window before this are done with.
    position: usize,
    /// Where in the stream the search goes on.
    next_offset: u64,
}

impl<R: Read> Carver<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, finder: Finder::new(MAGIC), window: Vec::new(), window_offset: 0, position: 0, next_offset: 0 }
    }

    /// The next header whose fields agree with one another.
    pub fn next_header(&mut self) -> io::Result<Option<Header>> {
        loop {
            self.position = (self.next_offset - self.window_offset) as usize;
            self.fill(HEADER_SIZE)?;
            let rest = &self.window[self.position..];
            if rest.len() < HEADER_SIZE {
                return Ok(None);
            }
            match self.finder.find(rest) {
                Some(0) => {
                    let offset = self.next_offset;
                    self.next_offset += MAGIC.len() as u64;
                    if let Some(size) = stated_size(rest) {
                        return Ok(Some(Header { offset, size }));
                    }
                }
                Some(distance) => self.next_offset += distance as u64,
                // The end may be the start of a magic.
                None => self.next_offset += (rest.len() - MAGIC.len()) as u64,
            }
        }
    }

    /// The bytes that the latest header claims, or as many of them as there are.
    pub fn library(&mut self, header: &Header) -> io::Result<&[u8]> {
        let size = header.size as usize;
        self.fill(size)?;
        let rest = &self.window[self.position..];
        Ok(rest.get(..size).unwrap_or(rest))
    }

    /// Goes on after a library that was read whole, and not within it.
    pub fn skip(&mut self, header: &Header) {
        self.next_offset = header.offset + header.size;
    }

    /// Reads until `count` bytes follow the position, or the stream ends.
    fn fill(&mut self, count: usize) -> io::Result<()> {
        let available = self.window.len() - self.position;
        if available >= count {
            return Ok(());
        }
        // Moving no more than is dropped keeps the time linear.
        if available <= self.position {
            self.window.drain(..self.position);
            self.window_offset += self.position as u64;
            self.position = 0;
        }
        let wanted = (count - available).max(CHUNK_SIZE);
        self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.window)?;
        Ok(())
    }
}

/// The size of the library that `bytes` start with, if its table and its bitcode lie within that.
fn stated_size(bytes: &[u8]) -> Option<u64> {
    let (fields, _) = bytes.as_chunks();
    let [_magic, _version, size, table_offset, .., bitcode_offset, bitcode_size] =
        fields.first_chunk::<{ HEADER_SIZE / size_of::<u64>() }>()?.map(u64::from_le_bytes);
    let has_table = (HEADER_SIZE as u64..=size).contains(&table_offset);
    let has_bitcode = bitcode_offset.checked_add(bitcode_size)? <= size;
    (size <= MAX_PLAUSIBLE_SIZE && has_table && has_bitcode).then_some(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn library(size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        bytes[..4].copy_from_slice(MAGIC);
        bytes[16..24].copy_from_slice(&(size as u64).to_le_bytes());
        bytes[24] = HEADER_SIZE as u8;
        bytes
    }

    #[test]
    fn a_library_is_found_wherever_it_lies_among_the_chunks() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut stream = Vec::new();
            let mut expected = Vec::new();
            for _ in 0..3 {
                let near_an_edge = CHUNK_SIZE - stream.len() % CHUNK_SIZE + CHUNK_SIZE - random.usize(..100);
                let gap = random.choice([0, 1, near_an_edge]).unwrap();
                stream.extend_from_slice(&b"MTLBuffer MTL".repeat(gap / 13 + 1)[..gap]);
                let size = random.choice([HEADER_SIZE, 1001, CHUNK_SIZE, 2 * CHUNK_SIZE + 5]).unwrap();
                expected.push((stream.len() as u64, library(size)));
                stream.extend_from_slice(&library(size));
            }
            let mut carver = Carver::new(stream.as_slice());
            let mut found = Vec::new();
            while let Some(header) = carver.next_header().unwrap() {
                found.push((header.offset, carver.library(&header).unwrap().to_vec()));
                carver.skip(&header);
            }
            assert!(found == expected, "seed {seed}");
        }
    }
}
