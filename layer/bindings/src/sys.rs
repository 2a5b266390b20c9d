//! The structures and commands of `airlift.h`, which documents them. Names lack its `Vk` and `AIRLIFT`.

use ash::vk;
use std::ffi::{c_char, c_void};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct LinkedFunction {
    pub module: vk::ShaderModule,
    pub p_name: *const c_char,
    pub p_specialized_name: *const c_char,
    pub p_specialization_info: *const vk::SpecializationInfo<'static>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct LinkedFunctionsCreateInfo {
    pub s_type: vk::StructureType,
    pub p_next: *const c_void,
    pub function_count: u32,
    pub p_functions: *const LinkedFunction,
}

// SAFETY: this is the structure's tag, and it starts with the common header.
unsafe impl vk::TaggedStructure for LinkedFunctionsCreateInfo {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(0x4149_5201);
}

// SAFETY: the header lets it be chained there.
unsafe impl vk::ExtendsPipelineShaderStageCreateInfo for LinkedFunctionsCreateInfo {}
// SAFETY: the header lets it be chained there.
unsafe impl vk::ExtendsShaderCreateInfoEXT for LinkedFunctionsCreateInfo {}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Function {
    pub p_name: *const c_char,
    pub stage: vk::ShaderStageFlags,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Binding {
    pub p_name: *const c_char,
    pub set: u32,
    pub layout_binding: vk::DescriptorSetLayoutBinding<'static>,
    pub written: vk::Bool32,
    pub p_constexpr_sampler: *const vk::SamplerCreateInfo<'static>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Variable {
    pub p_name: *const c_char,
    pub p_type: *const c_char,
    pub index: u32,
}

#[repr(C)]
pub struct Reflection {
    pub binding_count: u32,
    pub p_bindings: *const Binding,
    pub constant_count: u32,
    pub p_constants: *const Variable,
    pub attribute_count: u32,
    pub p_attributes: *const Variable,
    pub buffers_by_address: u32,
    pub threadgroup_arguments: u32,
    pub static_threadgroup_memory: u32,
    pub max_threads_per_threadgroup: u32,
    pub push_constant_size: u32,
    pub p_json: *const c_char,
}

/// What a device's cache of translations has done, and what it holds.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheStatistics {
    pub hits: u64,
    /// Each was one translation.
    pub misses: u64,
    pub evictions: u64,
    pub entries: u64,
    pub bytes: u64,
}

pub type EnumerateFunctions =
    unsafe extern "system" fn(vk::Device, vk::ShaderModule, *mut u32, *mut Function) -> vk::Result;
pub type ReflectFunction =
    unsafe extern "system" fn(vk::Device, *const vk::PipelineShaderStageCreateInfo, *mut *mut Reflection) -> vk::Result;
pub type FreeReflection = unsafe extern "system" fn(vk::Device, *mut Reflection);
pub type GetCacheStatistics = unsafe extern "system" fn(vk::Device, *mut CacheStatistics);
pub type GetTarget = unsafe extern "system" fn(vk::Device, vk::ShaderStageFlags, *mut u32, *mut c_char) -> vk::Result;
pub type SetWorkgroupSize = unsafe extern "system" fn(vk::ShaderModule, u32, u32, u32);
