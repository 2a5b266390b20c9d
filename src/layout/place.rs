//! A place in a pipeline layout, and its encoding as a specialization constant.

use super::ParseError;
use crate::contract::PUSH_CONSTANT_SET;
use std::fmt;
use std::str::FromStr;

const SET_SHIFT: u32 = 24;
const ELEMENT_SHIFT: u32 = 16;
const MAX_ELEMENT: u32 = u8::MAX as u32;
const MAX_BINDING: u32 = u16::MAX as u32;

/// Where an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Place {
    /// In a descriptor.
    Descriptor {
        /// The descriptor set.
        set: u32,
        /// The binding in that set.
        binding: u32,
        /// The element of that binding's array.
        element: u32,
    },
    /// In the push constants.
    PushConstants {
        /// Where the argument starts, in bytes.
        offset: u32,
    },
}

impl Place {
    /// The first element of a binding.
    pub fn descriptor(set: u32, binding: u32) -> Self {
        Self::Descriptor { set, binding, element: 0 }
    }

    /// Reads the value of a place constant: `set << 24 | element << 16 | binding`.
    pub fn from_constant(value: u32) -> Self {
        let set = value >> SET_SHIFT;
        let element = value >> ELEMENT_SHIFT & MAX_ELEMENT;
        let binding = value & MAX_BINDING;
        if set == PUSH_CONSTANT_SET {
            return Self::PushConstants { offset: binding };
        }
        Self::Descriptor { set, binding, element }
    }

    /// The value of a place constant. `None` for a set past 254, an element past 255, or a binding or an offset past
    /// 65,535.
    pub fn to_constant(self) -> Option<u32> {
        match self {
            Self::Descriptor { set, binding, element } => {
                let fits = set < PUSH_CONSTANT_SET && element <= MAX_ELEMENT && binding <= MAX_BINDING;
                fits.then_some(set << SET_SHIFT | element << ELEMENT_SHIFT | binding)
            }
            Self::PushConstants { offset } => {
                (offset <= MAX_BINDING).then_some(PUSH_CONSTANT_SET << SET_SHIFT | offset)
            }
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let parts: Vec<&str> = text.split('.').map(str::trim).collect();
        Some(match parts[..] {
            ["push"] => Self::PushConstants { offset: 0 },
            ["push", offset] => Self::PushConstants { offset: offset.parse().ok()? },
            [set, binding] => Self::descriptor(set.parse().ok()?, binding.parse().ok()?),
            [set, binding, element] => Self::Descriptor {
                set: set.parse().ok()?,
                binding: binding.parse().ok()?,
                element: element.parse().ok()?,
            },
            _ => return None,
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Descriptor { set, binding, element: 0 } => write!(f, "set {set}, binding {binding}"),
            Self::Descriptor { set, binding, element } => write!(f, "set {set}, binding {binding}, element {element}"),
            Self::PushConstants { offset } => write!(f, "offset {offset} of the push constants"),
        }
    }
}

/// Takes `SET.BINDING`, `SET.BINDING.ELEMENT`, `push` or `push.OFFSET`, if a place constant can hold it.
impl FromStr for Place {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text).filter(|place| place.to_constant().is_some()).ok_or_else(|| {
            let expected = "SET.BINDING, SET.BINDING.ELEMENT or push.OFFSET, \
                            with a set below 255, an element below 256, and a binding or offset below 65536";
            ParseError { text: text.into(), what: "place", expected: expected.into() }
        })
    }
}
