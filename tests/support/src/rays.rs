//! Acceleration structures, and the two tables that ray tracing takes besides.

use crate::{Buffer, Config, Gpu};
use airlift::contract::BUFFER_COUNT;
use ash::khr::acceleration_structure::Device as Commands;
use ash::vk::{self, AccelerationStructureTypeKHR as Level, BufferUsageFlags as Usage};
use bytemuck::{Pod, Zeroable};

pub type Point = [f32; 3];
/// Three rows of four.
pub type Transform = [[f32; 4]; 3];

pub const fn translation([x, y, z]: Point) -> Transform {
    [[1.0, 0.0, 0.0, x], [0.0, 1.0, 0.0, y], [0.0, 0.0, 1.0, z]]
}

#[derive(Clone)]
pub enum Primitives {
    Triangles(Vec<[Point; 3]>),
    /// The least and the greatest corner of each.
    Boxes(Vec<[Point; 2]>),
}

#[derive(Clone)]
pub struct Geometry {
    pub primitives: Primitives,
    pub is_opaque: bool,
}

/// One use of a bottom-level structure in a top-level one.
#[derive(Clone, Copy)]
pub struct Instance {
    /// See [`AccelerationStructure::address`].
    pub structure: u64,
    pub transform: Transform,
    pub mask: u8,
    pub user_id: u32,
    /// Where the records of its geometries start in the geometry table.
    pub first_record: u32,
    pub flags: vk::GeometryInstanceFlagsKHR,
}

impl Instance {
    pub fn of(structure: &AccelerationStructure) -> Self {
        Self {
            structure: structure.address(),
            transform: translation([0.0; 3]),
            mask: u8::MAX,
            user_id: 0,
            first_record: 0,
            flags: Default::default(),
        }
    }

    /// As a `VkAccelerationStructureInstanceKHR`.
    fn to_words(self) -> Vec<u32> {
        let mut words = bytemuck::cast_slice(&self.transform).to_vec();
        words.push(u32::from(self.mask) << 24 | self.user_id);
        words.push(self.flags.as_raw() << 24 | self.first_record);
        words.extend_from_slice(bytemuck::cast_slice(&[self.structure]));
        words
    }
}

/// `VkGeometryRecordAIRLIFT`
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct GeometryRecord {
    pub primitive_data: u64,
    pub primitive_data_stride: u32,
    pub geometry_offset: u32,
    pub instance_offset: u32,
    pub reserved: u32,
}

// SAFETY: it has only integers.
unsafe impl Zeroable for GeometryRecord {}
// SAFETY: and no padding between them.
unsafe impl Pod for GeometryRecord {}

pub struct AccelerationStructure<'g> {
    pub handle: vk::AccelerationStructureKHR,
    commands: Commands,
    _storage: Buffer<'g>,
}

impl AccelerationStructure<'_> {
    pub fn address(&self) -> u64 {
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(self.handle);
        // SAFETY: the structure is alive.
        unsafe { self.commands.get_acceleration_structure_device_address(&info) }
    }
}

impl Drop for AccelerationStructure<'_> {
    fn drop(&mut self) {
        // SAFETY: `Gpu::submit` waits, so it is not in use.
        unsafe { self.commands.destroy_acceleration_structure(self.handle, None) };
    }
}

/// One geometry of a build, with the buffer that it is read from.
struct Input<'g> {
    geometry: vk::AccelerationStructureGeometryKHR<'static>,
    count: usize,
    _buffer: Buffer<'g>,
}

impl Gpu {
    /// A device that can build acceleration structures. With `None`, the test has been reported as skipped.
    #[track_caller]
    pub fn for_rays() -> Option<Self> {
        let gpu = Self::with(&Config { acceleration_structures: true, ..Config::default() });
        if gpu.skips_without(vk::KHR_RAY_QUERY_NAME) { None } else { Some(gpu) }
    }

    pub fn bottom_level(&self, geometries: &[Geometry]) -> AccelerationStructure<'_> {
        let inputs: Vec<Input> = geometries.iter().map(|geometry| self.geometry_input(geometry)).collect();
        self.build(Level::BOTTOM_LEVEL, &inputs)
    }

    /// The bottom-level structures of `instances` must outlive it.
    pub fn top_level(&self, instances: &[Instance]) -> AccelerationStructure<'_> {
        let words: Vec<u32> = instances.iter().flat_map(|instance| instance.to_words()).collect();
        let (buffer, address) = self.input_buffer(&words);
        let data = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(address);
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { instances: data });
        self.build(Level::TOP_LEVEL, &[Input { geometry, count: instances.len(), _buffer: buffer }])
    }

    /// A visible or an intersection function table. `buffers` are addresses, from `[[buffer(0)]]` on.
    pub fn function_table(&self, handles: &[u32], buffers: &[u64]) -> Buffer<'_> {
        let mut addresses = buffers.to_vec();
        addresses.resize(BUFFER_COUNT as usize, 0);
        self.buffer(&[&[handles.len() as u32, 0], bytemuck::cast_slice(&addresses), handles].concat())
    }

    pub fn geometry_table(&self, records: &[GeometryRecord]) -> Buffer<'_> {
        self.buffer(&[&[records.len() as u32, 0], bytemuck::cast_slice(records)].concat())
    }

    fn input_buffer<T: Pod>(&self, data: &[T]) -> (Buffer<'_>, vk::DeviceOrHostAddressConstKHR) {
        let usage = Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR | Usage::SHADER_DEVICE_ADDRESS;
        let buffer = self.buffer_for(data, usage);
        let address = vk::DeviceOrHostAddressConstKHR { device_address: buffer.address() };
        (buffer, address)
    }

    fn geometry_input(&self, geometry: &Geometry) -> Input<'_> {
        // As in Metal with `allowDuplicateIntersectionFunctionInvocation` off, so that tests can count the calls.
        let mut flags = vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION;
        if geometry.is_opaque {
            flags |= vk::GeometryFlagsKHR::OPAQUE;
        }
        let info = vk::AccelerationStructureGeometryKHR::default().flags(flags);
        match &geometry.primitives {
            Primitives::Triangles(list) => {
                let (buffer, address) = self.input_buffer(list);
                let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
                    .vertex_format(vk::Format::R32G32B32_SFLOAT)
                    .vertex_data(address)
                    .vertex_stride(size_of::<Point>() as u64)
                    .max_vertex(3 * list.len() as u32 - 1)
                    .index_type(vk::IndexType::NONE_KHR);
                let data = vk::AccelerationStructureGeometryDataKHR { triangles };
                let geometry = info.geometry_type(vk::GeometryTypeKHR::TRIANGLES).geometry(data);
                Input { geometry, count: list.len(), _buffer: buffer }
            }
            Primitives::Boxes(list) => {
                let (buffer, address) = self.input_buffer(list);
                let aabbs =
                    vk::AccelerationStructureGeometryAabbsDataKHR::default()
                        .data(address)
                        .stride(size_of::<[Point; 2]>() as u64);
                let data = vk::AccelerationStructureGeometryDataKHR { aabbs };
                let geometry = info.geometry_type(vk::GeometryTypeKHR::AABBS).geometry(data);
                Input { geometry, count: list.len(), _buffer: buffer }
            }
        }
    }

    fn build(&self, level: Level, inputs: &[Input]) -> AccelerationStructure<'_> {
        /// The most that a device may ask of a scratch address.
        const SCRATCH_ALIGNMENT: u64 = 256;
        let commands = Commands::new(&self.instance, self);
        let geometries: Vec<_> = inputs.iter().map(|input| input.geometry).collect();
        let counts: Vec<u32> = inputs.iter().map(|input| input.count as u32).collect();
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(&geometries);
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
        // SAFETY: there is a count for each geometry.
        unsafe { commands.get_acceleration_structure_build_sizes(on_device, &info, &counts, &mut sizes) };

        let zeros = |size: u64| vec![0u8; size as usize];
        let usage = Usage::ACCELERATION_STRUCTURE_STORAGE_KHR | Usage::SHADER_DEVICE_ADDRESS;
        let storage = self.buffer_for(&zeros(sizes.acceleration_structure_size), usage);
        let create_info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(*storage.handle)
            .size(sizes.acceleration_structure_size)
            .ty(level);
        // SAFETY: the buffer has that size.
        let handle = unsafe { commands.create_acceleration_structure(&create_info, None) }.unwrap();

        let scratch = self.buffer(&zeros(sizes.build_scratch_size + SCRATCH_ALIGNMENT));
        let device_address = scratch.address().next_multiple_of(SCRATCH_ALIGNMENT);
        let info = info.dst_acceleration_structure(handle).scratch_data(vk::DeviceOrHostAddressKHR { device_address });
        let range = |&count| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count);
        let ranges: Vec<_> = counts.iter().map(range).collect();
        // SAFETY: the inputs and the scratch buffer live until `submit` has waited.
        self.submit(|buffer| unsafe { commands.cmd_build_acceleration_structures(buffer, &[info], &[&ranges]) });
        AccelerationStructure { handle, commands, _storage: storage }
    }
}
