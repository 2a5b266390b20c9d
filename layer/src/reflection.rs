//! Reflection for C, in the structures of `include/airlift.h`, which documents them.
//!
//! A module or a stage's create-info goes in. What the application needs to build its layout comes out, with all its
//! arrays and strings in one arena, so that one call frees it.

use crate::context::Context;
use crate::device::Device;
use crate::failure::Failure;
use crate::translation::{AirStage, OnMiss, Translator};
use crate::vulkan::{Valid, ffi};
use airlift::layout::Convention;
use airlift::{Cause, Producer, contract};
use airlift_vulkan::sampler::SamplerDescription;
use airlift_vulkan::sys::{self, Binding, Function, Variable};
use airlift_vulkan::{bit_mask, layout_binding, stages};
use ash::vk::{self, ShaderStageFlags as Stages};
use bumpalo::Bump;
use std::ffi::c_char;
use std::ptr;

const NOT_AN_AIR_MODULE: Cause = Cause::NotAir("not a shader module that holds Metal functions");

/// What C sees, and after it the arena that it points into.
#[repr(C)]
pub struct Reflection {
    visible: sys::Reflection,
    arena: Bump,
}

/// The functions of a module. Their names live as long as it does.
pub fn list_functions(context: &Context, module: vk::ShaderModule) -> Result<Vec<Function>, Failure> {
    let module = context.modules.get(module).ok_or(NOT_AN_AIR_MODULE)?;
    let mut functions = Vec::new();
    for (function, name) in module.library.functions().zip(module.c_names()) {
        functions.push(Function { p_name: name.as_ptr(), stage: stages::of(function) });
    }
    Ok(functions)
}

/// Translates the function that `stage` names, to find out what it uses.
pub fn reflect(context: &Context, stage: &Valid<vk::PipelineShaderStageCreateInfo>) -> Result<Reflection, Failure> {
    let air = AirStage::of_pipeline_stage(context, stage)?.ok_or(NOT_AN_AIR_MODULE)?;
    let mut translator = Translator::new(context, OnMiss::Translate);
    let mut options = translator.options(&air, Producer::Unknown);

    // There is no layout to count off.
    if air.convention().is_counting() {
        options.constants.set_u32(contract::CONVENTION, Convention::Airlift.number());
    }
    // With the threadgroup size given this is the pipeline's own translation, which it will find in the cache.
    // Without, the application is still finding out what to give.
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
        let mut bindings: Vec<_> = source.bindings.iter().map(|it| binding(&arena, device, it, stage)).collect();
        for used in source.tessellation.iter().flat_map(|tessellation| &tessellation.control_bindings) {
            bindings.push(binding(&arena, device, used, Stages::TESSELLATION_CONTROL));
        }
        let constants = source.constants.iter().map(|it| variable(&arena, &it.name, &it.type_name, it.id));
        let attributes = source.attributes.iter().map(|it| variable(&arena, &it.name, &it.type_name, it.location));
        let visible = sys::Reflection {
            binding_count: bindings.len() as u32,
            p_bindings: arena.alloc_slice_copy(&bindings).as_ptr(),
            constant_count: constants.len() as u32,
            p_constants: arena.alloc_slice_fill_iter(constants).as_ptr(),
            attribute_count: attributes.len() as u32,
            p_attributes: arena.alloc_slice_fill_iter(attributes).as_ptr(),
            buffers_by_address: bit_mask(&source.buffers_by_address),
            threadgroup_arguments: bit_mask(&source.threadgroup_arguments),
            static_threadgroup_memory: source.static_threadgroup_memory,
            max_threads_per_threadgroup: source.max_threads_per_threadgroup.unwrap_or(0),
            push_constant_size: source.push_constant_size,
            p_json: allocate_string(&arena, &serde_json::to_string(source).unwrap_or_default()),
        };
        Self { visible, arena }
    }
}

fn binding(arena: &Bump, device: &Device, source: &airlift::Binding, stage: Stages) -> Binding {
    let p_constexpr_sampler = match &source.sampler {
        Some(state) => {
            let sampler = SamplerDescription::new(state, device.capabilities.anisotropy_limit());
            ptr::from_ref(arena.alloc(sampler.create_info()))
        }
        None => ptr::null(),
    };
    Binding {
        p_name: allocate_string(arena, &source.name),
        set: source.set,
        layout_binding: layout_binding(source, stage),
        written: source.written.into(),
        p_constexpr_sampler,
    }
}

fn variable(arena: &Bump, name: &str, type_name: &str, index: u32) -> Variable {
    Variable { p_name: allocate_string(arena, name), p_type: allocate_string(arena, type_name), index }
}

fn allocate_string(arena: &Bump, text: &str) -> *const c_char {
    arena.alloc_slice_copy(ffi::c_string(text).as_bytes_with_nul()).as_ptr().cast()
}
