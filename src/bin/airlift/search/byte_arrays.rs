//! Reads the bytes that a source file spells as numbers, as `xxd -i` and its like write them.
//!
//! Text goes in, and each integer that fits a byte comes out. Arrays are not told apart, since a library states its own
//! size. Comments and strings are passed over, for some tools show each row's offset or characters there.

use std::io::{self, BufRead, Read};

const SOURCE_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "m", "mm"];
/// No longer word is a byte.
const MAX_WORD_LENGTH: usize = 12;

pub fn is_source_name(name: &str) -> bool {
    let Some((_, extension)) = name.rsplit_once('.') else { return false };
    SOURCE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

pub struct ByteArrays<R> {
    text: R,
    lexer: Lexer,
}

impl<R: BufRead> ByteArrays<R> {
    pub fn new(text: R) -> Self {
        Self { text, lexer: Lexer::default() }
    }
}

impl<R: BufRead> Read for ByteArrays<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        while count < buffer.len() {
            let text = self.text.fill_buf()?;
            let is_at_end = text.is_empty();
            // A character ends at most one number, and so does the end of the text.
            let taken = text.len().min(buffer.len() - count);
            let characters = if is_at_end { b"\n" } else { &text[..taken] };
            for byte in characters.iter().filter_map(|&character| self.lexer.feed(character)) {
                buffer[count] = byte;
                count += 1;
            }
            self.text.consume(taken);
            if is_at_end {
                break;
            }
        }
        Ok(count)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Code,
    AfterSlash,
    LineComment,
    BlockComment,
    AfterStar,
    String,
    AfterBackslash,
}

#[derive(Default)]
struct Lexer {
    state: State,
    /// The name or the number that is being read, with its minus sign.
    word: String,
}

impl Lexer {
    /// The byte that `character` completes.
    fn feed(&mut self, character: u8) -> Option<u8> {
        use State::*;
        self.state = match (self.state, character) {
            // In UTF-16, which PowerShell's `>` writes, a NUL goes with each character.
            (_, 0) => return None,
            (AfterSlash, b'/') => LineComment,
            (AfterSlash, b'*') => BlockComment,
            (Code, b'/') => AfterSlash,
            (Code | AfterSlash, b'"') => String,
            (Code | AfterSlash, _) => Code,
            (LineComment | String, b'\n' | b'\r') | (String, b'"') | (AfterStar, b'/') => Code,
            (LineComment, _) => LineComment,
            (BlockComment | AfterStar, b'*') => AfterStar,
            (BlockComment | AfterStar, _) => BlockComment,
            (String, b'\\') => AfterBackslash,
            (String | AfterBackslash, _) => String,
        };
        let is_in_word = character.is_ascii_alphanumeric() || matches!(character, b'_' | b'-');
        if self.state == Code && is_in_word {
            if self.word.len() <= MAX_WORD_LENGTH {
                self.word.push(character.into());
            }
            return None;
        }
        let byte = parse_byte(&self.word);
        self.word.clear();
        byte
    }
}

/// An integer literal of C that fits a signed or an unsigned `char`.
fn parse_byte(word: &str) -> Option<u8> {
    if word.len() > MAX_WORD_LENGTH || !word.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        return None;
    }
    let digits = word.trim_start_matches('-').trim_end_matches(['u', 'U']);
    let magnitude = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u8::from_str_radix(&digits["0x".len()..], 16),
        [b'0', ..] => u8::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    magnitude.ok().map(|magnitude| if word.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_byte_is_read_whatever_stands_between() {
        let separators = [",", ", ", ",\r\n\t", ", // 12 \"0x13 /*\n", ",/* 7, 8 // **/", ", (uint8_t)", "/**/,"];
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let bytes: Vec<u8> = (0..100).map(|_| random.u8(..)).collect();
            let mut text = r#"#include "a/*1\" 2.h"
                              const uint8_t shader_1[1000] = {"#
                .to_owned();
            for &byte in &bytes {
                let spellings = [
                    format!("{byte:#04x}"),
                    format!("0X{byte:X}u"),
                    format!("{byte}"),
                    format!("{}", byte as i8),
                    format!("0{byte:o}"),
                ];
                text += random.choice(separators).unwrap();
                text += &random.choice(spellings).unwrap();
            }
            let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            for text in [text.as_bytes(), &utf16] {
                let mut found = Vec::new();
                let in_pieces = io::BufReader::with_capacity(random.usize(1..50), text);
                ByteArrays::new(in_pieces).read_to_end(&mut found).unwrap();
                assert_eq!(found, bytes, "seed {seed}");
            }
        }
    }
}
