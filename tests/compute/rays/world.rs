//! A random world with every kind of geometry and instance, random rays with every parameter, and what they must hit.
//!
//! A box holds a sphere, which its per-primitive data describes. A triangle that is not opaque has a hole where its
//! first barycentric coordinate is past a half.

use super::vector::{Line, assert_near, wide};
use airlift::contract::GEOMETRY_TABLE_BINDING;
use airlift_test_support::rays::{AccelerationStructure, Geometry, GeometryRecord, Instance, Point, Primitives};
use airlift_test_support::vk::GeometryInstanceFlagsKHR as Flags;
use airlift_test_support::{Buffer, Function, Gpu, Grid};
use fastrand::Rng;
use std::array;

pub const TRIANGLE: u32 = 1;
pub const BOX: u32 = 2;
const RAY_COUNT: usize = 512;
const PRIMITIVE_COUNT: usize = 6;
/// The entries of the function table. A hit's is its instance's offset, 1, plus its geometry's.
const FUNCTIONS: [u32; 3] = [0, TRIANGLE, BOX];

/// What a kernel reads for each thread.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: Point,
    pub direction: Point,
    pub min_distance: f32,
    pub max_distance: f32,
    pub mask: u32,
    pub winding: u32,
    pub triangle_culling: u32,
    pub geometry_culling: u32,
    pub opacity_culling: u32,
    pub forced_opacity: u32,
    pub accepts_any: bool,
}

impl Ray {
    pub fn new(origin: Point, direction: Point) -> Self {
        Self {
            origin,
            direction,
            min_distance: 0.0,
            max_distance: f32::INFINITY,
            mask: u32::MAX,
            winding: 0,
            triangle_culling: 0,
            geometry_culling: 0,
            opacity_culling: 0,
            forced_opacity: 0,
            accepts_any: false,
        }
    }

    fn random(rng: &mut Rng) -> Self {
        let [x, y, _] = random_point(rng, 1.0);
        let [dx, dy, _] = random_point(rng, 0.1);
        let mut mode = || rng.u32(..6).saturating_sub(3);
        Self {
            triangle_culling: mode(),
            geometry_culling: mode(),
            opacity_culling: mode(),
            forced_opacity: mode(),
            winding: rng.u32(..2),
            mask: rng.u32(..16),
            accepts_any: rng.u32(..4) == 0,
            min_distance: 2.0 * rng.f32(),
            max_distance: if rng.bool() { f32::INFINITY } else { 2.0 + rng.f32() },
            ..Self::new([x, y, -4.0], [dx, dy, 2.0])
        }
    }

    pub fn line(&self) -> Line {
        Line { origin: wide(self.origin), direction: wide(self.direction) }
    }

    fn to_words(self) -> Vec<u32> {
        let floats = [&self.origin[..], &[self.min_distance], &self.direction, &[self.max_distance]].concat();
        let culling = [self.triangle_culling, self.geometry_culling, self.opacity_culling];
        let rest = [self.forced_opacity, self.accepts_any.into(), 0];
        [bytemuck::cast_slice(&floats), &[self.mask, self.winding], &culling, &rest].concat()
    }
}

/// What a kernel writes for each thread. It leaves zero where it has nothing to say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Found {
    pub kind: u32,
    pub distance: f32,
    pub primitive: u32,
    pub geometry: u32,
    pub data: u64,
    pub instance: u32,
    pub user_instance: u32,
    pub barycentrics: [f32; 2],
    pub is_front: bool,
    /// For each test to fill as it likes.
    pub extra: [u32; 28],
}

impl Found {
    fn from_words(words: [u32; 40]) -> Self {
        let [kind, distance, primitive, geometry, low, high, instance, user_instance, u, v, front, _, extra @ ..] =
            words;
        Self {
            kind,
            distance: f32::from_bits(distance),
            primitive,
            geometry,
            data: u64::from(high) << 32 | u64::from(low),
            instance,
            user_instance,
            barycentrics: [u, v].map(f32::from_bits),
            is_front: front != 0,
            extra,
        }
    }
}

/// Runs `kernel` with a thread for each of `rays`, in threadgroups of `threadgroup`.
pub fn trace(gpu: &Gpu, kernel: Function, rays: &[Ray], threadgroup: u32) -> Vec<Found> {
    let input = gpu.buffer(&rays.iter().flat_map(|ray| ray.to_words()).collect::<Vec<_>>());
    let output = gpu.buffer(&vec![0u32; 40 * rays.len()]);
    let grid = Grid::threads([rays.len() as u32, 1, 1], [threadgroup, 1, 1]);
    gpu.dispatch(&kernel.buffer(0, &output).buffer(1, &input), grid);
    output.read::<u32>().chunks(40).map(|words| Found::from_words(words.try_into().unwrap())).collect()
}

/// A primitive on a ray's way.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub found: Found,
    pub is_opaque: bool,
}

/// Which intersection functions a search has.
#[derive(Clone, Copy, PartialEq)]
pub enum Functions {
    None,
    HolesAndSpheres,
}

/// A bottom-level structure: an opaque geometry, and one that is not.
struct Mesh<'g> {
    geometries: [Geometry; 2],
    /// For each primitive of each geometry, a sphere's centre and radius.
    data: [Buffer<'g>; 2],
    structure: AccelerationStructure<'g>,
}

pub struct World<'g> {
    pub structure: AccelerationStructure<'g>,
    pub geometry_table: Buffer<'g>,
    pub function_table: Buffer<'g>,
    pub instances: Vec<Instance>,
    pub rays: Vec<Ray>,
    meshes: [Mesh<'g>; 2],
}

fn random_point(rng: &mut Rng, reach: f32) -> Point {
    array::from_fn(|_| reach * (2.0 * rng.f32() - 1.0))
}

fn sphere_in([least, greatest]: [Point; 2]) -> [f32; 4] {
    let [x, y, z] = array::from_fn(|i| (least[i] + greatest[i]) / 2.0);
    [x, y, z, greatest[0] - x]
}

impl<'g> Mesh<'g> {
    fn random(gpu: &'g Gpu, rng: &mut Rng, kind: u32) -> Self {
        let geometries = [true, false].map(|is_opaque| {
            let primitives = if kind == TRIANGLE {
                Primitives::Triangles(
                    (0..PRIMITIVE_COUNT).map(|_| array::from_fn(|_| random_point(rng, 1.2))).collect(),
                )
            } else {
                let around = |centre: Point| [centre.map(|it| it - 0.25), centre.map(|it| it + 0.25)];
                Primitives::Boxes((0..PRIMITIVE_COUNT).map(|_| around(random_point(rng, 1.0))).collect())
            };
            Geometry { primitives, is_opaque }
        });
        let data = geometries.each_ref().map(|geometry| match &geometry.primitives {
            Primitives::Triangles(_) => gpu.buffer(&[[0f32; 4]; PRIMITIVE_COUNT]),
            Primitives::Boxes(boxes) => gpu.buffer(&boxes.iter().copied().map(sphere_in).collect::<Vec<_>>()),
        });
        Self { structure: gpu.bottom_level(&geometries), geometries, data }
    }

    /// Where `line` meets each primitive, whatever the ray's parameters.
    fn candidates(&self, line: Line) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for ((Geometry { primitives, is_opaque }, data), geometry) in self.geometries.iter().zip(&self.data).zip(0..) {
            for primitive in 0..PRIMITIVE_COUNT {
                let Some(found) = hit_primitive(line, primitives, primitive) else { continue };
                let data = data.address() + (primitive * size_of::<[f32; 4]>()) as u64;
                let found = Found { primitive: primitive as u32, geometry, data, ..found };
                candidates.push(Candidate { found, is_opaque: *is_opaque });
            }
        }
        candidates
    }
}

fn hit_primitive(line: Line, primitives: &Primitives, index: usize) -> Option<Found> {
    Some(match primitives {
        Primitives::Triangles(triangles) => {
            let hit = line.hit_triangle(triangles[index])?;
            let barycentrics = hit.barycentrics.map(|it| it as f32);
            Found {
                kind: TRIANGLE,
                distance: hit.distance as f32,
                barycentrics,
                is_front: hit.is_front,
                ..Found::default()
            }
        }
        Primitives::Boxes(boxes) => {
            let [x, y, z, radius] = sphere_in(boxes[index]);
            let [distance, _] = line.hit_sphere(wide([x, y, z]), radius.into())?;
            Found { kind: BOX, distance: distance as f32, ..Found::default() }
        }
    })
}

impl<'g> World<'g> {
    pub fn new(gpu: &'g Gpu) -> Self {
        let rng = &mut Rng::with_seed(1);
        let meshes = [TRIANGLE, BOX].map(|kind| Mesh::random(gpu, rng, kind));
        let options =
            [Flags::empty(), Flags::TRIANGLE_FACING_CULL_DISABLE, Flags::FORCE_OPAQUE, Flags::FORCE_NO_OPAQUE];
        let mut instances = Vec::new();
        for index in 0..8 {
            let mut transform = [[0; 4]; 3].map(|row| row.map(|_| 0.6 * rng.f32() - 0.3));
            for (axis, row) in transform.iter_mut().enumerate() {
                row[axis] += 1.0;
            }
            instances.push(Instance {
                transform,
                mask: 1 << rng.u32(..4),
                user_id: 100 + index as u32,
                first_record: 2 * (index as u32 % 2),
                flags: options[index / 2],
                ..Instance::of(&meshes[index % 2].structure)
            });
        }
        let mut records = Vec::new();
        for (mesh, geometry_offset) in meshes.iter().zip(0..) {
            let shared =
                GeometryRecord { primitive_data_stride: 16, geometry_offset, instance_offset: 1, ..Default::default() };
            records.extend(mesh.data.iter().map(|data| GeometryRecord { primitive_data: data.address(), ..shared }));
        }
        Self {
            structure: gpu.top_level(&instances),
            geometry_table: gpu.geometry_table(&records),
            function_table: gpu.function_table(&FUNCTIONS, &[]),
            instances,
            rays: (0..RAY_COUNT).map(|_| Ray::random(rng)).collect(),
            meshes,
        }
    }

    /// `kernel` with the structure and both tables where [`kernels`](super::kernels) expects them.
    pub fn bind<'a>(&'a self, kernel: Function<'a>) -> Function<'a> {
        let kernel = kernel.structure(2, &self.structure).buffer(3, &self.function_table);
        kernel.buffer(GEOMETRY_TABLE_BINDING, &self.geometry_table)
    }

    /// What the parameters of `ray` leave of the primitives along `line`, nearest first.
    pub fn candidates(&self, ray: &Ray, line: Line) -> Vec<Candidate> {
        let mut kept = Vec::new();
        for (index, instance) in self.instances.iter().enumerate().filter(|(_, it)| u32::from(it.mask) & ray.mask != 0)
        {
            for Candidate { mut found, mut is_opaque } in
                self.meshes[index % 2].candidates(line.before(instance.transform))
            {
                found.instance = index as u32;
                found.user_instance = instance.user_id;
                found.is_front ^= found.kind == TRIANGLE && ray.winding == 1;
                is_opaque |= instance.flags.contains(Flags::FORCE_OPAQUE);
                is_opaque &= !instance.flags.contains(Flags::FORCE_NO_OPAQUE);
                is_opaque = [is_opaque, true, false][ray.forced_opacity as usize];

                let has_faces = found.kind == TRIANGLE && !instance.flags.contains(Flags::TRIANGLE_FACING_CULL_DISABLE);
                let is_culled = has_faces && ray.triangle_culling == if found.is_front { 1 } else { 2 }
                    || ray.geometry_culling == found.kind
                    || ray.opacity_culling == if is_opaque { 1 } else { 2 };
                if !is_culled && (ray.min_distance..=ray.max_distance).contains(&found.distance) {
                    kept.push(Candidate { found, is_opaque });
                }
            }
        }
        kept.sort_by(|a, b| a.found.distance.total_cmp(&b.found.distance));
        kept
    }

    /// All that `ray` may hit, nearest first. `None` if it is at an edge.
    fn hits(&self, ray: &Ray, functions: Functions) -> Option<Vec<Found>> {
        let is_accepted = |candidate: &Candidate| match (functions, candidate.found.kind) {
            (Functions::None, kind) => kind == TRIANGLE,
            (Functions::HolesAndSpheres, TRIANGLE) => candidate.is_opaque || candidate.found.barycentrics[0] < 0.5,
            (Functions::HolesAndSpheres, _) => true,
        };
        let along = |line| -> Vec<Found> {
            self.candidates(ray, line).into_iter().filter(is_accepted).map(|candidate| candidate.found).collect()
        };
        let hits = along(ray.line());
        let is_alike = |line| along(line).iter().map(identity).eq(hits.iter().map(identity));
        ray.line().neighbours().into_iter().all(is_alike).then_some(hits)
    }

    /// Holds what each ray has `found` to the CPU. `told` takes out of a hit what the kernel does not tell.
    #[track_caller]
    pub fn check(&self, found: &[Found], functions: Functions, told: impl Fn(Found) -> Found) {
        let mut counts = [0; 3];
        for (ray, found) in self.rays.iter().zip(found) {
            let Some(hits) = self.hits(ray, functions) else { continue };
            let any = hits.iter().find(|hit| ray.accepts_any && identity(hit) == identity(found));
            let miss = Found { distance: ray.max_distance, ..Found::default() };
            let expected = told(*any.or(hits.first()).unwrap_or(&miss));
            let exact = |it: &Found| Found { distance: 0.0, barycentrics: [0.0; 2], extra: [0; 28], ..*it };
            assert_eq!(exact(found), exact(&expected), "{ray:?}");
            if found.distance != expected.distance {
                assert_near(found.distance, expected.distance.into(), ray);
            }
            for axis in 0..2 {
                assert_near(found.barycentrics[axis], expected.barycentrics[axis].into(), ray);
            }
            counts[found.kind as usize] += 1;
        }
        let [misses, triangles, boxes] = counts;
        assert!(misses > 50 && triangles > 50, "{counts:?}");
        assert_eq!(boxes > 20, functions != Functions::None, "{counts:?}");
    }
}

fn identity(hit: &Found) -> [u32; 4] {
    [hit.kind, hit.instance, hit.geometry, hit.primitive]
}
