//! Keeps the layer's sampler set bound without the application ever seeing it.
//!
//! Binding a set overwrites the one at its index, and disturbs those that were bound with another layout. So the
//! layer binds its set again after a bind of the application's that may have disturbed it. When the program that
//! needed the set is replaced, the application's binds are replayed, unless all of them are sure to have survived.

use super::descriptor_bind::{DescriptorBind, Destination};
use crate::objects::sampler_set::ExtendedLayout;
use std::sync::Arc;

/// What the sampler set may have done to sets that were bound before tracking started. The worst comes last.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    #[default]
    None,
    /// Vulkan no longer promises that they are bound, though nothing has taken their place.
    Disturbed,
    /// It has taken the place of one, so a shader could read samplers as buffers.
    Overwritten,
}

/// The descriptors of one bind point.
#[derive(Default)]
pub struct BindPointState {
    /// The application's calls that no later one has replaced, oldest first.
    binds: Vec<DescriptorBind>,
    /// The layout of the bound pipeline or shaders, if they need supplied samplers.
    extended_layout: Option<Arc<ExtendedLayout>>,
    /// Whether descriptor buffers or heaps are in use. Binding any set would invalidate them, so the sampler set waits
    /// until the application binds one, as it must before it can run a function that has a texture.
    has_left_sets: bool,
    /// It matters only in a recording that began before tracking did.
    pub damage: Damage,
}

impl BindPointState {
    /// To be called after each of the application's binds and pushes has gone down.
    #[inline]
    pub fn after_descriptor_bind(&mut self, destination: Destination, mut bind: DescriptorBind) {
        let disturbs_samplers = self.extended_layout.is_some() && !self.leaves_samplers_bound(destination, &bind);
        let new = bind.set_indices();
        let is_covered = |older: &mut DescriptorBind| {
            let old = older.set_indices();
            new.start <= old.start && old.end <= new.end
        };
        for older in self.binds.extract_if(.., is_covered) {
            bind.inherit_pushes(destination.context, older);
        }
        self.binds.push(bind);
        self.has_left_sets = false;
        if disturbs_samplers {
            self.bind_samplers(destination);
        }
    }

    /// To be called after a pipeline or shaders have been bound, with the layout of the samplers that they need.
    #[inline]
    pub fn after_program_bind(&mut self, destination: Destination, extended_layout: Option<Arc<ExtendedLayout>>) {
        if let Some(previous) = self.extended_layout.take()
            && !self.has_left_sets
            && extended_layout.as_ref().is_none_or(|next| !Arc::ptr_eq(next, &previous))
        {
            self.restore(destination, &previous);
        }
        self.extended_layout = extended_layout;
        self.bind_samplers(destination);
    }

    /// To be called after a command of descriptor buffers or heaps, which has invalidated every set.
    pub fn leave_sets(&mut self) {
        self.binds.clear();
        self.has_left_sets = true;
    }

    /// Whether the layer has a set of its own to keep bound, and so may make binds with the next program.
    #[inline]
    pub fn needs_samplers(&self) -> bool {
        self.extended_layout.is_some() && !self.has_left_sets
    }

    /// Whether `bind` only exchanges sets under the program's own layout, as most do between two draws.
    fn leaves_samplers_bound(&self, destination: Destination, bind: &DescriptorBind) -> bool {
        let Some(extended) = &self.extended_layout else { return false };
        self.binds.iter().all(|older| older.layout == bind.layout)
            && self.binds.iter().any(|older| older.set_indices() == bind.set_indices())
            && bind.survives(destination.context, extended)
    }

    #[inline]
    fn bind_samplers(&self, destination: Destination) {
        if let Some(extended) = &self.extended_layout
            && !self.has_left_sets
        {
            extended.bind_samplers(&destination.context.device, destination.commands, destination.point);
        }
    }

    /// Undoes what binding the sampler set of `extended` has done to the application's sets.
    fn restore(&mut self, destination: Destination, extended: &ExtendedLayout) {
        let context = destination.context;
        if !self.binds.iter().all(|bind| bind.survives(context, extended)) {
            for bind in &self.binds {
                bind.replay(destination);
            }
        }

        let index = extended.sampler_set_index();
        let was_seen = self.binds.iter().any(|bind| bind.set_indices().contains(&index));
        let may_be_lost = !was_seen && index < context.device.tracking.unseen_set_count();
        self.damage = self.damage.max(if may_be_lost { Damage::Overwritten } else { Damage::Disturbed });
    }
}
