//! Finds the products that a device's matrix units compute, and that the translator can use.

use super::physical::PhysicalDevice;
use airlift::{Feature, Features, MatrixInput, MatrixShape};
use ash::vk::{self, ComponentTypeKHR as Component};

/// `VK_COMPONENT_TYPE_BFLOAT16_KHR`, which ash does not have yet.
const BFLOAT16: Component = Component::from_raw(1_000_141_000);

/// Those of kernels, on a device whose `enabled` features are these.
pub fn shapes(physical: &PhysicalDevice, enabled: Features) -> Vec<MatrixShape> {
    if !enabled.contains(Feature::CooperativeMatrix) {
        return Vec::new();
    }
    physical.cooperative_matrices().iter().filter_map(shape).collect()
}

fn shape(offer: &vk::CooperativeMatrixPropertiesKHR) -> Option<MatrixShape> {
    let input = match (offer.a_type, offer.c_type) {
        (Component::FLOAT16, Component::FLOAT32) => MatrixInput::Half,
        (BFLOAT16, Component::FLOAT32) => MatrixInput::BFloat,
        (Component::SINT8, Component::SINT32) => MatrixInput::Char,
        _ => return None,
    };
    let is_plain = offer.b_type == offer.a_type
        && offer.result_type == offer.c_type
        && offer.saturating_accumulation == vk::FALSE
        && offer.scope == vk::ScopeKHR::SUBGROUP;
    if !is_plain {
        return None;
    }
    Some(MatrixShape {
        input,
        rows: offer.m_size.try_into().ok()?,
        columns: offer.n_size.try_into().ok()?,
        depth: offer.k_size.try_into().ok()?,
    })
}
