//! The types of descriptor that a layout may have.

use super::ParseError;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// The Vulkan descriptor types that arguments have by default. [`DescriptorType`] has all that a layout may give them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Descriptor {
    StorageBuffer,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    Sampler,
    InputAttachment,
}

/// A Vulkan descriptor type. A dynamic buffer is the same to a shader as a plain one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DescriptorType {
    StorageBuffer,
    UniformBuffer,
    InlineUniformBlock,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    Sampler,
    CombinedImageSampler,
    InputAttachment,
    AccelerationStructure,
    /// It is taken to hold whatever its argument needs. No convention counts it.
    Mutable,
    /// A type that no Metal argument can have.
    Other,
}

impl DescriptorType {
    /// Every type.
    pub const ALL: &[DescriptorType] = &[
        Self::StorageBuffer,
        Self::UniformBuffer,
        Self::InlineUniformBlock,
        Self::SampledImage,
        Self::StorageImage,
        Self::UniformTexelBuffer,
        Self::StorageTexelBuffer,
        Self::Sampler,
        Self::CombinedImageSampler,
        Self::InputAttachment,
        Self::AccelerationStructure,
        Self::Mutable,
        Self::Other,
    ];

    /// The name that JSON and [`FromStr`] use, such as `uniform_buffer`.
    pub fn name(self) -> &'static str {
        match self {
            Self::StorageBuffer => "storage_buffer",
            Self::UniformBuffer => "uniform_buffer",
            Self::InlineUniformBlock => "inline_uniform_block",
            Self::SampledImage => "sampled_image",
            Self::StorageImage => "storage_image",
            Self::UniformTexelBuffer => "uniform_texel_buffer",
            Self::StorageTexelBuffer => "storage_texel_buffer",
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined_image_sampler",
            Self::InputAttachment => "input_attachment",
            Self::AccelerationStructure => "acceleration_structure",
            Self::Mutable => "mutable",
            Self::Other => "other",
        }
    }

    /// Whether it is memory that a shader can only read, and only as a uniform block.
    pub(crate) fn is_uniform_block(self) -> bool {
        matches!(self, Self::UniformBuffer | Self::InlineUniformBlock)
    }

    /// Whether a shader that was made for `wanted` can use this type unchanged.
    pub(crate) fn stands_in_for(self, wanted: Self) -> bool {
        match self {
            Self::Mutable => true,
            Self::CombinedImageSampler => matches!(wanted, Self::SampledImage | Self::Sampler),
            _ => self == wanted,
        }
    }

    /// The default type of an argument that needs this one. An acceleration structure counts as a buffer, as in Metal.
    pub(crate) fn to_default(self) -> Descriptor {
        match self {
            Self::SampledImage => Descriptor::SampledImage,
            Self::StorageImage => Descriptor::StorageImage,
            Self::UniformTexelBuffer => Descriptor::UniformTexelBuffer,
            Self::StorageTexelBuffer => Descriptor::StorageTexelBuffer,
            Self::Sampler => Descriptor::Sampler,
            Self::InputAttachment => Descriptor::InputAttachment,
            _ => Descriptor::StorageBuffer,
        }
    }
}

impl From<Descriptor> for DescriptorType {
    fn from(descriptor: Descriptor) -> Self {
        match descriptor {
            Descriptor::StorageBuffer => Self::StorageBuffer,
            Descriptor::SampledImage => Self::SampledImage,
            Descriptor::StorageImage => Self::StorageImage,
            Descriptor::UniformTexelBuffer => Self::UniformTexelBuffer,
            Descriptor::StorageTexelBuffer => Self::StorageTexelBuffer,
            Descriptor::Sampler => Self::Sampler,
            Descriptor::InputAttachment => Self::InputAttachment,
        }
    }
}

/// As Vulkan spells it, such as `UNIFORM_BUFFER`.
impl fmt::Display for DescriptorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().to_ascii_uppercase())
    }
}

/// Takes a name in either case, with `-` or `_`, and with or without `_dynamic`.
impl FromStr for DescriptorType {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let name = text.trim().to_ascii_lowercase().replace('-', "_");
        let name = name.replace("_buffer_dynamic", "_buffer");
        if let Some(&found) = Self::ALL.iter().find(|it| it.name() == name) {
            return Ok(found);
        }
        let names: Vec<&str> = Self::ALL.iter().map(|it| it.name()).collect();
        Err(ParseError { text: text.into(), what: "descriptor type", expected: format!("one of {}", names.join(", ")) })
    }
}
