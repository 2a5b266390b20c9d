//! `run` and `doctor`: starting other programs from the installation that this command belongs to.
//!
//! Both replace this process, so signals and the exit status are the other program's own.

use airlift::contract::LAYER_NAME;
use anyhow::{Context, Result, ensure};
use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

// Under the installation's prefix.
const MANIFEST: &str = "share/vulkan/explicit_layer.d/VkLayer_airlift.json";
const DOCTOR: &str = "libexec/airlift/airlift-doctor";

// The Vulkan loader's variables.
const LAYER_PATH: &str = "VK_LAYER_PATH";
const ADD_LAYER_PATH: &str = "VK_ADD_LAYER_PATH";
const INSTANCE_LAYERS: &str = "VK_INSTANCE_LAYERS";

/// Becomes the application, with the layer ahead of all others.
pub fn run(command: &[OsString]) -> Result<()> {
    let (program, arguments) = command.split_first().context("name an application")?;
    let mut manifest_folder = installed(MANIFEST)?;
    manifest_folder.pop();
    // The loader ignores the added path when the whole path is set.
    let search_path = if env::var_os(LAYER_PATH).is_some() { LAYER_PATH } else { ADD_LAYER_PATH };
    let error = Command::new(program)
        .args(arguments)
        .env(search_path, put_first(&manifest_folder, search_path)?)
        .env(INSTANCE_LAYERS, put_first(Path::new(LAYER_NAME), INSTANCE_LAYERS)?)
        .exec();
    Err(error).with_context(|| format!("cannot start {program:?}"))
}

/// Becomes the doctor. It is a program of its own so that this one works where there is no Vulkan.
pub fn doctor() -> Result<()> {
    let doctor = installed(DOCTOR)?;
    let error = Command::new(&doctor).arg(installed(MANIFEST)?).exec();
    Err(error).with_context(|| format!("cannot start {doctor:?}"))
}

/// A file under the prefix that holds this `bin/airlift`.
fn installed(file: &str) -> Result<PathBuf> {
    let command = env::current_exe()?;
    let prefix = command.parent().and_then(Path::parent).unwrap_or(&command);
    let path = prefix.join(file);
    ensure!(path.exists(), "{path:?} is missing; run scripts/install.sh, and use the command that it installs");
    Ok(path)
}

/// The list in the environment's `variable`, with `first` at its head and nowhere else.
fn put_first(first: &Path, variable: &str) -> Result<OsString> {
    let mut items = vec![first.to_owned()];
    for item in env::split_paths(&env::var_os(variable).unwrap_or_default()) {
        if item != first && !item.as_os_str().is_empty() {
            items.push(item);
        }
    }
    env::join_paths(items).with_context(|| format!("cannot put {first:?} in {variable}"))
}
