//! One Metal function that the application asks for.

use crate::chain;
use crate::device::Device;
use crate::failure::Failure;
use crate::module::{self, Module};
use crate::{ffi, identifier};
use airlift::{Cause, Constants, Error, Stage};
use ash::vk::{self, ShaderStageFlags as Stages};
use smallvec::SmallVec;
use std::sync::Arc;

/// Owns all that it needs, so it outlives the call and the module that it came from.
#[derive(Clone)]
pub struct Request {
    pub module: Arc<Module>,
    /// For messages. Null once the module may have been destroyed.
    pub handle: vk::ShaderModule,
    pub name: String,
    pub hash: [u8; 32],
    pub stage: Stages,
    pub constants: Constants,
}

/// Where a stage's AIR is.
pub enum Carrier<'a> {
    Module(Arc<Module>),
    Inline(&'a [u8]),
    Identifier,
}

impl Carrier<'_> {
    /// `None` for SPIR-V.
    ///
    /// # Safety
    /// `stage` is valid, and outlives the result.
    pub unsafe fn of(device: &Device, stage: &vk::PipelineShaderStageCreateInfo) -> Option<Self> {
        if stage.module != vk::ShaderModule::null() {
            return device.air()?.modules.get(stage.module).map(Self::Module);
        }
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(inline) = chain::find::<vk::ShaderModuleCreateInfo>(stage.p_next) {
                return module::metal_code(inline.p_code, inline.code_size).map(Self::Inline);
            }
            let named = chain::find::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>(stage.p_next)?;
            identifier::is_ours(ffi::array(named.p_identifier, named.identifier_size)).then_some(Self::Identifier)
        }
    }
}

impl Request {
    /// `None` for SPIR-V.
    ///
    /// # Safety
    /// `stage` is valid.
    pub unsafe fn of(device: &Device, stage: &vk::PipelineShaderStageCreateInfo) -> Result<Option<Self>, Failure> {
        // SAFETY: the caller's promise.
        unsafe { Carrier::of(device, stage).map(|carrier| Self::new(device, carrier, stage)).transpose() }
    }

    /// # Safety
    /// The name and the specialization info of `stage` are valid.
    pub unsafe fn new(
        device: &Device,
        carrier: Carrier,
        stage: &vk::PipelineShaderStageCreateInfo,
    ) -> Result<Self, Failure> {
        // SAFETY: the caller's promise.
        let name = unsafe { ffi::string(stage.p_name) }.to_string_lossy().into_owned();
        let module = match carrier {
            Carrier::Module(module) => module,
            Carrier::Inline(code) => {
                device.note_air();
                Arc::new(Module::of_one(code, &name)?)
            }
            // Only the code can be translated, so the application has to come back with it.
            Carrier::Identifier => return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into()),
        };
        let refuse = |cause| Failure::Refused(Error::in_function(&name, cause), stage.module);
        let hash =
            module.hash_of(&name, metal_stage(stage.stage).map_err(refuse)?).map_err(|error| refuse(error.cause))?;
        // SAFETY: the caller's promise.
        let constants = unsafe { constants(stage.p_specialization_info) }.map_err(refuse)?;
        Ok(Self { module, handle: stage.module, name, hash, stage: stage.stage, constants })
    }

    pub fn refuse(&self, cause: impl Into<Cause>) -> Failure {
        Failure::Refused(Error::in_function(&self.name, cause.into()), self.handle)
    }

    pub fn mismatch(&self, what: String) -> Failure {
        self.refuse(Cause::Mismatch(what))
    }
}

fn metal_stage(stage: Stages) -> Result<Stage, Cause> {
    match stage {
        Stages::COMPUTE => Ok(Stage::Kernel),
        Stages::VERTEX => Ok(Stage::Vertex),
        Stages::FRAGMENT => Ok(Stage::Fragment),
        Stages::MESH_EXT => Ok(Stage::Mesh),
        Stages::TASK_EXT => Ok(Stage::Object),
        other => Err(Cause::Mismatch(format!("the {other:?} stage takes no Metal function; pass SPIR-V there"))),
    }
}

unsafe fn constants(info: *const vk::SpecializationInfo) -> Result<Constants, Cause> {
    let mut constants = Constants::default();
    // SAFETY: the callers pass null or a valid structure.
    let (entries, data) = unsafe {
        let Some(info) = info.as_ref() else { return Ok(constants) };
        (ffi::array(info.p_map_entries, info.map_entry_count), ffi::array(info.p_data.cast::<u8>(), info.data_size))
    };
    // In rising order each is appended, and none has to make room.
    let mut entries: SmallVec<[_; 8]> = entries.iter().collect();
    entries.sort_by_key(|entry| entry.constant_id);
    for entry in entries {
        let bytes = data.get(entry.offset as usize..).and_then(|rest| rest.get(..entry.size));
        let outside = || Cause::BadConstant {
            id: entry.constant_id,
            problem: format!("lies outside the {} bytes of pData; correct its offset or size", data.len()),
        };
        constants.set(entry.constant_id, bytes.ok_or_else(outside)?);
    }
    Ok(constants)
}
