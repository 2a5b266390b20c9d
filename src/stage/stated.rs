//! Reads what the reserved constants say of a texture or a sampler, into a [`Stated`].

use crate::Constants;
use crate::contract::{COMPONENT_BITS, NIL, NIL_TEXTURE, PIXEL_SAMPLERS};
use crate::error::{Cause, Result};
use crate::ir::Stated;
use crate::layout::Argument;

const RGB10A2: [u8; 4] = [10, 10, 10, 2];

pub fn read(constants: &Constants, argument: Argument) -> Result<Stated> {
    let mut stated = Stated::default();
    if let Argument::Texture(index) = argument {
        stated.is_nil = is_nil(constants, NIL_TEXTURE + index)?;
        stated.component_bits = component_bits(constants, COMPONENT_BITS + index)?;
    }
    if let Argument::Sampler(index) = argument {
        let mask = constants.reserved(PIXEL_SAMPLERS)?.unwrap_or(0);
        stated.takes_pixels = mask & 1 << index != 0;
    }
    Ok(stated)
}

fn is_nil(constants: &Constants, id: u32) -> Result<bool> {
    match constants.reserved(id)? {
        None | Some(0) => Ok(false),
        Some(NIL) => Ok(true),
        Some(other) => {
            let problem = format!("is {other}; make it 0xFFFFFFFF for a nil texture, or 0 for one that is bound");
            Err(Cause::BadConstant { id, problem })
        }
    }
}

/// The bits in each component of an integer format, if the constant `id` gives them.
pub fn component_bits(constants: &Constants, id: u32) -> Result<Option<[u8; 4]>> {
    match constants.reserved(id)? {
        None => Ok(None),
        Some(bits @ (8 | 16 | 32)) => Ok(Some([bits as u8; 4])),
        Some(10) => Ok(Some(RGB10A2)),
        Some(other) => {
            let problem = format!("is {other}; make it the bits in a component: 8, 16 or 32, or 10 for RGB10A2");
            Err(Cause::BadConstant { id, problem })
        }
    }
}
