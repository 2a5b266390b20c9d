//! Whether a layout has, at some place, what an argument needs there.

use super::{DescriptorType, Layout, LayoutBinding};
use crate::Stage;
use std::ops::Range;

/// The bytes of push constants that every device has.
const GUARANTEED_PUSH_CONSTANTS: Range<u32> = 0..128;
/// Metal's `setBytes` takes no more, and no device has more.
const MAX_PUSH_CONSTANTS: u32 = 4096;

/// What an argument needs of a descriptor binding.
pub struct Need {
    pub descriptor: DescriptorType,
    /// The elements of the binding that it takes.
    pub elements: Range<u32>,
    pub written: bool,
    /// For a buffer: how many bytes it is known to read.
    pub size: u32,
}

/// Vulkan's name for the flag of `stage`.
fn stage_flag(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "VERTEX",
        Stage::TessellationControl => "TESSELLATION_CONTROL",
        Stage::TessellationEvaluation => "TESSELLATION_EVALUATION",
        Stage::Fragment => "FRAGMENT",
        Stage::Mesh => "MESH_EXT",
        Stage::Object => "TASK_EXT",
        Stage::Kernel | Stage::Visible | Stage::Intersection | Stage::Other => "COMPUTE",
    }
}

impl Layout {
    /// What is wrong with `found`, which the layout has at an argument's place, and what to do about it.
    pub(crate) fn descriptor_misfit(&self, found: Option<&LayoutBinding>, need: &Need, stage: Stage) -> Option<String> {
        let wanted = need.descriptor;
        let Some(found) = found else {
            return self.is_complete().then(|| format!("the layout lacks it; add a {wanted} there"));
        };
        let given = found.descriptor;
        let is_uniform_buffer = wanted == DescriptorType::StorageBuffer && given.is_uniform_block();
        if is_uniform_buffer && need.written {
            Some(format!("the function writes to it, and the layout has a read-only {given} there; make it a {wanted}"))
        } else if !is_uniform_buffer && !given.stands_in_for(wanted) {
            Some(format!("the layout has a {given} there; make it a {wanted}"))
        } else if found.elements() < need.elements.end {
            Some(format!("the layout has {} descriptors there; make it {}", found.elements(), need.elements.end))
        } else if given == DescriptorType::InlineUniformBlock && found.count < need.size {
            Some(format!("the layout has a {given} of {} bytes there; make it {}", found.count, need.size))
        } else if !found.visible {
            Some(format!("the stageFlags of the layout's {given} there lack {}; add it", stage_flag(stage)))
        } else {
            None
        }
    }

    /// What is wrong with reading `bytes` of the push constants, and what to do about it.
    pub(crate) fn push_constant_misfit(&self, bytes: &Range<u32>, stage: Stage) -> Option<String> {
        if bytes.end > MAX_PUSH_CONSTANTS {
            return Some(format!("it reads past byte {MAX_PUSH_CONSTANTS} of the push constants; move it to a buffer"));
        }
        let range = self.push_constants();
        let is_covered = match &range {
            Some(range) => range.start <= bytes.start && bytes.end <= range.end,
            None => !self.is_complete(),
        };
        if is_covered || bytes.is_empty() {
            return None;
        }
        let read = format!("it reads {} bytes of push constants from offset {}", bytes.len(), bytes.start);
        let flag = stage_flag(stage);
        Some(match range {
            Some(range) => format!(
                "{read}, and the layout's range for {flag} has {} bytes from offset {}; widen it",
                range.len(),
                range.start
            ),
            None => format!("{read}, and the layout lacks them; add a range for {flag}"),
        })
    }

    /// The bytes of push constants that an index which is not constant may reach.
    pub(crate) fn reachable_push_constants(&self) -> Range<u32> {
        let range = self.push_constants().unwrap_or(GUARANTEED_PUSH_CONSTANTS);
        range.start.min(MAX_PUSH_CONSTANTS)..range.end.min(MAX_PUSH_CONSTANTS)
    }
}
