use std::ffi::{CStr, OsString};
use std::path::PathBuf;
use std::ptr;
use windows_registry::{CURRENT_USER, LOCAL_MACHINE};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

/// The name of each value there is a file's path, and 0 turns it on.
const SETTINGS_KEY: &str = r"Software\Khronos\Vulkan\Settings";

/// The loader unloads a layer with each instance, which would leak all that the layer keeps for the whole process.
pub fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the name is any address in the library, and is not read.
    unsafe { GetModuleHandleExW(flags, stay_loaded as *const u16, &mut ptr::null_mut()) };
}

/// An application's string, which may be a path. Vulkan's strings are UTF-8.
pub fn os_string(text: &CStr) -> OsString {
    text.to_string_lossy().into_owned().into()
}

/// Where vkconfig may have put its settings. The registry has whole paths.
pub fn vkconfig_files(_name: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for hive in [LOCAL_MACHINE, CURRENT_USER] {
        let Ok(key) = hive.open(SETTINGS_KEY) else { continue };
        let Ok(values) = key.values() else { continue };
        for (path, value) in values {
            if matches!(u32::try_from(value), Ok(0)) {
                files.push(path.into());
            }
        }
    }
    files
}
