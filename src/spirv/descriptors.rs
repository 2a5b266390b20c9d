//! What the variables of all descriptors have in common: their place, and how they are accessed.

use super::Emitter;
use super::writer::{Id, TypeId, Version};
use crate::Feature;
use crate::intrinsics::Coherence;
use crate::ir::ObjectId;
use crate::layout::{Argument, Place};
use crate::places::Placement;
use rspirv::spirv::{Capability, Decoration};

/// Where in a module the set and the binding number of one descriptor variable stand.
#[derive(Clone, Copy, Debug)]
pub struct DescriptorWords {
    pub argument: Argument,
    pub set: usize,
    pub binding: usize,
}

impl Emitter<'_> {
    /// The type of the variable of a resource whose descriptors are each an `element`. It reaches from the start of
    /// the binding to the resource's last element, and is no array if that is the first. An array that argument
    /// buffers index has no length.
    pub(super) fn descriptor_array_type(&mut self, element: TypeId, placement: &Placement) -> TypeId {
        if let Argument::Array(_) = placement.resource.argument {
            self.w.require(Capability::RuntimeDescriptorArray, Feature::RuntimeArrays);
            self.w.extension_before(Version::V1_5, "SPV_EXT_descriptor_indexing");
            return self.w.runtime_descriptor_array_type(element);
        }
        let length = placement.first_element() + placement.resource.count;
        if length > 1 { self.w.array_type(element, length) } else { element }
    }

    /// Gives `variable` its set and binding.
    pub(super) fn decorate_place(&mut self, variable: Id, placement: &Placement) {
        let Place::Descriptor { set, binding, .. } = placement.place else {
            return;
        };
        self.w.decorate_with(variable, Decoration::DescriptorSet, set);
        let set = self.w.last_literal_position();
        self.w.decorate_with(variable, Decoration::Binding, binding);
        let binding = self.w.last_literal_position();
        self.descriptor_words.push(DescriptorWords { argument: placement.resource.argument, set, binding });
    }

    /// Says how `variable`, which stands for a storage buffer or a storage image, is accessed.
    pub(super) fn decorate_access(&mut self, variable: Id, object: ObjectId) {
        // Applications bind one resource at several places, and a buffer has several views.
        self.w.decorate(variable, Decoration::Aliased);
        if !self.program.usages[object].written {
            self.w.decorate(variable, Decoration::NonWritable);
        }
        if self.decorated_coherence() >= Coherence::AtBarriers {
            self.w.decorate(variable, Decoration::Coherent);
        }
        if self.decorated_coherence() == Coherence::Volatile {
            self.w.decorate(variable, Decoration::Volatile);
        }
    }
}
