//! Finds out whether a stage's code is AIR, and where it is.
//!
//! Every stage of every pipeline is asked this, so the answer for SPIR-V takes no allocation, and no lookup on a
//! device that has seen no AIR.

use crate::context::Context;
use crate::objects::identifier;
use crate::objects::module::{Module, is_metal_code, warn_of_unknown_code};
use crate::vulkan::Valid;
use ash::vk::{self, Handle, TaggedStructure};
use std::sync::Arc;

/// The ways in which Vulkan lets a stage name its code.
pub enum AirSource<'a> {
    Module(Arc<Module>),
    /// Code that came with the stage.
    Inline(&'a [u8]),
    /// A module identifier, and so no code at all.
    Identifier,
}

/// Warns if the code that comes with `stage` is neither SPIR-V nor Metal's. A module's code has had its warning.
pub fn warn_of_unknown_inline_code(context: &Context, stage: &Valid<vk::PipelineShaderStageCreateInfo>) {
    if stage.module.is_null()
        && let Some(inline) = stage.find::<vk::ShaderModuleCreateInfo>()
    {
        warn_of_unknown_code(&context.device, inline.code());
    }
}

impl<'a> AirSource<'a> {
    /// `None` for SPIR-V.
    pub fn of_stage(context: &Context, stage: &'a Valid<vk::PipelineShaderStageCreateInfo>) -> Option<Self> {
        Self::find(context, stage.module, stage)
    }

    /// Looks in `module` or, if that is null, in the chain of `info`. `None` for SPIR-V.
    pub fn find(context: &Context, module: vk::ShaderModule, info: &'a Valid<impl TaggedStructure>) -> Option<Self> {
        if !module.is_null() {
            if !context.device.has_seen_air() {
                return None;
            }
            return context.modules.get(module).map(Self::Module);
        }
        if let Some(inline) = info.find::<vk::ShaderModuleCreateInfo>() {
            return Self::inline(inline.code());
        }
        let named = info.find::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>()?;
        if identifier::is_of_metal_code(named.identifier()) { Some(Self::Identifier) } else { None }
    }

    /// `None` for SPIR-V.
    pub fn inline(code: &'a [u8]) -> Option<Self> {
        if is_metal_code(code) { Some(Self::Inline(code)) } else { None }
    }
}
