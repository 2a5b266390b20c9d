//! The state of `constexpr` samplers, which the layer supplies.

use crate::canvas::{assert_picture, number, numbered, shade, shape};
use crate::shaders::{NO_OFFSET, OWN_LEVEL, SAMPLER, TEXTURE, finish, plain_sample, with_constexpr};
use airlift_test_support::vk::Format;
use airlift_test_support::{Gpu, ImageShape};

#[test]
fn a_constexpr_sampler_in_pixels_filters_and_clamps() {
    let gpu = Gpu::new();
    let texture = numbered(&gpu, ImageShape { size: [4, 16, 1], ..shape() });
    let (pixels, linear) = (1 << 15, 1 << 9 | 1 << 11);
    let air = with_constexpr("texture2d<float, sample>", pixels | linear);
    let air = air.body("%at = fadd <2 x float> %xy, <float 0.25, float 2.5>");
    let picture = shade(&gpu, finish(air, &plain_sample("%at")).texture(0, &texture));
    assert_picture(&picture, 0.01, |x, y| [(x as f32 + 0.25).min(3.0), y as f32 + 2.5, 0.0, 1.0]);
}

#[test]
fn a_constexpr_sampler_has_an_address_mode_for_each_axis() {
    let gpu = Gpu::new();
    let texture = numbered(&gpu, ImageShape { size: [2, 4, 1], ..shape() });
    let (mirror_across, zero_below) = (2, 1 << 3);
    let air = with_constexpr("texture2d<float, sample>", mirror_across | zero_below);
    let air = air.body("%at = fmul <2 x float> %uv, <float 4.0, float 2.0>");
    let picture = shade(&gpu, finish(air, &plain_sample("%at")).texture(0, &texture));
    assert_picture(&picture, 0.0, |x, y| if y < 4 { number([0, 1, 1, 0][x % 4], y, 0, 0) } else { [0.0; 4] });
}

#[test]
fn a_constexpr_sampler_leaves_the_first_level_only_with_a_mip_filter() {
    let gpu = Gpu::new();
    let texture = numbered(&gpu, ImageShape { size: [32, 32, 1], levels: 3, ..shape() });
    for (mip_filter, level) in [(0, 0), (1 << 13, 2)] {
        let air = with_constexpr("texture2d<float, sample>", mip_filter);
        let air = air.body("%at = fadd <2 x float> %uv, splat (float 0.015625)");
        let picture = shade(&gpu, finish(air, &plain_sample("%at")).texture(0, &texture));
        assert_picture(&picture, 0.0, |x, y| number((4 * x + 2) >> level, (4 * y + 2) >> level, 0, level));
    }
}

#[test]
fn integer_texels_keep_their_sign_and_have_a_border_of_zero() {
    let gpu = Gpu::new();
    for (metal_type, sign, format, expected) in
        [("int", "s", Format::R8G8B8A8_SINT, -2.0), ("uint", "u", Format::R8G8B8A8_UINT, 254.0)]
    {
        let texture = gpu.image_with(ImageShape::new(format, 1, 1), &[254u8; 4]);
        let body = format!(
            "%at = fmul <2 x float> %uv, <float 2.0, float 1.0>
             %texel = call <4 x i32> @air.sample_texture_2d.{sign}.v4i32({TEXTURE}, {SAMPLER}, <2 x float> %at, {NO_OFFSET}, {OWN_LEVEL})
             %shown = sitofp <4 x i32> %texel to <4 x float>
             ret <4 x float> %shown"
        );
        let zero_across = 1;
        let fragment = finish(with_constexpr(&format!("texture2d<{metal_type}, sample>"), zero_across), &body);
        assert_picture(&shade(&gpu, fragment.texture(0, &texture)), 0.0, |x, _| {
            [if x < 4 { expected } else { 0.0 }; 4]
        });
    }
}
