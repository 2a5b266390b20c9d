//! The products that a device's matrix units compute.

use super::{Feature, Features, Target};
use serde::{Deserialize, Serialize};

/// On a device that allows fewer, an invocation may run several threads in turn, and they would share accumulators.
const MIN_WORKGROUP_INVOCATIONS: u32 = 1024;

/// One of a device's `VkCooperativeMatrixPropertiesKHR`, with subgroup scope and sums of 32 bits that do not saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MatrixShape {
    /// The type of both inputs.
    pub input: MatrixInput,
    /// `MSize`
    pub rows: u8,
    /// `NSize`
    pub columns: u8,
    /// `KSize`
    pub depth: u8,
}

impl MatrixShape {
    /// The multiply-adds in one product.
    pub(crate) fn volume(self) -> u32 {
        u32::from(self.rows) * u32::from(self.columns) * u32::from(self.depth)
    }
}

impl Target {
    /// The shapes in which a SIMD-group can multiply matrices of `input`.
    pub(crate) fn usable_matrix_shapes(&self, input: MatrixInput) -> impl Iterator<Item = MatrixShape> {
        // No subgroup may hold two SIMD-groups.
        let is_possible = self.subgroup_size <= self.simd_width
            && self.max_workgroup_invocations >= MIN_WORKGROUP_INVOCATIONS
            && input.is_usable(self.features);
        self.matrix_shapes.iter().copied().filter(move |shape| is_possible && shape.input == input)
    }
}

/// The type of the inputs of a [`MatrixShape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MatrixInput {
    /// Summed as `float`.
    Half,
    /// Summed as `float`.
    BFloat,
    /// Signed, and summed as `int`.
    Char,
}

impl MatrixInput {
    /// Whether a device with these `features` can load and multiply such matrices.
    fn is_usable(self, features: Features) -> bool {
        use Feature::*;
        let own: &[Feature] = match self {
            Self::Half => &[Int16, Storage16, Float16],
            Self::BFloat => &[Int16, Storage16, BFloat16, BFloat16Matrix],
            Self::Char => &[Int16, Storage16, Int8, Storage8],
        };
        let common = [Int64, CooperativeMatrix, MemoryModel, MemoryModelDeviceScope];
        common.iter().chain(own).all(|&feature| features.contains(feature))
    }
}
