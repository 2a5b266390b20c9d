//! `vkGetInstanceProcAddr` and `vkGetDeviceProcAddr`. No draw or dispatch is hooked.

use crate::device::DEVICES;
use crate::instance::INSTANCES;
use crate::{api, commands, device, ffi, identifier, instance, layout, module, pipeline, shader_object, tooling};
use ash::vk;
use std::ffi::c_char;

macro_rules! hooks {
    ($name:expr, $($($spelling:literal)|+ => $hook:path,)*) => {
        match $name {
            // SAFETY: the application casts the pointer back to the signature that goes with the name.
            $($($spelling)|+ => unsafe { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>($hook as *const ()) },)*
            _ => None,
        }
    };
}

/// Instance commands that exist whatever is below.
fn own_instance_command(name: &[u8]) -> vk::PFN_vkVoidFunction {
    hooks! { name,
        b"vkGetInstanceProcAddr" => get_instance_proc_addr,
        b"vkCreateInstance" => instance::create_instance,
        b"vkDestroyInstance" => instance::destroy_instance,
        b"vkCreateDevice" => device::create_device,
        b"vkGetPhysicalDeviceToolProperties" | b"vkGetPhysicalDeviceToolPropertiesEXT" => tooling::get_tools,
    }
}

/// Device commands that exist whatever is below.
fn own_device_command(name: &[u8]) -> vk::PFN_vkVoidFunction {
    hooks! { name,
        b"vkGetDeviceProcAddr" => get_device_proc_addr,
        b"vkEnumerateFunctionsAIRLIFT" => api::enumerate_functions,
        b"vkReflectFunctionAIRLIFT" => api::reflect_function,
        b"vkFreeReflectionAIRLIFT" => api::free_reflection,
        b"vkGetCacheStatisticsAIRLIFT" => api::get_cache_statistics,
        b"vkGetTargetAIRLIFT" => api::get_target,
    }
}

/// Device commands that exist only if they exist below.
fn device_hook(name: &[u8]) -> vk::PFN_vkVoidFunction {
    hooks! { name,
        b"vkDestroyDevice" => device::destroy_device,
        b"vkCreateShaderModule" => module::create_module,
        b"vkDestroyShaderModule" => module::destroy_module,
        b"vkGetShaderModuleIdentifierEXT" => identifier::of_module,
        b"vkGetShaderModuleCreateInfoIdentifierEXT" => identifier::of_code,
        b"vkCreateDescriptorSetLayout" => layout::create_set_layout,
        b"vkDestroyDescriptorSetLayout" => layout::destroy_set_layout,
        b"vkCreatePipelineLayout" => layout::create_pipeline_layout,
        b"vkDestroyPipelineLayout" => layout::destroy_pipeline_layout,
        b"vkCreateComputePipelines" => pipeline::compute::create_pipelines,
        b"vkCreateGraphicsPipelines" => pipeline::graphics::create_pipelines,
        b"vkCreateRayTracingPipelinesKHR" => pipeline::refused::create_ray_pipelines,
        b"vkCreateRayTracingPipelinesNV" => pipeline::refused::create_ray_pipelines_nv,
        b"vkCreateExecutionGraphPipelinesAMDX" => pipeline::refused::create_execution_graphs,
        b"vkCreateDataGraphPipelinesARM" => pipeline::refused::create_data_graphs,
        b"vkGetPipelineKeyKHR" => pipeline::binary::get_key,
        b"vkCreatePipelineBinariesKHR" => pipeline::binary::create_binaries,
        b"vkDestroyPipeline" => pipeline::destroy_pipeline,
        b"vkDestroyRenderPass" => pipeline::pins::destroy_render_pass,
        b"vkCreateShadersEXT" => shader_object::create_shaders,
        b"vkDestroyShaderEXT" => shader_object::destroy_shader,
        b"vkGetShaderBinaryDataEXT" => shader_object::get_binary,
        b"vkBeginCommandBuffer" => commands::begin,
        b"vkEndCommandBuffer" => commands::end,
        b"vkCmdBindPipeline" => commands::bind_pipeline,
        b"vkCmdBindShadersEXT" => commands::bind_shaders,
        b"vkCmdBindDescriptorSets" => commands::bind_sets,
        b"vkCmdBindDescriptorSets2" | b"vkCmdBindDescriptorSets2KHR" => commands::bind_sets2,
        b"vkCmdPushDescriptorSet" | b"vkCmdPushDescriptorSetKHR" => commands::push::push_set,
        b"vkCmdPushDescriptorSet2" | b"vkCmdPushDescriptorSet2KHR" => commands::push::push_set2,
        b"vkCmdPushDescriptorSetWithTemplate" | b"vkCmdPushDescriptorSetWithTemplateKHR" =>
            commands::push::push_template,
        b"vkCmdPushDescriptorSetWithTemplate2" | b"vkCmdPushDescriptorSetWithTemplate2KHR" =>
            commands::push::push_template2,
        b"vkCreateDescriptorUpdateTemplate" | b"vkCreateDescriptorUpdateTemplateKHR" =>
            commands::push::create_template,
        b"vkDestroyDescriptorUpdateTemplate" | b"vkDestroyDescriptorUpdateTemplateKHR" =>
            commands::push::destroy_template,
    }
}

pub unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage.
    ffi::guard_void(|| unsafe {
        let bytes = ffi::string(name).to_bytes();
        own_instance_command(bytes).or(own_device_command(bytes)).or_else(|| {
            let below = (INSTANCES.get(instance)?.look_up_below)(instance, name)?;
            device_hook(bytes).or(Some(below))
        })
    })
}

pub unsafe extern "system" fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage.
    ffi::guard_void(|| unsafe {
        let bytes = ffi::string(name).to_bytes();
        own_device_command(bytes).or_else(|| {
            let below = (DEVICES.get(device)?.look_up_below)(device, name)?;
            device_hook(bytes).or(Some(below))
        })
    })
}
