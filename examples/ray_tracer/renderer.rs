//! The host code of the ray tracer in the crate `metal`: what it does with Metal, done with Vulkan and Airlift.
//!
//! The buffers keep the layouts of the shader's structs. Only the two tables are Airlift's own.

use super::scene::{Camera, Light, Mesh, Object, Scene, Sphere, Triangle};
use airlift::contract::GEOMETRY_TABLE_BINDING;
use airlift_test_support::rays::{self, AccelerationStructure, Geometry, GeometryRecord, Instance, Point, Primitives};
use airlift_test_support::{Buffer, Draw, Function, Gpu, Grid, Image, ImageShape, libraries, vk};

const KERNEL: &str = "raytracingKernel";
/// The handle of the one linked function.
const SPHERE_FUNCTION: u32 = 1;

/// The addresses of a mesh's arrays, as in the shader's `TriangleResources` and `SphereResources`.
type Resources = [u64; 3];

#[derive(Clone, Copy)]
pub struct Settings {
    pub width: u32,
    pub height: u32,
    /// Without them, rays pass through the spheres.
    pub uses_intersection_functions: bool,
    /// Whether the kernel finds normals and colours through the hit, and not through its buffer of resources.
    pub uses_primitive_data: bool,
}

/// A mesh on the device.
struct UploadedMesh<'g> {
    structure: AccelerationStructure<'g>,
    record: GeometryRecord,
    resources: Resources,
    /// Its entry in the intersection function table.
    function: u32,
    _buffers: Vec<Buffer<'g>>,
}

impl<'g> UploadedMesh<'g> {
    /// `index` is its place among the resources and in both tables.
    fn new(gpu: &'g Gpu, mesh: &Mesh, index: u32) -> Self {
        let mut uploaded = match mesh {
            Mesh::Triangles(triangles) => Self::of_triangles(gpu, triangles),
            Mesh::Spheres(spheres) => Self::of_spheres(gpu, spheres),
        };
        uploaded.record.geometry_offset = index;
        uploaded
    }

    fn of_triangles(gpu: &'g Gpu, triangles: &[Triangle]) -> Self {
        let normals: Vec<_> = triangles.iter().map(|triangle| [padded(triangle.normal); 3]).collect();
        let colours: Vec<_> = triangles.iter().map(|triangle| [padded(triangle.colour); 3]).collect();
        let both: Vec<_> = normals.iter().zip(&colours).map(|(&normals, &colours)| [normals, colours]).collect();
        let indices: Vec<u16> = (0..3 * triangles.len() as u16).collect();
        let arrays = [gpu.buffer(&indices), gpu.buffer(&normals), gpu.buffer(&colours)];
        let data = gpu.buffer(&both);

        let primitives = Primitives::Triangles(triangles.iter().map(|triangle| triangle.corners).collect());
        Self {
            structure: gpu.bottom_level(&[Geometry { primitives, is_opaque: true }]),
            record: record_of(&data, size_of_val(&both[0])),
            resources: arrays.each_ref().map(Buffer::address),
            function: 0,
            _buffers: arrays.into_iter().chain([data]).collect(),
        }
    }

    fn of_spheres(gpu: &'g Gpu, spheres: &[Sphere]) -> Self {
        let mut structs = Vec::new();
        let mut boxes = Vec::new();
        for &Sphere { centre, radius, colour: [red, green, blue] } in spheres {
            let [x, y, z] = centre;
            structs.push([x, y, z, radius * radius, red, green, blue, radius]);
            boxes.push([centre.map(|it| it - radius), centre.map(|it| it + radius)]);
        }
        let data = gpu.buffer(&structs);
        Self {
            structure: gpu.bottom_level(&[Geometry { primitives: Primitives::Boxes(boxes), is_opaque: false }]),
            record: record_of(&data, size_of_val(&structs[0])),
            resources: [data.address(), 0, 0],
            function: SPHERE_FUNCTION,
            _buffers: vec![data],
        }
    }
}

fn record_of(data: &Buffer, stride: usize) -> GeometryRecord {
    GeometryRecord { primitive_data: data.address(), primitive_data_stride: stride as u32, ..Default::default() }
}

/// The mean of `frames` paths for each pixel, with the bottom row first. `seeds` has a number for each pixel, which is
/// where it starts in the kernel's sequence of samples.
pub fn trace<'g>(gpu: &'g Gpu, scene: &Scene, settings: Settings, seeds: &[u32], frames: u32) -> Image<'g> {
    let meshes: Vec<_> =
        scene.meshes.iter().zip(0..).map(|(mesh, index)| UploadedMesh::new(gpu, mesh, index)).collect();
    let instances: Vec<_> = scene.objects.iter().map(|object| instance(object, &meshes[object.mesh])).collect();
    let structure = gpu.top_level(&instances);
    let geometry_table = gpu.geometry_table(&meshes.iter().map(|mesh| mesh.record).collect::<Vec<_>>());
    let resources = gpu.buffer(&meshes.iter().map(|mesh| mesh.resources).collect::<Vec<_>>());
    let functions: Vec<u32> = meshes.iter().map(|mesh| mesh.function).collect();
    let function_table = gpu.function_table(&functions, &[resources.address()]);

    let descriptors = gpu.buffer(&scene.objects.iter().map(instance_descriptor).collect::<Vec<_>>());
    let lights = gpu.buffer(&scene.lights.iter().map(area_light).collect::<Vec<_>>());
    let uniforms = gpu.buffer(&uniforms_of(scene, settings, 0));
    let shape = |format| ImageShape::new(format, settings.width, settings.height);
    let seeds = gpu.image_with(shape(vk::Format::R32_UINT), seeds);

    let kernel = Function::new(libraries::library_with("metal-rs", KERNEL), KERNEL)
        .link(Function::new(&[], "sphereIntersectionFunction"))
        .constant(0, size_of::<Resources>() as u32)
        .constant(1, u8::from(settings.uses_intersection_functions))
        .constant(2, u8::from(settings.uses_primitive_data))
        .buffer(0, &uniforms)
        .buffer(1, &resources)
        .buffer(2, &descriptors)
        .buffer(3, &lights)
        .structure(4, &structure)
        .buffer(5, &function_table)
        .buffer(GEOMETRY_TABLE_BINDING, &geometry_table)
        .texture(0, &seeds);

    // Each frame reads one image and writes the other. The last writes `mean`.
    let mean = gpu.image(shape(vk::Format::R32G32B32A32_SFLOAT));
    let spare = gpu.image(mean.shape);
    let grid = Grid::threads([settings.width, settings.height, 1], [8, 8, 1]);
    let prepare = |from, to| gpu.prepare(&kernel.clone().texture(1, from).storage_texture(2, to), grid).unwrap();
    let launches = [prepare(&spare, &mean), prepare(&mean, &spare)];
    for frame in 0..frames {
        uniforms.write(&uniforms_of(scene, settings, frame));
        launches[(frames - 1 - frame) as usize % 2].run();
    }
    mean
}

/// `traced` as the library's own two functions show it: tone-mapped, and with the top row first. The sample draws them
/// to a linear layer, which the screen shows as sRGB.
pub fn present(gpu: &Gpu, traced: &Image) -> Vec<[u8; 4]> {
    let library = libraries::library_with("metal-rs", KERNEL);
    let picture = gpu.image(ImageShape { format: vk::Format::R8G8B8A8_SRGB, ..traced.shape });
    let fragment = Function::new(library, "copyFragment").texture(0, traced);
    gpu.draw(&Draw { vertices: 0..6, ..Draw::new(Function::new(library, "copyVertex"), fragment, &picture) });
    picture.read()
}

fn instance(object: &Object, mesh: &UploadedMesh) -> Instance {
    Instance {
        transform: rays::translation(object.position),
        mask: object.mask,
        first_record: object.mesh as u32,
        ..Instance::of(&mesh.structure)
    }
}

/// The kernel reads Metal's own `MTLAccelerationStructureInstanceDescriptor` too. Its transform is by columns.
fn instance_descriptor(object: &Object) -> [u32; 16] {
    let columns = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], object.position];
    let options_mask_offset_and_mesh = [0, object.kind.into(), 0, object.mesh as u32];
    [bytemuck::cast_slice(&columns), &options_mask_offset_and_mesh[..]].concat().try_into().unwrap()
}

fn area_light(light: &Light) -> [[f32; 4]; 5] {
    let right = [light.half_width, 0.0, 0.0];
    let up = [0.0, 0.0, light.half_width];
    [light.position, light.forward, right, up, light.colour].map(padded)
}

fn uniforms_of(scene: &Scene, settings: Settings, frame: u32) -> Vec<u32> {
    let Camera { position, right, up, forward } = scene.camera;
    let camera = [position, right, up, forward].map(padded);
    [&[settings.width, settings.height, frame, scene.lights.len() as u32], bytemuck::cast_slice(&camera)].concat()
}

/// A `float3` takes the room of four floats.
fn padded([x, y, z]: Point) -> [f32; 4] {
    [x, y, z, 0.0]
}
