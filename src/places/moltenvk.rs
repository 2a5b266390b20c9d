//! Recognises functions that were compiled for MoltenVK's argument buffers.
//!
//! With `useMetalArgumentBuffers` on, MoltenVK passes each descriptor set as one argument buffer, at the set's own
//! index. The convention `moltenvk` is the layout that it has with them off, so such a function cannot run under it.

use crate::air::{EntryPoint, Slot};
use crate::error::{Error, ErrorKind, Result};
use crate::layout::Convention;

/// MoltenVK has this many descriptor sets.
const SET_COUNT: u32 = 8;
/// How the type of a set's argument buffer is named.
const SET_TYPE_PREFIX: &str = "spvDescriptorSetBuffer";

/// The first of a function's argument buffers that may stand for a descriptor set.
pub struct SetBuffer {
    name: String,
    /// Its type shows that it does.
    is_certain: bool,
}

impl SetBuffer {
    pub fn find(entry: &EntryPoint, convention: Convention) -> Result<Option<Self>> {
        if convention != Convention::MoltenVk {
            return Ok(None);
        }
        let may_be_a_set = |slot: &Slot| {
            let index = slot.literal_after("air.location_index", 0);
            slot.kind() == "air.indirect_buffer" && index.is_some_and(|index| index < SET_COUNT)
        };
        let Some(slot) = entry.arguments()?.into_iter().find(may_be_a_set) else {
            return Ok(None);
        };
        Ok(Some(Self { name: slot.name().into(), is_certain: slot.type_name().starts_with(SET_TYPE_PREFIX) }))
    }

    /// `translated`, unless the argument buffer is a set or may be why the function was refused.
    pub fn check<T>(&self, translated: Result<T, Error>) -> Result<T, Error> {
        let detail = match &translated {
            Err(error) if matches!(error.kind(), ErrorKind::LayoutMismatch | ErrorKind::Unsupported) => {
                format!(". As it is, {}", error.cause)
            }
            // Counted as a plain buffer it may even fit, and would read the application's data as addresses.
            Ok(_) if self.is_certain => String::new(),
            _ => return translated,
        };
        let message = format!(
            "its argument buffer {:?} suggests MoltenVK's layout with useMetalArgumentBuffers on, which Airlift does \
             not match; compile the shader for argument buffers off{detail}",
            self.name
        );
        Err(Error::mismatch(ErrorKind::ArgumentBufferLayout, message))
    }
}
