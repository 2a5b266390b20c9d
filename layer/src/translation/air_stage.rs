//! One Metal function as the application asks for it: which function, for which stage, with which constants.
//!
//! A stage's create-info goes in. What comes out owns all that it needs, so it may outlive the call and the module.

use super::source::AirSource;
use super::{defaults, linked_functions};
use crate::context::Context;
use crate::failure::{self, Failure};
use crate::objects::module::{ContentHash, KnownFunction, Module};
use crate::vulkan::Valid;
use crate::vulkan::linking::LinkedFunctionsCreateInfo;
use airlift::layout::Convention;
use airlift::{Constants, Error, LinkedFunction, Stage};
use airlift_vulkan::specialization;
use ash::vk::{self, ShaderStageFlags as Stages};
use std::ffi::CStr;
use std::sync::Arc;

/// The stages that the layer puts ahead of a post-tessellation function.
pub const SUPPLIED_STAGES: [Stages; 2] = [Stages::VERTEX, Stages::TESSELLATION_CONTROL];

/// The members that the create-infos of a pipeline's stage and of a shader object share.
pub struct StageInfo<'a> {
    pub stage: Stages,
    /// Null if the code came another way.
    pub module: vk::ShaderModule,
    pub name: &'a CStr,
    pub specialization: Option<&'a Valid<vk::SpecializationInfo<'a>>>,
    pub linked_functions: Option<&'a Valid<LinkedFunctionsCreateInfo>>,
}

/// A function that is known to exist and to be of the right stage.
#[derive(Clone)]
pub struct AirStage {
    pub module: Arc<Module>,
    /// For messages. Null once the module may have been destroyed.
    pub module_handle: vk::ShaderModule,
    /// Its name in the library, which is also that of its SPIR-V entry point.
    pub name: Arc<str>,
    pub hash: ContentHash,
    pub stage: Stages,
    /// The application's, and those that the module and the settings add.
    pub constants: Constants,
    pub linked_functions: Vec<LinkedFunction>,
    /// It is one of the [`SUPPLIED_STAGES`] of the function, and not the function itself.
    pub is_supplied: bool,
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
            linked_functions: stage.find(),
        };
        Self::new(context, source, info).map(Some)
    }

    pub fn new(context: &Context, source: AirSource, info: StageInfo) -> Result<Self, Failure> {
        let given_name = info.name.to_string_lossy();
        let refuse = |error: Error| Failure::in_function(&given_name, info.module, error);
        let metal_stage = metal_stage(info.stage).map_err(refuse)?;
        let (module, function) = match &source {
            AirSource::Module(module) => {
                let function = module.function(&given_name, metal_stage).map_err(refuse)?;
                (module.clone(), function)
            }
            AirSource::Inline(code) => {
                context.device.mark_air_seen();
                let (module, function) = Module::copy_function(code, &given_name, metal_stage).map_err(refuse)?;
                (Arc::new(module), function)
            }
            // Only the code can be translated, so the application has to come back with it.
            AirSource::Identifier => return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into()),
        };
        let mut constants = match info.specialization {
            Some(specialization) => read_constants(specialization).map_err(refuse)?,
            None => Constants::default(),
        };
        defaults::fill_in(&mut constants, metal_stage, &module, &context.device);
        let linked_functions = match info.linked_functions {
            Some(linked) => linked_functions::read(context, &source, linked)?,
            None => Vec::new(),
        };
        let KnownFunction { name, hash, .. } = function;
        Ok(Self {
            module,
            module_handle: info.module,
            name,
            hash,
            stage: info.stage,
            is_supplied: false,
            constants,
            linked_functions,
        })
    }

    /// One of the [`SUPPLIED_STAGES`] of this post-tessellation function.
    pub fn supply(&self, stage: Stages) -> Self {
        Self { stage, is_supplied: true, ..self.clone() }
    }

    /// What to ask the translator for, if that is not simply the function.
    pub fn tessellation_stage(&self) -> Option<Stage> {
        match self.stage {
            Stages::VERTEX if self.is_supplied => Some(Stage::Vertex),
            Stages::TESSELLATION_CONTROL => Some(Stage::TessellationControl),
            Stages::TESSELLATION_EVALUATION => Some(Stage::TessellationEvaluation),
            _ => None,
        }
    }

    /// A constant that names no convention counts as the default here, and the translator refuses it.
    pub fn convention(&self) -> Convention {
        self.constants.convention().unwrap_or_default()
    }

    /// Whether the function cannot be translated without knowing the layout.
    pub fn needs_layout(&self) -> bool {
        self.convention().is_counting() || self.constants.has_places()
    }

    /// A refusal that names this function and its module.
    pub fn refuse(&self, error: impl Into<Error>) -> Failure {
        Failure::in_function(&self.name, self.module_handle, error)
    }
}

fn metal_stage(stage: Stages) -> Result<Stage, Error> {
    match stage {
        Stages::COMPUTE => Ok(Stage::Kernel),
        Stages::VERTEX | Stages::TESSELLATION_EVALUATION => Ok(Stage::Vertex),
        Stages::FRAGMENT => Ok(Stage::Fragment),
        Stages::MESH_EXT => Ok(Stage::Mesh),
        Stages::TASK_EXT => Ok(Stage::Object),
        other => Err(failure::unsupported_route(&format!("the {other:?} stage"))),
    }
}

pub(super) fn read_constants(info: &Valid<vk::SpecializationInfo>) -> Result<Constants, Error> {
    let mut constants = Constants::default();
    specialization::add_constants(&mut constants, info.map_entries(), info.data())?;
    Ok(constants)
}
