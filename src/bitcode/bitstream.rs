//! LLVM's bitstream container: nested blocks of records.
//!
//! The bytes of a block go in, and its entries come out one at a time. A record is a code and a list of integers. It
//! may be written with an *abbreviation*, which says how each operand is encoded. An inner block comes out as a
//! [`Span`] that has not been read, so skipping a block, or keeping it for later, costs nothing.
//!
//! <https://llvm.org/docs/BitCodeFormat.html> describes the format.

use super::bits::{BitReader, WORD_BITS};
use super::codes::{BlockInfoCode, BlockKind, codes};
use crate::error::{Cause, Result};
use crate::limits;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::Cell;
use std::rc::Rc;

// Every entry starts with an id. These four are built in, and the rest name the block's abbreviations.
pub const END_BLOCK: u64 = 0;
pub const ENTER_BLOCK: u64 = 1;
pub const DEFINE_ABBREVIATION: u64 = 2;
pub const UNABBREVIATED_RECORD: u64 = 3;
pub const FIRST_ABBREVIATION: u64 = 4;

/// The widths in bits of the format's own fields.
pub mod width {
    /// An entry's id, outside all blocks.
    pub const TOP_LEVEL_ID: u32 = 2;
    pub const BLOCK_ID: u32 = 8;
    /// The width of the ids within a block.
    pub const ID_WIDTH: u32 = 4;
    /// The length of an array or a blob, and each part of an unabbreviated record.
    pub const OPERAND: u32 = 6;
    pub const ENCODING_COUNT: u32 = 5;
    pub const IS_LITERAL: u32 = 1;
    pub const LITERAL: u32 = 8;
    pub const ENCODING_KIND: u32 = 3;
    pub const ENCODING_WIDTH: u32 = 5;
    pub const CHAR6: u32 = 6;
}

/// A chunk needs a bit of the value and a bit to continue, and an id needs four values.
const MIN_WIDTH: u64 = 2;
const MAX_WIDTH: u64 = WORD_BITS as u64;

/// Few records have more operands.
const USUAL_OPERANDS: usize = 128;
/// Few abbreviations have more encodings.
const USUAL_ENCODINGS: usize = 16;

const CHAR6_ALPHABET: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

codes! {
    /// How the definition of an abbreviation names an [`Encoding`].
    #[doc(hidden)]
    enum EncodingKind {
        Fixed = 1,
        Vbr = 2,
        Array = 3,
        Char6 = 4,
        Blob = 5,
    }
}

/// How one operand of an abbreviated record is written.
#[derive(Clone, Copy)]
enum Encoding {
    /// Not at all: it always has this value.
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    /// A length, and that many operands in the abbreviation's next encoding.
    Array,
    Char6,
    /// A length, and that many bytes.
    Blob,
}

/// The encodings of a record's code and of its operands.
type Abbreviation = Rc<[Encoding]>;

/// A block that has not been entered. Dropping it skips it.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    /// Says what the block holds.
    pub id: u64,
    id_width: u32,
    bytes: &'a [u8],
}

impl<'a> Span<'a> {
    /// The outermost level of a file, after its magic number.
    pub fn top_level(bytes: &'a [u8]) -> Self {
        Self { id: u64::MAX, id_width: width::TOP_LEVEL_ID, bytes }
    }

    /// In bytes.
    pub(super) fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn kind(&self) -> Option<BlockKind> {
        BlockKind::from_code(self.id)
    }
}

/// What the blocks of one module share.
#[derive(Default)]
pub struct Stream {
    /// By block id, the abbreviations that each such block starts with.
    abbreviations: FxHashMap<u64, Vec<Abbreviation>>,
    /// An abbreviation can state many operands in few bits, so the size of the input does not bound this.
    operands_read: Cell<usize>,
}

impl Stream {
    /// Starts to read a block.
    pub fn enter<'a>(&self, span: Span<'a>) -> Result<Block<'a>> {
        let abbreviations = self.abbreviations.get(&span.id).cloned().unwrap_or_default();
        self.count_operands(abbreviations.len())?;
        let bits = BitReader::new(span.bytes);
        Ok(Block {
            bits,
            id_width: span.id_width,
            abbreviations,
            operands: Vec::with_capacity(USUAL_OPERANDS),
            blob: &[],
        })
    }

    /// Reads the block that defines abbreviations for other blocks.
    pub fn read_block_info(&mut self, span: Span) -> Result<()> {
        let mut block = Stream::default().enter(span)?;
        let mut described_block = None;
        loop {
            let entry = block.next(self)?;
            // The abbreviations that came before this entry are not the block's own.
            if let Some(id) = described_block {
                self.abbreviations.entry(id).or_default().append(&mut block.abbreviations);
            }
            match entry {
                Some(Entry::Record(code)) if BlockInfoCode::from_code(code) == Some(BlockInfoCode::SetBlockId) => {
                    described_block = block.operands.first().copied();
                }
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }

    fn count_operands(&self, count: usize) -> Result<()> {
        let total = self.operands_read.get() + count;
        self.operands_read.set(total);
        limits::RECORD_OPERANDS.check(total)
    }
}

/// One thing in a block.
pub enum Entry<'a> {
    /// An inner block.
    Block(Span<'a>),
    /// A record, by its code. Its operands are in the [`Block`].
    Record(u64),
}

/// A block that is being read. It holds the latest record, so that all records share one list.
pub struct Block<'a> {
    bits: BitReader<'a>,
    id_width: u32,
    abbreviations: Vec<Abbreviation>,
    /// The operands of the latest record.
    pub operands: Vec<u64>,
    /// The bytes that end the latest record, if it has any.
    pub blob: &'a [u8],
}

impl<'a> Block<'a> {
    /// The next record or inner block, or `None` at the end.
    pub fn next(&mut self, stream: &Stream) -> Result<Option<Entry<'a>>> {
        self.operands.clear();
        self.blob = &[];
        let code = loop {
            match self.bits.fixed(self.id_width) {
                END_BLOCK => return Ok(None),
                ENTER_BLOCK => return Ok(Some(Entry::Block(self.skip_inner_block()?))),
                DEFINE_ABBREVIATION => self.define_abbreviation(stream)?,
                UNABBREVIATED_RECORD => break self.read_unabbreviated()?,
                id => break self.read_abbreviated((id - FIRST_ABBREVIATION) as usize)?,
            }
        };
        self.bits.check_in_bounds()?;
        stream.count_operands(self.operands.len() + 1)?;
        Ok(Some(Entry::Record(code)))
    }

    /// The next record's code, skipping inner blocks.
    pub(super) fn next_record(&mut self, stream: &Stream) -> Result<Option<u64>> {
        while let Some(entry) = self.next(stream)? {
            if let Entry::Record(code) = entry {
                return Ok(Some(code));
            }
        }
        Ok(None)
    }

    /// The first `N` operands of the latest record, for the caller to name.
    pub(super) fn fields<const N: usize>(&self) -> Result<[u64; N]> {
        Ok(self.fields_and_rest()?.0)
    }

    /// The first `N` operands of the latest record, and all the others.
    pub(super) fn fields_and_rest<const N: usize>(&self) -> Result<([u64; N], &[u64])> {
        match self.operands.split_first_chunk() {
            Some((&fields, rest)) => Ok((fields, rest)),
            None => Err(too_few_operands()),
        }
    }

    fn skip_inner_block(&mut self) -> Result<Span<'a>> {
        let id = self.bits.vbr(width::BLOCK_ID);
        let id_width = self.bits.vbr(width::ID_WIDTH);
        if !(MIN_WIDTH..=MAX_WIDTH).contains(&id_width) {
            return Err(Cause::malformed("a block has an impossible code width"));
        }
        self.bits.align_to_word();
        let words = self.bits.fixed(WORD_BITS);
        let bytes = self.bits.take_bytes(words * u64::from(WORD_BITS / 8))?;
        Ok(Span { id, id_width: id_width as u32, bytes })
    }

    fn define_abbreviation(&mut self, stream: &Stream) -> Result<()> {
        let count = self.bits.vbr(width::ENCODING_COUNT);
        let count = self.bits.check_count(count)?;
        stream.count_operands(count)?;
        let mut encodings = SmallVec::<[Encoding; USUAL_ENCODINGS]>::new();
        for _ in 0..count {
            encodings.push(read_encoding(&mut self.bits)?);
        }
        self.abbreviations.push(Rc::from(&encodings[..]));
        Ok(())
    }

    /// Reads a record's operands, and gives its code.
    #[inline]
    fn read_unabbreviated(&mut self) -> Result<u64> {
        let code = self.bits.vbr(width::OPERAND);
        read_array(&mut self.bits, Encoding::Vbr(width::OPERAND), &mut self.operands)?;
        Ok(code)
    }

    /// Reads a record's operands as abbreviation `index` says, and gives its code.
    fn read_abbreviated(&mut self, index: usize) -> Result<u64> {
        let unknown = || Cause::malformed("a record has an unknown abbreviation");
        let mut encodings = self.abbreviations.get(index).ok_or_else(unknown)?.iter().copied();
        let code = read_scalar(&mut self.bits, encodings.next().ok_or_else(unknown)?);
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => {
                    let element = encodings.next().ok_or_else(unknown)?;
                    read_array(&mut self.bits, element, &mut self.operands)?;
                }
                Encoding::Blob => self.blob = read_blob(&mut self.bits)?,
                scalar => self.operands.push(read_scalar(&mut self.bits, scalar)),
            }
        }
        Ok(code)
    }
}

pub(super) fn too_few_operands() -> Cause {
    Cause::malformed("a record has too few operands")
}

/// Operands that each hold one byte, as text.
pub(super) fn to_text(characters: &[u64]) -> String {
    let bytes: Vec<u8> = characters.iter().map(|&character| character as u8).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Reads one part of an abbreviation's definition.
fn read_encoding(bits: &mut BitReader) -> Result<Encoding> {
    if bits.fixed(width::IS_LITERAL) != 0 {
        return Ok(Encoding::Literal(bits.vbr(width::LITERAL)));
    }
    let unknown = || Cause::malformed("an abbreviation has an unknown encoding");
    match EncodingKind::from_code(bits.fixed(width::ENCODING_KIND)).ok_or_else(unknown)? {
        EncodingKind::Fixed => match bits.vbr(width::ENCODING_WIDTH) {
            0 => Ok(Encoding::Literal(0)),
            width @ ..=MAX_WIDTH => Ok(Encoding::Fixed(width as u32)),
            _ => Err(unknown()),
        },
        EncodingKind::Vbr => match bits.vbr(width::ENCODING_WIDTH) {
            0 => Ok(Encoding::Literal(0)),
            width @ MIN_WIDTH..=MAX_WIDTH => Ok(Encoding::Vbr(width as u32)),
            _ => Err(unknown()),
        },
        EncodingKind::Array => Ok(Encoding::Array),
        EncodingKind::Char6 => Ok(Encoding::Char6),
        EncodingKind::Blob => Ok(Encoding::Blob),
    }
}

#[inline(always)]
fn read_scalar(bits: &mut BitReader, encoding: Encoding) -> u64 {
    match encoding {
        Encoding::Literal(value) => value,
        Encoding::Fixed(width) => bits.fixed(width),
        Encoding::Vbr(width) => bits.vbr(width),
        Encoding::Char6 => CHAR6_ALPHABET[bits.fixed(width::CHAR6) as usize].into(),
        // Only a corrupt abbreviation has these in place of a scalar.
        Encoding::Array | Encoding::Blob => 0,
    }
}

#[inline(always)]
fn read_array(bits: &mut BitReader, element: Encoding, operands: &mut Vec<u64>) -> Result<()> {
    let count = bits.vbr(width::OPERAND);
    let count = bits.check_count(count)?;
    limits::RECORD_OPERANDS.check(operands.len() + count)?;
    // A copy of the reader stays in registers, and a constant width makes the commonest case far quicker.
    let mut reader = *bits;
    match element {
        Encoding::Vbr(width::OPERAND) => {
            let start = operands.len();
            operands.resize(start + count, 0);
            for operand in &mut operands[start..] {
                *operand = reader.short_vbr::<{ width::OPERAND }>();
            }
        }
        Encoding::Fixed(width) => operands.extend((0..count).map(|_| reader.fixed(width))),
        _ => operands.extend((0..count).map(|_| read_scalar(&mut reader, element))),
    }
    *bits = reader;
    Ok(())
}

fn read_blob<'a>(bits: &mut BitReader<'a>) -> Result<&'a [u8]> {
    let length = bits.vbr(width::OPERAND);
    bits.align_to_word();
    let blob = bits.take_bytes(length)?;
    bits.align_to_word();
    Ok(blob)
}
