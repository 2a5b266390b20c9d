//! What the layer holds for a device's pipelines, from their creation to their destruction.
//!
//! Most pipelines have no entry here, even those from Metal code: once made, they are the driver's alone.

use super::description::DeferredLibrary;
use super::render_pass::RenderPasses;
use crate::device::Device;
use crate::objects::sampler_set::ExtendedLayout;
use crate::translation::FixedState;
use crate::vulkan::{Allocator, HandleMap, Owned};
use ash::RawPtr;
use ash::vk;
use std::sync::Arc;

/// The objects that the layer made for a pipeline, and that must live as long as it does.
#[derive(Default)]
pub(super) struct PipelineResources {
    /// The libraries that were built for this link.
    pub libraries: Vec<Owned<vk::Pipeline>>,
    /// Those of the libraries, and last the pipeline's own.
    pub extended_layouts: Vec<Arc<ExtendedLayout>>,
    pub has_supplied_stages: bool,
}

impl PipelineResources {
    /// Whether the pipeline has samplers or stages that the application's create-info does not name.
    pub fn has_supplied_parts(&self) -> bool {
        self.has_supplied_stages || !self.extended_layouts.is_empty()
    }
}

#[derive(Default)]
pub struct Pipelines {
    resources: HandleMap<vk::Pipeline, PipelineResources>,
    /// By the handle of the placeholder that the application holds.
    pub(super) deferred_libraries: HandleMap<vk::Pipeline, DeferredLibrary>,
    /// For each library that is not deferred.
    pub(super) library_states: HandleMap<vk::Pipeline, FixedState>,
    pub render_passes: RenderPasses,
}

impl Pipelines {
    pub(super) fn attach_resources(&self, pipeline: vk::Pipeline, resources: PipelineResources) {
        if !resources.libraries.is_empty() || resources.has_supplied_parts() {
            self.resources.insert(pipeline, resources);
        }
    }

    pub(super) fn has_supplied_parts(&self, pipeline: vk::Pipeline) -> bool {
        self.resources.get(pipeline).is_some_and(|resources| resources.has_supplied_parts())
    }

    /// `None` unless the layer supplies samplers to the pipeline.
    pub fn extended_layout(&self, pipeline: vk::Pipeline) -> Option<Arc<ExtendedLayout>> {
        self.resources.get(pipeline)?.extended_layouts.last().cloned()
    }

    /// Does the work of `vkDestroyPipeline`.
    ///
    /// # Safety
    /// The arguments are those of the application's call.
    pub unsafe fn destroy(&self, device: &Device, pipeline: vk::Pipeline, allocator: Allocator) {
        // The entries go before the handle can be reused, and what they own goes after the pipeline.
        self.library_states.remove(pipeline);
        let mut resources = None;
        let mut library = None;
        if device.has_seen_air() {
            resources = self.resources.remove(pipeline);
            library = self.deferred_libraries.remove(pipeline);
        }
        // SAFETY: the application's call goes down unchanged.
        unsafe { (device.dispatch.destroy_pipeline)(device.handle(), pipeline, allocator.as_raw_ptr()) };
        drop(resources);
        drop(library);
    }
}
