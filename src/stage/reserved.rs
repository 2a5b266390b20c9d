//! Reads the reserved constants of [`contract`](crate::contract) as numbers, flags and choices.

use super::Wrapper;
use crate::error::{Cause, Result};

impl Wrapper<'_, '_> {
    pub(super) fn reserved(&self, id: u32) -> Result<Option<u32>> {
        self.importer.options.constants.reserved(id)
    }

    /// The one of `choices` whose number the constant `id` gives, or else the first. `kind` names their enum in Metal.
    pub(super) fn reserved_choice<T: Copy>(&self, id: u32, choices: &[T], kind: &str) -> Result<T> {
        let number = self.reserved(id)?.unwrap_or(0);
        choices.get(number as usize).copied().ok_or_else(|| {
            let problem = format!("is {number}; make it an {kind}, from 0 to {}", choices.len() - 1);
            Cause::BadConstant { id, problem }
        })
    }

    pub(super) fn reserved_flag(&self, id: u32) -> Result<bool> {
        Ok(self.reserved(id)?.unwrap_or(0) != 0)
    }
}
