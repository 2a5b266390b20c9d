//! `run` and `doctor`: starting other programs from the installation that this command belongs to.
//!
//! Both replace this process, so signals and the exit status are the other program's own. Windows cannot do that, so
//! there they wait for it, and exit as it does.

#[cfg(unix)]
mod preload;

use airlift::contract::LAYER_NAME;
use airlift::layout::Convention;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

// Under the installation's prefix.
const MANIFEST: &str = "share/vulkan/explicit_layer.d/VkLayer_airlift.json";
const DOCTOR: &str =
    if cfg!(windows) { "libexec/airlift/airlift-doctor.exe" } else { "libexec/airlift/airlift-doctor" };

const INSTALLER: &str = if cfg!(windows) { r"scripts\install.cmd" } else { "scripts/install.sh" };
/// The layer's setting `convention`.
const CONVENTION: &str = "AIRLIFT_CONVENTION";

// The Vulkan loader's variables.
const LAYER_PATH: &str = "VK_LAYER_PATH";
const ADD_LAYER_PATH: &str = "VK_ADD_LAYER_PATH";
const INSTANCE_LAYERS: &str = "VK_INSTANCE_LAYERS";

/// Becomes the application, with the layer ahead of all others.
pub fn run(command: &[OsString], convention: Option<Convention>) -> Result<()> {
    let (program, arguments) = command.split_first().context("name an application")?;
    let mut manifest_folder = installed(MANIFEST)?;
    manifest_folder.pop();
    // The loader ignores the added path when the whole path is set.
    let search_path = if env::var_os(LAYER_PATH).is_some() { LAYER_PATH } else { ADD_LAYER_PATH };
    let mut application = Command::new(program);
    application.args(arguments);
    application.env(search_path, put_first(&manifest_folder, search_path)?);
    application.env(INSTANCE_LAYERS, put_first(Path::new(LAYER_NAME), INSTANCE_LAYERS)?);
    if let Some(convention) = convention {
        application.env(CONVENTION, convention.name());
    }
    #[cfg(unix)]
    if let Ok(folder) = installed("lib") {
        preload::moltenvk_library(&mut application, &folder);
    }
    Err(hand_over(&mut application)).with_context(|| format!("cannot start {program:?}"))
}

/// Becomes the doctor. It is a program of its own so that this one works where there is no Vulkan.
pub fn doctor(flags: &[&str]) -> Result<()> {
    let doctor = installed(DOCTOR)?;
    let error = hand_over(Command::new(&doctor).args(flags).arg(installed(MANIFEST)?));
    Err(error).with_context(|| format!("cannot start {doctor:?}"))
}

/// Returns only if the program cannot be started.
#[cfg(unix)]
fn hand_over(program: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(program)
}

#[cfg(windows)]
fn hand_over(program: &mut Command) -> io::Error {
    match program.status() {
        Ok(status) => std::process::exit(status.code().expect("Windows gives every process one")),
        Err(error) => error,
    }
}

/// A file under the prefix that holds this `bin/airlift`.
fn installed(file: &str) -> Result<PathBuf> {
    let command = env::current_exe()?;
    let prefix = command.parent().and_then(Path::parent).unwrap_or(&command);
    // With the system's own separator, at which the loader cuts a manifest's path.
    let path: PathBuf = prefix.iter().chain(Path::new(file)).collect();
    ensure!(path.exists(), "{path:?} is missing; run {INSTALLER}, and use the command that it installs");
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
