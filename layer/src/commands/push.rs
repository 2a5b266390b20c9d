//! Push descriptors, copied so that they can be pushed again.
//!
//! They arrive as `VkWriteDescriptorSet`s, or as raw data that an update template describes. Both become
//! [`DescriptorWrite`]s, which own their descriptors.

use crate::vulkan::declarations::{self, ChainedDescriptors};
use crate::vulkan::{HandleMap, Valid};
use ash::vk::{self, DescriptorType as Type, DescriptorUpdateTemplateEntry as TemplateEntry};
use bumpalo::Bump;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

/// A `VkWriteDescriptorSet` that owns its array.
pub struct DescriptorWrite {
    binding: u32,
    array_element: u32,
    count: u32,
    descriptor_type: Type,
    payload: Payload,
}

enum Payload {
    Images(Vec<vk::DescriptorImageInfo>),
    Buffers(Vec<vk::DescriptorBufferInfo>),
    TexelBuffers(Vec<vk::BufferView>),
    Chained { structure: vk::StructureType, handles: Vec<u64> },
}

/// Which structure describes one descriptor.
enum PayloadKind {
    Image,
    Buffer,
    TexelBuffer,
    /// A handle or an address, which a write lists in a chained structure of this type.
    Chained(vk::StructureType),
}

impl PayloadKind {
    /// `None` for the types that Vulkan does not allow in a push: dynamic buffers, inline blocks and mutable ones.
    fn of(descriptor_type: Type) -> Option<Self> {
        let chained = |structure| Some(Self::Chained(structure));
        match descriptor_type {
            Type::SAMPLER
            | Type::COMBINED_IMAGE_SAMPLER
            | Type::SAMPLED_IMAGE
            | Type::STORAGE_IMAGE
            | Type::SAMPLE_WEIGHT_IMAGE_QCOM
            | Type::BLOCK_MATCH_IMAGE_QCOM
            | Type::INPUT_ATTACHMENT => Some(Self::Image),
            Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Some(Self::Buffer),
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Some(Self::TexelBuffer),
            Type::ACCELERATION_STRUCTURE_KHR => {
                chained(vk::StructureType::WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR)
            }
            Type::ACCELERATION_STRUCTURE_NV => {
                chained(vk::StructureType::WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_NV)
            }
            declarations::PARTITIONED_ACCELERATION_STRUCTURE => {
                chained(declarations::WRITE_PARTITIONED_ACCELERATION_STRUCTURE)
            }
            declarations::TENSOR => chained(declarations::WRITE_TENSOR),
            _ => None,
        }
    }
}

impl DescriptorWrite {
    /// `None` if there is nothing to push again.
    pub fn copy(write: &Valid<vk::WriteDescriptorSet>) -> Option<Self> {
        let (data, stride) = match PayloadKind::of(write.descriptor_type)? {
            PayloadKind::Image => (write.p_image_info.cast::<c_void>(), size_of::<vk::DescriptorImageInfo>()),
            PayloadKind::Buffer => (write.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>()),
            PayloadKind::TexelBuffer => (write.p_texel_buffer_view.cast(), size_of::<vk::BufferView>()),
            PayloadKind::Chained(structure) => {
                let entry = write.chain().find(|entry| entry.structure == structure)?;
                // SAFETY: each structure that `PayloadKind` names has this layout.
                let chained = unsafe { &*entry.node.cast::<ChainedDescriptors>() };
                (chained.p_descriptors.cast(), size_of::<u64>())
            }
        };
        // Immutable samplers need no data.
        if data.is_null() {
            return None;
        }
        let entry = TemplateEntry {
            dst_binding: write.dst_binding,
            dst_array_element: write.dst_array_element,
            descriptor_count: write.descriptor_count,
            descriptor_type: write.descriptor_type,
            offset: 0,
            stride,
        };
        // SAFETY: the entry describes the array that goes with the write's type.
        unsafe { Self::read(&entry, data) }
    }

    /// # Safety
    /// `data` holds the descriptors that `entry` describes.
    unsafe fn read(entry: &TemplateEntry, data: *const c_void) -> Option<Self> {
        let payload = match PayloadKind::of(entry.descriptor_type)? {
            // SAFETY: descriptors of this type are image infos.
            PayloadKind::Image => Payload::Images(unsafe { read_strided(entry, data) }),
            // SAFETY: descriptors of this type are buffer infos.
            PayloadKind::Buffer => Payload::Buffers(unsafe { read_strided(entry, data) }),
            // SAFETY: descriptors of this type are buffer views.
            PayloadKind::TexelBuffer => Payload::TexelBuffers(unsafe { read_strided(entry, data) }),
            PayloadKind::Chained(structure) => {
                // SAFETY: descriptors of this type are 64-bit handles or addresses.
                Payload::Chained { structure, handles: unsafe { read_strided(entry, data) } }
            }
        };
        Some(Self {
            binding: entry.dst_binding,
            array_element: entry.dst_array_element,
            count: entry.descriptor_count,
            descriptor_type: entry.descriptor_type,
            payload,
        })
    }

    /// Whether this write leaves nothing of an `older` one to the same set.
    pub fn replaces(&self, older: &Self) -> bool {
        self.binding == older.binding && self.array_element == older.array_element && self.count >= older.count
    }

    pub fn to_vulkan<'a>(&'a self, arena: &'a Bump) -> vk::WriteDescriptorSet<'a> {
        let write = vk::WriteDescriptorSet::default()
            .dst_binding(self.binding)
            .dst_array_element(self.array_element)
            .descriptor_type(self.descriptor_type);
        match &self.payload {
            Payload::Images(images) => write.image_info(images),
            Payload::Buffers(buffers) => write.buffer_info(buffers),
            Payload::TexelBuffers(views) => write.texel_buffer_view(views),
            Payload::Chained { structure, handles } => {
                let chained = arena.alloc(ChainedDescriptors {
                    s_type: *structure,
                    p_next: ptr::null(),
                    count: self.count,
                    p_descriptors: handles.as_ptr(),
                });
                vk::WriteDescriptorSet { p_next: ptr::from_ref(chained).cast(), descriptor_count: self.count, ..write }
            }
        }
    }
}

/// # Safety
/// `data` holds a `T` at each place that `entry` describes.
unsafe fn read_strided<T>(entry: &TemplateEntry, data: *const c_void) -> Vec<T> {
    let read = |index: usize| {
        let element = data.wrapping_byte_add(entry.offset + index * entry.stride).cast::<T>();
        // SAFETY: the caller vouches for the element. The application chooses the offsets, so it may be unaligned.
        unsafe { element.read_unaligned() }
    };
    (0..entry.descriptor_count as usize).map(read).collect()
}

/// An update template for push descriptors.
pub struct UpdateTemplate {
    pub point: vk::PipelineBindPoint,
    entries: Vec<TemplateEntry>,
}

impl UpdateTemplate {
    /// # Safety
    /// `data` is what the application has passed with this template.
    pub unsafe fn read_writes(&self, data: *const c_void) -> Vec<DescriptorWrite> {
        // SAFETY: such data holds what each of the entries describes.
        self.entries.iter().filter_map(|entry| unsafe { DescriptorWrite::read(entry, data) }).collect()
    }
}

/// A device's templates for push descriptors. Those for ordinary sets do not concern the layer.
#[derive(Default)]
pub struct UpdateTemplates {
    templates: HandleMap<vk::DescriptorUpdateTemplate, UpdateTemplate>,
}

impl UpdateTemplates {
    pub fn insert(&self, handle: vk::DescriptorUpdateTemplate, info: &Valid<vk::DescriptorUpdateTemplateCreateInfo>) {
        if info.template_type == vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR {
            let entries = info.descriptor_update_entries().to_vec();
            self.templates.insert(handle, UpdateTemplate { point: info.pipeline_bind_point, entries });
        }
    }

    pub fn get(&self, handle: vk::DescriptorUpdateTemplate) -> Option<Arc<UpdateTemplate>> {
        self.templates.get(handle)
    }

    pub fn remove(&self, handle: vk::DescriptorUpdateTemplate) {
        self.templates.remove(handle);
    }
}
