//! A small Vulkan application, which finds out by trying.
//!
//! The names of layers go in. Out come the devices, what the layer makes of each, and the order that the loader has
//! really given the layers, which no query tells.

use airlift::StageTargets;
use airlift_vulkan::Commands;
use anyhow::{Context, Result};
use ash::vk;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// The layer enables mesh shaders and ray queries only for an application that enables these. From Vulkan 1.2 on, they
/// depend on no others.
const APPLICATION_EXTENSIONS: [&CStr; 3] =
    [vk::EXT_MESH_SHADER_NAME, vk::KHR_ACCELERATION_STRUCTURE_NAME, vk::KHR_DEFERRED_HOST_OPERATIONS_NAME];

/// An instance with some layers on.
pub struct Probe {
    entry: ash::Entry,
    instance: ash::Instance,
}

impl Probe {
    pub fn new(entry: &ash::Entry, layers: &[&str]) -> Result<Self> {
        let names = layers.iter().map(|&name| CString::new(name)).collect::<Result<Vec<_>, _>>()?;
        let name_pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let extensions = [vk::EXT_DEBUG_UTILS_NAME.as_ptr()];
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&name_pointers)
            .enabled_extension_names(&extensions);
        // SAFETY: all that the create-info points to lives to the end of this function.
        let instance = unsafe { entry.create_instance(&info, None) }?;
        Ok(Self { entry: entry.clone(), instance })
    }

    /// The other methods take only these handles.
    pub fn physical_devices(&self) -> Result<Vec<vk::PhysicalDevice>> {
        // SAFETY: the instance is alive.
        Ok(unsafe { self.instance.enumerate_physical_devices() }?)
    }

    pub fn properties(&self, physical_device: vk::PhysicalDevice) -> vk::PhysicalDeviceProperties {
        // SAFETY: the handle is one of this instance's.
        unsafe { self.instance.get_physical_device_properties(physical_device) }
    }

    /// Whether a shader may read the commonest format of `read_write` textures without naming it, which AIR never does.
    pub fn reads_without_format(&self, physical_device: vk::PhysicalDevice) -> bool {
        // SAFETY: the handle is one of this instance's.
        let features = unsafe { self.instance.get_physical_device_features(physical_device) };
        if self.properties(physical_device).api_version < vk::API_VERSION_1_3 {
            return features.shader_storage_image_read_without_format != vk::FALSE;
        }
        let format = vk::Format::R32_SFLOAT;
        let mut flags = vk::FormatProperties3::default();
        let mut properties = vk::FormatProperties2::default().push_next(&mut flags);
        // SAFETY: the same handle, and Vulkan 1.3 has the chained structure.
        unsafe { self.instance.get_physical_device_format_properties2(physical_device, format, &mut properties) };
        flags.optimal_tiling_features.contains(vk::FormatFeatureFlags2::STORAGE_READ_WITHOUT_FORMAT)
    }

    pub fn targets(&self, physical_device: vk::PhysicalDevice) -> Result<StageTargets> {
        self.with_device(physical_device, |device| {
            // SAFETY: the device is this instance's, and outlives the closure.
            let commands = unsafe { Commands::load(&self.instance, device.handle()) };
            let commands = commands.context("the layer's library did not load; VK_LOADER_DEBUG=error says why")?;
            Ok(StageTargets {
                kernel: commands.target(vk::ShaderStageFlags::COMPUTE)?,
                vertex: commands.target(vk::ShaderStageFlags::VERTEX)?,
                fragment: commands.target(vk::ShaderStageFlags::FRAGMENT)?,
                mesh: commands.target(vk::ShaderStageFlags::MESH_EXT)?,
                object: commands.target(vk::ShaderStageFlags::TASK_EXT)?,
            })
        })
    }

    /// Creates a module from an empty library. Validation objects to that only if it is above the layer.
    pub fn validation_sees_air(&self) -> Result<bool> {
        let physical_device = *self.physical_devices()?.first().context("there is no device")?;
        let debug_utils = ash::ext::debug_utils::Instance::new(&self.entry, &self.instance);
        let messenger_info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(note_validation_error));
        let library = empty_metallib();
        let module_info = vk::ShaderModuleCreateInfo::default().code(&library);

        self.with_device(physical_device, |device| {
            // SAFETY: the instance has the extension enabled.
            let messenger = unsafe { debug_utils.create_debug_utils_messenger(&messenger_info, None) }?;
            // SAFETY: the layer is on, so no driver sees this code.
            if let Ok(module) = unsafe { device.create_shader_module(&module_info, None) } {
                // SAFETY: nothing uses the module.
                unsafe { device.destroy_shader_module(module, None) };
            }
            // SAFETY: no other thread is in a Vulkan command.
            unsafe { debug_utils.destroy_debug_utils_messenger(messenger, None) };
            Ok(HAS_VALIDATION_ERROR.load(Relaxed))
        })
    }

    /// Runs `body` with a new device. It must leave no object of that device behind.
    fn with_device<T>(
        &self,
        physical_device: vk::PhysicalDevice,
        body: impl FnOnce(&ash::Device) -> Result<T>,
    ) -> Result<T> {
        let extensions = self.application_extensions(physical_device)?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        // SAFETY: the create-info borrows all that it points to, and every device has a queue in its first family.
        let device = unsafe { self.instance.create_device(physical_device, &info, None) }?;
        let result = body(&device);
        // SAFETY: `body` has left no object.
        unsafe { device.destroy_device(None) };
        result
    }

    /// Those of [`APPLICATION_EXTENSIONS`] that the device has.
    fn application_extensions(&self, physical_device: vk::PhysicalDevice) -> Result<Vec<*const c_char>> {
        if self.properties(physical_device).api_version < vk::API_VERSION_1_2 {
            return Ok(Vec::new());
        }
        // SAFETY: the handle is one of this instance's.
        let offered = unsafe { self.instance.enumerate_device_extension_properties(physical_device) }?;
        let is_offered = |name: &&CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(*name));
        Ok(APPLICATION_EXTENSIONS.into_iter().filter(is_offered).map(CStr::as_ptr).collect())
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        // SAFETY: no method leaves an object of the instance behind.
        unsafe { self.instance.destroy_instance(None) };
    }
}

static HAS_VALIDATION_ERROR: AtomicBool = AtomicBool::new(false);

extern "system" fn note_validation_error(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _types: vk::DebugUtilsMessageTypeFlagsEXT,
    _data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _user_data: *mut c_void,
) -> vk::Bool32 {
    HAS_VALIDATION_ERROR.store(true, Relaxed);
    vk::FALSE
}

/// A metallib that is only a header, as words.
fn empty_metallib() -> Vec<u32> {
    const HEADER_SIZE: u32 = 88;
    const FILE_SIZE_WORD: usize = 4;
    const FUNCTION_LIST_OFFSET_WORD: usize = 6;

    let mut words = vec![0; HEADER_SIZE as usize / size_of::<u32>()];
    words[0] = u32::from_le_bytes(*b"MTLB");
    words[FILE_SIZE_WORD] = HEADER_SIZE;
    words[FUNCTION_LIST_OFFSET_WORD] = HEADER_SIZE;
    words
}
