//! `VkLinkedFunctionsCreateInfoAIRLIFT`, with all that it points to.

use crate::{Function, Gpu, Refusal, Stage};
use airlift_vulkan::sys;
use ash::vk::{self, TaggedStructure};
use std::ffi::{CString, c_void};
use std::ptr;

/// A function that is linked to another.
#[derive(Clone)]
pub struct Link<'a> {
    /// With no code, it is from the other's library. With no constants, it has the other's.
    pub function: Function<'a>,
    pub specialized_name: Option<CString>,
}

/// Owns the structure, and all that it points to.
pub struct LinkedFunctions<'g> {
    info: Box<sys::LinkedFunctionsCreateInfo>,
    _functions: Vec<sys::LinkedFunction>,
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
            functions.push(sys::LinkedFunction {
                module: if link.function.code.is_empty() { vk::ShaderModule::null() } else { info.module },
                p_name: info.p_name,
                p_specialized_name: name.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
                p_specialization_info: info.p_specialization_info.cast(),
            });
        }
        let info = Box::new(sys::LinkedFunctionsCreateInfo {
            s_type: sys::LinkedFunctionsCreateInfo::STRUCTURE_TYPE,
            p_next: ptr::null(),
            function_count: functions.len() as u32,
            p_functions: functions.as_ptr(),
        });
        Ok(LinkedFunctions { info, _functions: functions, _stages: stages, _names: names })
    }
}
