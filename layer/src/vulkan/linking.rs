//! The layer's own chained structure, which `include/airlift.h` documents. No layer or driver below may see it.

use super::{Valid, ffi};
use ash::vk;
use std::ffi::{CStr, c_char};

/// `VkLinkedFunctionsCreateInfoAIRLIFT`
#[repr(C)]
pub struct LinkedFunctionsCreateInfo {
    header: vk::BaseInStructure<'static>,
    function_count: u32,
    p_functions: *const LinkedFunctionInfo,
}

// SAFETY: this is the structure's tag, and it starts with the common header.
unsafe impl vk::TaggedStructure for LinkedFunctionsCreateInfo {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(0x4149_5201);
}

/// `VkLinkedFunctionAIRLIFT`
#[repr(C)]
pub struct LinkedFunctionInfo {
    pub module: vk::ShaderModule,
    p_name: *const c_char,
    p_specialized_name: *const c_char,
    p_specialization_info: *const vk::SpecializationInfo<'static>,
}

impl Valid<LinkedFunctionsCreateInfo> {
    pub fn functions(&self) -> &[Valid<LinkedFunctionInfo>] {
        // SAFETY: the header requires this pointer to lead to this many valid elements.
        unsafe { Valid::array(self.p_functions, self.function_count) }
    }
}

impl Valid<LinkedFunctionInfo> {
    pub fn name(&self) -> &CStr {
        // SAFETY: the header requires a terminated string.
        unsafe { ffi::string(self.p_name) }
    }

    /// Empty if there is none.
    pub fn specialized_name(&self) -> &CStr {
        // SAFETY: the header requires null or a terminated string.
        unsafe { ffi::string(self.p_specialized_name) }
    }

    pub fn specialization_info(&self) -> Option<&Valid<vk::SpecializationInfo<'_>>> {
        // SAFETY: the header requires null or a valid structure.
        unsafe { Valid::from_ptr(self.p_specialization_info) }
    }
}
