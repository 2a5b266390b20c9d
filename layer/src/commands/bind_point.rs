//! Keeps the layer's sampler set bound without the application ever seeing it.
//!
//! Binding a set overwrites the one at its index, and disturbs those that were bound with another layout. So the
//! layer binds its set again after each of the application's binds, and repeats the application's binds when the
//! pipeline that needed it is replaced.

use super::push::Write;
use crate::device::Device;
use crate::layout::PipelineLayout;
use crate::samplers::Supply;
use ash::vk;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub device: &'a Device,
    pub commands: vk::CommandBuffer,
    pub point: vk::PipelineBindPoint,
}

/// One of the application's calls.
pub struct Bind {
    pub layout: Arc<PipelineLayout>,
    pub first: u32,
    pub content: Content,
}

pub enum Content {
    Sets { sets: SmallVec<[vk::DescriptorSet; 4]>, offsets: SmallVec<[u32; 8]> },
    Pushed(Vec<Write>),
}

impl Bind {
    fn range(&self) -> Range<u32> {
        match &self.content {
            Content::Sets { sets, .. } => self.first..self.first + sets.len() as u32,
            Content::Pushed(_) => self.first..self.first + 1,
        }
    }

    /// Pushes to one set add up, so a push takes over the descriptors that it does not replace.
    fn inherit(&mut self, older: Bind) {
        let [new, old] = [&*self, &older].map(|bind| bind.layout.layout.set(bind.first).map(|set| &set.slots));
        if new != old {
            return;
        }
        if let (Content::Pushed(writes), Content::Pushed(mut kept)) = (&mut self.content, older.content) {
            kept.retain(|old| !writes.iter().any(|new| new.replaces(old)));
            writes.splice(..0, kept);
        }
    }

    unsafe fn repeat(&self, Place { device, commands, point }: Place) {
        let layout = self.layout.object.handle();
        // SAFETY: the application made this call in this recording, so all that it names is alive.
        unsafe {
            match &self.content {
                Content::Sets { sets, offsets } => {
                    let (count, dynamic) = (sets.len() as u32, offsets.len() as u32);
                    (device.driver.bind_sets)(
                        commands,
                        point,
                        layout,
                        self.first,
                        count,
                        sets.as_ptr(),
                        dynamic,
                        offsets.as_ptr(),
                    );
                }
                Content::Pushed(writes) => {
                    let writes: Vec<_> = writes.iter().map(Write::to_vulkan).collect();
                    if let Some(push) = device.driver.push_set.filter(|_| !writes.is_empty()) {
                        push(commands, point, layout, self.first, writes.len() as u32, writes.as_ptr());
                    }
                }
            }
        }
    }
}

#[derive(Default)]
pub struct BindPoint {
    /// The application's calls that still count, oldest first.
    binds: Vec<Bind>,
    /// What the current pipeline needs.
    supply: Option<Arc<Supply>>,
    /// Whether the application's sets may differ from what it believes.
    disturbed: bool,
}

impl BindPoint {
    /// To be called after each of the application's binds has gone down.
    ///
    /// # Safety
    /// The command buffer is being recorded.
    pub unsafe fn follow(&mut self, place: Place, mut bind: Bind) {
        let range = bind.range();
        let is_covered = |old: &mut Bind| range.start <= old.range().start && old.range().end <= range.end;
        self.binds.extract_if(.., is_covered).for_each(|old| bind.inherit(old));
        self.binds.push(bind);
        // SAFETY: the caller's promise.
        unsafe { self.bind_supply(place) };
    }

    /// To be called after a pipeline or shaders are bound, with what they need.
    ///
    /// # Safety
    /// The command buffer is being recorded.
    pub unsafe fn switch(&mut self, place: Place, supply: Option<Arc<Supply>>) {
        // SAFETY: the caller's promise.
        unsafe {
            if std::mem::take(&mut self.disturbed) {
                self.binds.iter().for_each(|bind| bind.repeat(place));
            }
            self.supply = supply;
            self.bind_supply(place);
        }
    }

    unsafe fn bind_supply(&mut self, place: Place) {
        if let Some(supply) = &self.supply {
            self.disturbed |= self.binds.iter().any(|bind| !Arc::ptr_eq(&bind.layout.layout, &supply.base));
            // SAFETY: the callers' promise.
            unsafe { supply.bind(place.device, place.commands, place.point) };
        }
    }
}
