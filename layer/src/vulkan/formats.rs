//! Which vertex formats give a shader integers.

use ash::vk::Format;

/// The `SINT` and the `UINT` format of each layout that a vertex attribute may have.
const INTEGER_FORMATS: [(Format, Format); 17] = [
    (Format::R8_SINT, Format::R8_UINT),
    (Format::R8G8_SINT, Format::R8G8_UINT),
    (Format::R8G8B8_SINT, Format::R8G8B8_UINT),
    (Format::B8G8R8_SINT, Format::B8G8R8_UINT),
    (Format::R8G8B8A8_SINT, Format::R8G8B8A8_UINT),
    (Format::B8G8R8A8_SINT, Format::B8G8R8A8_UINT),
    (Format::A8B8G8R8_SINT_PACK32, Format::A8B8G8R8_UINT_PACK32),
    (Format::A2R10G10B10_SINT_PACK32, Format::A2R10G10B10_UINT_PACK32),
    (Format::A2B10G10R10_SINT_PACK32, Format::A2B10G10R10_UINT_PACK32),
    (Format::R16_SINT, Format::R16_UINT),
    (Format::R16G16_SINT, Format::R16G16_UINT),
    (Format::R16G16B16_SINT, Format::R16G16B16_UINT),
    (Format::R16G16B16A16_SINT, Format::R16G16B16A16_UINT),
    (Format::R32_SINT, Format::R32_UINT),
    (Format::R32G32_SINT, Format::R32G32_UINT),
    (Format::R32G32B32_SINT, Format::R32G32B32_UINT),
    (Format::R32G32B32A32_SINT, Format::R32G32B32A32_UINT),
];

#[derive(Clone, Copy)]
pub enum IntegerFormat {
    Signed,
    Unsigned,
}

impl IntegerFormat {
    /// `None` for a format that gives floats.
    pub fn of(format: Format) -> Option<Self> {
        let &(signed, _) =
            INTEGER_FORMATS.iter().find(|&&(signed, unsigned)| format == signed || format == unsigned)?;
        Some(if format == signed { Self::Signed } else { Self::Unsigned })
    }
}
