//! Between Vulkan's shader stages and the translator's.

use airlift::{Function, Stage};
use ash::vk::ShaderStageFlags as Stages;

const PAIRS: [(Stages, Stage); 7] = [
    (Stages::COMPUTE, Stage::Kernel),
    (Stages::VERTEX, Stage::Vertex),
    (Stages::TESSELLATION_CONTROL, Stage::TessellationControl),
    (Stages::TESSELLATION_EVALUATION, Stage::TessellationEvaluation),
    (Stages::FRAGMENT, Stage::Fragment),
    (Stages::MESH_EXT, Stage::Mesh),
    (Stages::TASK_EXT, Stage::Object),
];

/// `None` unless `vulkan` is one stage, and one that Metal code can be.
pub fn from_vulkan(vulkan: Stages) -> Option<Stage> {
    let &(_, ours) = PAIRS.iter().find(|(candidate, _)| *candidate == vulkan)?;
    Some(ours)
}

/// Empty for a kind of function that Vulkan has no stage for.
pub fn to_vulkan(ours: Stage) -> Stages {
    match PAIRS.iter().find(|(_, candidate)| *candidate == ours) {
        Some(&(vulkan, _)) => vulkan,
        None => Stages::empty(),
    }
}

/// The stage that `function` runs as. One that cannot be read has its listed stage, and is refused when it is used.
pub fn of(function: Function) -> Stages {
    to_vulkan(function.pipeline_stage().unwrap_or(function.stage()))
}
