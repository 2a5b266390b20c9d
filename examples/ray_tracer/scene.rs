//! The scene: nine Cornell boxes, each with a block, a sphere and a light of its own colour.

use airlift_test_support::rays::Point;
use std::array;

/// The kernel's masks. It takes them for the kind of an object too.
pub const TRIANGLE_MASK: u8 = 1;
pub const SPHERE_MASK: u8 = 2;
pub const LIGHT_MASK: u8 = 4;

const WHITE: Point = [0.725, 0.71, 0.68];
const RED: Point = [0.63, 0.065, 0.05];
const GREEN: Point = [0.14, 0.45, 0.091];
/// By rows, from the bottom left.
const LIGHT_COLOURS: [Point; 9] = [
    [0.45, 0.9, 0.45],
    [0.25, 0.37, 0.2],
    [0.15, 0.22, 0.95],
    [0.35, 0.52, 0.85],
    [0.85, 0.35, 0.8],
    [0.15, 0.65, 0.8],
    [0.5, 0.95, 0.55],
    [0.62, 0.18, 0.95],
    [0.52, 0.6, 0.8],
];
/// Between the middles of neighbouring rooms.
const SPACING: f32 = 2.5;
const LIGHT_HEIGHT: f32 = 1.98;

#[derive(Clone, Copy)]
pub struct Triangle {
    pub corners: [Point; 3],
    pub normal: Point,
    pub colour: Point,
}

#[derive(Clone, Copy)]
pub struct Sphere {
    pub centre: Point,
    pub radius: f32,
    pub colour: Point,
}

#[derive(Clone)]
pub enum Mesh {
    Triangles(Vec<Triangle>),
    Spheres(Vec<Sphere>),
}

/// An instance of a mesh.
#[derive(Clone, Copy)]
pub struct Object {
    pub mesh: usize,
    pub position: Point,
    /// The mask by which the kernel shades it.
    pub kind: u8,
    /// The mask by which rays find it.
    pub mask: u8,
}

/// A level square that shines towards `forward`.
pub struct Light {
    pub position: Point,
    pub forward: Point,
    pub half_width: f32,
    pub colour: Point,
}

pub struct Camera {
    pub position: Point,
    /// One unit ahead, and from there to the right and the upper edge of the picture.
    pub forward: Point,
    pub right: Point,
    pub up: Point,
}

pub struct Scene {
    pub meshes: Vec<Mesh>,
    pub objects: Vec<Object>,
    pub lights: Vec<Light>,
    pub camera: Camera,
}

impl Scene {
    /// For a picture whose width is `aspect` times its height.
    pub fn cornell_boxes(aspect: f32) -> Self {
        let lamp = Block { centre: [0.0, 1.0, 0.0], size: [0.5, LIGHT_HEIGHT, 0.5], turn: 0.0, is_hollow: true };
        let sphere = Sphere { centre: [0.3275, 0.3, 0.3725], radius: 0.3, colour: WHITE };
        let meshes = vec![
            Mesh::Triangles(lamp.face(1, 1.0, [1.0; 3]).into()),
            Mesh::Triangles(room()),
            Mesh::Spheres(vec![sphere]),
        ];

        let mut objects = Vec::new();
        let mut lights = Vec::new();
        for (index, colour) in LIGHT_COLOURS.into_iter().enumerate() {
            let x = SPACING * ((index % 3) as f32 - 1.0);
            let y = SPACING * ((index / 3) as f32 - 1.0);
            for (mesh, kind) in [LIGHT_MASK, TRIANGLE_MASK, SPHERE_MASK].into_iter().enumerate() {
                objects.push(Object { mesh, position: [x, y, 0.0], kind, mask: kind });
            }
            lights.push(Light {
                position: [x, y + LIGHT_HEIGHT, 0.0],
                forward: [0.0, -1.0, 0.0],
                half_width: 0.25,
                colour,
            });
        }
        Self { meshes, objects, lights, camera: camera(aspect) }
    }
}

/// It looks down a little, with 45 degrees between the upper and the lower edge.
fn camera(aspect: f32) -> Camera {
    let (sine, cosine) = f32::atan2(3.0, 11.0).sin_cos();
    let half_height = 22.5f32.to_radians().tan();
    Camera {
        position: [0.0, 3.0, 10.0],
        forward: [0.0, -sine, -cosine],
        right: [aspect * half_height, 0.0, 0.0],
        up: [0.0, cosine * half_height, -sine * half_height],
    }
}

fn room() -> Vec<Triangle> {
    let walls = Block { centre: [0.0, 1.0, 0.0], size: [2.0; 3], turn: 0.0, is_hollow: true };
    let block = Block { centre: [-0.335, 0.6, -0.29], size: [0.6, 1.2, 0.6], turn: 0.3, is_hollow: false };
    let mut triangles = Vec::new();
    for (axis, side, colour) in [(0, -1.0, RED), (0, 1.0, GREEN), (1, -1.0, WHITE), (1, 1.0, WHITE), (2, -1.0, WHITE)] {
        triangles.extend(walls.face(axis, side, colour));
    }
    for axis in 0..3 {
        triangles.extend(block.face(axis, -1.0, WHITE));
        triangles.extend(block.face(axis, 1.0, WHITE));
    }
    triangles
}

struct Block {
    centre: Point,
    size: Point,
    /// About the vertical, in radians.
    turn: f32,
    /// It is seen from inside.
    is_hollow: bool,
}

impl Block {
    /// The face at the end of `axis` that `side`, which is 1 or -1, points to.
    fn face(&self, axis: usize, side: f32, colour: Point) -> [Triangle; 2] {
        let on_face = |outward: f32, along: f32, across: f32| {
            let mut point = [outward, along, across];
            point.rotate_right(axis);
            point
        };
        let corner = |along, across| {
            let unit = on_face(side, along, across);
            let turned = self.turned(array::from_fn(|i| unit[i] * self.size[i] / 2.0));
            array::from_fn(|i| self.centre[i] + turned[i])
        };
        let normal = self.turned(on_face(if self.is_hollow { -side } else { side }, 0.0, 0.0));
        let lower = [corner(-1.0, -1.0), corner(1.0, -1.0), corner(1.0, 1.0)];
        let upper = [corner(-1.0, -1.0), corner(1.0, 1.0), corner(-1.0, 1.0)];
        [lower, upper].map(|corners| Triangle { corners, normal, colour })
    }

    fn turned(&self, [x, y, z]: Point) -> Point {
        let (sine, cosine) = self.turn.sin_cos();
        [cosine * x + sine * z, y, cosine * z - sine * x]
    }
}
