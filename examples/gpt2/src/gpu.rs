//! The device, the Metal library on it, and its buffers. Nothing here is special to Airlift but the shader module,
//! and the layer's commands.

use airlift::Library;
use airlift_vulkan::Commands;
use anyhow::{Context, Result};
use ash::vk::{self, MemoryPropertyFlags as Memory};
use bytemuck::Pod;
use std::cell::RefCell;

pub struct Gpu {
    pub(crate) instance: ash::Instance,
    pub(crate) device: ash::Device,
    pub(crate) queue_family: u32,
    pub layer: Commands,
    /// The Metal library.
    pub(crate) module: vk::ShaderModule,
    memory: vk::PhysicalDeviceMemoryProperties,
    allocations: RefCell<Vec<(vk::Buffer, vk::DeviceMemory)>>,
    pub name: String,
}

/// A range of a buffer, in bytes. The buffer lives as long as the [`Gpu`].
#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub offset: u64,
    pub size: u64,
    /// `gpuAddress`, with the offset added.
    pub address: vk::DeviceAddress,
    memory: vk::DeviceMemory,
}

impl Buffer {
    pub fn skip(self, bytes: u64) -> Self {
        let size = self.size.checked_sub(bytes).expect("the offset is within the buffer");
        Self { offset: self.offset + bytes, address: self.address + bytes, size, ..self }
    }
}

impl Gpu {
    /// Opens a GPU if there is one, else a CPU driver. `instance` has the layer on, and must outlive the result.
    pub fn new(instance: &ash::Instance, library: Library<Vec<u8>>) -> Result<Self> {
        // Whole words, padded with zeros.
        let code = bytemuck::pod_collect_to_vec(library.bytes());

        // SAFETY: the instance is alive, and each create-info borrows all that it points to.
        unsafe {
            let properties = |physical| instance.get_physical_device_properties(physical);
            let is_cpu = |&physical: &_| properties(physical).device_type == vk::PhysicalDeviceType::CPU;
            let physical = instance.enumerate_physical_devices()?.into_iter().min_by_key(is_cpu);
            let physical = physical.context("there is no Vulkan device")?;
            let name = properties(physical).device_name_as_c_str()?.to_string_lossy().into_owned();
            let families = instance.get_physical_device_queue_family_properties(physical);
            let queue_family = families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let queue_family = queue_family.with_context(|| format!("{name} has no compute queue"))? as u32;

            // Only what this program calls itself. The layer enables the features that the kernels need.
            let extensions = [vk::KHR_PUSH_DESCRIPTOR_NAME.as_ptr()];
            let mut features = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
            let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0]);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(std::slice::from_ref(&queue))
                .enabled_extension_names(&extensions)
                .push_next(&mut features);
            let device = (instance.create_device(physical, &info, None))
                .with_context(|| format!("cannot open {name} with push descriptors and device addresses"))?;
            let layer = Commands::load(instance, device.handle()).context("the layer is off")?;

            // `newLibraryWithData:`
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let memory = instance.get_physical_device_memory_properties(physical);
            let instance = instance.clone();
            Ok(Self { instance, device, queue_family, layer, module, memory, allocations: RefCell::default(), name })
        }
    }

    /// `newBufferWithLength:` in shared storage.
    pub(crate) fn buffer(&self, size: u64) -> Result<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let device = &self.device;
        // SAFETY: each create-info borrows all that it points to.
        unsafe {
            let handle = device.create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let needs = device.get_buffer_memory_requirements(handle);
            let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(self.shared_memory_type(needs.memory_type_bits))
                .push_next(&mut flags);
            let memory = device.allocate_memory(&info, None);
            self.allocations.borrow_mut().push((handle, memory.unwrap_or_default()));
            let memory = memory.with_context(|| format!("cannot allocate {size} bytes"))?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let address = device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle));
            Ok(Buffer { handle, offset: 0, size, address, memory })
        }
    }

    /// Prefers the GPU's own memory, unless the host sees only a small window of it.
    fn shared_memory_type(&self, allowed: u32) -> u32 {
        let is_fast = |it: &vk::MemoryType| {
            it.property_flags.contains(Memory::DEVICE_LOCAL)
                && self.memory.memory_heaps[it.heap_index as usize].size > 1 << 30
        };
        let shared = (0..).zip(self.memory.memory_types_as_slice()).filter(|(index, it)| {
            allowed >> index & 1 != 0 && it.property_flags.contains(Memory::HOST_VISIBLE | Memory::HOST_COHERENT)
        });
        shared.min_by_key(|(_, it)| !is_fast(it)).expect("Vulkan guarantees such a type").0
    }

    pub(crate) fn write(&self, buffer: Buffer, bytes: &[u8]) -> Result<()> {
        self.with_contents(buffer, |contents| contents[..bytes.len()].copy_from_slice(bytes))
    }

    pub(crate) fn read<T: Pod>(&self, buffer: Buffer) -> Result<Vec<T>> {
        self.with_contents(buffer, |contents| bytemuck::pod_collect_to_vec(contents))
    }

    fn with_contents<T>(&self, buffer: Buffer, visit: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        // SAFETY: the range is within coherent memory, and the device is idle, since `Encoder::commit` waits.
        unsafe {
            let start = self.device.map_memory(buffer.memory, buffer.offset, buffer.size, Default::default())?;
            let result = visit(std::slice::from_raw_parts_mut(start.cast(), buffer.size as usize));
            self.device.unmap_memory(buffer.memory);
            Ok(result)
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: the device is idle, and all other objects borrow the `Gpu`, so they are gone.
        unsafe {
            for (buffer, memory) in self.allocations.take() {
                self.device.destroy_buffer(buffer, None);
                self.device.free_memory(memory, None);
            }
            self.device.destroy_shader_module(self.module, None);
            self.device.destroy_device(None);
        }
    }
}
