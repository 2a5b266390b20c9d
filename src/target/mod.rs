//! What the device that will run a shader can do.

mod features;
mod matrix_shape;

pub use features::{Feature, Features};
pub use matrix_shape::{MatrixInput, MatrixShape};

use serde::{Deserialize, Serialize};

/// The device, as one shader stage sees it. The default is a Vulkan 1.3 GPU with 32-lane subgroups.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// The minor Vulkan version, from 1. Output is SPIR-V 1.3 for Vulkan 1.1 (1.4 in mesh and object functions) and
    /// SPIR-V 1.5 after that.
    pub vulkan_minor: u32,
    /// What is enabled on the device.
    pub features: Features,
    /// The subgroup size that the stage will run with: a power of two from 4 to 128.
    pub subgroup_size: u32,
    /// The least size that a kernel may require in its place, if it is short of registers.
    /// [`Reflection::subgroup_size`](crate::Reflection::subgroup_size) then says which one it has to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_subgroup_size: Option<u32>,
    /// The bytes in a subgroup's registers, if it has as many whatever its size, as on Intel's GPUs. A kernel that is
    /// short of them may then do without subgroups, and require no size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subgroup_register_bytes: Option<u32>,
    /// Whether a shuffle from any lane is a loop, as on Adreno. Matrices are then multiplied with other shuffles.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub slow_shuffles: bool,
    /// Whether the lanes of a subgroup always advance together, as on CPU drivers. They then need no control barrier.
    pub lockstep_subgroups: bool,
    /// Whether a value that leaves a loop by its only exit goes on changing while other lanes still loop, as in old
    /// lavapipe and in SwiftShader. Each loop then gets a second exit.
    pub leaky_loops: bool,
    /// Whether a branch of under eight instructions is run although no lane takes it, loads by address included, as in
    /// new lavapipe. Such branches are then made longer.
    pub eager_branches: bool,
    /// Whether the driver takes seconds over a large function, as lavapipe does. It is then never asked to unroll.
    #[serde(default)]
    pub slow_compiler: bool,
    /// Whether neighbouring elements are accessed at once only where they are aligned as a whole, as on NVIDIA's GPUs.
    /// A loop over such elements then gets a second version, for when they are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub aligned_vectors: bool,
    /// Whether the driver computes `Fma` with one rounding. If not, precise `fma` and division take more steps.
    pub fused_multiply_add: bool,
    /// Whether the driver rounds quotients correctly, as lavapipe does. Precise division then needs no correction.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exact_division: bool,
    /// Whether the driver rounds twice from an unsigned word to `float`, as SwiftShader does. Its halves are then
    /// converted apart.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inexact_unsigned_conversion: bool,
    /// Whether the driver takes one sampler of an array for all lanes, and reports levels that the texture lacks, as
    /// SwiftShader does. Each sampler is then tried, and levels are clamped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub faulty_samplers: bool,
    /// Whether layer and viewport outputs are on through `VK_EXT_shader_viewport_index_layer`, whose capability is then
    /// used in every version of SPIR-V.
    #[serde(default)]
    pub viewport_layer_extension: bool,
    /// The lanes in a SIMD-group. Apple's shaders need 32; less lets tests run every strategy on a narrow device.
    pub simd_width: u32,
    /// `maxComputeWorkGroupSize`, or its mesh or task counterpart.
    pub max_workgroup_size: [u32; 3],
    /// `maxComputeWorkGroupInvocations`, or its mesh or task counterpart.
    pub max_workgroup_invocations: u32,
    /// `maxComputeWorkgroupSubgroups`, which holds only for a stage that requires its subgroup size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_workgroup_subgroups: Option<u32>,
    /// `maxComputeSharedMemorySize`, or its mesh or task counterpart.
    pub max_workgroup_memory: u32,
    /// How deeply the driver can nest branches and loops. Past its own limit, lavapipe computes wrong results.
    pub max_nesting: u32,
    /// `maxUniformBufferRange`
    #[serde(default = "usual_uniform_buffer_range")]
    pub max_uniform_buffer_range: u32,
    /// The locations that varyings may take. More varyings than that are packed into them.
    #[serde(default = "usual_varying_locations", skip_serializing_if = "is_usual_varying_locations")]
    pub varying_locations: u32,
    /// The cooperative matrices that products may use. With none, those are done in plain arithmetic.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub matrix_shapes: Vec<MatrixShape>,
}

impl Target {
    /// The bytes of workgroup memory that no Metal function can ask for.
    pub(crate) fn memory_beyond_metal(&self) -> u32 {
        const METAL_THREADGROUP_MEMORY: u32 = 32 << 10;
        self.max_workgroup_memory.saturating_sub(METAL_THREADGROUP_MEMORY)
    }

    /// Whether the lanes of a subgroup are known to join again after a branch that all of them reached.
    pub fn reconverges(&self) -> bool {
        self.lockstep_subgroups
            || self.features.contains(Feature::MaximalReconvergence)
            || self.features.contains(Feature::UniformControlFlow)
    }
}

fn usual_varying_locations() -> u32 {
    32
}

fn is_usual_varying_locations(locations: &u32) -> bool {
    *locations == usual_varying_locations()
}

fn usual_uniform_buffer_range() -> u32 {
    64 << 10
}

/// Float features that the default target does without, so that its output loads on more devices.
const FLOAT_EXTRAS: [Feature; 7] = [
    Feature::RoundToEven32,
    Feature::RoundToEven64,
    Feature::PreserveDenormals64,
    Feature::FloatControls2,
    Feature::Fma16,
    Feature::Fma32,
    Feature::Fma64,
];

impl Default for Target {
    fn default() -> Self {
        // Without these the output is as right, and it loads on more devices.
        let rare = [Feature::BufferFloatAtomicAdd, Feature::FlushDenormals32, Feature::PreserveDenormals16];
        // Vulkan 1.3 lacks these, and the output does without them what it can.
        let beyond_core = [
            Feature::RobustImages,
            Feature::RobustBuffers,
            Feature::Maintenance8,
            Feature::MaximalReconvergence,
            Feature::UniformControlFlow,
            Feature::CooperativeMatrix,
            Feature::MemoryModel,
            Feature::MemoryModelDeviceScope,
            Feature::BFloat16,
            Feature::BFloat16Matrix,
        ];
        let is_usual = |feature: &Feature| !rare.contains(feature) && !beyond_core.contains(feature);
        Self {
            vulkan_minor: 3,
            features: Feature::ALL.iter().copied().filter(is_usual).filter(|f| !FLOAT_EXTRAS.contains(f)).collect(),
            subgroup_size: 32,
            min_subgroup_size: None,
            subgroup_register_bytes: None,
            slow_shuffles: false,
            lockstep_subgroups: false,
            leaky_loops: false,
            eager_branches: false,
            slow_compiler: false,
            aligned_vectors: false,
            fused_multiply_add: true,
            exact_division: false,
            inexact_unsigned_conversion: false,
            faulty_samplers: false,
            viewport_layer_extension: false,
            simd_width: 32,
            max_workgroup_size: [1024, 1024, 64],
            max_workgroup_invocations: 1024,
            max_workgroup_subgroups: None,
            max_workgroup_memory: 48 << 10,
            max_nesting: 1023,
            max_uniform_buffer_range: usual_uniform_buffer_range(),
            varying_locations: usual_varying_locations(),
            matrix_shapes: Vec::new(),
        }
    }
}
