//! One Metal function as the application asks for it: which function, for which stage, with which constants.
//!
//! A stage's create-info goes in. What comes out owns all that it needs, so it may outlive the call and the module.

use super::source::AirSource;
use crate::context::Context;
use crate::failure::{self, Failure};
use crate::objects::module::{ContentHash, Module};
use crate::vulkan::Valid;
use airlift::{Cause, Constants, Error, Stage};
use ash::vk::{self, ShaderStageFlags as Stages};
use smallvec::SmallVec;
use std::ffi::CStr;
use std::sync::Arc;

/// The members that the create-infos of a pipeline's stage and of a shader object share.
pub struct StageInfo<'a> {
    pub stage: Stages,
    /// Null if the code came another way.
    pub module: vk::ShaderModule,
    pub name: &'a CStr,
    pub specialization: Option<&'a Valid<vk::SpecializationInfo<'a>>>,
}

/// A function that is known to exist and to be of the right stage.
#[derive(Clone)]
pub struct AirStage {
    pub module: Arc<Module>,
    /// For messages. Null once the module may have been destroyed.
    pub module_handle: vk::ShaderModule,
    pub name: String,
    pub hash: ContentHash,
    pub stage: Stages,
    pub constants: Constants,
}

impl AirStage {
    /// `None` for SPIR-V.
    pub fn of_pipeline_stage(
        context: &Context,
        stage: &Valid<vk::PipelineShaderStageCreateInfo>,
    ) -> Result<Option<Self>, Failure> {
        let Some(source) = AirSource::of_stage(context, stage) else { return Ok(None) };
        let info = StageInfo {
            stage: stage.stage,
            module: stage.module,
            name: stage.name(),
            specialization: stage.specialization_info(),
        };
        Self::new(context, source, info).map(Some)
    }

    pub fn new(context: &Context, source: AirSource, info: StageInfo) -> Result<Self, Failure> {
        let name = info.name.to_string_lossy().into_owned();
        let module = match source {
            AirSource::Module(module) => module,
            AirSource::Inline(code) => {
                context.device.mark_air_seen();
                Arc::new(Module::copy_function(code, &name)?)
            }
            // Only the code can be translated, so the application has to come back with it.
            AirSource::Identifier => return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into()),
        };
        let refuse = |error: Error| Failure::in_function(&name, info.module, error);
        let metal_stage = metal_stage(info.stage).map_err(refuse)?;
        let hash = module.content_hash(&name, metal_stage).map_err(refuse)?;
        let constants = match info.specialization {
            Some(specialization) => read_constants(specialization).map_err(refuse)?,
            None => Constants::default(),
        };
        Ok(Self { module, module_handle: info.module, name, hash, stage: info.stage, constants })
    }

    /// A refusal that names this function and its module.
    pub fn refuse(&self, error: impl Into<Error>) -> Failure {
        Failure::in_function(&self.name, self.module_handle, error)
    }
}

fn metal_stage(stage: Stages) -> Result<Stage, Error> {
    match stage {
        Stages::COMPUTE => Ok(Stage::Kernel),
        Stages::VERTEX => Ok(Stage::Vertex),
        Stages::FRAGMENT => Ok(Stage::Fragment),
        Stages::MESH_EXT => Ok(Stage::Mesh),
        Stages::TASK_EXT => Ok(Stage::Object),
        other => Err(failure::unsupported_route(&format!("the {other:?} stage"))),
    }
}

fn read_constants(info: &Valid<vk::SpecializationInfo>) -> Result<Constants, Error> {
    // In rising order each is appended, and none has to make room.
    let mut entries: SmallVec<[_; 8]> = info.map_entries().iter().collect();
    entries.sort_by_key(|entry| entry.constant_id);

    let data = info.data();
    let mut constants = Constants::default();
    for entry in entries {
        let start = entry.offset as usize;
        let Some(bytes) = data.get(start..start.saturating_add(entry.size)) else {
            let problem = format!("lies outside the {} bytes of pData; correct its offset or size", data.len());
            return Err(Cause::BadConstant { id: entry.constant_id, problem }.into());
        };
        constants.set(entry.constant_id, bytes);
    }
    Ok(constants)
}
