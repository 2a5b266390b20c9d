//! The operations of a ray query, as SPIR-V has them.
//!
//! SPIR-V leaves most of them undefined at the wrong moment: before `Initialize`, after the last candidate, or for
//! another type of hit. Whoever builds one has to rule that out.

use super::{Memory, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RayAction {
    /// `(flags, mask, origin x y z, least distance, direction x y z, greatest distance)`. For a structure at a device
    /// address, the low and the high word of that follow.
    Initialize(Memory),
    /// Searches on, and gives whether it has stopped at a candidate.
    Proceed,
    /// Commits the candidate triangle.
    Confirm,
    /// `(distance)`: commits a hit within the candidate box.
    Generate,
    /// One component of a property.
    Get(Hit, HitProperty, u8),
}

impl RayAction {
    /// Whether it changes the query.
    pub fn has_effect(self) -> bool {
        !matches!(self, Self::Get(..))
    }
}

/// One of the two hits that a query holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hit {
    Candidate,
    Committed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HitProperty {
    /// Of a candidate: 0 for a triangle, 1 for a box. Of the committed hit: 0 for none, 1 for a triangle, 2 for a box.
    Kind,
    Distance,
    InstanceIndex,
    InstanceCustomIndex,
    /// The instance's `instanceShaderBindingTableRecordOffset`.
    InstanceRecordOffset,
    GeometryIndex,
    PrimitiveIndex,
    Barycentrics,
    IsFrontFace,
    /// Of a candidate box only.
    IsOpaqueBox,
    ObjectOrigin,
    ObjectDirection,
    /// Four columns of three, one after another.
    ObjectToWorld,
    WorldToObject,
}

impl HitProperty {
    /// The type of each component.
    pub fn ty(self) -> Type {
        use HitProperty::*;
        match self {
            Kind | InstanceIndex | InstanceCustomIndex | InstanceRecordOffset | GeometryIndex | PrimitiveIndex => {
                Type::I32
            }
            Distance | Barycentrics | ObjectOrigin | ObjectDirection | ObjectToWorld | WorldToObject => Type::F32,
            IsFrontFace | IsOpaqueBox => Type::Bool,
        }
    }

    pub fn components(self) -> u8 {
        match self {
            Self::Barycentrics => 2,
            Self::ObjectOrigin | Self::ObjectDirection => 3,
            Self::ObjectToWorld | Self::WorldToObject => 12,
            _ => 1,
        }
    }
}

/// The bits of a ray's flags. Of the four about opacity one at most may be set, and `SKIP_TRIANGLES` excludes the other
/// three about geometry.
pub mod ray_flags {
    pub const OPAQUE: u32 = 1;
    pub const NO_OPAQUE: u32 = 1 << 1;
    pub const TERMINATE_ON_FIRST_HIT: u32 = 1 << 2;
    pub const CULL_BACK_FACES: u32 = 1 << 4;
    pub const CULL_FRONT_FACES: u32 = 1 << 5;
    pub const CULL_OPAQUE: u32 = 1 << 6;
    pub const CULL_NO_OPAQUE: u32 = 1 << 7;
    pub const SKIP_TRIANGLES: u32 = 1 << 8;
    pub const SKIP_BOXES: u32 = 1 << 9;
}
