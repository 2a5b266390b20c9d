//! Which formats hold integers, and how wide those are.

use ash::vk::Format;

/// The `SINT` and the `UINT` format of each layout that an attribute or an attachment may have, and its
/// [`IntegerFormat::bits`].
const INTEGER_FORMATS: [(Format, Format, u8); 17] = [
    (Format::R8_SINT, Format::R8_UINT, 8),
    (Format::R8G8_SINT, Format::R8G8_UINT, 8),
    (Format::R8G8B8_SINT, Format::R8G8B8_UINT, 8),
    (Format::B8G8R8_SINT, Format::B8G8R8_UINT, 8),
    (Format::R8G8B8A8_SINT, Format::R8G8B8A8_UINT, 8),
    (Format::B8G8R8A8_SINT, Format::B8G8R8A8_UINT, 8),
    (Format::A8B8G8R8_SINT_PACK32, Format::A8B8G8R8_UINT_PACK32, 8),
    (Format::A2R10G10B10_SINT_PACK32, Format::A2R10G10B10_UINT_PACK32, 10),
    (Format::A2B10G10R10_SINT_PACK32, Format::A2B10G10R10_UINT_PACK32, 10),
    (Format::R16_SINT, Format::R16_UINT, 16),
    (Format::R16G16_SINT, Format::R16G16_UINT, 16),
    (Format::R16G16B16_SINT, Format::R16G16B16_UINT, 16),
    (Format::R16G16B16A16_SINT, Format::R16G16B16A16_UINT, 16),
    (Format::R32_SINT, Format::R32_UINT, 32),
    (Format::R32G32_SINT, Format::R32G32_UINT, 32),
    (Format::R32G32B32_SINT, Format::R32G32B32_UINT, 32),
    (Format::R32G32B32A32_SINT, Format::R32G32B32A32_UINT, 32),
];

#[derive(Clone, Copy)]
pub struct IntegerFormat {
    pub is_signed: bool,
    /// In its red component.
    pub bits: u8,
}

impl IntegerFormat {
    /// `None` for a format that gives floats.
    pub fn of(format: Format) -> Option<Self> {
        let &(signed, _, bits) =
            INTEGER_FORMATS.iter().find(|&&(signed, unsigned, _)| format == signed || format == unsigned)?;
        Some(Self { is_signed: format == signed, bits })
    }
}
