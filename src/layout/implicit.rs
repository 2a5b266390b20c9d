//! The buffers that Metal binds outside a function's argument table.

use crate::contract::{FIRST_IMPLICIT_BUFFER_BINDING, GEOMETRY_TABLE_BINDING};

/// A buffer that Metal's fixed-function stages read, and that translated code reads in their stead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ImplicitBuffer {
    /// That of `setTessellationFactorBuffer:`.
    TessellationFactors,
    /// The `float` of `setTessellationFactorScale:`, and then the factors' `instanceStride` as a `uint`.
    FactorState,
    /// The `patchIndexBuffer` of a draw.
    PatchIndices,
    /// The `controlPointIndexBuffer` of a draw.
    ControlPointIndices,
    /// The attributes of control points or of a kernel's threads that no constant describes, as an array of structs.
    StageIn,
    /// The same for the attributes of whole patches.
    PatchData,
    /// The origin and then the size of `setStageInRegion:`, as six `uint`s.
    StageInRegion,
    /// The per-primitive data and the function table offsets of each geometry that rays may hit.
    GeometryTable,
}

impl ImplicitBuffer {
    /// Every one, in the order of their default bindings.
    pub const ALL: &[ImplicitBuffer] = &[
        Self::TessellationFactors,
        Self::FactorState,
        Self::PatchIndices,
        Self::ControlPointIndices,
        Self::StageIn,
        Self::PatchData,
        Self::StageInRegion,
        Self::GeometryTable,
    ];

    /// The name that JSON and the command use.
    pub fn name(self) -> &'static str {
        match self {
            Self::TessellationFactors => "tessellation_factors",
            Self::FactorState => "factor_state",
            Self::PatchIndices => "patch_indices",
            Self::ControlPointIndices => "control_point_indices",
            Self::StageIn => "stage_in",
            Self::PatchData => "patch_data",
            Self::StageInRegion => "stage_in_region",
            Self::GeometryTable => "geometry_table",
        }
    }

    /// Its binding under the contract.
    pub fn default_binding(self) -> u32 {
        match self {
            Self::GeometryTable => GEOMETRY_TABLE_BINDING,
            _ => FIRST_IMPLICIT_BUFFER_BINDING + self as u32,
        }
    }

    /// How messages name it.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::TessellationFactors => "the buffer of tessellation factors",
            Self::FactorState => "the buffer of the factors' scale and instance stride",
            Self::PatchIndices => "the patch index buffer",
            Self::ControlPointIndices => "the control point index buffer",
            Self::StageIn => "the buffer of the [[stage_in]] attributes that constants 0x10800 and up do not describe",
            Self::PatchData => "the buffer of the per-patch attributes that constants 0x10800 and up do not describe",
            Self::StageInRegion => "the buffer of the stage-in region",
            Self::GeometryTable => "the geometry table",
        }
    }
}
