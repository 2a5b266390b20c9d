//! Mitsuba's five intersection functions, as Apple's compiler left them, linked to a kernel of ours.
//!
//! Each shape is a geometry of one box, and has a cell of its own along x. The structs are those of `shapedata.h`.

use super::kernels::{finish, intersect_with, kernel};
use super::vector::{Line, Vector, assert_near};
use super::world::{self, BOX, Ray};
use airlift::contract::GEOMETRY_TABLE_BINDING;
use airlift_test_support::rays::{Geometry, GeometryRecord, Instance, Primitives, Transform};
use airlift_test_support::{Function, Gpu};

/// In the order of the buffers that they read.
const SHAPES: [&str; 5] = ["sphere", "disk", "cylinder", "ellipsoids", "sdfgrid"];
const CELL: f32 = 4.0;

// From the world to each shape's own space.
/// A unit disk at z = 0, tilted.
const DISK: Transform = [[1.0, 0.0, 0.0, -CELL], [0.0, 1.0, 0.0, 0.0], [0.5, 0.0, 1.0, -0.5 * CELL]];
/// A tube along z from 0, which is the world's y.
const CYLINDER: Transform = [[1.0, 0.0, 0.0, -2.0 * CELL], [0.0, 0.0, 1.0, 0.0], [0.0, 1.0, 0.0, 0.75]];
const CYLINDER_LENGTH: f32 = 1.5;
const RADIUS: f32 = 0.8;
/// A unit sphere.
const ELLIPSOID: Transform = [[1.0, 0.0, 0.0, -3.0 * CELL], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 1.5, 0.0]];
/// A unit cube from 0, which is one voxel.
const GRID: Transform = [[0.5, 0.0, 0.0, 0.5 - 2.0 * CELL], [0.0, 0.5, 0.0, 0.5], [0.0, 0.0, 0.5, 0.5]];

/// The grid's distances. They are linear, so the surface is this plane.
fn height([x, _, z]: Vector) -> f64 {
    0.4 + 0.25 * x - z
}

/// Its size in samples, its voxels, their size, its transform, the voxels' numbers and the samples.
fn grid_words() -> Vec<u32> {
    let corner = |index: u32| [index & 1, index >> 1 & 1, index >> 2].map(f64::from);
    let samples: Vec<f32> = (0..8).map(|index| height(corner(index)) as f32).collect();
    let voxel_size = [1f32, 1.0, 1.0, 0.0].map(f32::to_bits);
    [&[2, 2, 2, 1], &voxel_size, bytemuck::cast_slice(&GRID), &[0], bytemuck::cast_slice(&samples)].concat()
}

fn moved(line: Line, transform: Transform) -> Line {
    let apply = |v: Vector, w: f64| {
        transform.map(|row| row.iter().zip([v[0], v[1], v[2], w]).map(|(&a, b)| f64::from(a) * b).sum())
    };
    Line { origin: apply(line.origin, 1.0), direction: apply(line.direction, 0.0) }
}

/// Where `line` first meets the shape.
fn distance_to(shape: &str, line: Line) -> Option<f64> {
    match shape {
        "sphere" => Some(line.hit_sphere([0.0; 3], RADIUS.into())?[0]),
        "ellipsoids" => Some(moved(line, ELLIPSOID).hit_sphere([0.0; 3], 1.0)?[0]),
        "disk" => {
            let line = moved(line, DISK);
            let distance = -line.origin[2] / line.direction[2];
            let [x, y, _] = line.at(distance);
            (x.hypot(y) <= 1.0).then_some(distance)
        }
        "cylinder" => {
            let line = moved(line, CYLINDER);
            let flat = |[x, y, _]: Vector| [x, y, 0.0];
            let shadow = Line { origin: flat(line.origin), direction: flat(line.direction) };
            let is_on_tube = |&distance: &f64| (0.0..=CYLINDER_LENGTH.into()).contains(&line.at(distance)[2]);
            shadow.hit_sphere([0.0; 3], RADIUS.into())?.into_iter().find(is_on_tube)
        }
        _ => {
            let line = moved(line, GRID);
            let distance = height(line.origin) / (height(line.origin) - height(line.at(1.0)));
            line.at(distance).iter().all(|it| (0.0..=1.0).contains(it)).then_some(distance)
        }
    }
}

#[test]
fn each_function_hits_where_its_geometry_says() {
    const RAYS_PER_SHAPE: usize = 200;
    let Some(gpu) = Gpu::for_rays() else { return };
    let cell = |index: usize| {
        let middle = CELL * index as f32;
        let primitives = Primitives::Boxes(vec![[[middle - 1.0, -1.0, -1.0], [middle + 1.0, 1.0, 1.0]]]);
        Geometry { primitives, is_opaque: true }
    };
    let mesh = gpu.bottom_level(&[0, 1, 2, 3, 4].map(cell));
    let structure = gpu.top_level(&[Instance::of(&mesh)]);
    let records = [0, 1, 2, 3, 4].map(|geometry_offset| GeometryRecord { geometry_offset, ..Default::default() });
    let geometry_table = gpu.geometry_table(&records);

    let buffers = [
        gpu.buffer(&[0.0, 0.0, 0.0, RADIUS]),
        gpu.buffer(&DISK),
        gpu.buffer(&[&CYLINDER[..], &[[CYLINDER_LENGTH, RADIUS, 0.0, 0.0]]].concat()),
        gpu.buffer(&ELLIPSOID),
        gpu.buffer(&grid_words()),
        // For the instance, where its geometries start in this list. For each of those, where its data starts.
        gpu.buffer(&[1u32, 0, 0, 0, 0, 0]),
    ];
    let table = gpu.function_table(&[1, 2, 3, 4, 5], &buffers.each_ref().map(|buffer| buffer.address()));
    let code = finish(kernel(), &intersect_with("%table", "ptr null, i64 0"));
    let mut kernel = Function::new(&code, "main").structure(2, &structure).buffer(3, &table);
    for shape in SHAPES {
        kernel = kernel.link(Function::from_package("mitsuba", &format!("intersection_{shape}")));
    }

    let mut random = fastrand::Rng::with_seed(5);
    let mut within = |reach: f32| reach * (2.0 * random.f32() - 1.0);
    let mut ray_at =
        |cell| Ray::new([CELL * cell as f32 + within(1.2), within(1.2), -3.0], [within(0.1), within(0.1), 1.0]);
    let rays: Vec<Ray> = (0..SHAPES.len() * RAYS_PER_SHAPE).map(|index| ray_at(index / RAYS_PER_SHAPE)).collect();
    let found = world::trace(&gpu, kernel.buffer(GEOMETRY_TABLE_BINDING, &geometry_table), &rays, 8);

    let mut hits = [0; SHAPES.len()];
    for (index, (ray, found)) in rays.iter().zip(found).enumerate() {
        let cell = index / RAYS_PER_SHAPE;
        let shape = SHAPES[cell];
        let expected = distance_to(shape, ray.line());
        if ray.line().neighbours().iter().any(|&line| distance_to(shape, line).is_some() != expected.is_some()) {
            continue;
        }
        assert_eq!(found.kind == BOX, expected.is_some(), "{shape}: {ray:?}");
        if let Some(distance) = expected {
            assert_eq!(found.geometry, cell as u32);
            assert_near(found.distance, distance, (shape, ray));
            hits[cell] += 1;
        }
    }
    assert!(hits.iter().all(|count| (30..RAYS_PER_SHAPE - 30).contains(count)), "{hits:?}");
}
