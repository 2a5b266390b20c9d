//! Keeps the layer's sampler set bound without the application ever seeing it.
//!
//! Binding a set overwrites the one at its index, and disturbs those that were bound with another layout. So the
//! layer binds its set again after each of the application's binds, and replays the application's binds when the
//! pipeline that needed it is replaced.

use super::push::DescriptorWrite;
use crate::device::Device;
use crate::objects::layout::{LayoutBinding, PipelineLayout};
use crate::objects::sampler_set::ExtendedLayout;
use crate::vulkan::Valid;
use ash::vk;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// One bind point of a command buffer that is being recorded: where the layer's own commands go.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub device: &'a Device,
    pub commands: Valid<vk::CommandBuffer>,
    pub point: vk::PipelineBindPoint,
}

/// One call by which the application has bound or pushed descriptors.
pub struct DescriptorBind {
    pub layout: Arc<PipelineLayout>,
    pub first_set: u32,
    pub descriptors: Descriptors,
}

pub enum Descriptors {
    Sets { sets: SmallVec<[vk::DescriptorSet; 4]>, dynamic_offsets: SmallVec<[u32; 8]> },
    Pushed(Vec<DescriptorWrite>),
}

impl DescriptorBind {
    fn set_indices(&self) -> Range<u32> {
        let count = match &self.descriptors {
            Descriptors::Sets { sets, .. } => sets.len() as u32,
            Descriptors::Pushed(_) => 1,
        };
        self.first_set..self.first_set + count
    }

    fn first_set_bindings(&self) -> Option<&[LayoutBinding]> {
        Some(&self.layout.layout.set(self.first_set)?.bindings)
    }

    /// Pushes to one set add up, so a push takes over the descriptors of an `older` one that it does not replace.
    fn inherit_pushes(&mut self, older: Self) {
        if self.first_set_bindings() != older.first_set_bindings() {
            return;
        }
        if let Descriptors::Pushed(writes) = &mut self.descriptors
            && let Descriptors::Pushed(mut older_writes) = older.descriptors
        {
            older_writes.retain(|old| !writes.iter().any(|new| new.replaces(old)));
            writes.splice(..0, older_writes);
        }
    }

    /// Makes the application's call again.
    fn replay(&self, destination: Destination) {
        let Destination { device, commands, point } = destination;
        let layout = self.layout.handle();
        match &self.descriptors {
            Descriptors::Sets { sets, dynamic_offsets } => {
                let bind = device.dispatch.cmd_bind_descriptor_sets;
                let set_count = sets.len() as u32;
                let offset_count = dynamic_offsets.len() as u32;
                let offsets = dynamic_offsets.as_ptr();
                // SAFETY: the application made this call in this recording, so the sets are alive.
                unsafe {
                    bind(*commands, point, layout, self.first_set, set_count, sets.as_ptr(), offset_count, offsets)
                };
            }
            Descriptors::Pushed(writes) => {
                let Some(push) = device.dispatch.cmd_push_descriptor_set else { return };
                let writes: Vec<_> = writes.iter().map(DescriptorWrite::to_vulkan).collect();
                if !writes.is_empty() {
                    // SAFETY: the application pushed these descriptors in this recording, so what they name is alive.
                    unsafe { push(*commands, point, layout, self.first_set, writes.len() as u32, writes.as_ptr()) };
                }
            }
        }
    }
}

/// The descriptors of one bind point.
#[derive(Default)]
pub struct BindPointState {
    /// The application's calls that still count, oldest first.
    binds: Vec<DescriptorBind>,
    /// The layout of the bound pipeline or shaders, if they need supplied samplers.
    extended_layout: Option<Arc<ExtendedLayout>>,
    /// Whether the application's sets may differ from what it believes.
    is_disturbed: bool,
}

impl BindPointState {
    /// To be called after each of the application's binds and pushes has gone down.
    pub fn after_descriptor_bind(&mut self, destination: Destination, mut bind: DescriptorBind) {
        let new = bind.set_indices();
        let is_covered = |older: &mut DescriptorBind| {
            let old = older.set_indices();
            new.start <= old.start && old.end <= new.end
        };
        for older in self.binds.extract_if(.., is_covered) {
            bind.inherit_pushes(older);
        }
        self.binds.push(bind);
        self.bind_samplers(destination);
    }

    /// To be called after a pipeline or shaders have been bound, with the layout of the samplers that they need.
    pub fn after_program_bind(&mut self, destination: Destination, extended_layout: Option<Arc<ExtendedLayout>>) {
        if self.is_disturbed {
            for bind in &self.binds {
                bind.replay(destination);
            }
            self.is_disturbed = false;
        }
        self.extended_layout = extended_layout;
        self.bind_samplers(destination);
    }

    fn bind_samplers(&mut self, destination: Destination) {
        let Some(extended) = &self.extended_layout else { return };
        // Only sets that were bound with the extended layout's own base are sure to stay.
        self.is_disturbed |= self.binds.iter().any(|bind| !Arc::ptr_eq(&bind.layout.layout, &extended.base));
        extended.bind_samplers(destination.device, destination.commands, destination.point);
    }
}
