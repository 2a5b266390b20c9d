//! Asks a physical device what it supports.
//!
//! A query that the device's Vulkan version lacks gives zeroes or `None`, so callers treat it as "not supported".

use crate::instance::Instance;
use crate::vulkan::Valid;
use crate::vulkan::chain::{self, Node};
use crate::vulkan::dispatch::InstanceDispatch;
use ash::prelude::VkResult;
use ash::vk;
use bumpalo::Bump;
use std::ffi::CStr;
use std::ptr;

pub struct PhysicalDevice<'a> {
    dispatch: &'a InstanceDispatch,
    handle: Valid<vk::PhysicalDevice>,
    extensions: Vec<vk::ExtensionProperties>,
    /// The minor Vulkan version that both the application and the device have.
    pub minor_version: u32,
    pub core_properties: vk::PhysicalDeviceProperties,
    pub core_features: vk::PhysicalDeviceFeatures,
}

impl<'a> PhysicalDevice<'a> {
    pub fn query(instance: &'a Instance, handle: Valid<vk::PhysicalDevice>) -> VkResult<Self> {
        let dispatch = &instance.dispatch;
        let mut core_properties = vk::PhysicalDeviceProperties::default();
        // SAFETY: the handle is valid, and the command only fills the structure.
        unsafe { (dispatch.get_properties)(*handle, &mut core_properties) };
        let mut core_features = vk::PhysicalDeviceFeatures::default();
        // SAFETY: the handle is valid, and the command only fills the structure.
        unsafe { (dispatch.get_features)(*handle, &mut core_features) };

        let extensions = enumerate_extensions(dispatch, handle)?;
        let minor_version = instance.minor_version.min(vk::api_version_minor(core_properties.api_version));
        Ok(Self { dispatch, handle, extensions, minor_version, core_properties, core_features })
    }

    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    }

    /// A structure of properties. The caller knows that the device has it.
    pub fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut properties = T::default();
        if self.minor_version >= 1
            && let Some(get_properties) = self.dispatch.get_properties2
        {
            let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
            // SAFETY: Vulkan 1.1 has the command, and `T` may extend its structure.
            unsafe { get_properties(*self.handle, &mut chain) };
        }
        properties
    }

    /// A structure of features. The caller knows that the device has it.
    pub fn features(&self, structure: vk::StructureType, arena: &Bump) -> Option<*const Node> {
        if self.minor_version < 1 {
            return None;
        }
        let get_features = self.dispatch.get_features2?;
        let node = chain::allocate_zeroed(arena, structure).ok()?;
        let mut chain = vk::PhysicalDeviceFeatures2 { p_next: node.cast(), ..Default::default() };
        // SAFETY: Vulkan 1.1 has the command, and the node is as large as its tag says.
        unsafe { get_features(*self.handle, &mut chain) };
        Some(node)
    }

    /// Whether it has cooperative matrices, and their memory model in every scope, which Vulkan 1.3 promises.
    pub fn has_matrices_with_device_scope(&self) -> bool {
        self.has_extension(vk::KHR_COOPERATIVE_MATRIX_NAME) && self.minor_version >= 3
    }

    /// The caller knows that the device has `VK_KHR_cooperative_matrix`. The list is empty if the query fails.
    pub fn cooperative_matrices(&self) -> Vec<vk::CooperativeMatrixPropertiesKHR<'static>> {
        let Some(enumerate) = self.dispatch.get_cooperative_matrices else { return Vec::new() };
        // SAFETY: the handle is valid, and `enumerate_all` passes a count that suits its array.
        enumerate_all(|count, list| unsafe { enumerate(*self.handle, count, list) }).unwrap_or_default()
    }

    /// What a format can do in an optimally tiled image.
    pub fn format_features(&self, format: vk::Format) -> vk::FormatFeatureFlags2 {
        let mut properties = vk::FormatProperties3::default();
        if self.minor_version >= 3
            && let Some(get_properties) = self.dispatch.get_format_properties2
        {
            let mut chain = vk::FormatProperties2::default().push_next(&mut properties);
            // SAFETY: Vulkan 1.3 has both the command and the structure.
            unsafe { get_properties(*self.handle, format, &mut chain) };
        }
        properties.optimal_tiling_features
    }
}

fn enumerate_extensions(
    dispatch: &InstanceDispatch,
    handle: Valid<vk::PhysicalDevice>,
) -> VkResult<Vec<vk::ExtensionProperties>> {
    let enumerate = dispatch.enumerate_device_extensions;
    let no_layer = ptr::null();
    // SAFETY: the handle is valid, and `enumerate_all` passes a count that suits its array.
    enumerate_all(|count, list| unsafe { enumerate(*handle, no_layer, count, list) })
}

/// Calls `enumerate` with no array, to learn the count, and then with an array of that length.
fn enumerate_all<T: Clone + Default>(enumerate: impl Fn(&mut u32, *mut T) -> vk::Result) -> VkResult<Vec<T>> {
    let mut count = 0;
    enumerate(&mut count, ptr::null_mut()).result()?;
    let mut list = vec![T::default(); count as usize];
    enumerate(&mut count, list.as_mut_ptr()).result()?;
    list.truncate(count as usize);
    Ok(list)
}
