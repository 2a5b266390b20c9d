//! Depth textures: sampling, reading and comparing.

use crate::canvas::{GATHERED, N, assert_picture, nearest, shade, shape};
use crate::shaders::{
    CORNER, NO_OFFSET, OWN_LEVEL, SAMPLER, TEXTURE, finish, fragment, returning_colour, returning_texel, with_constexpr,
};
use airlift::{Library, Options};
use airlift_test_support::vk::{Format, ImageViewType as Kind};
use airlift_test_support::{Gpu, Image, ImageShape};

fn depth(x: usize, y: usize) -> f32 {
    ((x % N * 3 + y % N * 5) % 8) as f32 / 8.0
}

fn depths(gpu: &Gpu) -> Image<'_> {
    let texels: Vec<_> = (0..N * N).map(|at| depth(at, at / N)).collect();
    gpu.image_with(ImageShape { format: Format::D32_SFLOAT, ..shape() }, &texels)
}

/// From `never` to `less`.
const COMPARE_LESS: u64 = 9 << 16;

#[test]
fn a_depth_texture_is_sampled_read_and_compared() {
    let gpu = Gpu::new();
    let (texture, plain) = (depths(&gpu), nearest(&gpu));
    let body = format!(
        "%sampled = call float @air.sample_depth_2d.f32({TEXTURE}, ptr addrspace(2) %plain, i32 1, <2 x float> %uv, {NO_OFFSET}, {OWN_LEVEL})
         %read = call float @air.read_depth_2d.f32({TEXTURE}, i32 1, <2 x i32> %ij, i32 0, i32 0)
         %lit = call float @air.sample_compare_depth_2d.f32({TEXTURE}, {SAMPLER}, i32 1, <2 x float> %uv, float 0.5, {NO_OFFSET}, {OWN_LEVEL})
         {}",
        returning_colour(["%sampled", "%read", "%lit", "0.0"])
    );
    let air = with_constexpr("depth2d<float, sample>", COMPARE_LESS).sampler(0, "plain");
    let picture = shade(&gpu, finish(air, &body).texture(0, &texture).sampler(0, &plain));
    assert_picture(&picture, 0.0, |x, y| [depth(x, y), depth(x, y), (0.5 < depth(x, y)).into(), 0.0]);
}

#[test]
fn depth_arrays_and_cubes_are_sampled_and_compared_by_layer_and_face() {
    let gpu = Gpu::new();
    let faces = [[1f32, 0., 0.], [-1., 0., 0.], [0., 1., 0.], [0., -1., 0.], [0., 0., 1.], [0., 0., -1.]];
    let (directions, plain) = (gpu.buffer(&faces.map(|[x, y, z]| [x, y, z, 0.0])), nearest(&gpu));
    let setup = "%face = urem i32 %i, 6
                 %element = urem i32 %j, 2
                 %at = getelementptr <3 x float>, ptr addrspace(1) %directions, i32 %face
                 %direction = load <3 x float>, ptr addrspace(1) %at";
    let layer_of_an_array = format!("<2 x float> %uv, i32 %face REFERENCE, {NO_OFFSET}");
    for (name, kind, layers, place) in [
        ("2d_array", Kind::TYPE_2D_ARRAY, 6, &*layer_of_an_array),
        ("cube", Kind::CUBE, 6, "<3 x float> %direction REFERENCE"),
        ("cube_array", Kind::CUBE_ARRAY, 12, "<3 x float> %direction, i32 %element REFERENCE"),
    ] {
        let depths: Vec<_> = (0..layers).map(|layer| layer as f32 / 16.0).collect();
        let texture = gpu.image_with(ImageShape { kind, layers, ..ImageShape::new(Format::D32_SFLOAT, 1, 1) }, &depths);
        let [sampled_at, compared_at] = ["", ", float 0.21875"].map(|reference| place.replace(" REFERENCE", reference));
        let body = format!(
            "%sampled = call float @air.sample_depth_{name}.f32({TEXTURE}, ptr addrspace(2) %plain, i32 1, {sampled_at}, {OWN_LEVEL})
             %lit = call float @air.sample_compare_depth_{name}.f32({TEXTURE}, {SAMPLER}, i32 1, {compared_at}, {OWN_LEVEL})
             {}",
            returning_colour(["%sampled", "%lit", "0.0", "0.0"])
        );
        let air = with_constexpr(&format!("depth{name}<float, sample>"), COMPARE_LESS).sampler(0, "plain");
        let fragment = finish(air.buffer(0, "directions").body(setup), &body).buffer(0, &directions);
        assert_picture(&shade(&gpu, fragment.texture(0, &texture).sampler(0, &plain)), 0.0, |x, y| {
            let depth = depths[(y % 2 * 6 + x % 6) % depths.len()];
            [depth, (0.21875 < depth).into(), 0.0, 0.0]
        });
    }
}

#[test]
fn gather_compares_four_depths() {
    let gpu = Gpu::new();
    let texture = depths(&gpu);
    let call = format!(
        "gather_compare_depth_2d.v4f32({TEXTURE}, {SAMPLER}, i32 1, <2 x float> %corner, float 0.5, {NO_OFFSET}, i32 0)"
    );
    let fragment = finish(with_constexpr("depth2d<float, sample>", COMPARE_LESS).body(CORNER), &returning_texel(&call));
    assert_picture(&shade(&gpu, fragment.texture(0, &texture)), 0.0, |x, y| {
        GATHERED.map(|[right, down]| (0.5 < depth((x + right).min(N - 1), (y + down).min(N - 1))).into())
    });
}

/// Returns what `%sampler` samples, and what it compares.
fn sampling_and_comparing() -> String {
    format!(
        "%sampled = call float @air.sample_depth_2d.f32({TEXTURE}, {SAMPLER}, i32 1, <2 x float> %uv, {NO_OFFSET}, {OWN_LEVEL})
         %lit = call float @air.sample_compare_depth_2d.f32({TEXTURE}, {SAMPLER}, i32 1, <2 x float> %uv, float 0.5, {NO_OFFSET}, {OWN_LEVEL})
         {}",
        returning_colour(["%sampled", "%lit", "0.0", "0.0"])
    )
}

#[test]
fn one_constexpr_sampler_both_samples_and_compares() {
    let gpu = Gpu::new();
    let texture = depths(&gpu);
    let fragment = finish(with_constexpr("depth2d<float, sample>", COMPARE_LESS), &sampling_and_comparing());
    let picture = shade(&gpu, fragment.texture(0, &texture));
    assert_picture(&picture, 0.0, |x, y| [depth(x, y), (0.5 < depth(x, y)).into(), 0.0, 0.0]);
}

#[test]
fn a_bound_sampler_that_both_samples_and_compares_gets_a_warning() {
    let air = fragment().texture(0, "depth2d<float, sample>", "texture").sampler(0, "sampler");
    // No sampler would make a draw valid, so the function is only translated.
    let library = Library::open(finish(air, &sampling_and_comparing()).code).unwrap();
    let warnings = library.function("main").unwrap().translate(&Options::default()).unwrap().reflection.warnings;
    assert!(warnings.concat().contains("both to compare depths and to read texels"), "{warnings:?}");
}
