//! The flags that name a device for offline output, and the target that they come to for each stage.

use airlift::{Device, DeviceList, Stage, Target};
use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Far more bytes than the devices of any machine take.
const MAX_FILE_SIZE: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct DeviceFlags {
    /// The oldest Vulkan that the output must load on [default: 1.3]
    #[arg(long, value_name = "VERSION", value_parser = minor_version_parser(), conflicts_with = "device")]
    vulkan: Option<u32>,
    /// The device's subgroup size [default: 32]
    #[arg(long, value_name = "N", value_parser = subgroup_size_parser(), conflicts_with = "device")]
    subgroup_size: Option<u32>,
    /// Translate for a device that `airlift doctor --json` has described
    #[arg(long, value_name = "FILE.json")]
    device: Option<PathBuf>,
    /// Which of that file's devices, counted from 0
    #[arg(long, value_name = "N", requires = "device")]
    device_index: Option<usize>,
}

impl DeviceFlags {
    /// Applies the flags that hold for every stage.
    pub fn adjust(&self, target: &mut Target) {
        if let Some(minor) = self.vulkan {
            target.vulkan_minor = minor;
        }
        if let Some(size) = self.subgroup_size {
            target.subgroup_size = size;
        }
    }

    /// The device that `--device` names, if it was given.
    pub fn read_device(&self) -> Result<Option<Device>> {
        let Some(path) = &self.device else { return Ok(None) };
        let device = read_list(path).and_then(|list| choose(list.devices, self.device_index));
        device.map(Some).with_context(|| format!("cannot take a device from {path:?}"))
    }
}

/// Makes `target` that of `stage` on `device`, if there is one.
pub fn retarget(target: &mut Target, device: Option<&Device>, stage: Stage) {
    if let Some(device) = device {
        target.clone_from(device.targets.of(stage));
    }
}

fn read_list(path: &Path) -> Result<DeviceList> {
    const ADVICE: &str = "it is not what `airlift doctor --json` writes";
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
    // It follows a byte-order mark, such as that of the UTF-16 which Windows PowerShell's `>` writes.
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    let json: serde_json::Value = serde_json::from_str(&text).context(ADVICE)?;
    ensure!(json.get("devices").is_some(), ADVICE);
    let version = json.get("version").context(ADVICE)?;
    ensure!(
        *version == DeviceList::VERSION,
        "it has version {version}, and this command reads version {}; use the Airlift that wrote it",
        DeviceList::VERSION
    );
    serde_json::from_value(json).context(ADVICE)
}

fn choose(mut devices: Vec<Device>, index: Option<usize>) -> Result<Device> {
    ensure!(!devices.is_empty(), "it lists no device");
    match index {
        None if devices.len() == 1 => Ok(devices.remove(0)),
        Some(index) if index < devices.len() => Ok(devices.remove(index)),
        _ => {
            let choices: Vec<_> =
                devices.iter().enumerate().map(|(at, it)| format!("{at} for {:?}", it.name)).collect();
            bail!("choose with --device-index: {}", choices.join(", "))
        }
    }
}

fn minor_version_parser() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["1.1", "1.2", "1.3", "1.4"]).try_map(|version| version["1.".len()..].parse::<u32>())
}

fn subgroup_size_parser() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["4", "8", "16", "32", "64", "128"]).try_map(|size| size.parse::<u32>())
}
