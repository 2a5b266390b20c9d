//! The commands of whatever is below this layer.
//!
//! ash's tables are not used: a command that they lack panics where no guard can catch it.

use crate::newer;
use ash::prelude::VkResult;
use ash::vk;
use std::ffi::CStr;
use std::mem::transmute;

type AnyCommand = unsafe extern "system" fn();

macro_rules! commands {
    (
        $table:ident of $owner:ty,
        required { $($required:ident: $required_type:ty = $required_name:literal,)* }
        optional { $($optional:ident: $optional_type:ty = $($optional_name:literal)|+,)* }
    ) => {
        pub struct $table {
            pub handle: $owner,
            $(pub $required: $required_type,)*
            $(pub $optional: Option<$optional_type>,)*
        }

        impl $table {
            /// # Safety
            /// `look_up` returns the command of the name that it is given.
            pub unsafe fn load(handle: $owner, look_up: impl Fn(&CStr) -> Option<AnyCommand>) -> Option<Self> {
                // SAFETY: each name goes with its own signature.
                unsafe {
                    Some(Self {
                        handle,
                        $($required: transmute::<AnyCommand, $required_type>(look_up($required_name)?),)*
                        $($optional: transmute::<Option<AnyCommand>, Option<$optional_type>>(
                            [$($optional_name),+].into_iter().find_map(&look_up),
                        ),)*
                    })
                }
            }
        }
    };
}

commands! {
    InstanceDriver of vk::Instance,
    required {
        destroy_instance: vk::PFN_vkDestroyInstance = c"vkDestroyInstance",
        enumerate_extensions: vk::PFN_vkEnumerateDeviceExtensionProperties = c"vkEnumerateDeviceExtensionProperties",
        get_properties: vk::PFN_vkGetPhysicalDeviceProperties = c"vkGetPhysicalDeviceProperties",
        get_features: vk::PFN_vkGetPhysicalDeviceFeatures = c"vkGetPhysicalDeviceFeatures",
    }
    optional {
        get_properties2: vk::PFN_vkGetPhysicalDeviceProperties2 = c"vkGetPhysicalDeviceProperties2",
        get_features2: vk::PFN_vkGetPhysicalDeviceFeatures2 = c"vkGetPhysicalDeviceFeatures2",
        get_format_properties2: vk::PFN_vkGetPhysicalDeviceFormatProperties2 = c"vkGetPhysicalDeviceFormatProperties2",
        get_tools: vk::PFN_vkGetPhysicalDeviceToolProperties =
            c"vkGetPhysicalDeviceToolPropertiesEXT" | c"vkGetPhysicalDeviceToolProperties",
        submit_message: vk::PFN_vkSubmitDebugUtilsMessageEXT = c"vkSubmitDebugUtilsMessageEXT",
    }
}

commands! {
    Driver of vk::Device,
    required {
        destroy_device: vk::PFN_vkDestroyDevice = c"vkDestroyDevice",
        create_module: vk::PFN_vkCreateShaderModule = c"vkCreateShaderModule",
        destroy_module: vk::PFN_vkDestroyShaderModule = c"vkDestroyShaderModule",
        create_compute_pipelines: vk::PFN_vkCreateComputePipelines = c"vkCreateComputePipelines",
        create_graphics_pipelines: vk::PFN_vkCreateGraphicsPipelines = c"vkCreateGraphicsPipelines",
        destroy_pipeline: vk::PFN_vkDestroyPipeline = c"vkDestroyPipeline",
        create_set_layout: vk::PFN_vkCreateDescriptorSetLayout = c"vkCreateDescriptorSetLayout",
        destroy_set_layout: vk::PFN_vkDestroyDescriptorSetLayout = c"vkDestroyDescriptorSetLayout",
        create_pipeline_layout: vk::PFN_vkCreatePipelineLayout = c"vkCreatePipelineLayout",
        destroy_pipeline_layout: vk::PFN_vkDestroyPipelineLayout = c"vkDestroyPipelineLayout",
        create_sampler: vk::PFN_vkCreateSampler = c"vkCreateSampler",
        destroy_sampler: vk::PFN_vkDestroySampler = c"vkDestroySampler",
        create_pool: vk::PFN_vkCreateDescriptorPool = c"vkCreateDescriptorPool",
        destroy_pool: vk::PFN_vkDestroyDescriptorPool = c"vkDestroyDescriptorPool",
        allocate_sets: vk::PFN_vkAllocateDescriptorSets = c"vkAllocateDescriptorSets",
        update_sets: vk::PFN_vkUpdateDescriptorSets = c"vkUpdateDescriptorSets",
        destroy_render_pass: vk::PFN_vkDestroyRenderPass = c"vkDestroyRenderPass",
        begin_commands: vk::PFN_vkBeginCommandBuffer = c"vkBeginCommandBuffer",
        end_commands: vk::PFN_vkEndCommandBuffer = c"vkEndCommandBuffer",
        bind_pipeline: vk::PFN_vkCmdBindPipeline = c"vkCmdBindPipeline",
        bind_sets: vk::PFN_vkCmdBindDescriptorSets = c"vkCmdBindDescriptorSets",
    }
    optional {
        bind_sets2: vk::PFN_vkCmdBindDescriptorSets2KHR = c"vkCmdBindDescriptorSets2KHR" | c"vkCmdBindDescriptorSets2",
        push_set: vk::PFN_vkCmdPushDescriptorSetKHR = c"vkCmdPushDescriptorSetKHR" | c"vkCmdPushDescriptorSet",
        push_set2: vk::PFN_vkCmdPushDescriptorSet2KHR = c"vkCmdPushDescriptorSet2KHR" | c"vkCmdPushDescriptorSet2",
        push_template: vk::PFN_vkCmdPushDescriptorSetWithTemplateKHR =
            c"vkCmdPushDescriptorSetWithTemplateKHR" | c"vkCmdPushDescriptorSetWithTemplate",
        push_template2: vk::PFN_vkCmdPushDescriptorSetWithTemplate2KHR =
            c"vkCmdPushDescriptorSetWithTemplate2KHR" | c"vkCmdPushDescriptorSetWithTemplate2",
        create_template: vk::PFN_vkCreateDescriptorUpdateTemplate =
            c"vkCreateDescriptorUpdateTemplateKHR" | c"vkCreateDescriptorUpdateTemplate",
        destroy_template: vk::PFN_vkDestroyDescriptorUpdateTemplate =
            c"vkDestroyDescriptorUpdateTemplateKHR" | c"vkDestroyDescriptorUpdateTemplate",
        create_shaders: vk::PFN_vkCreateShadersEXT = c"vkCreateShadersEXT",
        destroy_shader: vk::PFN_vkDestroyShaderEXT = c"vkDestroyShaderEXT",
        get_shader_binary: vk::PFN_vkGetShaderBinaryDataEXT = c"vkGetShaderBinaryDataEXT",
        bind_shaders: vk::PFN_vkCmdBindShadersEXT = c"vkCmdBindShadersEXT",
        get_module_identifier: vk::PFN_vkGetShaderModuleIdentifierEXT = c"vkGetShaderModuleIdentifierEXT",
        get_code_identifier: vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT =
            c"vkGetShaderModuleCreateInfoIdentifierEXT",
        create_ray_pipelines: vk::PFN_vkCreateRayTracingPipelinesKHR = c"vkCreateRayTracingPipelinesKHR",
        create_ray_pipelines_nv: vk::PFN_vkCreateRayTracingPipelinesNV = c"vkCreateRayTracingPipelinesNV",
        create_execution_graphs: vk::PFN_vkCreateExecutionGraphPipelinesAMDX = c"vkCreateExecutionGraphPipelinesAMDX",
        create_data_graphs: newer::CreateDataGraphPipelines = c"vkCreateDataGraphPipelinesARM",
        get_pipeline_key: newer::GetPipelineKey = c"vkGetPipelineKeyKHR",
        create_binaries: newer::CreatePipelineBinaries = c"vkCreatePipelineBinariesKHR",
    }
}

/// An optional command. It is absent only if the application calls what it has not enabled.
pub fn enabled<F>(command: Option<F>) -> VkResult<F> {
    command.ok_or(vk::Result::ERROR_UNKNOWN)
}

pub type Allocator<'a> = *const vk::AllocationCallbacks<'a>;
