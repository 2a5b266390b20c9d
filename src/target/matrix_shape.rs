//! The products that a device's matrix units compute.

use super::{Feature, Features};
use serde::{Deserialize, Serialize};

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
    pub(crate) fn is_usable(self, features: Features) -> bool {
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
