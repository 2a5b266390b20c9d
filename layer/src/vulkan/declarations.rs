//! The structures and commands of Vulkan's headers that ash does not have yet.
//!
//! Each has the layout of the C declaration that its comment names. Members that the layer does not read are private.

use ash::vk;
use std::ffi::{c_char, c_void};

/// `VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT`
pub const SHADER_CREATE_DESCRIPTOR_HEAP: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(0x400);

/// `VK_DESCRIPTOR_TYPE_TENSOR_ARM`
pub const TENSOR: vk::DescriptorType = vk::DescriptorType::from_raw(1_000_460_000);
/// `VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_TENSOR_ARM`
pub const WRITE_TENSOR: vk::StructureType = vk::StructureType::from_raw(1_000_460_003);
/// `VK_DESCRIPTOR_TYPE_PARTITIONED_ACCELERATION_STRUCTURE_NV`
pub const PARTITIONED_ACCELERATION_STRUCTURE: vk::DescriptorType = vk::DescriptorType::from_raw(1_000_570_000);
/// `VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_PARTITIONED_ACCELERATION_STRUCTURE_NV`
pub const WRITE_PARTITIONED_ACCELERATION_STRUCTURE: vk::StructureType = vk::StructureType::from_raw(1_000_570_002);

/// `VkWriteDescriptorSetAccelerationStructureKHR`, and its likes for other acceleration structures and for tensors.
#[repr(C)]
pub struct ChainedDescriptors {
    pub s_type: vk::StructureType,
    pub p_next: *const c_void,
    pub count: u32,
    pub p_descriptors: *const u64,
}

/// `VkPipelineBinaryInfoKHR`
#[repr(C)]
pub struct PipelineBinaryInfo {
    header: vk::BaseInStructure<'static>,
    pub binary_count: u32,
    p_pipeline_binaries: *const u64,
}

// SAFETY: this is the structure's tag, and it starts with the common header.
unsafe impl vk::TaggedStructure for PipelineBinaryInfo {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_483_002);
}

/// `VkPipelineCreateInfoKHR`, whose `pNext` is a whole pipeline create-info of any kind.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PipelineCreateInfo {
    s_type: vk::StructureType,
    pub p_next: *const c_void,
}

// SAFETY: this is the structure's tag, and it starts with the common header.
unsafe impl vk::TaggedStructure for PipelineCreateInfo {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_483_007);
}

/// `VkPipelineBinaryKeyKHR`
#[repr(C)]
pub struct PipelineBinaryKey {
    header: vk::BaseOutStructure<'static>,
    pub key_size: u32,
    pub key: [u8; 32],
}

/// `VkPipelineBinaryCreateInfoKHR`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PipelineBinaryCreateInfo {
    header: vk::BaseInStructure<'static>,
    p_keys_and_data_info: *const c_void,
    pub pipeline: vk::Pipeline,
    pub p_pipeline_create_info: *const PipelineCreateInfo,
}

/// `VkPipelineBinaryHandlesInfoKHR`, which the layer only passes on.
pub type PipelineBinaryHandlesInfo = c_void;

/// `VkDataGraphPipelineCreateInfoARM`
#[repr(C)]
pub struct DataGraphPipelineCreateInfo {
    header: vk::BaseInStructure<'static>,
    flags: u64,
    layout: vk::PipelineLayout,
    resource_info_count: u32,
    p_resource_infos: *const c_void,
}

// SAFETY: this is the structure's tag, and it starts with the common header.
unsafe impl vk::TaggedStructure for DataGraphPipelineCreateInfo {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_507_000);
}

/// The start of `VkDataGraphPipelineShaderModuleCreateInfoARM`.
#[repr(C)]
pub struct DataGraphShaderModuleCreateInfo {
    header: vk::BaseInStructure<'static>,
    pub module: vk::ShaderModule,
    pub p_name: *const c_char,
}

// SAFETY: this is the structure's tag, and it starts with the common header.
unsafe impl vk::TaggedStructure for DataGraphShaderModuleCreateInfo {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_507_007);
}

/// `PFN_vkGetPipelineKeyKHR`
pub type GetPipelineKey =
    unsafe extern "system" fn(vk::Device, *const PipelineCreateInfo, *mut PipelineBinaryKey) -> vk::Result;

/// `PFN_vkCreatePipelineBinariesKHR`
pub type CreatePipelineBinaries = unsafe extern "system" fn(
    vk::Device,
    *const PipelineBinaryCreateInfo,
    *const vk::AllocationCallbacks<'_>,
    *mut PipelineBinaryHandlesInfo,
) -> vk::Result;

/// `PFN_vkCreateDataGraphPipelinesARM`
pub type CreateDataGraphPipelines = unsafe extern "system" fn(
    vk::Device,
    vk::DeferredOperationKHR,
    vk::PipelineCache,
    u32,
    *const DataGraphPipelineCreateInfo,
    *const vk::AllocationCallbacks<'_>,
    *mut vk::Pipeline,
) -> vk::Result;

/// `PFN_vkCmdBindSamplerHeapEXT`, `PFN_vkCmdBindResourceHeapEXT` and `PFN_vkCmdPushDataEXT`, whose one structure the
/// layer only passes on.
pub type HeapCommand = unsafe extern "system" fn(vk::CommandBuffer, *const c_void);
