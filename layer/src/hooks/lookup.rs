//! How the loader finds the hooks: a command's name goes in, and the function to call for it comes out.
//!
//! For a command that is in none of the tables here, that is the function below, so the layer costs it nothing.

use super::guard::guard_or_default;
use super::state::{DEVICES, INSTANCES};
use super::{commands, extension, layouts, lifecycle, modules, pipelines, shader_objects, vertex_input};
use crate::vulkan::loader::{INTERFACE_VERSION, NEGOTIATE_INTERFACE_STRUCT, NegotiateLayerInterface};
use crate::vulkan::{Valid, ffi};
use ash::vk;
use std::ffi::c_char;
use std::mem::transmute;

/// The library's only export. Exported `vk*` commands could be bound to the loader's own.
#[unsafe(no_mangle)]
unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(
    interface: Option<&mut NegotiateLayerInterface>,
) -> vk::Result {
    let Some(interface) = interface else { return vk::Result::ERROR_INITIALIZATION_FAILED };
    if interface.s_type != NEGOTIATE_INTERFACE_STRUCT || interface.version < INTERFACE_VERSION {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    crate::platform::stay_loaded();
    interface.version = INTERFACE_VERSION;
    interface.get_instance_proc_addr = own_instance_command(b"vkGetInstanceProcAddr");
    interface.get_device_proc_addr = own_device_command(b"vkGetDeviceProcAddr");
    interface.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: Valid<vk::Instance>,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    guard_or_default(|| {
        // SAFETY: the application passes a terminated string.
        let bytes = unsafe { ffi::string(name) }.to_bytes();
        if let Some(command) = own_instance_command(bytes).or(own_device_command(bytes)) {
            return Some(command);
        }
        let get_proc_addr = INSTANCES.get(&instance)?.next_get_instance_proc_addr;
        // SAFETY: the application's call goes down unchanged.
        let below = unsafe { get_proc_addr(*instance, name) }?;
        Some(device_hook(bytes).unwrap_or(below))
    })
}

unsafe extern "system" fn get_device_proc_addr(
    device: Valid<vk::Device>,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    guard_or_default(|| {
        // SAFETY: the application passes a terminated string.
        let bytes = unsafe { ffi::string(name) }.to_bytes();
        // These need no device, and `libairlift_mvk.so` passes none.
        if let Some(command) = own_device_command(bytes).or(moltenvk_command(bytes)) {
            return Some(command);
        }
        let get_proc_addr = DEVICES.get(&device)?.device().next_get_device_proc_addr;
        // SAFETY: the application's call goes down unchanged.
        let below = unsafe { get_proc_addr(*device, name) }?;
        Some(device_hook(bytes).unwrap_or(below))
    })
}

/// Matches `$name` against rows that each pair the spellings of a command with its hook.
macro_rules! find_hook {
    ($name:expr, $($($spelling:literal)|+ => $hook:path,)*) => {{
        let address = match $name {
            $($($spelling)|+ => $hook as *const (),)*
            _ => return None,
        };
        // SAFETY: this is a function's address, and the application casts it back to the signature of its name.
        unsafe { transmute::<*const (), vk::PFN_vkVoidFunction>(address) }
    }};
}

/// Instance commands that exist whatever is below.
fn own_instance_command(name: &[u8]) -> vk::PFN_vkVoidFunction {
    find_hook! { name,
        b"vkGetInstanceProcAddr" => get_instance_proc_addr,
        b"vkCreateInstance" => lifecycle::create_instance,
        b"vkDestroyInstance" => lifecycle::destroy_instance,
        b"vkCreateDevice" => lifecycle::create_device,
        b"vkGetPhysicalDeviceToolProperties" | b"vkGetPhysicalDeviceToolPropertiesEXT" =>
            lifecycle::get_physical_device_tool_properties,
    }
}

/// Device commands that exist whatever is below.
fn own_device_command(name: &[u8]) -> vk::PFN_vkVoidFunction {
    find_hook! { name,
        b"vkGetDeviceProcAddr" => get_device_proc_addr,
        b"vkEnumerateFunctionsAIRLIFT" => extension::enumerate_functions,
        b"vkReflectFunctionAIRLIFT" => extension::reflect_function,
        b"vkFreeReflectionAIRLIFT" => extension::free_reflection,
        b"vkGetCacheStatisticsAIRLIFT" => extension::get_cache_statistics,
        b"vkGetTargetAIRLIFT" => extension::get_target,
    }
}

/// MoltenVK's commands. `vkGetInstanceProcAddr` must not give them: the loader would call them through a trampoline
/// that takes their first argument for a dispatchable handle.
fn moltenvk_command(name: &[u8]) -> vk::PFN_vkVoidFunction {
    find_hook! { name,
        b"vkSetWorkgroupSizeMVK" => extension::set_workgroup_size,
    }
}

/// Device commands that exist only if they exist below.
fn device_hook(name: &[u8]) -> vk::PFN_vkVoidFunction {
    find_hook! { name,
        b"vkDestroyDevice" => lifecycle::destroy_device,

        b"vkCreateShaderModule" => modules::create_shader_module,
        b"vkDestroyShaderModule" => modules::destroy_shader_module,
        b"vkGetShaderModuleIdentifierEXT" => modules::get_shader_module_identifier,
        b"vkGetShaderModuleCreateInfoIdentifierEXT" => modules::get_shader_module_create_info_identifier,

        b"vkCreateDescriptorSetLayout" => layouts::create_descriptor_set_layout,
        b"vkDestroyDescriptorSetLayout" => layouts::destroy_descriptor_set_layout,
        b"vkCreatePipelineLayout" => layouts::create_pipeline_layout,
        b"vkDestroyPipelineLayout" => layouts::destroy_pipeline_layout,
        b"vkCreateDescriptorUpdateTemplate" | b"vkCreateDescriptorUpdateTemplateKHR" =>
            layouts::create_descriptor_update_template,
        b"vkDestroyDescriptorUpdateTemplate" | b"vkDestroyDescriptorUpdateTemplateKHR" =>
            layouts::destroy_descriptor_update_template,

        b"vkCreateComputePipelines" => pipelines::create_compute_pipelines,
        b"vkCreateGraphicsPipelines" => pipelines::create_graphics_pipelines,
        b"vkCreateRayTracingPipelinesKHR" => pipelines::create_ray_tracing_pipelines,
        b"vkCreateRayTracingPipelinesNV" => pipelines::create_ray_tracing_pipelines_nv,
        b"vkCreateExecutionGraphPipelinesAMDX" => pipelines::create_execution_graph_pipelines,
        b"vkCreateDataGraphPipelinesARM" => pipelines::create_data_graph_pipelines,
        b"vkGetPipelineKeyKHR" => pipelines::get_pipeline_key,
        b"vkCreatePipelineBinariesKHR" => pipelines::create_pipeline_binaries,
        b"vkDestroyPipeline" => pipelines::destroy_pipeline,
        b"vkCreateRenderPass" => pipelines::create_render_pass,
        b"vkCreateRenderPass2" | b"vkCreateRenderPass2KHR" => pipelines::create_render_pass2,
        b"vkDestroyRenderPass" => pipelines::destroy_render_pass,

        b"vkCreateShadersEXT" => shader_objects::create_shaders,
        b"vkDestroyShaderEXT" => shader_objects::destroy_shader,
        b"vkGetShaderBinaryDataEXT" => shader_objects::get_shader_binary_data,

        b"vkBeginCommandBuffer" => commands::begin_command_buffer,
        b"vkEndCommandBuffer" => commands::end_command_buffer,
        b"vkCmdSetVertexInputEXT" => vertex_input::cmd_set_vertex_input,
        b"vkCmdBindPipeline" => commands::cmd_bind_pipeline,
        b"vkCmdBindShadersEXT" => commands::cmd_bind_shaders,
        b"vkCmdBindDescriptorSets" => commands::cmd_bind_descriptor_sets,
        b"vkCmdBindDescriptorSets2" | b"vkCmdBindDescriptorSets2KHR" => commands::cmd_bind_descriptor_sets2,
        b"vkCmdPushDescriptorSet" | b"vkCmdPushDescriptorSetKHR" => commands::cmd_push_descriptor_set,
        b"vkCmdPushDescriptorSet2" | b"vkCmdPushDescriptorSet2KHR" => commands::cmd_push_descriptor_set2,
        b"vkCmdPushDescriptorSetWithTemplate" | b"vkCmdPushDescriptorSetWithTemplateKHR" =>
            commands::cmd_push_descriptor_set_with_template,
        b"vkCmdPushDescriptorSetWithTemplate2" | b"vkCmdPushDescriptorSetWithTemplate2KHR" =>
            commands::cmd_push_descriptor_set_with_template2,
        b"vkCmdBindDescriptorBuffersEXT" => commands::cmd_bind_descriptor_buffers,
        b"vkCmdSetDescriptorBufferOffsetsEXT" => commands::cmd_set_descriptor_buffer_offsets,
        b"vkCmdSetDescriptorBufferOffsets2EXT" => commands::cmd_set_descriptor_buffer_offsets2,
        b"vkCmdBindDescriptorBufferEmbeddedSamplersEXT" => commands::cmd_bind_embedded_samplers,
        b"vkCmdBindDescriptorBufferEmbeddedSamplers2EXT" => commands::cmd_bind_embedded_samplers2,
        b"vkCmdBindSamplerHeapEXT" => commands::cmd_bind_sampler_heap,
        b"vkCmdBindResourceHeapEXT" => commands::cmd_bind_resource_heap,
        b"vkCmdPushDataEXT" => commands::cmd_push_data,
        b"vkCmdExecuteCommands" => commands::cmd_execute_commands,
    }
}
