//! What a physical device supports.

use crate::chain::{self, Node};
use crate::instance::Instance;
use ash::prelude::VkResult;
use ash::vk;
use bumpalo::Bump;
use std::ffi::CStr;

pub struct Gpu<'a> {
    instance: &'a Instance,
    handle: vk::PhysicalDevice,
    extensions: Vec<vk::ExtensionProperties>,
    /// The minor Vulkan version that both the application and the device have.
    pub minor: u32,
    pub properties: vk::PhysicalDeviceProperties,
    pub core_features: vk::PhysicalDeviceFeatures,
}

impl<'a> Gpu<'a> {
    /// # Safety
    /// `handle` belongs to `instance`.
    pub unsafe fn query(instance: &'a Instance, handle: vk::PhysicalDevice) -> VkResult<Self> {
        let driver = &instance.driver;
        let (mut properties, mut core_features, mut count) = Default::default();
        // SAFETY: the caller's promise, and the array has room for `count` elements.
        let extensions = unsafe {
            (driver.get_properties)(handle, &mut properties);
            (driver.get_features)(handle, &mut core_features);
            (driver.enumerate_extensions)(handle, std::ptr::null(), &mut count, std::ptr::null_mut()).result()?;
            let mut extensions = vec![vk::ExtensionProperties::default(); count as usize];
            (driver.enumerate_extensions)(handle, std::ptr::null(), &mut count, extensions.as_mut_ptr()).result()?;
            extensions
        };
        let minor = instance.minor.min(vk::api_version_minor(properties.api_version));
        Ok(Self { instance, handle, extensions, minor, properties, core_features })
    }

    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    }

    /// A structure of properties, which is left at zero unless the device is `known` to have it.
    pub fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self, known: bool) -> T {
        let mut properties = T::default();
        if let Some(get) = self.instance.driver.get_properties2.filter(|_| known && self.minor >= 1) {
            // SAFETY: the promise made to `query`.
            unsafe { get(self.handle, &mut vk::PhysicalDeviceProperties2::default().push_next(&mut properties)) };
        }
        properties
    }

    /// What a format can do in an optimally tiled image. Nothing before Vulkan 1.3.
    pub fn format_features(&self, format: vk::Format) -> vk::FormatFeatureFlags2 {
        let mut properties = vk::FormatProperties3::default();
        if let Some(get) = self.instance.driver.get_format_properties2.filter(|_| self.minor >= 3) {
            // SAFETY: the promise made to `query`.
            unsafe { get(self.handle, format, &mut vk::FormatProperties2::default().push_next(&mut properties)) };
        }
        properties.optimal_tiling_features
    }

    /// A structure of features that the device is known to have.
    pub fn features(&self, kind: vk::StructureType, arena: &Bump) -> Option<*const Node> {
        let get = self.instance.driver.get_features2.filter(|_| self.minor >= 1)?;
        let (node, _) = chain::zeroed(arena, kind).ok()?;
        // SAFETY: the promise made to `query`, and the node is as large as its tag says.
        unsafe { get(self.handle, &mut vk::PhysicalDeviceFeatures2 { p_next: node.cast(), ..Default::default() }) };
        Some(node)
    }
}
