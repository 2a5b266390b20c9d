//! `VkLinkedFunctionsCreateInfoAIRLIFT`, as `airlift.h` declares it.

use crate::{Function, Gpu, Refusal, Stage};
use ash::vk;
use std::ffi::{CString, c_char, c_void};
use std::ptr;

#[repr(C)]
struct CreateInfo {
    s_type: vk::StructureType,
    p_next: *const c_void,
    function_count: u32,
    p_functions: *const FunctionInfo,
}

#[repr(C)]
struct FunctionInfo {
    module: vk::ShaderModule,
    p_name: *const c_char,
    p_specialized_name: *const c_char,
    p_specialization_info: *const vk::SpecializationInfo<'static>,
}

/// A function that is linked to another.
#[derive(Clone)]
pub struct Link<'a> {
    /// With no code, it is from the other's library. With no constants, it has the other's.
    pub function: Function<'a>,
    pub specialized_name: Option<CString>,
}

/// Owns the structure, and all that it points to.
pub struct LinkedFunctions<'g> {
    info: Box<CreateInfo>,
    _functions: Vec<FunctionInfo>,
    _stages: Vec<Stage<'g>>,
    _names: Vec<Option<CString>>,
}

// SAFETY: its pointers lead only to what it owns, and nothing writes through them.
unsafe impl Sync for LinkedFunctions<'_> {}

impl LinkedFunctions<'_> {
    /// For a `pNext`.
    pub fn as_ptr(&self) -> *const c_void {
        ptr::from_ref(&*self.info).cast()
    }
}

impl Gpu {
    /// The linked functions of `caller`.
    pub fn linked_functions(&self, caller: &Function) -> Result<LinkedFunctions<'_>, Refusal> {
        let mut stages = Vec::new();
        for Link { function, .. } in &caller.links {
            let code = if function.code.is_empty() { caller.code } else { function.code };
            stages.push(self.stage(vk::ShaderStageFlags::empty(), &Function { code, ..function.clone() })?);
        }
        let names: Vec<_> = caller.links.iter().map(|link| link.specialized_name.clone()).collect();
        let mut functions = Vec::new();
        for ((stage, name), link) in stages.iter().zip(&names).zip(&caller.links) {
            let info = stage.info();
            functions.push(FunctionInfo {
                module: if link.function.code.is_empty() { vk::ShaderModule::null() } else { info.module },
                p_name: info.p_name,
                p_specialized_name: name.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
                p_specialization_info: info.p_specialization_info.cast(),
            });
        }
        let info = Box::new(CreateInfo {
            s_type: vk::StructureType::from_raw(0x4149_5201),
            p_next: ptr::null(),
            function_count: functions.len() as u32,
            p_functions: functions.as_ptr(),
        });
        Ok(LinkedFunctions { info, _functions: functions, _stages: stages, _names: names })
    }
}
