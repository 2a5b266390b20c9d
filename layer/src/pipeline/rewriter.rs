//! Rewrites the members that all kinds of pipeline have: stages, and the layout.
//!
//! A stage with AIR goes in, and one with a SPIR-V module comes out. The [`Rewriter`] owns what the new create-info
//! names, so it must live until the call down has returned.

use super::table::PipelineResources;
use crate::device::Device;
use crate::failure::Failure;
use crate::objects::layout::PipelineLayout;
use crate::translation::{LinkedStage, Program, SubgroupRequirement};
use crate::vulkan::linking::LinkedFunctionsCreateInfo;
use crate::vulkan::{Owned, Valid};
use ash::vk::{self, PipelineShaderStageCreateFlags as StageFlags};
use bumpalo::Bump;
use smallvec::SmallVec;
use std::sync::Arc;

pub struct Rewriter<'a> {
    pub device: &'a Device,
    /// Holds the arrays and chains of the new create-info.
    pub arena: &'a Bump,
    /// Needed only until the pipeline exists.
    modules: SmallVec<[Arc<Owned<vk::ShaderModule>>; 2]>,
    /// Needed for as long as it exists.
    pub(super) resources: PipelineResources,
}

impl<'a> Rewriter<'a> {
    pub fn new(device: &'a Device, arena: &'a Bump) -> Self {
        Self { device, arena, modules: SmallVec::new(), resources: PipelineResources::default() }
    }

    /// `original` with SPIR-V in place of AIR. It has no specialization, since translation has applied the constants.
    pub fn rewrite_stage(
        &mut self,
        original: &Valid<vk::PipelineShaderStageCreateInfo>,
        linked: &LinkedStage,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'a>, Failure> {
        let module = linked.module(self.device)?;
        let mut chain = original.edit_chain(self.arena);
        chain.remove::<vk::ShaderModuleCreateInfo>().map_err(|structure| linked.air.refuse(structure))?;
        chain.remove::<LinkedFunctionsCreateInfo>().map_err(|structure| linked.air.refuse(structure))?;
        let subgroups = linked.require_subgroup_size(self.device, &mut chain)?;

        let stage = vk::PipelineShaderStageCreateInfo {
            p_next: chain.finish(),
            flags: with_subgroup_flags(original.flags, subgroups),
            stage: original.stage,
            module: module.handle(),
            p_name: linked.entry_point(self.arena),
            ..Default::default()
        };
        self.modules.push(module);
        Ok(stage)
    }

    /// A stage that the application has not given.
    pub fn supply_stage(&mut self, linked: &LinkedStage) -> Result<vk::PipelineShaderStageCreateInfo<'a>, Failure> {
        let module = linked.module(self.device)?;
        let stage = vk::PipelineShaderStageCreateInfo {
            stage: linked.air.stage,
            module: module.handle(),
            p_name: linked.entry_point(self.arena),
            ..Default::default()
        };
        self.modules.push(module);
        self.resources.has_supplied_stages = true;
        Ok(stage)
    }

    /// The application's layout, extended by the sampler set if `program` needs one.
    pub fn rewrite_layout(
        &mut self,
        original: Option<&PipelineLayout>,
        program: &Program,
    ) -> Result<vk::PipelineLayout, Failure> {
        let Some(original) = original else { return Ok(vk::PipelineLayout::null()) };
        let Some(extended) = program.extend_layout(self.device, &original.layout)? else {
            return Ok(original.handle());
        };
        let handle = extended.handle();
        self.resources.extended_layouts.push(extended);
        Ok(handle)
    }
}

fn with_subgroup_flags(flags: StageFlags, requirement: SubgroupRequirement) -> StageFlags {
    let others = flags & !(StageFlags::ALLOW_VARYING_SUBGROUP_SIZE | StageFlags::REQUIRE_FULL_SUBGROUPS);
    match requirement {
        SubgroupRequirement::None => flags,
        SubgroupRequirement::FixedSize => others,
        SubgroupRequirement::FullSubgroups => others | StageFlags::REQUIRE_FULL_SUBGROUPS,
    }
}
