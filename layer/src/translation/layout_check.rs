//! Checks a layout against what a translated function uses.
//!
//! A driver may crash on a shader that does not fit its layout, and the application's author has never seen the
//! SPIR-V. So each misfit is refused, by the Metal argument's name and with what to change.

use crate::objects::layout::{Layout, Place};
use airlift::{Binding, Descriptor, Error, ErrorKind};
use ash::vk::{self, DescriptorType, ShaderStageFlags as Stages};

/// The type that the contract gives a descriptor.
pub fn descriptor_type_of(descriptor: Descriptor) -> DescriptorType {
    match descriptor {
        Descriptor::StorageBuffer => DescriptorType::STORAGE_BUFFER,
        Descriptor::SampledImage => DescriptorType::SAMPLED_IMAGE,
        Descriptor::Sampler => DescriptorType::SAMPLER,
        Descriptor::StorageImage => DescriptorType::STORAGE_IMAGE,
        Descriptor::UniformTexelBuffer => DescriptorType::UNIFORM_TEXEL_BUFFER,
        Descriptor::StorageTexelBuffer => DescriptorType::STORAGE_TEXEL_BUFFER,
        Descriptor::InputAttachment => DescriptorType::INPUT_ATTACHMENT,
    }
}

/// Whether Vulkan lets a shader read a descriptor of the type `found` as one of the type `wanted`.
fn can_serve_as(found: DescriptorType, wanted: DescriptorType) -> bool {
    match found {
        DescriptorType::MUTABLE_EXT => true,
        DescriptorType::STORAGE_BUFFER_DYNAMIC => wanted == DescriptorType::STORAGE_BUFFER,
        DescriptorType::COMBINED_IMAGE_SAMPLER => {
            matches!(wanted, DescriptorType::SAMPLED_IMAGE | DescriptorType::SAMPLER)
        }
        _ => found == wanted,
    }
}

/// Checks that `stage` can reach the argument `used`.
pub fn check_binding(layout: &Layout, used: &Binding, stage: Stages) -> Result<(), Error> {
    let Some(problem) = find_problem(layout, used, stage) else { return Ok(()) };
    let Binding { name, set, binding, .. } = used;
    Err(mismatch(format!("it uses the argument {name:?} at set {set}, binding {binding}, and {problem}")))
}

fn find_problem(layout: &Layout, used: &Binding, stage: Stages) -> Option<String> {
    let wanted = descriptor_type_of(used.descriptor);
    let Some(found) = layout.binding(used.into()) else {
        return Some(format!("the layout lacks it; add a {wanted:?} there"));
    };
    if !can_serve_as(found.descriptor_type, wanted) {
        return Some(format!("the layout has a {:?} there; make it a {wanted:?}", found.descriptor_type));
    }
    if found.descriptor_count < used.count {
        return Some(format!("the layout has {} descriptors there; make it {}", found.descriptor_count, used.count));
    }
    if !found.stages.contains(stage) {
        return Some(format!("its stageFlags in the layout lack {stage:?}; add it"));
    }
    None
}

/// Checks that `stage` can read the first `size` bytes of push constants.
pub fn check_push_constants(layout: &Layout, size: u32, stage: Stages) -> Result<(), Error> {
    let is_enough =
        |range: &vk::PushConstantRange| range.stage_flags.contains(stage) && range.offset == 0 && range.size >= size;
    if size == 0 || layout.push_constants.iter().any(is_enough) {
        return Ok(());
    }
    Err(mismatch(format!(
        "it reads {size} bytes of push constants from offset 0, and the layout lacks them; add a range for {stage:?}"
    )))
}

/// The error for a `constexpr` sampler that the layout lacks at `place`. `obstacle` says when or where none can be
/// supplied.
pub fn cannot_supply_sampler(place: Place, obstacle: &str) -> Error {
    let Place { set, binding } = place;
    mismatch(format!(
        "it has a constexpr sampler, which Airlift cannot supply {obstacle}; \
         bind the sampler that reflection describes at set {set}, binding {binding}"
    ))
}

fn mismatch(message: String) -> Error {
    Error::mismatch(ErrorKind::LayoutMismatch, message)
}
