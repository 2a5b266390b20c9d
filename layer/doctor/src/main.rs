//! `airlift doctor`: asks the real loader and the real layer, and says what an application would find.
//!
//! Its one argument, which is optional, is the path of the layer's manifest, for use in advice. It prints a line for
//! each finding, and fails at the first that would stop an application. It is a program of its own so that the
//! `airlift` command needs no Vulkan.

mod probe;
mod verdicts;

use airlift::contract::LAYER_NAME;
use anyhow::{Context, Result, bail, ensure};
use ash::{Entry, vk};
use probe::Probe;
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const VALIDATION_LAYER_NAME: &str = "VK_LAYER_KHRONOS_validation";

fn main() -> ExitCode {
    let manifest = env::args_os().nth(1).map(PathBuf::from);
    match examine(manifest.as_deref()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("airlift: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn examine(manifest: Option<&Path>) -> Result<()> {
    // SAFETY: this loads the system's Vulkan loader, as any application does.
    let entry = unsafe { Entry::load() }.context("there is no Vulkan loader; install one (Debian: libvulkan1)")?;
    // SAFETY: the command takes no arguments.
    let version = unsafe { entry.try_enumerate_instance_version() }?;
    // SAFETY: the command takes no arguments.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }?;
    println!("loader: Vulkan {}", format_version(version.unwrap_or(vk::API_VERSION_1_0)));

    check_layer_is_found(&layers, manifest)?;
    check_devices(&entry)?;
    check_layer_order(&entry, &layers)
}

fn check_layer_is_found(layers: &[vk::LayerProperties], manifest: Option<&Path>) -> Result<()> {
    if !has_layer(layers, LAYER_NAME) {
        let folder = manifest.and_then(Path::parent).unwrap_or(Path::new("the manifest's folder"));
        // The loader ignores the second variable when the first is set.
        let variable = if env::var_os("VK_LAYER_PATH").is_some() { "VK_LAYER_PATH" } else { "VK_ADD_LAYER_PATH" };
        bail!(
            "the loader does not find the layer; add {folder:?} to {variable}, or start applications with `airlift run`"
        );
    }
    println!("layer: the loader finds {LAYER_NAME}");
    Ok(())
}

/// Says what each device will run. One that runs Metal functions is enough.
fn check_devices(entry: &Entry) -> Result<()> {
    let probe = Probe::new(entry, &[LAYER_NAME]).context("cannot create an instance; is a Vulkan driver installed?")?;
    let physical_devices = probe
        .physical_devices()
        .context("there is no Vulkan device; install a driver (Debian: mesa-vulkan-drivers)")?;

    let mut has_usable_device = false;
    for physical_device in physical_devices {
        let properties = probe.properties(physical_device);
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy();
        println!("device: {name}, Vulkan {}", format_version(properties.api_version));
        match probe.targets(physical_device) {
            Ok(targets) if targets.kernel.vulkan_minor == 0 => println!("  will run nothing: Airlift needs Vulkan 1.1"),
            Ok(targets) => {
                verdicts::print(&targets);
                has_usable_device = true;
            }
            Err(error) => println!("  will run nothing: {error:#}"),
        }
    }
    ensure!(has_usable_device, "no device can run Metal functions");
    Ok(())
}

fn check_layer_order(entry: &Entry, layers: &[vk::LayerProperties]) -> Result<()> {
    if !has_layer(layers, VALIDATION_LAYER_NAME) {
        println!("order: the validation layer is not installed");
        return Ok(());
    }
    let probe = Probe::new(entry, &[LAYER_NAME, VALIDATION_LAYER_NAME])?;
    ensure!(
        !probe.validation_sees_air()?,
        "the validation layer is above Airlift, and will object to Metal libraries; put Airlift first in \
         VK_INSTANCE_LAYERS and its folder first in VK_ADD_LAYER_PATH, as `airlift run` does"
    );
    println!("order: Airlift is above the validation layer, as it must be");
    Ok(())
}

fn has_layer(layers: &[vk::LayerProperties], wanted: &str) -> bool {
    layers.iter().any(|layer| layer.layer_name_as_c_str().is_ok_and(|name| name.to_bytes() == wanted.as_bytes()))
}

fn format_version(version: u32) -> String {
    let major = vk::api_version_major(version);
    let minor = vk::api_version_minor(version);
    let patch = vk::api_version_patch(version);
    format!("{major}.{minor}.{patch}")
}
