//! The optional abilities of a device, by their names in the Vulkan specification, and sets of them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

macro_rules! features {
    ($($variant:ident = $name:literal,)*) => {
        /// An optional ability of a Vulkan device that translated code may use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Feature {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Feature] = &[$(Feature::$variant),*];

            /// The name of the feature, property, flag or extension in the Vulkan specification.
            pub fn name(self) -> &'static str {
                match self { $(Feature::$variant => $name,)* }
            }
        }
    };
}

features! {
    Int8 = "shaderInt8",
    Int16 = "shaderInt16",
    Int64 = "shaderInt64",
    Float16 = "shaderFloat16",
    Float64 = "shaderFloat64",
    Storage8 = "storageBuffer8BitAccess",
    Storage16 = "storageBuffer16BitAccess",
    DeviceAddress = "bufferDeviceAddress",
    BufferInt64Atomics = "shaderBufferInt64Atomics",
    SharedInt64Atomics = "shaderSharedInt64Atomics",
    BufferFloatAtomicAdd = "shaderBufferFloat32AtomicAdd",
    VertexStores = "vertexPipelineStoresAndAtomics",
    FragmentStores = "fragmentStoresAndAtomics",
    SubgroupVote = "VK_SUBGROUP_FEATURE_VOTE_BIT",
    SubgroupArithmetic = "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT",
    SubgroupBallot = "VK_SUBGROUP_FEATURE_BALLOT_BIT",
    SubgroupShuffle = "VK_SUBGROUP_FEATURE_SHUFFLE_BIT",
    SubgroupQuad = "VK_SUBGROUP_FEATURE_QUAD_BIT",
    SubgroupExtendedTypes = "shaderSubgroupExtendedTypes",
    PreserveSpecials16 = "shaderSignedZeroInfNanPreserveFloat16",
    PreserveSpecials32 = "shaderSignedZeroInfNanPreserveFloat32",
    PreserveSpecials64 = "shaderSignedZeroInfNanPreserveFloat64",
    PreserveDenormals16 = "shaderDenormPreserveFloat16",
    FlushDenormals32 = "shaderDenormFlushToZeroFloat32",
    RoundToEven16 = "shaderRoundingModeRTEFloat16",
    DrawParameters = "shaderDrawParameters",
    ClipDistance = "shaderClipDistance",
    OutputLayer = "shaderOutputLayer",
    OutputViewportIndex = "shaderOutputViewportIndex",
    MultiViewport = "multiViewport",
    Geometry = "geometryShader",
    SampleRateShading = "sampleRateShading",
    DualSourceBlend = "dualSrcBlend",
    Demote = "shaderDemoteToHelperInvocation",
    StencilExport = "VK_EXT_shader_stencil_export",
    Barycentrics = "fragmentShaderBarycentric",
    PixelInterlock = "fragmentShaderPixelInterlock",
    CubeArray = "imageCubeArray",
    GatherExtended = "shaderImageGatherExtended",
    MinLod = "shaderResourceMinLod",
    ReadWithoutFormat = "shaderStorageImageReadWithoutFormat",
    WriteWithoutFormat = "shaderStorageImageWriteWithoutFormat",
    SampledImageIndexing = "shaderSampledImageArrayNonUniformIndexing",
    StorageImageIndexing = "shaderStorageImageArrayNonUniformIndexing",
    MeshShader = "meshShader",
    TaskShader = "taskShader",
    RobustImages = "robustImageAccess2",
    RobustBuffers = "robustBufferAccess2",
    NullDescriptor = "nullDescriptor",
    Maintenance8 = "maintenance8",
    RoundToEven32 = "shaderRoundingModeRTEFloat32",
    RoundToEven64 = "shaderRoundingModeRTEFloat64",
    PreserveDenormals64 = "shaderDenormPreserveFloat64",
    FloatControls2 = "shaderFloatControls2",
    Fma16 = "shaderFmaFloat16",
    Fma32 = "shaderFmaFloat32",
    Fma64 = "shaderFmaFloat64",
    MaximalReconvergence = "shaderMaximalReconvergence",
    UniformControlFlow = "shaderSubgroupUniformControlFlow",
    RayQuery = "rayQuery",
    SubgroupShuffleRelative = "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT",
    SubgroupClustered = "VK_SUBGROUP_FEATURE_CLUSTERED_BIT",
    RuntimeArrays = "runtimeDescriptorArray",
    UniformTexelBufferIndexing = "shaderUniformTexelBufferArrayNonUniformIndexing",
    StorageTexelBufferIndexing = "shaderStorageTexelBufferArrayNonUniformIndexing",
    Tessellation = "tessellationShader",
    PostDepthCoverage = "VK_EXT_post_depth_coverage",
    Multiview = "multiview",
    CooperativeMatrix = "cooperativeMatrix",
    MemoryModel = "vulkanMemoryModel",
    MemoryModelDeviceScope = "vulkanMemoryModelDeviceScope",
    BFloat16 = "shaderBFloat16Type",
    BFloat16Matrix = "shaderBFloat16CooperativeMatrix",
}

impl Feature {
    /// What a device offers to fuse a multiplication and an addition of floats that have `bits` bits.
    pub(crate) fn fma(bits: u32) -> Self {
        match bits {
            16 => Self::Fma16,
            32 => Self::Fma32,
            _ => Self::Fma64,
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of [`Feature`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Features(u128);

impl Features {
    /// Whether `feature` is in the set.
    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    /// Adds `feature`.
    pub fn insert(&mut self, feature: Feature) {
        self.0 |= 1 << feature as u32;
    }

    /// Takes `feature` out.
    pub fn remove(&mut self, feature: Feature) {
        self.0 &= !(1 << feature as u32);
    }

    /// The features in the set, in the order of [`Feature::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        let mut set = Self::default();
        for feature in features {
            set.insert(feature);
        }
        set
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl Serialize for Features {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(Feature::name))
    }
}

impl<'de> Deserialize<'de> for Features {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut set = Self::default();
        for name in Vec::<String>::deserialize(deserializer)? {
            match Feature::ALL.iter().find(|feature| feature.name() == name) {
                Some(&feature) => set.insert(feature),
                None => return Err(serde::de::Error::custom(format!("unknown feature {name:?}"))),
            }
        }
        Ok(set)
    }
}
