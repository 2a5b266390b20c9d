//! The device as each shader stage sees it.

use super::features::Enabled;
use super::gpu::Gpu;
use crate::settings::Settings;
use airlift::{Feature, Target};
use ash::vk::{self, Format, ShaderStageFlags as Stages};

const SUBGROUP_FEATURES: [Feature; 6] = [
    Feature::SubgroupVote,
    Feature::SubgroupArithmetic,
    Feature::SubgroupBallot,
    Feature::SubgroupShuffle,
    Feature::SubgroupQuad,
    Feature::SubgroupExtendedTypes,
];

/// The formats that Metal allows in a `read_write` texture.
#[rustfmt::skip]
const READ_WRITE_FORMATS: [Format; 18] = [
    Format::R8_UNORM, Format::R8_UINT, Format::R8_SINT, Format::R16_SFLOAT, Format::R16_UINT, Format::R16_SINT,
    Format::R32_SFLOAT, Format::R32_UINT, Format::R32_SINT,
    Format::R8G8B8A8_UNORM, Format::R8G8B8A8_UINT, Format::R8G8B8A8_SINT,
    Format::R16G16B16A16_SFLOAT, Format::R16G16B16A16_UINT, Format::R16G16B16A16_SINT,
    Format::R32G32B32A32_SFLOAT, Format::R32G32B32A32_UINT, Format::R32G32B32A32_SINT,
];

pub struct Abilities {
    pub enabled: Enabled,
    pub limits: vk::PhysicalDeviceLimits,
    /// Those of [`READ_WRITE_FORMATS`] that a shader may not read unless it names the format, which AIR never does.
    pub unreadable_formats: Vec<Format>,
    subgroups: Subgroups,
    kernel: Target,
    mesh: vk::PhysicalDeviceMeshShaderPropertiesEXT<'static>,
}

struct Subgroups {
    stages: Stages,
    /// What a stage gets if it asks for nothing.
    default_size: u32,
    sizes: (u32, u32),
    stages_that_choose: Stages,
}

impl Subgroups {
    /// The size to require, if there is a choice: the nearest to the SIMD width.
    fn choice(&self, stage: Stages, simd_width: u32) -> Option<u32> {
        let (least, most) = self.sizes;
        // Requiring the only size would add nothing but a limit on the subgroups in a workgroup.
        (self.stages_that_choose.contains(stage) && least < most).then(|| simd_width.clamp(least, most))
    }
}

impl Abilities {
    pub(super) fn new(gpu: &Gpu, enabled: Enabled, settings: &Settings) -> Self {
        let basic: vk::PhysicalDeviceSubgroupProperties = gpu.properties(true);
        let control: vk::PhysicalDeviceSubgroupSizeControlProperties = gpu.properties(enabled.subgroup_size_control);
        let subgroups = Subgroups {
            stages: basic.supported_stages,
            default_size: basic.subgroup_size,
            sizes: (control.min_subgroup_size, control.max_subgroup_size),
            stages_that_choose: control.required_subgroup_size_stages,
        };
        let limits = gpu.properties.limits;
        let is_llvmpipe =
            gpu.properties.device_name_as_c_str().is_ok_and(|name| name.to_bytes().starts_with(b"llvmpipe"));
        let mut kernel = Target::default();
        kernel.vulkan_minor = gpu.minor;
        kernel.features = enabled.features;
        kernel.viewport_layer_extension = enabled.viewport_layer_extension;
        kernel.lockstep_subgroups = is_llvmpipe;
        if is_llvmpipe {
            // Its stacks of masks have 80 entries, a few of which it takes for itself.
            kernel.max_nesting = 76;
        }
        // Mesa 22.3 has only the first fault, and 26.2 only the second. Those between are taken to have both.
        let mesa = vk::api_version_major(gpu.properties.driver_version);
        kernel.leaky_loops = is_llvmpipe && mesa < 26;
        kernel.eager_branches = is_llvmpipe && mesa > 22;
        kernel.slow_compiler = is_llvmpipe;
        kernel.fused_multiply_add = !is_llvmpipe;
        kernel.simd_width = settings.simd_width;
        kernel.max_workgroup_size = limits.max_compute_work_group_size;
        kernel.max_workgroup_invocations = limits.max_compute_work_group_invocations;
        kernel.max_workgroup_memory = limits.max_compute_shared_memory_size;
        let is_unreadable = |&format: &Format| {
            gpu.core_features.shader_storage_image_read_without_format == vk::FALSE
                && !gpu.format_features(format).contains(vk::FormatFeatureFlags2::STORAGE_READ_WITHOUT_FORMAT)
        };
        Self {
            unreadable_formats: READ_WRITE_FORMATS.into_iter().filter(is_unreadable).collect(),
            enabled,
            limits,
            subgroups,
            kernel,
            mesh: gpu.properties(enabled.features.contains(Feature::MeshShader)),
        }
    }

    /// The subgroup size that `stage` has to ask for, if it cannot count on the default.
    pub fn required_subgroup_size(&self, stage: Stages) -> Option<u32> {
        self.subgroups.choice(stage, self.kernel.simd_width)
    }

    pub fn target(&self, stage: Stages) -> Target {
        let mut target = self.kernel.clone();
        let size = self.required_subgroup_size(stage).unwrap_or(self.subgroups.default_size);
        // The translator's least size is 4. Below that, subgroups are of no use.
        target.subgroup_size = size.max(4);
        if size < 4 || !self.subgroups.stages.contains(stage) {
            SUBGROUP_FEATURES.into_iter().for_each(|feature| target.features.remove(feature));
        }
        let mesh = &self.mesh;
        (target.max_workgroup_size, target.max_workgroup_invocations, target.max_workgroup_memory) = match stage {
            _ if !target.features.contains(Feature::MeshShader) => return target,
            Stages::MESH_EXT => {
                (mesh.max_mesh_work_group_size, mesh.max_mesh_work_group_invocations, mesh.max_mesh_shared_memory_size)
            }
            Stages::TASK_EXT => {
                (mesh.max_task_work_group_size, mesh.max_task_work_group_invocations, mesh.max_task_shared_memory_size)
            }
            _ => return target,
        };
        target
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_nearest_to_32_is_required_where_there_is_a_choice() {
        let choice = |sizes, stage| {
            let stages_that_choose = Stages::COMPUTE;
            Subgroups { stages: Stages::ALL, default_size: 64, sizes, stages_that_choose }.choice(stage, 32)
        };
        assert_eq!(choice((32, 64), Stages::COMPUTE), Some(32));
        assert_eq!(choice((8, 32), Stages::COMPUTE), Some(32));
        assert_eq!(choice((64, 128), Stages::COMPUTE), Some(64));
        assert_eq!(choice((4, 16), Stages::COMPUTE), Some(16));
        assert_eq!(choice((64, 64), Stages::COMPUTE), None);
        assert_eq!(choice((32, 64), Stages::FRAGMENT), None);
    }
}
