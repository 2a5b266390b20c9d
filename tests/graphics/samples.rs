//! Targets and textures with four samples to a pixel.

use crate::canvas::{Texel, assert_picture, shade, shape};
use crate::shaders::{
    TEXTURE, colour, cover, finish, fragment, placing, returning, returning_colour, returning_texel, white,
};
use airlift_test_support::{Draw, Function, Gpu, Image, ImageShape, vk};

/// The standard positions, which Metal and Vulkan share.
pub const POSITIONS: [[f32; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

/// Draws, and checks each sample through a `texture2d_ms`. `expected` takes a column, a row and a sample.
#[track_caller]
pub fn assert_samples(gpu: &Gpu, functions: [Function; 2], expected: impl Fn(usize, usize, usize) -> Texel) {
    let ([vertex, shader], target) = (functions, gpu.image(ImageShape { samples: 4, ..shape() }));
    gpu.draw(&Draw::new(vertex, shader, &target));
    assert_held(gpu, &target, expected);
}

#[track_caller]
fn assert_held(gpu: &Gpu, target: &Image, expected: impl Fn(usize, usize, usize) -> Texel) {
    let read = returning_texel(&format!("read_texture_2d_ms.v4f32({TEXTURE}, <2 x i32> %ij, i32 %sample, i32 1)"));
    let reader = fragment().texture(0, "texture2d_ms<float, read>", "texture").function_constant(0, "uint", "sample");
    let reader = finish(reader, &read).texture(0, target);
    for sample in 0..5 {
        let picture = shade(gpu, reader.clone().constant(0, sample as u32));
        assert_picture(&picture, 1e-4, |x, y| if sample < 4 { expected(x, y, sample) } else { [0.0; 4] });
    }
}

/// Passes on its position in pixels.
pub fn pixel_positions() -> Function<'static> {
    let vertex = placing().varying_out("user(at)", "float4", "at").body(
        "%scaled = fmul <4 x float> %p, <float 4.0, float -4.0, float 0.0, float 0.0>
         %pixels = fadd <4 x float> %scaled, <float 4.0, float 4.0, float 0.0, float 1.0>",
    );
    finish(vertex, &returning(&["<4 x float> %p", "<4 x float> %pixels"]))
}

/// Covers x + y < 7.875: of a pixel on the diagonal, samples 0 and 2 but not the centre. It needs no clipping, which
/// would add edges within it.
const TOP_LEFT: [[f32; 4]; 3] = [[-1.0, 1.0, 0.0, 1.0], [0.96875, 1.0, 0.0, 1.0], [-1.0, -0.96875, 0.0, 1.0]];

fn is_covered(x: usize, y: usize, sample: usize) -> bool {
    (x + y) as f32 + POSITIONS[sample].iter().sum::<f32>() < 7.875
}

#[test]
fn the_sample_id_runs_the_function_for_each_sample() {
    let inputs = fragment().builtin("sample_id", "uint", "id").body("%red = uitofp i32 %id to float");
    let shader = finish(inputs, &returning_colour(["%red", "0.0", "0.0", "1.0"]));
    assert_samples(&Gpu::new(), [cover(), shader], |_, _, sample| [sample as f32, 0.0, 0.0, 1.0]);
}

#[test]
fn the_written_mask_chooses_the_samples() {
    let outputs = fragment().output("uint", "mask", r#"!"air.sample_mask""#).body(&colour(["1.0"; 4]));
    let shader =
        finish(outputs, &format!("%mask = add i32 %i, %j\n{}", returning(&["<4 x float> %colour", "i32 %mask"])));
    assert_samples(&Gpu::new(), [cover(), shader], |x, y, sample| [((x + y) >> sample & 1) as f32; 4]);
}

#[test]
fn the_given_mask_is_the_coverage_and_the_centroid_lies_within_it() {
    let gpu = Gpu::new();
    let inputs = fragment()
        .builtin("sample_mask_in", "uint", "mask")
        .input("float4", "at", r#"!"air.fragment_input", !"user(at)", !"air.centroid", !"air.perspective""#)
        .body(
            "%red = uitofp i32 %mask to float
             %across = extractelement <4 x float> %at, i32 0
             %down = extractelement <4 x float> %at, i32 1
             %sum = fadd float %across, %down
             %is_within = fcmp ole float %sum, 7.875
             %green = uitofp i1 %is_within to float",
        );
    let (shader, positions) =
        (finish(inputs, &returning_colour(["%red", "%green", "0.0", "1.0"])), gpu.buffer(&TOP_LEFT));
    assert_samples(&gpu, [pixel_positions().buffer(0, &positions), shader], |x, y, sample| {
        if is_covered(x, y, sample) { [if x + y < 7 { 15.0 } else { 5.0 }, 1.0, 0.0, 1.0] } else { [0.0; 4] }
    });
}

#[test]
fn a_varying_may_be_interpolated_at_each_sample() {
    let gpu = Gpu::new();
    let positions = gpu.buffer(&TOP_LEFT);
    for kind in ["perspective", "no_perspective"] {
        let metadata = format!(r#"!"air.fragment_input", !"user(at)", !"air.sample", !"air.{kind}""#);
        let shader = finish(fragment().input("float4", "at", &metadata), "ret <4 x float> %at");
        assert_samples(&gpu, [pixel_positions().buffer(0, &positions), shader], |x, y, sample| {
            let [across, down] = POSITIONS[sample];
            if is_covered(x, y, sample) { [x as f32 + across, y as f32 + down, 0.0, 1.0] } else { [0.0; 4] }
        });
    }
}

#[test]
fn framebuffer_fetch_reads_each_sample() {
    let gpu = Gpu::new();
    let (positions, target) = (gpu.buffer(&TOP_LEFT), gpu.image(ImageShape { samples: 4, ..shape() }));
    gpu.draw(&Draw::new(pixel_positions().buffer(0, &positions), white(), &target));
    let inputs = fragment().input("float4", "below", r#"!"air.render_target", i32 0"#);
    let shader = finish(inputs, "%sum = fadd <4 x float> %below, splat (float 2.0)\nret <4 x float> %sum");
    gpu.draw(&Draw::new(cover(), shader.color_input(0, &target), &target));
    assert_held(&gpu, &target, |x, y, sample| [2.0 + f32::from(is_covered(x, y, sample)); 4]);
}

#[test]
fn each_sample_of_a_depth_target_is_read_back() {
    let gpu = Gpu::new();
    let colours = ImageShape { samples: 4, ..shape() };
    let (target, depths) = (gpu.image(colours), gpu.image(ImageShape { format: vk::Format::D32_SFLOAT, ..colours }));
    let positions = gpu.buffer(&TOP_LEFT);
    depths.clear([1.0; 4]);
    gpu.draw(&Draw {
        depth_target: Some(&depths),
        ..Draw::new(pixel_positions().buffer(0, &positions), white(), &target)
    });
    let read =
        |n| format!("%d{n} = call float @air.read_depth_2d_ms.f32({TEXTURE}, i32 1, <2 x i32> %ij, i32 {n}, i32 0)\n");
    let body = [0, 1, 2, 3].map(read).concat() + &returning_colour(["%d0", "%d1", "%d2", "%d3"]);
    let reader = finish(fragment().texture(0, "depth2d_ms<float, read>", "texture"), &body).texture(0, &depths);
    assert_picture(&shade(&gpu, reader), 0.0, |x, y| [0, 1, 2, 3].map(|sample| (!is_covered(x, y, sample)).into()));
}
