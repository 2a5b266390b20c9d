//! LLVM's bitstream container: nested blocks of records, with abbreviations.

use crate::error::{Cause, Result};
use crate::limits;
use std::cell::Cell;
use std::rc::Rc;

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    Array,
    Char6,
    Blob,
}

type Abbreviation = Rc<[Encoding]>;

/// Reads bits. Past the end it gives zeros, so that callers need to check only once a record.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At most 32 bits.
    #[inline]
    fn fixed(&mut self, width: u32) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let bits = word >> (self.position % 8) & ((1 << width) - 1);
        self.position += width as usize;
        bits
    }

    #[inline]
    pub fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            shift += width - 1;
            if chunk & more == 0 || shift >= 64 {
                return value;
            }
        }
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// `count` items of at least one bit each, if that many can still follow.
    fn available(&self, count: u64) -> Result<usize> {
        match (self.bytes.len() * 8).checked_sub(self.position) {
            Some(left) if count <= left as u64 => Ok(count as usize),
            _ => Err(Cause::malformed("the bitcode ends early")),
        }
    }

    #[inline]
    fn scalar(&mut self, encoding: Encoding) -> u64 {
        const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Vbr(width) => self.vbr(width),
            Encoding::Char6 => CHAR6[self.fixed(6) as usize].into(),
            Encoding::Array | Encoding::Blob => 0,
        }
    }
}

/// A block that has not been entered. Dropping it skips it.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub id: u64,
    width: u32,
    bytes: &'a [u8],
}

/// What the blocks of one module share.
#[derive(Default)]
pub struct Stream {
    abbreviations: rustc_hash::FxHashMap<u64, Vec<Abbreviation>>,
    operands_read: Cell<usize>,
}

pub enum Entry<'a> {
    Block(Span<'a>),
    /// The record's code. Its operands are in the [`Block`].
    Record(u64),
}

pub struct Block<'a> {
    bits: Bits<'a>,
    width: u32,
    abbreviations: Vec<Abbreviation>,
    pub operands: Vec<u64>,
    pub blob: &'a [u8],
}

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;

impl<'a> Span<'a> {
    /// The outermost level of a file, after its magic number.
    pub fn top_level(bytes: &'a [u8]) -> Self {
        Self { id: u64::MAX, width: 2, bytes }
    }
}

impl Stream {
    pub fn enter<'a>(&self, span: Span<'a>) -> Result<Block<'a>> {
        let abbreviations = self.abbreviations.get(&span.id).cloned().unwrap_or_default();
        self.charge(abbreviations.len())?;
        Ok(Block { bits: Bits::new(span.bytes), width: span.width, abbreviations, operands: Vec::new(), blob: &[] })
    }

    /// Reads the block that defines abbreviations for other blocks.
    pub fn read_block_info(&mut self, span: Span) -> Result<()> {
        const SET_BLOCK_ID: u64 = 1;
        let mut block = Stream::default().enter(span)?;
        let mut subject = None;
        loop {
            let entry = block.next(self)?;
            if let Some(id) = subject {
                self.abbreviations.entry(id).or_default().append(&mut block.abbreviations);
            }
            match entry {
                Some(Entry::Record(SET_BLOCK_ID)) => subject = block.operands.first().copied(),
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }

    fn charge(&self, operands: usize) -> Result<()> {
        self.operands_read.set(self.operands_read.get() + operands);
        limits::RECORD_OPERANDS.check(self.operands_read.get())
    }
}

impl<'a> Block<'a> {
    /// The next record or inner block, or `None` at the end.
    pub fn next(&mut self, stream: &Stream) -> Result<Option<Entry<'a>>> {
        loop {
            self.operands.clear();
            self.blob = &[];
            let code = match self.bits.fixed(self.width) {
                END_BLOCK => return Ok(None),
                ENTER_BLOCK => return self.inner_block().map(|span| Some(Entry::Block(span))),
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.read_abbreviation()?;
                    stream.charge(abbreviation.len())?;
                    self.abbreviations.push(abbreviation);
                    continue;
                }
                UNABBREVIATED => {
                    let code = self.bits.vbr(6);
                    read_array(&mut self.bits, Encoding::Vbr(6), &mut self.operands)?;
                    code
                }
                id => self.read_abbreviated(id as usize - 4)?,
            };
            self.bits.available(0)?;
            stream.charge(self.operands.len() + 1)?;
            return Ok(Some(Entry::Record(code)));
        }
    }

    /// The next record's code, skipping inner blocks.
    pub fn next_record(&mut self, stream: &Stream) -> Result<Option<u64>> {
        while let Some(entry) = self.next(stream)? {
            if let Entry::Record(code) = entry {
                return Ok(Some(code));
            }
        }
        Ok(None)
    }

    /// Operand `index` of the current record.
    pub fn operand(&self, index: usize) -> Result<u64> {
        self.operands.get(index).copied().ok_or_else(|| Cause::malformed("a record has too few operands"))
    }

    /// The operands from `start` on, as text.
    pub fn text(&self, start: usize) -> String {
        let bytes: Vec<u8> = self.operands.iter().skip(start).map(|&byte| byte as u8).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn inner_block(&mut self) -> Result<Span<'a>> {
        let (id, width) = (self.bits.vbr(8), self.bits.vbr(4));
        if !(2..=32).contains(&width) {
            return Err(Cause::malformed("a block has an impossible code width"));
        }
        self.bits.align();
        let words = self.bits.fixed(32);
        Ok(Span { id, width: width as u32, bytes: take_bytes(&mut self.bits, words * 4)? })
    }

    fn read_abbreviation(&mut self) -> Result<Abbreviation> {
        let bits = &mut self.bits;
        let count = bits.vbr(5);
        (0..bits.available(count)?)
            .map(|_| {
                if bits.fixed(1) == 1 {
                    return Ok(Encoding::Literal(bits.vbr(8)));
                }
                let kind = bits.fixed(3);
                let width = if kind <= 2 { bits.vbr(5) } else { 0 };
                match (kind, width) {
                    (1 | 2, 0) => Ok(Encoding::Literal(0)),
                    (1, ..=32) => Ok(Encoding::Fixed(width as u32)),
                    (2, 2..=32) => Ok(Encoding::Vbr(width as u32)),
                    (3, _) => Ok(Encoding::Array),
                    (4, _) => Ok(Encoding::Char6),
                    (5, _) => Ok(Encoding::Blob),
                    _ => Err(Cause::malformed("an abbreviation has an unknown encoding")),
                }
            })
            .collect()
    }

    fn read_abbreviated(&mut self, index: usize) -> Result<u64> {
        let unknown = || Cause::malformed("a record has an unknown abbreviation");
        let (&code, encodings) = self.abbreviations.get(index).and_then(|a| a.split_first()).ok_or_else(unknown)?;
        let code = self.bits.scalar(code);
        let mut encodings = encodings.iter().copied();
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => {
                    read_array(&mut self.bits, encodings.next().ok_or_else(unknown)?, &mut self.operands)?;
                }
                Encoding::Blob => {
                    let length = self.bits.vbr(6);
                    self.bits.align();
                    self.blob = take_bytes(&mut self.bits, length)?;
                    self.bits.align();
                }
                _ => self.operands.push(self.bits.scalar(encoding)),
            }
        }
        Ok(code)
    }
}

#[inline]
fn read_array(bits: &mut Bits, element: Encoding, into: &mut Vec<u64>) -> Result<()> {
    let count = bits.vbr(6);
    let count = bits.available(count)?;
    limits::RECORD_OPERANDS.check(into.len() + count)?;
    // A copy stays in registers, and a constant width makes the commonest case far quicker.
    let mut own = *bits;
    match element {
        Encoding::Vbr(6) => into.extend((0..count).map(|_| own.vbr(6))),
        _ => into.extend((0..count).map(|_| own.scalar(element))),
    }
    *bits = own;
    Ok(())
}

fn take_bytes<'a>(bits: &mut Bits<'a>, count: u64) -> Result<&'a [u8]> {
    let start = bits.position / 8;
    bits.position += bits.available(count.saturating_mul(8))?;
    Ok(&bits.bytes[start..bits.position / 8])
}
