//! Reflection for C, in the structures of `include/airlift.h`, which documents them.
//!
//! A module or a stage's create-info goes in. What the application needs to build its layout comes out, with all its
//! arrays and strings in one arena, so that one call frees it.

use crate::context::Context;
use crate::device::Device;
use crate::failure::Failure;
use crate::objects::descriptor_types;
use crate::objects::sampler::SamplerDescription;
use crate::translation::{AirStage, OnMiss, Translator};
use crate::vulkan::{Valid, ffi};
use airlift::layout::Convention;
use airlift::{Cause, Producer, Stage, contract};
use ash::vk::{self, ShaderStageFlags as Stages};
use bumpalo::Bump;
use std::ffi::c_char;
use std::ptr;

const NOT_AN_AIR_MODULE: Cause = Cause::NotAir("not a shader module that holds Metal functions");

/// `VkFunctionAIRLIFT`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Function {
    name: *const c_char,
    stage: Stages,
}

/// `VkBindingAIRLIFT`
#[repr(C)]
struct Binding {
    name: *const c_char,
    set: u32,
    layout_binding: vk::DescriptorSetLayoutBinding<'static>,
    written: vk::Bool32,
    constexpr_sampler: *const vk::SamplerCreateInfo<'static>,
}

/// `VkVariableAIRLIFT`
#[repr(C)]
struct Variable {
    name: *const c_char,
    type_name: *const c_char,
    index: u32,
}

/// A count and a pointer, as Vulkan's structures have them.
#[repr(C)]
struct Array<T> {
    count: u32,
    first: *const T,
}

/// `VkReflectionAIRLIFT`, and after it the arena, which C does not see.
#[repr(C)]
pub struct Reflection {
    bindings: Array<Binding>,
    constants: Array<Variable>,
    attributes: Array<Variable>,
    buffers_by_address: u32,
    threadgroup_arguments: u32,
    static_threadgroup_memory: u32,
    max_threads_per_threadgroup: u32,
    push_constant_size: u32,
    json: *const c_char,
    arena: Bump,
}

/// The functions of a module. Their names live as long as it does.
pub fn list_functions(context: &Context, module: vk::ShaderModule) -> Result<Vec<Function>, Failure> {
    let module = context.modules.get(module).ok_or(NOT_AN_AIR_MODULE)?;
    let mut functions = Vec::new();
    for (function, name) in module.library.functions().zip(module.c_names()) {
        // A function that cannot be read is refused when it is used.
        let stage = function.pipeline_stage().unwrap_or(function.stage());
        functions.push(Function { name: name.as_ptr(), stage: vulkan_stage(stage) });
    }
    Ok(functions)
}

/// Translates the function that `stage` names, to find out what it uses.
pub fn reflect(context: &Context, stage: &Valid<vk::PipelineShaderStageCreateInfo>) -> Result<Reflection, Failure> {
    let air = AirStage::of_pipeline_stage(context, stage)?.ok_or(NOT_AN_AIR_MODULE)?;
    let mut translator = Translator::new(context, OnMiss::Translate);
    let mut options = translator.options(&air, Producer::Unknown);

    // With the threadgroup size given this is the pipeline's own translation, which it will find in the cache.
    // Without, the application is still finding out what to give.
    // There is no layout to count off.
    if air.convention().is_counting() {
        options.constants.set_u32(contract::CONVENTION, Convention::Airlift.number());
    }
    let has_threadgroups = !air.stage.intersects(Stages::ALL_GRAPHICS);
    let has_size = air.constants.get(contract::THREADGROUP_SIZE).is_some();
    options.specializable = has_threadgroups && !has_size;
    if options.specializable && air.stage == Stages::COMPUTE {
        lift_workgroup_limits(&mut options.target);
    }

    let translation = translator.translate(&air, options)?;
    Ok(Reflection::new(&context.device, &translation.shader.reflection, air.stage))
}

/// A kernel's pipeline is translated for its own threadgroup size, and then the device's limits do not bind it.
fn lift_workgroup_limits(target: &mut airlift::Target) {
    let roomy = airlift::Target::default();
    target.max_workgroup_size = roomy.max_workgroup_size;
    target.max_workgroup_invocations = roomy.max_workgroup_invocations;
    target.max_workgroup_subgroups = None;
}

impl Reflection {
    fn new(device: &Device, source: &airlift::Reflection, stage: Stages) -> Self {
        let arena = Bump::new();
        let mut bindings: Vec<_> =
            source.bindings.iter().map(|binding| Binding::new(&arena, device, binding, stage)).collect();
        for binding in source.tessellation.iter().flat_map(|tessellation| &tessellation.control_bindings) {
            bindings.push(Binding::new(&arena, device, binding, Stages::TESSELLATION_CONTROL));
        }
        let constants = source
            .constants
            .iter()
            .map(|constant| Variable::new(&arena, &constant.name, &constant.type_name, constant.id));
        let attributes =
            source.attributes.iter().map(|input| Variable::new(&arena, &input.name, &input.type_name, input.location));
        Self {
            bindings: Array::new(&arena, bindings.into_iter()),
            constants: Array::new(&arena, constants),
            attributes: Array::new(&arena, attributes),
            buffers_by_address: bit_mask(&source.buffers_by_address),
            threadgroup_arguments: bit_mask(&source.threadgroup_arguments),
            static_threadgroup_memory: source.static_threadgroup_memory,
            max_threads_per_threadgroup: source.max_threads_per_threadgroup.unwrap_or(0),
            push_constant_size: source.push_constant_size,
            json: allocate_string(&arena, &serde_json::to_string(source).unwrap_or_default()),
            arena,
        }
    }
}

impl Binding {
    fn new(arena: &Bump, device: &Device, source: &airlift::Binding, stage: Stages) -> Self {
        let layout_binding = vk::DescriptorSetLayoutBinding::default()
            .binding(source.binding)
            .descriptor_type(descriptor_types::to_vulkan(source.descriptor_type).unwrap_or_default())
            .descriptor_count(if source.count == 0 { 0 } else { source.element.saturating_add(source.count) })
            .stage_flags(stage);
        let constexpr_sampler = match &source.sampler {
            Some(state) => ptr::from_ref(arena.alloc(SamplerDescription::new(device, state).create_info())),
            None => ptr::null(),
        };
        Self {
            name: allocate_string(arena, &source.name),
            set: source.set,
            layout_binding,
            written: source.written.into(),
            constexpr_sampler,
        }
    }
}

impl Variable {
    fn new(arena: &Bump, name: &str, type_name: &str, index: u32) -> Self {
        Self { name: allocate_string(arena, name), type_name: allocate_string(arena, type_name), index }
    }
}

impl<T> Array<T> {
    fn new(arena: &Bump, items: impl ExactSizeIterator<Item = T>) -> Self {
        let items = arena.alloc_slice_fill_iter(items);
        Self { count: items.len() as u32, first: items.as_ptr() }
    }
}

fn allocate_string(arena: &Bump, text: &str) -> *const c_char {
    arena.alloc_slice_copy(ffi::c_string(text).as_bytes_with_nul()).as_ptr().cast()
}

/// A bit for each index that has one.
fn bit_mask(indices: &[u32]) -> u32 {
    let mut mask = 0;
    for &index in indices {
        mask |= 1u32.checked_shl(index).unwrap_or(0);
    }
    mask
}

/// Empty for a kind of function that Vulkan has no stage for.
fn vulkan_stage(stage: Stage) -> Stages {
    match stage {
        Stage::Kernel => Stages::COMPUTE,
        Stage::Vertex => Stages::VERTEX,
        Stage::TessellationEvaluation => Stages::TESSELLATION_EVALUATION,
        Stage::Fragment => Stages::FRAGMENT,
        Stage::Mesh => Stages::MESH_EXT,
        Stage::Object => Stages::TASK_EXT,
        _ => Stages::empty(),
    }
}
