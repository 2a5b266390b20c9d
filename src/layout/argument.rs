//! The things that need a place in a layout, and their default bindings.

use super::{ImplicitBuffer, ParseError, Place, ResourceArray};
use crate::Stage;
use crate::contract::{
    ADDRESS_TABLE_BINDING, BUFFER_COUNT, COLOR_COUNT, CONSTEXPR_SAMPLER_COUNT, FIRST_CONSTEXPR_SAMPLER_BINDING,
    FIRST_INPUT_ATTACHMENT_BINDING, FIRST_SAMPLER_BINDING, FIRST_TEXTURE_BINDING, GRID_BINDING, PLACE, SAMPLER_COUNT,
    TEXTURE_COUNT,
};
use serde::{Serialize, Serializer};
use std::fmt;
use std::str::FromStr;

/// Something that a function needs from the application. An array of textures or samplers goes by its first element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Argument {
    /// `[[buffer(n)]]`
    Buffer(u32),
    /// The addresses of the buffers that are passed by address.
    AddressTable,
    /// `[[texture(n)]]`
    Texture(u32),
    /// `[[sampler(n)]]`
    Sampler(u32),
    /// The nth `constexpr sampler` that the function uses.
    ConstexprSampler(u32),
    /// `[[color(n)]]` as a fragment function's input.
    Color(u32),
    /// The grid of `dispatchThreads`.
    Grid,
    /// An array of descriptors that argument buffers index.
    Array(ResourceArray),
    /// A buffer that Metal binds outside the argument table.
    Implicit(ImplicitBuffer),
}

impl Argument {
    /// Its binding under the contract. The grid has none, and goes by [`GRID_BINDING`].
    pub fn default_binding(self) -> u32 {
        match self {
            Self::Buffer(index) => index,
            Self::AddressTable => ADDRESS_TABLE_BINDING,
            Self::Texture(index) => FIRST_TEXTURE_BINDING.saturating_add(index),
            Self::Sampler(index) => FIRST_SAMPLER_BINDING.saturating_add(index),
            Self::ConstexprSampler(index) => FIRST_CONSTEXPR_SAMPLER_BINDING.saturating_add(index),
            Self::Color(index) => FIRST_INPUT_ATTACHMENT_BINDING.saturating_add(index),
            Self::Grid => GRID_BINDING,
            Self::Array(array) => array.default_binding(),
            Self::Implicit(buffer) => buffer.default_binding(),
        }
    }

    /// The id of the specialization constant that gives it a place.
    pub fn place_constant(self) -> u32 {
        PLACE.saturating_add(self.default_binding())
    }

    /// Its place under the contract, in a function of `stage`.
    pub fn default_place(self, stage: Stage) -> Place {
        match self {
            Self::Grid => Place::PushConstants { offset: 0 },
            _ => Place::descriptor(stage.descriptor_set(), self.default_binding()),
        }
    }

    /// Whether Metal has an argument of this index.
    fn exists(self) -> bool {
        match self {
            Self::Buffer(index) => index < BUFFER_COUNT,
            Self::Texture(index) => index < TEXTURE_COUNT,
            Self::Sampler(index) => index < SAMPLER_COUNT,
            Self::ConstexprSampler(index) => index < CONSTEXPR_SAMPLER_COUNT,
            Self::Color(index) => index < COLOR_COUNT,
            Self::AddressTable | Self::Grid | Self::Array(_) | Self::Implicit(_) => true,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches("[[").trim_end_matches("]]");
        let text = text.to_ascii_lowercase().replace('-', "_");
        if let Some(&array) = ResourceArray::ALL.iter().find(|array| array.name() == text) {
            return Some(Self::Array(array));
        }
        if let Some(&buffer) = ImplicitBuffer::ALL.iter().find(|buffer| buffer.name() == text) {
            return Some(Self::Implicit(buffer));
        }
        let digits = text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len());
        let (class, index) = text.split_at(digits);
        let index = || index.trim_end_matches([' ', ')']).parse().ok();
        Some(match class.trim_end_matches([' ', '(']) {
            "buffer" => Self::Buffer(index()?),
            "texture" => Self::Texture(index()?),
            "sampler" => Self::Sampler(index()?),
            "constexpr_sampler" => Self::ConstexprSampler(index()?),
            "color" => Self::Color(index()?),
            "address_table" if digits == text.len() => Self::AddressTable,
            "grid" if digits == text.len() => Self::Grid,
            _ => return None,
        })
    }
}

/// As Metal's attributes spell it, such as `buffer(0)`.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Buffer(index) => write!(f, "buffer({index})"),
            Self::AddressTable => f.write_str("address_table"),
            Self::Texture(index) => write!(f, "texture({index})"),
            Self::Sampler(index) => write!(f, "sampler({index})"),
            Self::ConstexprSampler(index) => write!(f, "constexpr_sampler({index})"),
            Self::Color(index) => write!(f, "color({index})"),
            Self::Grid => f.write_str("grid"),
            Self::Array(array) => f.write_str(array.name()),
            Self::Implicit(buffer) => f.write_str(buffer.name()),
        }
    }
}

/// Takes `buffer(0)`, `[[buffer(0)]]`, or `buffer0`, which a shell leaves alone.
impl FromStr for Argument {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text).filter(|argument| argument.exists()).ok_or_else(|| {
            let expected = "buffer0 to buffer30, texture0 to texture127, sampler0 to sampler15, \
                            constexpr_sampler0 to constexpr_sampler15, color0 to color7, address_table, grid, \
                            or a name that reflection gives, such as textures or tessellation_factors";
            ParseError { text: text.into(), what: "argument", expected: expected.into() }
        })
    }
}

impl Serialize for Argument {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
