//! Whatever the application binds, and in whichever order, stays bound as Vulkan says, beside supplied samplers.

mod model;
mod other_descriptors;
mod random;
mod rig;
mod unseen;

use airlift_test_support::{Gpu, Owned, ash, vk};

const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

/// A command buffer that is being recorded, and is never submitted.
pub fn begin_recording(gpu: &Gpu) -> (Owned<'_, vk::CommandPool>, vk::CommandBuffer) {
    let pool =
        gpu.own(unsafe { gpu.create_command_pool(&Default::default(), None) }, ash::Device::destroy_command_pool);
    let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
    let commands = unsafe { gpu.allocate_command_buffers(&info) }.unwrap()[0];
    unsafe { gpu.begin_command_buffer(commands, &Default::default()) }.unwrap();
    (pool, commands)
}

/// A set layout with one descriptor for kernels at each of `bindings`.
fn set_layout<'g>(
    gpu: &'g Gpu,
    flags: vk::DescriptorSetLayoutCreateFlags,
    bindings: &[(u32, vk::DescriptorType)],
) -> Owned<'g, vk::DescriptorSetLayout> {
    let slot = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(vk::ShaderStageFlags::COMPUTE);
    let slots: Vec<_> = bindings.iter().map(|&(binding, kind)| slot.binding(binding).descriptor_type(kind)).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().flags(flags).bindings(&slots);
    gpu.own(unsafe { gpu.create_descriptor_set_layout(&info, None) }, ash::Device::destroy_descriptor_set_layout)
}
