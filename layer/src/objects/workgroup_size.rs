//! The threadgroup sizes that `vkSetWorkgroupSizeMVK` gives to modules.
//!
//! The command names a module and no device, so the modules of all devices are listed here by their handles. Two
//! devices may use one handle for different modules; the command then reaches both, as nothing tells them apart.

use ash::vk;
use parking_lot::{Mutex, RwLock};
use std::collections::BTreeMap;
use std::sync::Arc;

type Size = RwLock<Option<[u32; 3]>>;

static SIZES: Mutex<BTreeMap<vk::ShaderModule, Vec<Arc<Size>>>> = Mutex::new(BTreeMap::new());

/// One module's size, which the command can reach for as long as this lives.
pub struct WorkgroupSize {
    module: vk::ShaderModule,
    size: Arc<Size>,
}

impl WorkgroupSize {
    pub fn register(module: vk::ShaderModule) -> Self {
        let size = Arc::new(Size::default());
        SIZES.lock().entry(module).or_default().push(size.clone());
        Self { module, size }
    }

    /// `None` until the command has been called.
    pub fn get(&self) -> Option<[u32; 3]> {
        *self.size.read()
    }
}

impl Drop for WorkgroupSize {
    fn drop(&mut self) {
        let mut all = SIZES.lock();
        let Some(sizes) = all.get_mut(&self.module) else { return };
        sizes.retain(|size| !Arc::ptr_eq(size, &self.size));
        if sizes.is_empty() {
            all.remove(&self.module);
        }
    }
}

/// Does the work of `vkSetWorkgroupSizeMVK`. A module that holds SPIR-V has its own size, and is left alone.
pub fn set(module: vk::ShaderModule, size: [u32; 3]) {
    for slot in SIZES.lock().get(&module).into_iter().flatten() {
        *slot.write() = Some(size);
    }
}
