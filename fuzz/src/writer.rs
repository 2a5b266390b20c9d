//! Writes a tree of records as LLVM's bitstream: <https://llvm.org/docs/BitCodeFormat.html>.

use crate::records::{File, Item, MAGIC, Record};
use airlift::bitstream::{
    DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, FIRST_ABBREVIATION, UNABBREVIATED_RECORD, width,
};

const BLOB_ENCODING: u64 = 5;
const WORD_SIZE: usize = size_of::<u32>();
/// The bits of an entry's id, within any block that is written here.
const INNER_ID_WIDTH: u32 = 4;

pub fn write(file: &File) -> Vec<u8> {
    let mut writer = Writer { bytes: MAGIC.to_vec(), pending: 0, pending_bits: 0 };
    let top_level = file.blocks.len() - 1;
    writer.items(file, top_level, width::TOP_LEVEL_ID);
    writer.align();
    writer.bytes
}

struct Writer {
    bytes: Vec<u8>,
    /// The bits that do not yet fill a word.
    pending: u64,
    pending_bits: u32,
}

impl Writer {
    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= u32::BITS {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            self.pending >>= u32::BITS;
            self.pending_bits -= u32::BITS;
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
        self.fixed(0, (u32::BITS - self.pending_bits) % u32::BITS);
    }

    fn items(&mut self, file: &File, block: usize, id_width: u32) {
        let mut abbreviations = FIRST_ABBREVIATION..1 << id_width;
        for item in &file.blocks[block].items {
            match item {
                &Item::Block(inner) => self.block(file, inner, id_width),
                Item::Record(record) if record.blob.is_empty() => self.plain_record(record, id_width),
                Item::Record(record) => {
                    if let Some(abbreviation) = abbreviations.next() {
                        self.blob_record(record, abbreviation, id_width);
                    }
                }
            }
        }
    }

    fn block(&mut self, file: &File, block: usize, outer_id_width: u32) {
        self.fixed(ENTER_BLOCK, outer_id_width);
        self.vbr(file.blocks[block].id, width::BLOCK_ID);
        self.vbr(INNER_ID_WIDTH.into(), width::ID_WIDTH);
        self.align();
        // Room for the block's length.
        self.fixed(0, u32::BITS);
        let start = self.bytes.len();
        self.items(file, block, INNER_ID_WIDTH);
        self.fixed(END_BLOCK, INNER_ID_WIDTH);
        self.align();
        let words = ((self.bytes.len() - start) / WORD_SIZE) as u32;
        self.bytes[start - WORD_SIZE..start].copy_from_slice(&words.to_le_bytes());
    }

    fn plain_record(&mut self, record: &Record, id_width: u32) {
        self.fixed(UNABBREVIATED_RECORD, id_width);
        self.vbr(record.code, width::OPERAND);
        self.vbr(record.operands.len() as u64, width::OPERAND);
        for &operand in &record.operands {
            self.vbr(operand, width::OPERAND);
        }
    }

    /// Defines an abbreviation of literals and a blob, and uses it once.
    fn blob_record(&mut self, record: &Record, abbreviation: u64, id_width: u32) {
        let literals = [&[record.code], record.operands.as_slice()].concat();
        self.fixed(DEFINE_ABBREVIATION, id_width);
        self.vbr(literals.len() as u64 + 1, width::ENCODING_COUNT);
        for literal in literals {
            self.fixed(true.into(), width::IS_LITERAL);
            self.vbr(literal, width::LITERAL);
        }
        self.fixed(false.into(), width::IS_LITERAL);
        self.fixed(BLOB_ENCODING, width::ENCODING_KIND);

        self.fixed(abbreviation, id_width);
        self.vbr(record.blob.len() as u64, width::OPERAND);
        self.align();
        self.bytes.extend(&record.blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(WORD_SIZE), 0);
    }
}
