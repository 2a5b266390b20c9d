use super::path_in;
use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// There is nothing to do: `build.rs` links the library so that it is never unloaded.
pub fn stay_loaded() {}

/// An application's string, which may be a path.
pub fn os_string(text: &CStr) -> OsString {
    OsStr::from_bytes(text.to_bytes()).into()
}

/// Where vkconfig may have put its settings.
pub fn vkconfig_files(name: &str) -> Vec<PathBuf> {
    let data_home = path_in("XDG_DATA_HOME").or(path_in("HOME").map(|home| home.join(".local/share")));
    data_home.into_iter().map(|folder| folder.join("vulkan/settings.d").join(name)).collect()
}
