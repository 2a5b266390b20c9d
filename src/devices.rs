//! Real devices, as `airlift doctor --json` writes them down and `--device` reads them.

use crate::{Stage, Target};
use serde::{Deserialize, Serialize};

/// The devices of one machine that can run Metal functions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceList {
    /// The form of the list: [`Self::VERSION`].
    pub version: u32,
    /// In the Vulkan loader's order.
    pub devices: Vec<Device>,
}

impl DeviceList {
    /// The form that this version of Airlift writes and reads.
    pub const VERSION: u32 = 1;
}

/// One device, with all the features on that the layer would enable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// `deviceName`
    pub name: String,
    /// What each stage sees of it.
    pub targets: StageTargets,
}

/// A [`Target`] for each stage of a pipeline. They differ in their subgroups and in their workgroup limits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each field is named after its stage")]
pub struct StageTargets {
    pub kernel: Target,
    pub vertex: Target,
    pub fragment: Target,
    pub mesh: Target,
    pub object: Target,
}

impl StageTargets {
    /// A function that is no stage of a pipeline gets the kernels' target.
    pub fn of(&self, stage: Stage) -> &Target {
        match stage {
            Stage::Vertex | Stage::TessellationControl | Stage::TessellationEvaluation => &self.vertex,
            Stage::Fragment => &self.fragment,
            Stage::Mesh => &self.mesh,
            Stage::Object => &self.object,
            Stage::Kernel | Stage::Visible | Stage::Intersection | Stage::Other => &self.kernel,
        }
    }
}
