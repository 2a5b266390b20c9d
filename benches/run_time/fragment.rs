//! SDL's blit, which samples a texture for each fragment, against its counterpart in GLSL.

use crate::race::{Element, assert_close, compare_batches};
use airlift_test_support::{Draw, Function, Gpu, ImageShape, tools, vk};

pub const NAME: &str = "textured fragment";
const SIDE: u32 = 1024;

pub fn run(gpu: &Gpu) {
    let shape = ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, SIDE, SIDE);
    let texels: Vec<[f32; 4]> = bytemuck::pod_collect_to_vec(&Element::Float.noise(4 * SIDE * SIDE));
    let (picture, target) = (gpu.image_with(shape, &texels), gpu.image(shape));
    let sampler = gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    let region = gpu.buffer(&[0.25f32, 0.125, 0.5, 0.5, 0.0, 0.0]);
    let glsl =
        [tools::glsl("vert", include_str!("glsl/blit.vert")), tools::glsl("frag", include_str!("glsl/blit.frag"))];
    let metal = ["FullscreenVert", "BlitFrom2D"].map(|name| Function::from_package("sdl3", name));

    let sides = [metal, glsl.each_ref().map(|code| Function::new(code, "main"))].map(|[vertex, fragment]| {
        let draw = Draw::new(vertex, fragment.buffer(0, &region).texture(0, &picture).sampler(0, &sampler), &target);
        let (bindings, pass) = (gpu.bindings(&draw.stages()), gpu.pass(&draw));
        let pipeline = gpu.pipeline_for(&draw, *bindings.layout, *pass.render_pass).unwrap();
        let run = move |count: u32| {
            gpu.submit(|commands| {
                for _ in 0..count {
                    pass.record(commands, || draw.record_with(&pipeline, &bindings, commands));
                    gpu.barrier(commands);
                }
            });
        };
        target.clear([0.0; 4]);
        run(1);
        (run, target.read::<[f32; 4]>().into_flattened())
    });
    let [(ours, result), (theirs, expected)] = &sides;
    assert_close(NAME, result, expected);
    compare_batches(gpu, NAME, ours, theirs);
}
