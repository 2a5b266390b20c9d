//! Why a module, a pipeline or a shader object was not created.

use crate::chain::UnknownNode;
use crate::device::Device;
use airlift::{Cause, Error};
use ash::vk;

pub enum Failure {
    /// With the module that it is about, or null.
    Refused(Error, vk::ShaderModule),
    /// From the driver, or `VK_PIPELINE_COMPILE_REQUIRED`.
    Code(vk::Result),
}

impl Failure {
    /// Sends the one message of a refusal, and gives the result code of a module or a pipeline.
    pub fn report(self, device: &Device) -> vk::Result {
        match self {
            Self::Refused(error, module) => {
                device.reporter.send(log::Level::Error, module, error);
                vk::Result::ERROR_INVALID_SHADER_NV
            }
            Self::Code(code) => code,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error, vk::ShaderModule::null())
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Error::from(cause).into()
    }
}

impl From<UnknownNode> for Failure {
    fn from(node: UnknownNode) -> Self {
        Cause::from(node).into()
    }
}

impl From<vk::Result> for Failure {
    fn from(code: vk::Result) -> Self {
        Self::Code(code)
    }
}
