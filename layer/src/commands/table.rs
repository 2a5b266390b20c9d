//! Finds the recording of a command buffer, from its beginning to its end.
//!
//! This is on the path of every tracked bind. A thread records one command buffer for a long run of commands, so it
//! remembers the last one's slot, and finds that again with no lock and no write to shared memory.

use super::recording::{Recorder, Recording};
use crate::context::Context;
use crate::device::Device;
use crate::vulkan::{HandleMap, Valid};
use ash::prelude::VkResult;
use ash::vk;
use std::cell::{Cell, UnsafeCell};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    static LAST_SLOT: Cell<Option<Arc<Slot>>> = const { Cell::new(None) };
}

struct Slot {
    device: vk::Device,
    commands: vk::CommandBuffer,
    /// False once the slot has left the table. A thread may still remember it.
    is_open: AtomicBool,
    recording: UnsafeCell<Recording>,
}

// SAFETY: the recording is touched only in commands on its command buffer or in the destruction of its device, and the
// application synchronizes those.
unsafe impl Sync for Slot {}

/// A slot in the table. Dropping it empties the slot, so that no thread keeps objects alive past their device.
struct OpenSlot(Arc<Slot>);

impl Drop for OpenSlot {
    fn drop(&mut self) {
        self.0.is_open.store(false, Relaxed);
        // SAFETY: the recording has ended, or its device is being destroyed, so no bind is under way.
        drop(mem::take(unsafe { &mut *self.0.recording.get() }));
    }
}

/// A device's recordings.
#[derive(Default)]
pub struct Recordings {
    slots: HandleMap<vk::CommandBuffer, OpenSlot>,
}

impl Recordings {
    /// To be called for `vkBeginCommandBuffer`.
    pub fn begin(&self, device: &Device, commands: vk::CommandBuffer) {
        device.tracking.note_recording_begun();
        if device.tracking.is_on() {
            // The last recording may have been reset before its end.
            self.slots.remove(commands);
            self.open(device, commands, Recording::default());
        }
    }

    /// To be called for `vkEndCommandBuffer`. It fails if the commands are not safe to run.
    pub fn end(&self, device: &Device, commands: vk::CommandBuffer) -> VkResult<()> {
        device.tracking.note_recording_ended();
        if device.tracking.is_on()
            && let Some(slot) = self.slots.remove(commands)
        {
            // SAFETY: this is a command on the slot's command buffer.
            return unsafe { &*slot.0.recording.get() }.report_missed_binds(device);
        }
        Ok(())
    }

    /// Runs `track` with the recorder of a command buffer, within a command on it.
    #[inline]
    pub fn with_recorder(
        &self,
        context: &Context,
        commands: Valid<vk::CommandBuffer>,
        track: impl FnOnce(&mut Recorder),
    ) {
        let device = &context.device;
        let is_wanted =
            |slot: &Slot| slot.commands == *commands && slot.device == device.handle() && slot.is_open.load(Relaxed);
        // A thread that is exiting has no storage of its own any more.
        let slot = match LAST_SLOT.try_with(Cell::take) {
            Ok(Some(slot)) if is_wanted(&slot) => slot,
            _ => self.find(device, *commands),
        };
        // SAFETY: this is a command on the slot's command buffer.
        let recording = unsafe { &mut *slot.recording.get() };
        track(&mut Recorder::new(context, commands, recording));
        let _ = LAST_SLOT.try_with(|last| last.set(Some(slot)));
    }

    #[cold]
    fn find(&self, device: &Device, commands: vk::CommandBuffer) -> Arc<Slot> {
        match self.slots.get(commands) {
            Some(slot) => slot.0.clone(),
            None => self.open(device, commands, Recording::joined_late()),
        }
    }

    fn open(&self, device: &Device, commands: vk::CommandBuffer, recording: Recording) -> Arc<Slot> {
        let slot = Slot { device: device.handle(), commands, is_open: true.into(), recording: recording.into() };
        let slot = Arc::new(slot);
        self.slots.insert(commands, OpenSlot(slot.clone()));
        slot
    }
}
