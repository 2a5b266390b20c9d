//! Offsets that differ from pixel to pixel. Each picture must equal those that constant offsets give.
//!
//! A device with `maintenance8` takes such offsets itself, so only one without it tests their emulation.

use crate::canvas::{N, Texel, assert_picture, numbered, shade, shape};
use crate::shaders::{SAMPLER, TEXTURE, finish, fragment, returning_texel, with_constexpr};
use airlift::Feature;
use airlift_test_support::vk::{self, ImageViewType as Kind};
use airlift_test_support::{Air, Gpu, ImageShape, skip};

/// Along each axis, for even and for odd columns.
const OFFSETS: [i32; 2] = [-3, 2];
const NEAREST_LEVEL: u64 = 1 << 13;
const LINEAR_LEVELS: u64 = 2 << 13;
const PLAIN: &str = "texture2d<float, sample>";
/// No position lies on the edge of a texel.
const POSITIONS: &str = "%at = fadd <2 x float> %uv, splat (float 0.0078125)
                         %at3 = shufflevector <2 x float> %at, <2 x float> undef, <3 x i32> <i32 0, i32 1, i32 0>
                         %at1 = extractelement <2 x float> %at, i32 0";

fn pyramid() -> ImageShape {
    ImageShape { size: [16, 16, 1], levels: 4, ..shape() }
}

/// `call` has `OFFSET` for its offset of `axes` elements. A nearest, repeating sampler is bound.
#[track_caller]
fn assert_as_constant(gpu: &Gpu, air: impl Fn() -> Air, shape: ImageShape, axes: usize, call: &str) {
    let texture = numbered(gpu, shape);
    let sampler = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
    let ty = if axes == 1 { "i32".to_owned() } else { format!("<{axes} x i32>") };
    let splat = |offset: i32| if axes == 1 { format!("i32 {offset}") } else { format!("{ty} splat (i32 {offset})") };
    let choice = format!(
        "%is_odd = trunc i32 %i to i1\n%offset = select i1 %is_odd, {}, {}",
        splat(OFFSETS[1]),
        splat(OFFSETS[0])
    );
    let shade_with = |offset: &str| {
        let body = returning_texel(&call.replace("OFFSET", &format!("i1 true, {offset}")));
        let fragment = finish(air().body(POSITIONS).body(&choice), &body);
        shade(gpu, fragment.texture(0, &texture).sampler(0, &sampler))
    };
    let constant = OFFSETS.map(|offset| shade_with(&splat(offset)).read::<Texel>());
    assert_ne!(constant[0], constant[1]);
    assert_picture(&shade_with(&format!("{ty} %offset")), 0.02, |x, y| constant[x % 2][y * N + x]);
}

fn bound(metal_type: &str) -> Air {
    fragment().texture(0, metal_type, "texture").sampler(0, "sampler")
}

fn sample_2d(level: &str) -> String {
    format!("sample_texture_2d.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %at, OFFSET, {level}, float 0.0, i32 0)")
}

#[test]
fn in_every_shape() {
    let gpu = Gpu::new();
    for (name, kind, size, axes, place) in [
        ("1d", Kind::TYPE_1D, [8, 1, 1], 1, "float %at1"),
        ("2d_array", Kind::TYPE_2D_ARRAY, [8, 4, 1], 2, "<2 x float> %at, i32 0"),
        ("3d", Kind::TYPE_3D, [8, 4, 2], 3, "<3 x float> %at3"),
    ] {
        let call = format!(
            "sample_texture_{name}.v4f32({TEXTURE}, {SAMPLER}, {place}, OFFSET, i1 false, float 0.0, float 0.0, i32 0)"
        );
        let air = || bound(&format!("texture{name}<float, sample>"));
        assert_as_constant(&gpu, air, ImageShape { kind, size, ..shape() }, axes, &call);
    }
    assert_eq!(gpu.instance.take_warnings(), [""; 0]);
}

#[test]
fn in_the_texels_of_the_level_however_that_is_chosen() {
    let gpu = Gpu::new();
    let gradients = "<2 x float> <float 0.25, float 0.0>, <2 x float> <float 0.0, float 0.25>";
    for call in [
        sample_2d("i1 false, float 0.0"),
        sample_2d("i1 false, float 1.0"),
        sample_2d("i1 true, float 1.75"),
        sample_2d("i1 true, float 9.0"),
        format!(
            "sample_texture_2d_grad.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %at, {gradients}, float 0.0, OFFSET, i32 0)"
        ),
        format!("gather_texture_2d.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %at, OFFSET, i32 0, i32 0)"),
    ] {
        assert_as_constant(&gpu, || bound(PLAIN), pyramid(), 2, &call);
        assert_as_constant(&gpu, || with_constexpr(PLAIN, NEAREST_LEVEL), pyramid(), 2, &call);
    }
    // A bound sampler does not tell how it chooses a level.
    let is_native = gpu.target(vk::ShaderStageFlags::FRAGMENT).features.contains(Feature::Maintenance8);
    let warnings = gpu.instance.take_warnings();
    assert_eq!(warnings.len(), if is_native { 0 } else { 4 }, "{warnings:?}");
}

#[test]
fn with_a_sampler_that_blends_levels_or_has_none_or_takes_pixels() {
    let gpu = Gpu::new();
    if gpu.is_swiftshader() {
        return skip("SwiftShader's own constant offsets are wrong between levels");
    }
    let pixels = 1 << 15;
    for changes in [LINEAR_LEVELS, 0, pixels] {
        assert_as_constant(&gpu, || with_constexpr(PLAIN, changes), pyramid(), 2, &sample_2d("i1 true, float 1.25"));
    }
}
