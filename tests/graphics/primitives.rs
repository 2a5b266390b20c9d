//! Which pixels a primitive reaches, and what its fragments know of it.

use crate::canvas::{N, assert_picture, shape, target};
use crate::shaders::{covering, finish, fragment, placing, returning, returning_colour, white};
use airlift::Feature;
use airlift_test_support::{Draw, Gpu, Image, ImageShape, vk};

/// The left half of the target clockwise, and then the right half the other way.
const HALVES: [[f32; 4]; 6] = [
    [0.0, 9.0, 0.0, 1.0],
    [0.0, -9.0, 0.0, 1.0],
    [-9.0, 0.0, 0.0, 1.0],
    [0.0, 9.0, 0.0, 1.0],
    [0.0, -9.0, 0.0, 1.0],
    [9.0, 0.0, 0.0, 1.0],
];

#[test]
fn winding_decides_the_front_face_and_what_is_culled() {
    use vk::{CullModeFlags as Cull, FrontFace};
    let gpu = Gpu::new();
    let positions = gpu.buffer(&HALVES);
    let vertex = finish(placing(), "ret <4 x float> %p").buffer(0, &positions);
    let inputs = fragment().builtin("front_facing", "bool", "front").body("%red = uitofp i1 %front to float");
    let fragment = finish(inputs, &returning_colour(["%red", "0.0", "0.0", "1.0"]));
    for front_face in [FrontFace::CLOCKWISE, FrontFace::COUNTER_CLOCKWISE] {
        for cull in [Cull::NONE, Cull::BACK, Cull::FRONT] {
            let target = target(&gpu);
            gpu.draw(&Draw {
                vertices: 0..6,
                cull,
                front_face,
                ..Draw::new(vertex.clone(), fragment.clone(), &target)
            });
            assert_picture(&target, 0.0, |x, _| {
                let is_front = (x < N / 2) == (front_face == FrontFace::CLOCKWISE);
                let is_culled = cull == if is_front { Cull::FRONT } else { Cull::BACK };
                if is_culled { [0.0; 4] } else { [is_front.into(), 0.0, 0.0, 1.0] }
            });
        }
    }
}

#[test]
fn primitives_are_numbered() {
    let gpu = Gpu::new();
    if gpu.skips_without_feature(Feature::Geometry) {
        return;
    }
    let (positions, target) = (gpu.buffer(&HALVES), target(&gpu));
    let vertex = finish(placing(), "ret <4 x float> %p").buffer(0, &positions);
    let inputs = fragment().builtin("primitive_id", "uint", "id").body("%red = uitofp i32 %id to float");
    let fragment = finish(inputs, &returning_colour(["%red", "0.0", "0.0", "1.0"]));
    gpu.draw(&Draw { vertices: 0..6, ..Draw::new(vertex, fragment, &target) });
    assert_picture(&target, 0.0, |x, _| [(x >= N / 2).into(), 0.0, 0.0, 1.0]);
}

#[test]
fn clip_distances_leave_the_top_right_quarter() {
    let gpu = Gpu::new();
    let vertex =
        ["right", "up"].iter().fold(covering(), |air, name| air.output("float", name, r#"!"air.clip_distance""#));
    let (vertex, target) = (finish(vertex, &returning(&["<4 x float> %p", "float %px", "float %py"])), target(&gpu));
    gpu.draw(&Draw::new(vertex, white(), &target));
    assert_picture(&target, 0.0, |x, y| [(x >= N / 2 && y < N / 2).into(); 4]);
}

#[test]
fn a_point_has_its_size_and_coordinates_from_its_top_left() {
    let gpu = Gpu::new();
    let (position, target) = (gpu.buffer(&[-0.25f32, 0.5, 0.0, 1.0]), target(&gpu));
    let vertex = placing().output("float", "size", r#"!"air.point_size""#);
    let vertex = finish(vertex, &returning(&["<4 x float> %p", "float 4.0"])).buffer(0, &position);
    let inputs = fragment().builtin("point_coord", "float2", "within").body(
        "%s = extractelement <2 x float> %within, i32 0
         %t = extractelement <2 x float> %within, i32 1",
    );
    let draw = Draw::new(vertex, finish(inputs, &returning_colour(["%s", "%t", "0.0", "1.0"])), &target);
    gpu.draw(&Draw { topology: vk::PrimitiveTopology::POINT_LIST, vertices: 0..1, ..draw });
    assert_picture(&target, 1e-5, |x, y| match (x, y) {
        (1..5, 0..4) => [(x as f32 - 0.5) / 4.0, (y as f32 + 0.5) / 4.0, 0.0, 1.0],
        _ => [0.0; 4],
    });
}

#[test]
fn a_point_without_a_size_is_one_pixel() {
    let gpu = Gpu::new();
    let (position, target) = (gpu.buffer(&[-0.375f32, 0.625, 0.0, 1.0]), target(&gpu));
    let draw = Draw::new(finish(placing(), "ret <4 x float> %p").buffer(0, &position), white(), &target);
    gpu.draw(&Draw { topology: vk::PrimitiveTopology::POINT_LIST, vertices: 0..1, ..draw });
    assert_picture(&target, 0.0, |x, y| [((x, y) == (2, 1)).into(); 4]);
}

/// Instances 1 and 2, each sent to the layer or viewport of its number, which its fragments show.
fn routed<'a>(builtin: &str, target: &'a Image) -> Draw<'a> {
    let vertex = covering().builtin("instance_id", "uint", "instance");
    let vertex = vertex.output("uint", "to", &format!(r#"!"air.{builtin}""#));
    let vertex = finish(vertex, &returning(&["<4 x float> %p", "i32 %instance"]));
    let inputs = fragment().builtin(builtin, "ushort", "to").body("%red = uitofp i16 %to to float");
    let fragment = finish(inputs, &returning_colour(["%red", "0.0", "0.0", "0.0"]));
    Draw { instances: 1..3, ..Draw::new(vertex, fragment, target) }
}

#[test]
fn the_vertex_function_chooses_a_layer() {
    for gpu in [Gpu::new(), Gpu::layered()] {
        if gpu.skips_without_feature(Feature::OutputLayer) {
            return;
        }
        let target = gpu.image(ImageShape { kind: vk::ImageViewType::TYPE_2D_ARRAY, layers: 3, ..shape() });
        gpu.draw(&routed("render_target_array_index", &target));
        assert_picture(&target, 0.0, |_, y| [(y / N) as f32, 0.0, 0.0, 0.0]);
    }
}

#[test]
fn the_vertex_function_chooses_a_viewport() {
    for gpu in [Gpu::new(), Gpu::layered()] {
        if gpu.skips_without_feature(Feature::OutputViewportIndex) {
            return;
        }
        let target = target(&gpu);
        let column = |x| vk::Viewport::default().x(x).width(2.0).height(N as f32).max_depth(1.0);
        gpu.draw(&Draw { viewports: [0.0, 2.0, 4.0].map(column).into(), ..routed("viewport_array_index", &target) });
        assert_picture(&target, 0.0, |x, _| [(x / 2 % 3) as f32, 0.0, 0.0, 0.0]);
    }
}
