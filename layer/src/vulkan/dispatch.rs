//! Dispatch tables: the commands of whatever is below this layer, looked up once for each instance and device.
//!
//! ash's tables are not used, since a command that they lack panics where no guard can catch it.

use super::declarations;
use ash::prelude::VkResult;
use ash::vk;
use std::ffi::CStr;
use std::mem::transmute;

/// A command as `vkGet*ProcAddr` returns it.
type UntypedCommand = unsafe extern "system" fn();

/// Defines a table. An optional command may have several names, of which the first that is found counts.
macro_rules! dispatch_table {
    (
        $(#[$documentation:meta])*
        $table:ident of $owner:ty,
        required { $($required:ident: $required_type:ty = $required_name:literal,)* }
        optional { $($optional:ident: $optional_type:ty = $($optional_name:literal)|+,)* }
    ) => {
        $(#[$documentation])*
        pub struct $table {
            pub handle: $owner,
            $(pub $required: $required_type,)*
            $(pub $optional: Option<$optional_type>,)*
        }

        impl $table {
            /// `None` if a required command is missing.
            ///
            /// # Safety
            /// `look_up` returns the command of the name that it is given.
            pub unsafe fn load(handle: $owner, look_up: impl Fn(&CStr) -> Option<UntypedCommand>) -> Option<Self> {
                $(
                    let command = look_up($required_name)?;
                    // SAFETY: the row pairs the name with its signature.
                    let $required = unsafe { transmute::<UntypedCommand, $required_type>(command) };
                )*
                $(
                    let command = [$($optional_name),+].into_iter().find_map(&look_up);
                    // SAFETY: the row pairs the names with their signature.
                    let $optional = unsafe { transmute::<Option<UntypedCommand>, Option<$optional_type>>(command) };
                )*
                Some(Self { handle, $($required,)* $($optional,)* })
            }
        }
    };
}

dispatch_table! {
    /// An instance, and the commands below that the layer calls on it and on its physical devices.
    InstanceDispatch of vk::Instance,
    required {
        destroy_instance: vk::PFN_vkDestroyInstance = c"vkDestroyInstance",
        enumerate_device_extensions: vk::PFN_vkEnumerateDeviceExtensionProperties =
            c"vkEnumerateDeviceExtensionProperties",
        get_properties: vk::PFN_vkGetPhysicalDeviceProperties = c"vkGetPhysicalDeviceProperties",
        get_features: vk::PFN_vkGetPhysicalDeviceFeatures = c"vkGetPhysicalDeviceFeatures",
    }
    optional {
        get_properties2: vk::PFN_vkGetPhysicalDeviceProperties2 = c"vkGetPhysicalDeviceProperties2",
        get_features2: vk::PFN_vkGetPhysicalDeviceFeatures2 = c"vkGetPhysicalDeviceFeatures2",
        get_format_properties2: vk::PFN_vkGetPhysicalDeviceFormatProperties2 = c"vkGetPhysicalDeviceFormatProperties2",
        get_cooperative_matrices: vk::PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR =
            c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR",
        get_tool_properties: vk::PFN_vkGetPhysicalDeviceToolProperties =
            c"vkGetPhysicalDeviceToolPropertiesEXT" | c"vkGetPhysicalDeviceToolProperties",
        submit_debug_message: vk::PFN_vkSubmitDebugUtilsMessageEXT = c"vkSubmitDebugUtilsMessageEXT",
    }
}

dispatch_table! {
    /// A device, and the commands below that the layer calls on it and on its command buffers.
    DeviceDispatch of vk::Device,
    required {
        destroy_device: vk::PFN_vkDestroyDevice = c"vkDestroyDevice",

        create_shader_module: vk::PFN_vkCreateShaderModule = c"vkCreateShaderModule",
        destroy_shader_module: vk::PFN_vkDestroyShaderModule = c"vkDestroyShaderModule",
        create_compute_pipelines: vk::PFN_vkCreateComputePipelines = c"vkCreateComputePipelines",
        create_graphics_pipelines: vk::PFN_vkCreateGraphicsPipelines = c"vkCreateGraphicsPipelines",
        destroy_pipeline: vk::PFN_vkDestroyPipeline = c"vkDestroyPipeline",
        create_render_pass: vk::PFN_vkCreateRenderPass = c"vkCreateRenderPass",
        destroy_render_pass: vk::PFN_vkDestroyRenderPass = c"vkDestroyRenderPass",

        create_descriptor_set_layout: vk::PFN_vkCreateDescriptorSetLayout = c"vkCreateDescriptorSetLayout",
        destroy_descriptor_set_layout: vk::PFN_vkDestroyDescriptorSetLayout = c"vkDestroyDescriptorSetLayout",
        create_pipeline_layout: vk::PFN_vkCreatePipelineLayout = c"vkCreatePipelineLayout",
        destroy_pipeline_layout: vk::PFN_vkDestroyPipelineLayout = c"vkDestroyPipelineLayout",

        create_sampler: vk::PFN_vkCreateSampler = c"vkCreateSampler",
        destroy_sampler: vk::PFN_vkDestroySampler = c"vkDestroySampler",
        create_descriptor_pool: vk::PFN_vkCreateDescriptorPool = c"vkCreateDescriptorPool",
        destroy_descriptor_pool: vk::PFN_vkDestroyDescriptorPool = c"vkDestroyDescriptorPool",
        allocate_descriptor_sets: vk::PFN_vkAllocateDescriptorSets = c"vkAllocateDescriptorSets",
        update_descriptor_sets: vk::PFN_vkUpdateDescriptorSets = c"vkUpdateDescriptorSets",

        begin_command_buffer: vk::PFN_vkBeginCommandBuffer = c"vkBeginCommandBuffer",
        end_command_buffer: vk::PFN_vkEndCommandBuffer = c"vkEndCommandBuffer",
        cmd_bind_pipeline: vk::PFN_vkCmdBindPipeline = c"vkCmdBindPipeline",
        cmd_bind_descriptor_sets: vk::PFN_vkCmdBindDescriptorSets = c"vkCmdBindDescriptorSets",
        cmd_execute_commands: vk::PFN_vkCmdExecuteCommands = c"vkCmdExecuteCommands",
    }
    optional {
        create_render_pass2: vk::PFN_vkCreateRenderPass2 = c"vkCreateRenderPass2KHR" | c"vkCreateRenderPass2",

        cmd_bind_descriptor_sets2: vk::PFN_vkCmdBindDescriptorSets2KHR =
            c"vkCmdBindDescriptorSets2KHR" | c"vkCmdBindDescriptorSets2",
        cmd_push_descriptor_set: vk::PFN_vkCmdPushDescriptorSetKHR =
            c"vkCmdPushDescriptorSetKHR" | c"vkCmdPushDescriptorSet",
        cmd_push_descriptor_set2: vk::PFN_vkCmdPushDescriptorSet2KHR =
            c"vkCmdPushDescriptorSet2KHR" | c"vkCmdPushDescriptorSet2",
        cmd_push_descriptor_set_with_template: vk::PFN_vkCmdPushDescriptorSetWithTemplateKHR =
            c"vkCmdPushDescriptorSetWithTemplateKHR" | c"vkCmdPushDescriptorSetWithTemplate",
        cmd_push_descriptor_set_with_template2: vk::PFN_vkCmdPushDescriptorSetWithTemplate2KHR =
            c"vkCmdPushDescriptorSetWithTemplate2KHR" | c"vkCmdPushDescriptorSetWithTemplate2",
        create_descriptor_update_template: vk::PFN_vkCreateDescriptorUpdateTemplate =
            c"vkCreateDescriptorUpdateTemplateKHR" | c"vkCreateDescriptorUpdateTemplate",
        destroy_descriptor_update_template: vk::PFN_vkDestroyDescriptorUpdateTemplate =
            c"vkDestroyDescriptorUpdateTemplateKHR" | c"vkDestroyDescriptorUpdateTemplate",

        cmd_bind_descriptor_buffers: vk::PFN_vkCmdBindDescriptorBuffersEXT = c"vkCmdBindDescriptorBuffersEXT",
        cmd_set_descriptor_buffer_offsets: vk::PFN_vkCmdSetDescriptorBufferOffsetsEXT =
            c"vkCmdSetDescriptorBufferOffsetsEXT",
        cmd_set_descriptor_buffer_offsets2: vk::PFN_vkCmdSetDescriptorBufferOffsets2EXT =
            c"vkCmdSetDescriptorBufferOffsets2EXT",
        cmd_bind_embedded_samplers: vk::PFN_vkCmdBindDescriptorBufferEmbeddedSamplersEXT =
            c"vkCmdBindDescriptorBufferEmbeddedSamplersEXT",
        cmd_bind_embedded_samplers2: vk::PFN_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT =
            c"vkCmdBindDescriptorBufferEmbeddedSamplers2EXT",
        cmd_bind_sampler_heap: declarations::HeapCommand = c"vkCmdBindSamplerHeapEXT",
        cmd_bind_resource_heap: declarations::HeapCommand = c"vkCmdBindResourceHeapEXT",
        cmd_push_data: declarations::HeapCommand = c"vkCmdPushDataEXT",

        create_shaders: vk::PFN_vkCreateShadersEXT = c"vkCreateShadersEXT",
        destroy_shader: vk::PFN_vkDestroyShaderEXT = c"vkDestroyShaderEXT",
        get_shader_binary_data: vk::PFN_vkGetShaderBinaryDataEXT = c"vkGetShaderBinaryDataEXT",
        cmd_bind_shaders: vk::PFN_vkCmdBindShadersEXT = c"vkCmdBindShadersEXT",
        cmd_set_vertex_input: vk::PFN_vkCmdSetVertexInputEXT = c"vkCmdSetVertexInputEXT",

        get_shader_module_identifier: vk::PFN_vkGetShaderModuleIdentifierEXT = c"vkGetShaderModuleIdentifierEXT",
        get_shader_module_create_info_identifier: vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT =
            c"vkGetShaderModuleCreateInfoIdentifierEXT",

        create_ray_tracing_pipelines: vk::PFN_vkCreateRayTracingPipelinesKHR = c"vkCreateRayTracingPipelinesKHR",
        create_ray_tracing_pipelines_nv: vk::PFN_vkCreateRayTracingPipelinesNV = c"vkCreateRayTracingPipelinesNV",
        create_execution_graph_pipelines: vk::PFN_vkCreateExecutionGraphPipelinesAMDX =
            c"vkCreateExecutionGraphPipelinesAMDX",
        create_data_graph_pipelines: declarations::CreateDataGraphPipelines = c"vkCreateDataGraphPipelinesARM",
        get_pipeline_key: declarations::GetPipelineKey = c"vkGetPipelineKeyKHR",
        create_pipeline_binaries: declarations::CreatePipelineBinaries = c"vkCreatePipelineBinariesKHR",
    }
}

/// An optional command that the application is calling. It is absent only if the application has not enabled it.
pub fn require<F>(command: Option<F>) -> VkResult<F> {
    command.ok_or(vk::Result::ERROR_UNKNOWN)
}
