//! State that translation depends on, when it is not known until a draw.

use super::NUMBERED;
use super::libraries::showing_fixed_state;
use crate::refusals::assert_refused;
use crate::shaders::{target, upper_half};
use airlift::contract::{SAMPLE_COUNT, SIGNED_ATTRIBUTES};
use airlift_test_support::{Config, Draw, Function, Gpu, Instance, Owned, Refusal, Stage, ash, vk};
use std::ffi::CStr;

/// `None`, with the test reported as skipped, if the driver lacks `extension`.
fn gpu_with(extension: &CStr, features: &mut impl vk::ExtendsDeviceCreateInfo) -> Option<Gpu> {
    if Gpu::new().skips_without(extension) {
        return None;
    }
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let extensions = [extension.as_ptr()];
    let info = vk::DeviceCreateInfo::default().enabled_extension_names(&extensions);
    let info = info.push_next(features).push_next(&mut addresses);
    Some(unsafe { Gpu::from_info(Instance::new(&Config::default()), info) })
}

fn pipeline_with<'g>(gpu: &'g Gpu, draw: &Draw, state: vk::DynamicState) -> Result<Owned<'g, vk::Pipeline>, Refusal> {
    let stages: Vec<_> = draw.stages().iter().map(|(stage, function)| gpu.stage(*stage, function).unwrap()).collect();
    let infos: Vec<_> = stages.iter().map(Stage::info).collect();
    let bindings = gpu.bindings(&draw.stages());
    let pass = gpu.pass(draw);
    let states = [state];
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&states);
    draw.with_state(gpu, |info| {
        let info = info.stages(&infos).dynamic_state(&dynamic);
        gpu.graphics_pipeline(info.layout(*bindings.layout).render_pass(*pass.render_pass))
    })
}

#[test]
fn a_dynamic_sample_count_has_to_be_stated() {
    let features = vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT::default();
    let mut features = features.extended_dynamic_state3_rasterization_samples(true);
    let Some(gpu) = gpu_with(vk::EXT_EXTENDED_DYNAMIC_STATE3_NAME, &mut features) else { return };
    let target = target(&gpu);
    let vertex = upper_half(NUMBERED);
    let [_, fragment] = showing_fixed_state();
    let create = |fragment: Function| {
        let draw = Draw::new(Function::new(&vertex, "upper"), fragment, &target);
        pipeline_with(&gpu, &draw, vk::DynamicState::RASTERIZATION_SAMPLES_EXT)
    };
    assert_refused(create(Function::new(&fragment, "main")), &["0x10008", "dynamic state"]);
    create(Function::new(&fragment, "main").constant(SAMPLE_COUNT, 1u32)).unwrap();
}

#[test]
fn a_dynamic_integer_format_for_a_float_gets_a_warning_unless_it_is_stated() {
    let mut features = vk::PhysicalDeviceVertexInputDynamicStateFeaturesEXT::default().vertex_input_dynamic_state(true);
    let Some(gpu) = gpu_with(vk::EXT_VERTEX_INPUT_DYNAMIC_STATE_NAME, &mut features) else { return };
    let extension = ash::ext::vertex_input_dynamic_state::Device::new(&gpu.instance, &gpu);
    let target = target(&gpu);
    let [vertex, fragment] = showing_fixed_state();
    let warnings = |vertex: Function, format| {
        let draw = Draw::new(vertex, Function::new(&fragment, "main"), &target);
        let _pipeline = pipeline_with(&gpu, &draw, vk::DynamicState::VERTEX_INPUT_EXT).unwrap();
        let bindings = [vk::VertexInputBindingDescription2EXT::default().stride(4).divisor(1)];
        let attributes = [vk::VertexInputAttributeDescription2EXT::default().format(format)];
        gpu.submit(|commands| unsafe { extension.cmd_set_vertex_input(commands, &bindings, &attributes) });
        gpu.instance.take_warnings()
    };
    let vertex = Function::new(&vertex, "main");
    assert!(warnings(vertex.clone().constant(SIGNED_ATTRIBUTES, 1u32), vk::Format::R16G16_SINT).is_empty());
    assert!(warnings(vertex.clone(), vk::Format::R16G16_SNORM).is_empty());
    let warnings = warnings(vertex, vk::Format::R16G16_SINT);
    assert!(matches!(&warnings[..], [warning] if warning.contains("SSCALED")), "{warnings:?}");
}
