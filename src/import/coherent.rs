//! Accesses to `coherent(device)` memory, which are calls and not instructions:
//!
//! ```text
//! %x = call i32 @air.load.device_coherent.i32.p1i32(i32 addrspace(1)* %from)
//! call void @air.store.system_coherent.volatile.i32.p1i32(i32 %x, i32 addrspace(1)* %to)
//! ```
//!
//! Such a call goes in. A plain load or store comes out, and the function's buffers become coherent.

use super::{Frame, Importer, mistyped};
use crate::bitcode::{Type as LlvmType, ValueId};
use crate::error::Result;
use crate::intrinsics::Coherence;
use crate::ir::Values;

#[derive(Clone, Copy)]
pub(super) struct CoherentAccess {
    is_store: bool,
    coherence: Coherence,
}

impl CoherentAccess {
    pub fn from_name(name: &str) -> Option<Self> {
        let (is_store, rest) = match name.strip_prefix("air.store.") {
            Some(rest) => (true, rest),
            None => (false, name.strip_prefix("air.load.")?),
        };
        let suffix = rest.strip_prefix("device_coherent.").or(rest.strip_prefix("system_coherent."))?;
        let coherence = if suffix.starts_with("volatile.") { Coherence::Volatile } else { Coherence::AtBarriers };
        Some(Self { is_store, coherence })
    }
}

impl Importer<'_> {
    pub(super) fn coherent_access(
        &mut self,
        frame: &Frame,
        access: CoherentAccess,
        arguments: &[ValueId],
        result_type: LlvmType,
    ) -> Result<Values> {
        self.context.coherence = self.context.coherence.max(access.coherence);
        match *arguments {
            [pointer] if !access.is_store => self.load(frame, pointer, result_type, element_alignment(result_type)?),
            [value, pointer] if access.is_store => {
                let align = element_alignment(self.type_of(frame, value)?)?;
                self.store(frame, pointer, value, align)?;
                Ok(Values::new())
            }
            _ => Err(mistyped()),
        }
    }
}

/// The call states no alignment, and a packed vector has only that of its elements.
fn element_alignment(ty: LlvmType) -> Result<u32> {
    Ok(ty.scalar()?.bits().div_ceil(u8::BITS).next_power_of_two())
}
