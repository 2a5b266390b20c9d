//! What a stage needs, copied out of the layer's C structures, and the conversions that fill such structures.

use crate::{descriptor_types, sys};
use ash::vk;
use std::ffi::{CStr, c_char};
use std::slice;

/// `VkReflectionAIRLIFT`, as owned data.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reflection {
    /// Those that the function uses under the given constants.
    pub bindings: Vec<Binding>,
    pub constants: Vec<Variable>,
    pub attributes: Vec<Variable>,
    /// Bit n: `[[buffer(n)]]` is read through the address table.
    pub buffers_by_address: u32,
    /// Bit n: `[[threadgroup(n)]]` is used, and needs a length.
    pub threadgroup_arguments: u32,
    /// In bytes.
    pub static_threadgroup_memory: u32,
    /// 0 for a stage without threadgroups.
    pub max_threads_per_threadgroup: u32,
    /// In bytes, from offset 0.
    pub push_constant_size: u32,
    /// All that `airlift reflect` prints.
    pub json: String,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binding {
    /// The Metal argument's.
    pub name: String,
    pub set: u32,
    pub layout_binding: vk::DescriptorSetLayoutBinding<'static>,
    pub written: bool,
    /// Leave a binding that has one out of the layout, and the layer supplies it.
    pub constexpr_sampler: Option<vk::SamplerCreateInfo<'static>>,
}

/// A function constant or an attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    /// In Metal's words, such as `float4`.
    pub type_name: String,
    /// A function constant's id, or an attribute's location.
    pub index: u32,
}

impl Reflection {
    /// # Safety
    /// `raw` is from the layer, and has not been freed.
    pub(crate) unsafe fn copy(raw: &sys::Reflection) -> Self {
        // SAFETY: the layer's arrays are never null and have their stated lengths, and its strings are terminated.
        unsafe {
            let binding = |raw: &sys::Binding| Binding {
                name: copy_string(raw.p_name),
                set: raw.set,
                layout_binding: raw.layout_binding,
                written: raw.written != vk::FALSE,
                constexpr_sampler: raw.p_constexpr_sampler.as_ref().copied(),
            };
            let variable = |raw: &sys::Variable| Variable {
                name: copy_string(raw.p_name),
                type_name: copy_string(raw.p_type),
                index: raw.index,
            };
            let bindings = slice::from_raw_parts(raw.p_bindings, raw.binding_count as usize);
            let constants = slice::from_raw_parts(raw.p_constants, raw.constant_count as usize);
            let attributes = slice::from_raw_parts(raw.p_attributes, raw.attribute_count as usize);
            Self {
                bindings: bindings.iter().map(binding).collect(),
                constants: constants.iter().map(variable).collect(),
                attributes: attributes.iter().map(variable).collect(),
                buffers_by_address: raw.buffers_by_address,
                threadgroup_arguments: raw.threadgroup_arguments,
                static_threadgroup_memory: raw.static_threadgroup_memory,
                max_threads_per_threadgroup: raw.max_threads_per_threadgroup,
                push_constant_size: raw.push_constant_size,
                json: copy_string(raw.p_json),
            }
        }
    }
}

/// # Safety
/// `text` is a terminated string.
pub(crate) unsafe fn copy_string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// What a set layout needs for `binding` of `stage`. The count is 0 for an array whose length nothing has given.
pub fn layout_binding(
    binding: &airlift::Binding,
    stage: vk::ShaderStageFlags,
) -> vk::DescriptorSetLayoutBinding<'static> {
    vk::DescriptorSetLayoutBinding::default()
        .binding(binding.binding)
        .descriptor_type(descriptor_types::to_vulkan(binding.descriptor_type).unwrap_or_default())
        .descriptor_count(if binding.count == 0 { 0 } else { binding.element.saturating_add(binding.count) })
        .stage_flags(stage)
}

/// A bit for each index that has one.
pub fn bit_mask(indices: &[u32]) -> u32 {
    let mut mask = 0;
    for &index in indices {
        mask |= 1u32.checked_shl(index).unwrap_or(0);
    }
    mask
}
