//! A translated function, and its reflection as C reads it.

use crate::arena::Arena;
use airlift_vulkan::sampler::SamplerDescription;
use airlift_vulkan::{bit_mask, layout_binding, stages};
use ash::vk;
use std::ffi::c_char;
use std::ptr;

/// The device's limit is unknown, so the caller applies it.
const ANY_ANISOTROPY: u32 = u32::MAX;

/// `AirliftShader`
pub struct Shader {
    pub source: airlift::Shader,
    pub reflection: Reflection,
    _arena: Arena,
}

/// `AirliftBinding`
#[repr(C)]
#[derive(Clone, Copy)]
struct Binding {
    name: *const c_char,
    set: u32,
    written: vk::Bool32,
    layout_binding: vk::DescriptorSetLayoutBinding<'static>,
    constexpr_sampler: *const vk::SamplerCreateInfo<'static>,
}

/// `AirliftVariable`
#[repr(C)]
#[derive(Clone, Copy)]
struct Variable {
    name: *const c_char,
    type_name: *const c_char,
    index: u32,
}

/// `AirliftReflection`
#[repr(C)]
pub struct Reflection {
    name: *const c_char,
    stage: vk::ShaderStageFlags,
    binding_count: u32,
    constant_count: u32,
    attribute_count: u32,
    bindings: *const *const Binding,
    constants: *const *const Variable,
    attributes: *const *const Variable,
    buffers_by_address: u32,
    threadgroup_arguments: u32,
    static_threadgroup_memory: u32,
    max_threads_per_threadgroup: u32,
    push_constant_size: u32,
    subgroup_size: u32,
    full_subgroups: vk::Bool32,
    features: *const *const c_char,
    warnings: *const *const c_char,
    json: *const c_char,
}

impl Shader {
    pub fn new(source: airlift::Shader) -> Self {
        let arena = Arena::default();
        let reflection = Reflection::new(&arena, &source.reflection);
        Self { source, reflection, _arena: arena }
    }
}

impl Reflection {
    fn new(arena: &Arena, source: &airlift::Reflection) -> Self {
        let stage = stages::to_vulkan(source.stage);
        let variable = |name: &str, type_name: &str, index| {
            arena.value(Variable { name: arena.string(name), type_name: arena.string(type_name), index })
        };
        Self {
            name: arena.string(&source.name),
            stage,
            binding_count: source.bindings.len() as u32,
            constant_count: source.constants.len() as u32,
            attribute_count: source.attributes.len() as u32,
            bindings: arena.list(source.bindings.iter().map(|it| arena.value(Binding::new(arena, it, stage)))),
            constants: arena.list(source.constants.iter().map(|it| variable(&it.name, &it.type_name, it.id))),
            attributes: arena.list(source.attributes.iter().map(|it| variable(&it.name, &it.type_name, it.location))),
            buffers_by_address: bit_mask(&source.buffers_by_address),
            threadgroup_arguments: bit_mask(&source.threadgroup_arguments),
            static_threadgroup_memory: source.static_threadgroup_memory,
            max_threads_per_threadgroup: source.max_threads_per_threadgroup.unwrap_or(0),
            push_constant_size: source.push_constant_size,
            subgroup_size: source.subgroup_size.unwrap_or(0),
            full_subgroups: source.full_subgroups.into(),
            features: arena.list(source.features.iter().map(|feature| arena.string(feature.name()))),
            warnings: arena.list(source.warnings.iter().map(|warning| arena.string(warning))),
            json: arena.string(&serde_json::to_string(source).unwrap_or_default()),
        }
    }
}

impl Binding {
    fn new(arena: &Arena, source: &airlift::Binding, stage: vk::ShaderStageFlags) -> Self {
        let constexpr_sampler = match &source.sampler {
            Some(state) => arena.value(SamplerDescription::new(state, ANY_ANISOTROPY).create_info()),
            None => ptr::null(),
        };
        Self {
            name: arena.string(&source.name),
            set: source.set,
            written: source.written.into(),
            layout_binding: layout_binding(source, stage),
            constexpr_sampler,
        }
    }
}
