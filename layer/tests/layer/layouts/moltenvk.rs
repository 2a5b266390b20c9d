//! What an application that was written for MoltenVK does, and code that the layer cannot take.

use super::{STORAGE, dispatch, dispatch_stage};
use crate::refusals::assert_refused;
use crate::shaders::COMPUTE;
use airlift::Constants;
use airlift::contract::THREADGROUP_SIZE;
use airlift_test_support::{Air, Config, Function, Gpu, OwnLayout, layer_library, tools, vk};
use std::sync::LazyLock;

type SetWorkgroupSize = unsafe extern "system" fn(vk::ShaderModule, u32, u32, u32);

const COMPILED_CODE: u32 = 0x1998_1215;
const SOURCE_CODE: u32 = 0x1996_0412;

fn behind(word: u32, code: &[u8]) -> Vec<u8> {
    [&word.to_le_bytes(), code].concat()
}

/// `size`: writes the threadgroup's size to buffer 0.
static SIZE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let kernel = Air::kernel("size").buffer(0, "result").builtin("threads_per_threadgroup", "uint3", "size");
    kernel.body("store <3 x i32> %size, ptr addrspace(1) %result\nret void").assemble()
});

/// The size that `kernel` runs with, after `prepare` has had its module.
fn size_of(gpu: &Gpu, kernel: &Function, binding: u32, prepare: impl FnOnce(vk::ShaderModule)) -> Vec<u32> {
    let result = gpu.buffer(&[0u32; 4]);
    let stage = gpu.stage(COMPUTE, kernel).unwrap();
    prepare(*stage.module);
    dispatch_stage(gpu, stage.info(), &OwnLayout::default().buffers((0, binding), STORAGE, &[&result])).unwrap();
    result.read()[..3].to_vec()
}

#[test]
fn the_size_comes_from_the_constants_the_command_the_wrapped_file_or_with_a_warning_from_nowhere() {
    let gpu = Gpu::new();
    let command = unsafe { gpu.command::<SetWorkgroupSize>(c"vkSetWorkgroupSizeMVK") }.unwrap();
    let set_size = |module| unsafe { command(module, 4, 3, 2) };
    let mut constants = Constants::default();
    constants.set_u32(THREADGROUP_SIZE + 1, 6);
    let code = tools::wrap(&SIZE, "size", &constants);
    let wrapped = Function::new(&code, "main");

    assert_eq!(size_of(&gpu, &wrapped.clone().constant(THREADGROUP_SIZE, 5u32), 0, set_size), [5, 1, 1]);
    assert_eq!(size_of(&gpu, &wrapped, 0, set_size), [4, 3, 2]);
    assert_eq!(size_of(&gpu, &wrapped, 0, drop), [1, 6, 1]);
    assert_eq!(gpu.instance.take_warnings(), [""; 0]);

    assert_eq!(size_of(&gpu, &Function::new(&SIZE, "size"), 0, drop), [1, 1, 1]);
    assert!(gpu.instance.take_warnings().concat().contains("no threadgroup size"));
}

#[test]
fn the_library_beside_the_layer_exports_the_command_and_the_instance_does_not_give_it() {
    let library = unsafe { libloading::Library::new(layer_library().with_file_name("libairlift_mvk.so")) }.unwrap();
    let command = unsafe { library.get::<SetWorkgroupSize>(b"vkSetWorkgroupSizeMVK") }.unwrap();
    let gpu = Gpu::new();
    let code = behind(COMPILED_CODE, &SIZE);
    let set_size = |module| unsafe { command(module, 7, 2, 1) };
    assert_eq!(size_of(&gpu, &Function::new(&code, "size"), 12, set_size), [7, 2, 1]);

    let name = c"vkSetWorkgroupSizeMVK".as_ptr();
    assert!(unsafe { gpu.instance.entry.get_instance_proc_addr(gpu.instance.handle(), name) }.is_none());
}

#[test]
fn source_text_is_refused() {
    let gpu = Gpu::new();
    assert_refused(gpu.module(&behind(SOURCE_CODE, b"void unremarkable() {}\0\0")), &["source text"]);
}

#[test]
fn a_function_for_argument_buffers_is_refused_by_that_name() {
    let gpu = Gpu::new();
    let buffer = gpu.buffer(&[0u64]);
    let one_buffer = OwnLayout::default().buffers((0, 0), STORAGE, &[&buffer]);
    // The first does not fit the count. The second does, and would take the buffer's data for an address.
    for (index, type_name) in [(1, "Arguments"), (0, "spvDescriptorSetBuffer0")] {
        let metadata = format!(r#"!"air.indirect_buffer", !"air.location_index", i32 {index}, i32 1, !"air.read""#);
        let kernel = Air::kernel("k").argument("ptr addrspace(2)", type_name, "set", &metadata);
        let body = "%to = load ptr addrspace(1), ptr addrspace(2) %set\nstore i32 1, ptr addrspace(1) %to\nret void";
        let code = behind(COMPILED_CODE, &kernel.body(body).assemble());
        assert_refused(
            dispatch(&gpu, &Function::new(&code, "k"), &one_buffer),
            &["\"set\"", "useMetalArgumentBuffers"],
        );
    }
}

#[test]
fn code_that_is_neither_spirv_nor_metal_goes_down_with_a_warning() {
    // Validation would rightly object. A module is only copied until a pipeline uses it.
    let gpu = Gpu::with(&Config { validation: false, ..Config::default() });
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    drop(gpu.module(pointer).unwrap());
    let warnings = gpu.instance.take_warnings();
    assert!(matches!(&warnings[..], [warning] if warning.contains("Git LFS pointer")), "{warnings:?}");
}
