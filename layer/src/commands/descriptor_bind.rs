//! One call by which the application has bound or pushed descriptors, kept so that it can be made again.
//!
//! It holds plain handles, since Vulkan keeps what a command names alive until the recording ends. So keeping a call
//! takes no lookup, and only the rare replay pays for one.

use super::push::DescriptorWrite;
use crate::context::Context;
use crate::objects::sampler_set::ExtendedLayout;
use crate::vulkan::Valid;
use ash::vk;
use bumpalo::Bump;
use smallvec::SmallVec;
use std::ops::Range;

/// One bind point of a command buffer that is being recorded: where the layer's own commands go.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub context: &'a Context,
    pub commands: Valid<vk::CommandBuffer>,
    pub point: vk::PipelineBindPoint,
}

pub struct DescriptorBind {
    pub layout: vk::PipelineLayout,
    pub first_set: u32,
    pub descriptors: Descriptors,
}

pub enum Descriptors {
    Sets { sets: SmallVec<[vk::DescriptorSet; 4]>, dynamic_offsets: SmallVec<[u32; 4]> },
    Pushed(Vec<DescriptorWrite>),
}

impl DescriptorBind {
    #[inline]
    pub fn set_indices(&self) -> Range<u32> {
        let count = match &self.descriptors {
            Descriptors::Sets { sets, .. } => sets.len() as u32,
            Descriptors::Pushed(_) => 1,
        };
        self.first_set..self.first_set + count
    }

    /// Whether Vulkan promises that these sets stay bound when the sampler set of `extended` is bound after them.
    pub fn survives(&self, context: &Context, extended: &ExtendedLayout) -> bool {
        let Some(own) = context.layouts.pipeline_layout(self.layout) else { return false };
        own.layout.is_compatible(&extended.base, self.set_indices().end)
    }

    /// Pushes to one set add up, so a push takes over the descriptors of an `older` one that it does not replace.
    pub fn inherit_pushes(&mut self, context: &Context, older: Self) {
        if let Descriptors::Pushed(writes) = &mut self.descriptors
            && let Descriptors::Pushed(mut older_writes) = older.descriptors
            && have_equal_set(context, self.layout, older.layout, self.first_set)
        {
            older_writes.retain(|old| !writes.iter().any(|new| new.replaces(old)));
            writes.splice(..0, older_writes);
        }
    }

    /// Makes the application's call again.
    pub fn replay(&self, destination: Destination) {
        let Destination { context, commands, point } = destination;
        // A layout that was only chained to the call has no handle.
        if context.layouts.pipeline_layout(self.layout).is_none() {
            return;
        }
        let Self { layout, first_set, .. } = *self;
        let dispatch = &context.device.dispatch;
        let set_count = self.set_indices().len() as u32;
        match &self.descriptors {
            Descriptors::Sets { sets, dynamic_offsets } => {
                let bind = dispatch.cmd_bind_descriptor_sets;
                let offset_count = dynamic_offsets.len() as u32;
                let offsets = dynamic_offsets.as_ptr();
                // SAFETY: the application made this call in this recording, so the sets are alive.
                unsafe { bind(*commands, point, layout, first_set, set_count, sets.as_ptr(), offset_count, offsets) };
            }
            Descriptors::Pushed(writes) => {
                let Some(push) = dispatch.cmd_push_descriptor_set else { return };
                let arena = Bump::new();
                let writes: Vec<_> = writes.iter().map(|write| write.to_vulkan(&arena)).collect();
                if !writes.is_empty() {
                    // SAFETY: the application pushed these descriptors in this recording, so what they name is alive.
                    unsafe { push(*commands, point, layout, first_set, writes.len() as u32, writes.as_ptr()) };
                }
            }
        }
    }
}

/// Whether two layouts have the same bindings in the set `index`.
fn have_equal_set(context: &Context, one: vk::PipelineLayout, other: vk::PipelineLayout, index: u32) -> bool {
    if one == other {
        return true;
    }
    let Some(one) = context.layouts.pipeline_layout(one) else { return false };
    let Some(other) = context.layouts.pipeline_layout(other) else { return false };
    one.layout.set(index).map(|set| &set.bindings) == other.layout.set(index).map(|set| &set.bindings)
}
