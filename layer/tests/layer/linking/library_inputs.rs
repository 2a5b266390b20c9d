//! A pipeline library is built after its call has returned, and uses only what the application still vouches for.

use super::NUMBERED;
use crate::shaders::{UPPER_HALF_SPIRV, show, target, upper_half};
use airlift_test_support::{Config, Draw, Function, Gpu, Instance, Owned, Stage, ash, vk};
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use vk::{DynamicState, GraphicsPipelineLibraryFlagsEXT as Parts};

/// A library with all parts of `info` but its vertex input.
fn library<'g>(gpu: &'g Gpu, info: vk::GraphicsPipelineCreateInfo) -> Owned<'g, vk::Pipeline> {
    let shaders = Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER;
    let mut parts =
        vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(shaders | Parts::FRAGMENT_OUTPUT_INTERFACE);
    gpu.graphics_pipeline(info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut parts)).unwrap()
}

/// Links a [`library`], which validation then sees.
fn assert_links(gpu: &Gpu, library: vk::Pipeline, layout: vk::PipelineLayout) {
    let libraries = [library];
    let mut link = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(Parts::VERTEX_INPUT_INTERFACE);
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let triangles = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let info = vk::GraphicsPipelineCreateInfo::default().vertex_input_state(&input).input_assembly_state(&triangles);
    gpu.graphics_pipeline(info.layout(layout).push_next(&mut parts).push_next(&mut link)).unwrap();
    gpu.instance.assert_valid();
}

/// Callbacks that count how often memory is freed.
fn counting_allocator(frees: &AtomicUsize) -> vk::AllocationCallbacks<'_> {
    type Scope = vk::SystemAllocationScope;
    unsafe extern "system" fn allocate(_: *mut c_void, size: usize, alignment: usize, _: Scope) -> *mut c_void {
        unsafe { libc::memalign(alignment, size) }
    }
    unsafe extern "system" fn grow(_: *mut c_void, old: *mut c_void, size: usize, _: usize, _: Scope) -> *mut c_void {
        unsafe { libc::realloc(old, size) }
    }
    unsafe extern "system" fn free(frees: *mut c_void, memory: *mut c_void) {
        unsafe { &*frees.cast::<AtomicUsize>() }.fetch_add(1, Relaxed);
        unsafe { libc::free(memory) };
    }
    vk::AllocationCallbacks::default()
        .user_data(ptr::from_ref(frees).cast_mut().cast())
        .pfn_allocation(Some(allocate))
        .pfn_reallocation(Some(grow))
        .pfn_free(Some(free))
}

#[test]
fn an_allocator_is_not_called_once_its_objects_are_destroyed() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_GRAPHICS_PIPELINE_LIBRARY_NAME) {
        return;
    }
    let target = target(&gpu);
    let code = show(NUMBERED[0]);
    let draw = Draw::new(Function::new(&UPPER_HALF_SPIRV, "main"), Function::new(&code, "show"), &target);
    let bindings = gpu.bindings(&draw.stages());
    let frees = AtomicUsize::new(0);
    let allocator = counting_allocator(&frees);

    let subpasses = [vk::SubpassDescription::default()];
    let pass = vk::RenderPassCreateInfo::default().subpasses(&subpasses);
    let pass = unsafe { gpu.create_render_pass(&pass, Some(&allocator)) }.unwrap();
    let module = unsafe { gpu.create_shader_module(&Stage::code_info(&UPPER_HALF_SPIRV), Some(&allocator)) }.unwrap();
    let vertex = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::VERTEX);
    let fragment = gpu.stage(vk::ShaderStageFlags::FRAGMENT, &draw.functions[1].1).unwrap();
    let stages = [vertex.module(module).name(c"main"), fragment.info()];
    let library = draw.with_state(&gpu, |mut info| {
        info.p_color_blend_state = ptr::null();
        library(&gpu, info.stages(&stages).layout(*bindings.layout).render_pass(pass))
    });
    unsafe { gpu.destroy_shader_module(module, Some(&allocator)) };
    unsafe { gpu.destroy_render_pass(pass, Some(&allocator)) };

    let frees_when_destroyed = frees.load(Relaxed);
    assert_links(&gpu, *library, *bindings.layout);
    drop(library);
    assert_eq!(frees.load(Relaxed), frees_when_destroyed);
}

/// `None`, with the test reported as skipped, if the driver lacks some of the dynamic state.
fn gpu_with_dynamic_state() -> Option<Gpu> {
    let instance = Instance::new(&Config::default());
    let extensions = [
        vk::KHR_PIPELINE_LIBRARY_NAME,
        vk::EXT_GRAPHICS_PIPELINE_LIBRARY_NAME,
        vk::EXT_EXTENDED_DYNAMIC_STATE3_NAME,
        vk::EXT_COLOR_WRITE_ENABLE_NAME,
    ];
    if extensions.iter().any(|extension| instance.skips_without(extension)) {
        return None;
    }
    let mut libraries = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default().graphics_pipeline_library(true);
    let mut writes = vk::PhysicalDeviceColorWriteEnableFeaturesEXT::default().color_write_enable(true);
    let mut dynamic = vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT::default()
        .extended_dynamic_state3_sample_mask(true)
        .extended_dynamic_state3_color_blend_enable(true)
        .extended_dynamic_state3_color_blend_equation(true)
        .extended_dynamic_state3_color_write_mask(true);
    let names = extensions.map(|extension| extension.as_ptr());
    let info = vk::DeviceCreateInfo::default().enabled_extension_names(&names);
    Some(unsafe {
        Gpu::from_info(instance, info.push_next(&mut libraries).push_next(&mut writes).push_next(&mut dynamic))
    })
}

#[test]
fn pointers_that_vulkan_ignores_may_dangle() {
    let Some(gpu) = gpu_with_dynamic_state() else { return };
    let target = target(&gpu);
    let vertex = upper_half(NUMBERED);
    let fragment = show(NUMBERED[0]);
    let draw = Draw::new(Function::new(&vertex, "upper"), Function::new(&fragment, "show"), &target);
    let bindings = gpu.bindings(&draw.stages());
    let pass = gpu.pass(&draw);
    let stages: Vec<_> = draw.functions.iter().map(|(stage, function)| gpu.stage(*stage, function).unwrap()).collect();
    let stages: Vec<_> = stages.iter().map(Stage::info).collect();

    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
        DynamicState::VIEWPORT,
        DynamicState::SCISSOR,
        DynamicState::SAMPLE_MASK_EXT,
        DynamicState::COLOR_BLEND_ENABLE_EXT,
        DynamicState::COLOR_BLEND_EQUATION_EXT,
        DynamicState::COLOR_WRITE_MASK_EXT,
        DynamicState::COLOR_WRITE_ENABLE_EXT,
    ]);
    let mut viewports = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    viewports.p_viewports = ptr::dangling();
    viewports.p_scissors = ptr::dangling();
    let mut samples =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    samples.p_sample_mask = ptr::dangling();
    let mut writes = vk::PipelineColorWriteCreateInfoEXT { attachment_count: 1, ..Default::default() };
    writes.p_color_write_enables = ptr::dangling();
    let mut blend = vk::PipelineColorBlendStateCreateInfo::default().push_next(&mut writes);
    blend.attachment_count = 1;
    blend.p_attachments = ptr::dangling();

    let library = draw.with_state(&gpu, |info| {
        let info = info.stages(&stages).layout(*bindings.layout).render_pass(*pass.render_pass);
        let info = info.dynamic_state(&dynamic).viewport_state(&viewports).multisample_state(&samples);
        // The subpass has no depth attachment.
        library(
            &gpu,
            vk::GraphicsPipelineCreateInfo { p_depth_stencil_state: ptr::dangling(), ..info.color_blend_state(&blend) },
        )
    });
    assert_links(&gpu, *library, *bindings.layout);
}

#[test]
fn the_blend_state_of_a_subpass_with_no_colour_may_dangle() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_GRAPHICS_PIPELINE_LIBRARY_NAME) {
        return;
    }
    let target = target(&gpu);
    let code = upper_half(NUMBERED);
    let vertex = Function::new(&code, "upper");
    let draw = Draw::new(vertex.clone(), Function::new(&[], ""), &target);
    let bindings = gpu.bindings(&draw.stages());
    let subpasses = [vk::SubpassDescription2::default()];
    let pass = unsafe { gpu.create_render_pass2(&vk::RenderPassCreateInfo2::default().subpasses(&subpasses), None) };
    let pass = gpu.own(pass, ash::Device::destroy_render_pass);
    let vertex = gpu.stage(vk::ShaderStageFlags::VERTEX, &vertex).unwrap();
    let stages = [vertex.info()];
    let library = draw.with_state(&gpu, |mut info| {
        info.p_color_blend_state = ptr::dangling();
        library(&gpu, info.stages(&stages).layout(*bindings.layout).render_pass(*pass))
    });
    assert_links(&gpu, *library, *bindings.layout);
}
