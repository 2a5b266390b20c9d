//! Shader modules that hold AIR.
//!
//! The application's code goes in, and is copied and kept: nothing can be translated before a pipeline names a
//! function and its constants. A real, empty module comes out, so that names, tags and private data need no hooks.

use super::workgroup_size::WorkgroupSize;
use crate::device::Device;
use crate::failure::Failure;
use crate::vulkan::{Allocator, HandleMap, Retained, Retention, Valid, ffi};
use airlift::{Envelope, Error, Format, Function, Library, Stage};
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use rustc_hash::FxBuildHasher;
use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// The hash of a function's content.
pub type ContentHash = [u8; 32];

/// Whether code is the layer's to accept or refuse. All else goes down untouched.
pub fn is_metal_code(code: &[u8]) -> bool {
    Format::of(code).is_metal()
}

/// Warns of code that is neither SPIR-V nor Metal's. The driver may well crash on it, and would not say why.
pub fn warn_of_unknown_code(device: &Device, code: &[u8]) {
    if Format::of(code) == Format::Other {
        let what = Format::describe(code);
        let message = format!("shader code that is not SPIR-V goes to the driver as it is: it is {what}");
        device.reporter.send(log::Level::Warn, vk::ShaderModule::null(), message);
    }
}

/// A Metal library, in the layer's own memory.
pub struct Module {
    pub library: Library<Vec<u8>>,
    /// What came with the library.
    pub envelope: Envelope,
    /// Code that came with a stage has no handle, and so no size.
    workgroup_size: Option<WorkgroupSize>,
    /// The functions that have been asked for, so that a cache hit reads neither the table nor the bitcode.
    known_functions: DashMap<Box<str>, KnownFunction, FxBuildHasher>,
    c_names: OnceCell<Vec<CString>>,
}

#[derive(Clone)]
pub struct KnownFunction {
    /// Its name in the library. A wrapped file may have given it another.
    pub name: Arc<str>,
    pub hash: ContentHash,
    stage: Stage,
}

impl KnownFunction {
    fn new(function: Function) -> Self {
        Self { name: function.name().into(), hash: function.content_hash(), stage: function.stage() }
    }
}

impl Module {
    fn new(library: Library<Vec<u8>>, envelope: Envelope) -> Self {
        /// The fewest that the map allows, since there is a map for each module.
        const SHARD_COUNT: usize = 2;
        let known_functions = DashMap::with_hasher_and_shard_amount(FxBuildHasher, SHARD_COUNT);
        Self { library, envelope, workgroup_size: None, known_functions, c_names: OnceCell::new() }
    }

    /// Copies a whole library.
    fn copy_library(code: &[u8]) -> Result<Self, Failure> {
        airlift::limits::LIBRARY_SIZE.check(code.len())?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(code.len()).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
        bytes.extend_from_slice(code);
        let library = Library::open(bytes)?;
        let envelope = library.envelope().clone();
        Ok(Self::new(library, envelope))
    }

    /// Copies the function `name` of `stage` alone, from code that came with that stage and so serves no other.
    pub fn copy_function(code: &[u8], name: &str, stage: Stage) -> Result<(Self, KnownFunction), Error> {
        let library = Library::open(code)?;
        let function = library.function(name)?.expect_stage(stage)?;
        let module = Self::new(function.try_to_library()?, library.envelope().clone());
        Ok((module, KnownFunction::new(function)))
    }

    /// The function that the application calls `name`, which must be of `stage`.
    pub fn function(&self, name: &str, stage: Stage) -> Result<KnownFunction, Error> {
        if let Some(known) = self.known_functions.get(name)
            && known.stage == stage
        {
            return Ok(known.clone());
        }
        let known = KnownFunction::new(self.library.function(name)?.expect_stage(stage)?);
        self.known_functions.insert(name.into(), known.clone());
        Ok(known)
    }

    /// What `vkSetWorkgroupSizeMVK` has set.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.workgroup_size.as_ref()?.get()
    }

    /// The functions' names in the library's order. They live as long as the module, so C may keep pointers to them.
    pub fn c_names(&self) -> &[CString] {
        self.c_names.get_or_init(|| self.library.functions().map(|function| ffi::c_string(function.name())).collect())
    }
}

/// A device's shader modules.
#[derive(Default)]
pub struct Modules {
    air: HandleMap<vk::ShaderModule, Module>,
    /// SPIR-V modules that a pipeline library will need when it is built.
    retained: Retained<vk::ShaderModule>,
}

impl Modules {
    /// `None` for a SPIR-V module.
    pub fn get(&self, handle: vk::ShaderModule) -> Option<Arc<Module>> {
        self.air.get(handle)
    }

    pub fn retain(&self, handle: vk::ShaderModule) -> Option<Retention<vk::ShaderModule>> {
        self.retained.retain(handle)
    }

    /// Does the work of `vkCreateShaderModule` for Metal code.
    pub fn create(
        &self,
        device: &Device,
        info: &Valid<vk::ShaderModuleCreateInfo>,
        allocator: Allocator,
    ) -> VkResult<vk::ShaderModule> {
        let mut module = Module::copy_library(info.code()).map_err(|failure| failure.report(&device.reporter))?;

        let placeholder = placeholder_spirv();
        let info = (**info).code(&placeholder);
        let create = device.dispatch.create_shader_module;
        let mut handle = vk::ShaderModule::null();
        // SAFETY: the create-info is the application's, with valid SPIR-V for its code.
        unsafe { create(device.handle(), &info, allocator.as_raw_ptr(), &mut handle) }.result()?;

        device.mark_air_seen();
        module.workgroup_size = Some(WorkgroupSize::register(handle));
        self.air.insert(handle, module);
        Ok(handle)
    }

    /// Does the work of `vkDestroyShaderModule`.
    ///
    /// # Safety
    /// The arguments are those of the application's call.
    pub unsafe fn destroy(&self, device: &Device, handle: vk::ShaderModule, allocator: Allocator) {
        if device.has_seen_air() {
            self.air.remove(handle);
            // SAFETY: the application is destroying the module.
            unsafe { self.retained.destroy(&device.dispatch, handle, allocator) };
        } else {
            // SAFETY: the application's call goes down unchanged.
            unsafe { (device.dispatch.destroy_shader_module)(device.handle(), handle, allocator.as_raw_ptr()) };
        }
    }
}

/// An empty kernel with an entry point that nobody would name. A serial number keeps drivers from merging them.
#[rustfmt::skip]
fn placeholder_spirv() -> [u32; 39] {
    static NEXT_SERIAL: AtomicU32 = AtomicU32::new(0);
    let serial = NEXT_SERIAL.fetch_add(1, Relaxed);
    let text = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes);
    [
        0x0723_0203, 0x0001_0000, 0, 5, 0,                                    // SPIR-V 1.0 with 4 ids
        0x0002_0011, 1,                                                       // OpCapability Shader
        0x0003_000E, 0, 1,                                                    // OpMemoryModel Logical GLSL450
        0x0006_000F, 5, 1, text(b"<air"), text(b"lift"), text(b">\0\0\0"),    // OpEntryPoint GLCompute %1 "<airlift>"
        0x0006_0010, 1, 17, 1, 1, 1,                                          // OpExecutionMode %1 LocalSize 1 1 1
        0x0003_0003, 0, serial,                                               // OpSource Unknown serial
        0x0002_0013, 2,                                                       // %2 = OpTypeVoid
        0x0003_0021, 3, 2,                                                    // %3 = OpTypeFunction %2
        0x0005_0036, 2, 1, 0, 3,                                              // %1 = OpFunction %2 None %3
        0x0002_00F8, 4,                                                       // %4 = OpLabel
        0x0001_00FD,                                                          // OpReturn
        0x0001_0038,                                                          // OpFunctionEnd
    ]
}
