//! Decodes one string or character literal of C, a character at a time.

const MAX_OCTAL_DIGITS: u8 = 3;

/// A literal whose opening quote has been read.
pub struct Literal {
    quote: u8,
    escape: Escape,
}

/// How far an escape sequence has been read.
#[derive(Clone, Copy)]
enum Escape {
    None,
    Backslash,
    /// A backslash and a carriage return, which join two lines. A line feed may follow.
    Continuation,
    Octal {
        value: u8,
        digits: u8,
    },
    /// It takes every digit that follows.
    Hexadecimal {
        value: u8,
    },
}

pub enum Progress {
    Open,
    Closed,
}

impl Literal {
    pub fn new(quote: u8) -> Self {
        Self { quote, escape: Escape::None }
    }

    /// Calls `emit` with each byte that `character` completes.
    pub fn feed(&mut self, character: u8, mut emit: impl FnMut(u8)) -> Progress {
        let digit = |radix| char::from(character).to_digit(radix).map(|digit| digit as u8);
        match (self.escape, digit(8), digit(16)) {
            (Escape::Backslash, Some(digit), _) => self.escape = Escape::Octal { value: digit, digits: 1 },
            (Escape::Backslash, None, _) => self.escape = after_backslash(character, emit),
            (Escape::Continuation, ..) if character == b'\n' => self.escape = Escape::None,
            (Escape::Octal { value, digits }, Some(digit), _) if digits < MAX_OCTAL_DIGITS => {
                self.escape = Escape::Octal { value: value.wrapping_mul(8) + digit, digits: digits + 1 };
            }
            (Escape::Hexadecimal { value }, _, Some(digit)) => {
                self.escape = Escape::Hexadecimal { value: value.wrapping_mul(16) + digit };
            }
            (Escape::Octal { value, .. } | Escape::Hexadecimal { value }, ..) => {
                emit(value);
                return self.feed_unescaped(character, emit);
            }
            (Escape::None | Escape::Continuation, ..) => return self.feed_unescaped(character, emit),
        }
        Progress::Open
    }

    fn feed_unescaped(&mut self, character: u8, mut emit: impl FnMut(u8)) -> Progress {
        self.escape = Escape::None;
        match character {
            b'\\' => self.escape = Escape::Backslash,
            // So a lone quote, as in `#error don't`, hides no more than its line.
            b'\n' | b'\r' => return Progress::Closed,
            _ if character == self.quote => return Progress::Closed,
            _ => emit(character),
        }
        Progress::Open
    }
}

/// `character` is no octal digit.
fn after_backslash(character: u8, mut emit: impl FnMut(u8)) -> Escape {
    match character {
        b'x' => return Escape::Hexadecimal { value: 0 },
        b'\r' => return Escape::Continuation,
        b'\n' => {}
        b'a' => emit(b'\x07'),
        b'b' => emit(b'\x08'),
        b'e' => emit(b'\x1B'),
        b'f' => emit(b'\x0C'),
        b'n' => emit(b'\n'),
        b'r' => emit(b'\r'),
        b't' => emit(b'\t'),
        b'v' => emit(b'\x0B'),
        _ => emit(character),
    }
    Escape::None
}
