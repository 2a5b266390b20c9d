//! Buffers that the host can see.

use crate::{Gpu, Owned};
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};
use bytemuck::Pod;

pub struct Buffer<'g> {
    pub handle: Owned<'g, vk::Buffer>,
    /// For a texel buffer.
    pub view: Option<Owned<'g, vk::BufferView>>,
    memory: Owned<'g, vk::DeviceMemory>,
    size: usize,
}

impl Gpu {
    /// A buffer that holds `data`, for any use.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<'_> {
        let texels = Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        let shaders = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER;
        self.buffer_for(data, shaders | texels | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
    }

    pub fn buffer_for<T: Pod>(&self, data: &[T], usage: Usage) -> Buffer<'_> {
        self.buffer_in(Memory::empty(), data, usage)
    }

    /// A storage buffer in the device's own memory, so that a benchmark does not time the bus.
    pub fn device_buffer<T: Pod>(&self, data: &[T]) -> Buffer<'_> {
        self.buffer_in(Memory::DEVICE_LOCAL, data, Usage::STORAGE_BUFFER)
    }

    fn buffer_in<T: Pod>(&self, memory: Memory, data: &[T], usage: Usage) -> Buffer<'_> {
        let size = size_of_val(data);
        let info = vk::BufferCreateInfo::default().size(size.max(1).next_multiple_of(4) as u64).usage(usage);
        let has_address = usage.contains(Usage::SHADER_DEVICE_ADDRESS);
        let flags = if has_address { vk::MemoryAllocateFlags::DEVICE_ADDRESS } else { Default::default() };
        // SAFETY: the memory meets the buffer's requirements.
        let buffer = unsafe {
            let handle = self.own(self.create_buffer(&info, None), ash::Device::destroy_buffer);
            let needs = self.get_buffer_memory_requirements(*handle);
            let memory = self.allocate(needs, memory | Memory::HOST_VISIBLE | Memory::HOST_COHERENT, flags);
            self.bind_buffer_memory(*handle, *memory, 0).unwrap();
            Buffer { handle, view: None, memory, size }
        };
        buffer.write(data);
        buffer
    }

    /// A buffer for a `texture_buffer`.
    pub fn texel_buffer<T: Pod>(&self, format: vk::Format, data: &[T]) -> Buffer<'_> {
        let buffer = self.buffer(data);
        let info = vk::BufferViewCreateInfo::default().buffer(*buffer.handle).format(format).range(vk::WHOLE_SIZE);
        // SAFETY: the buffer has memory.
        let view = self.own(unsafe { self.create_buffer_view(&info, None) }, ash::Device::destroy_buffer_view);
        Buffer { view: Some(view), ..buffer }
    }
}

impl Buffer<'_> {
    fn mapped<R>(&self, access: impl FnOnce(&mut [u8]) -> R) -> R {
        let gpu = self.memory.gpu;
        // SAFETY: the memory is visible and large enough, and `Gpu::submit` waits, so the device is not using it.
        unsafe {
            let start = gpu.map_memory(*self.memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap();
            let result = access(std::slice::from_raw_parts_mut(start.cast(), self.size));
            gpu.unmap_memory(*self.memory);
            result
        }
    }

    /// Overwrites the start.
    pub fn write<T: Pod>(&self, data: &[T]) {
        self.mapped(|bytes| bytes[..size_of_val(data)].copy_from_slice(bytemuck::cast_slice(data)));
    }

    pub fn read<T: Pod>(&self) -> Vec<T> {
        self.mapped(|bytes| bytemuck::pod_collect_to_vec(bytes))
    }

    pub fn address(&self) -> u64 {
        // SAFETY: the buffer was created with the usage for this.
        unsafe {
            self.memory.gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(*self.handle))
        }
    }
}
