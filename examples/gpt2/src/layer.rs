//! A Vulkan instance with the layer on.

use airlift::contract::LAYER_NAME;
use anyhow::{Context, Result};
use ash::vk;
use std::ffi::CString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::{env, process::Command};

/// The loader finds an installed layer by itself. In a checkout, this starts the program again with the one that
/// cargo has built ahead of it, as `airlift run` would.
pub fn prefer_the_built_layer() -> Result<()> {
    let manifests = Path::new(env!("OUT_DIR"));
    // The loader ignores VK_ADD_LAYER_PATH when VK_LAYER_PATH is set.
    let variable = if env::var_os("VK_LAYER_PATH").is_some() { "VK_LAYER_PATH" } else { "VK_ADD_LAYER_PATH" };
    let mut folders: Vec<_> = env::var_os(variable).iter().flat_map(env::split_paths).collect();
    if !manifests.exists() || folders.iter().any(|folder| folder == manifests) {
        return Ok(());
    }
    folders.insert(0, manifests.into());
    let mut again = Command::new(env::current_exe()?);
    Err(again.args(env::args_os().skip(1)).env(variable, env::join_paths(folders)?).exec().into())
}

pub struct Instance {
    pub raw: ash::Instance,
    _loader: ash::Entry,
}

impl Instance {
    pub fn new() -> Result<Self> {
        let layer = CString::new(LAYER_NAME)?;
        let layers = [layer.as_ptr()];
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_layer_names(&layers);
        // SAFETY: this loads the system's loader, and the create-info borrows all that it points to.
        unsafe {
            let loader = ash::Entry::load().context("there is no Vulkan loader; run scripts/setup.sh")?;
            let raw = (loader.create_instance(&info, None))
                .with_context(|| format!("cannot start Vulkan with {LAYER_NAME}; `airlift doctor` tells why"))?;
            Ok(Self { raw, _loader: loader })
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device is dropped first.
        unsafe { self.raw.destroy_instance(None) };
    }
}
