//! Every way of creating a device ends with the features that kernels need, and with the application's structures
//! untouched.

use crate::shaders::{COMPUTE, GREEN, assert_works, red_and_green};
use airlift::Feature;
use airlift_test_support::{Air, Config, Function, Gpu, Grid, Instance, vk};
use std::marker::PhantomData;
use vk::TaggedStructure;

/// Needs a feature of Vulkan 1.0 (64-bit integers), of 1.1 (16-bit storage) and of 1.2 (8-bit storage).
#[track_caller]
fn assert_has_features(gpu: &Gpu) {
    let features = gpu.target(COMPUTE).features;
    assert!(
        [Feature::Int64, Feature::Storage16, Feature::Storage8].iter().all(|&it| features.contains(it)),
        "{features:?}"
    );
    let code = Air::kernel("widths")
        .buffer(0, "bytes")
        .buffer(1, "shorts")
        .buffer(2, "longs")
        .body(
            "%long = load i64, ptr addrspace(1) %longs
             %high = lshr i64 %long, 40
             %short = trunc i64 %high to i16
             %byte = trunc i64 %high to i8
             store i16 %short, ptr addrspace(1) %shorts
             store i8 %byte, ptr addrspace(1) %bytes
             ret void",
        )
        .assemble();
    let [bytes, shorts, longs] =
        [0, 0, 0x1234u64 << 40].map(|it| gpu.buffer_for(&[it], vk::BufferUsageFlags::STORAGE_BUFFER));
    gpu.dispatch(&Function::new(&code, "widths").buffer(0, &bytes).buffer(1, &shorts).buffer(2, &longs), Grid::ONE);
    assert_eq!((bytes.read::<u64>()[0], shorts.read::<u64>()[0]), (0x34, 0x1234));
}

fn device(minor: u32, info: vk::DeviceCreateInfo) -> Gpu {
    unsafe { Gpu::from_info(Instance::new(&Config { minor, ..Config::default() }), info) }
}

#[test]
fn an_application_of_any_version_that_enables_nothing() {
    for minor in 0..=4 {
        assert_has_features(&device(minor, vk::DeviceCreateInfo::default()));
    }
}

#[test]
fn enabled_features() {
    let core = vk::PhysicalDeviceFeatures::default().wide_lines(true);
    assert_has_features(&device(3, vk::DeviceCreateInfo::default().enabled_features(&core)));
    assert_eq!(core.shader_int64, vk::FALSE);
}

#[test]
fn aggregate_structures() {
    let mut core = vk::PhysicalDeviceFeatures2::default();
    let mut one = vk::PhysicalDeviceVulkan11Features::default();
    let mut two = vk::PhysicalDeviceVulkan12Features::default();
    let mut three = vk::PhysicalDeviceVulkan13Features::default();
    let info = vk::DeviceCreateInfo::default().push_next(&mut core).push_next(&mut one).push_next(&mut two);
    assert_has_features(&device(3, info.push_next(&mut three)));
    assert_eq!([core.features.shader_int64, one.storage_buffer16_bit_access, two.shader_int8], [vk::FALSE; 3]);
}

#[test]
fn single_structures_that_an_aggregate_would_clash_with() {
    let mut bytes = vk::PhysicalDevice8BitStorageFeatures::default();
    let mut timelines = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    assert_has_features(&device(2, vk::DeviceCreateInfo::default().push_next(&mut bytes).push_next(&mut timelines)));
    assert_eq!(bytes.storage_buffer8_bit_access, vk::FALSE);
}

#[test]
fn a_structure_in_read_only_memory() {
    static BYTES: vk::PhysicalDevice8BitStorageFeatures = vk::PhysicalDevice8BitStorageFeatures {
        s_type: vk::PhysicalDevice8BitStorageFeatures::STRUCTURE_TYPE,
        p_next: std::ptr::null_mut(),
        storage_buffer8_bit_access: vk::FALSE,
        uniform_and_storage_buffer8_bit_access: vk::FALSE,
        storage_push_constant8: vk::FALSE,
        _marker: PhantomData,
    };
    assert_has_features(&device(3, vk::DeviceCreateInfo { p_next: (&raw const BYTES).cast(), ..Default::default() }));
}

#[test]
fn an_unknown_structure_costs_only_the_features_behind_it() {
    let bytes = vk::PhysicalDevice8BitStorageFeatures::default();
    let s_type = vk::StructureType::from_raw(1_999_999_000);
    let unknown = vk::BaseInStructure { s_type, p_next: (&raw const bytes).cast(), ..Default::default() };
    // Validation objects to structures that it does not know.
    let instance = Instance::new(&Config { validation: false, ..Config::default() });
    let gpu = unsafe {
        Gpu::from_info(instance, vk::DeviceCreateInfo { p_next: (&raw const unknown).cast(), ..Default::default() })
    };
    // A warning sent from within vkCreateDevice would deadlock Debian 12's loader, so it comes with the first module.
    assert_works(&gpu, 1);
    let (features, warnings) = (gpu.target(COMPUTE).features, gpu.instance.take_warnings());
    assert!(!features.contains(Feature::Storage8) && features.contains(Feature::Storage16));
    assert!(
        matches!(&warnings[..], [it] if it.contains("storageBuffer8BitAccess") && it.contains("1999999000")),
        "{warnings:?}"
    );
}

#[test]
fn several_devices_keep_their_own_state() {
    let (first, second, third) = (Gpu::new(), Gpu::new(), Gpu::new());
    assert_works(&first, 1);
    assert_works(&second, 1);
    drop(second);
    let fourth = Gpu::new();
    assert_works(&fourth, 1);
    assert_works(&first, 2);
    assert_eq!([&first, &third, &fourth].map(|gpu| gpu.cache_statistics().misses), [2, 0, 1]);
}

#[test]
fn reading_a_writable_texture_names_the_formats_that_the_device_does_not_promise() {
    let code = Air::kernel("read")
        .buffer(0, "result")
        .texture(0, "texture2d<float, read_write>", "image")
        .globals("declare { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)")
        .body(
            "%both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(
                 ptr addrspace(1) %image, <2 x i32> <i32 1, i32 0>, i32 0, i32 3)
             %texel = extractvalue { <4 x float>, i8 } %both, 0
             store <4 x float> %texel, ptr addrspace(1) %result
             ret void",
        )
        .assemble();
    // Validation would repeat the warning as an error.
    let gpu = Gpu::with(&Config { validation: false, ..Config::default() });
    let (image, result) = (red_and_green(&gpu), gpu.buffer(&[[0f32; 4]]));
    gpu.dispatch(&Function::new(&code, "read").buffer(0, &result).storage_texture(0, &image), Grid::ONE);
    assert_eq!(result.read::<[f32; 4]>(), [GREEN]);
    let warnings = gpu.instance.take_warnings();
    if gpu.reads_as_storage(vk::Format::R32G32B32A32_SFLOAT) {
        return assert!(!warnings.concat().contains("R32G32B32A32_SFLOAT"), "{warnings:?}");
    }
    let names = ["shaderStorageImageReadWithoutFormat", "R32G32B32A32_SFLOAT"];
    assert!(matches!(&warnings[..], [it] if names.iter().all(|name| it.contains(name))), "{warnings:?}");
}
