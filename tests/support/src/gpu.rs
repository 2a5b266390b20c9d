//! A device and its queue.

use crate::{Config, Instance, Owned};
use ash::vk;
use std::ops::Deref;
use std::sync::Mutex;

/// A failed call, and the layer's one message about it.
#[derive(Debug)]
pub struct Refusal {
    pub code: vk::Result,
    pub message: String,
}

pub struct Gpu {
    device: ash::Device,
    pub physical: vk::PhysicalDevice,
    queue: Mutex<vk::Queue>,
    pub instance: Instance,
}

impl Default for Gpu {
    fn default() -> Self {
        Self::new()
    }
}

impl Gpu {
    pub fn new() -> Self {
        Self::with(&Config::default())
    }

    /// Enables only what the application itself calls for. What shaders need is left to the layer.
    pub fn with(config: &Config) -> Self {
        let instance = Instance::new(config);
        let core = vk::PhysicalDeviceFeatures::default().independent_blend(true).image_cube_array(true);
        let core = core.robust_buffer_access(config.robustness);
        let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
        let mut newer = vk::PhysicalDeviceVulkan13Features::default()
            .dynamic_rendering(true)
            .inline_uniform_block(true)
            .private_data(true)
            .pipeline_creation_cache_control(true);
        let mut info =
            vk::DeviceCreateInfo::default().enabled_features(&core).push_next(&mut addresses).push_next(&mut newer);

        let mut extensions = Vec::new();
        macro_rules! optional {
            ($wanted:expr, $($name:ident),+ $(; $structure:ident.$feature:ident)?) => {
                $(let mut features = vk::$structure::default().$feature(true);)?
                if $wanted && $(instance.offers(vk::$name))&&+ {
                    extensions.extend([$(vk::$name.as_ptr()),+]);
                    $(info = info.push_next::<vk::$structure>(&mut features);)?
                }
            };
        }
        optional!(true, KHR_PUSH_DESCRIPTOR_NAME);
        optional!(true, KHR_MAINTENANCE5_NAME; PhysicalDeviceMaintenance5FeaturesKHR.maintenance5);
        optional!(true, KHR_MAINTENANCE6_NAME; PhysicalDeviceMaintenance6FeaturesKHR.maintenance6);
        optional!(!config.shader_objects, EXT_MESH_SHADER_NAME; PhysicalDeviceMeshShaderFeaturesEXT.mesh_shader);
        optional!(config.shader_objects, EXT_SHADER_OBJECT_NAME; PhysicalDeviceShaderObjectFeaturesEXT.shader_object);
        optional!(
            true, KHR_PIPELINE_LIBRARY_NAME, EXT_GRAPHICS_PIPELINE_LIBRARY_NAME;
            PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT.graphics_pipeline_library
        );
        optional!(
            true, EXT_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_NAME;
            PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT.rasterization_order_color_attachment_access
        );
        optional!(
            config.acceleration_structures, KHR_DEFERRED_HOST_OPERATIONS_NAME, KHR_ACCELERATION_STRUCTURE_NAME;
            PhysicalDeviceAccelerationStructureFeaturesKHR.acceleration_structure
        );
        let mut robustness =
            vk::PhysicalDeviceRobustness2FeaturesEXT::default().null_descriptor(true).robust_buffer_access2(true);
        if config.robustness && instance.offers(vk::EXT_ROBUSTNESS2_NAME) {
            extensions.push(vk::EXT_ROBUSTNESS2_NAME.as_ptr());
            info = info.push_next(&mut robustness);
        }
        // SAFETY: the create-info borrows all that it points to.
        unsafe { Self::from_info(instance, info.enabled_extension_names(&extensions)) }
    }

    /// For functions that choose a layer or a viewport, or are amplified. It has a `VkPhysicalDeviceVulkan12Features`
    /// to set them in, while on other devices the layer turns them on through their extension.
    pub fn layered() -> Self {
        let mut features = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
        let mut views = vk::PhysicalDeviceMultiviewFeatures::default().multiview(true);
        let info = vk::DeviceCreateInfo::default().push_next(&mut features).push_next(&mut views);
        // SAFETY: the create-info borrows all that it points to.
        unsafe { Self::from_info(Instance::new(&Config::default()), info) }
    }

    /// A device with the test's own features and extensions, and one queue.
    ///
    /// # Safety
    /// `info` is valid but for its queues.
    pub unsafe fn from_info(instance: Instance, info: vk::DeviceCreateInfo) -> Self {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let physical = instance.physical_device();
        // SAFETY: the caller's promise.
        unsafe {
            let device = instance.create_device(physical, &info.queue_create_infos(&queues), None).unwrap();
            Self { queue: Mutex::new(device.get_device_queue(0, 0)), device, physical, instance }
        }
    }

    pub fn limits(&self) -> vk::PhysicalDeviceLimits {
        // SAFETY: the handle is the instance's own.
        unsafe { self.instance.get_physical_device_properties(self.physical) }.limits
    }

    pub fn has_doubles(&self) -> bool {
        // SAFETY: the handle is the instance's own.
        let features = unsafe { self.instance.get_physical_device_features(self.physical) };
        features.shader_float64 != vk::FALSE
    }

    pub fn is_lavapipe(&self) -> bool {
        self.is_named("llvmpipe")
    }

    /// Whether it is the lavapipe of Debian 12, or an older one.
    pub fn is_mesa_22(&self) -> bool {
        // SAFETY: the handle is the instance's own.
        let properties = unsafe { self.instance.get_physical_device_properties(self.physical) };
        self.is_lavapipe() && vk::api_version_major(properties.driver_version) <= 22
    }

    pub fn is_swiftshader(&self) -> bool {
        self.is_named("SwiftShader")
    }

    fn is_named(&self, start: &str) -> bool {
        // SAFETY: the handle is the instance's own.
        let properties = unsafe { self.instance.get_physical_device_properties(self.physical) };
        properties.device_name_as_c_str().is_ok_and(|name| name.to_bytes().starts_with(start.as_bytes()))
    }

    /// Pairs a failed call with the one message that the layer must have sent for it.
    #[track_caller]
    pub fn refusal(&self, code: vk::Result) -> Refusal {
        self.instance.assert_valid();
        let messages = self.instance.take_refusals();
        assert_eq!(messages.len(), 1, "{code:?} came with {messages:?}");
        Refusal { code, message: messages.concat() }
    }

    /// Records commands, runs them, and waits. A barrier at each end orders them against the host and other calls.
    #[track_caller]
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) {
        // SAFETY: the pool and its buffer are used here alone, and the queue is locked.
        unsafe {
            let pool = self.own(self.create_command_pool(&Default::default(), None), ash::Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
            let commands = self.allocate_command_buffers(&info).unwrap();
            self.begin_command_buffer(commands[0], &Default::default()).unwrap();
            self.barrier(commands[0]);
            record(commands[0]);
            self.barrier(commands[0]);
            self.end_command_buffer(commands[0]).unwrap();
            self.instance.assert_valid();
            let queue = self.queue.lock().unwrap();
            self.queue_submit(*queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())
                .unwrap();
            self.queue_wait_idle(*queue).unwrap();
        }
        self.instance.assert_valid();
    }

    /// Orders everything before against everything after.
    pub fn barrier(&self, commands: vk::CommandBuffer) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let reads_and_writes = Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ;
        let all =
            [vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE).dst_access_mask(reads_and_writes)];
        let (before, after) = (Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
        // SAFETY: the buffer is being recorded.
        unsafe { self.cmd_pipeline_barrier(commands, before, after, Default::default(), &all, &[], &[]) };
    }

    pub(crate) fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        wanted: vk::MemoryPropertyFlags,
        flags: vk::MemoryAllocateFlags,
    ) -> Owned<'_, vk::DeviceMemory> {
        // SAFETY: the create-info borrows all that it points to.
        unsafe {
            let types = self.instance.get_physical_device_memory_properties(self.physical).memory_types;
            let fits =
                |&at: &u32| needs.memory_type_bits >> at & 1 != 0 && types[at as usize].property_flags.contains(wanted);
            let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).push_next(&mut flags);
            self.own(
                self.allocate_memory(&info.memory_type_index((0..32).find(fits).unwrap()), None),
                ash::Device::free_memory,
            )
        }
    }
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: all objects borrow the `Gpu`, so they are gone. Validation reports any that the layer left.
        unsafe { self.device.destroy_device(None) };
    }
}
