//! Push descriptors, kept so that they can be pushed again.

use super::bind_point::Content;
use super::{Followed, hook, points_of, shortcut};
use crate::device::Device;
use crate::driver::{Allocator, Driver, enabled};
use crate::ffi;
use ash::vk::{self, DescriptorType as Type, PipelineBindPoint as Point};
use std::ffi::c_void;

pub struct Write {
    entry: vk::DescriptorUpdateTemplateEntry,
    images: Vec<vk::DescriptorImageInfo>,
    buffers: Vec<vk::DescriptorBufferInfo>,
    views: Vec<vk::BufferView>,
}

enum Payload {
    Image,
    Buffer,
    View,
}

/// `None` for types that no Metal function or ordinary graphics shader pushes, such as acceleration structures.
fn payload_of(kind: Type) -> Option<Payload> {
    match kind {
        Type::SAMPLER
        | Type::COMBINED_IMAGE_SAMPLER
        | Type::SAMPLED_IMAGE
        | Type::STORAGE_IMAGE
        | Type::INPUT_ATTACHMENT => Some(Payload::Image),
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Some(Payload::Buffer),
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Some(Payload::View),
        _ => None,
    }
}

impl Write {
    /// # Safety
    /// `data` holds the descriptors that `entry` describes.
    unsafe fn of_entry(entry: vk::DescriptorUpdateTemplateEntry, data: *const c_void) -> Option<Self> {
        unsafe fn gather<T>(entry: vk::DescriptorUpdateTemplateEntry, data: *const c_void) -> Vec<T> {
            // SAFETY: the promise made to `of_entry`.
            let read =
                |index| unsafe { data.byte_add(entry.offset + index * entry.stride).cast::<T>().read_unaligned() };
            (0..entry.descriptor_count as usize).map(read).collect()
        }
        let mut write = Self { entry, images: Vec::new(), buffers: Vec::new(), views: Vec::new() };
        // SAFETY: the caller's promise.
        unsafe {
            match payload_of(entry.descriptor_type)? {
                Payload::Image => write.images = gather(entry, data),
                Payload::Buffer => write.buffers = gather(entry, data),
                Payload::View => write.views = gather(entry, data),
            }
        }
        Some(write)
    }

    /// # Safety
    /// `write` is valid.
    unsafe fn of(write: &vk::WriteDescriptorSet) -> Option<Self> {
        let (data, stride) = match payload_of(write.descriptor_type)? {
            Payload::Image => (write.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
            Payload::Buffer => (write.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>()),
            Payload::View => (write.p_texel_buffer_view.cast::<c_void>(), size_of::<vk::BufferView>()),
        };
        let &vk::WriteDescriptorSet { dst_binding, dst_array_element, descriptor_count, descriptor_type, .. } = write;
        let entry = vk::DescriptorUpdateTemplateEntry {
            dst_binding,
            dst_array_element,
            descriptor_count,
            descriptor_type,
            offset: 0,
            stride,
        };
        // SAFETY: the caller's promise. Immutable samplers need no data.
        unsafe { Self::of_entry(entry, (!data.is_null()).then_some(data)?) }
    }

    pub fn replaces(&self, older: &Self) -> bool {
        let start = |write: &Self| (write.entry.dst_binding, write.entry.dst_array_element);
        start(self) == start(older) && self.entry.descriptor_count >= older.entry.descriptor_count
    }

    pub fn to_vulkan(&self) -> vk::WriteDescriptorSet<'_> {
        vk::WriteDescriptorSet::default()
            .dst_binding(self.entry.dst_binding)
            .dst_array_element(self.entry.dst_array_element)
            .descriptor_type(self.entry.descriptor_type)
            .image_info(&self.images)
            .buffer_info(&self.buffers)
            .texel_buffer_view(&self.views)
            .descriptor_count(self.entry.descriptor_count)
    }
}

unsafe fn pushed(writes: *const vk::WriteDescriptorSet, count: u32) -> Content {
    // SAFETY: the callers pass the application's array.
    unsafe { Content::Pushed(ffi::array(writes, count).iter().filter_map(|write| Write::of(write)).collect()) }
}

hook!(push_set(
    followed, point: Point, layout: vk::PipelineLayout, set: u32, count: u32, writes: *const vk::WriteDescriptorSet
) {
    followed.follow(point, layout, set, pushed(writes, count));
});

hook!(push_set2(followed, info: *const vk::PushDescriptorSetInfoKHR) {
    let it = &*info;
    for point in points_of(it.stage_flags) {
        followed.follow(point, it.layout, it.set, pushed(it.p_descriptor_writes, it.descriptor_write_count));
    }
});

/// An update template for push descriptors.
pub struct Template {
    point: Point,
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
}

impl Followed<'_> {
    unsafe fn follow_template(&mut self, push: &vk::PushDescriptorSetWithTemplateInfoKHR) {
        let Some(template) = self.device.objects.templates.get(push.descriptor_update_template) else { return };
        // SAFETY: the callers pass the application's arguments.
        let writes = template.entries.iter().filter_map(|&entry| unsafe { Write::of_entry(entry, push.p_data) });
        self.follow(template.point, push.layout, push.set, Content::Pushed(writes.collect()));
    }
}

hook!(push_template(
    followed, template: vk::DescriptorUpdateTemplate, layout: vk::PipelineLayout, set: u32, data: *const c_void
) {
    let push = vk::PushDescriptorSetWithTemplateInfoKHR { p_data: data, ..Default::default() };
    followed.follow_template(&push.descriptor_update_template(template).layout(layout).set(set));
});

hook!(push_template2(followed, info: *const vk::PushDescriptorSetWithTemplateInfoKHR) {
    followed.follow_template(&*info);
});

pub unsafe extern "system" fn create_template(
    device: vk::Device,
    info: *const vk::DescriptorUpdateTemplateCreateInfo,
    allocator: Allocator,
    handle: *mut vk::DescriptorUpdateTemplate,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            enabled(state.driver.create_template)?(device, info, allocator, handle).result()?;
            let info = &*info;
            if info.template_type == vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR {
                let entries = ffi::array(info.p_descriptor_update_entries, info.descriptor_update_entry_count).to_vec();
                state.objects.templates.insert(*handle, Template { point: info.pipeline_bind_point, entries });
            }
            Ok(())
        })
    }
}

pub unsafe extern "system" fn destroy_template(
    device: vk::Device,
    handle: vk::DescriptorUpdateTemplate,
    allocator: Allocator,
) {
    // SAFETY: valid usage.
    unsafe {
        Device::call_void(device, |state| {
            state.objects.templates.remove(handle);
            state.driver.destroy_template.inspect(|destroy| destroy(device, handle, allocator));
        });
    }
}
