//! The commands of `include/airlift.h`, which documents them.

use crate::cache::Statistics;
use crate::device::Device;
use crate::failure::Failure;
use crate::ffi;
use crate::layout::accepted_types;
use crate::request::Request;
use crate::samplers::Sampler;
use crate::translator::Translator;
use airlift::{Cause, Producer, Stage};
use ash::vk::{self, ShaderStageFlags as Stages};
use bumpalo::Bump;
use std::ffi::c_char;
use std::ptr::{from_mut, null};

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
struct Array<T>(u32, *const T);

/// `VkReflectionAIRLIFT`, and after it what C does not see.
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

impl Reflection {
    fn new(device: &Device, source: &airlift::Reflection, stage: Stages) -> Self {
        fn array<T>(arena: &Bump, items: impl ExactSizeIterator<Item = T>) -> Array<T> {
            Array(items.len() as u32, arena.alloc_slice_fill_iter(items).as_ptr())
        }
        let arena = Bump::new();
        let text = |text: &str| arena.alloc_slice_copy(ffi::c_string(text).as_bytes_with_nul()).as_ptr().cast();
        let variable = |name, type_name, index| Variable { name: text(name), type_name: text(type_name), index };
        let mask = |indices: &[u32]| indices.iter().filter_map(|&index| 1u32.checked_shl(index)).fold(0, |a, b| a | b);
        let binding = |used: &airlift::Binding| Binding {
            name: text(&used.name),
            set: used.set,
            layout_binding: vk::DescriptorSetLayoutBinding::default()
                .binding(used.binding)
                .descriptor_type(accepted_types(used.descriptor)[0])
                .descriptor_count(used.count)
                .stage_flags(stage),
            written: used.written.into(),
            constexpr_sampler: used
                .sampler
                .map_or(null(), |it| from_mut(arena.alloc(Sampler::new(device, &it).info()))),
        };
        Self {
            bindings: array(&arena, source.bindings.iter().map(binding)),
            constants: array(&arena, source.constants.iter().map(|it| variable(&it.name, &it.type_name, it.id))),
            attributes: array(
                &arena,
                source.attributes.iter().map(|it| variable(&it.name, &it.type_name, it.location)),
            ),
            buffers_by_address: mask(&source.buffers_by_address),
            threadgroup_arguments: mask(&source.threadgroup_arguments),
            static_threadgroup_memory: source.static_threadgroup_memory,
            max_threads_per_threadgroup: source.max_threads_per_threadgroup.unwrap_or(0),
            push_constant_size: source.push_constant_size,
            json: text(&serde_json::to_string(source).unwrap_or_default()),
            arena,
        }
    }
}

fn not_air() -> Failure {
    Cause::NotAir("not a shader module that holds Metal functions").into()
}

pub unsafe extern "system" fn enumerate_functions(
    device: vk::Device,
    module: vk::ShaderModule,
    count: *mut u32,
    out: *mut Function,
) -> vk::Result {
    let stage_of = |function: airlift::Function| match function.stage() {
        Stage::Kernel => Stages::COMPUTE,
        Stage::Vertex => Stages::VERTEX,
        Stage::Fragment => Stages::FRAGMENT,
        Stage::Mesh => Stages::MESH_EXT,
        Stage::Object => Stages::TASK_EXT,
        _ => Stages::empty(),
    };
    // SAFETY: the usage that the header states.
    unsafe {
        Device::call(device, |state| {
            let module = state.objects.modules.get(module).ok_or_else(|| not_air().report(state))?;
            let functions = || module.library.functions();
            let names = module.c_names.get_or_init(|| functions().map(|it| ffi::c_string(it.name())).collect());
            let list =
                names.iter().zip(functions()).map(|(name, it)| Function { name: name.as_ptr(), stage: stage_of(it) });
            ffi::enumerate(&list.collect::<Vec<_>>(), count, out)
        })
    }
}

pub unsafe extern "system" fn reflect_function(
    device: vk::Device,
    stage: *const vk::PipelineShaderStageCreateInfo,
    out: *mut *mut Reflection,
) -> vk::Result {
    // SAFETY: the usage that the header states.
    unsafe {
        Device::call(device, |state| {
            *out = std::ptr::null_mut();
            let request = Request::of(state, &*stage).and_then(|request| request.ok_or_else(not_air));
            let reflection = request.and_then(|request| reflect(state, &request));
            *out = Box::into_raw(Box::new(reflection.map_err(|failure| failure.report(state))?));
            Ok(())
        })
    }
}

fn reflect(device: &Device, request: &Request) -> Result<Reflection, Failure> {
    let mut translator = Translator::new(device);
    let mut options = translator.options(request, Producer::Unknown);
    // With the threadgroup size given this is the pipeline's own translation, which it will find in the cache.
    // Without, the application is still finding out what to give.
    let has_size = request.constants.get(airlift::contract::THREADGROUP_SIZE).is_some();
    options.specializable = !has_size && !request.stage.intersects(Stages::VERTEX | Stages::FRAGMENT);
    Ok(Reflection::new(device, &translator.translate(request, options)?.reflection, request.stage))
}

pub unsafe extern "system" fn free_reflection(_: vk::Device, reflection: *mut Reflection) {
    if !reflection.is_null() {
        // SAFETY: the header says that it came from `reflect_function`.
        drop(unsafe { Box::from_raw(reflection) });
    }
}

pub unsafe extern "system" fn get_cache_statistics(device: vk::Device, out: *mut Statistics) {
    // SAFETY: the usage that the header states.
    unsafe { Device::call_void(device, |state| out.write(state.cache.statistics())) }
}

pub unsafe extern "system" fn get_target(
    device: vk::Device,
    stage: Stages,
    size: *mut u32,
    json: *mut u8,
) -> vk::Result {
    // SAFETY: the usage that the header states.
    unsafe {
        Device::call(device, |state| {
            let target = serde_json::to_string(&state.abilities.target(stage)).unwrap_or_default();
            ffi::enumerate(ffi::c_string(&target).as_bytes_with_nul(), size, json)
        })
    }
}
