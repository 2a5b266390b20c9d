//! The ways in which a kernel can reach the driver.

use crate::refusals::assert_refused;
use crate::shaders::{COMPUTE, STORE, Store, UNKNOWN};
use airlift_test_support::{Config, Gpu, Instance, Stage, ash, vk};

#[test]
fn code_chained_to_the_stage() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::KHR_MAINTENANCE5_NAME) {
        return;
    }
    let store = Store::new(&gpu);
    let stage = store.stage(&STORE, "store", 6);
    let inline = |code: &[u8]| {
        let (mut code, mut name) =
            (Stage::code_info(code), vk::DebugUtilsObjectNameInfoEXT::default().object_name(c"stage"));
        name.object_type = vk::ObjectType::SHADER_MODULE;
        let info = stage.info().module(vk::ShaderModule::null()).push_next(&mut code).push_next(&mut name);
        gpu.compute_pipeline(info, *store.bindings.layout)
    };
    assert_eq!(store.run(*inline(&STORE).unwrap()), 6);
    assert_refused(inline(&STORE[..200]), &["\"store\"", "cut or corrupt"]);
}

#[test]
fn a_pipeline_cache_carries_over_to_another_device() {
    let mut data = Vec::new();
    for _ in 0..2 {
        let gpu = Gpu::new();
        let store = Store::new(&gpu);
        unsafe {
            let cache = gpu.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(&data), None);
            let cache = gpu.own(cache, ash::Device::destroy_pipeline_cache);
            for value in [1, 2] {
                let created =
                    gpu.create_compute_pipelines(*cache, &[store.info(&store.stage(&STORE, "store", value))], None);
                assert_eq!(store.run(*gpu.own(Ok(created.unwrap()[0]), ash::Device::destroy_pipeline)), value);
            }
            data = gpu.get_pipeline_cache_data(*cache).unwrap();
        }
    }
}

#[test]
fn a_module_takes_a_name_and_private_data_and_may_go_before_its_pipeline() {
    let gpu = Gpu::new();
    let store = Store::new(&gpu);
    let (stage, other) = (store.stage(&STORE, "store", 8), gpu.module(&STORE).unwrap());
    assert_ne!(*stage.module, *other);
    unsafe {
        let name = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(*stage.module).object_name(c"library");
        ash::ext::debug_utils::Device::new(&gpu.instance, &gpu).set_debug_utils_object_name(&name).unwrap();
        let slot =
            gpu.own(gpu.create_private_data_slot(&Default::default(), None), ash::Device::destroy_private_data_slot);
        gpu.set_private_data(*stage.module, *slot, 77).unwrap();
        assert_eq!([*stage.module, *other].map(|module| gpu.get_private_data(module, *slot)), [77, 0]);
    }
    let pipeline = gpu.compute_pipeline(stage.info(), *store.bindings.layout).unwrap();
    drop(stage);
    assert_eq!(store.run(*pipeline), 8);
}

#[test]
fn a_kernel_as_a_shader_object() {
    let gpu = Gpu::with(&Config { shader_objects: true, ..Config::default() });
    if gpu.skips_without(vk::EXT_SHADER_OBJECT_NAME) {
        return;
    }
    let (store, objects) = (Store::new(&gpu), ash::ext::shader_object::Device::new(&gpu.instance, &gpu));
    let (stage, sets) = (store.stage(&STORE, "store", 4), [*store.bindings.set_layouts[0]]);
    let info =
        vk::ShaderCreateInfoEXT { p_specialization_info: stage.info().p_specialization_info, ..Default::default() };
    let info = info.stage(COMPUTE).code_type(vk::ShaderCodeTypeEXT::SPIRV).set_layouts(&sets);
    unsafe {
        let batch = [info.code(&UNKNOWN).name(c"unknown"), info.code(&STORE).name(c"store")];
        let (shaders, code) = objects.create_shaders(&batch, None).unwrap_err();
        assert_eq!((code, shaders[0]), (vk::Result::ERROR_INITIALIZATION_FAILED, vk::ShaderEXT::null()));
        assert!(gpu.refusal(code).message.contains("air.no_such_thing"));
        assert_eq!(store.run_with(|commands| objects.cmd_bind_shaders(commands, &[COMPUTE], &shaders[1..])), 4);

        // A binary would lose what the layer knows, so it sends the application back to the code.
        let binary = objects.get_shader_binary_data(shaders[1]).unwrap();
        let again =
            objects.create_shaders(&[info.code_type(vk::ShaderCodeTypeEXT::BINARY).code(&binary).name(c"store")], None);
        assert_eq!(again.unwrap_err().1, vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT);
        objects.destroy_shader(shaders[1], None);
    }
}

#[test]
fn a_ray_tracing_pipeline_refuses_air() {
    let instance = Instance::new(&Config::default());
    if instance.skips_without(vk::KHR_RAY_TRACING_PIPELINE_NAME) {
        return;
    }
    let names =
        [vk::KHR_RAY_TRACING_PIPELINE_NAME, vk::KHR_ACCELERATION_STRUCTURE_NAME, vk::KHR_DEFERRED_HOST_OPERATIONS_NAME];
    let names = names.map(|name| name.as_ptr());
    let gpu = unsafe { Gpu::from_info(instance, vk::DeviceCreateInfo::default().enabled_extension_names(&names)) };
    let stage = Store::new(&gpu).stage(&STORE, "store", 0);
    let stages = [stage.info().stage(vk::ShaderStageFlags::RAYGEN_KHR)];
    let rays = ash::khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu);
    let info = [vk::RayTracingPipelineCreateInfoKHR::default().stages(&stages)];
    let created = unsafe { rays.create_ray_tracing_pipelines(Default::default(), Default::default(), &info, None) };
    assert_refused(created.map_err(|(_, code)| gpu.refusal(code)), &["\"store\"", "ray tracing"]);
}
