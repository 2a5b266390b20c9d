//! A device for benchmarks, and what its driver says about the code that it has made.

use crate::{Config, Function, Gpu, Grid, Instance, Launch, ash};
use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};
use std::collections::BTreeMap;

const STATISTICS: &std::ffi::CStr = vk::KHR_PIPELINE_EXECUTABLE_PROPERTIES_NAME;
const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

impl Gpu {
    /// With no validation, a choice of subgroup sizes, and statistics where the driver keeps any.
    pub fn for_benchmarks() -> Self {
        let instance = Instance::new(&Config { validation: false, ..Config::default() });
        let mut sizes = vk::PhysicalDeviceVulkan13Features::default().subgroup_size_control(true);
        let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
        let mut statistics =
            vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
        let extensions = [STATISTICS.as_ptr()];
        let mut info = vk::DeviceCreateInfo::default().push_next(&mut sizes).push_next(&mut addresses);
        if instance.offers(STATISTICS) {
            info = info.enabled_extension_names(&extensions).push_next(&mut statistics);
        }
        // SAFETY: the create-info borrows all that it points to.
        unsafe { Self::from_info(instance, info) }
    }

    /// The device's name, and its driver's.
    pub fn describe(&self) -> String {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: the handle is the instance's own.
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut properties) };
        let device = properties.properties;
        let names = [device.device_name_as_c_str(), driver.driver_name_as_c_str(), driver.driver_info_as_c_str()];
        names.map(|name| name.unwrap().to_string_lossy()).join(", ")
    }

    /// Whether [`Launch::statistics`] can be asked.
    pub fn keeps_statistics(&self) -> bool {
        self.instance.offers(STATISTICS)
    }

    fn has_choice_of_subgroup_size(&self) -> bool {
        let mut control = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut control);
        // SAFETY: the handle is the instance's own.
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut properties) };
        control.required_subgroup_size_stages.contains(COMPUTE) && control.min_subgroup_size < control.max_subgroup_size
    }

    /// As [`Self::prepare`], on a device [for benchmarks](Self::for_benchmarks). SPIR-V that is written for
    /// [`Self::subgroup_size`] gives that as `lanes`.
    pub fn prepare_to_measure(&self, kernel: &Function, grid: Grid, lanes: Option<u32>) -> Launch<'_> {
        let kernel = grid.specialize(kernel.clone());
        let bindings = self.bindings(&[(COMPUTE, &kernel)]);
        let stage = self.stage(COMPUTE, &kernel).unwrap();
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut info = vk::ComputePipelineCreateInfo::default().stage(stage.info()).layout(*bindings.layout);
        if let Some(lanes) = lanes
            && self.has_choice_of_subgroup_size()
        {
            size.required_subgroup_size = lanes;
            info.stage = info.stage.push_next(&mut size);
        }
        if self.keeps_statistics() {
            info.flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
        }
        // SAFETY: the create-info borrows all that it points to.
        let created = unsafe { self.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        Launch { pipeline: self.one_pipeline(created).unwrap(), bindings, grid }
    }
}

impl Launch<'_> {
    /// The driver's counts, by its own names for them. The launch is from [`Gpu::prepare_to_measure`].
    pub fn statistics(&self) -> BTreeMap<String, u64> {
        let gpu = self.pipeline.gpu;
        let reports = ash::khr::pipeline_executable_properties::Device::new(&gpu.instance, gpu);
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(*self.pipeline);
        // SAFETY: the pipeline has captured its statistics, and a compute pipeline has an executable.
        let all = unsafe { reports.get_pipeline_executable_statistics(&executable) }.unwrap();
        let counts = all.iter().filter(|it| it.format == Format::UINT64 || it.format == Format::INT64);
        // SAFETY: the format says that the value is an integer of 64 bits.
        counts.map(|it| (it.name_as_c_str().unwrap().to_string_lossy().into(), unsafe { it.value.u64 })).collect()
    }
}
