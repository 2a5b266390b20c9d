//! Apple-compiled kernels through the layer and into AMD's real compiler. Mesa's RADV can pose as a named chip with no
//! GPU behind it: nothing runs there, but it builds pipelines and reports on their code.
//!
//! This uses the system's RADV whichever driver the other tests run on, so where skips are forbidden that must be one
//! that can pose: through Mesa's `drm-shim` where that is installed, or else by a variable that Mesa had until 26.1.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a Vulkan call, which validation checks")]

use airlift::contract::ADDRESS_TABLE_BINDING;
use airlift_test_support::{Config, Function, Gpu, Instance, ash, skip, vk};
use std::env::{self, consts::ARCH};
use std::path::{Path, PathBuf};
use std::process::Command;

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const NAVI: &str = "navi21";
const VEGA: &str = "vega10";
/// The variable that tells a copy of this test which chip it has been given.
const CHIP: &str = "AIRLIFT_TEST_CHIP";

fn find_radv() -> Option<PathBuf> {
    let names = [format!("radeon_icd.{ARCH}.json"), "radeon_icd.json".into()];
    names.iter().map(|name| Path::new("/usr/share/vulkan/icd.d").join(name)).find(|it| it.exists())
}

/// Each chip takes a process of its own, since the shim has to be there from the start.
fn this_test_posing_as(chip: &str, manifest: &Path) -> Command {
    let mut test = Command::new(env::current_exe().unwrap());
    test.arg("--quiet").env(CHIP, chip).env("VK_DRIVER_FILES", manifest);
    let shim = PathBuf::from(format!("/usr/lib/{ARCH}-linux-gnu/libamdgpu_noop_drm_shim.so"));
    if shim.exists() {
        test.env("LD_PRELOAD", shim).env("AMDGPU_GPU_ID", chip);
    } else {
        test.env("RADV_FORCE_FAMILY", chip);
    }
    test
}

fn open_posing_device(chip: &str) -> Option<Gpu> {
    let instance = Instance::new(&Config::default());
    let physical = *unsafe { instance.enumerate_physical_devices() }.ok()?.first()?;
    let properties = unsafe { instance.get_physical_device_properties(physical) };
    if !properties.device_name_as_c_str().ok()?.to_string_lossy().to_lowercase().contains(chip) {
        return None;
    }
    let extensions = [vk::KHR_PIPELINE_EXECUTABLE_PROPERTIES_NAME.as_ptr()];
    let mut reports =
        vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
    let info = vk::DeviceCreateInfo::default().enabled_extension_names(&extensions).push_next(&mut reports);
    Some(unsafe { Gpu::from_info(instance, info) })
}

/// The subgroup size that the driver has compiled `kernel` for.
fn compiled_lanes(gpu: &Gpu, kernel: Function) -> u32 {
    let slot = vk::DescriptorSetLayoutBinding::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
    let slots: Vec<_> =
        (0..ADDRESS_TABLE_BINDING).map(|at| slot.binding(at).descriptor_count(1).stage_flags(COMPUTE)).collect();
    let stage = gpu.stage(COMPUTE, &kernel.threadgroup_size([32, 2, 1]).threadgroup_memory(0, 8192)).unwrap();
    unsafe {
        let set =
            gpu.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots), None);
        let set = gpu.own(set, ash::Device::destroy_descriptor_set_layout);
        let layout = gpu.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&[*set]), None);
        let layout = gpu.own(layout, ash::Device::destroy_pipeline_layout);
        let pipeline = gpu.compute_pipeline(stage.info(), *layout).unwrap();
        let reports = ash::khr::pipeline_executable_properties::Device::new(&gpu.instance, gpu);
        let info = vk::PipelineInfoKHR::default().pipeline(*pipeline);
        reports.get_pipeline_executable_properties(&info).unwrap()[0].subgroup_size
    }
}

fn compile_on(chip: &str) {
    let Some(gpu) = open_posing_device(chip) else {
        skip(&format!("the system has no RADV that can pose as {chip}; from Mesa 26.1 that takes mesa-drm-shim"));
        return;
    };
    // Both chips have 64 lanes unless they are asked for fewer, which only Navi can give.
    let lanes = if chip == NAVI { 32 } else { 64 };
    let kernels = [
        ("mlx", "vv_Addfloat32", 64),
        ("mlx", "block_softmax_float16", lanes),
        ("mlx", "affine_qmv_fast_float_gs_64_b_4_hgs_0_batch_0_pr_0_r_4", lanes),
        ("mlx", "steel_gemm_fused_nn_bfloat16_bfloat16_bm32_bn32_bk16_wm2_wn2", lanes),
        ("ggml", "kernel_mul_mv_iq2_xxs_f32", lanes),
    ];
    for (package, name, lanes) in kernels {
        assert_eq!(compiled_lanes(&gpu, Function::from_package(package, name)), lanes, "{name} on {chip}");
    }
    gpu.instance.assert_valid();
}

#[test]
fn simd_kernels_compile_for_32_lanes_where_the_chip_has_them() {
    if let Ok(chip) = env::var(CHIP) {
        return compile_on(&chip);
    }
    let Some(manifest) = find_radv() else { return skip("the system has no RADV") };
    for chip in [NAVI, VEGA] {
        assert!(this_test_posing_as(chip, &manifest).status().unwrap().success(), "on {chip}");
    }
}
