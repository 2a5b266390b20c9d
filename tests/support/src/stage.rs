//! Shader modules, and the stages of a pipeline.

use crate::{Function, Gpu, LinkedFunctions, Owned, Refusal};
use ash::vk;
use std::ffi::CString;
use std::marker::PhantomData;

/// Owns what a `VkPipelineShaderStageCreateInfo` points to.
pub struct Stage<'g> {
    pub module: Owned<'g, vk::ShaderModule>,
    stage: vk::ShaderStageFlags,
    name: CString,
    constants: vk::SpecializationInfo<'static>,
    linked: Option<LinkedFunctions<'g>>,
    _storage: (Vec<vk::SpecializationMapEntry>, Vec<u8>),
}

impl Gpu {
    /// Any bytes will do, padded or not.
    pub fn module(&self, code: &[u8]) -> Result<Owned<'_, vk::ShaderModule>, Refusal> {
        // SAFETY: the layer takes code of any size and alignment, and SPIR-V in a `Vec` is aligned in practice.
        let created = unsafe { self.create_shader_module(&Stage::code_info(code), None) };
        Ok(self.own(Ok(created.map_err(|code| self.refusal(code))?), ash::Device::destroy_shader_module))
    }

    pub fn stage(&self, stage: vk::ShaderStageFlags, function: &Function) -> Result<Stage<'_>, Refusal> {
        let (mut entries, mut data) = (Vec::new(), Vec::<u8>::new());
        for (constant_id, bytes) in function.constants.iter() {
            entries.push(vk::SpecializationMapEntry { constant_id, offset: data.len() as u32, size: bytes.len() });
            data.extend(bytes);
        }
        let constants = vk::SpecializationInfo {
            map_entry_count: entries.len() as u32,
            p_map_entries: entries.as_ptr(),
            data_size: data.len(),
            p_data: data.as_ptr().cast(),
            _marker: PhantomData,
        };
        let name = CString::new(function.name.as_str()).unwrap();
        let linked = if function.links.is_empty() { None } else { Some(self.linked_functions(function)?) };
        Ok(Stage { module: self.module(function.code)?, stage, name, constants, linked, _storage: (entries, data) })
    }
}

impl Stage<'_> {
    pub fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let mut info =
            vk::PipelineShaderStageCreateInfo::default().stage(self.stage).module(*self.module).name(&self.name);
        if let Some(linked) = &self.linked {
            info.p_next = linked.as_ptr();
        }
        if self.constants.map_entry_count == 0 { info } else { info.specialization_info(&self.constants) }
    }

    /// A module's create-info for any bytes.
    pub fn code_info(code: &[u8]) -> vk::ShaderModuleCreateInfo<'_> {
        vk::ShaderModuleCreateInfo { code_size: code.len(), p_code: code.as_ptr().cast(), ..Default::default() }
    }
}
