//! The layer's own chained structure, which `include/airlift.h` documents. No layer or driver below may see it.

use super::{Valid, ffi};
use ash::vk;
use std::ffi::CStr;

pub use airlift_vulkan::sys::{LinkedFunction as LinkedFunctionInfo, LinkedFunctionsCreateInfo};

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
