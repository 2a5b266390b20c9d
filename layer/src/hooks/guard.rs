//! Stops a panic before it reaches the application, where it would abort the process.

use ash::prelude::VkResult;
use ash::vk;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs the body of a command that has a result code.
#[inline]
pub fn guard(body: impl FnOnce() -> VkResult<()>) -> vk::Result {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => vk::Result::SUCCESS,
        Ok(Err(code)) => code,
        Err(_) => vk::Result::ERROR_UNKNOWN,
    }
}

/// Runs the body of a command that has none. After a panic the command returns nothing, or null.
#[inline]
pub fn guard_or_default<T: Default>(body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_code() {
        assert_eq!(guard(|| panic!("on purpose")), vk::Result::ERROR_UNKNOWN);
        assert_eq!(guard_or_default::<Option<u8>>(|| panic!("on purpose")), None);
    }
}
