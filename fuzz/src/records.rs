//! A file of bitcode as a tree of records.

use crate::writer;
use airlift::bitstream::{Entry, Span, Stream};
use std::ops::Range;

const WRAPPER_MAGIC: u32 = 0x0B17_C0DE;
const OFFSET_FIELD: usize = 8;
const SIZE_FIELD: usize = 12;
/// The wrapper's CPU type and the padding after it, which the translator ignores, hold the choice of options. So an
/// input is a plain `.air`.
const CHOICES_AT: usize = 16;
const WRAPPER_SIZE: usize = CHOICES_AT + size_of::<u128>();
pub const MAGIC: &[u8; 4] = b"BC\xC0\xDE";
const BLOCK_INFO: u64 = 0;
const MAX_DEPTH: usize = 8;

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
        let mut block = stream.enter(span).ok()?;
        let mut items = Vec::new();
        while let Some(entry) = block.next(stream).ok()? {
            match entry {
                Entry::Block(inner) if inner.id == BLOCK_INFO => stream.read_block_info(inner).ok()?,
                Entry::Block(_) if depth == MAX_DEPTH => return None,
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
        let bitcode = writer::write(self);
        let version = 0;
        let wrapper = [WRAPPER_MAGIC, version, WRAPPER_SIZE as u32, bitcode.len() as u32].map(u32::to_le_bytes);
        [wrapper.as_flattened(), &self.choices.to_le_bytes(), &bitcode].concat()
    }
}
