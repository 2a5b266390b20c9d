//! The state of `constexpr` samplers, which the layer supplies.

use crate::canvas::{assert_picture, number, numbered, refusal, shade, shape};
use crate::shaders::{
    NO_OFFSET, OWN_LEVEL, SAMPLER, TEXTURE, finish, fragment, plain_sample, sampler_word, with_constexpr,
};
use airlift::{Library, Options};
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

#[test]
fn one_sampler_has_a_border_for_floats_and_one_for_integers() {
    let gpu = Gpu::new();
    let floats = gpu.image(shape());
    let integers = gpu.image(ImageShape::new(Format::R32G32B32A32_UINT, 1, 1));
    let beyond = "<2 x float> <float 2.0, float 0.5>";
    let body = format!(
        "%float = call <4 x float> @air.sample_texture_2d.v4f32({TEXTURE}, {SAMPLER}, {beyond}, {NO_OFFSET}, {OWN_LEVEL})
         %integer = call <4 x i32> @air.sample_texture_2d.u.v4i32(ptr addrspace(1) %integers, {SAMPLER}, {beyond}, {NO_OFFSET}, {OWN_LEVEL})
         %converted = uitofp <4 x i32> %integer to <4 x float>
         %sum = fadd <4 x float> %float, %converted
         ret <4 x float> %sum"
    );
    let with = |changes| {
        let air = with_constexpr("texture2d<float, sample>", changes);
        finish(air.texture(1, "texture2d<uint, sample>", "integers"), &body)
    };
    let white_across = 1 | 2 << 56;
    let picture = shade(&gpu, with(white_across).texture(0, &floats).texture(1, &integers));
    assert_picture(&picture, 0.0, |_, _| [2.0; 4]);

    // Without a border, one sampler serves both.
    for (changes, expected) in [(white_across, vec![(176, false), (177, true)]), (0, vec![(176, true)])] {
        let library = Library::open(with(changes).code).unwrap();
        let bindings = library.function("main").unwrap().translate(&Options::default()).unwrap().reflection.bindings;
        let samplers: Vec<_> =
            bindings.iter().filter_map(|it| Some((it.binding, it.sampler?.integer_border))).collect();
        assert_eq!(samplers, expected);
    }
}

#[test]
fn a_sampler_may_be_an_integer_that_is_chosen_or_passed_on() {
    let gpu = Gpu::new();
    let texture = numbered(&gpu, shape());
    let clamp = sampler_word(0);
    let repeat = sampler_word(3);
    let pointer = "ptr addrspace(2)";
    let clamping = format!("inttoptr (i64 {clamp} to {pointer})");
    let repeating = format!("inttoptr (i64 {repeat} to {pointer})");
    let branch = "br i1 %is_odd, label %odd, label %join\nodd:\nbr label %join\njoin:";
    let cast = format!("%sampler = inttoptr i64 %word to {pointer}");
    let globals = format!(
        "@both = internal addrspace(2) constant [2 x {pointer}] [{pointer} {clamping}, {pointer} {repeating}]
         define internal {pointer} @choose(i1 %c, {pointer} %a, {pointer} %b) {{
           %chosen = select i1 %c, {pointer} %a, {pointer} %b
           ret {pointer} %chosen
         }}"
    );
    for choice in [
        format!("%sampler = select i1 %is_odd, {pointer} {repeating}, {pointer} {clamping}"),
        format!("{branch}\n%sampler = phi {pointer} [ {repeating}, %odd ], [ {clamping}, %entry ]"),
        format!("%sampler = call {pointer} @choose(i1 %is_odd, {pointer} {repeating}, {pointer} {clamping})"),
        format!("%word = select i1 %is_odd, i64 {repeat}, i64 {clamp}\n{cast}"),
        format!("{branch}\n%word = phi i64 [ {repeat}, %odd ], [ {clamp}, %entry ]\n{cast}"),
        format!(
            "%index = and i32 %j, 1
             %element = getelementptr {pointer}, {pointer} @both, i32 %index
             %sampler = load {pointer}, {pointer} %element"
        ),
    ] {
        let air = fragment().texture(0, "texture2d<float, sample>", "texture").globals(&globals);
        let air = air.body("%is_odd = trunc i32 %j to i1\n%at = fadd <2 x float> %uv, <float 1.0, float 0.0>");
        let picture = shade(&gpu, finish(air.body(&choice), &plain_sample("%at")).texture(0, &texture));
        assert_picture(&picture, 0.0, |x, y| number(if y % 2 == 1 { x } else { 7 }, y, 0, 0));
    }
}

#[test]
fn a_second_word_must_be_zero() {
    let gpu = Gpu::new();
    let texture = numbered(&gpu, shape());
    let with = |second: u64| {
        let words = format!("[2 x i64] [i64 {}, i64 {second}]", sampler_word(1 << 63));
        let air = fragment()
            .texture(0, "texture2d<float, sample>", "texture")
            .globals(&format!("@__air_sampler_state = internal addrspace(2) constant {words}"))
            .body("%sampler = bitcast ptr addrspace(2) @__air_sampler_state to ptr addrspace(2)");
        finish(air, &plain_sample("%uv")).texture(0, &texture)
    };
    assert_picture(&shade(&gpu, with(0)), 0.0, |x, y| number(x, y, 0, 0));
    let message = refusal(&gpu, with(0x3c00));
    assert!(message.contains("second word"), "{message}");
}
