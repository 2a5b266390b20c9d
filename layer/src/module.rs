//! Shader modules that hold AIR.
//!
//! The application gets a real, empty module, so that names, tags and private data work without hooks.

use crate::device::Device;
use crate::driver::Allocator;
use crate::failure::Failure;
use crate::ffi;
use airlift::{Error, Format, Library, Stage};
use ash::vk;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use rustc_hash::FxBuildHasher;
use std::ffi::CString;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

pub struct Module {
    pub library: Library<Vec<u8>>,
    /// So that a cache hit reads neither the table nor the bitcode.
    hashes: DashMap<Box<str>, (Stage, [u8; 32]), FxBuildHasher>,
    /// For `vkEnumerateFunctionsAIRLIFT`.
    pub c_names: OnceCell<Vec<CString>>,
}

impl Module {
    pub fn new(library: Library<Vec<u8>>) -> Self {
        Self { library, hashes: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 2), c_names: OnceCell::new() }
    }

    /// A module of the function `name` alone, from code that is only borrowed.
    pub fn of_one(code: &[u8], name: &str) -> Result<Self, Error> {
        let library = Library::open(code).map_err(|error| Error::in_function(name, error.cause))?;
        Ok(Self::new(library.function(name)?.to_library()))
    }

    /// The content hash of the function `name`, which must be of `stage`.
    pub fn hash_of(&self, name: &str, stage: Stage) -> Result<[u8; 32], Error> {
        if let Some(known) = self.hashes.get(name).filter(|known| known.0 == stage) {
            return Ok(known.1);
        }
        let hash = self.library.function(name)?.expect_stage(stage)?.content_hash();
        self.hashes.insert(name.into(), (stage, hash));
        Ok(hash)
    }
}

/// The code, if it is the layer's to accept or refuse.
///
/// # Safety
/// `code` points to `size` bytes that outlive the result.
pub unsafe fn metal_code<'a, T>(code: *const T, size: usize) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise. Bytes need no alignment.
    let bytes = unsafe { ffi::array(code.cast::<u8>(), size) };
    (!matches!(Format::of(bytes), Format::Spirv | Format::Other)).then_some(bytes)
}

fn copy_and_open(code: &[u8]) -> Result<Module, Failure> {
    airlift::limits::LIBRARY_SIZE.check(code.len())?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(code.len()).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
    bytes.extend_from_slice(code);
    Ok(Module::new(Library::open(bytes)?))
}

/// An empty kernel with an entry point that nobody would name. A serial number keeps drivers from merging them.
fn placeholder() -> [u32; 39] {
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    let name = |text: &[u8; 4]| u32::from_le_bytes(*text);
    #[rustfmt::skip]
    let words = [
        0x0723_0203, 0x0001_0000, 0, 5, 0,                        // SPIR-V 1.0 with 4 ids
        0x0002_0011, 1,                                           // OpCapability Shader
        0x0003_000E, 0, 1,                                        // OpMemoryModel Logical GLSL450
        0x0006_000F, 5, 1, name(b"<air"), name(b"lift"), 0x3E,    // OpEntryPoint GLCompute %1 "<airlift>"
        0x0006_0010, 1, 17, 1, 1, 1,                              // OpExecutionMode %1 LocalSize 1 1 1
        0x0003_0003, 0, SERIAL.fetch_add(1, Relaxed),             // OpSource Unknown serial
        0x0002_0013, 2,                                           // %2 = OpTypeVoid
        0x0003_0021, 3, 2,                                        // %3 = OpTypeFunction %2
        0x0005_0036, 2, 1, 0, 3,                                  // %1 = OpFunction %2 None %3
        0x0002_00F8, 4,                                           // %4 = OpLabel
        0x0001_00FD,                                              // OpReturn
        0x0001_0038,                                              // OpFunctionEnd
    ];
    words
}

pub unsafe extern "system" fn create_module(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: Allocator,
    handle: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            let Some(code) = metal_code((*info).p_code, (*info).code_size) else {
                return (state.driver.create_module)(device, info, allocator, handle).result();
            };
            *handle = vk::ShaderModule::null();
            let module = copy_and_open(code).map_err(|failure| failure.report(state))?;
            (state.driver.create_module)(device, &(*info).code(&placeholder()), allocator, handle).result()?;
            state.note_air();
            state.objects.modules.insert(*handle, module);
            Ok(())
        })
    }
}

pub unsafe extern "system" fn destroy_module(device: vk::Device, handle: vk::ShaderModule, allocator: Allocator) {
    // SAFETY: valid usage.
    unsafe {
        Device::call_void(device, |state| {
            let Some(objects) = state.air() else { return (state.driver.destroy_module)(device, handle, allocator) };
            objects.modules.remove(handle);
            objects.pinned_modules.destroy(&state.driver, handle, allocator);
        });
    }
}
