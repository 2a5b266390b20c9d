//! Why a module, a pipeline or a shader object was not created.
//!
//! A failure travels up as a value and is reported once, where the command's result code is chosen. So the user gets
//! one message for each refusal, and none for a check that was only a trial.

use crate::report::Reporter;
use crate::vulkan::chain::UnknownStructure;
use airlift::{Cause, Error, ErrorKind};
use ash::vk;

pub enum Failure {
    /// The layer or the translator does not accept the input.
    Refused {
        error: Error,
        /// The module that the message is about, or null.
        module: vk::ShaderModule,
    },
    /// A result code that needs no message: the driver's own, or `VK_PIPELINE_COMPILE_REQUIRED`.
    Code(vk::Result),
}

impl Failure {
    /// A refusal of the function `name` in `module`.
    pub fn in_function(name: &str, module: vk::ShaderModule, error: impl Into<Error>) -> Self {
        Self::Refused { error: error.into().with_function(name), module }
    }

    /// Sends the message of a refusal, and gives the result code of a module or a pipeline.
    pub fn report(self, reporter: &Reporter) -> vk::Result {
        match self {
            // A message would take memory too.
            Self::Refused { error, .. } if error.kind() == ErrorKind::OutOfMemory => {
                vk::Result::ERROR_OUT_OF_HOST_MEMORY
            }
            Self::Refused { error, module } => {
                reporter.send(log::Level::Error, module, error);
                vk::Result::ERROR_INVALID_SHADER_NV
            }
            Self::Code(code) => code,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused { error, module: vk::ShaderModule::null() }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Error::from(cause).into()
    }
}

impl From<UnknownStructure> for Failure {
    fn from(structure: UnknownStructure) -> Self {
        Error::from(structure).into()
    }
}

impl From<vk::Result> for Failure {
    fn from(code: vk::Result) -> Self {
        Self::Code(code)
    }
}

impl From<UnknownStructure> for Error {
    fn from(UnknownStructure(structure): UnknownStructure) -> Self {
        let message = format!("Airlift has to copy a chained structure of type {structure:?} and cannot; leave it out");
        Error::mismatch(ErrorKind::UnknownStructure, message)
    }
}

/// The error for Metal code in a `place` where Vulkan takes a shader and Metal has none, such as "a shader group".
pub fn unsupported_route(place: &str) -> Error {
    Error::mismatch(ErrorKind::UnsupportedRoute, format!("{place} takes no Metal function; pass SPIR-V there"))
}
