//! Bounds the bytes that readers deliver, whatever sizes an archive states.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

/// A file on disk may unpack to this many times its size, counted at each level of nesting. Real packages need under
/// 20.
const MAX_EXPANSION: u64 = 100;
/// And to this much more, so that a small file may be very regular.
const FREE_BYTES: u64 = 64 << 20;

pub struct Budget {
    /// `None` once more was asked for than there was.
    left: Cell<Option<u64>>,
    /// The error's text from then on.
    excess: String,
}

impl Budget {
    pub fn new(bytes: u64, excess: String) -> Self {
        Self { left: Cell::new(Some(bytes)), excess }
    }

    /// For all that is unpacked from a file of `size` bytes.
    pub fn for_file(size: u64) -> Self {
        let excess = format!(
            "what it unpacks to is past the limit of {MAX_EXPANSION} times its size and {} MiB; \
             if it is sound, unpack it first",
            FREE_BYTES >> 20
        );
        Self::new(size.saturating_mul(MAX_EXPANSION).saturating_add(FREE_BYTES), excess)
    }

    pub fn spend(&self, bytes: u64) -> io::Result<()> {
        self.left.set(self.left.get().and_then(|left| left.checked_sub(bytes)));
        self.check()
    }

    /// Fails if it is overspent.
    pub fn check(&self) -> io::Result<()> {
        match self.left.get() {
            Some(_) => Ok(()),
            None => Err(io::Error::other(self.excess.as_str())),
        }
    }

    /// Gives what was left.
    pub fn refill(&self, bytes: u64) -> u64 {
        self.left.replace(Some(bytes)).unwrap_or(0)
    }

    pub fn meter<R>(&self, reader: R) -> Metered<'_, R> {
        Metered { reader, budget: self, has_failed: false }
    }
}

/// A reader that spends what it delivers.
pub struct Metered<'a, R> {
    reader: R,
    budget: &'a Budget,
    has_failed: bool,
}

impl<R> Metered<'_, R> {
    /// Whether an error came from here, and not from what was made of the bytes.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer).inspect_err(|_| self.has_failed = true)?;
        self.budget.spend(count as u64).inspect_err(|_| self.has_failed = true)?;
        Ok(count)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.reader.seek(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.reader.stream_position()
    }
}
