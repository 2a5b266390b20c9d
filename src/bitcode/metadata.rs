//! The module's metadata: strings, values and plain nodes.
//!
//! The metadata block goes in, and a graph of [`Item`]s comes out, which is entered by name. AIR describes its entry
//! points there. Debug information keeps its number and nothing else, since later entries are numbered after it.

use super::bits::BitReader;
use super::bitstream::{Block, Stream, to_text};
use super::codes::MetadataCode;
use super::{Type, Types, ValueId};
use crate::error::{Cause, Result};
use crate::limits;
use std::borrow::Cow;
use std::ops::Range;

/// The chunk width of the lengths in a [`MetadataCode::Strings`].
const STRING_LENGTH_WIDTH: u32 = 6;

/// What the metadata of a usual kernel holds.
const USUAL_ENTRIES: usize = 256;
const USUAL_OPERANDS: usize = 512;

/// One operand of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item<'a> {
    Text(&'a str),
    /// A constant or a global of the module.
    Value(ValueId),
    /// Another node, by its number. [`Metadata::operands`] looks into it.
    Node(u32),
    /// Null, or debug information.
    Other,
}

/// Something that has a number among the metadata.
enum Entry<'a> {
    Text(Cow<'a, str>),
    Value(ValueId),
    /// Into [`Metadata::operands`].
    Node(Range<usize>),
    Other,
}

/// A node's operand in one word: mostly the number of an [`Entry`], which may be defined further on.
#[derive(Clone, Copy, PartialEq)]
struct Operand(u32);

impl Operand {
    const NULL: Self = Self(u32::MAX);
    /// Marks a value's number. In the format of LLVM 3.5, values have no entries of their own.
    const VALUE_BIT: u32 = 1 << 31;

    fn from_value(id: ValueId) -> Self {
        Self(id | Self::VALUE_BIT)
    }

    fn as_value(self) -> Option<ValueId> {
        if self == Self::NULL { None } else { self.0.checked_sub(Self::VALUE_BIT) }
    }
}

struct NamedNode {
    name: String,
    /// Into [`Metadata::operands`].
    operands: Range<usize>,
}

#[derive(Default)]
pub struct Metadata<'a> {
    entries: Vec<Entry<'a>>,
    /// The operands of all nodes.
    operands: Vec<Operand>,
    named_nodes: Vec<NamedNode>,
}

impl<'a> Metadata<'a> {
    /// The operands of `!name`; none if the module lacks it.
    pub fn named(&self, name: &str) -> impl Iterator<Item = Item<'_>> {
        match self.named_nodes.iter().find(|node| node.name == name) {
            Some(node) => self.items(node.operands.clone()),
            None => self.items(0..0),
        }
    }

    /// The operands of `item`; none if it is not a node.
    pub fn operands(&self, item: Item) -> impl ExactSizeIterator<Item = Item<'_>> + Clone + use<'_, 'a> {
        if let Item::Node(number) = item
            && let Entry::Node(operands) = &self.entries[number as usize]
        {
            return self.items(operands.clone());
        }
        self.items(0..0)
    }

    fn items(&self, operands: Range<usize>) -> impl ExactSizeIterator<Item = Item<'_>> + Clone {
        self.operands[operands].iter().map(|&operand| self.item(operand))
    }

    fn item(&self, operand: Operand) -> Item<'_> {
        if let Some(value) = operand.as_value() {
            return Item::Value(value);
        }
        match self.entries.get(operand.0 as usize) {
            Some(Entry::Text(text)) => Item::Text(text),
            Some(&Entry::Value(value)) => Item::Value(value),
            Some(Entry::Node(_)) => Item::Node(operand.0),
            Some(Entry::Other) | None => Item::Other,
        }
    }

    pub(super) fn read(&mut self, mut block: Block<'a>, stream: &Stream, types: &Types) -> Result<()> {
        self.entries.reserve(USUAL_ENTRIES);
        self.operands.reserve(USUAL_OPERANDS);
        let mut pending_name = String::new();
        while let Some(code) = block.next_record(stream)? {
            match MetadataCode::from_code(code) {
                Some(MetadataCode::Strings) => self.read_strings(&block)?,
                Some(MetadataCode::OldString) => self.entries.push(Entry::Text(to_text(&block.operands).into())),
                Some(MetadataCode::Value) => {
                    let [_type, value] = block.fields()?;
                    self.entries.push(Entry::Value(value as ValueId));
                }
                Some(MetadataCode::Node) => {
                    // Entries count from 1 here, so that null wraps to `Operand::NULL`.
                    let operands = self.push_operands(block.operands.iter().map(|number| number.wrapping_sub(1)));
                    self.entries.push(Entry::Node(operands));
                }
                Some(MetadataCode::OldNode) => self.read_old_node(&block, types)?,
                Some(MetadataCode::Name) => pending_name = to_text(&block.operands),
                Some(MetadataCode::NamedNode) => {
                    let operands = self.push_operands(block.operands.iter().copied());
                    self.named_nodes.push(NamedNode { name: std::mem::take(&mut pending_name), operands });
                }
                Some(MetadataCode::Unnumbered) => {}
                None => self.entries.push(Entry::Other),
            }
        }
        Ok(())
    }

    fn push_operands(&mut self, entry_numbers: impl Iterator<Item = u64>) -> Range<usize> {
        let start = self.operands.len();
        self.operands.extend(entry_numbers.map(|number| Operand(number as u32)));
        start..self.operands.len()
    }

    fn read_old_node(&mut self, record: &Block, types: &Types) -> Result<()> {
        let start = self.operands.len();
        let (pairs, _) = record.operands.as_chunks();
        for &[type_id, number] in pairs {
            self.operands.push(match types.get(type_id)? {
                Type::Metadata => Operand(number as u32),
                Type::Void => Operand::NULL,
                _ => Operand::from_value(number as ValueId),
            });
        }
        self.entries.push(Entry::Node(start..self.operands.len()));
        Ok(())
    }

    /// The record's blob holds the lengths of all strings, and then their characters.
    fn read_strings(&mut self, record: &Block<'a>) -> Result<()> {
        let cut = || Cause::malformed("the metadata strings are cut");
        let [count, characters_offset] = record.fields()?;
        let (lengths, mut characters) = record.blob.split_at_checked(characters_offset as usize).ok_or_else(cut)?;
        let max_count = lengths.len() as u64 * 8 / u64::from(STRING_LENGTH_WIDTH);
        if count > max_count {
            return Err(cut());
        }
        limits::RECORD_OPERANDS.check(self.entries.len() as u64 + count)?;

        let mut lengths = BitReader::new(lengths);
        for _ in 0..count {
            let length = lengths.vbr(STRING_LENGTH_WIDTH) as usize;
            let text = characters.split_off(..length).ok_or_else(cut)?;
            self.entries.push(Entry::Text(String::from_utf8_lossy(text)));
        }
        Ok(())
    }
}
