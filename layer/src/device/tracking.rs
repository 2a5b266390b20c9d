//! Whether a device's binds are tracked, and what was missed before they were.
//!
//! Tracking costs time at every bind, so it starts only with the first function that needs it: one with supplied
//! samplers, or a graphics shader object. A command buffer that is being recorded at that moment may hold sets that the
//! layer has not seen and cannot bind again. Sampler sets must then keep clear of the indices that those can have.

use super::fast_path;
use once_cell::sync::OnceCell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

#[derive(Default)]
pub struct Tracking {
    is_on: AtomicBool,
    /// Kept only until tracking starts. A recording that is abandoned stays counted, which errs on the safe side.
    open_recordings: AtomicUsize,
    /// The number of sets in the longest pipeline layout so far.
    max_set_count: AtomicU32,
    unseen_set_count: OnceCell<u32>,
}

impl Tracking {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(SeqCst)
    }

    /// Turns tracking on for good.
    pub fn start(&self) {
        self.unseen_set_count.get_or_init(|| {
            fast_path::disable();
            // A recording that begins meanwhile is either counted here, or sees the flag.
            self.is_on.store(true, SeqCst);
            if self.open_recordings.load(SeqCst) > 0 { self.max_set_count.load(SeqCst) } else { 0 }
        });
    }

    /// The sets below this index may have been bound unseen, in recordings that began before [`Self::start`].
    pub fn unseen_set_count(&self) -> u32 {
        self.unseen_set_count.get().copied().unwrap_or(0)
    }

    pub fn note_pipeline_layout(&self, set_count: u32) {
        self.max_set_count.fetch_max(set_count, SeqCst);
    }

    /// To be called before [`Self::is_on`] is asked whether the new recording is tracked.
    pub fn note_recording_begun(&self) {
        if !self.is_on() {
            self.open_recordings.fetch_add(1, SeqCst);
        }
    }

    pub fn note_recording_ended(&self) {
        if !self.is_on() {
            self.open_recordings.fetch_sub(1, SeqCst);
        }
    }
}
