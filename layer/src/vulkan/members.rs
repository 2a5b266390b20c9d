//! The pointer members of [`Valid`] structures, as slices, strings and references.
//!
//! Only members that Vulkan never ignores are here, since an ignored pointer may dangle. Each method has the name of
//! its member, less the `p_`.

use super::declarations::{DataGraphShaderModuleCreateInfo, PipelineBinaryCreateInfo, PipelineCreateInfo};
use super::ffi;
use super::valid::Valid;
use ash::vk;
use std::ffi::{CStr, c_char};

type Stage<'a> = Valid<vk::PipelineShaderStageCreateInfo<'a>>;

/// Each row reads: structure, method, element, and how to make the slice from a pointer and a count.
macro_rules! arrays {
    ($($structure:ident::$name:ident -> [$element:ty] = $module:ident::array($first:ident, $count:ident);)*) => {$(
        impl<'a> Valid<vk::$structure<'a>> {
            pub fn $name(&self) -> &[$element] {
                // SAFETY: Vulkan requires this pointer to lead to as many valid elements as this count says.
                unsafe { $module::array(self.$first, self.$count) }
            }
        }
    )*};
}

arrays! {
    LayerSettingsCreateInfoEXT::settings -> [Valid<vk::LayerSettingEXT<'a>>] = Valid::array(p_settings, setting_count);

    DescriptorSetLayoutCreateInfo::bindings -> [vk::DescriptorSetLayoutBinding<'a>] =
        ffi::array(p_bindings, binding_count);
    PipelineLayoutCreateInfo::set_layouts -> [vk::DescriptorSetLayout] = ffi::array(p_set_layouts, set_layout_count);
    PipelineLayoutCreateInfo::push_constant_ranges -> [vk::PushConstantRange] =
        ffi::array(p_push_constant_ranges, push_constant_range_count);
    ShaderCreateInfoEXT::set_layouts -> [vk::DescriptorSetLayout] = ffi::array(p_set_layouts, set_layout_count);
    ShaderCreateInfoEXT::push_constant_ranges -> [vk::PushConstantRange] =
        ffi::array(p_push_constant_ranges, push_constant_range_count);

    SpecializationInfo::map_entries -> [vk::SpecializationMapEntry] = ffi::array(p_map_entries, map_entry_count);
    PipelineShaderStageModuleIdentifierCreateInfoEXT::identifier -> [u8] = ffi::array(p_identifier, identifier_size);
    PipelineLibraryCreateInfoKHR::libraries -> [vk::Pipeline] = ffi::array(p_libraries, library_count);
    PipelineDynamicStateCreateInfo::dynamic_states -> [vk::DynamicState] =
        ffi::array(p_dynamic_states, dynamic_state_count);
    GraphicsPipelineShaderGroupsCreateInfoNV::groups -> [Valid<vk::GraphicsShaderGroupCreateInfoNV<'a>>] =
        Valid::array(p_groups, group_count);
    GraphicsShaderGroupCreateInfoNV::stages -> [Stage<'a>] = Valid::array(p_stages, stage_count);
    RayTracingPipelineCreateInfoKHR::stages -> [Stage<'a>] = Valid::array(p_stages, stage_count);
    RayTracingPipelineCreateInfoNV::stages -> [Stage<'a>] = Valid::array(p_stages, stage_count);
    ExecutionGraphPipelineCreateInfoAMDX::stages -> [Stage<'a>] = Valid::array(p_stages, stage_count);

    DescriptorUpdateTemplateCreateInfo::descriptor_update_entries -> [vk::DescriptorUpdateTemplateEntry] =
        ffi::array(p_descriptor_update_entries, descriptor_update_entry_count);
    BindDescriptorSetsInfoKHR::descriptor_sets -> [vk::DescriptorSet] =
        ffi::array(p_descriptor_sets, descriptor_set_count);
    BindDescriptorSetsInfoKHR::dynamic_offsets -> [u32] = ffi::array(p_dynamic_offsets, dynamic_offset_count);
    PushDescriptorSetInfoKHR::descriptor_writes -> [Valid<vk::WriteDescriptorSet<'a>>] =
        Valid::array(p_descriptor_writes, descriptor_write_count);

    RenderPassCreateInfo::subpasses -> [Valid<vk::SubpassDescription<'a>>] = Valid::array(p_subpasses, subpass_count);
    RenderPassCreateInfo2::subpasses -> [Valid<vk::SubpassDescription2<'a>>] = Valid::array(p_subpasses, subpass_count);
    RenderPassMultiviewCreateInfo::view_masks -> [u32] = ffi::array(p_view_masks, subpass_count);
    RenderPassCreateInfo::attachments -> [vk::AttachmentDescription] = ffi::array(p_attachments, attachment_count);
    RenderPassCreateInfo2::attachments -> [vk::AttachmentDescription2<'a>] = ffi::array(p_attachments, attachment_count);
    SubpassDescription::color_attachments -> [vk::AttachmentReference] =
        ffi::array(p_color_attachments, color_attachment_count);
    SubpassDescription2::color_attachments -> [vk::AttachmentReference2<'a>] =
        ffi::array(p_color_attachments, color_attachment_count);
}

/// Arrays whose size is given in bytes.
macro_rules! bytes {
    ($($structure:ident::$name:ident = ($first:ident, $size:ident);)*) => {$(
        impl Valid<vk::$structure<'_>> {
            pub fn $name(&self) -> &[u8] {
                // SAFETY: Vulkan requires this pointer to lead to this many bytes, and bytes need no alignment.
                unsafe { ffi::array(self.$first.cast(), self.$size) }
            }
        }
    )*};
}

bytes! {
    ShaderModuleCreateInfo::code = (p_code, code_size);
    ShaderCreateInfoEXT::code = (p_code, code_size);
    SpecializationInfo::data = (p_data, data_size);
}

macro_rules! strings {
    ($($structure:ty: $name:ident = $pointer:ident;)*) => {$(
        impl Valid<$structure> {
            pub fn $name(&self) -> &CStr {
                // SAFETY: Vulkan requires this member to be null or a terminated string.
                unsafe { ffi::string(self.$pointer) }
            }
        }
    )*};
}

strings! {
    vk::ApplicationInfo<'_>: engine_name = p_engine_name;
    vk::LayerSettingEXT<'_>: layer_name = p_layer_name;
    vk::LayerSettingEXT<'_>: setting_name = p_setting_name;
    vk::PipelineShaderStageCreateInfo<'_>: name = p_name;
    vk::ShaderCreateInfoEXT<'_>: name = p_name;
    DataGraphShaderModuleCreateInfo: name = p_name;
}

/// Members that point to one structure, or are null.
macro_rules! optional {
    ($($structure:ident::$name:ident -> $target:ty = $pointer:ident;)*) => {$(
        impl<'a> Valid<vk::$structure<'a>> {
            pub fn $name(&self) -> Option<&Valid<$target>> {
                // SAFETY: Vulkan requires this member to be null or to point to a valid structure.
                unsafe { Valid::from_ptr(self.$pointer) }
            }
        }
    )*};
}

optional! {
    InstanceCreateInfo::application_info -> vk::ApplicationInfo<'a> = p_application_info;
    DeviceCreateInfo::enabled_features -> vk::PhysicalDeviceFeatures = p_enabled_features;
    PipelineShaderStageCreateInfo::specialization_info -> vk::SpecializationInfo<'a> = p_specialization_info;
    ShaderCreateInfoEXT::specialization_info -> vk::SpecializationInfo<'a> = p_specialization_info;
    GraphicsPipelineCreateInfo::dynamic_state -> vk::PipelineDynamicStateCreateInfo<'a> = p_dynamic_state;
    SubpassDescription::depth_stencil_attachment -> vk::AttachmentReference = p_depth_stencil_attachment;
    SubpassDescription2::depth_stencil_attachment -> vk::AttachmentReference2<'a> = p_depth_stencil_attachment;
}

impl<'a> Valid<vk::ComputePipelineCreateInfo<'a>> {
    pub fn stage(&self) -> &Stage<'a> {
        // SAFETY: a structure is valid only if those within it are.
        unsafe { Valid::from_ref(&self.stage) }
    }
}

impl Valid<PipelineBinaryCreateInfo> {
    pub fn pipeline_create_info(&self) -> Option<&Valid<PipelineCreateInfo>> {
        // SAFETY: Vulkan requires this member to be null or to point to a valid structure.
        unsafe { Valid::from_ptr(self.p_pipeline_create_info) }
    }
}

impl Valid<vk::InstanceCreateInfo<'_>> {
    pub fn enabled_extension_names(&self) -> Vec<&CStr> {
        // SAFETY: Vulkan requires this many names.
        unsafe { string_array(self.pp_enabled_extension_names, self.enabled_extension_count) }
    }
}

impl Valid<vk::DeviceCreateInfo<'_>> {
    pub fn enabled_extension_names(&self) -> Vec<&CStr> {
        // SAFETY: Vulkan requires this many names.
        unsafe { string_array(self.pp_enabled_extension_names, self.enabled_extension_count) }
    }
}

/// # Safety
/// `first` is null, or points to `count` strings that live for `'a`.
unsafe fn string_array<'a>(first: *const *const c_char, count: u32) -> Vec<&'a CStr> {
    // SAFETY: the caller vouches for the array.
    let pointers = unsafe { ffi::array(first, count) };
    // SAFETY: the caller vouches for each string.
    pointers.iter().map(|&text| unsafe { ffi::string(text) }).collect()
}
