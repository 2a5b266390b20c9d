//! Graphics stages meet by name, by whichever route they come.

mod dynamic_state;
mod libraries;
mod library_inputs;
mod shader_objects;

use crate::refusals::assert_refused;
use crate::shaders::{GREEN, RED, TINTED, UPPER_HALF_SPIRV, assert_upper, red_and_green, show, target, upper_half};
use airlift_test_support::{Air, Config, Draw, Function, Gpu, tools, vk};

/// Green, times the middle of red and green.
const TINT: [f32; 4] = [0.0, 0.5, 0.0, 1.0];
const NUMBERED: [&str; 2] = ["user(locn0)", "user(locn1)"];

/// `show`, which returns what the visible function `shade` makes of the varying `user(a)`, and a `shade` that swaps red
/// and green.
fn shading_functions() -> [Vec<u8>; 2] {
    let show = Air::fragment("show")
        .varying_in("user(a)", "float4", "color")
        .color_out(0, "float4")
        .globals("declare <4 x float> @shade.MTL_VISIBLE_FN_REF(<4 x float>)")
        .body("%shaded = call <4 x float> @shade.MTL_VISIBLE_FN_REF(<4 x float> %color)\nret <4 x float> %shaded");
    let shade = Air::new("visible", "shade")
        .builtin("visible_input", "float4", "color")
        .output("float4", "swapped", r#"!"air.visible_output""#)
        .body("%swapped = shufflevector <4 x float> %color, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 2, i32 3>")
        .body("ret <4 x float> %swapped");
    [show.assemble(), shade.assemble()]
}

#[test]
fn a_varying_is_found_by_its_name() {
    let gpu = Gpu::new();
    let (target, fragment) = (target(&gpu), show("user(b)"));
    let draw = |keys| {
        gpu.try_draw(&Draw::new(Function::new(&upper_half(keys), "upper"), Function::new(&fragment, "show"), &target))
    };
    draw(["user(a)", "user(b)"]).unwrap();
    assert_upper(&target, GREEN);
    draw(["user(b)", "user(a)"]).unwrap();
    assert_upper(&target, RED);
    assert_refused(draw(["user(a)", "user(c)"]), &["\"show\"", "user(b)"]);
}

#[test]
fn either_stage_may_be_spirv() {
    let gpu = Gpu::new();
    let (target, image) = (target(&gpu), red_and_green(&gpu));
    gpu.draw(&Draw::new(
        Function::new(&UPPER_HALF_SPIRV, "main"),
        Function::new(&TINTED, "tinted").texture(0, &image),
        &target,
    ));
    assert_upper(&target, TINT);
    let fragment =
        "#version 450\nlayout(location = 1) in vec4 a; layout(location = 0) out vec4 b; void main() { b = a; }";
    let vertex = upper_half(["user(locn1)", "user(locn0)"]);
    gpu.draw(&Draw::new(
        Function::new(&vertex, "upper"),
        Function::new(&tools::glsl("frag", fragment), "main"),
        &target,
    ));
    assert_upper(&target, RED);
}

#[test]
fn without_the_flip_a_negative_viewport_gives_metals_picture() {
    let gpu = Gpu::with(&Config::default().setting("flip_y", false));
    let (target, vertex, fragment) = (target(&gpu), upper_half(NUMBERED), show(NUMBERED[0]));
    let draw = Draw::new(Function::new(&vertex, "upper"), Function::new(&fragment, "show"), &target);
    let viewports = vec![vk::Viewport { y: 2.0, height: -2.0, ..draw.viewports[0] }];
    gpu.draw(&Draw { viewports, ..draw });
    assert_upper(&target, RED);
}

#[test]
fn framebuffer_fetch_warns_without_the_rasterization_order_flags() {
    let gpu = Gpu::new();
    let fragment =
        Air::fragment("double").input("float4", "old", r#"!"air.render_target", i32 0"#).color_out(0, "float4");
    let fragment = fragment.body("%new = fadd <4 x float> %old, %old\n ret <4 x float> %new").assemble();
    let (target, vertex) = (target(&gpu), upper_half(NUMBERED));
    let draw =
        Draw::new(Function::new(&vertex, "upper"), Function::new(&fragment, "double").color_input(0, &target), &target);
    for rasterization_order in [true, false] {
        if rasterization_order && gpu.skips_without(vk::EXT_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_NAME) {
            continue;
        }
        target.write_level(0, &[TINT, [0.0; 4]]);
        gpu.draw(&Draw { rasterization_order, ..draw.clone() });
        assert_upper(&target, [0.0, 1.0, 0.0, 2.0]);
        let warnings = gpu.instance.take_warnings();
        assert_eq!(warnings.iter().any(|it| it.contains("rasterization-order")), !rasterization_order, "{warnings:?}");
    }
}
