//! Textures through samplers: every shape, every way to choose a level, and gathering.

use crate::canvas::{GATHERED, N, Texel, assert_picture, nearest, number, numbered, shade, shape, target};
use crate::shaders::{
    CORNER, NO_OFFSET, OWN_LEVEL, SAMPLER, TEXTURE, cover, covering, finish, fragment, plain_sample, returning,
    returning_colour, returning_texel,
};
use airlift_test_support::vk::{self, ImageViewType as Kind};
use airlift_test_support::{Air, Draw, Gpu, ImageShape, skip};

fn sampling(metal_type: &str) -> Air {
    fragment().texture(0, metal_type, "texture").sampler(0, "sampler")
}

/// Shades with `air.VERB_texture_KIND`, after `setup`, on a numbered texture.
#[track_caller]
fn assert_sampled(
    shape: ImageShape,
    [verb, kind, setup, operands]: [&str; 4],
    expected: impl Fn(usize, usize) -> Texel,
) {
    let gpu = Gpu::new();
    let (texture, sampler) = (numbered(&gpu, shape), nearest(&gpu));
    let air = sampling(&format!("texture{}<float, sample>", kind.trim_end_matches("_grad"))).body(setup);
    let call = format!("{verb}_texture_{kind}.v4f32({TEXTURE}, {SAMPLER}, {operands})");
    let fragment = finish(air, &returning_texel(&call)).texture(0, &texture).sampler(0, &sampler);
    assert_picture(&shade(&gpu, fragment), 0.0, expected);
}

#[test]
fn one_dimension_and_its_array() {
    let line = ImageShape { kind: Kind::TYPE_1D, size: [8, 1, 1], ..shape() };
    let (setup, rest) = ("%u = extractelement <2 x float> %uv, i32 0", format!("i1 false, i32 0, {OWN_LEVEL}"));
    assert_sampled(line, ["sample", "1d", setup, &format!("float %u, {rest}")], |x, _| number(x, 0, 0, 0));
    let lines = ImageShape { kind: Kind::TYPE_1D_ARRAY, layers: 8, ..line };
    assert_sampled(lines, ["sample", "1d_array", setup, &format!("float %u, i32 %j, {rest}")], |x, y| {
        number(x, 0, y, 0)
    });
}

#[test]
fn a_layer_past_the_end_is_the_last() {
    let layers = ImageShape { kind: Kind::TYPE_2D_ARRAY, layers: 3, ..shape() };
    let operands = format!("<2 x float> %uv, i32 %i, {NO_OFFSET}, {OWN_LEVEL}");
    assert_sampled(layers, ["sample", "2d_array", "", &operands], |x, y| number(x, y, x.min(2), 0));
}

#[test]
fn three_dimensions_with_an_offset() {
    let volume = ImageShape { kind: Kind::TYPE_3D, size: [8, 4, 2], ..shape() };
    let setup = "%at = shufflevector <2 x float> %uv, <2 x float> undef, <3 x i32> <i32 0, i32 1, i32 0>";
    let operands = format!("<3 x float> %at, i1 true, <3 x i32> <i32 -1, i32 0, i32 1>, {OWN_LEVEL}");
    assert_sampled(volume, ["sample", "3d", setup, &operands], |x, y| number((x + 7) % 8, y / 2, 1 - x / 4, 0));
}

#[test]
fn each_face_of_a_cube_lies_as_metal_says() {
    let gpu = Gpu::new();
    // Row y looks at face y % 6, and column x at one of its four texels.
    let direction = |at: usize| {
        let [s, t] = [at % 2, at / 2 % 2].map(|it| it as f32 - 0.5);
        let faces = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
        let [x, y, z] = faces[at / N % 6];
        [x, y, z, 0.0]
    };
    let (directions, sampler) = (gpu.buffer(&(0..N * N).map(direction).collect::<Vec<_>>()), nearest(&gpu));
    for (name, kind, layers, layer) in [("cube", Kind::CUBE, 6, ""), ("cube_array", Kind::CUBE_ARRAY, 12, "i32 1, ")] {
        let cube = numbered(&gpu, ImageShape { kind, size: [2, 2, 1], layers, ..shape() });
        let air = sampling(&format!("texture{name}<float, sample>")).buffer(0, "directions").body(
            "%at = getelementptr [8 x <3 x float>], ptr addrspace(1) %directions, i32 %j, i32 %i
             %direction = load <3 x float>, ptr addrspace(1) %at",
        );
        let call =
            format!("sample_texture_{name}.v4f32({TEXTURE}, {SAMPLER}, <3 x float> %direction, {layer}{OWN_LEVEL})");
        let fragment =
            finish(air, &returning_texel(&call)).buffer(0, &directions).texture(0, &cube).sampler(0, &sampler);
        assert_picture(&shade(&gpu, fragment), 0.0, |x, y| number(x % 2, x / 2 % 2, layers as usize - 6 + y % 6, 0));
    }
}

/// Level 1 is as large as the target.
fn pyramid() -> ImageShape {
    ImageShape { size: [16, 16, 1], levels: 5, ..shape() }
}

fn at_level(x: usize, y: usize, level: usize) -> Texel {
    number((2 * x + 1) >> level, (2 * y + 1) >> level, 0, level)
}

#[test]
fn the_level_comes_from_derivatives_a_bias_or_a_number() {
    for (choice, level) in [("i1 false, float 0.0", 1), ("i1 false, float 2.0", 3), ("i1 true, float 2.0", 2)] {
        let operands = format!("<2 x float> %uv, {NO_OFFSET}, {choice}, float 0.0, i32 0");
        assert_sampled(pyramid(), ["sample", "2d", "", &operands], |x, y| at_level(x, y, level));
    }
}

#[test]
fn the_least_level_overrides_a_lower_one_however_that_is_chosen() {
    let gradients = "<2 x float> <float 0.125, float 0.0>, <2 x float> <float 0.0, float 0.125>";
    let (gpu, setup) = (Gpu::new(), "%part = udiv i32 %i, 2\n%least = uitofp i32 %part to float");
    let (texture, sampler) = (numbered(&gpu, pyramid()), nearest(&gpu));
    // Only an explicit level can be clamped without the feature.
    let has_clamp = gpu.target(vk::ShaderStageFlags::FRAGMENT).features.contains(airlift::Feature::MinLod);
    if !has_clamp {
        skip("levels that are not explicit: the driver lacks shaderResourceMinLod");
    }
    for (kind, choice, level) in [
        ("2d", format!("{NO_OFFSET}, i1 true, float 1.0, float %least"), 1),
        ("2d", format!("{NO_OFFSET}, i1 false, float 0.0, float %least"), 1),
        ("2d", format!("{NO_OFFSET}, i1 false, float 1.0, float %least"), 2),
        ("2d_grad", format!("{gradients}, float %least, {NO_OFFSET}"), 1),
    ] {
        let call = format!("sample_texture_{kind}.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %uv, {choice}, i32 0)");
        let fragment = finish(sampling("texture2d<float, sample>").body(setup), &returning_texel(&call));
        let target = target(&gpu);
        let drawn = gpu.try_draw(&Draw::new(cover(), fragment.texture(0, &texture).sampler(0, &sampler), &target));
        if has_clamp || choice.contains("i1 true, float") {
            drawn.unwrap();
            assert_picture(&target, 0.0, |x, y| at_level(x, y, level.max(x / 2)));
        } else {
            let message = drawn.unwrap_err().message;
            assert!(message.contains("shaderResourceMinLod"), "{message}");
        }
    }
}

#[test]
fn gradients_choose_the_level_and_an_offset_counts_its_texels() {
    let gradients = "<2 x float> <float 0.25, float 0.0>, <2 x float> <float 0.0, float 0.25>";
    let operands = format!("<2 x float> %uv, {gradients}, float 0.0, i1 true, <2 x i32> <i32 1, i32 -2>, i32 0");
    assert_sampled(pyramid(), ["sample", "2d_grad", "", &operands], |x, y| {
        number((x / 2 + 1) % 4, (y / 2 + 2) % 4, 0, 2)
    });
}

#[test]
fn the_chosen_level_can_be_asked_for() {
    let gpu = Gpu::new();
    let (texture, sampler) = (numbered(&gpu, pyramid()), nearest(&gpu));
    let body = format!(
        "%far = fmul <2 x float> %uv, splat (float 32.0)
         %clamped = call float @air.calculate_clamped_lod_texture_2d({TEXTURE}, {SAMPLER}, <2 x float> %far, i32 0)
         %unclamped = call float @air.calculate_unclamped_lod_texture_2d({TEXTURE}, {SAMPLER}, <2 x float> %far, i32 0)
         {}",
        returning_colour(["%clamped", "%unclamped", "0.0", "0.0"])
    );
    let fragment = finish(sampling("texture2d<float, sample>"), &body).texture(0, &texture).sampler(0, &sampler);
    assert_picture(&shade(&gpu, fragment), 0.1, |_, _| [4.0, 6.0, 0.0, 0.0]);
}

#[test]
fn a_vertex_function_samples_the_first_level() {
    let gpu = Gpu::new();
    let (texture, sampler, target) = (numbered(&gpu, pyramid()), nearest(&gpu), target(&gpu));
    let air = covering().texture(0, "texture2d<float, sample>", "texture").sampler(0, "sampler");
    let body = plain_sample("<float 0.21875, float 0.34375>");
    let body = body.replace("ret <4 x float> %texel", &returning(&["<4 x float> %p", "<4 x float> %texel"]));
    let vertex = finish(air.varying_out("user(t)", "float4", "t"), &body).texture(0, &texture).sampler(0, &sampler);
    let fragment = finish(fragment().varying_in("user(t)", "float4", "t"), "ret <4 x float> %t");
    gpu.draw(&Draw::new(vertex, fragment, &target));
    assert_picture(&target, 1e-5, |_, _| number(3, 5, 0, 0));
}

#[test]
fn gather_takes_one_component_of_four_texels() {
    for component in [0, 1] {
        let operands = format!("<2 x float> %corner, i1 true, <2 x i32> <i32 2, i32 3>, i32 {component}, i32 0");
        assert_sampled(shape(), ["gather", "2d", CORNER, &operands], |x, y| {
            GATHERED.map(|[right, down]| number((x + right + 2) % N, (y + down + 3) % N, 0, 0)[component])
        });
    }
}
