//! Descriptors that no Metal function takes outlast a supplied sampler too.

use super::{POINT, set_layout};
use crate::samplers::layout;
use crate::shaders::{BLEND, COMPUTE, SAMPLE, red_and_green};
use airlift_test_support::{Bindings, Config, Function, Gpu, Instance, ash, tools, vk};
use std::ffi::{CStr, c_void};
use std::ptr;
use vk::DescriptorType as Type;

/// `None`, with the test reported as skipped, if the driver lacks one of `extensions`.
fn open_gpu(extensions: &[&CStr], features: vk::DeviceCreateInfo) -> Option<Gpu> {
    let instance = Instance::new(&Config::default());
    if extensions.iter().any(|extension| instance.skips_without(extension)) {
        return None;
    }
    let names: Vec<_> = extensions.iter().map(|extension| extension.as_ptr()).collect();
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    Some(unsafe { Gpu::from_info(instance, features.enabled_extension_names(&names).push_next(&mut addresses)) })
}

/// Runs `then` with a pipeline whose sampler goes in set 1, and checks that it has been dispatched.
fn with_sampling_kernel(gpu: &Gpu, then: impl FnOnce(vk::Pipeline, &Bindings)) {
    let image = red_and_green(gpu);
    let result = gpu.buffer(&[[0f32; 4]]);
    let kernel = Function::new(&SAMPLE, "sample").buffer(0, &result).texture(0, &image);
    let bindings = gpu.bindings(&[(COMPUTE, &kernel)]);
    then(*gpu.compute_pipeline(gpu.stage(COMPUTE, &kernel).unwrap().info(), *bindings.layout).unwrap(), &bindings);
    assert_eq!(result.read::<[f32; 4]>(), [BLEND]);
}

fn dispatch(gpu: &Gpu, commands: vk::CommandBuffer, pipeline: vk::Pipeline) {
    unsafe { gpu.cmd_bind_pipeline(commands, POINT, pipeline) };
    unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
}

#[test]
fn a_pushed_acceleration_structure() {
    let extensions = [
        vk::KHR_PUSH_DESCRIPTOR_NAME,
        vk::KHR_DEFERRED_HOST_OPERATIONS_NAME,
        vk::KHR_ACCELERATION_STRUCTURE_NAME,
        vk::KHR_RAY_QUERY_NAME,
    ];
    let mut structures = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default().acceleration_structure(true);
    let mut queries = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
    let features = vk::DeviceCreateInfo::default().push_next(&mut structures).push_next(&mut queries);
    let Some(gpu) = open_gpu(&extensions, features) else { return };

    // The structure is never built, and the ray is never cast. Validation checks that the descriptor is there.
    let code = tools::glsl(
        "comp",
        "#version 460
         #extension GL_EXT_ray_query : require
         layout(set = 1, binding = 0) buffer Result { uint result; };
         layout(set = 1, binding = 1) uniform accelerationStructureEXT scene;
         void main() {
             if (result != 0) {
                 rayQueryEXT query;
                 rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0, vec3(1), 1);
                 result += uint(rayQueryProceedEXT(query));
             }
             result += 7;
         }",
    );
    let usage = vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
    let storage = gpu.buffer_for(&[0u8; 4096], usage);
    let commands = ash::khr::acceleration_structure::Device::new(&gpu.instance, &gpu);
    let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(*storage.handle).size(4096);
    let scenes = [unsafe { commands.create_acceleration_structure(&info, None) }.unwrap()];

    let result = gpu.buffer(&[0u32]);
    let buffers = [vk::DescriptorBufferInfo::default().buffer(*result.handle).range(vk::WHOLE_SIZE)];
    let mut chained = vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&scenes);
    let write = vk::WriteDescriptorSet::default().descriptor_count(1);
    let writes = [
        write.descriptor_type(Type::STORAGE_BUFFER).buffer_info(&buffers),
        write.dst_binding(1).descriptor_type(Type::ACCELERATION_STRUCTURE_KHR).push_next(&mut chained),
    ];
    let slots = writes.map(|write| (write.dst_binding, write.descriptor_type));
    let pushed = set_layout(&gpu, vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR, &slots);
    let push = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu);

    with_sampling_kernel(&gpu, |sample, bindings| {
        let wide = layout(&gpu, &[*bindings.set_layouts[0], *pushed], &[]);
        let stage = gpu.stage(COMPUTE, &Function::new(&code, "main")).unwrap();
        let cast = gpu.compute_pipeline(stage.info(), *wide).unwrap();
        gpu.submit(|commands| {
            bindings.bind(commands, POINT);
            unsafe { push.cmd_push_descriptor_set(commands, POINT, *wide, 1, &writes) };
            dispatch(&gpu, commands, sample);
            dispatch(&gpu, commands, *cast);
        });
    });
    assert_eq!(result.read::<u32>(), [7]);
    unsafe { commands.destroy_acceleration_structure(scenes[0], None) };
}

#[test]
fn data_that_is_pushed_for_descriptor_heaps() {
    /// `VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT`
    const USES_HEAPS: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 36);
    // The words of `VkPhysicalDeviceDescriptorHeapFeaturesEXT`.
    let mut heaps = [1_000_135_009u64, 0, 1];
    let mut flags2 = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    let features = vk::DeviceCreateInfo { p_next: heaps.as_mut_ptr().cast(), ..Default::default() };
    let extensions = [vk::KHR_MAINTENANCE5_NAME, c"VK_EXT_descriptor_heap"];
    let Some(gpu) = open_gpu(&extensions, features.push_next(&mut flags2)) else { return };

    let code = tools::glsl(
        "comp",
        "#version 460
         #extension GL_EXT_buffer_reference : require
         layout(buffer_reference) buffer Result { uint value; };
         layout(push_constant) uniform Data { Result result; };
         void main() { result.value = 7; }",
    );
    let stage = gpu.stage(COMPUTE, &Function::new(&code, "main")).unwrap();
    let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(USES_HEAPS);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage.info()).push_next(&mut flags);
    let store = unsafe { gpu.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }.unwrap()[0];
    let store = gpu.own(Ok(store), ash::Device::destroy_pipeline);

    let result = gpu.buffer(&[0u32]);
    let address = result.address();
    // The words of `VkPushDataInfoEXT`.
    let data = [1_000_135_004, 0, 0, ptr::from_ref(&address) as u64, size_of_val(&address) as u64];
    type PushData = unsafe extern "system" fn(vk::CommandBuffer, *const c_void);
    let push_data = unsafe { gpu.command::<PushData>(c"vkCmdPushDataEXT") }.unwrap();

    with_sampling_kernel(&gpu, |sample, bindings| {
        let wide = layout(&gpu, &[*bindings.set_layouts[0]; 2], &[]);
        gpu.submit(|commands| unsafe {
            gpu.cmd_bind_descriptor_sets(commands, POINT, *wide, 0, &[bindings.sets[0]; 2], &[]);
            dispatch(&gpu, commands, sample);
            push_data(commands, data.as_ptr().cast());
            gpu.cmd_bind_pipeline(commands, POINT, sample);
            dispatch(&gpu, commands, *store);
        });
    });
    assert_eq!(result.read::<u32>(), [7]);
}
