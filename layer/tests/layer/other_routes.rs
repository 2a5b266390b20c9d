//! The routes that lavapipe does not have, over the mock driver.

use crate::mock::{BinaryInfo, Gpu, Mock};
use crate::shaders::{COMPUTE, SAMPLE, STORE, STORE_SPIRV, TINTED, UNKNOWN};
use airlift::contract::{FIRST_CONSTEXPR_SAMPLER_BINDING, FIRST_TEXTURE_BINDING};
use airlift_test_support::{Stage, vk};
use std::collections::HashSet;
use std::ptr::{from_ref, null};
use vk::Handle;

#[test]
fn a_module_identifier_depends_on_the_code_alone_and_asks_for_the_code() {
    let mock = Mock::new(Gpu::default());
    let of_module = mock.command::<vk::PFN_vkGetShaderModuleIdentifierEXT>(c"vkGetShaderModuleIdentifierEXT").unwrap();
    let of_code: vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT =
        mock.command(c"vkGetShaderModuleCreateInfoIdentifierEXT").unwrap();
    let [mut first, mut same, mut other] = [vk::ShaderModuleIdentifierEXT::default(); 3];
    unsafe {
        of_module(mock.device, mock.module(&STORE), &mut first);
        of_code(mock.device, &Stage::code_info(&STORE), &mut same);
        of_module(mock.device, mock.module(&UNKNOWN), &mut other);
    }
    assert!(first.identifier_size == 32 && first.identifier == same.identifier && first.identifier != other.identifier);

    let mut named = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(&first.identifier);
    let stage = vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).name(c"store").push_next(&mut named);
    let info =
        vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
    assert_eq!((mock.create(&info.stage(stage)), mock.take_seen()), (vk::Result::PIPELINE_COMPILE_REQUIRED, vec![]));
}

#[test]
fn a_pipeline_key_is_taken_from_what_the_pipeline_would_be() {
    #[repr(C)]
    #[derive(Default)]
    struct Key([usize; 2], u32, [u8; 32]);
    let mock = Mock::new(Gpu::default());
    let get: unsafe extern "system" fn(vk::Device, *const vk::BaseInStructure, *mut Key) -> vk::Result =
        mock.command(c"vkGetPipelineKeyKHR").unwrap();
    let info = mock.kernel(&STORE, c"store");
    let wrapper = vk::BaseInStructure { p_next: (&raw const info).cast(), ..Default::default() };
    assert_eq!(
        [unsafe { get(mock.device, &wrapper, &mut Key::default()) }, mock.create(&info)],
        [vk::Result::SUCCESS; 2]
    );
    let seen = mock.take_seen();
    assert_eq!(seen[0], seen[1]);

    let mut global = Key([0; 2], 32, [0; 32]);
    assert_eq!(unsafe { get(mock.device, null(), &mut global) }, vk::Result::SUCCESS);
    assert_ne!(global.2, [0; 32], "the translator's version belongs in the global key");
}

fn create_binaries(mock: &Mock, info: &BinaryInfo) -> vk::Result {
    let create: unsafe extern "system" fn(vk::Device, &BinaryInfo, usize, usize) -> vk::Result =
        mock.command(c"vkCreatePipelineBinariesKHR").unwrap();
    unsafe { create(mock.device, info, 0, 0) }
}

fn binaries_from(mock: &Mock, info: &vk::ComputePipelineCreateInfo) -> vk::Result {
    let wrapper = vk::BaseInStructure { p_next: from_ref(info).cast(), ..Default::default() };
    create_binaries(mock, &BinaryInfo { pipeline_info: Some(&wrapper), ..Default::default() })
}

#[test]
fn pipeline_binaries_are_made_from_the_translation() {
    let mock = Mock::new(Gpu::default());
    let info = mock.kernel(&STORE, c"store");
    assert_eq!([binaries_from(&mock, &info), mock.create(&info)], [vk::Result::SUCCESS; 2]);
    let seen = mock.take_seen();
    assert_eq!(seen[0], seen[1]);

    assert_eq!(binaries_from(&mock, &mock.kernel(&UNKNOWN, c"unknown")), vk::Result::ERROR_UNKNOWN);
    assert!(mock.take_seen().is_empty() && mock.take_messages().contains("air.no_such_thing"));
}

#[test]
fn a_pipeline_has_no_binary_while_the_layer_supplies_its_sampler() {
    let slots = [
        (0, vk::DescriptorType::STORAGE_BUFFER),
        (FIRST_TEXTURE_BINDING, vk::DescriptorType::SAMPLED_IMAGE),
        (FIRST_CONSTEXPR_SAMPLER_BINDING, vk::DescriptorType::SAMPLER),
    ];
    let slot = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(COMPUTE);
    let slots = slots.map(|(binding, kind)| slot.binding(binding).descriptor_type(kind));
    for (count, expected) in [(2, vk::Result::ERROR_INITIALIZATION_FAILED), (3, vk::Result::SUCCESS)] {
        let mock = Mock::new(Gpu::default());
        let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots[..count]);
        let sets = [mock.object(c"vkCreateDescriptorSetLayout", &set)];
        let layout =
            mock.object(c"vkCreatePipelineLayout", &vk::PipelineLayoutCreateInfo::default().set_layouts(&sets));
        let info = mock.kernel(&SAMPLE, c"sample").layout(layout);
        let (code, pipeline) = mock.create_with(c"vkCreateComputePipelines", &info);
        assert_eq!(code, vk::Result::SUCCESS, "{}", mock.take_messages());
        assert_eq!(create_binaries(&mock, &BinaryInfo { pipeline, ..Default::default() }), expected);
        assert_eq!(binaries_from(&mock, &info), expected);
        assert_eq!(mock.take_messages().contains("constexpr samplers"), count == 2);
    }
}

#[test]
fn code_beside_pipeline_binaries_is_ignored() {
    let mock = Mock::new(Gpu::default());
    let binaries = [1u64];
    for (count, expected) in [(1, vk::Result::SUCCESS), (0, vk::Result::ERROR_INVALID_SHADER_NV)] {
        // The words of `VkPipelineBinaryInfoKHR`.
        let chained = [1_000_483_002, 0, count, binaries.as_ptr() as u64];
        let p_next = chained.as_ptr().cast();
        let kernel = vk::ComputePipelineCreateInfo { p_next, ..mock.kernel(&UNKNOWN, c"unknown") };
        assert_eq!(mock.create(&kernel), expected);

        let stages = [kernel.stage.stage(vk::ShaderStageFlags::VERTEX)];
        let graphics = vk::GraphicsPipelineCreateInfo { p_next, ..Default::default() }.stages(&stages);
        assert_eq!(mock.create_with(c"vkCreateGraphicsPipelines", &graphics).0, expected);
        let rays = vk::RayTracingPipelineCreateInfoNV { p_next, ..Default::default() }.stages(&stages);
        assert_eq!(mock.create_with(c"vkCreateRayTracingPipelinesNV", &rays).0, expected);
        assert_eq!(mock.take_messages().is_empty(), count == 1);
    }
}

#[test]
fn a_driver_that_merges_equal_pipelines_keeps_libraries_apart() {
    let mock = Mock::new(Gpu::default());
    let stages = [mock.kernel(&TINTED, c"tinted").stage.stage(vk::ShaderStageFlags::FRAGMENT)];
    let mut parts =
        vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(vk::GraphicsPipelineLibraryFlagsEXT::FRAGMENT_SHADER);
    let info = vk::GraphicsPipelineCreateInfo::default().flags(vk::PipelineCreateFlags::LIBRARY_KHR);
    let info = info.stages(&stages).push_next(&mut parts);
    let mut handles = HashSet::new();
    for _ in 0..300 {
        let (code, handle) = mock.create_with(c"vkCreateGraphicsPipelines", &info);
        assert_eq!(code, vk::Result::SUCCESS);
        assert!(handles.insert(handle));
    }
}

/// `create` makes a pipeline of one stage. It must reach the driver with SPIR-V, and not with AIR.
#[track_caller]
fn assert_takes_only_spirv(
    route: &str,
    refusal: vk::Result,
    create: impl Fn(&Mock, &[vk::PipelineShaderStageCreateInfo]) -> (vk::Result, vk::Pipeline),
) {
    let mock = Mock::new(Gpu::default());
    assert_eq!(create(&mock, &[mock.kernel(&STORE, c"store").stage]), (refusal, vk::Pipeline::null()));
    let message = mock.take_messages();
    assert!(message.contains("\"store\"") && message.contains(route), "{message}");
    assert_eq!(create(&mock, &[mock.kernel(&STORE_SPIRV, c"main").stage]).0, vk::Result::SUCCESS);
}

#[test]
fn execution_graphs_refuse_air() {
    assert_takes_only_spirv("execution graph", vk::Result::ERROR_INVALID_SHADER_NV, |mock, stages| {
        let info = vk::ExecutionGraphPipelineCreateInfoAMDX::default().stages(stages);
        mock.create_with(c"vkCreateExecutionGraphPipelinesAMDX", &info)
    });
}

#[test]
fn nvidias_ray_tracing_refuses_air() {
    assert_takes_only_spirv("ray tracing", vk::Result::ERROR_INVALID_SHADER_NV, |mock, stages| {
        mock.create_with(
            c"vkCreateRayTracingPipelinesNV",
            &vk::RayTracingPipelineCreateInfoNV::default().stages(stages),
        )
    });
}

#[test]
fn shader_groups_refuse_air() {
    assert_takes_only_spirv("shader group", vk::Result::ERROR_INVALID_SHADER_NV, |mock, stages| {
        let groups = [vk::GraphicsShaderGroupCreateInfoNV::default().stages(stages)];
        let mut groups = vk::GraphicsPipelineShaderGroupsCreateInfoNV::default().groups(&groups);
        mock.create_with(
            c"vkCreateGraphicsPipelines",
            &vk::GraphicsPipelineCreateInfo::default().push_next(&mut groups),
        )
    });
}

#[test]
fn data_graphs_refuse_air() {
    // The words of `VkDataGraphPipelineCreateInfoARM`, and of the structure that names its module.
    type Create =
        unsafe extern "system" fn(vk::Device, u64, u64, u32, &[u64; 6], usize, &mut vk::Pipeline) -> vk::Result;
    assert_takes_only_spirv("data graph", vk::Result::ERROR_UNKNOWN, |mock, stages| {
        let shader = [1_000_507_007, 0, stages[0].module.as_raw(), stages[0].p_name as u64, 0, 0, 0];
        let (info, mut pipeline) = ([1_000_507_000, shader.as_ptr() as u64, 0, 0, 0, 0], vk::Pipeline::from_raw(0xBAD));
        let create = mock.command::<Create>(c"vkCreateDataGraphPipelinesARM").unwrap();
        (unsafe { create(mock.device, 0, 0, 1, &info, 0, &mut pipeline) }, pipeline)
    });
}
