//! What a device is: the commands below, what it can do, the user's settings, and the way to the user.
//!
//! Creation takes the application's create-info, turns on the features that translated code may need, and calls down.
//! A [`Device`] knows nothing of the objects that are made from it, so any module may use it.

mod capabilities;
pub mod fast_path;
mod features;
mod matrices;
mod physical;
mod requests;
mod tracking;

pub use tracking::Tracking;

use crate::instance::Instance;
use crate::report::Reporter;
use crate::settings::Settings;
use crate::vulkan::dispatch::DeviceDispatch;
use crate::vulkan::{Allocator, Valid, loader};
use airlift::layout::Convention;
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk;
use bumpalo::Bump;
use capabilities::Capabilities;
use log::Level;
use physical::PhysicalDevice;
use requests::Requests;
use std::ffi::CStr;
use std::mem::transmute;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub struct Device {
    pub dispatch: Arc<DeviceDispatch>,
    pub next_get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub settings: Arc<Settings>,
    /// The convention that the engine's name suggests.
    pub engine_convention: Option<Convention>,
    pub reporter: Arc<Reporter>,
    pub capabilities: Capabilities,
    pub requests: Requests,
    pub tracking: Tracking,
    has_seen_air: AtomicBool,
    has_checked_reconvergence: AtomicBool,
    _fast_path: fast_path::Registration,
}

impl Device {
    /// Warns, for the first function that needs it, if nothing says that lanes join again after a branch.
    pub fn check_reconvergence(&self) {
        if self.has_checked_reconvergence.swap(true, Relaxed) {
            return;
        }
        if !self.capabilities.target(vk::ShaderStageFlags::COMPUTE).reconverges() {
            self.reporter.send(
                Level::Warn,
                vk::ShaderModule::null(),
                "the device has neither shaderMaximalReconvergence nor shaderSubgroupUniformControlFlow, so Vulkan does \
                 not promise that SIMD-group operations after a branch see all their lanes; a newer driver may have one",
            );
        }
    }

    /// Does the work of `vkCreateDevice`. The loader keeps its own data in `handle`, so that goes down as it is.
    pub fn create(
        instance: &Instance,
        physical_device: Valid<vk::PhysicalDevice>,
        info: &Valid<vk::DeviceCreateInfo>,
        allocator: Allocator,
        handle: &mut vk::Device,
    ) -> VkResult<Self> {
        const FAILED: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

        // The link must be taken before the chain is copied.
        let link = loader::take_device_link(info.chain()).ok_or(FAILED)?;
        let get_proc_addr = link.get_device_proc_addr.ok_or(FAILED)?;
        // SAFETY: the instance is alive.
        let create = unsafe { (link.get_instance_proc_addr)(instance.dispatch.handle, c"vkCreateDevice".as_ptr()) };
        // SAFETY: this is the signature of that name.
        let create = unsafe { transmute::<vk::PFN_vkVoidFunction, Option<vk::PFN_vkCreateDevice>>(create) };
        let create = create.ok_or(FAILED)?;

        let requests = Requests::read(info);
        let arena = Bump::new();
        let physical = PhysicalDevice::query(instance, physical_device)?;
        let (info, enabled) = features::enable(&physical, info, &arena, &instance.reporter);
        // SAFETY: the create-info is the application's, with only supported features and extensions added.
        unsafe { create(*physical_device, &info, allocator.as_raw_ptr(), handle) }.result()?;

        let handle = *handle;
        // SAFETY: the device has just been created.
        let look_up = |name: &CStr| unsafe { get_proc_addr(handle, name.as_ptr()) };
        // SAFETY: `look_up` is the `vkGetDeviceProcAddr` below.
        let dispatch = Arc::new(unsafe { DeviceDispatch::load(handle, look_up) }.ok_or(FAILED)?);
        Ok(Self {
            next_get_device_proc_addr: get_proc_addr,
            settings: instance.settings.clone(),
            engine_convention: instance.engine_convention,
            reporter: instance.reporter.clone(),
            capabilities: Capabilities::new(&physical, enabled, &instance.settings),
            requests,
            tracking: Tracking::default(),
            has_checked_reconvergence: AtomicBool::new(false),
            has_seen_air: AtomicBool::new(false),
            _fast_path: fast_path::Registration::new(dispatch.clone()),
            dispatch,
        })
    }

    pub fn handle(&self) -> vk::Device {
        self.dispatch.handle
    }

    /// The allocator for a shader module or a render pass. A pipeline library may keep either past its destruction,
    /// when the application's allocator must no longer be called. So a device with libraries does without that.
    pub fn allocator_for_retained<'a>(&self, application: Allocator<'a>) -> Allocator<'a> {
        if self.requests.pipeline_libraries { None } else { application }
    }

    /// Until this is so, there is nothing to look up, and SPIR-V applications do not pay for it.
    #[inline]
    pub fn has_seen_air(&self) -> bool {
        self.has_seen_air.load(Relaxed)
    }

    /// To be called whenever the application hands over Metal code.
    pub fn mark_air_seen(&self) {
        let is_first = !self.has_seen_air.swap(true, Relaxed);
        if is_first {
            self.reporter.send_deferred_warnings();
        }
    }
}
