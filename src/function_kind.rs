//! The kinds of Metal function.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The kind of a Metal function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Stage {
    Vertex,
    Fragment,
    Kernel,
    Mesh,
    Object,
    Visible,
    Intersection,
    /// Unqualified, external or of a kind that is newer than this reader.
    Other,
    /// The stage that is supplied ahead of a post-tessellation function. No function of a library is of this kind.
    TessellationControl,
    /// What a post-tessellation function runs as. Its library lists it as a vertex function.
    TessellationEvaluation,
}

impl Stage {
    /// The descriptor set that holds the stage's arguments.
    pub fn descriptor_set(self) -> u32 {
        match self {
            Stage::Fragment => 1,
            Stage::Object => 2,
            _ => 0,
        }
    }

    /// Whether the stage's result is one vertex.
    pub(crate) fn returns_vertex(self) -> bool {
        matches!(self, Stage::Vertex | Stage::TessellationEvaluation)
    }

    /// Whether functions of this kind are linked to a stage, and are none themselves.
    pub fn is_linkable(self) -> bool {
        matches!(self, Stage::Visible | Stage::Intersection)
    }

    /// Whether the stage runs in threadgroups.
    pub fn has_threadgroups(self) -> bool {
        matches!(self, Stage::Kernel | Stage::Mesh | Stage::Object)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stage::TessellationControl => f.pad("tessellation control"),
            Stage::TessellationEvaluation => f.pad("tessellation evaluation"),
            _ => f.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}
