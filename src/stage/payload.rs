//! The `[[payload]]` of object and mesh functions.
//!
//! The metadata has the size of what the argument points to. For a pointer that is one element, and only the
//! application knows how many there are.

use super::Wrapper;
use crate::Stage;
use crate::air::Slot;
use crate::contract::PAYLOAD_LENGTH;
use crate::error::{Cause, Result};
use crate::ir::{ObjectKind, Op, Value, for_each_inst};

const MAX_PAYLOAD_BYTES: u32 = 16384;

/// The refusal of code that reaches past a payload of `size` bytes.
pub fn payload_too_short(size: u32) -> Cause {
    let problem = format!(
        "must cover the whole [[payload]], and the function reaches past {size} bytes; \
         set it to payloadMemoryLength, in the object and the mesh stage"
    );
    Cause::BadConstant { id: PAYLOAD_LENGTH, problem }
}

impl Wrapper<'_, '_> {
    pub(super) fn payload(&mut self, slot: &Slot) -> Result<Value> {
        let buffer_size = slot.literal_after("air.buffer_size", 0);
        let type_size = slot.literal_after("air.arg_type_size", 0);
        match buffer_size.max(type_size).max(self.stated_payload_length()?) {
            Some(size) if size <= MAX_PAYLOAD_BYTES => Ok(self.importer.b.allocate(ObjectKind::Payload { size })),
            _ => Err(Cause::Limit { what: "the payload size in bytes", limit: MAX_PAYLOAD_BYTES.into() }),
        }
    }

    /// As in Metal, a length of 0 states nothing.
    fn stated_payload_length(&self) -> Result<Option<u32>> {
        Ok(self.reserved(PAYLOAD_LENGTH)?.filter(|&length| length > 0))
    }

    /// Refuses code that indexes the payload as an array of its type, if nothing says how long that is.
    pub(super) fn check_payload_indices(&self) -> Result<()> {
        if !matches!(self.stage, Stage::Mesh | Stage::Object) || self.stated_payload_length()?.is_some() {
            return Ok(());
        }
        let body = &*self.importer.b;
        let mut outcome = Ok(());
        for_each_inst(&body.code, &mut |value| {
            if let Op::Offset { stride } = body[value].op
                && body.constant_address(value).is_none()
                && let Some((object, _)) = body.constant_address(body[value].args[0])
                && let ObjectKind::Payload { size } = body[object].kind
                && stride >= size.into()
            {
                outcome = Err(payload_too_short(size));
            }
        });
        outcome
    }
}
