//! The time that a driver takes.

use airlift_test_support::{Gpu, timing};
use nix::time::ClockId;
use std::time::Duration;

/// On lavapipe this is the CPU time of all the process's threads, which a busy machine disturbs less than the wall
/// clock.
pub fn time_on(gpu: &Gpu, work: impl FnOnce()) -> Duration {
    if !gpu.is_lavapipe() {
        return timing::time(work);
    }
    cpu_time(work)
}

pub fn cpu_time(work: impl FnOnce()) -> Duration {
    let now = || Duration::from(ClockId::CLOCK_PROCESS_CPUTIME_ID.now().unwrap());
    let start = now();
    work();
    now() - start
}
