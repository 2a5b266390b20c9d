//! The layer's one call of the translator.
//!
//! A function and options go in, and SPIR-V comes out, from the cache if it is there. A miss is timed and logged, and
//! a failure is dumped. A panic of the translator becomes a refusal of that function alone.

use super::air_stage::AirStage;
use super::dump;
use crate::context::Context;
use crate::failure::Failure;
use crate::objects::cache::{Key, Outcome, Translation};
use airlift::{Cause, Error, ErrorKind, Feature, Function, Options, Producer};
use ash::vk;
use log::Level;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What to do about a translation that is not in the cache.
#[derive(Clone, Copy)]
pub enum OnMiss {
    Translate,
    /// Give `VK_PIPELINE_COMPILE_REQUIRED`, as the application has asked.
    Fail,
}

/// Translates the functions of one pipeline.
pub struct Translator<'a> {
    pub context: &'a Context,
    on_miss: OnMiss,
    time_spent: Duration,
}

impl<'a> Translator<'a> {
    pub fn new(context: &'a Context, on_miss: OnMiss) -> Self {
        Self { context, on_miss, time_spent: Duration::ZERO }
    }

    /// The time that misses have taken, for the pipeline's creation feedback.
    pub fn time_spent(&self) -> Duration {
        self.time_spent
    }

    /// The options that follow from the device, the settings and the stage.
    pub fn options(&self, air: &AirStage, producer: Producer) -> Options {
        let device = &self.context.device;
        let mut options = Options::default();
        options.target = device.capabilities.target(air.stage);
        options.constants = air.constants.clone();
        options.linked_functions = air.linked_functions.clone();
        options.producer = producer;
        options.flip_y = device.settings.flip_y.unwrap_or_else(|| air.convention().flips_y());
        options.specializable = false;
        options.stage = air.tessellation_stage();
        options
    }

    pub fn translate(&mut self, air: &AirStage, options: Options) -> Result<Arc<Translation>, Failure> {
        if options.target.vulkan_minor == 0 {
            let message = "the device has only Vulkan 1.0; use one with Vulkan 1.1 or later";
            return Err(air.refuse(Error::mismatch(ErrorKind::InvalidTarget, message)));
        }
        let cache = &self.context.cache;
        let key = Key { function: air.hash, options };
        let outcome = match self.on_miss {
            OnMiss::Translate => cache.get_or_translate(&key, || self.translate_uncached(air, &key.options)),
            OnMiss::Fail => cache.get(&key).ok_or(vk::Result::PIPELINE_COMPILE_REQUIRED)?,
        };
        let module = air.module_handle;
        let translation = outcome.map_err(|error| Failure::Refused { error: self.add_advice(air, error), module })?;
        if air.stage == vk::ShaderStageFlags::VERTEX && translation.shader.reflection.tessellation.is_some() {
            let message = "it is a post-tessellation function; give it as the TESSELLATION_EVALUATION stage";
            return Err(air.refuse(Error::mismatch(ErrorKind::WrongStage, message)));
        }
        Ok(translation)
    }

    /// Adds to a refusal what only the layer knows.
    fn add_advice(&self, air: &AirStage, error: Error) -> Error {
        if error.cause == Cause::MissingFeature(Feature::RayQuery) {
            return error.with_hint("The application must also enable VK_KHR_acceleration_structure".to_owned().into());
        }
        self.suggest_convention(air, error)
    }

    /// Adds to a misfit of the layout that the engine has another convention than the one that was used.
    fn suggest_convention(&self, air: &AirStage, mut error: Error) -> Error {
        if error.kind() == ErrorKind::LayoutMismatch
            && let Some(suggested) = self.context.device.engine_convention
            && suggested != air.convention()
            && let Cause::Mismatch(message) = &mut error.cause
        {
            message.push_str(&format!(
                "\nThe engine's name suggests the convention {suggested}; \
                 choose it with `airlift run --convention {suggested}`, or pass what `airlift wrap` writes"
            ));
        }
        error
    }

    fn translate_uncached(&mut self, air: &AirStage, options: &Options) -> Outcome {
        let start = Instant::now();
        let function = air.module.library.function(&air.name)?;
        let result = match catch_unwind(AssertUnwindSafe(|| function.translate(options))) {
            Ok(result) => result,
            Err(_) => Err(Error::in_function(&air.name, Cause::Internal("a panic".into()))),
        };
        let elapsed = start.elapsed();
        self.time_spent += elapsed;

        let reporter = &self.context.device.reporter;
        reporter.log(Level::Info, format_args!("function {:?}: translation took {elapsed:.1?}", air.name));
        if let Err(error) = &result {
            self.dump_failure(function, options, error);
        }
        Ok(Arc::new(result?.into()))
    }

    fn dump_failure(&self, function: Function, options: &Options, error: &Error) {
        let device = &self.context.device;
        let Some(folder) = &device.settings.dump_folder else { return };
        let message = match dump::write(folder, function, options, error) {
            Ok(script) => format!("the script {script:?} repeats the next error"),
            Err(why) => format!("cannot write to the dump folder {folder:?}: {why}"),
        };
        device.reporter.log(Level::Warn, message);
    }
}
