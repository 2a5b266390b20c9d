//! A call of `vkCmdBindDescriptorBuffersEXT`, kept until the application has set offsets into those buffers.
//!
//! A pipeline bind may come between the two, and the layer may bind sets there. The validation layer forgets the
//! buffers at any bind of a set, so they are then bound again. No offsets exist yet that this could invalidate.

use crate::device::Device;
use crate::vulkan::Valid;
use ash::vk::{self, DescriptorBufferBindingInfoEXT as BindingInfo};
use bumpalo::Bump;

/// A `VkDescriptorBufferBindingInfoEXT` with what may be chained to it.
struct Binding {
    address: vk::DeviceAddress,
    usage: vk::BufferUsageFlags,
    wide_usage: Option<vk::BufferUsageFlags2KHR>,
    push_buffer: Option<vk::Buffer>,
}

type WideUsage<'a> = vk::BufferUsageFlags2CreateInfoKHR<'a>;
type PushBuffer<'a> = vk::DescriptorBufferBindingPushDescriptorBufferHandleEXT<'a>;

pub struct DescriptorBuffers {
    bindings: Vec<Binding>,
}

impl DescriptorBuffers {
    pub fn copy(infos: &[Valid<BindingInfo>]) -> Self {
        let bindings = infos.iter().map(|info| Binding {
            address: info.address,
            usage: info.usage,
            wide_usage: info.find::<WideUsage>().map(|chained| chained.usage),
            push_buffer: info.find::<PushBuffer>().map(|chained| chained.buffer),
        });
        Self { bindings: bindings.collect() }
    }

    /// Makes the application's call again.
    pub fn replay(&self, device: &Device, commands: Valid<vk::CommandBuffer>) {
        let Some(bind) = device.dispatch.cmd_bind_descriptor_buffers else { return };
        let arena = Bump::new();
        let mut infos = Vec::new();
        for binding in &self.bindings {
            let mut info = BindingInfo::default().address(binding.address).usage(binding.usage);
            if let Some(usage) = binding.wide_usage {
                info = info.push_next(arena.alloc(WideUsage::default().usage(usage)));
            }
            if let Some(buffer) = binding.push_buffer {
                info = info.push_next(arena.alloc(PushBuffer::default().buffer(buffer)));
            }
            infos.push(info);
        }
        // SAFETY: the application made this call in this recording, so the buffers are alive.
        unsafe { bind(*commands, infos.len() as u32, infos.as_ptr()) };
    }
}
