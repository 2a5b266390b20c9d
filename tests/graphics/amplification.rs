//! Vertex amplification, with a view of the pass for each.

use crate::canvas::{N, assert_picture, shape};
use crate::shaders::{covering, finish, fragment, returning, returning_colour};
use airlift::contract::VIEW_MASK;
use airlift::{Cause, Feature, Library, Options};
use airlift_test_support::{Draw, Function, Gpu, Image, ImageShape, skip, vk};

/// Hands on its amplification, and sends the triangle to the `layer`.
fn amplified(layer: &str) -> Function<'static> {
    let air = covering()
        .builtin("amplification_id", "ushort", "amplification")
        .varying_out("user(id)", "ushort", "id")
        .output("ushort", "layer", r#"!"air.render_target_array_index""#);
    finish(air, &returning(&["<4 x float> %p", "i16 %amplification", &format!("i16 {layer}")]))
}

/// Shows the vertex function's amplification, its own, their number and its layer.
fn showing() -> Function<'static> {
    let air = fragment()
        .varying_in("user(id)", "ushort", "given")
        .builtin("amplification_id", "ushort", "own")
        .builtin("amplification_count", "ushort", "count")
        .builtin("render_target_array_index", "uint", "layer");
    let body = "%r = uitofp i16 %given to float
                %g = uitofp i16 %own to float
                %b = uitofp i16 %count to float
                %a = uitofp i32 %layer to float\n";
    finish(air, &(body.to_owned() + &returning_colour(["%r", "%g", "%b", "%a"])))
}

fn three_layers(gpu: &Gpu) -> Image<'_> {
    gpu.image(ImageShape { kind: vk::ImageViewType::TYPE_2D_ARRAY, layers: 3, ..shape() })
}

#[test]
fn each_view_is_one_amplification() {
    let gpu = Gpu::layered();
    if gpu.is_mesa_22() {
        return skip("Mesa 22 draws every view to the first layer, from GLSL too");
    }
    let nothing = [0.0; 4];
    let cases = [
        (0b000, "%amplification", [[0.0, 0.0, 1.0, 0.0], nothing, nothing]),
        (0b011, "%amplification", [[0.0, 0.0, 2.0, 0.0], [1.0, 1.0, 2.0, 1.0], nothing]),
        (0b101, "0", [[0.0, 0.0, 2.0, 0.0], nothing, [1.0, 1.0, 2.0, 2.0]]),
    ];
    for (view_mask, layer, expected) in cases {
        if view_mask == 0 && !gpu.target(vk::ShaderStageFlags::VERTEX).features.contains(Feature::OutputLayer) {
            skip("without views, the layer output needs shaderOutputLayer");
            continue;
        }
        let target = three_layers(&gpu);
        gpu.draw(&Draw { view_mask, ..Draw::new(amplified(layer), showing(), &target) });
        assert_picture(&target, 0.0, |_, y| expected[y / N]);
    }
    assert_eq!(gpu.instance.take_warnings(), [""; 0]);
}

#[test]
fn a_layer_that_is_not_the_views_is_refused() {
    let gpu = Gpu::layered();
    let target = three_layers(&gpu);
    let draw = Draw { view_mask: 0b101, ..Draw::new(amplified("%amplification"), showing(), &target) };
    let message = gpu.try_draw(&draw).unwrap_err().message;
    assert!(message.contains("[[render_target_array_index]] other than 0 or the view's"), "{message}");
}

#[test]
fn offline_the_views_take_a_constant_and_the_feature() {
    let library = Library::open(amplified("0").code).unwrap();
    let function = library.function("main").unwrap();
    let mut options = Options::default();
    let warnings = function.translate(&options).unwrap().reflection.warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("0x1000e")), "{warnings:?}");

    options.constants.set_u32(VIEW_MASK, 0b11);
    options.target.features.remove(Feature::Multiview);
    assert_eq!(function.translate(&options).unwrap_err().cause, Cause::MissingFeature(Feature::Multiview));
}
