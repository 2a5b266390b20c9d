//! Reads what translation depends on from a graphics pipeline's fixed-function state.
//!
//! That state may lie in any of a pipeline's libraries, also in one that has no Metal code and was built before any
//! was seen. So it is read from each library as that is created.

use super::batch::Batch;
use super::create_info::is_library;
use super::graphics_info::GraphicsInfo;
use super::table::Pipelines;
use crate::translation::{FixedState, SampleCount};
use crate::vulkan::ffi;
use ash::prelude::VkResult;
use ash::vk::{
    self, DynamicState, Format, GraphicsPipelineCreateInfo as CreateInfo, GraphicsPipelineLibraryFlagsEXT as Parts,
    Handle,
};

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

/// Has `create` make the pipelines of `batch`, and remembers the state of those that are libraries.
pub fn remember_libraries(
    table: &Pipelines,
    batch: Batch<CreateInfo>,
    create: impl FnOnce(Batch<CreateInfo>) -> VkResult<()>,
) -> VkResult<()> {
    if !batch.infos.iter().any(is_library) {
        return create(batch);
    }
    let Batch { arguments, infos, pipelines } = batch;
    ffi::fill_with_null(pipelines);
    let outcome = create(Batch { arguments, infos, pipelines: &mut *pipelines });
    for (info, handle) in infos.iter().zip(pipelines) {
        // SAFETY: it was null, and only handles have been written since.
        let handle = unsafe { handle.assume_init() };
        if !handle.is_null() && is_library(info) {
            table.library_states.insert(handle, read(table, GraphicsInfo::new(info)));
        }
    }
    outcome
}

/// The state of `info` and of the libraries that it links.
pub fn read(table: &Pipelines, info: GraphicsInfo) -> FixedState {
    let mut state = read_own(info);
    for library in info.libraries.iter().filter_map(|&library| table.library_states.get(library)) {
        state = state.merge(*library);
    }
    state
}

fn read_own(info: GraphicsInfo) -> FixedState {
    let create_info = info.without_ignored();
    let mut state = FixedState::default();

    let has_samples = info.parts.intersects(Parts::FRAGMENT_SHADER | Parts::FRAGMENT_OUTPUT_INTERFACE);
    if has_samples && info.is_dynamic(DynamicState::RASTERIZATION_SAMPLES_EXT) {
        state.samples = SampleCount::Dynamic;
    } else {
        // SAFETY: the pointer is null if Vulkan ignores it.
        let multisample = unsafe { create_info.p_multisample_state.as_ref() };
        if let Some(multisample) = multisample {
            state.samples = SampleCount::Fixed(multisample.rasterization_samples.as_raw());
        }
    }

    // SAFETY: the pointer is null if Vulkan ignores it.
    if let Some(input) = unsafe { create_info.p_vertex_input_state.as_ref() } {
        // SAFETY: the state counts, so it has as many attributes as it says.
        let attributes =
            unsafe { ffi::array(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count) };
        for attribute in attributes {
            note_attribute(&mut state, attribute);
        }
    }
    state
}

fn note_attribute(state: &mut FixedState, attribute: &vk::VertexInputAttributeDescription) {
    let bit = 1u32.unbounded_shl(attribute.location);
    for (signed, unsigned) in INTEGER_FORMATS {
        if attribute.format == signed {
            state.signed_attributes |= bit;
        } else if attribute.format == unsigned {
            state.unsigned_attributes |= bit;
        }
    }
}
