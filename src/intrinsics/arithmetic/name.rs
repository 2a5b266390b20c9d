//! Splits an intrinsic's name into what the tables look up.
//!
//! A name ends in types, such as `v2i32`, and in signs, which stand either alone (`s.i32`) or in place of the `i`
//! (`s32`). The call has the types too, so only the signs are kept.

use crate::ir::Signedness;
use crate::math::float::Accuracy;

/// `air.fast_max.s.v2i32` has the stem `max`, and is fast and signed.
#[derive(Debug, PartialEq, Eq)]
pub struct Name<'a> {
    pub stem: &'a str,
    pub accuracy: Accuracy,
    /// The first sign in the name.
    pub signedness: Option<Signedness>,
}

impl<'a> Name<'a> {
    /// `None` outside the `air` and `llvm` namespaces.
    pub fn parse(name: &'a str) -> Option<Self> {
        let name = name.strip_prefix("air.").or_else(|| name.strip_prefix("llvm."))?;
        let mut parsed = match name.strip_prefix("fast_") {
            Some(stem) => Self { stem, accuracy: Accuracy::Fast, signedness: None },
            None => Self { stem: name, accuracy: Accuracy::Precise, signedness: None },
        };
        // A search by bytes, as this runs for every call.
        while let Some(dot) = parsed.stem.bytes().rposition(|byte| byte == b'.') {
            let Some(kind) = Kind::parse(&parsed.stem[dot + 1..]) else { break };
            if let Kind::Integer(Some(signedness)) = kind {
                parsed.signedness = Some(signedness);
            }
            parsed.stem = &parsed.stem[..dot];
        }
        Some(parsed)
    }
}

/// What a type such as `v4bf16`, or a bare letter such as `s`, says of its elements.
#[derive(Clone, Copy)]
pub enum Kind {
    Integer(Option<Signedness>),
    Float,
    Pointer,
}

impl Kind {
    /// `None` if `part` is neither a type nor a sign.
    pub fn parse(part: &str) -> Option<Self> {
        let element = part.strip_prefix('v').unwrap_or(part);
        match element.trim_matches(|c: char| c.is_ascii_digit()) {
            "i" => Some(Self::Integer(None)),
            "s" => Some(Self::Integer(Some(Signedness::Signed))),
            "u" => Some(Self::Integer(Some(Signedness::Unsigned))),
            "f" | "bf" => Some(Self::Float),
            "p" => Some(Self::Pointer),
            _ => None,
        }
    }
}
