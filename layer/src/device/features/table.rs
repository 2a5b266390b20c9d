//! Where Vulkan keeps each feature.
//!
//! One of the translator's [`Feature`]s goes in, and the structure member, extension or property that stands for it
//! comes out. Each feature is one row, so the code that enables them has no case for any.

use super::float_controls::{Width, flushes_float_denormals, preserves_denormals, rounds_to_even};
use airlift::Feature;
use ash::vk::{self, SubgroupFeatureFlags, TaggedStructure};
use std::ffi::CStr;
use std::mem::offset_of;

#[derive(Clone, Copy)]
pub enum Source {
    Core(CoreFeature),
    Chained(ChainedFeature),
    /// An extension that has no feature of its own.
    Extension(&'static CStr),
    /// Subgroup operations, which a device has without being asked.
    Subgroup(SubgroupFeatureFlags),
    /// A float control, which a device has if this holds of its properties.
    FloatControl(fn(&vk::PhysicalDeviceFloatControlsProperties) -> bool),
}

/// A feature of Vulkan 1.0, which is a member of `VkPhysicalDeviceFeatures`.
#[derive(Clone, Copy)]
pub struct CoreFeature {
    pub select: fn(&mut vk::PhysicalDeviceFeatures) -> &mut vk::Bool32,
    pub offset: usize,
}

/// A later feature, which is a member of one or two chained structures.
#[derive(Clone, Copy)]
pub struct ChainedFeature {
    /// In the structure that its extension brought.
    pub single: Option<Member>,
    /// In `VkPhysicalDeviceVulkan1xFeatures`.
    pub aggregate: Option<Member>,
    /// The minor version from which it needs no extension.
    core_since: Option<u32>,
    pub extension: Option<&'static CStr>,
}

impl ChainedFeature {
    pub fn is_core_in(self, minor_version: u32) -> bool {
        self.core_since.is_some_and(|since| minor_version >= since)
    }
}

/// A `VkBool32` in a chained structure.
#[derive(Clone, Copy)]
pub struct Member {
    pub structure: vk::StructureType,
    pub offset: usize,
}

macro_rules! member {
    ($structure:ident.$name:ident) => {
        Member { structure: vk::$structure::STRUCTURE_TYPE, offset: offset_of!(vk::$structure, $name) }
    };
}

macro_rules! core {
    ($name:ident) => {
        Source::Core(CoreFeature {
            select: |features| &mut features.$name,
            offset: offset_of!(vk::PhysicalDeviceFeatures, $name),
        })
    };
}

/// Takes the version that made the feature core, if one has; its name; its single structure; and its extension.
macro_rules! chained {
    (1.1, $name:ident in $single:ident) => {
        Source::Chained(ChainedFeature {
            single: Some(member!($single.$name)),
            aggregate: Some(member!(PhysicalDeviceVulkan11Features.$name)),
            core_since: Some(1),
            extension: None,
        })
    };
    (1.2, $name:ident in $single:ident, $extension:ident) => {
        Source::Chained(ChainedFeature {
            single: Some(member!($single.$name)),
            aggregate: Some(member!(PhysicalDeviceVulkan12Features.$name)),
            core_since: Some(2),
            extension: Some(vk::$extension),
        })
    };
    (1.2, $name:ident, $extension:ident) => {
        Source::Chained(ChainedFeature {
            single: None,
            aggregate: Some(member!(PhysicalDeviceVulkan12Features.$name)),
            core_since: Some(2),
            extension: Some(vk::$extension),
        })
    };
    (1.3, $name:ident in $single:ident, $extension:ident) => {
        Source::Chained(ChainedFeature {
            single: Some(member!($single.$name)),
            aggregate: Some(member!(PhysicalDeviceVulkan13Features.$name)),
            core_since: Some(3),
            extension: Some(vk::$extension),
        })
    };
    ($name:ident in $single:ident, $extension:ident) => {
        Source::Chained(ChainedFeature {
            single: Some(member!($single.$name)),
            aggregate: None,
            core_since: None,
            extension: Some(vk::$extension),
        })
    };
}

// The structures that ash does not have yet. They hold only `VkBool32`s.
const VULKAN_1_4_FEATURES: vk::StructureType = vk::StructureType::from_raw(55);
const BFLOAT16_FEATURES: vk::StructureType = vk::StructureType::from_raw(1_000_141_000);
const MAINTENANCE8_FEATURES: vk::StructureType = vk::StructureType::from_raw(1_000_574_000);
/// It has a member for each [`Width`].
const FMA_FEATURES: vk::StructureType = vk::StructureType::from_raw(1_000_579_000);

// The positions of members in those.
const SHADER_FLOAT_CONTROLS2: usize = 3;
const SHADER_BFLOAT16_TYPE: usize = 0;
const SHADER_BFLOAT16_COOPERATIVE_MATRIX: usize = 2;
const MAINTENANCE8: usize = 0;

/// The member at `position` of such a structure.
const fn nth_member(structure: vk::StructureType, position: usize) -> Member {
    Member { structure, offset: size_of::<vk::BaseOutStructure>() + position * size_of::<vk::Bool32>() }
}

/// A feature that only `extension` has, at `position` of such a structure.
fn of_extension(extension: &'static CStr, structure: vk::StructureType, position: usize) -> Source {
    let single = Some(nth_member(structure, position));
    Source::Chained(ChainedFeature { single, aggregate: None, core_since: None, extension: Some(extension) })
}

const FLOAT_CONTROLS2: Source = Source::Chained(ChainedFeature {
    single: Some(member!(PhysicalDeviceShaderFloatControls2FeaturesKHR.shader_float_controls2)),
    aggregate: Some(nth_member(VULKAN_1_4_FEATURES, SHADER_FLOAT_CONTROLS2)),
    core_since: Some(4),
    extension: Some(vk::KHR_SHADER_FLOAT_CONTROLS2_NAME),
});

fn shader_fma(width: Width) -> Source {
    of_extension(c"VK_KHR_shader_fma", FMA_FEATURES, width as usize)
}

fn bfloat16(position: usize) -> Source {
    of_extension(c"VK_KHR_shader_bfloat16", BFLOAT16_FEATURES, position)
}

// The features that only the layer asks about.
pub const SAMPLER_ANISOTROPY: Source = core!(sampler_anisotropy);
pub const LARGE_POINTS: Source = core!(large_points);
pub const SUBGROUP_SIZE_CONTROL: Source =
    chained!(1.3, subgroup_size_control in PhysicalDeviceSubgroupSizeControlFeatures, EXT_SUBGROUP_SIZE_CONTROL_NAME);
pub const FULL_SUBGROUPS: Source =
    chained!(1.3, compute_full_subgroups in PhysicalDeviceSubgroupSizeControlFeatures, EXT_SUBGROUP_SIZE_CONTROL_NAME);
pub const SHADER_OBJECT: Member = member!(PhysicalDeviceShaderObjectFeaturesEXT.shader_object);
pub const RASTERIZATION_ORDER: Member =
    member!(PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT.rasterization_order_color_attachment_access);

/// `None` only for a feature that the translator has gained and this table has not, which a test rules out.
pub fn source(feature: Feature) -> Option<Source> {
    use Feature::*;
    let source = match feature {
        Int16 => core!(shader_int16),
        Int64 => core!(shader_int64),
        Float64 => core!(shader_float64),
        VertexStores => core!(vertex_pipeline_stores_and_atomics),
        FragmentStores => core!(fragment_stores_and_atomics),
        ClipDistance => core!(shader_clip_distance),
        MultiViewport => core!(multi_viewport),
        Geometry => core!(geometry_shader),
        Tessellation => core!(tessellation_shader),
        SampleRateShading => core!(sample_rate_shading),
        DualSourceBlend => core!(dual_src_blend),
        CubeArray => core!(image_cube_array),
        GatherExtended => core!(shader_image_gather_extended),
        MinLod => core!(shader_resource_min_lod),
        ReadWithoutFormat => core!(shader_storage_image_read_without_format),
        WriteWithoutFormat => core!(shader_storage_image_write_without_format),

        Storage16 => chained!(1.1, storage_buffer16_bit_access in PhysicalDevice16BitStorageFeatures),
        Multiview => chained!(1.1, multiview in PhysicalDeviceMultiviewFeatures),
        DrawParameters => chained!(1.1, shader_draw_parameters in PhysicalDeviceShaderDrawParametersFeatures),
        Int8 => chained!(1.2, shader_int8 in PhysicalDeviceShaderFloat16Int8Features, KHR_SHADER_FLOAT16_INT8_NAME),
        Float16 => {
            chained!(1.2, shader_float16 in PhysicalDeviceShaderFloat16Int8Features, KHR_SHADER_FLOAT16_INT8_NAME)
        }
        Storage8 => {
            chained!(1.2, storage_buffer8_bit_access in PhysicalDevice8BitStorageFeatures, KHR_8BIT_STORAGE_NAME)
        }
        DeviceAddress => chained!(
            1.2, buffer_device_address in PhysicalDeviceBufferDeviceAddressFeatures, KHR_BUFFER_DEVICE_ADDRESS_NAME
        ),
        BufferInt64Atomics => chained!(
            1.2, shader_buffer_int64_atomics in PhysicalDeviceShaderAtomicInt64Features, KHR_SHADER_ATOMIC_INT64_NAME
        ),
        SharedInt64Atomics => chained!(
            1.2, shader_shared_int64_atomics in PhysicalDeviceShaderAtomicInt64Features, KHR_SHADER_ATOMIC_INT64_NAME
        ),
        SubgroupExtendedTypes => chained!(
            1.2, shader_subgroup_extended_types in PhysicalDeviceShaderSubgroupExtendedTypesFeatures,
            KHR_SHADER_SUBGROUP_EXTENDED_TYPES_NAME
        ),
        SampledImageIndexing => chained!(
            1.2, shader_sampled_image_array_non_uniform_indexing in PhysicalDeviceDescriptorIndexingFeatures,
            EXT_DESCRIPTOR_INDEXING_NAME
        ),
        StorageImageIndexing => chained!(
            1.2, shader_storage_image_array_non_uniform_indexing in PhysicalDeviceDescriptorIndexingFeatures,
            EXT_DESCRIPTOR_INDEXING_NAME
        ),
        UniformTexelBufferIndexing => chained!(
            1.2, shader_uniform_texel_buffer_array_non_uniform_indexing in PhysicalDeviceDescriptorIndexingFeatures,
            EXT_DESCRIPTOR_INDEXING_NAME
        ),
        StorageTexelBufferIndexing => chained!(
            1.2, shader_storage_texel_buffer_array_non_uniform_indexing in PhysicalDeviceDescriptorIndexingFeatures,
            EXT_DESCRIPTOR_INDEXING_NAME
        ),
        RuntimeArrays => chained!(
            1.2, runtime_descriptor_array in PhysicalDeviceDescriptorIndexingFeatures,
            EXT_DESCRIPTOR_INDEXING_NAME
        ),
        OutputLayer => chained!(1.2, shader_output_layer, EXT_SHADER_VIEWPORT_INDEX_LAYER_NAME),
        OutputViewportIndex => chained!(1.2, shader_output_viewport_index, EXT_SHADER_VIEWPORT_INDEX_LAYER_NAME),
        Demote => chained!(
            1.3, shader_demote_to_helper_invocation in PhysicalDeviceShaderDemoteToHelperInvocationFeatures,
            EXT_SHADER_DEMOTE_TO_HELPER_INVOCATION_NAME
        ),
        BufferFloatAtomicAdd => chained!(
            shader_buffer_float32_atomic_add in PhysicalDeviceShaderAtomicFloatFeaturesEXT, EXT_SHADER_ATOMIC_FLOAT_NAME
        ),
        Barycentrics => chained!(
            fragment_shader_barycentric in PhysicalDeviceFragmentShaderBarycentricFeaturesKHR,
            KHR_FRAGMENT_SHADER_BARYCENTRIC_NAME
        ),
        PixelInterlock => chained!(
            fragment_shader_pixel_interlock in PhysicalDeviceFragmentShaderInterlockFeaturesEXT,
            EXT_FRAGMENT_SHADER_INTERLOCK_NAME
        ),
        MeshShader => chained!(mesh_shader in PhysicalDeviceMeshShaderFeaturesEXT, EXT_MESH_SHADER_NAME),
        TaskShader => chained!(task_shader in PhysicalDeviceMeshShaderFeaturesEXT, EXT_MESH_SHADER_NAME),
        RobustImages => chained!(robust_image_access2 in PhysicalDeviceRobustness2FeaturesEXT, EXT_ROBUSTNESS2_NAME),
        RobustBuffers => chained!(robust_buffer_access2 in PhysicalDeviceRobustness2FeaturesEXT, EXT_ROBUSTNESS2_NAME),
        NullDescriptor => chained!(null_descriptor in PhysicalDeviceRobustness2FeaturesEXT, EXT_ROBUSTNESS2_NAME),
        Maintenance8 => of_extension(c"VK_KHR_maintenance8", MAINTENANCE8_FEATURES, MAINTENANCE8),
        MaximalReconvergence => chained!(
            shader_maximal_reconvergence in PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
            KHR_SHADER_MAXIMAL_RECONVERGENCE_NAME
        ),
        UniformControlFlow => chained!(
            shader_subgroup_uniform_control_flow in PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR,
            KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_NAME
        ),
        PostDepthCoverage => Source::Extension(vk::EXT_POST_DEPTH_COVERAGE_NAME),
        RayQuery => chained!(ray_query in PhysicalDeviceRayQueryFeaturesKHR, KHR_RAY_QUERY_NAME),
        StencilExport => Source::Extension(vk::EXT_SHADER_STENCIL_EXPORT_NAME),

        SubgroupVote => Source::Subgroup(SubgroupFeatureFlags::VOTE),
        SubgroupArithmetic => Source::Subgroup(SubgroupFeatureFlags::ARITHMETIC),
        SubgroupBallot => Source::Subgroup(SubgroupFeatureFlags::BALLOT),
        SubgroupShuffle => Source::Subgroup(SubgroupFeatureFlags::SHUFFLE),
        SubgroupShuffleRelative => Source::Subgroup(SubgroupFeatureFlags::SHUFFLE_RELATIVE),
        SubgroupClustered => Source::Subgroup(SubgroupFeatureFlags::CLUSTERED),
        SubgroupQuad => Source::Subgroup(SubgroupFeatureFlags::QUAD),

        PreserveSpecials16 => {
            Source::FloatControl(|controls| controls.shader_signed_zero_inf_nan_preserve_float16 != 0)
        }
        PreserveSpecials32 => {
            Source::FloatControl(|controls| controls.shader_signed_zero_inf_nan_preserve_float32 != 0)
        }
        PreserveSpecials64 => {
            Source::FloatControl(|controls| controls.shader_signed_zero_inf_nan_preserve_float64 != 0)
        }
        PreserveDenormals16 => Source::FloatControl(|controls| preserves_denormals(controls, Width::Half)),
        PreserveDenormals64 => Source::FloatControl(|controls| preserves_denormals(controls, Width::Double)),
        FlushDenormals32 => Source::FloatControl(flushes_float_denormals),
        RoundToEven16 => Source::FloatControl(|controls| rounds_to_even(controls, Width::Half)),
        RoundToEven32 => Source::FloatControl(|controls| rounds_to_even(controls, Width::Float)),
        RoundToEven64 => Source::FloatControl(|controls| rounds_to_even(controls, Width::Double)),
        FloatControls2 => FLOAT_CONTROLS2,
        MemoryModel => chained!(
            1.2, vulkan_memory_model in PhysicalDeviceVulkanMemoryModelFeatures, KHR_VULKAN_MEMORY_MODEL_NAME
        ),
        MemoryModelDeviceScope => chained!(
            1.2, vulkan_memory_model_device_scope in PhysicalDeviceVulkanMemoryModelFeatures,
            KHR_VULKAN_MEMORY_MODEL_NAME
        ),
        CooperativeMatrix => {
            chained!(cooperative_matrix in PhysicalDeviceCooperativeMatrixFeaturesKHR, KHR_COOPERATIVE_MATRIX_NAME)
        }
        BFloat16 => bfloat16(SHADER_BFLOAT16_TYPE),
        BFloat16Matrix => bfloat16(SHADER_BFLOAT16_COOPERATIVE_MATRIX),
        Fma16 => shader_fma(Width::Half),
        Fma32 => shader_fma(Width::Float),
        Fma64 => shader_fma(Width::Double),
        _ => return None,
    };
    Some(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_feature_has_a_source() {
        let lacking: Vec<_> = Feature::ALL.iter().filter(|&&feature| source(feature).is_none()).collect();
        assert!(lacking.is_empty(), "{lacking:?}");
    }
}
