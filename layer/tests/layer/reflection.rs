//! Reflection, as a C compiler sees it through the header, and as Rust sees it through the bindings.

use crate::shaders::{UPPER_PATCH, sampling};
use airlift_test_support::{Air, Config, Function, Gpu, tools, vk};
use airlift_vulkan::Commands;
use std::ffi::{CStr, c_char};
use std::process::Command;

const DESCRIBE: &str = r#"
#include <airlift.h>
#include <stdio.h>
#define PRINT(...) (at += sprintf(at, __VA_ARGS__))
VkResult describe(VkDevice device, PFN_vkGetDeviceProcAddr get, const VkPipelineShaderStageCreateInfo *stage, char *at) {
    VkFunctionAIRLIFT function;
    VkReflectionAIRLIFT *it;
    VkResult result = ((PFN_vkReflectFunctionAIRLIFT)get(device, "vkReflectFunctionAIRLIFT"))(device, stage, &it);
    if (result) return it ? VK_ERROR_UNKNOWN : result;
    ((PFN_vkEnumerateFunctionsAIRLIFT)get(device, "vkEnumerateFunctionsAIRLIFT"))(device, stage->module, &(uint32_t){1}, &function);
    PRINT("%s stage %u\n", function.pName, function.stage);
    for (const VkBindingAIRLIFT *b = it->pBindings; b < it->pBindings + it->bindingCount; b++) {
        PRINT("%u.%u type %d written %u", b->set, b->layoutBinding.binding, b->layoutBinding.descriptorType, b->written);
        b->pConstexprSampler ? PRINT(" filter %d\n", b->pConstexprSampler->magFilter) : PRINT(" %s\n", b->pName);
    }
    for (const VkVariableAIRLIFT *v = it->pConstants; v < it->pConstants + it->constantCount; v++)
        PRINT("constant %u %s %s\n", v->index, v->pType, v->pName);
    for (const VkVariableAIRLIFT *v = it->pAttributes; v < it->pAttributes + it->attributeCount; v++)
        PRINT("attribute %u %s %s\n", v->index, v->pType, v->pName);
    if (stage->stage == VK_SHADER_STAGE_COMPUTE_BIT) PRINT("threads %u\n", it->maxThreadsPerThreadgroup);
    PRINT("addresses %u threadgroup %u push %u %.8s", it->buffersByAddress, it->threadgroupArguments, it->pushConstantSize, it->pJson);
    ((PFN_vkFreeReflectionAIRLIFT)get(device, "vkFreeReflectionAIRLIFT"))(device, it);
    return result;
}"#;

fn describe(gpu: &Gpu, stage: vk::ShaderStageFlags, function: &Function) -> Result<String, vk::Result> {
    type Describe = unsafe extern "C" fn(
        vk::Device,
        vk::PFN_vkGetDeviceProcAddr,
        &vk::PipelineShaderStageCreateInfo,
        *mut c_char,
    ) -> vk::Result;
    let folder = tempfile::tempdir().unwrap();
    let (path, mut compile) = (folder.path().join("describe.so"), Command::new("cc"));
    compile.args(["-shared", "-fPIC", "-xc", "-", "-I"]).arg(tools::root().join("layer/include")).arg("-o").arg(&path);
    tools::pipe(&mut compile, DESCRIBE.as_bytes()).unwrap();
    let (stage, mut text) = (gpu.stage(stage, function).unwrap(), [0; 4096]);
    unsafe {
        let library = libloading::Library::new(path).unwrap();
        let (describe, get) =
            (library.get::<Describe>(b"describe").unwrap(), gpu.instance.fp_v1_0().get_device_proc_addr);
        describe(gpu.handle(), get, &stage.info(), text.as_mut_ptr()).result()?;
        Ok(CStr::from_ptr(text.as_ptr()).to_string_lossy().into_owned())
    }
}

#[test]
fn a_kernel_before_its_sizes_are_known_and_a_vertex_function() {
    let gpu = Gpu::new();
    let kernel = Air::kernel("k").buffer(0, "result").buffer(2, "other").threadgroup(1, "shared");
    let kernel = sampling(kernel.function_constant(5, "half2", "unused")).body(
        "%old = load <4 x float>, ptr addrspace(3) %shared
         store <4 x float> %sample, ptr addrspace(3) %shared
         store <4 x float> %old, ptr addrspace(1) %result
         store <4 x float> %old, ptr addrspace(1) %other
         ret void",
    );
    let code = kernel.assemble();
    let text = describe(&gpu, vk::ShaderStageFlags::COMPUTE, &Function::new(&code, "k").by_address(2, 0)).unwrap();
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with("0.31 type 7 written 0")).collect();
    let expected = [
        "k stage 32",
        "0.0 type 7 written 1 result",
        "0.32 type 2 written 0 image",
        "0.176 type 0 written 0 filter 1",
        "constant 5 half2 unused",
        "threads 1024",
        "addresses 4 threadgroup 2 push 0 {\"name\":",
    ];
    assert_eq!((lines, text.lines().count()), (expected.into(), expected.len() + 1));

    let vertex =
        Air::vertex("v").attribute(3, "float4", "corner").position_out().body("ret <4 x float> %corner").assemble();
    let text = describe(&gpu, vk::ShaderStageFlags::VERTEX, &Function::new(&vertex, "v")).unwrap();
    assert!(text.starts_with("v stage 1\nattribute 3 float4 corner\n"), "{text}");
    let code = describe(&gpu, vk::ShaderStageFlags::FRAGMENT, &Function::new(&vertex, "v")).unwrap_err();
    crate::refusals::assert_refused(Err::<(), _>(gpu.refusal(code)), &["\"v\"", "vertex"]);
}

#[test]
fn the_rust_bindings_list_and_reflect() {
    let gpu = Gpu::new();
    let commands = unsafe { Commands::load(&gpu.instance, gpu.handle()) }.unwrap();
    let kernel = sampling(Air::kernel("k").buffer(3, "result").function_constant(5, "half2", "unused"));
    let code = kernel.body("store <4 x float> %sample, ptr addrspace(1) %result\nret void").assemble();
    let stage = gpu.stage(vk::ShaderStageFlags::COMPUTE, &Function::new(&code, "k")).unwrap();

    let functions = unsafe { commands.functions(stage.info().module) }.unwrap();
    assert_eq!(functions, [airlift_vulkan::Function { name: "k".into(), stage: vk::ShaderStageFlags::COMPUTE }]);
    let reflection = unsafe { commands.reflect(&stage.info()) }.unwrap();
    let [result, image, sampler] = &reflection.bindings[..] else { panic!("{reflection:?}") };
    assert_eq!((&*result.name, result.layout_binding.binding, result.written), ("result", 3, true));
    assert_eq!((image.layout_binding.descriptor_type, image.written), (vk::DescriptorType::SAMPLED_IMAGE, false));
    assert_eq!(sampler.constexpr_sampler.unwrap().mag_filter, vk::Filter::LINEAR);
    let [constant] = &reflection.constants[..] else { panic!("{reflection:?}") };
    assert_eq!((constant.index, &*constant.type_name, &*constant.name), (5, "half2", "unused"));
    assert!(reflection.json.starts_with(r#"{"name":"k""#));

    let code = unsafe { commands.reflect(&stage.info().name(c"other")) }.unwrap_err();
    crate::refusals::assert_refused(Err::<(), _>(gpu.refusal(code)), &["\"other\""]);
    let plain = Gpu::with(&Config { layer: false, ..Config::default() });
    assert!(unsafe { Commands::load(&plain.instance, plain.handle()) }.is_none());
}

#[test]
fn a_post_tessellation_function_has_the_bindings_of_its_control_stage() {
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let text =
        describe(&gpu, vk::ShaderStageFlags::TESSELLATION_EVALUATION, &Function::new(&UPPER_PATCH, "patch")).unwrap();
    assert!(text.starts_with("patch stage 4\n0.32 "), "{text}");
    assert!(text.contains("\n0.206 type 7 written 0 tessellation_factors\n"), "{text}");
}

#[test]
fn the_pipeline_finds_its_reflections_translation_in_the_cache() {
    let gpu = Gpu::new();
    let store = Function::new(&crate::shaders::STORE, "store").constant(0, 1u32).threadgroup_size([1; 3]);
    describe(&gpu, vk::ShaderStageFlags::COMPUTE, &store).unwrap();
    crate::shaders::assert_works(&gpu, 1);
    assert_eq!((gpu.cache_statistics().hits, gpu.cache_statistics().misses), (1, 1));
}
