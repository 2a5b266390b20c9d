//! An instance with the layer on, and the messages that it receives.

use crate::{layer_folder, pack, skip};
use ash::vk;
use std::ffi::{CStr, CString, c_void};
use std::mem;
use std::ops::Deref;
use std::sync::{LazyLock, Mutex};

const LAYER: &CStr = c"VK_LAYER_AIRLIFT_metal_air";
const VALIDATION: &CStr = c"VK_LAYER_KHRONOS_validation";

static ENTRY: LazyLock<ash::Entry> =
    // SAFETY: this loads the system's loader, as any application does.
    LazyLock::new(|| unsafe { ash::Entry::load() }.expect("no Vulkan loader; run scripts/setup.sh"));

/// A pack has no room for the validation layer, so it goes without where the machine has none.
static CAN_VALIDATE: LazyLock<bool> = LazyLock::new(|| {
    if pack::filled().is_none() {
        return true;
    }
    // SAFETY: the command has no requirements.
    let layers = unsafe { ENTRY.enumerate_instance_layer_properties() }.unwrap();
    let is_installed = layers.iter().any(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION));
    if !is_installed {
        skip("the machine has no validation layer, so no test of this program is validated");
    }
    is_installed
});

#[derive(Clone)]
pub struct Config {
    pub layer: bool,
    pub validation: bool,
    /// The application's minor Vulkan version.
    pub minor: u32,
    /// The engine's name in `VkApplicationInfo`.
    pub engine: &'static CStr,
    /// Passed through `VK_EXT_layer_settings`.
    pub settings: Vec<(String, String)>,
    /// Whether [`crate::Gpu`] enables `VK_EXT_shader_object` where the device has it.
    pub shader_objects: bool,
    /// Whether [`crate::Gpu`] enables `nullDescriptor` and `robustBufferAccess2`.
    pub robustness: bool,
    /// Whether [`crate::Gpu`] enables `VK_KHR_acceleration_structure` where the device has it.
    pub acceleration_structures: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            layer: true,
            validation: true,
            minor: 3,
            engine: c"tests",
            settings: Vec::new(),
            shader_objects: false,
            robustness: false,
            acceleration_structures: false,
        }
    }
}

impl Config {
    /// Such as `flip_y`, or `simd_width` to run the 32-lane strategies on a narrow device.
    pub fn setting(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push((name.into(), value.to_string()));
        self
    }
}

#[derive(Default)]
struct Messages {
    refusals: Vec<String>,
    warnings: Vec<String>,
    invalid: Vec<String>,
}

pub struct Instance {
    pub entry: ash::Entry,
    raw: ash::Instance,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: Box<Mutex<Messages>>,
}

unsafe extern "system" fn receive(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the loader passes valid data, and the messages outlive the messenger.
    let (text, messages) = unsafe { ((*data).message_as_c_str(), &*messages.cast::<Mutex<Messages>>()) };
    let (text, mut messages) = (text.unwrap_or_default().to_string_lossy().into_owned(), messages.lock().unwrap());
    match (text.starts_with("Airlift: "), severity == vk::DebugUtilsMessageSeverityFlagsEXT::ERROR) {
        (true, true) => messages.refusals.push(text),
        (true, false) => messages.warnings.push(text),
        // Debian 12's validation layer is older than VK_EXT_layer_settings.
        (false, true) if text.contains("unknown VkStructureType (1000496000)") => {}
        (false, true) => {
            // At once, since the driver may not survive what comes next.
            eprintln!("{text}");
            messages.invalid.push(text);
        }
        (false, false) => {}
    }
    vk::FALSE
}

impl Instance {
    pub fn new(config: &Config) -> Self {
        layer_folder();
        let layers = [(config.layer, LAYER), (config.validation && *CAN_VALIDATE, VALIDATION)];
        let layers: Vec<_> = layers.iter().filter(|layer| layer.0).map(|layer| layer.1.as_ptr()).collect();
        let c_string = |text: &String| CString::new(text.as_str()).unwrap();
        let texts: Vec<_> = config.settings.iter().map(|(name, value)| (c_string(name), c_string(value))).collect();
        let values: Vec<_> = texts.iter().map(|(_, value)| value.as_ptr()).collect();
        let settings: Vec<_> = (texts.iter().zip(&values))
            .map(|((name, _), value)| vk::LayerSettingEXT {
                value_count: 1,
                p_values: std::ptr::from_ref(value).cast(),
                ..vk::LayerSettingEXT::default()
                    .layer_name(LAYER)
                    .setting_name(name)
                    .ty(vk::LayerSettingTypeEXT::STRING)
            })
            .collect();
        let mut settings_info = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        // Older loaders refuse VK_EXT_layer_settings by name, and pass its structure on all the same.
        let extensions = [vk::EXT_DEBUG_UTILS_NAME.as_ptr()];
        let application = vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, config.minor, 0));
        let application = application.engine_name(config.engine);
        let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_layer_names(&layers);
        let mut info = info.enabled_extension_names(&extensions);
        if !settings.is_empty() {
            info = info.push_next(&mut settings_info);
        }
        let messages = Box::<Mutex<Messages>>::default();
        let listen = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(
                vk::DebugUtilsMessageSeverityFlagsEXT::ERROR | vk::DebugUtilsMessageSeverityFlagsEXT::WARNING,
            )
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL | vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(receive))
            .user_data((&raw const *messages).cast_mut().cast());
        let mut listen_during_creation = listen.message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION);
        let info = info.push_next(&mut listen_during_creation);
        // SAFETY: the create-infos borrow all that they point to, and the box keeps the messages in place.
        unsafe {
            let raw = ENTRY.create_instance(&info, None).expect("no instance; run scripts/setup.sh");
            let messenger =
                ash::ext::debug_utils::Instance::new(&ENTRY, &raw).create_debug_utils_messenger(&listen, None);
            Self { entry: ENTRY.clone(), messenger: messenger.unwrap(), raw, messages }
        }
    }

    /// A GPU if there is one, else lavapipe.
    pub fn physical_device(&self) -> vk::PhysicalDevice {
        // SAFETY: the instance is alive.
        unsafe {
            let is_cpu = |&it: &_| self.get_physical_device_properties(it).device_type == vk::PhysicalDeviceType::CPU;
            self.enumerate_physical_devices().unwrap().into_iter().min_by_key(is_cpu).expect("no Vulkan device")
        }
    }

    /// Whether [`Self::physical_device`] offers an extension.
    pub fn offers(&self, extension: &CStr) -> bool {
        // SAFETY: the instance is alive.
        let offered = unsafe { self.enumerate_device_extension_properties(self.physical_device()) }.unwrap();
        offered.iter().any(|it| it.extension_name_as_c_str() == Ok(extension))
    }

    /// The layer's error messages since the last call.
    pub fn take_refusals(&self) -> Vec<String> {
        mem::take(&mut self.messages.lock().unwrap().refusals)
    }

    /// The layer's warnings since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        mem::take(&mut self.messages.lock().unwrap().warnings)
    }

    /// Validation's errors since the last call, for a test that breaks a rule on purpose.
    pub fn take_validation_errors(&self) -> Vec<String> {
        mem::take(&mut self.messages.lock().unwrap().invalid)
    }

    #[track_caller]
    pub fn assert_valid(&self) {
        let errors = self.take_validation_errors();
        assert!(errors.is_empty(), "validation errors:\n{}", errors.join("\n"));
    }
}

impl Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.raw
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every device is gone by now.
        unsafe {
            ash::ext::debug_utils::Instance::new(&self.entry, &self.raw)
                .destroy_debug_utils_messenger(self.messenger, None);
            self.raw.destroy_instance(None);
        }
        if !std::thread::panicking() {
            self.assert_valid();
            assert_eq!(self.take_refusals(), [""; 0], "refusals that the test did not look at");
        }
    }
}
