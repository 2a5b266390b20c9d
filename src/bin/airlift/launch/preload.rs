//! Preloads the library that exports `vkSetWorkgroupSizeMVK`, which applications for MoltenVK link or look for with
//! `dlsym`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

const MOLTENVK_LIBRARY: &str = "libairlift_mvk.so";

// The dynamic linker's variables.
const PRELOAD: &str = "LD_PRELOAD";
const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// The dynamic linker has no quoting: it splits `LD_PRELOAD` at spaces and colons, and `LD_LIBRARY_PATH` at colons and
/// semicolons. A colon in `folder` has already been refused, for the Vulkan loader's sake.
pub fn moltenvk_library(application: &mut Command, folder: &Path) {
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
