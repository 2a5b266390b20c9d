//! The ray tracer of the crate `metal`, as Apple's compiler left it, with the example's host code.

#[path = "../../../examples/ray_tracer/renderer.rs"]
mod renderer;
#[path = "../../../examples/ray_tracer/scene.rs"]
mod scene;

use super::vector::{Line, Vector, assert_near, dot, minus, unit, wide};
use airlift_test_support::{Gpu, tools};
use renderer::Settings;
use scene::{LIGHT_MASK, Light, Mesh, Scene, TRIANGLE_MASK};
use std::array;
use std::io::Cursor;
use std::process::Command;

const WIDTH: u32 = 64;
const HEIGHT: u32 = 48;
const PIXELS: usize = (WIDTH * HEIGHT) as usize;
const SETTINGS: Settings =
    Settings { width: WIDTH, height: HEIGHT, uses_intersection_functions: true, uses_primitive_data: true };

/// The boxes, made so that a pixel's colour tells its first hit.
///
/// Only rays from the camera find anything, and the one light is at the camera. So a pixel is its primitive's colour,
/// times two cosines, over the square of the distance. That colour is 1, the instance plus 1, and the primitive plus 1.
fn telling_scene() -> Scene {
    let mut scene = Scene::cornell_boxes(WIDTH as f32 / HEIGHT as f32);
    let forward = scene.camera.forward;
    let shared = std::mem::take(&mut scene.meshes);
    for (instance, object) in scene.objects.iter_mut().enumerate() {
        let colour = |primitive: usize| [1.0, instance as f32 + 1.0, primitive as f32 + 1.0];
        let mut mesh = shared[object.mesh].clone();
        match &mut mesh {
            Mesh::Triangles(triangles) => {
                for (primitive, triangle) in triangles.iter_mut().enumerate() {
                    triangle.colour = colour(primitive);
                    triangle.normal = forward.map(|it| -it);
                }
                object.kind = TRIANGLE_MASK;
            }
            Mesh::Spheres(spheres) => spheres[0].colour = colour(0),
        }
        scene.meshes.push(mesh);
        object.mesh = instance;
        object.mask = LIGHT_MASK;
    }
    scene.lights = vec![Light { position: scene.camera.position, forward, half_width: 0.0, colour: [1.0; 3] }];
    scene
}

#[derive(Clone, Copy, Debug)]
struct FirstHit {
    instance: usize,
    primitive: usize,
    distance: f64,
    normal: Vector,
}

fn first_hit(scene: &Scene, line: Line, finds_spheres: bool) -> Option<FirstHit> {
    /// A sphere around all of a box. It only saves time.
    const BOX_CENTRE: Vector = [0.0, 1.0, 0.0];
    const BOX_RADIUS: f64 = 1.75;
    let mut hits = Vec::new();
    for (instance, object) in scene.objects.iter().enumerate() {
        let line = Line { origin: minus(line.origin, wide(object.position)), ..line };
        if line.hit_sphere(BOX_CENTRE, BOX_RADIUS).is_none() {
            continue;
        }
        match &scene.meshes[object.mesh] {
            Mesh::Triangles(triangles) => {
                for (primitive, triangle) in triangles.iter().enumerate() {
                    let Some(hit) = line.hit_triangle(triangle.corners) else { continue };
                    hits.push(FirstHit { instance, primitive, distance: hit.distance, normal: wide(triangle.normal) });
                }
            }
            Mesh::Spheres(spheres) if finds_spheres => {
                let centre = wide(spheres[0].centre);
                let Some([distance, _]) = line.hit_sphere(centre, spheres[0].radius.into()) else { continue };
                hits.push(FirstHit {
                    instance,
                    primitive: 0,
                    distance,
                    normal: unit(minus(line.at(distance), centre)),
                });
            }
            Mesh::Spheres(_) => {}
        }
    }
    hits.into_iter().min_by(|a, b| a.distance.total_cmp(&b.distance))
}

/// With a seed of zero, the first frame's ray goes through the pixel's corner.
fn camera_ray(scene: &Scene, pixel: usize) -> Line {
    let across = 2.0 * f64::from(pixel as u32 % WIDTH) / f64::from(WIDTH) - 1.0;
    let upward = 2.0 * f64::from(pixel as u32 / WIDTH) / f64::from(HEIGHT) - 1.0;
    let camera = &scene.camera;
    let direction =
        array::from_fn(|i| across * wide(camera.right)[i] + upward * wide(camera.up)[i] + wide(camera.forward)[i]);
    Line { origin: wide(camera.position), direction: unit(direction) }
}

fn check_first_hits(settings: Settings) {
    /// Near a sphere's rim, the cosine is too steep to tell a distance by.
    const MIN_COSINE: f64 = 0.5;
    let Some(gpu) = Gpu::for_rays() else { return };
    let scene = telling_scene();
    let picture: Vec<[f32; 4]> = renderer::trace(&gpu, &scene, settings, &[0; PIXELS], 1).read();

    let trace = |line| first_hit(&scene, line, settings.uses_intersection_functions);
    let identity = |hit: Option<FirstHit>| hit.map(|hit| (hit.instance, hit.primitive));
    let mut edges = 0;
    let mut sphere_hits = 0;
    for (pixel, &[red, green, blue, _]) in picture.iter().enumerate() {
        let line = camera_ray(&scene, pixel);
        let expected = trace(line);
        let index_in = |channel: f32| (channel / red).round() as usize - 1;
        let found = if red > 0.0 { Some((index_in(green), index_in(blue))) } else { None };
        if found != identity(expected) {
            let is_at_edge = line.neighbours().into_iter().any(|other| identity(trace(other)) != identity(expected));
            assert!(is_at_edge, "pixel {pixel} shows {found:?}, and not {expected:?}");
            edges += 1;
            continue;
        }
        let Some(hit) = expected else { continue };
        let at_surface = -dot(line.direction, hit.normal);
        let at_light = dot(line.direction, wide(scene.camera.forward));
        if at_surface > MIN_COSINE {
            assert_near(((at_surface * at_light) as f32 / red).sqrt(), hit.distance, (pixel, hit));
        }
        sphere_hits += usize::from(matches!(scene.meshes[hit.instance], Mesh::Spheres(_)));
    }
    assert!(edges < PIXELS / 200, "{edges} pixels differ at edges");
    assert_eq!(sphere_hits > 50, settings.uses_intersection_functions, "{sphere_hits} rays hit spheres");
}

#[test]
fn first_hits_agree_with_the_cpu_through_primitive_data() {
    check_first_hits(SETTINGS);
}

#[test]
fn first_hits_agree_with_the_cpu_through_the_buffers_of_a_table() {
    check_first_hits(Settings { uses_primitive_data: false, ..SETTINGS });
}

#[test]
fn first_hits_agree_with_the_cpu_without_intersection_functions() {
    check_first_hits(Settings { uses_intersection_functions: false, ..SETTINGS });
}

/// The red, green and blue of each pixel of the crate's screenshot, less the window around it, at this file's size.
fn screenshot() -> Vec<f64> {
    const LEFT: usize = 112;
    const TOP: usize = 132;
    const SCALE: usize = 25;
    let mut fetch = Command::new("python3");
    fetch.arg(tools::root().join("scripts/fetch-libraries.py")).args(["--archive", "metal-rs"]);
    let archive = tools::pipe(&mut fetch, &[]).unwrap();
    let extract = ["--extract", "--gzip", "--to-stdout", "--wildcards", "*/raytracing/screenshot.png"];
    let file = tools::pipe(Command::new("tar").args(extract), &archive).unwrap();

    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let row_size = reader.next_frame(&mut bytes).unwrap().line_size;
    let mut means = vec![0.0; 3 * PIXELS];
    for y in 0..SCALE * HEIGHT as usize {
        for x in 0..SCALE * WIDTH as usize {
            let pixel = y / SCALE * WIDTH as usize + x / SCALE;
            for channel in 0..3 {
                let byte = bytes[(TOP + y) * row_size + 4 * (LEFT + x) + channel];
                means[3 * pixel + channel] += f64::from(byte) / (SCALE * SCALE) as f64;
            }
        }
    }
    means
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let mean = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>() / x.len() as f64;
    let ones = vec![1.0; a.len()];
    let covariance = |x, y| mean(x, y) - mean(x, &ones) * mean(y, &ones);
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

/// The screenshot's lights had random colours, which the scene's come near.
#[test]
fn the_picture_looks_like_the_crates_screenshot() {
    const FRAMES: u32 = 128;
    let Some(gpu) = Gpu::for_rays() else { return };
    let scene = Scene::cornell_boxes(WIDTH as f32 / HEIGHT as f32);
    let mut random = fastrand::Rng::with_seed(0);
    let seeds: Vec<u32> = (0..PIXELS).map(|_| random.u32(..1 << 20)).collect();
    let picture = renderer::present(&gpu, &renderer::trace(&gpu, &scene, SETTINGS, &seeds, FRAMES));

    let channels: Vec<f64> = picture.iter().flat_map(|pixel| &pixel[..3]).map(|&byte| byte.into()).collect();
    let wanted = screenshot();
    let likeness = correlation(&channels, &wanted);
    assert!(likeness > 0.9, "the correlation is {likeness}");
    // A correlation says nothing of brightness.
    let brightness = channels.iter().sum::<f64>() / wanted.iter().sum::<f64>();
    assert!((0.7..1.4).contains(&brightness), "it is {brightness} times as bright");
}
