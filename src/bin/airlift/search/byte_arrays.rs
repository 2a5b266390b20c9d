//! Reads the bytes that a source file spells, as `xxd -i` and its like write them.
//!
//! Text goes in, and each integer that fits a byte comes out. Arrays are not told apart, since a library states its own
//! size. Comments are passed over, for some tools show each row's offset or characters there. So are strings and
//! characters, but for those from a library's magic to the end of that statement.

use super::carve::MAGIC;
use super::literal::{Literal, Progress};
use std::collections::VecDeque;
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
        while self.lexer.output.bytes.is_empty() {
            let text = self.text.fill_buf()?;
            if text.is_empty() {
                // The end of the text ends a number too.
                self.lexer.feed(b'\n');
                break;
            }
            for &character in text {
                self.lexer.feed(character);
            }
            let length = text.len();
            self.text.consume(length);
        }
        self.lexer.output.bytes.read(buffer)
    }
}

#[derive(Default)]
enum State {
    #[default]
    Code,
    AfterSlash,
    LineComment,
    BlockComment,
    AfterStar,
    Quoted(Literal),
}

#[derive(Default)]
struct Lexer {
    state: State,
    /// The name or the number that is being read, with its minus sign.
    word: String,
    output: Output,
}

impl Lexer {
    fn feed(&mut self, character: u8) {
        use State::*;
        self.state = match (&mut self.state, character) {
            // In UTF-16, which PowerShell's `>` writes, a NUL goes with each character.
            (_, 0) => return,
            (Quoted(literal), _) => match literal.feed(character, |byte| self.output.push_quoted(byte)) {
                Progress::Open => return,
                Progress::Closed => Code,
            },
            // It separates digits, as in `65'536`.
            (Code, b'\'') if self.word.starts_with(|first: char| first.is_ascii_digit()) => return,
            (AfterSlash, b'/') => LineComment,
            (AfterSlash, b'*') => BlockComment,
            (Code, b'/') => AfterSlash,
            (Code | AfterSlash, b'"' | b'\'') => Quoted(Literal::new(character)),
            (Code | AfterSlash, _) => Code,
            (LineComment, b'\n' | b'\r') | (AfterStar, b'/') => Code,
            (LineComment, _) => LineComment,
            (BlockComment | AfterStar, b'*') => AfterStar,
            (BlockComment | AfterStar, _) => BlockComment,
        };
        match (&self.state, character) {
            (Code, b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'-') => self.extend_word(character),
            (Code, b';') => {
                self.end_word();
                self.output.is_in_library = false;
            }
            _ => self.end_word(),
        }
    }

    fn extend_word(&mut self, character: u8) {
        if self.word.len() <= MAX_WORD_LENGTH {
            self.word.push(character.into());
        }
    }

    fn end_word(&mut self) {
        self.output.bytes.extend(parse_byte(&self.word));
        self.word.clear();
    }
}

#[derive(Default)]
struct Output {
    /// Those that the reader has not yet delivered.
    bytes: VecDeque<u8>,
    /// The last bytes in quotes. A magic may span several literals.
    last_quoted: [u8; MAGIC.len()],
    /// Whether this statement has had a magic in quotes.
    is_in_library: bool,
}

impl Output {
    fn push_quoted(&mut self, byte: u8) {
        if self.is_in_library {
            return self.bytes.push_back(byte);
        }
        self.last_quoted.rotate_left(1);
        self.last_quoted[MAGIC.len() - 1] = byte;
        if self.last_quoted == MAGIC {
            self.is_in_library = true;
            self.bytes.extend(MAGIC);
        }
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
            assert_spells(&text, &bytes, &mut random);
        }
    }

    #[test]
    fn strings_and_characters_are_read_from_a_magic_to_the_end_of_its_statement() {
        let named =
            [(b'\x07', 'a'), (b'\n', 'n'), (b'\r', 'r'), (b'"', '"'), (b'\'', '\''), (b'\\', '\\'), (b'?', '?')];
        let joints = ["", "", "\"\"", "\"\r\n  \"", "\", /* \"no\"; */ \"", "\\\n", "\\\r\n"];
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut bytes = MAGIC.to_vec();
            bytes.extend((0..200).map(|_| random.u8(..)));
            let mut text = "#include \"a.h\"\n#warning don't\nchar quote = '\"', a[1'000] = \"".to_owned();
            for &byte in &bytes {
                // A digit that followed the shorter escapes would be a part of them.
                let mut spellings =
                    vec![format!(r"\{byte:03o}"), format!(r#"\{byte:o}"""#), format!(r#"" '\x{byte:x}' ""#)];
                match named.iter().find(|(named, _)| *named == byte) {
                    Some((_, letter)) => spellings.push(format!(r"\{letter}")),
                    None if byte.is_ascii_graphic() => spellings.push(char::from(byte).into()),
                    None => {}
                }
                text += &random.choice(spellings).unwrap();
                text += random.choice(joints).unwrap();
            }
            assert_spells(&(text + "\"; char *name = \"other\";"), &bytes, &mut random);
        }
    }

    /// In UTF-8 and in UTF-16, and in pieces of any size.
    #[track_caller]
    fn assert_spells(text: &str, bytes: &[u8], random: &mut fastrand::Rng) {
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for encoded in [text.as_bytes(), &utf16] {
            let mut found = Vec::new();
            let in_pieces = io::BufReader::with_capacity(random.usize(1..50), encoded);
            ByteArrays::new(in_pieces).read_to_end(&mut found).unwrap();
            assert_eq!(found, bytes, "{text}");
        }
    }
}
