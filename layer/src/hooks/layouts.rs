//! The hooks of what describes descriptors: set layouts, pipeline layouts and update templates.
//!
//! These are recorded on every device, since Metal code may come after them. The application's allocator is not used
//! for layouts; [`crate::objects::layout`] says why.

use super::state::{with_device, with_device_void};
use crate::vulkan::dispatch::require;
use crate::vulkan::{Allocator, Valid};
use ash::{RawPtr, vk};
use std::mem::MaybeUninit;

pub unsafe extern "system" fn create_descriptor_set_layout(
    device: Valid<vk::Device>,
    info: &Valid<vk::DescriptorSetLayoutCreateInfo>,
    _allocator: Allocator,
    layout: &mut MaybeUninit<vk::DescriptorSetLayout>,
) -> vk::Result {
    with_device(device, |state| {
        layout.write(state.context.layouts.create_set_layout(state.device(), info)?);
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_descriptor_set_layout(
    device: Valid<vk::Device>,
    layout: vk::DescriptorSetLayout,
    _allocator: Allocator,
) {
    with_device_void(device, |state| state.context.layouts.release_set_layout(layout));
}

pub unsafe extern "system" fn create_pipeline_layout(
    device: Valid<vk::Device>,
    info: &Valid<vk::PipelineLayoutCreateInfo>,
    _allocator: Allocator,
    layout: &mut MaybeUninit<vk::PipelineLayout>,
) -> vk::Result {
    with_device(device, |state| {
        state.device().tracking.note_pipeline_layout(info.set_layout_count);
        layout.write(state.context.layouts.create_pipeline_layout(state.device(), info)?);
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_pipeline_layout(
    device: Valid<vk::Device>,
    layout: vk::PipelineLayout,
    _allocator: Allocator,
) {
    with_device_void(device, |state| state.context.layouts.release_pipeline_layout(layout));
}

pub unsafe extern "system" fn create_descriptor_update_template(
    device: Valid<vk::Device>,
    info: &Valid<vk::DescriptorUpdateTemplateCreateInfo>,
    allocator: Allocator,
    template: &mut MaybeUninit<vk::DescriptorUpdateTemplate>,
) -> vk::Result {
    with_device(device, |state| {
        let create = require(state.device().dispatch.create_descriptor_update_template)?;
        let template = template.write(vk::DescriptorUpdateTemplate::null());
        // SAFETY: the application's call goes down unchanged.
        unsafe { create(*device, info.as_ptr(), allocator.as_raw_ptr(), template) }.result()?;
        state.templates.insert(*template, info);
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_descriptor_update_template(
    device: Valid<vk::Device>,
    template: vk::DescriptorUpdateTemplate,
    allocator: Allocator,
) {
    with_device_void(device, |state| {
        state.templates.remove(template);
        if let Some(destroy) = state.device().dispatch.destroy_descriptor_update_template {
            // SAFETY: the application's call goes down unchanged.
            unsafe { destroy(*device, template, allocator.as_raw_ptr()) };
        }
    });
}
