//! Which shader object is bound to each graphics stage.
//!
//! A command buffer tracks this, and it is the key under which a combination's link is remembered.

use ash::vk::{self, Handle, ShaderStageFlags as Stages};

const GRAPHICS_STAGES: [Stages; 7] = [
    Stages::VERTEX,
    Stages::TESSELLATION_CONTROL,
    Stages::TESSELLATION_EVALUATION,
    Stages::GEOMETRY,
    Stages::TASK_EXT,
    Stages::MESH_EXT,
    Stages::FRAGMENT,
];

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct BoundShaders {
    /// A handle, or null, for each of [`GRAPHICS_STAGES`].
    handles: [vk::ShaderEXT; GRAPHICS_STAGES.len()],
}

impl BoundShaders {
    pub fn set(&mut self, stage: Stages, shader: vk::ShaderEXT) {
        if let Some(index) = GRAPHICS_STAGES.iter().position(|&known| known == stage) {
            self.handles[index] = shader;
        }
    }

    pub(super) fn contains(&self, shader: vk::ShaderEXT) -> bool {
        !shader.is_null() && self.handles.contains(&shader)
    }

    /// The stages whose shader here is not that in `other`, each with the shader here, which may be null.
    pub(super) fn changes_from(&self, other: &Self) -> impl Iterator<Item = (Stages, vk::ShaderEXT)> {
        let changed = (0..GRAPHICS_STAGES.len()).filter(|&index| self.handles[index] != other.handles[index]);
        changed.map(|index| (GRAPHICS_STAGES[index], self.handles[index]))
    }

    /// The stages that have a shader, in the order in which they run.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Stages, vk::ShaderEXT)> {
        GRAPHICS_STAGES.into_iter().zip(self.handles).filter(|(_, handle)| !handle.is_null())
    }
}
