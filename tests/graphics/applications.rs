//! Apple-compiled functions, drawn as their applications draw them.

use crate::canvas::{N, Texel, assert_picture, number, numbered, shape, target};
use airlift_test_support::vk::{self, Format, ImageViewType as Kind};
use airlift_test_support::{Draw, Function, Gpu, ImageShape};

const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

#[test]
fn flutter_blends_with_the_framebuffer_as_its_constant_says() {
    type Blend = fn(f32, f32) -> f32;
    let hard_light: Blend = |s, d| if s <= 0.5 { 2.0 * s * d } else { 1.0 - 2.0 * (1.0 - s) * (1.0 - d) };
    let modes: [(Option<f32>, Blend); 6] = [
        (None, |s, d| s + d - s * d),
        (Some(2.0), f32::min),
        (Some(3.0), f32::max),
        (Some(6.0), hard_light),
        (Some(8.0), |s, d| (s - d).abs()),
        (Some(10.0), |s, d| s * d),
    ];
    let (gpu, mut random) = (Gpu::new(), fastrand::Rng::with_seed(1));
    let mut noise = || -> Vec<Texel> { (0..N * N).map(|_| [(); 4].map(|()| 0.1 + 0.9 * random.f32())).collect() };
    let premultiplied =
        |texels: &[Texel]| -> Vec<Texel> { texels.iter().map(|&[r, g, b, a]| [r * a, g * a, b * a, a]).collect() };
    let (above, below, opacity) = (noise(), noise(), 0.75f32);
    let source = gpu.image_with(shape(), &premultiplied(&above));
    let sampler = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    let unit_square_to_clip = [[2f32, 0., 0., 0.], [0., -2., 0., 0.], [0., 0., 1., 0.], [-1., 1., 0., 1.]];
    let frame = gpu.buffer(&[unit_square_to_clip.as_flattened(), &[1.0; 4]].concat());
    let (corners, alphas) = (gpu.buffer(&CORNERS), gpu.buffer(&[opacity, 1.0]));
    for (mode, blend) in modes {
        let target = gpu.image_with(shape(), &premultiplied(&below));
        let vertex = Function::from_package("flutter", "imp_framebuffer_blend_vertex_main").buffer(0, &frame);
        let fragment = Function::from_package("flutter", "imp_framebuffer_blend_fragment_main");
        let fragment = fragment.buffer(0, &alphas).texture(0, &source).sampler(0, &sampler).color_input(0, &target);
        let fragment = mode.into_iter().fold(fragment, |function, mode| function.constant(0, mode));
        let attributes = [0, 1].map(|location| (location, Format::R32G32_SFLOAT, 0));
        gpu.draw(&Draw::new(vertex, fragment, &target).quad().vertex_buffer(&corners, 8, &attributes));
        assert_picture(&target, 1e-5, |x, y| {
            let (s, d) = (above[y * N + x], below[y * N + x]);
            let (sa, da) = (s[3] * opacity, d[3]);
            let over = |blended: f32, s: f32, d: f32| {
                let alpha = sa * da + sa * (1.0 - da);
                blended * sa * da + s * sa * (1.0 - da) + d * da * (1.0 - alpha)
            };
            std::array::from_fn(|c| if c == 3 { over(1.0, 1.0, 1.0) } else { over(blend(s[c], d[c]), s[c], d[c]) })
        });
    }
}

#[test]
fn gpui_rounds_each_corner_of_a_quad_and_clips_it_to_its_mask() {
    let (gpu, [left, top, width, height], mask_right) = (Gpu::new(), [2.0, 3.0, 26.0, 20.0], 26.0);
    let radii = [8.0, 5.0, 0.0, 3.0f32];
    let mut quad = [0f32; 40];
    quad[2..10].copy_from_slice(&[left, top, width, height, 0.0, 0.0, mask_right, 32.0]);
    // Orange, as hue, saturation, lightness and alpha.
    quad[12..16].copy_from_slice(&[1.0 / 12.0, 1.0, 0.5, 1.0]);
    quad[32..36].copy_from_slice(&radii);
    let (corners, quads, size) = (gpu.buffer(&CORNERS), gpu.buffer(&[[0.0; 40], quad].concat()), gpu.buffer(&[32, 32]));
    let target = gpu.image(ImageShape { size: [32, 32, 1], ..shape() });
    let vertex = Function::from_package("gpui", "quad_vertex").buffer(0, &corners).buffer(1, &quads).buffer(2, &size);
    let fragment = Function::from_package("gpui", "quad_fragment").buffer(1, &quads);
    gpu.draw(&Draw { instances: 1..2, ..Draw::new(vertex, fragment, &target).quad() });
    assert_picture(&target, 1e-4, |x, y| {
        let (dx, dy) = (x as f32 + 0.5 - left - width / 2.0, y as f32 + 0.5 - top - height / 2.0);
        if dx.abs() > width / 2.0 || dy.abs() > height / 2.0 || x as f32 >= mask_right {
            return [0.0; 4];
        }
        let radius = radii[[[0, 1], [3, 2]][usize::from(dy > 0.0)][usize::from(dx > 0.0)]];
        let (qx, qy) = (dx.abs() - width / 2.0 + radius, dy.abs() - height / 2.0 + radius);
        let distance = qx.max(0.0).hypot(qy.max(0.0)) + qx.max(qy).min(0.0) - radius;
        [1.0, 0.5, 0.0, (0.5 - distance).clamp(0.0, 1.0)]
    });
}

#[test]
fn the_mesh_of_metal_rs_is_a_triangle_that_points_up() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_MESH_SHADER_NAME) {
        return;
    }
    let target = target(&gpu);
    let [mesh, fragment] = ["mesh_function", "fragment_function"].map(|name| Function::from_package("metal-rs", name));
    gpu.draw(&Draw::mesh(None, mesh, fragment, &target));
    assert_picture(&target, 1e-4, |x, y| {
        let is_inside = (x as f32 + 0.5 - N as f32 / 2.0).abs() < (y as f32 + 0.5) / 2.0;
        if is_inside { [0.1, 1.0, 0.1, 1.0] } else { [0.0; 4] }
    });
}

/// These have the oldest signatures for sampling.
#[test]
fn gfx_blits_a_slice_and_a_level_of_each_shape_upside_down() {
    let gpu = Gpu::new();
    let sampler = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    let sized = |kind, size, layers, levels| ImageShape { kind, size, layers, levels, ..shape() };
    let cases = [
        ("1d", sized(Kind::TYPE_1D, [8, 1, 1], 1, 1), 0.0, 0),
        ("1d_array", sized(Kind::TYPE_1D_ARRAY, [8, 1, 1], 3, 1), 2.5, 2),
        ("2d", sized(Kind::TYPE_2D, [16, 16, 1], 1, 2), 0.0, 0),
        ("2d_array", sized(Kind::TYPE_2D_ARRAY, [16, 16, 1], 3, 2), 1.5, 1),
        ("3d", sized(Kind::TYPE_3D, [16, 16, 8], 1, 2), 0.875, 3),
    ];
    for (name, shape, z, slice) in cases {
        let (source, target, level) = (numbered(&gpu, shape), target(&gpu), shape.levels as usize - 1);
        let vertices = gpu.buffer(&CORNERS.map(|[x, y]| [x, y, z, level as f32, x, y, 0.0, 0.0]));
        let fragment = Function::from_package("gfx", &format!("ps_blit_{name}_float"));
        let fragment = fragment.texture(0, &source).sampler(0, &sampler);
        let draw = Draw::new(Function::from_package("gfx", "vs_blit"), fragment, &target).quad();
        gpu.draw(&draw.vertex_buffer(&vertices, 32, &[(0, shape.format, 0), (1, shape.format, 16)]));
        assert_picture(&target, 0.0, |x, y| number(x, if shape.size[1] > 1 { N - 1 - y } else { 0 }, slice, level));
    }
}
