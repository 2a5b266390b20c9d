//! A run of encoded instructions.

use rspirv::spirv::{Op, Word};

/// An instruction's first word has its length above its opcode.
const LENGTH_SHIFT: u32 = 16;

#[derive(Default)]
pub struct Section {
    words: Vec<Word>,
}

impl Section {
    pub fn with_capacity(words: usize) -> Self {
        Self { words: Vec::with_capacity(words) }
    }

    /// In words.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Appends one instruction.
    #[inline(always)]
    pub fn push(&mut self, op: Op, operands: &[Word]) {
        self.push_list(op, operands, []);
    }

    /// Appends one instruction, whose `operands` are followed by a `list` of any length.
    #[inline(always)]
    pub fn push_list<L>(&mut self, op: Op, operands: &[Word], list: L)
    where
        L: IntoIterator<Item = Word, IntoIter: ExactSizeIterator>,
    {
        let list = list.into_iter();
        let length = 1 + operands.len() + list.len();
        self.words.reserve(length);
        self.words.push((length as Word) << LENGTH_SHIFT | op as Word);
        self.words.extend_from_slice(operands);
        self.words.extend(list);
    }

    /// Appends words that are no instruction.
    pub fn push_words(&mut self, words: &[Word]) {
        self.words.extend_from_slice(words);
    }

    pub fn append(&mut self, other: &Section) {
        self.push_words(&other.words);
    }

    pub fn into_words(self) -> Vec<Word> {
        self.words
    }
}

/// `text` as a literal string: UTF-8, ended and padded with zeros.
pub fn string_words(text: &str) -> Vec<Word> {
    let mut bytes = text.as_bytes().to_vec();
    let padded_length = (bytes.len() + 1).next_multiple_of(size_of::<Word>());
    bytes.resize(padded_length, 0);
    let (words, _) = bytes.as_chunks();
    words.iter().map(|&word| Word::from_le_bytes(word)).collect()
}
