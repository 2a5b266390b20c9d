//! SPIR-V applications do not notice the layer.

use crate::mock::{self, Mock};
use crate::resources::reruns_alone;
use crate::shaders::{STORE_SPIRV, Store, assert_works};
use airlift_test_support::{Function, Gpu, Grid, layer_folder, tools, vk};
use std::collections::BTreeSet;
use std::process::Command;
use vk::Handle;

#[test]
fn a_spirv_kernel_runs_with_its_own_constants_and_is_never_translated() {
    let code = tools::glsl(
        "comp",
        "#version 450
         layout(constant_id = 7) const uint factor = 1;
         layout(binding = 0) buffer Data { uint data[]; };
         void main() { data[gl_GlobalInvocationID.x] *= factor; }",
    );
    let gpu = Gpu::new();
    let data = gpu.buffer(&[1u32, 2, 3]);
    gpu.dispatch(&Function::new(&code, "main").constant(7, 5u32).buffer(0, &data), Grid::groups([3, 1, 1], [1; 3]));
    assert_eq!(data.read::<u32>(), [5, 10, 15]);
    let statistics = gpu.cache_statistics();
    assert_eq!((statistics.hits, statistics.misses), (0, 0));
}

#[test]
fn code_that_is_not_metal_reaches_the_layers_below() {
    let gpu = Gpu::new();
    let module = gpu.module(bytemuck::cast_slice(&[0x1234_5678u32; 16]));
    assert!(module.is_ok());
    assert!(!gpu.instance.take_validation_errors().is_empty(), "validation should have seen the code");
}

#[test]
fn destroy_commands_take_null() {
    let gpu = Gpu::new();
    unsafe {
        gpu.destroy_shader_module(vk::ShaderModule::null(), None);
        gpu.destroy_pipeline(vk::Pipeline::null(), None);
        gpu.destroy_pipeline_layout(vk::PipelineLayout::null(), None);
        gpu.destroy_descriptor_set_layout(vk::DescriptorSetLayout::null(), None);
        gpu.destroy_descriptor_update_template(vk::DescriptorUpdateTemplate::null(), None);
        gpu.destroy_render_pass(vk::RenderPass::null(), None);
    }
    assert_works(&gpu, 1);
}

/// The validation messages of a program, with or without our layer above validation.
fn validation_messages(program: &[&str], with_layer: bool) -> BTreeSet<String> {
    layer_folder();
    let ours = if with_layer { "VK_LAYER_AIRLIFT_metal_air:" } else { "" };
    let mut command = Command::new("xvfb-run");
    // Without -noreset the server restarts between the connections of vulkaninfo.
    command.args(["--auto-servernum", "--server-args=-noreset -screen 0 640x480x24"]).args(program);
    command.env("VK_INSTANCE_LAYERS", format!("{ours}VK_LAYER_KHRONOS_validation")).env("AIRLIFT_LOG_LEVEL", "info");
    let output = command.output().expect("run scripts/setup.sh");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    assert_eq!(text.contains("airlift: info: cache: 0 hits, 0 misses"), with_layer, "{text}");
    let is_message = |word: &&str| word.starts_with("VUID-") || word.starts_with("UNASSIGNED-");
    text.split_whitespace().filter(is_message).map(Into::into).collect()
}

#[test]
fn vkcube_and_vulkaninfo_run_and_validation_says_nothing_new() {
    for program in [&["vkcube", "--c", "20"][..], &["vulkaninfo"]] {
        let (with, without) = (validation_messages(program, true), validation_messages(program, false));
        assert!(with.is_subset(&without), "{program:?}: {with:?}");
    }
}

#[test]
fn binds_reach_the_driver_of_their_own_device() {
    // Alone in a process, the first device's binds take the shortcut, which the second has to close.
    if reruns_alone() {
        return;
    }
    let mock = Mock::new(mock::Gpu::default());
    let bind = mock.command::<vk::PFN_vkCmdBindPipeline>(c"vkCmdBindPipeline").unwrap();
    let bind_in_mock = || {
        // The mock's device serves as its command buffer.
        unsafe { bind(Handle::from_raw(mock.device.as_raw()), vk::PipelineBindPoint::COMPUTE, vk::Pipeline::null()) };
        assert_eq!(mock.take_messages(), "bound");
    };
    bind_in_mock();
    let gpu = Gpu::new();
    let store = Store::new(&gpu);
    let pipeline = gpu.compute_pipeline(store.stage(&STORE_SPIRV, "main", 3).info(), *store.bindings.layout).unwrap();
    assert_eq!(store.run(*pipeline), 3);
    bind_in_mock();
}
