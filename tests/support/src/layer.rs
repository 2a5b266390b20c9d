//! The layer that cargo has built: where it is, and the commands that it adds to a device.

use crate::{Gpu, pack, tools};
use airlift_vulkan::{CacheStatistics, Commands};
use ash::vk;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

/// The layer's library, as built for this test, example or benchmark.
pub fn layer_library() -> PathBuf {
    if let Some(pack) = pack::folder() {
        return pack.join("lib/libVkLayer_airlift.so");
    }
    // `current_exe` would be the dynamic linker where that starts the program, as for a driver with its own C library.
    let program = fs::canonicalize(env::args_os().next().unwrap()).unwrap();
    program.ancestors().nth(2).unwrap().join("deps/libVkLayer_airlift.so")
}

/// Writes a manifest for [`layer_library`], and gives its folder.
fn write_manifest() -> PathBuf {
    let text = fs::read(tools::root().join("manifest/VkLayer_airlift.json")).unwrap();
    let mut manifest: serde_json::Value = serde_json::from_slice(&text).unwrap();
    manifest["layer"]["library_path"] = layer_library().to_str().into();
    let folder = layer_library().with_file_name("explicit_layer.d");
    fs::create_dir_all(&folder).unwrap();
    let file = tempfile::NamedTempFile::new_in(&folder).unwrap();
    fs::write(&file, manifest.to_string()).unwrap();
    file.persist(folder.join("VkLayer_airlift.json")).unwrap();
    folder
}

/// A folder with a manifest for [`layer_library`]. The first call puts it at the head of `VK_ADD_LAYER_PATH`.
pub fn layer_folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = pack::folder().map_or_else(write_manifest, |pack| pack.join("share/vulkan/explicit_layer.d"));
        let others =
            env::var_os("VK_ADD_LAYER_PATH").into_iter().flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
        let search = env::join_paths([folder.clone()].into_iter().chain(others)).unwrap();
        // SAFETY: only the loader and drivers read the environment without Rust's lock, and they wait for this.
        unsafe { env::set_var("VK_ADD_LAYER_PATH", search) };
        folder
    });
    &FOLDER
}

impl Gpu {
    pub fn subgroup_size(&self) -> u32 {
        self.target(vk::ShaderStageFlags::COMPUTE).subgroup_size
    }

    /// The device as the layer describes it to the translator.
    pub fn target(&self, stage: vk::ShaderStageFlags) -> airlift::Target {
        self.layer_commands().target(stage).unwrap()
    }

    pub fn cache_statistics(&self) -> CacheStatistics {
        self.layer_commands().cache_statistics()
    }

    fn layer_commands(&self) -> Commands {
        // SAFETY: the device is this instance's, and the commands are used at once.
        unsafe { Commands::load(&self.instance, self.handle()) }.expect("the layer is off")
    }

    /// # Safety
    /// `F` is the command's function pointer type.
    pub unsafe fn command<F: Copy>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the caller's promise.
        unsafe {
            self.instance.get_device_proc_addr(self.handle(), name.as_ptr()).map(|it| std::mem::transmute_copy(&it))
        }
    }
}
