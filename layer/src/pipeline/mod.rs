//! Pipelines.

mod batch;
pub mod binary;
pub mod compute;
pub mod graphics;
pub mod pins;
pub mod recipe;
pub mod refused;
mod view;

use crate::chain::Editor;
use crate::device::Device;
use crate::driver::Allocator;
use crate::failure::Failure;
use crate::layout::PipelineLayout;
use crate::owned::Owned;
use crate::program::{Program, Translated};
use crate::samplers::Supply;
use ash::vk::{self, PipelineShaderStageCreateFlags as StageFlags};
use bumpalo::Bump;
use smallvec::SmallVec;
use std::sync::Arc;

/// What the layer keeps for as long as a pipeline lives. Most pipelines need nothing kept.
#[derive(Default)]
pub struct Pipeline {
    /// The libraries that were built for this link.
    libraries: Vec<Owned<vk::Pipeline>>,
    /// The extended layouts of those libraries, and last the pipeline's own.
    supplies: Vec<Arc<Supply>>,
}

impl Pipeline {
    pub fn supply(&self) -> Option<&Arc<Supply>> {
        self.supplies.last()
    }
}

/// Holds what a rewritten create-info points to, until the call down has returned.
pub struct Rewrite<'a> {
    device: &'a Device,
    arena: &'a Bump,
    modules: SmallVec<[Arc<Owned<vk::ShaderModule>>; 2]>,
    kept: Pipeline,
}

impl<'a> Rewrite<'a> {
    fn new(device: &'a Device, arena: &'a Bump) -> Self {
        Self { device, arena, modules: SmallVec::new(), kept: Pipeline::default() }
    }

    /// `stage` with SPIR-V in place of AIR.
    unsafe fn stage(
        &mut self,
        stage: &vk::PipelineShaderStageCreateInfo,
        translated: &Translated,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'a>, Failure> {
        let refuse = |node| translated.request.refuse(node);
        let module = translated.module(self.device)?;
        // SAFETY: the callers pass a valid stage.
        let mut chain = unsafe { Editor::new(self.arena, stage.p_next) };
        chain.remove::<vk::ShaderModuleCreateInfo>().map_err(refuse)?;
        let mut flags = stage.flags;
        if let Some(full) = translated.pin_subgroups(self.device, &mut chain).map_err(refuse)? {
            flags &= !(StageFlags::ALLOW_VARYING_SUBGROUP_SIZE | StageFlags::REQUIRE_FULL_SUBGROUPS);
            flags |= if full { StageFlags::REQUIRE_FULL_SUBGROUPS } else { StageFlags::empty() };
        }
        let (p_next, p_name) = (chain.finish(), translated.entry_point(self.arena));
        let stage =
            vk::PipelineShaderStageCreateInfo::default().flags(flags).stage(stage.stage).module(module.handle());
        self.modules.push(module);
        Ok(vk::PipelineShaderStageCreateInfo { p_next, p_name, ..stage })
    }

    /// The application's layout, with the sampler set after its own if `program` needs one.
    fn layout(&mut self, layout: Option<&PipelineLayout>, program: &Program) -> Result<vk::PipelineLayout, Failure> {
        let Some(layout) = layout else { return Ok(vk::PipelineLayout::null()) };
        let Some(placement) = &program.placement else { return Ok(layout.object.handle()) };
        let supply = Supply::new(self.device, &layout.layout, placement)?;
        let handle = supply.layout.handle();
        self.kept.supplies.push(supply);
        Ok(handle)
    }

    fn finish(self, pipeline: vk::Pipeline) -> vk::Pipeline {
        if !(self.kept.libraries.is_empty() && self.kept.supplies.is_empty()) {
            self.device.objects.pipelines.insert(pipeline, self.kept);
        }
        pipeline
    }
}

pub unsafe extern "system" fn destroy_pipeline(device: vk::Device, pipeline: vk::Pipeline, allocator: Allocator) {
    // SAFETY: valid usage. The records go before the handle can be reused, and what they own goes after.
    unsafe {
        Device::call_void(device, |state| {
            let _records =
                state.air().map(|objects| (objects.pipelines.remove(pipeline), objects.libraries.remove(pipeline)));
            (state.driver.destroy_pipeline)(device, pipeline, allocator);
        });
    }
}
