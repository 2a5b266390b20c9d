//! The dispatch table of the process's only device, for as long as that device's binds are not tracked.
//!
//! In that usual case a hooked bind needs no lookup and no tracking: it is one load and a jump.

use crate::vulkan::dispatch::DeviceDispatch;
use parking_lot::Mutex;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

/// Null when the fast path is off. Relaxed order is enough, since the application orders a device's creation before
/// its commands, and a pipeline's before its use.
static DISPATCH: AtomicPtr<DeviceDispatch> = AtomicPtr::new(ptr::null_mut());
static DEVICE_COUNT: Mutex<usize> = Mutex::new(0);

/// Counts a device for as long as it lives.
pub(super) struct Registration {
    /// Keeps alive the table that [`DISPATCH`] may point to.
    _dispatch: Arc<DeviceDispatch>,
}

impl Registration {
    pub fn new(dispatch: Arc<DeviceDispatch>) -> Self {
        let mut count = DEVICE_COUNT.lock();
        *count += 1;
        if *count == 1 {
            DISPATCH.store(Arc::as_ptr(&dispatch).cast_mut(), Relaxed);
        } else {
            disable();
        }
        Self { _dispatch: dispatch }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut count = DEVICE_COUNT.lock();
        *count -= 1;
        disable();
    }
}

/// Turns the fast path off until a device is again created as the only one.
pub fn disable() {
    DISPATCH.store(ptr::null_mut(), Relaxed);
}

/// The table, if the fast path is on.
///
/// # Safety
/// The caller is in a command of a device that outlives the result.
#[inline]
pub unsafe fn dispatch<'a>() -> Option<&'a DeviceDispatch> {
    // SAFETY: the pointer is set only while there is one device, which must then be the caller's.
    unsafe { DISPATCH.load(Relaxed).as_ref() }
}
