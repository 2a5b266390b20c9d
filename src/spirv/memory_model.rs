//! How accesses become visible to other invocations, in each of SPIR-V's two memory models.
//!
//! GLSL's model loads on every device, and decorates the variables of coherent memory. Cooperative matrices demand
//! Vulkan's, in which each access says whether it is shared, and each barrier that it publishes such accesses.

use super::Emitter;
use super::writer::{ImageOperandList, MemoryOperands, Version};
use crate::Feature;
use crate::intrinsics::Coherence;
use crate::ir::{BufferMemory, Memory, ObjectKind, Op, VectorType};
use crate::program::Program;
use rspirv::spirv::{Capability, ImageOperands, MemoryAccess, MemorySemantics, Scope};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write,
}

pub fn needs_vulkan_model(program: &Program) -> bool {
    let body = &program.body;
    !program.options.target.matrix_shapes.is_empty() && body.any_op(&body.code, &|op| matches!(op, Op::Tile(_)))
}

impl Emitter<'_> {
    pub(super) fn require_memory_model(&mut self) {
        if self.has_vulkan_model {
            self.w.require(Capability::VulkanMemoryModel, Feature::MemoryModel);
            self.w.require(Capability::VulkanMemoryModelDeviceScope, Feature::MemoryModelDeviceScope);
            self.w.extension_before(Version::V1_5, "SPV_KHR_vulkan_memory_model");
        }
    }

    /// The coherence that decorations have to state.
    pub(super) fn decorated_coherence(&self) -> Coherence {
        if self.has_vulkan_model { Coherence::None } else { self.program.coherence }
    }

    /// What an access to an `element` of `memory` says of itself.
    pub(super) fn memory_operands(&mut self, memory: Memory, element: VectorType, way: Direction) -> MemoryOperands {
        let mut operands = MemoryOperands::default();
        if memory.is_by_address() {
            operands.alignment = Some(element.alignment());
        }
        if !self.has_vulkan_model {
            let is_coherent = memory == Memory::DeviceAddress && self.program.coherence != Coherence::None;
            operands.flags.set(MemoryAccess::VOLATILE, is_coherent);
            return operands;
        }

        let coherence = match memory.object().map(|object| &self.body[object].kind) {
            Some(kind) if kind.is_threadgroup() => Coherence::AtBarriers,
            Some(ObjectKind::Buffer { memory: BufferMemory::Storage, .. }) => self.program.coherence,
            None if memory == Memory::DeviceAddress => self.program.coherence,
            _ => Coherence::None,
        };
        operands.flags.set(MemoryAccess::NON_PRIVATE_POINTER, coherence >= Coherence::AtBarriers);
        if coherence == Coherence::Volatile {
            operands.flags |= match way {
                Direction::Read => MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE,
                Direction::Write => MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_AVAILABLE,
            };
            operands.scope = Some(self.w.scope(Scope::Device));
        }
        operands
    }

    /// Adds what an access to a storage image says of itself.
    pub(super) fn add_texel_coherence(&mut self, operands: &mut ImageOperandList, way: Direction) {
        if !self.has_vulkan_model || self.program.coherence == Coherence::None {
            return;
        }
        let flag = match way {
            Direction::Read => ImageOperands::MAKE_TEXEL_VISIBLE,
            Direction::Write => ImageOperands::MAKE_TEXEL_AVAILABLE,
        };
        operands.add(flag, &[self.w.scope(Scope::Device)]);
        operands.add(ImageOperands::NON_PRIVATE_TEXEL, &[]);
    }

    /// What makes a barrier order the memory that it names.
    pub(super) fn barrier_ordering(&self) -> MemorySemantics {
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE;
        semantics.set(MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE, self.has_vulkan_model);
        semantics
    }
}
