//! Where rays meet shapes, in doubles. This is the answer that the device is held to.
//!
//! The arithmetic is spelled out, since tests are built without inlining.

use airlift_test_support::rays::{Point, Transform};
use std::array;

pub type Vector = [f64; 3];

pub fn wide(point: Point) -> Vector {
    [point[0].into(), point[1].into(), point[2].into()]
}

pub fn minus(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

pub fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub fn unit(a: Vector) -> Vector {
    a.map(|it| it / dot(a, a).sqrt())
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub origin: Vector,
    pub direction: Vector,
}

pub struct TriangleHit {
    pub distance: f64,
    pub barycentrics: [f64; 2],
    /// Metal's default: the corners go clockwise as the ray sees them, in left-handed coordinates.
    pub is_front: bool,
}

impl Line {
    pub fn at(self, distance: f64) -> Vector {
        let [x, y, z] = self.origin;
        [x + distance * self.direction[0], y + distance * self.direction[1], z + distance * self.direction[2]]
    }

    /// The line in the space that `transform` leads from, by Cramer's rule.
    pub fn before(self, transform: Transform) -> Self {
        let [x, y, z, offset] = array::from_fn(|column| transform.map(|row| f64::from(row[column])));
        let solve =
            |v| [dot(v, cross(y, z)), dot(x, cross(v, z)), dot(x, cross(y, v))].map(|it| it / dot(x, cross(y, z)));
        Self { origin: solve(minus(self.origin, offset)), direction: solve(self.direction) }
    }

    pub fn hit_triangle(self, corners: [Point; 3]) -> Option<TriangleHit> {
        let first = wide(corners[0]);
        let along = minus(wide(corners[1]), first);
        let across = minus(wide(corners[2]), first);
        let normal = cross(along, across);
        let slope = dot(normal, self.direction);
        let distance = dot(normal, minus(first, self.origin)) / slope;
        let on_plane = minus(self.at(distance), first);
        let u = dot(cross(on_plane, across), normal) / dot(normal, normal);
        let v = dot(cross(along, on_plane), normal) / dot(normal, normal);
        let is_inside = u >= 0.0 && v >= 0.0 && u + v <= 1.0;
        is_inside.then_some(TriangleHit { distance, barycentrics: [u, v], is_front: slope < 0.0 })
    }

    /// Where the line enters and leaves the sphere.
    pub fn hit_sphere(self, centre: Vector, radius: f64) -> Option<[f64; 2]> {
        let offset = minus(self.origin, centre);
        let speed = dot(self.direction, self.direction);
        let middle = -dot(offset, self.direction) / speed;
        let spread = middle * middle - (dot(offset, offset) - radius * radius) / speed;
        (spread > 0.0).then(|| [middle - spread.sqrt(), middle + spread.sqrt()])
    }

    /// Lines a little to each side. Where they hit something else, this one is at an edge.
    pub fn neighbours(self) -> [Self; 4] {
        const STEP: f64 = 1e-3;
        let [x, y, z] = self.origin;
        [[x - STEP, y, z], [x + STEP, y, z], [x, y - STEP, z], [x, y + STEP, z]].map(|origin| Self { origin, ..self })
    }
}

#[track_caller]
pub fn assert_near(found: f32, expected: f64, context: impl std::fmt::Debug) {
    let error = (f64::from(found) - expected).abs();
    assert!(error <= 1e-3 * expected.abs().max(1.0), "{found} is not {expected}: {context:?}");
}
