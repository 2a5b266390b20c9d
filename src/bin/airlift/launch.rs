//! `run` and `doctor`: starting other programs from the installation that this command belongs to.
//!
//! Both replace this process, so signals and the exit status are the other program's own.

use airlift::contract::LAYER_NAME;
use airlift::layout::Convention;
use anyhow::{Context, Result, ensure};
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

// Under the installation's prefix.
const MANIFEST: &str = "share/vulkan/explicit_layer.d/VkLayer_airlift.json";
const DOCTOR: &str = "libexec/airlift/airlift-doctor";
const LIBRARY_FOLDER: &str = "lib";

/// It exports `vkSetWorkgroupSizeMVK`, which applications for MoltenVK link or look for with `dlsym`.
const MOLTENVK_LIBRARY: &str = "libairlift_mvk.so";
/// The layer's setting `convention`.
const CONVENTION: &str = "AIRLIFT_CONVENTION";

// The dynamic linker's variables.
const PRELOAD: &str = "LD_PRELOAD";
const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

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
    if let Ok(folder) = installed(LIBRARY_FOLDER) {
        preload_moltenvk_library(&mut application, &folder);
    }
    Err(application.exec()).with_context(|| format!("cannot start {program:?}"))
}

/// The dynamic linker has no quoting: it splits `LD_PRELOAD` at spaces and colons, and `LD_LIBRARY_PATH` at colons and
/// semicolons. A colon in `folder` has already been refused, for the Vulkan loader's sake.
fn preload_moltenvk_library(application: &mut Command, folder: &Path) {
    let library = folder.join(MOLTENVK_LIBRARY);
    if !library.exists() {
        return;
    }
    let folder_has = |separator: u8| folder.as_os_str().as_bytes().contains(&separator);
    if !folder_has(b' ') {
        application.env(PRELOAD, put_last(library.as_os_str(), PRELOAD));
    } else if !folder_has(b';') {
        application.env(PRELOAD, put_last(MOLTENVK_LIBRARY.as_ref(), PRELOAD));
        application.env(LIBRARY_PATH, put_last(folder.as_os_str(), LIBRARY_PATH));
    } else {
        crate::report(format_args!("warning: cannot preload {library:?}, as its path has a space and a semicolon"));
    }
}

/// Becomes the doctor. It is a program of its own so that this one works where there is no Vulkan.
pub fn doctor(flags: &[&str]) -> Result<()> {
    let doctor = installed(DOCTOR)?;
    let error = Command::new(&doctor).args(flags).arg(installed(MANIFEST)?).exec();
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

/// The list in the environment's `variable` as the user wrote it, with `last` at its end unless it is there already.
fn put_last(last: &OsStr, variable: &str) -> OsString {
    let mut list = env::var_os(variable).unwrap_or_default();
    if env::split_paths(&list).any(|item| item == last) {
        return list;
    }
    if !list.is_empty() {
        list.push(":");
    }
    list.push(last);
    list
}
