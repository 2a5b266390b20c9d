//! What a device can do, in the translator's terms.
//!
//! The physical device's limits and the enabled features go in, and an [`airlift::Target`] for each shader stage comes
//! out. Stages differ in their subgroups and in their workgroup limits.

use super::features::EnabledFeatures;
use super::physical::PhysicalDevice;
use crate::settings::Settings;
use airlift::{Feature, Target};
use ash::vk::{self, Format, ShaderStageFlags as Stages};

/// The least size that the translator takes. Below it, subgroups are of no use.
const MIN_SUBGROUP_SIZE: u32 = 4;

const COMPONENTS_PER_LOCATION: u32 = 4;

/// llvmpipe's stacks of masks have 80 entries, a few of which it takes for itself.
const LLVMPIPE_MAX_NESTING: u32 = 76;

const NVIDIA_VENDOR_ID: u32 = 0x10de;
const QUALCOMM_VENDOR_ID: u32 = 0x5143;
const INTEL_VENDOR_ID: u32 = 0x8086;
/// The registers of one of Intel's subgroups. Each has a word for each lane of the least size.
const INTEL_REGISTERS: u32 = 128;

/// What a stage without subgroups lacks.
const SUBGROUP_FEATURES: [Feature; 10] = [
    Feature::SubgroupVote,
    Feature::SubgroupArithmetic,
    Feature::SubgroupBallot,
    Feature::SubgroupShuffle,
    Feature::SubgroupShuffleRelative,
    Feature::SubgroupClustered,
    Feature::SubgroupQuad,
    Feature::SubgroupExtendedTypes,
    Feature::MaximalReconvergence,
    Feature::UniformControlFlow,
];

/// The formats that Metal allows in a `read_write` texture.
#[rustfmt::skip]
const READ_WRITE_FORMATS: [Format; 18] = [
    Format::R8_UNORM, Format::R8_UINT, Format::R8_SINT,
    Format::R16_SFLOAT, Format::R16_UINT, Format::R16_SINT,
    Format::R32_SFLOAT, Format::R32_UINT, Format::R32_SINT,
    Format::R8G8B8A8_UNORM, Format::R8G8B8A8_UINT, Format::R8G8B8A8_SINT,
    Format::R16G16B16A16_SFLOAT, Format::R16G16B16A16_UINT, Format::R16G16B16A16_SINT,
    Format::R32G32B32A32_SFLOAT, Format::R32G32B32A32_UINT, Format::R32G32B32A32_SINT,
];

pub struct Capabilities {
    pub enabled: EnabledFeatures,
    pub limits: vk::PhysicalDeviceLimits,
    /// All zero if the device has no sets that are updated after binding.
    pub update_after_bind_limits: vk::PhysicalDeviceDescriptorIndexingProperties<'static>,
    /// Those of [`READ_WRITE_FORMATS`] that a shader may not read unless it names the format, which AIR never does.
    pub unreadable_formats: Vec<Format>,
    subgroups: Subgroups,
    /// What the stages' targets start from. It has the workgroup limits of kernels, and no subgroup size yet.
    base_target: Target,
    /// `None` unless mesh shaders are enabled.
    mesh: Option<vk::PhysicalDeviceMeshShaderPropertiesEXT<'static>>,
}

impl Capabilities {
    /// The most anisotropy that a sampler may have.
    pub fn anisotropy_limit(&self) -> u32 {
        if self.enabled.sampler_anisotropy { self.limits.max_sampler_anisotropy as u32 } else { 1 }
    }

    pub(super) fn new(physical: &PhysicalDevice, enabled: EnabledFeatures, settings: &Settings) -> Self {
        let has_mesh_shaders = enabled.translator.contains(Feature::MeshShader);
        let has_indexing = physical.minor_version >= 2 || physical.has_extension(vk::EXT_DESCRIPTOR_INDEXING_NAME);
        Self {
            enabled,
            update_after_bind_limits: if has_indexing { physical.properties() } else { Default::default() },
            limits: physical.core_properties.limits,
            subgroups: Subgroups::query(physical, &enabled),
            unreadable_formats: find_unreadable_formats(physical),
            base_target: base_target(physical, &enabled, settings),
            mesh: if has_mesh_shaders { Some(physical.properties()) } else { None },
        }
    }

    /// Whether `stage` has to ask for its subgroup size, since it cannot count on the default.
    pub fn can_require_subgroup_size(&self, stage: Stages) -> bool {
        self.required_subgroup_size(stage).is_some()
    }

    fn required_subgroup_size(&self, stage: Stages) -> Option<u32> {
        self.subgroups.choose_size(stage, self.base_target.simd_width)
    }

    /// The device as `stage` sees it.
    pub fn target(&self, stage: Stages) -> Target {
        let mut target = self.base_target.clone();

        let required_size = self.required_subgroup_size(stage);
        if required_size.is_some() {
            target.max_workgroup_subgroups = Some(self.subgroups.max_per_workgroup);
            if let Some(bytes) = self.subgroups.register_bytes {
                target.subgroup_register_bytes = Some(bytes);
                target.min_subgroup_size = Some(self.subgroups.min_size);
            }
        }
        let subgroup_size = required_size.unwrap_or(self.subgroups.default_size);
        target.subgroup_size = subgroup_size.max(MIN_SUBGROUP_SIZE);
        if subgroup_size < MIN_SUBGROUP_SIZE || !self.subgroups.supported_stages.contains(stage) {
            for feature in SUBGROUP_FEATURES {
                target.features.remove(feature);
            }
        }
        if !self.subgroups.quad_stages.contains(stage) {
            target.features.remove(Feature::SubgroupQuad);
        }

        // Vulkan promises cooperative matrices only to kernels.
        if stage != Stages::COMPUTE {
            target.matrix_shapes.clear();
        }

        match (&self.mesh, stage) {
            (Some(mesh), Stages::MESH_EXT) => {
                target.max_workgroup_size = mesh.max_mesh_work_group_size;
                target.max_workgroup_invocations = mesh.max_mesh_work_group_invocations;
                target.max_workgroup_memory = mesh.max_mesh_shared_memory_size;
            }
            (Some(mesh), Stages::TASK_EXT) => {
                target.max_workgroup_size = mesh.max_task_work_group_size;
                target.max_workgroup_invocations = mesh.max_task_work_group_invocations;
                target.max_workgroup_memory = mesh.max_task_shared_memory_size;
            }
            _ => {}
        }
        target
    }
}

fn base_target(physical: &PhysicalDevice, enabled: &EnabledFeatures, settings: &Settings) -> Target {
    let limits = &physical.core_properties.limits;
    let mut target = Target::default();
    target.vulkan_minor = physical.minor_version;
    target.features = enabled.translator;
    target.viewport_layer_extension = enabled.viewport_layer_extension;
    target.simd_width = settings.simd_width;
    target.max_workgroup_size = limits.max_compute_work_group_size;
    target.max_workgroup_invocations = limits.max_compute_work_group_invocations;
    target.max_workgroup_memory = limits.max_compute_shared_memory_size;
    target.max_uniform_buffer_range = limits.max_uniform_buffer_range;
    let varying_components = limits.max_vertex_output_components.min(limits.max_fragment_input_components);
    target.varying_locations = target.varying_locations.min(varying_components / COMPONENTS_PER_LOCATION);
    target.fused_multiply_add = is_known_to_fuse(physical);
    target.matrix_shapes = super::matrices::shapes(physical, enabled.translator);
    set_driver_quirks(&mut target, &physical.core_properties);
    target
}

/// Tells the translator what no Vulkan query says about a driver.
fn set_driver_quirks(target: &mut Target, properties: &vk::PhysicalDeviceProperties) {
    let is_named = |start| properties.device_name_as_c_str().is_ok_and(|name| name.to_bytes().starts_with(start));
    let is_llvmpipe = is_named("llvmpipe".as_bytes());
    target.slow_shuffles = properties.vendor_id == QUALCOMM_VENDOR_ID;
    target.lockstep_subgroups = is_llvmpipe;
    target.slow_compiler = is_llvmpipe;
    target.exact_division = is_llvmpipe;
    target.aligned_vectors = properties.vendor_id == NVIDIA_VENDOR_ID;
    if is_llvmpipe {
        target.max_nesting = LLVMPIPE_MAX_NESTING;
    }
    // Mesa 22.3 has only the first fault, and 26.2 only the second. Those between are taken to have both.
    let mesa_version = vk::api_version_major(properties.driver_version);
    target.leaky_loops = is_llvmpipe && mesa_version < 26;
    target.eager_branches = is_llvmpipe && mesa_version > 22;
    if is_named("SwiftShader".as_bytes()) {
        target.leaky_loops = true;
        target.inexact_unsigned_conversion = true;
        target.faulty_samplers = true;
        // It also computes wrong results in some loops that it is asked to unroll.
        target.slow_compiler = true;
    }
}

/// Vulkan lets any driver round twice in `Fma`, and no query tells which do.
fn is_known_to_fuse(physical: &PhysicalDevice) -> bool {
    use vk::DriverId as Driver;
    if physical.minor_version < 2 && !physical.has_extension(vk::KHR_DRIVER_PROPERTIES_NAME) {
        return false;
    }
    let driver: vk::PhysicalDeviceDriverProperties = physical.properties();
    match driver.driver_id {
        Driver::NVIDIA_PROPRIETARY | Driver::MESA_NVK | Driver::INTEL_OPEN_SOURCE_MESA | Driver::MESA_AGXV => true,
        // Both fusing and shading rates came with Navi 21.
        Driver::MESA_RADV => physical.has_extension(vk::KHR_FRAGMENT_SHADING_RATE_NAME),
        _ => false,
    }
}

fn find_unreadable_formats(physical: &PhysicalDevice) -> Vec<Format> {
    if physical.core_features.shader_storage_image_read_without_format != vk::FALSE {
        return Vec::new();
    }
    let readable = vk::FormatFeatureFlags2::STORAGE_READ_WITHOUT_FORMAT;
    READ_WRITE_FORMATS.into_iter().filter(|&format| !physical.format_features(format).contains(readable)).collect()
}

struct Subgroups {
    supported_stages: Stages,
    /// The stages that have quad operations, if they have subgroups and the device has such operations.
    quad_stages: Stages,
    /// What a stage gets if it asks for nothing.
    default_size: u32,
    /// The stages that may ask for a size from `min_size` to `max_size`.
    size_control_stages: Stages,
    min_size: u32,
    max_size: u32,
    /// The most subgroups in a workgroup that asks for a size.
    max_per_workgroup: u32,
    /// The bytes in a subgroup's registers, if that does not depend on its size.
    register_bytes: Option<u32>,
}

impl Subgroups {
    fn query(physical: &PhysicalDevice, enabled: &EnabledFeatures) -> Self {
        let basic: vk::PhysicalDeviceSubgroupProperties = physical.properties();
        let control: vk::PhysicalDeviceSubgroupSizeControlProperties =
            if enabled.subgroup_size_control { physical.properties() } else { Default::default() };
        let is_intel = physical.core_properties.vendor_id == INTEL_VENDOR_ID;
        let has_quads_everywhere = basic.quad_operations_in_all_stages != vk::FALSE;
        Self {
            supported_stages: basic.supported_stages,
            quad_stages: if has_quads_everywhere { Stages::ALL } else { Stages::FRAGMENT | Stages::COMPUTE },
            default_size: basic.subgroup_size,
            size_control_stages: control.required_subgroup_size_stages,
            min_size: control.min_subgroup_size,
            max_size: control.max_subgroup_size,
            max_per_workgroup: control.max_compute_workgroup_subgroups,
            register_bytes: is_intel.then_some(INTEL_REGISTERS * control.min_subgroup_size * u32::BITS / u8::BITS),
        }
    }

    /// The size nearest to the SIMD width, if there is a choice.
    fn choose_size(&self, stage: Stages, simd_width: u32) -> Option<u32> {
        // Requiring the only size would add nothing but a limit on the subgroups in a workgroup.
        let has_choice = self.size_control_stages.contains(stage) && self.min_size < self.max_size;
        if has_choice { Some(simd_width.clamp(self.min_size, self.max_size)) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(min_size: u32, max_size: u32, stage: Stages) -> Option<u32> {
        let subgroups = Subgroups {
            supported_stages: Stages::ALL,
            quad_stages: Stages::ALL,
            max_per_workgroup: 64,
            register_bytes: None,
            default_size: 64,
            size_control_stages: Stages::COMPUTE,
            min_size,
            max_size,
        };
        subgroups.choose_size(stage, 32)
    }

    #[test]
    fn the_size_nearest_to_32_is_required_where_there_is_a_choice() {
        assert_eq!(choose(32, 64, Stages::COMPUTE), Some(32));
        assert_eq!(choose(8, 32, Stages::COMPUTE), Some(32));
        assert_eq!(choose(64, 128, Stages::COMPUTE), Some(64));
        assert_eq!(choose(4, 16, Stages::COMPUTE), Some(16));
        assert_eq!(choose(64, 64, Stages::COMPUTE), None);
        assert_eq!(choose(32, 64, Stages::FRAGMENT), None);
    }
}
