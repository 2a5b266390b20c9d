//! The driver of the process's only device, for as long as that has seen no AIR. A bind then needs no lookup.

use crate::driver::Driver;
use parking_lot::Mutex;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

/// Relaxed is enough: the application orders a device's creation before its commands, and a module's before its use.
static DRIVER: AtomicPtr<Driver> = AtomicPtr::new(null_mut());
static DEVICE_COUNT: Mutex<usize> = Mutex::new(0);

/// `driver` must stay where it is until [`remove_device`].
pub fn add_device(driver: &Driver) {
    let mut count = DEVICE_COUNT.lock();
    *count += 1;
    DRIVER.store(if *count == 1 { from_ref(driver).cast_mut() } else { null_mut() }, Relaxed);
}

pub fn remove_device() {
    let mut count = DEVICE_COUNT.lock();
    *count -= 1;
    close();
}

pub fn close() {
    DRIVER.store(null_mut(), Relaxed);
}

/// # Safety
/// The caller is in a command of a device that outlives the result.
#[inline]
pub unsafe fn driver<'a>() -> Option<&'a Driver> {
    // SAFETY: if there is only one device, it is the caller's.
    unsafe { DRIVER.load(Relaxed).as_ref() }
}
