//! The declarations that ash does not have yet.

use crate::driver::Allocator;
use ash::vk;
use std::ffi::{c_char, c_void};

/// `VkPipelineCreateInfoKHR`, whose `pNext` is a whole pipeline create-info.
pub type PipelineCreateInfo = vk::BaseInStructure<'static>;

/// `VkPipelineBinaryKeyKHR`
#[repr(C)]
pub struct PipelineBinaryKey {
    header: vk::BaseOutStructure<'static>,
    pub size: u32,
    pub key: [u8; 32],
}

/// `VkPipelineBinaryCreateInfoKHR`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PipelineBinaryCreateInfo {
    header: vk::BaseInStructure<'static>,
    keys_and_data: *const c_void,
    pub pipeline: vk::Pipeline,
    pub pipeline_info: *const PipelineCreateInfo,
}

/// `VkDataGraphPipelineCreateInfoARM`
#[repr(C)]
pub struct DataGraphPipelineCreateInfo {
    pub header: vk::BaseInStructure<'static>,
    flags: u64,
    layout: vk::PipelineLayout,
    resource_count: u32,
    resources: *const c_void,
}

/// The start of `VkDataGraphPipelineShaderModuleCreateInfoARM`.
#[repr(C)]
pub struct DataGraphShaderModule {
    header: vk::BaseInStructure<'static>,
    pub module: vk::ShaderModule,
    pub name: *const c_char,
}

// SAFETY: this is the structure's tag, and it starts with the common header.
unsafe impl vk::TaggedStructure for DataGraphShaderModule {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_507_007);
}

pub type GetPipelineKey =
    unsafe extern "system" fn(vk::Device, *const PipelineCreateInfo, *mut PipelineBinaryKey) -> vk::Result;
pub type CreatePipelineBinaries =
    unsafe extern "system" fn(vk::Device, *const PipelineBinaryCreateInfo, Allocator, *mut c_void) -> vk::Result;
pub type CreateDataGraphPipelines = unsafe extern "system" fn(
    vk::Device,
    vk::DeferredOperationKHR,
    vk::PipelineCache,
    u32,
    *const DataGraphPipelineCreateInfo,
    Allocator,
    *mut vk::Pipeline,
) -> vk::Result;
