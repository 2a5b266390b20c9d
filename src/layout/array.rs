//! The arrays of descriptors that argument buffers index.

use crate::Descriptor;
use crate::contract::{ARRAY_LENGTH, FIRST_ARRAY_BINDING};

/// An array of descriptors that the application binds. Where Metal keeps a resource's id in a buffer, the application
/// writes its index in this array, and 0 for nil.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ResourceArray {
    /// Textures with access `sample` or `read`, of every shape but `texture_buffer`.
    Textures,
    /// The same with access `write` or `read_write`.
    WritableTextures,
    /// `texture_buffer`s with access `read`.
    TextureBuffers,
    /// The same with access `write` or `read_write`.
    WritableTextureBuffers,
    /// Samplers.
    Samplers,
}

impl ResourceArray {
    /// Every array, in the order of their default bindings.
    pub const ALL: &[ResourceArray] =
        &[Self::Textures, Self::WritableTextures, Self::TextureBuffers, Self::WritableTextureBuffers, Self::Samplers];

    /// The name that JSON and the command use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Textures => "textures",
            Self::WritableTextures => "writable_textures",
            Self::TextureBuffers => "texture_buffers",
            Self::WritableTextureBuffers => "writable_texture_buffers",
            Self::Samplers => "samplers",
        }
    }

    /// Its binding under the contract.
    pub fn default_binding(self) -> u32 {
        FIRST_ARRAY_BINDING + self as u32
    }

    /// The id of the specialization constant that gives its length.
    pub fn length_constant(self) -> u32 {
        ARRAY_LENGTH + self as u32
    }

    /// The array for textures that have this type of descriptor.
    pub(crate) fn of_textures(descriptor: Descriptor) -> Self {
        match descriptor {
            Descriptor::StorageImage => Self::WritableTextures,
            Descriptor::UniformTexelBuffer => Self::TextureBuffers,
            Descriptor::StorageTexelBuffer => Self::WritableTextureBuffers,
            _ => Self::Textures,
        }
    }
}
