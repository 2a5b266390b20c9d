//! Reads integers of any width from bytes, lowest bit first.
//!
//! Past the end of the bytes the reader gives zeros. That keeps a check out of the innermost loop: callers ask
//! [`BitReader::check_in_bounds`] once for each record.

use crate::error::{Cause, Result};

/// The bitstream aligns blocks and blobs to words of this many bits.
pub const WORD_BITS: u32 = 32;

#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The bits that come next, of which at least 57 are valid.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let window = match self.bytes.get(start..start + size_of::<u64>()).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => zero_extend(self.bytes.get(start..).unwrap_or_default()),
        };
        window >> (self.position % 8)
    }

    /// Reads an integer of `width` bits, which is at most [`WORD_BITS`].
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// Reads an integer of variable bit rate: chunks of `width` bits, whose top bit says that another follows.
    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        let continuation_bit = 1 << (width - 1);
        let first = self.fixed(width);
        if first < continuation_bit {
            return first;
        }
        let mut value = first - continuation_bit;
        let mut shift = width - 1;
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (continuation_bit - 1)) << shift;
            shift += width - 1;
            if chunk & continuation_bit == 0 || shift >= u64::BITS {
                return value;
            }
        }
    }

    /// As [`Self::vbr`], with no branch to mispredict between the usual one chunk and two. `WIDTH` is at most 28.
    #[inline(always)]
    pub fn short_vbr<const WIDTH: u32>(&mut self) -> u64 {
        let continuation_bit = 1 << (WIDTH - 1);
        let first = self.peek();
        let second = first >> WIDTH;
        if first & second & continuation_bit != 0 {
            return self.vbr(WIDTH);
        }
        let has_second = (first >> (WIDTH - 1)) & 1;
        self.position += (WIDTH as usize) << has_second;
        let high = (second & (continuation_bit - 1)) * has_second;
        (first & (continuation_bit - 1)) | (high << (WIDTH - 1))
    }

    pub fn align_to_word(&mut self) {
        self.position = self.position.next_multiple_of(WORD_BITS as usize);
    }

    /// Takes `count` bytes. The reader must be at the start of a byte.
    pub fn take_bytes(&mut self, count: u64) -> Result<&'a [u8]> {
        let start = self.position / 8;
        self.position += self.check_count(count.saturating_mul(8))?;
        Ok(&self.bytes[start..self.position / 8])
    }

    /// Gives `count` back if that many bits are left, so that a count from the input can size a loop or a list.
    pub fn check_count(&self, count: u64) -> Result<usize> {
        match (self.bytes.len() * 8).checked_sub(self.position) {
            Some(bits_left) if count <= bits_left as u64 => Ok(count as usize),
            _ => Err(Cause::malformed("the bitcode ends early")),
        }
    }

    /// Fails if anything has been read past the end.
    pub fn check_in_bounds(&self) -> Result<()> {
        self.check_count(0)?;
        Ok(())
    }
}

/// Fewer than eight bytes as a little-endian integer.
#[cold]
fn zero_extend(bytes: &[u8]) -> u64 {
    let mut value = 0;
    for &byte in bytes.iter().rev() {
        value = (value << 8) | u64::from(byte);
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_way_reads_what_the_general_one_does_up_to_the_end_and_past_it() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let bytes: Vec<u8> = (0..rng.usize(..40)).map(|_| rng.u8(..)).collect();
            let mut general = BitReader::new(&bytes);
            let mut short = general;
            while general.check_in_bounds().is_ok() {
                assert_eq!(short.short_vbr::<6>(), general.vbr(6));
                assert_eq!(short.position, general.position);
            }
        }
    }
}
