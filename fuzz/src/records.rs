//! A file of bitcode as a tree of records.

use airlift::bitstream::{Entry, Span, Stream};
use std::ops::Range;

const WRAPPER_MAGIC: u32 = 0x0B17_C0DE;
const OFFSET_FIELD: usize = 8;
const SIZE_FIELD: usize = 12;
/// The wrapper's CPU type and the padding after it, which the translator ignores, hold the choice of options. So an
/// input is a plain `.air`.
const CHOICES_AT: usize = 16;
const WRAPPER_SIZE: usize = CHOICES_AT + size_of::<u128>();
const MAGIC: &[u8; 4] = b"BC\xC0\xDE";
const BLOCK_INFO: u64 = 0;
const MOST_DEPTH: usize = 8;

#[derive(Clone)]
pub struct Record {
    pub code: u64,
    pub operands: Vec<u64>,
    pub blob: Vec<u8>,
}

#[derive(Clone)]
pub enum Item {
    Record(Record),
    /// By its index in [`File::blocks`].
    Block(usize),
}

pub struct Block {
    pub id: u64,
    pub items: Vec<Item>,
}

pub struct File {
    /// Inner blocks come before the block that holds them, so the top level is the last.
    pub(crate) blocks: Vec<Block>,
    /// The bits that choose the options of a translation.
    pub choices: u128,
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
}

pub fn choices(bytes: &[u8]) -> u128 {
    bytes.get(CHOICES_AT..).and_then(<[u8]>::first_chunk).copied().map_or(0, u128::from_le_bytes)
}

/// Where a wrapper says that its bitcode lies.
fn wrapped_range(bytes: &[u8]) -> Option<Range<usize>> {
    let offset = word(bytes, OFFSET_FIELD)? as usize;
    let size = word(bytes, SIZE_FIELD)? as usize;
    (word(bytes, 0)? == WRAPPER_MAGIC).then_some(offset..offset + size)
}

/// The modules of an input, which follow one another: a stage, and then the functions that are linked to it.
pub fn modules(mut input: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = wrapped_range(input).map_or(input.len(), |range| range.end.min(input.len()));
        input.split_off(..end).filter(|module| !module.is_empty())
    })
}

impl File {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut file = Self { blocks: Vec::new(), choices: choices(bytes) };
        let inner = bytes.get(wrapped_range(bytes).unwrap_or(0..bytes.len()))?;
        file.read_block(&mut Stream::default(), Span::top_level(inner.strip_prefix(MAGIC)?), 0)?;
        Some(file)
    }

    fn read_block(&mut self, stream: &mut Stream, span: Span, depth: usize) -> Option<usize> {
        let (mut block, mut items) = (stream.enter(span).ok()?, Vec::new());
        while let Some(entry) = block.next(stream).ok()? {
            match entry {
                Entry::Block(inner) if inner.id == BLOCK_INFO => stream.read_block_info(inner).ok()?,
                Entry::Block(_) if depth == MOST_DEPTH => return None,
                Entry::Block(inner) => items.push(Item::Block(self.read_block(stream, inner, depth + 1)?)),
                // Padding, or a signature.
                Entry::Record(_) if depth == 0 => break,
                Entry::Record(code) => {
                    items.push(Item::Record(Record {
                        code,
                        operands: block.operands.clone(),
                        blob: block.blob.into(),
                    }));
                }
            }
        }
        self.blocks.push(Block { id: span.id, items });
        Some(self.blocks.len() - 1)
    }

    /// Wrapped bitcode, with abbreviations only where blobs need them.
    pub fn write(&self) -> Vec<u8> {
        let mut writer = Writer { bytes: vec![0; WRAPPER_SIZE], pending: 0, pending_bits: 0 };
        writer.bytes.extend(MAGIC);
        writer.items(self, self.blocks.len() - 1, 2);
        writer.align();
        let size = writer.bytes.len() - WRAPPER_SIZE;
        let wrapper = [WRAPPER_MAGIC, 0, WRAPPER_SIZE as u32, size as u32];
        writer.bytes[..CHOICES_AT].copy_from_slice(wrapper.map(u32::to_le_bytes).as_flattened());
        writer.bytes[CHOICES_AT..WRAPPER_SIZE].copy_from_slice(&self.choices.to_le_bytes());
        writer.bytes
    }
}

struct Writer {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

impl Writer {
    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }

    fn items(&mut self, file: &File, block: usize, width: u32) {
        let mut abbreviations = 4..1 << width;
        for item in &file.blocks[block].items {
            match item {
                &Item::Block(inner) => self.block(file, inner, width),
                Item::Record(record) if record.blob.is_empty() => {
                    self.fixed(3, width);
                    let head = [record.code, record.operands.len() as u64];
                    head.iter().chain(&record.operands).for_each(|&value| self.vbr(value, 6));
                }
                Item::Record(record) => {
                    if let Some(abbreviation) = abbreviations.next() {
                        self.blob_record(record, abbreviation, width);
                    }
                }
            }
        }
    }

    fn block(&mut self, file: &File, block: usize, outer_width: u32) {
        const WIDTH: u32 = 4;
        self.fixed(1, outer_width);
        self.vbr(file.blocks[block].id, 8);
        self.vbr(WIDTH.into(), 4);
        self.align();
        self.fixed(0, 32);
        let start = self.bytes.len();
        self.items(file, block, WIDTH);
        self.fixed(0, WIDTH);
        self.align();
        let words = (self.bytes.len() - start) as u32 / 4;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    /// Defines an abbreviation of literals and a blob, and uses it once.
    fn blob_record(&mut self, record: &Record, abbreviation: u64, width: u32) {
        const BLOB: u64 = 5;
        self.fixed(2, width);
        self.vbr(record.operands.len() as u64 + 2, 5);
        for &literal in [record.code].iter().chain(&record.operands) {
            self.fixed(1, 1);
            self.vbr(literal, 8);
        }
        self.fixed(BLOB << 1, 4);
        self.fixed(abbreviation, width);
        self.vbr(record.blob.len() as u64, 6);
        self.align();
        self.bytes.extend(&record.blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }
}
