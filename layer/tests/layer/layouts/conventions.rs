//! Conventions: how they count, and where a stage's comes from.

use super::{DIGITS, STORAGE, UNIFORM, dispatch, placed};
use crate::refusals::assert_refused;
use crate::shaders::{COMPUTE, GREEN, RED, assert_upper, show, target, upper_half};
use airlift::Constants;
use airlift::contract::CONVENTION;
use airlift::layout::{Argument, Convention, Place};
use airlift_test_support::{Air, Config, Draw, Function, Gpu, ImageShape, OwnLayout, tools, vk};

fn under(function: Function, convention: Convention) -> Function {
    function.constant(CONVENTION, convention.number())
}

/// What `kernel`, a form of [`DIGITS`], computes in a layout where each convention finds other buffers.
fn digits(gpu: &Gpu, kernel: &Function) -> u32 {
    let [one, two, three, four] = [1u32, 2, 3, 4].map(|digit| gpu.buffer(&[digit]));
    let result = gpu.buffer(&[0u32]);
    let layout = OwnLayout::default()
        .push_constants(COMPUTE, 0, &9u32.to_le_bytes())
        .buffers((0, 0), STORAGE, &[&one])
        .buffers((0, 1), STORAGE, &[&two])
        .buffers((0, 2), STORAGE, &[&result])
        .buffers((1, 0), UNIFORM, &[&four])
        .only_for(vk::ShaderStageFlags::VERTEX)
        .buffers((1, 5), UNIFORM, &[&three]);
    dispatch(gpu, &placed(kernel.clone(), Argument::Buffer(2), Place::descriptor(0, 2)), &layout).unwrap();
    result.read()[0]
}

const BY_DEFAULT: u32 = 102;
const AS_MOLTENVK: u32 = 901;
const AS_SDL: u32 = 301;

#[test]
fn each_convention_counts_in_its_own_way() {
    let gpu = Gpu::new();
    let results: Vec<u32> =
        Convention::ALL.iter().map(|&it| digits(&gpu, &under(Function::new(&DIGITS, "digits"), it))).collect();
    assert_eq!(results, [BY_DEFAULT, AS_MOLTENVK, AS_SDL, AS_MOLTENVK]);

    let unknown = Function::new(&DIGITS, "digits").constant(CONVENTION, 4u32);
    assert_refused(dispatch(&gpu, &unknown, &OwnLayout::default()), &["0x10005", "2 for sdl"]);
}

#[test]
fn the_constant_wins_over_the_wrapped_file_that_over_the_setting_and_that_over_the_engine() {
    let plain = tools::wrap(&DIGITS, "digits", &Constants::default());
    let mut constants = Constants::default();
    constants.set_u32(CONVENTION, Convention::Airlift.number());
    let stating = tools::wrap(&DIGITS, "digits", &constants);
    let sdl = Config { engine: c"SDLGPU", ..Config::default() };

    let gpu = Gpu::with(&sdl);
    assert_eq!(digits(&gpu, &Function::new(&plain, "main")), AS_SDL);
    assert_eq!(digits(&gpu, &Function::new(&DIGITS, "digits")), BY_DEFAULT, "the engine counts only if wrapped");

    let gpu = Gpu::with(&sdl.setting("convention", "MoltenVK"));
    assert_eq!(digits(&gpu, &Function::new(&plain, "main")), AS_MOLTENVK);
    assert_eq!(digits(&gpu, &Function::new(&stating, "main")), BY_DEFAULT);
    assert_eq!(digits(&gpu, &under(Function::new(&stating, "main"), Convention::Sdl)), AS_SDL);
}

#[test]
fn a_misfit_names_the_count_and_the_engines_convention() {
    let gpu = Gpu::with(&Config { engine: c"wgpu-hal", ..Config::default() });
    let buffer = gpu.buffer(&[0u32]);
    let layout = OwnLayout::default().buffers((1, 4), STORAGE, &[&buffer]);
    let words = ["convention sdl", "\"low\"", "\"result\"", "is 1 (set 1, binding 4)", "suggests the convention wgpu"];
    assert_refused(dispatch(&gpu, &under(Function::new(&DIGITS, "digits"), Convention::Sdl), &layout), &words);
}

#[test]
fn an_array_of_textures_may_span_bindings() {
    const SAMPLE: &str = "{ <4 x float>, i8 } @air.sample_texture_2d.v4f32";
    let metadata = r#"!"air.texture", !"air.location_index", i32 1, i32 4, !"air.sample""#;
    let code = Air::kernel("pick")
        .buffer(0, "result")
        .argument("ptr", "array<texture2d<float, sample>, 4>", "images", metadata)
        .sampler(3, "sampler")
        .builtin("thread_position_in_grid", "uint", "id")
        .globals(&format!(
            "declare {SAMPLE}(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)"
        ))
        .body(&format!(
            "%at = getelementptr ptr addrspace(1), ptr %images, i32 %id
             %image = load ptr addrspace(1), ptr %at
             %both = call {SAMPLE}(ptr addrspace(1) %image, ptr addrspace(2) %sampler, <2 x float> zeroinitializer,
                 i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, float 0.0, i32 0)
             %texel = extractvalue {{ <4 x float>, i8 }} %both, 0
             %red = extractelement <4 x float> %texel, i32 0
             %to = getelementptr float, ptr addrspace(1) %result, i32 %id
             store float %red, ptr addrspace(1) %to
             ret void"
        ))
        .assemble();

    let gpu = Gpu::new();
    let shape = ImageShape::new(vk::Format::R32_SFLOAT, 1, 1);
    let [a, b, c, d, e] = [10f32, 11.0, 12.0, 13.0, 14.0].map(|red| gpu.image_with(shape, &[red]));
    let sampler = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
    let result = gpu.buffer(&[0f32; 4]);
    let layout = OwnLayout::default()
        .combined((0, 2), &[&a, &b, &c], &sampler)
        .combined((0, 7), &[&d], &sampler)
        .combined((1, 0), &[&e], &sampler)
        .buffers((1, 1), STORAGE, &[&result]);
    let kernel = under(Function::new(&code, "pick").threadgroup_size([4, 1, 1]), Convention::Wgpu);
    dispatch(&gpu, &kernel, &layout).unwrap();
    assert_eq!(result.read::<f32>(), [11.0, 12.0, 13.0, 14.0]);
}

#[test]
fn the_flip_follows_the_convention_unless_it_is_set() {
    let vertex = upper_half(["user(red)", "user(green)"]);
    let cases = [
        (Config::default(), Convention::MoltenVk, true, ("user(red)", RED)),
        (Config::default(), Convention::Sdl, false, ("user(green)", GREEN)),
        (Config::default(), Convention::Wgpu, false, ("user(red)", RED)),
        (Config::default().setting("flip_y", true), Convention::Sdl, true, ("user(red)", RED)),
    ];
    for (config, convention, flips, (key, color)) in cases {
        let gpu = Gpu::with(&config);
        let target = target(&gpu);
        let fragment = show(key);
        let vertex = under(Function::new(&vertex, "upper"), convention);
        let mut draw = Draw::new(vertex, Function::new(&fragment, "show"), &target);
        if !flips {
            draw.viewports[0] = vk::Viewport { y: 2.0, height: -2.0, ..draw.viewports[0] };
        }
        gpu.draw(&draw);
        assert_upper(&target, color);
    }
}
