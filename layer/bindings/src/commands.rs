//! The commands that the layer adds to a device.

use crate::reflection::{Reflection, copy_string};
use crate::sys::{self, CacheStatistics};
use airlift::Target;
use ash::prelude::VkResult;
use ash::vk;
use std::ffi::CStr;
use std::{mem, ptr};

/// The layer's commands for one device, like one of ash's extension tables.
#[derive(Clone)]
pub struct Commands {
    device: vk::Device,
    enumerate_functions: sys::EnumerateFunctions,
    reflect_function: sys::ReflectFunction,
    free_reflection: sys::FreeReflection,
    get_cache_statistics: sys::GetCacheStatistics,
    get_target: sys::GetTarget,
    set_workgroup_size: sys::SetWorkgroupSize,
}

/// A function of a Metal library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    /// Empty for a function that cannot be a pipeline stage.
    pub stage: vk::ShaderStageFlags,
}

impl Commands {
    /// `None` if the layer is off.
    ///
    /// # Safety
    /// `device` is from `instance`, and the result is not used after it is destroyed.
    pub unsafe fn load(instance: &ash::Instance, device: vk::Device) -> Option<Self> {
        // SAFETY: the device is alive, and each field has the signature of its name.
        unsafe {
            Some(Self {
                device,
                enumerate_functions: load(instance, device, c"vkEnumerateFunctionsAIRLIFT")?,
                reflect_function: load(instance, device, c"vkReflectFunctionAIRLIFT")?,
                free_reflection: load(instance, device, c"vkFreeReflectionAIRLIFT")?,
                get_cache_statistics: load(instance, device, c"vkGetCacheStatisticsAIRLIFT")?,
                get_target: load(instance, device, c"vkGetTargetAIRLIFT")?,
                set_workgroup_size: load(instance, device, c"vkSetWorkgroupSizeMVK")?,
            })
        }
    }

    /// The functions of a module that was created from a Metal library.
    ///
    /// # Safety
    /// `module` is a live module of the device.
    pub unsafe fn functions(&self, module: vk::ShaderModule) -> VkResult<Vec<Function>> {
        let mut count = 0;
        // SAFETY: the array has room for `count` functions, whose names live as long as the module.
        unsafe {
            (self.enumerate_functions)(self.device, module, &mut count, ptr::null_mut()).result()?;
            let mut listed = Vec::with_capacity(count as usize);
            (self.enumerate_functions)(self.device, module, &mut count, listed.as_mut_ptr()).result()?;
            listed.set_len(count as usize);
            Ok(listed.iter().map(|it| Function { name: copy_string(it.p_name), stage: it.stage }).collect())
        }
    }

    /// What a stage needs. With a kernel's own constants, its pipeline then finds the translation in the cache.
    /// A refusal is `ERROR_INVALID_SHADER_NV`, and its cause goes to the debug messengers and the log.
    ///
    /// # Safety
    /// `stage` is valid as for a pipeline of the device.
    pub unsafe fn reflect(&self, stage: &vk::PipelineShaderStageCreateInfo) -> VkResult<Reflection> {
        let mut raw = ptr::null_mut();
        // SAFETY: on success the layer gives a whole reflection, which is freed once, after it has been copied.
        unsafe {
            (self.reflect_function)(self.device, stage, &mut raw).result()?;
            let reflection = Reflection::copy(&*raw);
            (self.free_reflection)(self.device, raw);
            Ok(reflection)
        }
    }

    pub fn cache_statistics(&self) -> CacheStatistics {
        let mut statistics = CacheStatistics::default();
        // SAFETY: the device is alive, as `load` requires.
        unsafe { (self.get_cache_statistics)(self.device, &mut statistics) };
        statistics
    }

    /// The device as the translation of `stage` sees it. A layer that is newer than this crate may name features that
    /// it does not know, which gives `ERROR_INCOMPATIBLE_DRIVER`.
    pub fn target(&self, stage: vk::ShaderStageFlags) -> VkResult<Target> {
        let mut size = 0;
        // SAFETY: the device is alive, as `load` requires.
        unsafe { (self.get_target)(self.device, stage, &mut size, ptr::null_mut()) }.result()?;
        let mut json = vec![0u8; size as usize];
        // SAFETY: the buffer is as large as `size` says.
        unsafe { (self.get_target)(self.device, stage, &mut size, json.as_mut_ptr().cast()) }.result()?;
        let _terminator = json.pop();
        serde_json::from_slice(&json).map_err(|_| vk::Result::ERROR_INCOMPATIBLE_DRIVER)
    }

    /// MoltenVK's command: the threadgroup size of a module's kernels, unless their constants give one.
    ///
    /// # Safety
    /// `module` is a live module of the device.
    pub unsafe fn set_workgroup_size(&self, module: vk::ShaderModule, [x, y, z]: [u32; 3]) {
        // SAFETY: the caller's promise.
        unsafe { (self.set_workgroup_size)(module, x, y, z) }
    }
}

/// # Safety
/// `device` is alive, and `F` is the function pointer type of the command `name`.
unsafe fn load<F>(instance: &ash::Instance, device: vk::Device, name: &CStr) -> Option<F> {
    // SAFETY: the caller's promise.
    unsafe { Some(mem::transmute_copy(&instance.get_device_proc_addr(device, name.as_ptr())?)) }
}
