//! A loader above the layer and a driver below it, for devices and extensions that lavapipe cannot stand for.

use airlift_test_support::{Stage, layer_library, vk};
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::transmute_copy;
use std::ptr::{from_ref, null, null_mut};
use std::sync::LazyLock;
use vk::{Handle, StructureType, TaggedStructure};

#[repr(C)]
pub struct Negotiation {
    kind: u32,
    next: *mut c_void,
    pub version: u32,
    pub get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: usize,
}

pub fn negotiate(version: u32) -> Result<Negotiation, vk::Result> {
    static LIBRARY: LazyLock<libloading::Library> =
        LazyLock::new(|| unsafe { libloading::Library::new(layer_library()) }.unwrap());
    unsafe {
        let mut interface = Negotiation { kind: 1, version, ..std::mem::zeroed() };
        let negotiate = LIBRARY.get::<unsafe extern "system" fn(*mut Negotiation) -> vk::Result>(
            b"vkNegotiateLoaderLayerInterfaceVersion",
        );
        negotiate.unwrap()(&mut interface).result().map(|()| interface)
    }
}

#[derive(Clone, Copy)]
pub struct Gpu {
    pub minor: u32,
    pub subgroup_sizes: (u32, u32),
    /// Whether it has all features, or none.
    pub has_features: bool,
    /// An extension that the application enables.
    pub extension: Option<&'static CStr>,
}

impl Default for Gpu {
    fn default() -> Self {
        Self { minor: 3, subgroup_sizes: (32, 64), has_features: true, extension: None }
    }
}

/// A stage as the driver got it.
#[derive(Debug, PartialEq)]
pub struct Seen {
    pub code: Vec<u32>,
    pub flags: vk::PipelineShaderStageCreateFlags,
    pub required_sizes: Vec<u32>,
    pub has_constants: bool,
}

thread_local! {
    static GPU: RefCell<Gpu> = RefCell::default();
    /// A module's handle is its index here, plus one.
    static MODULES: RefCell<Vec<Vec<u32>>> = RefCell::default();
    static MESSAGES: RefCell<String> = RefCell::default();
    /// The `pEnabledFeatures` of the latest device.
    pub static CORE_FEATURES: RefCell<Option<vk::PhysicalDeviceFeatures>> = RefCell::default();
    static SEEN: RefCell<Vec<Seen>> = RefCell::default();
}

pub struct Mock {
    interface: Negotiation,
    instance: vk::Instance,
    pub device: vk::Device,
}

/// `VkLayerInstanceCreateInfo` or `VkLayerDeviceCreateInfo`, with its link.
#[repr(C)]
struct LoaderInfo(StructureType, *const c_void, u32, *const [*const (); 3], usize);

impl Mock {
    pub fn new(gpu: Gpu) -> Self {
        GPU.set(gpu);
        let interface = negotiate(2).unwrap();
        let link = [null(), look_up as *const (), look_up as *const ()];
        let (mut instance, mut device) = Default::default();
        unsafe {
            let command =
                |name: &CStr| interface.get_instance_proc_addr.unwrap()(vk::Instance::null(), name.as_ptr()).unwrap();
            let mut loader = LoaderInfo(StructureType::LOADER_INSTANCE_CREATE_INFO, null(), 0, &link, 0);
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let info = vk::InstanceCreateInfo { p_next: (&raw mut loader).cast(), ..Default::default() };
            let create: vk::PFN_vkCreateInstance = transmute_copy(&command(c"vkCreateInstance"));
            let extensions = [vk::EXT_DEBUG_UTILS_NAME.as_ptr()];
            create(&info.application_info(&application).enabled_extension_names(&extensions), null(), &mut instance)
                .result()
                .unwrap();
            assert!(loader.3.is_null(), "the layer must advance the link");

            let mut loader = LoaderInfo(StructureType::LOADER_DEVICE_CREATE_INFO, null(), 0, &link, 0);
            let info = vk::DeviceCreateInfo { p_next: (&raw mut loader).cast(), ..Default::default() };
            let extension = gpu.extension.map(CStr::as_ptr);
            let info = info.enabled_extension_names(extension.as_slice());
            let create: vk::PFN_vkCreateDevice = transmute_copy(&command(c"vkCreateDevice"));
            create(vk::PhysicalDevice::from_raw(instance.as_raw()), &info, null(), &mut device).result().unwrap();
        }
        Self { interface, instance, device }
    }

    pub fn command<F>(&self, name: &CStr) -> Option<F> {
        unsafe {
            self.interface.get_device_proc_addr.unwrap()(self.device, name.as_ptr()).map(|it| transmute_copy(&it))
        }
    }

    pub fn module(&self, code: &[u8]) -> vk::ShaderModule {
        self.object(c"vkCreateShaderModule", &Stage::code_info(code))
    }

    pub fn kernel<'a>(&self, code: &[u8], name: &'a CStr) -> vk::ComputePipelineCreateInfo<'a> {
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        vk::ComputePipelineCreateInfo::default().stage(stage.module(self.module(code)).name(name))
    }

    /// Calls one of the `vkCreate*Pipelines` commands that take no deferred operation.
    pub fn create_with<I>(&self, command: &CStr, info: &I) -> (vk::Result, vk::Pipeline) {
        type Create<I> = unsafe extern "system" fn(vk::Device, u64, u32, &I, usize, &mut vk::Pipeline) -> vk::Result;
        let mut pipeline = vk::Pipeline::from_raw(0xBAD);
        (unsafe { self.command::<Create<I>>(command).unwrap()(self.device, 0, 1, info, 0, &mut pipeline) }, pipeline)
    }

    pub fn create(&self, info: &vk::ComputePipelineCreateInfo) -> vk::Result {
        self.create_with(c"vkCreateComputePipelines", info).0
    }

    /// Calls a command that makes one object of one create-info.
    pub fn object<I, H: Default>(&self, command: &CStr, info: &I) -> H {
        type Create<I, H> = unsafe extern "system" fn(vk::Device, &I, usize, &mut H) -> vk::Result;
        let mut handle = H::default();
        unsafe { self.command::<Create<I, H>>(command).unwrap()(self.device, info, 0, &mut handle) }.result().unwrap();
        handle
    }

    pub fn take_messages(&self) -> String {
        MESSAGES.take()
    }

    pub fn take_seen(&self) -> Vec<Seen> {
        SEEN.take()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        unsafe {
            self.command::<vk::PFN_vkDestroyDevice>(c"vkDestroyDevice").unwrap()(self.device, null());
            let destroy = self.interface.get_instance_proc_addr.unwrap()(self.instance, c"vkDestroyInstance".as_ptr());
            transmute_copy::<_, vk::PFN_vkDestroyInstance>(&destroy)(self.instance, null());
        }
    }
}

unsafe fn all_in_chain<'a, T: TaggedStructure + 'a>(next: *const c_void) -> impl Iterator<Item = &'a mut T> {
    let non_null = |node: *mut vk::BaseOutStructure<'a>| (!node.is_null()).then_some(node);
    let nodes =
        std::iter::successors(non_null(next.cast_mut().cast()), move |&node| non_null(unsafe { (*node).p_next }));
    nodes.filter(|&node| unsafe { (*node).s_type } == T::STRUCTURE_TYPE).map(|node| unsafe { &mut *node.cast() })
}

unsafe extern "system" fn look_up(_: usize, name: *const c_char) -> *const () {
    match unsafe { CStr::from_ptr(name) }.to_str().unwrap() {
        "vkCreateInstance" => create_instance as _,
        "vkCreateDevice" => create_device as _,
        "vkEnumerateDeviceExtensionProperties" => no_extensions as _,
        "vkGetPhysicalDeviceProperties" => get_properties as _,
        "vkGetPhysicalDeviceProperties2" => get_properties2 as _,
        "vkGetPhysicalDeviceFeatures" => get_features as _,
        "vkGetPhysicalDeviceFeatures2" => get_features2 as _,
        "vkCreateShaderModule" => create_module as _,
        "vkCreateComputePipelines" => create_pipelines as _,
        "vkCreateGraphicsPipelines" => create_merged_pipeline as _,
        "vkGetPipelineKeyKHR" => get_pipeline_key as _,
        "vkCreatePipelineBinariesKHR" => create_binaries as _,
        "vkCreateDescriptorSetLayout" | "vkCreatePipelineLayout" => create_object as _,
        "vkCmdBindPipeline" => bind_pipeline as _,
        "vkSubmitDebugUtilsMessageEXT" => submit_message as _,
        "vkCreateShadersEXT" => null(),
        _ => succeed as _,
    }
}

extern "system" fn succeed() -> vk::Result {
    vk::Result::SUCCESS
}

/// A dispatchable object starts with a word that is unique to its instance or device.
extern "system" fn create_instance(_: usize, _: usize, handle: &mut u64) -> vk::Result {
    let object = Box::leak(Box::new(0));
    *object = from_ref(object) as u64;
    *handle = *object;
    succeed()
}

extern "system" fn create_object(_: usize, info: usize, allocator: usize, handle: &mut u64) -> vk::Result {
    create_instance(info, allocator, handle)
}

extern "system" fn create_device(
    _: usize,
    info: &vk::DeviceCreateInfo,
    allocator: usize,
    handle: &mut u64,
) -> vk::Result {
    CORE_FEATURES.set(unsafe { info.p_enabled_features.as_ref() }.copied());
    create_instance(0, allocator, handle)
}

extern "system" fn no_extensions(_: usize, _: usize, count: &mut u32, _: usize) -> vk::Result {
    *count = 0;
    succeed()
}

extern "system" fn get_properties(_: usize, properties: &mut vk::PhysicalDeviceProperties) {
    properties.api_version = vk::make_api_version(0, 1, GPU.with_borrow(|gpu| gpu.minor), 0);
    let limits = &mut properties.limits;
    (limits.max_compute_work_group_size, limits.max_compute_work_group_invocations) = ([1024; 3], 1024);
    (limits.max_compute_shared_memory_size, limits.max_bound_descriptor_sets) = (32768, 4);
    limits.max_per_stage_descriptor_samplers = 16;
    limits.max_descriptor_set_samplers = 96;
}

unsafe extern "system" fn get_properties2(_: usize, properties: &mut vk::PhysicalDeviceProperties2) {
    let (least, most) = GPU.with_borrow(|gpu| gpu.subgroup_sizes);
    for it in unsafe { all_in_chain::<vk::PhysicalDeviceSubgroupProperties>(properties.p_next) } {
        (it.subgroup_size, it.supported_stages) = (most, vk::ShaderStageFlags::COMPUTE);
        it.supported_operations = vk::SubgroupFeatureFlags::from_raw(0xFF);
    }
    for it in unsafe { all_in_chain::<vk::PhysicalDeviceSubgroupSizeControlProperties>(properties.p_next) } {
        (it.min_subgroup_size, it.max_subgroup_size) = (least, most);
        it.max_compute_workgroup_subgroups = 16;
        it.required_subgroup_size_stages = vk::ShaderStageFlags::COMPUTE;
    }
}

extern "system" fn get_features(_: usize, features: &mut [u32; size_of::<vk::PhysicalDeviceFeatures>() / 4]) {
    features.fill(GPU.with_borrow(|gpu| gpu.has_features.into()));
}

unsafe extern "system" fn get_features2(_: usize, features: &mut vk::PhysicalDeviceFeatures2) {
    for it in unsafe { all_in_chain::<vk::PhysicalDeviceSubgroupSizeControlFeatures>(features.p_next) } {
        let has = GPU.with_borrow(|gpu| gpu.has_features.into());
        (it.subgroup_size_control, it.compute_full_subgroups) = (has, has);
    }
    for it in unsafe { all_in_chain::<vk::PhysicalDeviceBufferDeviceAddressFeatures>(features.p_next) } {
        it.buffer_device_address = GPU.with_borrow(|gpu| gpu.has_features.into());
    }
}

unsafe extern "system" fn create_module(
    _: usize,
    info: &vk::ShaderModuleCreateInfo,
    _: usize,
    handle: &mut u64,
) -> vk::Result {
    let code = unsafe { std::slice::from_raw_parts(info.p_code, info.code_size / 4) }.to_vec();
    MODULES.with_borrow_mut(|modules| {
        modules.push(code);
        *handle = modules.len() as u64;
    });
    succeed()
}

unsafe extern "system" fn create_pipelines(
    _: usize,
    _: u64,
    _: u32,
    info: &vk::ComputePipelineCreateInfo,
    _: usize,
    handle: *mut u64,
) -> vk::Result {
    if let Some(handle) = unsafe { handle.as_mut() } {
        *handle = info.stage.module.as_raw();
    }
    let sizes = unsafe { all_in_chain::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(info.stage.p_next) };
    let (required_sizes, has_constants) =
        (sizes.map(|it| it.required_subgroup_size).collect(), !info.stage.p_specialization_info.is_null());
    let code = MODULES.with_borrow(|modules| modules[info.stage.module.as_raw() as usize - 1].clone());
    SEEN.with_borrow_mut(|seen| seen.push(Seen { code, flags: info.stage.flags, required_sizes, has_constants }));
    succeed()
}

/// Gives one handle to all pipelines with the same vertex attributes, as Vulkan allows for equal objects.
unsafe extern "system" fn create_merged_pipeline(
    _: usize,
    _: u64,
    _: u32,
    info: &vk::GraphicsPipelineCreateInfo,
    _: usize,
    handle: &mut u64,
) -> vk::Result {
    let mut hasher = DefaultHasher::new();
    if let Some(input) = unsafe { info.p_vertex_input_state.as_ref() } {
        for index in 0..input.vertex_attribute_description_count as usize {
            let attribute = unsafe { *input.p_vertex_attribute_descriptions.add(index) };
            (attribute.location, attribute.format, attribute.offset).hash(&mut hasher);
        }
    }
    *handle = hasher.finish();
    succeed()
}

unsafe extern "system" fn get_pipeline_key(_: usize, info: Option<&vk::BaseInStructure>, _: usize) -> vk::Result {
    info.map_or(succeed(), |info| unsafe { create_pipelines(0, 0, 1, &*info.p_next.cast(), 0, null_mut()) })
}

extern "system" fn bind_pipeline(_: usize, _: u32, _: u64) {
    MESSAGES.with_borrow_mut(|all| all.push_str("bound"));
}

/// `VkPipelineBinaryCreateInfoKHR`
#[repr(C)]
#[derive(Default)]
pub struct BinaryInfo<'a> {
    pub header_and_data: [usize; 3],
    pub pipeline: vk::Pipeline,
    pub pipeline_info: Option<&'a vk::BaseInStructure<'a>>,
}

unsafe extern "system" fn create_binaries(_: usize, info: &BinaryInfo, _: usize, _: usize) -> vk::Result {
    unsafe { get_pipeline_key(0, info.pipeline_info, 0) }
}

unsafe extern "system" fn submit_message(_: usize, _: u32, _: u32, data: &vk::DebugUtilsMessengerCallbackDataEXT) {
    MESSAGES.with_borrow_mut(|all| all.push_str(unsafe { CStr::from_ptr(data.p_message) }.to_str().unwrap()));
}
