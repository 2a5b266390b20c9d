//! Between Vulkan's descriptor types and the translator's.

use airlift::layout::DescriptorType;
use ash::vk;

/// Where two of Vulkan's types are one to a shader, the plain one comes first.
const PAIRS: [(vk::DescriptorType, DescriptorType); 15] = [
    (vk::DescriptorType::STORAGE_BUFFER, DescriptorType::StorageBuffer),
    (vk::DescriptorType::STORAGE_BUFFER_DYNAMIC, DescriptorType::StorageBuffer),
    (vk::DescriptorType::UNIFORM_BUFFER, DescriptorType::UniformBuffer),
    (vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC, DescriptorType::UniformBuffer),
    (vk::DescriptorType::INLINE_UNIFORM_BLOCK, DescriptorType::InlineUniformBlock),
    (vk::DescriptorType::SAMPLED_IMAGE, DescriptorType::SampledImage),
    (vk::DescriptorType::STORAGE_IMAGE, DescriptorType::StorageImage),
    (vk::DescriptorType::UNIFORM_TEXEL_BUFFER, DescriptorType::UniformTexelBuffer),
    (vk::DescriptorType::STORAGE_TEXEL_BUFFER, DescriptorType::StorageTexelBuffer),
    (vk::DescriptorType::SAMPLER, DescriptorType::Sampler),
    (vk::DescriptorType::COMBINED_IMAGE_SAMPLER, DescriptorType::CombinedImageSampler),
    (vk::DescriptorType::INPUT_ATTACHMENT, DescriptorType::InputAttachment),
    (vk::DescriptorType::ACCELERATION_STRUCTURE_KHR, DescriptorType::AccelerationStructure),
    (vk::DescriptorType::ACCELERATION_STRUCTURE_NV, DescriptorType::AccelerationStructure),
    (vk::DescriptorType::MUTABLE_EXT, DescriptorType::Mutable),
];

pub fn from_vulkan(vulkan: vk::DescriptorType) -> DescriptorType {
    match PAIRS.iter().find(|(candidate, _)| *candidate == vulkan) {
        Some(&(_, ours)) => ours,
        None => DescriptorType::Other,
    }
}

/// `None` for a type that no argument has.
pub fn to_vulkan(ours: DescriptorType) -> Option<vk::DescriptorType> {
    let &(vulkan, _) = PAIRS.iter().find(|(_, candidate)| *candidate == ours)?;
    Some(vulkan)
}
