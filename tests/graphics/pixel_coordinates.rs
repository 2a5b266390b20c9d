//! Samplers that take pixel coordinates: `constexpr` ones, and those that the application binds.

use crate::canvas::{GATHERED, N, RGBA, assert_picture, nearest, number, numbered, refusal, shade, shape};
use crate::shaders::{
    NO_OFFSET, OWN_LEVEL, SAMPLER, TEXTURE, cover, finish, fragment, returning_colour, returning_texel, with_constexpr,
};
use airlift::contract::PIXEL_SAMPLERS;
use airlift_test_support::vk::{self, Filter, ImageViewType as Kind};
use airlift_test_support::{Air, Draw, Gpu, ImageShape, Owned};

const PIXELS: u64 = 1 << 15;
const PLAIN: &str = "texture2d<float, sample>";
/// Many of its columns, divided by it and multiplied again, come out below themselves.
const AWKWARD_WIDTH: usize = 1366;

#[test]
fn whole_coordinates_pick_their_own_texel_in_every_shape() {
    let gpu = Gpu::new();
    let row = ImageShape::new(RGBA, AWKWARD_WIDTH as u32, 1);
    let setup = "%whole = uitofp i32 %i to float
                 %at2 = insertelement <2 x float> zeroinitializer, float %whole, i32 0
                 %at3 = insertelement <3 x float> zeroinitializer, float %whole, i32 0";
    for (name, kind, place) in [
        ("1d", Kind::TYPE_1D, "float %whole, i1 false, i32 0"),
        ("2d", Kind::TYPE_2D, "<2 x float> %at2, i1 false, <2 x i32> zeroinitializer"),
        ("2d_array", Kind::TYPE_2D_ARRAY, "<2 x float> %at2, i32 0, i1 false, <2 x i32> zeroinitializer"),
        ("3d", Kind::TYPE_3D, "<3 x float> %at3, i1 false, <3 x i32> zeroinitializer"),
    ] {
        let texture = numbered(&gpu, ImageShape { kind, ..row });
        let air = with_constexpr(&format!("texture{name}<float, sample>"), PIXELS).body(setup);
        let call = format!("sample_texture_{name}.v4f32({TEXTURE}, {SAMPLER}, {place}, {OWN_LEVEL})");
        let target = gpu.image(row);
        gpu.draw(&Draw::new(cover(), finish(air, &returning_texel(&call)).texture(0, &texture), &target));
        assert_picture(&target, 0.0, |x, _| number(x, 0, 0, 0));
    }
}

#[test]
fn a_gather_at_a_texel_centre_starts_at_that_texel() {
    let gpu = Gpu::new();
    let row = ImageShape::new(RGBA, AWKWARD_WIDTH as u32, 1);
    let texture = numbered(&gpu, row);
    let call = format!("gather_texture_2d.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %xy, {NO_OFFSET}, i32 0, i32 0)");
    let fragment = finish(with_constexpr(PLAIN, PIXELS), &returning_texel(&call)).texture(0, &texture);
    let target = gpu.image(row);
    gpu.draw(&Draw::new(cover(), fragment, &target));
    assert_picture(&target, 0.0, |x, _| GATHERED.map(|[right, _]| (x + right).min(AWKWARD_WIDTH - 1) as f32));
}

fn unnormalized(gpu: &Gpu, filter: Filter) -> Owned<'_, vk::Sampler> {
    let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter).unnormalized_coordinates(true);
    gpu.sampler_from(&info.address_mode_u(edge).address_mode_v(edge))
}

/// `%sampler` is `[[sampler(3)]]`.
fn with_bound(metal_type: &str) -> Air {
    fragment().texture(0, metal_type, "texture").sampler(3, "sampler")
}

#[test]
fn a_bound_sampler_samples_and_gathers_with_offsets() {
    let gpu = Gpu::new();
    let texture = numbered(&gpu, shape());
    let clamped = |x: usize, y: usize| number(x.min(N - 1), y.min(N - 1), 0, 0);
    let place = format!("{TEXTURE}, {SAMPLER}, <2 x float> %xy, i1 true");
    for filter in [Filter::NEAREST, Filter::LINEAR] {
        let sampler = unnormalized(&gpu, filter);
        let shade_with = |call: String| {
            let fragment = finish(with_bound(PLAIN), &returning_texel(&call)).constant(PIXEL_SAMPLERS, 1u32 << 3);
            shade(&gpu, fragment.texture(0, &texture).sampler(3, &sampler))
        };
        let sampled = shade_with(format!("sample_texture_2d.v4f32({place}, <2 x i32> <i32 2, i32 1>, {OWN_LEVEL})"));
        assert_picture(&sampled, 0.0, |x, y| clamped(x + 2, y + 1));
        let doubled = shade_with(format!("sample_texture_2d.v4f32({place}, <2 x i32> %ij, {OWN_LEVEL})"));
        assert_picture(&doubled, 0.0, |x, y| clamped(2 * x, 2 * y));
        for component in [0, 1] {
            let gathered = shade_with(format!(
                "gather_texture_2d.v4f32({place}, <2 x i32> <i32 2, i32 1>, i32 {component}, i32 0)"
            ));
            assert_picture(&gathered, 0.0, |x, y| {
                GATHERED.map(|[right, down]| clamped(x + 2 + right, y + 1 + down)[component])
            });
        }
    }
}

#[test]
fn only_the_samplers_that_the_constant_names_take_pixels() {
    let gpu = Gpu::new();
    let texture = numbered(&gpu, shape());
    let pyramid = numbered(&gpu, ImageShape { size: [16, 16, 1], levels: 2, ..shape() });
    let normalized = nearest(&gpu);
    let in_pixels = unnormalized(&gpu, Filter::NEAREST);
    let body = format!(
        "%first = call <4 x float> @air.sample_texture_2d.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %xy, {NO_OFFSET}, {OWN_LEVEL})
         %second = call <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1) %pyramid, ptr addrspace(2) %normalized, <2 x float> %uv, {NO_OFFSET}, {OWN_LEVEL})
         %is_odd = trunc i32 %i to i1
         %chosen = select i1 %is_odd, <4 x float> %second, <4 x float> %first
         ret <4 x float> %chosen"
    );
    let air = with_bound(PLAIN).texture(1, PLAIN, "pyramid").sampler(0, "normalized");
    let fragment = finish(air, &body).constant(PIXEL_SAMPLERS, 1u32 << 3).texture(0, &texture).texture(1, &pyramid);
    let picture = shade(&gpu, fragment.sampler(0, &normalized).sampler(3, &in_pixels));
    assert_picture(&picture, 0.0, |x, y| number(x, y, 0, x % 2));
}

#[test]
fn what_a_bound_sampler_cannot_do_is_refused() {
    let gpu = Gpu::new();
    let rest = format!("{NO_OFFSET}, {OWN_LEVEL}");
    let layered = format!("sample_texture_2d_array.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %xy, i32 0, {rest})");
    let comparing = format!(
        "%lit = call float @air.sample_compare_depth_2d.f32({TEXTURE}, {SAMPLER}, i32 1, <2 x float> %xy, float 0.5, {rest})\n{}",
        returning_colour(["%lit"; 4])
    );
    for (metal_type, body, part) in [
        ("texture2d_array<float, sample>", returning_texel(&layered), "pixel coordinates on an array"),
        ("depth2d<float, sample>", comparing, "pixel coordinates to compare"),
    ] {
        let message = refusal(&gpu, finish(with_bound(metal_type), &body).constant(PIXEL_SAMPLERS, 1u32 << 3));
        assert!(message.contains(part), "{message}");
    }
}
