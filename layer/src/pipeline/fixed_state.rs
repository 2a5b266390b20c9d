//! Reads what translation depends on from a graphics pipeline's fixed-function state.
//!
//! That state may lie in any of a pipeline's libraries, also in one that has no Metal code and was built before any
//! was seen. So it is read from each library as that is created. A deferred one keeps its own.

use super::batch::Batch;
use super::create_info::is_library;
use super::graphics_info::GraphicsInfo;
use super::table::Pipelines;
use crate::translation::{FixedState, SampleCount};
use crate::vulkan::ffi;
use crate::vulkan::formats::IntegerFormat;
use ash::prelude::VkResult;
use ash::vk::{
    self, DynamicState, GraphicsPipelineCreateInfo as CreateInfo, GraphicsPipelineLibraryFlagsEXT as Parts, Handle,
};

/// Has `create` make the pipelines of `batch`, and remembers the state of the libraries that the driver has built.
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
        if !handle.is_null() && is_library(info) && table.deferred_libraries.get(handle).is_none() {
            table.library_states.insert(handle, read(table, GraphicsInfo::new(info)));
        }
    }
    outcome
}

/// The state of `info` and of the built libraries that it links.
pub fn read(table: &Pipelines, info: GraphicsInfo) -> FixedState {
    let mut state = read_own(info.with_subpass(&table.render_passes));
    for library in info.libraries.iter().filter_map(|&library| table.library_states.get(library)) {
        state = state.merge(*library);
    }
    state
}

fn read_own(info: GraphicsInfo) -> FixedState {
    let create_info = info.without_ignored();
    let mut state = FixedState { color_bits: info.color_bits(), view_mask: info.view_mask(), ..FixedState::default() };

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
        state.has_vertex_input = true;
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
    match IntegerFormat::of(attribute.format) {
        Some(format) if format.is_signed => state.signed_attributes |= bit,
        Some(_) => state.unsigned_attributes |= bit,
        None => {}
    }
}
