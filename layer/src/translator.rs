//! Calls the translator, through the cache.

use crate::cache::{Key, Translation};
use crate::device::Device;
use crate::dump;
use crate::failure::Failure;
use crate::request::Request;
use airlift::{Cause, Error, Options, Producer};
use ash::vk;
use log::Level;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Counts the time spent on misses.
pub struct Translator<'a> {
    pub device: &'a Device,
    /// `VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT`
    pub cached_only: bool,
    pub spent: Duration,
    /// Whether the pipeline at hand draws to several samples.
    pub multisampled: bool,
}

impl<'a> Translator<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, cached_only: false, spent: Duration::ZERO, multisampled: false }
    }

    pub fn options(&self, request: &Request, producer: Producer) -> Options {
        let mut options = Options::default();
        options.target = self.device.abilities.target(request.stage);
        options.constants = request.constants.clone();
        options.producer = producer;
        options.flip_y = self.device.settings.flip_y;
        options.specializable = false;
        options
    }

    pub fn translate(&mut self, request: &Request, options: Options) -> Result<Arc<Translation>, Failure> {
        if options.target.vulkan_minor == 0 {
            return Err(request.mismatch("the device has only Vulkan 1.0; use one with Vulkan 1.1 or later".into()));
        }
        let Device { cache, reporter, settings, .. } = self.device;
        let key = Key { function: request.hash, options };
        let translate = || {
            let (start, function) = (Instant::now(), request.module.library.function(&request.name)?);
            let panicked = |_| Err(Error::in_function(&request.name, Cause::Internal("a panic".into())));
            let outcome = catch_unwind(AssertUnwindSafe(|| function.translate(&key.options))).unwrap_or_else(panicked);
            self.spent += start.elapsed();
            reporter.log(
                Level::Info,
                format_args!("function {:?}: translation took {:.1?}", request.name, start.elapsed()),
            );
            if let (Err(error), Some(folder)) = (&outcome, &settings.dump_folder) {
                match dump::write(folder, function, &key.options, error) {
                    Ok(script) => {
                        reporter.log(Level::Warn, format_args!("the script {script:?} repeats the next error"))
                    }
                    Err(why) => {
                        reporter.log(Level::Warn, format_args!("cannot write to the dump folder {folder:?}: {why}"))
                    }
                }
            }
            outcome.map(|shader| Arc::new(shader.into()))
        };
        let outcome = match self.cached_only {
            true => cache.get(&key).ok_or(vk::Result::PIPELINE_COMPILE_REQUIRED)?,
            false => cache.get_or_translate(&key, translate),
        };
        outcome.map_err(|error| Failure::Refused(error, request.handle))
    }
}
