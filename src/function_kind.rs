//! The kinds of Metal function.

use serde::Serialize;
use std::fmt;

/// The kind of a Metal function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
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

    /// Whether the stage runs in threadgroups.
    pub fn has_threadgroups(self) -> bool {
        matches!(self, Stage::Kernel | Stage::Mesh | Stage::Object)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
