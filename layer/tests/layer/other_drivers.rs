//! What the layer hands to drivers that are unlike lavapipe.

use crate::mock::{CORE_FEATURES, Gpu, Mock};
use airlift::contract::THREADGROUP_SIZE;
use airlift_test_support::{Air, tools, vk};
use vk::PipelineShaderStageCreateFlags as StageFlags;

fn simd_sum() -> Vec<u8> {
    Air::kernel("sum")
        .buffer(0, "data")
        .builtin("thread_position_in_grid", "uint", "id")
        .globals("declare float @air.simd_sum.f32(float)")
        .body(
            "%at = getelementptr float, ptr addrspace(1) %data, i32 %id
             %own = load float, ptr addrspace(1) %at
             %sum = call float @air.simd_sum.f32(float %own)
             store float %sum, ptr addrspace(1) %at
             ret void",
        )
        .assemble()
}

#[test]
fn a_device_that_does_not_promise_reconvergence_is_warned_of_once() {
    let mock = Mock::new(Gpu::default());
    for warnings in [1, 0] {
        assert_eq!(mock.create(&mock.kernel(&simd_sum(), c"sum")), vk::Result::SUCCESS);
        assert_eq!(mock.take_messages().matches("shaderMaximalReconvergence").count(), warnings);
    }
}

#[test]
fn simd_code_gets_the_subgroup_size_nearest_to_32_whatever_the_application_asks() {
    let code = simd_sum();
    let (entries, threads) =
        ([vk::SpecializationMapEntry { constant_id: THREADGROUP_SIZE, offset: 0, size: 4 }], 128u32.to_le_bytes());
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&threads);
    for (subgroup_sizes, required) in [((32, 64), &[32][..]), ((8, 32), &[32]), ((64, 128), &[64]), ((32, 32), &[])] {
        let mock = Mock::new(Gpu { subgroup_sizes, ..Gpu::default() });
        let mut wish =
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(subgroup_sizes.1);
        let mut info = mock.kernel(&code, c"sum");
        info.stage = info
            .stage
            .flags(StageFlags::ALLOW_VARYING_SUBGROUP_SIZE)
            .specialization_info(&constants)
            .push_next(&mut wish);
        assert_eq!(mock.create(&info), vk::Result::SUCCESS);
        let [seen] = &mock.take_seen()[..] else { panic!() };
        assert_eq!(
            (&seen.required_sizes[..], seen.flags, seen.has_constants),
            (required, StageFlags::REQUIRE_FULL_SUBGROUPS, false)
        );
        tools::spirv_val(&seen.code).unwrap();
    }
}

#[test]
fn large_points_are_enabled_where_the_device_has_them() {
    for has_features in [true, false] {
        let _mock = Mock::new(Gpu { has_features, ..Gpu::default() });
        assert_eq!(CORE_FEATURES.take().unwrap().large_points, u32::from(has_features));
    }
}

#[test]
fn a_device_that_lacks_what_a_kernel_needs_never_sees_it() {
    let body = "%a = load double, ptr addrspace(1) %data\n %b = fmul double %a, %a\n store double %b, ptr addrspace(1) %data\n ret void";
    let square = Air::kernel("square").buffer(0, "data").body(body).assemble();
    let (bare, old) = (Gpu { has_features: false, ..Gpu::default() }, Gpu { minor: 0, ..Gpu::default() });
    for (gpu, lack) in [(bare, "shaderFloat64"), (old, "Vulkan 1.1")] {
        let mock = Mock::new(gpu);
        assert_eq!(mock.create(&mock.kernel(&square, c"square")), vk::Result::ERROR_INVALID_SHADER_NV);
        assert_eq!(mock.take_seen(), []);
        assert!(mock.take_messages().contains(lack));
    }
}

#[test]
fn addresses_are_not_enabled_beside_the_older_extension_that_excludes_them() {
    let body = "%to = load ptr addrspace(1), ptr addrspace(1) %data\n store i32 1, ptr addrspace(1) %to\n ret void";
    let code = Air::kernel("follow").buffer(0, "data").body(body).assemble();
    for extension in [None, Some(vk::EXT_BUFFER_DEVICE_ADDRESS_NAME)] {
        let mock = Mock::new(Gpu { extension, ..Gpu::default() });
        let (result, message) = (mock.create(&mock.kernel(&code, c"follow")), mock.take_messages());
        assert_eq!(result == vk::Result::SUCCESS, extension.is_none(), "{message}");
        assert_eq!(message.contains("bufferDeviceAddress"), extension.is_some(), "{message}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_floating_point_modes_of_the_applications_thread_change_nothing() {
    const USUAL: u32 = 0x1F80;
    /// Denormals are flushed, and results are rounded toward zero.
    const ALTERED: u32 = USUAL | 0xE040;
    let code = Air::kernel("fold")
        .buffer(0, "result")
        .globals("declare float @air.exp2.f32(float)\n declare float @air.sqrt.f32(float)")
        .body(
            "%third = fdiv float 1.0, 3.0
             %root = call float @air.sqrt.f32(float 5.0)
             %power = call float @air.exp2.f32(float %third)
             %tiny = fptrunc float 0x3E90000000000000 to half
             %back = fpext half %tiny to float
             %one = insertelement <4 x float> undef, float %third, i32 0
             %two = insertelement <4 x float> %one, float %root, i32 1
             %three = insertelement <4 x float> %two, float %power, i32 2
             %all = insertelement <4 x float> %three, float %back, i32 3
             store <4 x float> %all, ptr addrspace(1) %result
             ret void",
        )
        .assemble();
    let set_modes = |modes: u32| unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &modes) };
    let [usual, altered] = [USUAL, ALTERED].map(|modes| {
        let mock = Mock::new(Gpu::default());
        let info = mock.kernel(&code, c"fold");
        set_modes(modes);
        let result = mock.create(&info);
        set_modes(USUAL);
        assert_eq!(result, vk::Result::SUCCESS, "{}", mock.take_messages());
        mock.take_seen()
    });
    assert!(usual[0].code.contains(&(1f32 / 3.0).to_bits()), "the division should be folded");
    assert_eq!(usual, altered);
}
