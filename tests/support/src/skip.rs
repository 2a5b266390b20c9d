//! The one way for a test to say that it cannot run here, in whole or in part.
//!
//! libtest has no such outcome: a test that returns early counts as passed, and what it prints is hidden.

use crate::{Gpu, Instance};
use airlift::Feature;
use ash::vk;
use std::ffi::CStr;
use std::io::{self, Write};
use std::{env, thread};

/// Set to 1 where every test must run.
const NO_SKIPS: &str = "AIRLIFT_TEST_NO_SKIPS";

/// Reports that the calling test leaves something unchecked, or fails it if `AIRLIFT_TEST_NO_SKIPS` is 1. The caller
/// then returns, or goes on with what it can check.
#[track_caller]
pub fn skip(reason: &str) {
    if env::var_os(NO_SKIPS).is_some_and(|value| value == "1") {
        panic!("{NO_SKIPS} forbids skipping: {reason}");
    }
    // libtest names each test's thread after it.
    let thread = thread::current();
    let test = thread.name().unwrap_or("an unnamed thread");
    // libtest captures `eprintln!`, but not a write to the handle. A single write keeps the line whole.
    let line = format!("SKIPPED {test}: {reason}\n");
    io::stderr().write_all(line.as_bytes()).expect("stderr is closed");
}

impl Instance {
    /// Whether the device lacks `extension`. If so, the test has been reported as [skipped](skip).
    #[track_caller]
    #[must_use]
    pub fn skips_without(&self, extension: &CStr) -> bool {
        let is_missing = !self.offers(extension);
        if is_missing {
            skip(&format!("the driver lacks {}", extension.to_string_lossy()));
        }
        is_missing
    }
}

impl Gpu {
    /// Whether the device cannot tessellate. If so, the test has been reported as [skipped](skip).
    #[track_caller]
    #[must_use]
    pub fn skips_without_tessellation(&self) -> bool {
        // SAFETY: the handle is the instance's own.
        let is_missing = unsafe { self.instance.get_physical_device_features(self.physical) }.tessellation_shader == 0;
        if is_missing {
            skip("the driver lacks tessellationShader");
        }
        is_missing
    }

    /// See [`Instance::skips_without`].
    #[track_caller]
    #[must_use]
    pub fn skips_without(&self, extension: &CStr) -> bool {
        self.instance.skips_without(extension)
    }

    /// Whether the layer could not enable `feature`. If so, the test has been reported as [skipped](skip).
    #[track_caller]
    #[must_use]
    pub fn skips_without_feature(&self, feature: Feature) -> bool {
        let is_missing = !self.target(vk::ShaderStageFlags::FRAGMENT).features.contains(feature);
        if is_missing {
            skip(&format!("the driver lacks {feature}"));
        }
        is_missing
    }
}
