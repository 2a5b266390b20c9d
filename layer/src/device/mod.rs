//! Devices.

mod features;
mod gpu;
mod targets;

use crate::cache::Cache;
use crate::commands::push::Template;
use crate::commands::{Recordings, shortcut};
use crate::driver::{Allocator, Driver, enabled};
use crate::instance::INSTANCES;
use crate::layout::{PipelineLayout, SetLayout};
use crate::module::Module;
use crate::pipeline::Pipeline;
use crate::pipeline::pins::Pins;
use crate::pipeline::recipe::Recipe;
use crate::records::Records;
use crate::registry::Registry;
use crate::report::Reporter;
use crate::samplers::Samplers;
use crate::settings::Settings;
use crate::shader_object::{Links, ShaderObject};
use crate::{ffi, loader};
use ash::prelude::VkResult;
use ash::vk;
use bumpalo::Bump;
use std::mem::transmute;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
pub use targets::Abilities;

pub static DEVICES: Registry<Device> = Registry::new();

pub struct Device {
    pub driver: Arc<Driver>,
    pub look_up_below: vk::PFN_vkGetDeviceProcAddr,
    pub settings: Arc<Settings>,
    pub reporter: Arc<Reporter>,
    pub abilities: Abilities,
    pub cache: Cache,
    has_seen_air: AtomicBool,
    pub objects: Objects,
}

#[derive(Default)]
pub struct Objects {
    pub modules: Records<vk::ShaderModule, Module>,
    pub set_layouts: Records<vk::DescriptorSetLayout, SetLayout>,
    pub pipeline_layouts: Records<vk::PipelineLayout, PipelineLayout>,
    pub pipelines: Records<vk::Pipeline, Pipeline>,
    pub libraries: Records<vk::Pipeline, Recipe>,
    pub shaders: Records<vk::ShaderEXT, ShaderObject>,
    pub templates: Records<vk::DescriptorUpdateTemplate, Template>,
    pub pinned_modules: Pins<vk::ShaderModule>,
    pub pinned_render_passes: Pins<vk::RenderPass>,
    pub links: Links,
    pub samplers: Samplers,
    pub recordings: Recordings,
}

impl Device {
    /// The records, once there is any Metal code for them to matter to. SPIR-V applications skip the lookups.
    #[inline]
    pub fn air(&self) -> Option<&Objects> {
        self.has_seen_air.load(Relaxed).then_some(&self.objects)
    }

    pub fn note_air(&self) {
        shortcut::close();
        if !self.has_seen_air.swap(true, Relaxed) {
            self.reporter.release();
        }
    }

    /// Runs the body of a command that has a result code.
    ///
    /// # Safety
    /// `handle` is a live device or command buffer.
    #[inline]
    pub unsafe fn call(handle: impl vk::Handle + Copy, body: impl FnOnce(&Self) -> VkResult<()>) -> vk::Result {
        // SAFETY: the caller's promise.
        ffi::guard(|| body(enabled(unsafe { DEVICES.get(handle) })?))
    }

    /// Runs the body of a command that has none.
    ///
    /// # Safety
    /// As for [`Self::call`].
    #[inline]
    pub unsafe fn call_void(handle: impl vk::Handle + Copy, body: impl FnOnce(&Self)) {
        // SAFETY: the caller's promise.
        ffi::guard_void(|| unsafe { DEVICES.get(handle) }.map(body));
    }
}

pub unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: Allocator,
    device: *mut vk::Device,
) -> vk::Result {
    const FAILED: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;
    // SAFETY: valid usage, and the loader's protocol for calling the next layer.
    ffi::guard(|| unsafe {
        let instance = INSTANCES.get(physical).ok_or(FAILED)?;
        // The link must be advanced before the chain is copied.
        let link = loader::take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO).ok_or(FAILED)?;
        let look_up_below = link.get_device_proc_addr.ok_or(FAILED)?;
        let create = (link.get_instance_proc_addr)(instance.driver.handle, c"vkCreateDevice".as_ptr());
        let create = transmute::<vk::PFN_vkVoidFunction, Option<vk::PFN_vkCreateDevice>>(create).ok_or(FAILED)?;

        let arena = Bump::new();
        let gpu = gpu::Gpu::query(instance, physical)?;
        let (info, enabled) = features::enable(&gpu, &*info, &arena, &instance.reporter);
        create(physical, &info, allocator, device).result()?;

        let handle = *device;
        let state = Device {
            driver: Arc::new(Driver::load(handle, |name| look_up_below(handle, name.as_ptr())).ok_or(FAILED)?),
            look_up_below,
            settings: instance.settings.clone(),
            reporter: instance.reporter.clone(),
            abilities: Abilities::new(&gpu, enabled, &instance.settings),
            cache: Cache::new(instance.settings.cache_budget),
            has_seen_air: AtomicBool::new(false),
            objects: Objects::default(),
        };
        shortcut::add_device(&state.driver);
        DEVICES.insert(handle, state);
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_device(device: vk::Device, allocator: Allocator) {
    // SAFETY: valid usage. The entry goes first, since another thread may get the same key right after the call.
    ffi::guard_void(|| unsafe {
        let Some(state) = DEVICES.remove(device) else { return };
        shortcut::remove_device();
        let Device { driver, objects, cache, reporter, .. } = *state;
        let crate::cache::Statistics { hits, misses, evictions, .. } = cache.statistics();
        reporter.log(log::Level::Info, format_args!("cache: {hits} hits, {misses} misses, {evictions} evictions"));
        drop((objects, cache));
        (driver.destroy_device)(device, allocator);
    });
}
