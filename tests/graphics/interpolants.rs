//! `interpolant<T>` and post-depth coverage.

use crate::canvas::{N, assert_picture, shape, target};
use crate::shaders::{covering, finish, fragment, placing, returning, returning_colour};
use airlift::{Cause, Feature, Library, Options};
use airlift_test_support::{Air, Draw, Function, Gpu, ImageShape, vk};

/// Hands on where it is in pixels, and ten times that.
fn locating(air: Air) -> Function<'static> {
    let air = air.varying_out("user(far)", "float2", "far").varying_out("user(near)", "float2", "near");
    let body = "%xy = shufflevector <4 x float> %p, <4 x float> undef, <2 x i32> <i32 0, i32 1>
                %scaled = fmul <2 x float> %xy, <float 4.0, float -4.0>
                %near = fadd <2 x float> %scaled, splat (float 4.0)
                %far = fmul <2 x float> %near, splat (float 10.0)\n";
    finish(air, &(body.to_owned() + &returning(&["<4 x float> %p", "<2 x float> %far", "<2 x float> %near"])))
}

/// Shows what `air.interpolate_FORM` gives for `%chosen`, which is `%near` in even columns and `%far` in odd ones.
fn interpolating(form: &str, operand: &str) -> Function<'static> {
    let correction = if form.ends_with("no_perspective") { "no_perspective" } else { "perspective" };
    let mut air = fragment();
    for name in ["near", "far"] {
        let slot =
            format!(r#"!"air.fragment_input", !"user({name})", !"air.interpolation_function", !"air.{correction}""#);
        air = air.argument("ptr addrspace(1)", "float2", name, &slot);
    }
    let body = format!(
        "%is_odd = trunc i32 %i to i1
         %row = and i32 %j, 3
         %chosen = select i1 %is_odd, ptr addrspace(1) %far, ptr addrspace(1) %near
         %value = call <2 x float> @air.interpolate_{form}.v2f32(ptr addrspace(1) %chosen{operand})
         %colour = shufflevector <2 x float> %value, <2 x float> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
         ret <4 x float> %colour"
    );
    finish(air, &body)
}

/// What [`interpolating`] shows for a place `within` a pixel.
fn expected(x: usize, y: usize, within: [f32; 2]) -> [f32; 4] {
    let scale = if x % 2 == 1 { 10.0 } else { 1.0 };
    [scale * (x as f32 + within[0]), scale * (y as f32 + within[1]), 0.0, 0.0]
}

#[test]
fn at_the_centre_and_at_an_offset_from_the_corner() {
    let gpu = Gpu::new();
    let cases = [
        ("center_perspective", "", [0.5, 0.5]),
        ("offset_perspective", ", <2 x float> <float 0.0, float 0.9375>", [0.0, 0.9375]),
        ("offset_no_perspective", ", <2 x float> <float 0.75, float 0.25>", [0.75, 0.25]),
    ];
    for (form, operand, within) in cases {
        let target = target(&gpu);
        gpu.draw(&Draw::new(locating(covering()), interpolating(form, operand), &target));
        assert_picture(&target, 1e-3, |x, y| expected(x, y, within));
    }
}

#[test]
fn at_a_sample_and_at_the_centroid() {
    const POSITIONS: [[f32; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];
    let gpu = Gpu::new();
    let target = gpu.image(ImageShape { samples: 4, ..shape() });
    gpu.draw(&Draw::new(locating(covering()), interpolating("sample_perspective", ", i32 %row"), &target));
    assert_picture(&target, 1e-3, |x, y| expected(x, y, POSITIONS[y % 4]));

    // The edge is a quarter of the way across the first column, so only the third sample is covered.
    let edge = -1.0 + 0.5 / N as f32;
    let corners =
        gpu.buffer(&[[edge, 1.0, 0.5, 1.0], [edge, -1.0, 0.5, 1.0], [-1.0, 1.0, 0.5, 1.0], [-1.0, -1f32, 0.5, 1.0]]);
    let target = gpu.image(ImageShape { samples: 4, ..shape() });
    let vertex = locating(placing()).buffer(0, &corners);
    gpu.draw(&Draw::new(vertex, interpolating("centroid_perspective", ""), &target).quad());
    let resolved = target.read::<[f32; 4]>()[0][0];
    assert!(resolved > 0.0 && 4.0 * resolved < 0.25, "the centroid is at {}", 4.0 * resolved);
}

fn showing_mask() -> Function<'static> {
    let air = fragment().input("uint", "mask", r#"!"air.sample_mask_in", !"air.post_depth_coverage""#);
    let body = "%bits = uitofp i32 %mask to float\n".to_owned() + &returning_colour(["%bits"; 4]);
    finish(air.function_metadata(r#"!"early_fragment_tests""#), &body)
}

#[test]
fn post_depth_coverage_lacks_the_samples_that_failed_the_depth_test() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_POST_DEPTH_COVERAGE_NAME) {
        return;
    }
    // The depth rises from 0 to 1 across the target, and the test ends half way across column 3. Samples 0 and 2 pass.
    let corners = gpu.buffer(&[[-1f32, 1.0, 0.0, 1.0], [3.0, 1.0, 2.0, 1.0], [-1.0, -3.0, 0.0, 1.0]]);
    let vertex = finish(placing(), "ret <4 x float> %p").buffer(0, &corners);
    let target = gpu.image(ImageShape { samples: 4, ..shape() });
    let depths = gpu.image(ImageShape { samples: 4, format: vk::Format::D32_SFLOAT, ..shape() });
    depths.clear([3.5 / N as f32; 4]);
    let draw = Draw::new(vertex, showing_mask(), &target);
    let depth_stencil = draw.depth_stencil.depth_compare_op(vk::CompareOp::LESS);
    gpu.draw(&Draw { depth_target: Some(&depths), depth_stencil, ..draw });
    // Clipping may cut the triangle along the diagonal, which the last row meets only where nothing passes.
    let last_row: Vec<f32> = target.read::<[f32; 4]>()[N * (N - 1)..].iter().map(|texel| texel[0]).collect();
    assert_eq!(last_row, [15.0, 15.0, 15.0, 0b0101 as f32 / 2.0, 0.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_device_without_the_features_is_named() {
    let cases = [
        (showing_mask(), Feature::PostDepthCoverage),
        (interpolating("centroid_perspective", ""), Feature::SampleRateShading),
    ];
    for (function, feature) in cases {
        let mut options = Options::default();
        options.target.features.remove(feature);
        let error = Library::open(function.code).unwrap().function("main").unwrap().translate(&options).unwrap_err();
        assert_eq!(error.cause, Cause::MissingFeature(feature));
    }
}
