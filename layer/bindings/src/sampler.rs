//! A `constexpr` sampler as Vulkan describes it.
//!
//! Metal's sampler state goes in, is cut to what the device allows, and comes out as a `VkSamplerCreateInfo`. The form
//! in between can be hashed, so that equal samplers share one object.

use airlift::{AddressMode, BorderColor, CompareFunction, Filter, SamplerState};
use ash::vk;

/// Vulkan's way to stay on the base level and still tell minification from magnification.
const BASE_LEVEL_MAX_LOD: f32 = 0.25;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SamplerDescription {
    /// For u, v and w.
    address_modes: [vk::SamplerAddressMode; 3],
    mag_filter: vk::Filter,
    min_filter: vk::Filter,
    mipmap_mode: vk::SamplerMipmapMode,
    compare_op: Option<vk::CompareOp>,
    max_anisotropy: u32,
    /// As bits, since a float cannot be hashed.
    min_lod_bits: u32,
    max_lod_bits: u32,
    border_color: vk::BorderColor,
}

impl SamplerDescription {
    /// `anisotropy_limit` is 1 for a device without `samplerAnisotropy`.
    pub fn new(state: &SamplerState, anisotropy_limit: u32) -> Self {
        let lod = LodRange::of(state);
        Self {
            address_modes: state.address.map(address_mode),
            mag_filter: filter(state.mag_filter),
            min_filter: filter(state.min_filter),
            mipmap_mode: mipmap_mode(state.mip_filter),
            compare_op: state.compare.map(compare_op),
            max_anisotropy: state.max_anisotropy.min(anisotropy_limit).max(1),
            min_lod_bits: lod.min.to_bits(),
            max_lod_bits: lod.max.to_bits(),
            border_color: border_color(state),
        }
    }

    pub fn create_info(self) -> vk::SamplerCreateInfo<'static> {
        let [u, v, w] = self.address_modes;
        vk::SamplerCreateInfo::default()
            .mag_filter(self.mag_filter)
            .min_filter(self.min_filter)
            .mipmap_mode(self.mipmap_mode)
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .anisotropy_enable(self.max_anisotropy > 1)
            .max_anisotropy(self.max_anisotropy as f32)
            .compare_enable(self.compare_op.is_some())
            .compare_op(self.compare_op.unwrap_or_default())
            .min_lod(f32::from_bits(self.min_lod_bits))
            .max_lod(f32::from_bits(self.max_lod_bits))
            .border_color(self.border_color)
    }
}

/// A range that Vulkan accepts: in order, within its limits, and with no NaN.
struct LodRange {
    min: f32,
    max: f32,
}

impl LodRange {
    fn of(state: &SamplerState) -> Self {
        if state.mip_filter.is_none() {
            return Self { min: 0.0, max: BASE_LEVEL_MAX_LOD };
        }
        let min = if state.min_lod.is_nan() { 0.0 } else { state.min_lod.clamp(0.0, vk::LOD_CLAMP_NONE) };
        let max = state.max_lod.min(vk::LOD_CLAMP_NONE).max(min);
        Self { min, max }
    }
}

fn address_mode(mode: AddressMode) -> vk::SamplerAddressMode {
    match mode {
        AddressMode::ClampToBorder => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        AddressMode::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        AddressMode::Repeat => vk::SamplerAddressMode::REPEAT,
        AddressMode::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
    }
}

fn filter(filter: Filter) -> vk::Filter {
    match filter {
        Filter::Nearest => vk::Filter::NEAREST,
        Filter::Linear => vk::Filter::LINEAR,
    }
}

fn mipmap_mode(filter: Option<Filter>) -> vk::SamplerMipmapMode {
    match filter {
        Some(Filter::Linear) => vk::SamplerMipmapMode::LINEAR,
        Some(Filter::Nearest) | None => vk::SamplerMipmapMode::NEAREST,
    }
}

fn compare_op(function: CompareFunction) -> vk::CompareOp {
    match function {
        CompareFunction::Never => vk::CompareOp::NEVER,
        CompareFunction::Less => vk::CompareOp::LESS,
        CompareFunction::Equal => vk::CompareOp::EQUAL,
        CompareFunction::LessOrEqual => vk::CompareOp::LESS_OR_EQUAL,
        CompareFunction::Greater => vk::CompareOp::GREATER,
        CompareFunction::NotEqual => vk::CompareOp::NOT_EQUAL,
        CompareFunction::GreaterOrEqual => vk::CompareOp::GREATER_OR_EQUAL,
        CompareFunction::Always => vk::CompareOp::ALWAYS,
    }
}

fn border_color(state: &SamplerState) -> vk::BorderColor {
    match state.border {
        BorderColor::TransparentBlack if state.integer_border => vk::BorderColor::INT_TRANSPARENT_BLACK,
        BorderColor::TransparentBlack => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
        BorderColor::OpaqueBlack if state.integer_border => vk::BorderColor::INT_OPAQUE_BLACK,
        BorderColor::OpaqueBlack => vk::BorderColor::FLOAT_OPAQUE_BLACK,
        BorderColor::OpaqueWhite if state.integer_border => vk::BorderColor::INT_OPAQUE_WHITE,
        BorderColor::OpaqueWhite => vk::BorderColor::FLOAT_OPAQUE_WHITE,
    }
}
