//! What the layer costs, as ratios of things that are timed in turn within one run: `cargo bench -p airlift-layer`.
//! An argument picks one of the measures that `main` lists.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a plain Vulkan call")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/layer/shaders.rs"]
mod shaders;

use airlift::layout::Convention;
use airlift::{Options, contract};
use airlift_test_support::timing::{compare, time, wanted};
use airlift_test_support::{
    Bindings, Buffer, Config, Draw, Function, Gpu, Grid, Image, ImageShape, libraries, tools, vk,
};
use shaders::{COMPUTE, SAMPLE, assert_works, red_and_green};
use std::time::Duration;

const ADD: &str = "vv_Addfloat32";

fn open(layer: bool) -> Gpu {
    Gpu::with(&Config { layer, validation: false, ..Config::default() })
}

fn large_module() {
    let (gpu, library) = (open(true), libraries::library_with("mlx", ADD));
    let what = format!("vkCreateShaderModule on {} MB, against malloc and memcpy", library.len() / 1_000_000);
    compare(&what, 21, || time(|| gpu.module(library).unwrap()), || time(|| library.to_vec()));
}

fn cache_hit(name: &str, rounds: usize) {
    let gpu = open(true);
    let buffer = gpu.buffer(&[0u32]);
    let kernel = Function::new(libraries::library_with("mlx", name), name).threadgroup_size([256, 1, 1]);
    let kernel = (0..4).fold(kernel, |kernel, index| kernel.buffer(index, &buffer));
    let mut options = Options::default();
    (options.target, options.constants, options.specializable) = (gpu.target(COMPUTE), kernel.constants.clone(), false);
    let spirv = libraries::function("mlx", name).translate(&options).unwrap().spirv;

    let bindings = gpu.bindings(&[(COMPUTE, &kernel)]);
    let [air, ready] =
        [&kernel, &Function::new(bytemuck::cast_slice(&spirv), name)].map(|it| gpu.stage(COMPUTE, it).unwrap());
    let create = |stage| time(|| gpu.compute_pipeline(stage, *bindings.layout).unwrap());
    let what = format!("a cache hit for {name}, against a ready SPIR-V module");
    compare(&what, rounds, || create(air.info()), || create(ready.info()));
}

fn cache_hit_under_a_convention() {
    let gpu = open(true);
    let buffer = gpu.buffer(&[0u32]);
    let plain = Function::from_package("mlx", ADD).threadgroup_size([256, 1, 1]);
    let plain = (0..4).fold(plain, |kernel, index| kernel.buffer(index, &buffer));
    // The count gives the default bindings here, so the driver has the same work for both.
    let counted = plain.clone().constant(contract::CONVENTION, Convention::Sdl.number());

    let bindings = gpu.bindings(&[(COMPUTE, &plain)]);
    let plain = gpu.stage(COMPUTE, &plain).unwrap();
    let counted = gpu.stage(COMPUTE, &counted).unwrap();
    let create = |stage| time(|| gpu.compute_pipeline(stage, *bindings.layout).unwrap());
    let what = format!("a cache hit for {ADD} under a convention, against one without");
    compare(&what, 10_001, || create(counted.info()), || create(plain.info()));
}

fn time_recording(gpu: &Gpu, record: impl FnOnce(vk::CommandBuffer)) -> Duration {
    let pool =
        gpu.own(unsafe { gpu.create_command_pool(&Default::default(), None) }, ash::Device::destroy_command_pool);
    let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
    let commands = unsafe { gpu.allocate_command_buffers(&info) }.unwrap()[0];
    time(|| unsafe {
        gpu.begin_command_buffer(commands, &Default::default()).unwrap();
        record(commands);
        gpu.end_command_buffer(commands).unwrap();
    })
}

/// Runs `then` with a SPIR-V application's two measures: creating a pipeline, and recording 100,000 draws with a
/// pipeline bind and a descriptor bind before every so many.
fn with_spirv_application(gpu: &Gpu, then: impl FnOnce(&dyn Fn() -> Duration, &dyn Fn(u32) -> Duration)) {
    let vertex = "#version 450\nlayout(binding = 0) readonly buffer B { vec4 at[]; }; void main() { gl_Position = at[gl_VertexIndex]; }";
    let fragment = "#version 450\nlayout(location = 0) out vec4 color; void main() { color = gl_FragCoord; }";
    let (vertex, fragment) = (tools::glsl("vert", vertex), tools::glsl("frag", fragment));
    let (corners, target) = (gpu.buffer(&[0f32; 12]), gpu.image(ImageShape::new(vk::Format::R8G8B8A8_UNORM, 1, 1)));
    let draw = Draw::new(Function::new(&vertex, "main").buffer(0, &corners), Function::new(&fragment, "main"), &target);
    let (bindings, pass) = (gpu.bindings(&draw.stages()), gpu.pass(&draw));
    let create = || gpu.pipeline_for(&draw, *bindings.layout, *pass.render_pass).unwrap();
    let pipeline = create();
    let record = |draws_for_each_bind: u32| unsafe {
        time_recording(gpu, |commands| {
            pass.record(commands, || {
                for _ in 0..100_000 / draws_for_each_bind {
                    gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline);
                    bindings.bind(commands, vk::PipelineBindPoint::GRAPHICS);
                    (0..draws_for_each_bind).for_each(|_| gpu.cmd_draw(commands, 3, 1, 0, 0));
                }
            });
        })
    };
    then(&|| time(create), &record);
}

fn spirv_application() {
    let gpu = open(true);
    with_spirv_application(&gpu, |create_on, record_on| {
        with_spirv_application(&open(false), |create_off, record_off| {
            compare("SPIR-V modules and a pipeline, against the layer off", 2001, create_on, create_off);
            for each in [100_000, 10, 1] {
                let what = format!("recording 100,000 draws with binds every {each}, against the layer off");
                compare(&what, 301, || record_on(each), || record_off(each));
            }
            assert_works(&gpu, 1);
            compare("the same, once the device has run Metal code", 301, || record_on(1), || record_off(1));
            gpu.dispatch(&sampling_kernel(&red_and_green(&gpu), &gpu.buffer(&[[0f32; 4]])), Grid::ONE);
            compare("the same, once the layer has supplied a sampler", 301, || record_on(1), || record_off(1));
        });
    });
}

/// A kernel with a `constexpr` sampler, and its other arguments.
fn sampling_kernel<'a>(image: &'a Image, result: &'a Buffer) -> Function<'a> {
    Function::new(&SAMPLE, "sample").buffer(0, result).texture(0, image)
}

/// Records 100,000 dispatches, with a descriptor bind before each and a pipeline bind before every so many.
fn record_dispatches(gpu: &Gpu, pipeline: vk::Pipeline, bindings: &Bindings, dispatches_per_pipeline: u32) -> Duration {
    time_recording(gpu, |commands| unsafe {
        for _ in 0..100_000 / dispatches_per_pipeline {
            gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            for _ in 0..dispatches_per_pipeline {
                bindings.bind(commands, vk::PipelineBindPoint::COMPUTE);
                gpu.cmd_dispatch(commands, 1, 1, 1);
            }
        }
    })
}

/// Runs `then` with a way to time [`record_dispatches`], on a device of its own.
fn with_sampling_application(binds_its_sampler: bool, then: impl FnOnce(&dyn Fn(u32) -> Duration)) {
    let gpu = open(true);
    let image = red_and_green(&gpu);
    let result = gpu.buffer(&[[0f32; 4]]);
    let sampler = gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    let mut kernel = sampling_kernel(&image, &result);
    if binds_its_sampler {
        kernel = kernel.sampler(contract::FIRST_CONSTEXPR_SAMPLER_BINDING - contract::FIRST_SAMPLER_BINDING, &sampler);
    }
    let bindings = gpu.bindings(&[(COMPUTE, &kernel)]);
    let pipeline = gpu.compute_pipeline(gpu.stage(COMPUTE, &kernel).unwrap().info(), *bindings.layout).unwrap();
    then(&|each| record_dispatches(&gpu, *pipeline, &bindings, each));
}

fn supplied_samplers() {
    with_sampling_application(false, |supplied| {
        with_sampling_application(true, |bound| {
            for each in [10, 1] {
                let what =
                    format!("dispatches with a supplied sampler and a pipeline bind every {each}, against a bound one");
                compare(&what, 101, || supplied(each), || bound(each));
            }
        });
    });
}

fn main() {
    let measures: [(&str, fn()); 6] = [
        ("module", large_module),
        ("tiny", || cache_hit(ADD, 10_001)),
        ("convention", cache_hit_under_a_convention),
        ("softmax", || cache_hit("block_softmax_float32", 201)),
        ("spirv", spirv_application),
        ("samplers", supplied_samplers),
    ];
    let wanted = wanted();
    measures.iter().filter(|(name, _)| wanted.as_ref().is_none_or(|it| it == name)).for_each(|(_, run)| run());
}
