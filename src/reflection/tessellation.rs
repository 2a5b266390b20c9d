//! What reflection says of a post-tessellation function.

use super::{Binding, PushedArgument};
use serde::Serialize;

/// How a function's patches are tessellated, by its declaration and its constants.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tessellation {
    /// The shape of a patch.
    pub patch_type: PatchType,
    /// The number of control points in a patch. It is 0 if nothing gives one and the function reads none.
    pub control_points: u32,
    /// `tessellationPartitionMode`
    pub partition_mode: PartitionMode,
    /// `tessellationOutputWindingOrder`
    pub winding: Winding,
    /// The descriptors that the supplied control stage uses. The supplied vertex stage uses none.
    pub control_bindings: Vec<Binding>,
    /// What the supplied control stage reads from push constants.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub control_push_constants: Vec<PushedArgument>,
}

/// `MTLPatchType`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum PatchType {
    Triangle,
    Quad,
}

/// `MTLTessellationPartitionMode`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum PartitionMode {
    Pow2,
    Integer,
    FractionalOdd,
    FractionalEven,
}

/// `MTLWinding`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Winding {
    Clockwise,
    CounterClockwise,
}
