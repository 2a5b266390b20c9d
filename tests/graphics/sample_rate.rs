//! What a function sees when it runs for each sample, and what it can ask about the samples.

use crate::canvas::{N, assert_picture, shade, shape};
use crate::samples::{POSITIONS, assert_samples, pixel_positions};
use crate::shaders::{cover, finish, fragment, returning_colour};
use airlift::contract::SAMPLE_COUNT;
use airlift_test_support::{Air, Draw, Function, Gpu, ImageShape, skip};

fn per_sample() -> Air {
    fragment().builtin("sample_id", "uint", "sample")
}

/// Covers the target, with a depth that grows by 1/32 with each column and by 1/64 with each row.
const SLOPING: [[f32; 4]; 3] = [[-1.0, 1.0, 0.0, 1.0], [3.0, 1.0, 0.5, 1.0], [-1.0, -3.0, 0.25, 1.0]];

#[test]
fn the_position_stays_at_the_centre() {
    let gpu = Gpu::new();
    if gpu.is_swiftshader() {
        return skip("SwiftShader gives a sample the depth of another point");
    }
    let positions = gpu.buffer(&SLOPING);
    let inputs =
        per_sample().body("%z = extractelement <4 x float> %position, i32 2\n%n = uitofp i32 %sample to float");
    let shader = finish(inputs, &returning_colour(["%x", "%y", "%z", "%n"]));
    assert_samples(&gpu, [pixel_positions().buffer(0, &positions), shader], |x, y, sample| {
        let [x, y] = [x, y].map(|edge| edge as f32 + 0.5);
        [x, y, x / 32.0 + y / 64.0, sample as f32]
    });
}

#[test]
fn an_ordinary_varying_stays_at_the_centre() {
    let gpu = Gpu::new();
    let positions = gpu.buffer(&SLOPING);
    let inputs = per_sample().varying_in("user(at)", "float4", "at");
    let body = "%n = uitofp i32 %sample to float
                %colour = insertelement <4 x float> %at, float %n, i32 3
                ret <4 x float> %colour";
    assert_samples(&gpu, [pixel_positions().buffer(0, &positions), finish(inputs, body)], |x, y, sample| {
        [x as f32 + 0.5, y as f32 + 0.5, 0.0, sample as f32]
    });
}

#[test]
fn an_unused_input_runs_the_function_for_each_sample() {
    let gpu = Gpu::new();
    let at_sample = r#"!"air.fragment_input", !"user(at)", !"air.sample", !"air.perspective""#;
    let body = "%old = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %runs, i32 1, i32 0, i32 2, i1 true)
                ret <4 x float> zeroinitializer";
    for inputs in [per_sample(), fragment().input("float4", "at", at_sample)] {
        let runs = gpu.buffer(&[0u32]);
        let target = gpu.image(ImageShape { samples: 4, ..shape() });
        gpu.draw(&Draw::new(cover(), finish(inputs.buffer(0, "runs"), body).buffer(0, &runs), &target));
        assert_eq!(runs.read::<u32>(), [4 * (N * N) as u32]);
    }
}

/// Gives the position of the sample `%which`, and the number of samples.
pub fn asking(inputs: Air) -> Function<'static> {
    let body = "%count = call i32 @air.get_num_samples.i32(i32 0)
                %many = uitofp i32 %count to float
                %place = call <2 x float> @air.get_sample_position.v2f32(i32 %which, i32 0)
                %across = extractelement <2 x float> %place, i32 0
                %down = extractelement <2 x float> %place, i32 1\n";
    finish(inputs, &(body.to_owned() + &returning_colour(["%across", "%down", "%many", "0.0"])))
}

#[test]
fn the_count_and_any_position_come_from_the_pipeline() {
    let gpu = Gpu::new();
    let answer = |sample: usize| [POSITIONS[sample][0], POSITIONS[sample][1], 4.0, 0.0];
    let own = asking(fragment().builtin("sample_id", "uint", "which"));
    assert_samples(&gpu, [cover(), own], |_, _, sample| answer(sample));
    let by_column = asking(fragment().body("%which = and i32 %i, 3"));
    assert_samples(&gpu, [cover(), by_column], |x, _, _| answer(x % 4));

    let first = asking(fragment().body("%which = add i32 0, 0"));
    assert_picture(&shade(&gpu, first.clone()), 0.0, |_, _| [0.5, 0.5, 1.0, 0.0]);
    assert_picture(&shade(&gpu, first.constant(SAMPLE_COUNT, 2u32)), 0.0, |_, _| [0.75, 0.75, 2.0, 0.0]);
}

#[test]
fn the_mask_of_one_sample_gets_a_warning() {
    let gpu = Gpu::new();
    let inputs = per_sample().builtin("sample_mask_in", "uint", "mask").body("%red = uitofp i32 %mask to float");
    shade(&gpu, finish(inputs, &returning_colour(["%red"; 4])));
    let warnings = gpu.instance.take_warnings();
    assert!(matches!(&warnings[..], [warning] if warning.contains("[[sample_mask]]")), "{warnings:?}");
}
