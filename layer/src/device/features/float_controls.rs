//! Which float modes the translator may set. The device's properties go in, and a yes or no for a width comes out.
//!
//! A device may tie the modes of several widths together. The translator sets a mode for every width that offers it, so
//! a width offers a mode only if all that are tied to it do.

use ash::vk::{self, ShaderFloatControlsIndependence as Independence};

type Controls<'a> = vk::PhysicalDeviceFloatControlsProperties<'a>;

#[derive(Clone, Copy)]
pub enum Width {
    Half,
    Float,
    Double,
}

/// Something for each [`Width`].
type ByWidth<T> = [T; 3];

pub fn rounds_to_even(controls: &Controls, width: Width) -> bool {
    let supported = [
        controls.shader_rounding_mode_rte_float16,
        controls.shader_rounding_mode_rte_float32,
        controls.shader_rounding_mode_rte_float64,
    ];
    is_offered(supported, controls.rounding_mode_independence, width)
}

/// It is never set for `float`.
pub fn preserves_denormals(controls: &Controls, width: Width) -> bool {
    let supported = [controls.shader_denorm_preserve_float16, vk::FALSE, controls.shader_denorm_preserve_float64];
    is_offered(supported, controls.denorm_behavior_independence, width)
}

/// It is set for `float` alone.
pub fn flushes_float_denormals(controls: &Controls) -> bool {
    let supported = [vk::FALSE, controls.shader_denorm_flush_to_zero_float32, vk::FALSE];
    is_offered(supported, controls.denorm_behavior_independence, Width::Float)
}

fn is_offered(supported: ByWidth<vk::Bool32>, independence: Independence, width: Width) -> bool {
    let tied: &[Width] = match (independence, width) {
        (Independence::ALL, _) | (Independence::TYPE_32_ONLY, Width::Float) => &[width],
        (Independence::TYPE_32_ONLY, _) => &[Width::Half, Width::Double],
        _ => &[Width::Half, Width::Float, Width::Double],
    };
    tied.iter().all(|&width| supported[width as usize] != vk::FALSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offered(supported: ByWidth<vk::Bool32>, independence: Independence) -> ByWidth<bool> {
        [Width::Half, Width::Float, Width::Double].map(|width| is_offered(supported, independence, width))
    }

    #[test]
    fn tied_widths_offer_a_mode_together_or_not_at_all() {
        assert_eq!(offered([1, 1, 0], Independence::ALL), [true, true, false]);
        assert_eq!(offered([1, 1, 0], Independence::TYPE_32_ONLY), [false, true, false]);
        assert_eq!(offered([1, 0, 1], Independence::TYPE_32_ONLY), [true, false, true]);
        assert_eq!(offered([1, 0, 1], Independence::NONE), [false; 3]);
        assert_eq!(offered([1, 1, 1], Independence::NONE), [true; 3]);
    }
}
