//! `airlift doctor`: asks the real loader and the real layer, and says what an application would find.
//!
//! Its arguments are `[--json] [MANIFEST]`, where the path of the layer's manifest is for use in advice. It prints a
//! line for each finding, and fails at the first that would stop an application; with `--json` it only describes the
//! devices. It is a program of its own so that the `airlift` command needs no Vulkan.

mod probe;
mod verdicts;

use airlift::contract::LAYER_NAME;
use airlift::{Device, DeviceList, StageTargets};
use anyhow::{Context, Result, anyhow, bail, ensure};
use ash::{Entry, vk};
use probe::Probe;
use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const VALIDATION_LAYER_NAME: &str = "VK_LAYER_KHRONOS_validation";
const NO_USABLE_DEVICE: &str = "no device can run Metal functions";
const NO_LOADER: &str = if cfg!(windows) {
    "there is no Vulkan loader; install the GPU's driver, which brings one"
} else {
    "there is no Vulkan loader; install one (Debian: libvulkan1)"
};
const NO_DEVICE: &str = if cfg!(windows) {
    "there is no Vulkan device; install the GPU's driver"
} else {
    "there is no Vulkan device; install a driver (Debian: mesa-vulkan-drivers)"
};
/// How to make the loader find the layer, besides through the environment.
const HOW_TO_REGISTER: &str = if cfg!(windows) {
    ", or register it with scripts\\install.cmd. A program that runs as administrator sees only what its --all-users registers"
} else {
    ""
};

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1).peekable();
    let wants_json = arguments.next_if_eq("--json").is_some();
    let manifest = arguments.next().map(PathBuf::from);
    let manifest = manifest.as_deref();
    let out = &mut io::stdout();
    let outcome = if wants_json { describe_devices(out, manifest) } else { examine(out, manifest) };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The other end of a pipe, such as `head`, has had enough.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("airlift: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn examine(out: &mut impl Write, manifest: Option<&Path>) -> Result<()> {
    let entry = load_vulkan()?;
    // SAFETY: the command takes no arguments.
    let version = unsafe { entry.try_enumerate_instance_version() }?;
    writeln!(out, "loader: Vulkan {}", format_version(version.unwrap_or(vk::API_VERSION_1_0)))?;

    let layers = find_layers(&entry, manifest)?;
    writeln!(out, "layer: the loader finds {LAYER_NAME}")?;
    check_devices(out, &entry)?;
    check_layer_order(out, &entry, &layers)
}

/// Prints the devices that can run Metal functions as a [`DeviceList`], and names the others on stderr.
fn describe_devices(out: &mut impl Write, manifest: Option<&Path>) -> Result<()> {
    let entry = load_vulkan()?;
    find_layers(&entry, manifest)?;
    let mut devices = Vec::new();
    for Finding { name, targets, .. } in find_devices(&entry)? {
        match targets {
            Ok(targets) => devices.push(Device { name, targets }),
            Err(error) => eprintln!("airlift: warning: {name:?} is left out: {error:#}"),
        }
    }
    ensure!(!devices.is_empty(), NO_USABLE_DEVICE);
    writeln!(out, "{}", serde_json::to_string_pretty(&DeviceList { version: DeviceList::VERSION, devices })?)?;
    Ok(())
}

fn load_vulkan() -> Result<Entry> {
    // SAFETY: this loads the system's Vulkan loader, as any application does.
    unsafe { Entry::load() }.context(NO_LOADER)
}

/// The layers that the loader finds, of which Airlift must be one.
fn find_layers(entry: &Entry, manifest: Option<&Path>) -> Result<Vec<vk::LayerProperties>> {
    // SAFETY: the command takes no arguments.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }?;
    if !has_layer(&layers, LAYER_NAME) {
        let folder = manifest.and_then(Path::parent).unwrap_or(Path::new("the manifest's folder"));
        // The loader ignores the second variable when the first is set.
        let variable = if env::var_os("VK_LAYER_PATH").is_some() { "VK_LAYER_PATH" } else { "VK_ADD_LAYER_PATH" };
        bail!(
            "the loader does not find the layer; add {folder:?} to {variable}, or start applications with \
             `airlift run`{HOW_TO_REGISTER}"
        );
    }
    Ok(layers)
}

/// What the layer makes of one device.
struct Finding {
    name: String,
    api_version: u32,
    reads_without_format: bool,
    /// Or why it will run nothing.
    targets: Result<StageTargets>,
}

fn find_devices(entry: &Entry) -> Result<Vec<Finding>> {
    let probe = Probe::new(entry, &[LAYER_NAME]).context("cannot create an instance; is a Vulkan driver installed?")?;
    let physical_devices = probe.physical_devices().context(NO_DEVICE)?;

    let mut findings = Vec::new();
    for physical_device in physical_devices {
        let properties = probe.properties(physical_device);
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        let targets = match probe.targets(physical_device) {
            Ok(targets) if targets.kernel.vulkan_minor == 0 => Err(anyhow!("Airlift needs Vulkan 1.1")),
            other => other,
        };
        let reads_without_format = probe.reads_without_format(physical_device);
        findings.push(Finding { name, api_version: properties.api_version, reads_without_format, targets });
    }
    Ok(findings)
}

/// Says what each device will run. One that runs Metal functions is enough.
fn check_devices(out: &mut impl Write, entry: &Entry) -> Result<()> {
    let findings = find_devices(entry)?;
    for Finding { name, api_version, reads_without_format, targets } in &findings {
        writeln!(out, "device: {name}, Vulkan {}", format_version(*api_version))?;
        match targets {
            Ok(targets) => verdicts::write(out, targets, *reads_without_format)?,
            Err(error) => writeln!(out, "  will run nothing: {error:#}")?,
        }
    }
    ensure!(findings.iter().any(|finding| finding.targets.is_ok()), NO_USABLE_DEVICE);
    Ok(())
}

fn check_layer_order(out: &mut impl Write, entry: &Entry, layers: &[vk::LayerProperties]) -> Result<()> {
    if !has_layer(layers, VALIDATION_LAYER_NAME) {
        writeln!(out, "order: the validation layer is not installed")?;
        return Ok(());
    }
    let probe = Probe::new(entry, &[LAYER_NAME, VALIDATION_LAYER_NAME])?;
    ensure!(
        !probe.validation_sees_air()?,
        "the validation layer is above Airlift, and will object to Metal libraries; put Airlift first in \
         VK_INSTANCE_LAYERS and its folder first in VK_ADD_LAYER_PATH, as `airlift run` does"
    );
    writeln!(out, "order: Airlift is above the validation layer, as it must be")?;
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
