//! Creates an instance below the layer, and holds what its devices share: the settings and the way to the user.

use crate::report::{Messengers, Reporter};
use crate::settings::Settings;
use crate::vulkan::dispatch::InstanceDispatch;
use crate::vulkan::{Allocator, Valid, loader};
use airlift::layout::Convention;
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk;
use std::mem::transmute;
use std::sync::Arc;

/// Translated code is at least SPIR-V 1.3, which Vulkan 1.0 does not take.
const MIN_API_VERSION: u32 = vk::API_VERSION_1_1;

pub struct Instance {
    pub dispatch: InstanceDispatch,
    pub next_get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// The minor Vulkan version that was asked of the layers below.
    pub minor_version: u32,
    /// The convention that the engine's name suggests.
    pub engine_convention: Option<Convention>,
    pub settings: Arc<Settings>,
    pub reporter: Arc<Reporter>,
}

impl Instance {
    /// Does the work of `vkCreateInstance`. The loader keeps its own data in `handle`, so that goes down as it is.
    pub fn create(
        info: &Valid<vk::InstanceCreateInfo>,
        allocator: Allocator,
        handle: &mut vk::Instance,
    ) -> VkResult<Self> {
        const FAILED: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

        let link = loader::take_instance_link(info.chain()).ok_or(FAILED)?;
        let get_proc_addr = link.get_instance_proc_addr;
        // SAFETY: this command is looked up without an instance.
        let create = unsafe { get_proc_addr(vk::Instance::null(), c"vkCreateInstance".as_ptr()) };
        // SAFETY: this is the signature of that name.
        let create = unsafe { transmute::<vk::PFN_vkVoidFunction, Option<vk::PFN_vkCreateInstance>>(create) };
        let create = create.ok_or(FAILED)?;

        let mut application = info.application_info().map(|application| **application).unwrap_or_default();
        application.api_version = application.api_version.max(MIN_API_VERSION);
        let raised_info = vk::InstanceCreateInfo { p_application_info: &application, ..**info };
        // SAFETY: only the version differs from the application's create-info.
        unsafe { create(&raised_info, allocator.as_raw_ptr(), handle) }.result()?;

        let handle = *handle;
        // SAFETY: the instance has just been created.
        let look_up = |name: &std::ffi::CStr| unsafe { get_proc_addr(handle, name.as_ptr()) };
        // SAFETY: `look_up` is the `vkGetInstanceProcAddr` below.
        let dispatch = unsafe { InstanceDispatch::load(handle, look_up) }.ok_or(FAILED)?;

        let mut warnings = Vec::new();
        let settings = Settings::read(info, &mut warnings);
        let reporter = Reporter::new(&settings, find_messengers(info, &dispatch));
        for warning in warnings {
            reporter.defer_warning(warning);
        }
        Ok(Self {
            dispatch,
            next_get_instance_proc_addr: get_proc_addr,
            minor_version: vk::api_version_minor(application.api_version),
            engine_convention: engine_convention(info),
            settings: Arc::new(settings),
            reporter: Arc::new(reporter),
        })
    }
}

fn engine_convention(info: &Valid<vk::InstanceCreateInfo>) -> Option<Convention> {
    Convention::of_engine(info.application_info()?.engine_name().to_str().ok()?)
}

fn find_messengers(info: &Valid<vk::InstanceCreateInfo>, dispatch: &InstanceDispatch) -> Option<Messengers> {
    if !info.enabled_extension_names().contains(&vk::EXT_DEBUG_UTILS_NAME) {
        return None;
    }
    Some(Messengers { instance: dispatch.handle, submit: dispatch.submit_debug_message? })
}
