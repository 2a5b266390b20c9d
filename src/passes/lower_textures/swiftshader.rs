//! Two things that SwiftShader's samplers get wrong, for a target with `faulty_samplers`.

use super::Warnings;
use super::sampling::{Kind, Sampling};
use crate::error::Result;
use crate::ir::{Builder, HandleSlot, ObjectKind, Op, Values};

const ONE_SAMPLER_FOR_ALL: &str = "it samples a bound texture with a sampler from an argument buffer, and this driver \
    then gives neighbouring threads the same sampler; put the texture in the buffer too, if their samplers may differ";

/// `sampling` once for each sampler that its index may choose. The driver would take a single sampler for all lanes.
pub fn for_each_sampler(b: &mut Builder, sampling: &Sampling, warnings: &mut Warnings) -> Result<Vec<Sampling>> {
    let object = b.handle_object(sampling.sampler)?;
    let index = b[sampling.sampler].args[0];
    let count = match b[object].kind {
        ObjectKind::Sampler { slot: HandleSlot::Argument(_), count } if b.as_constant(index).is_none() => count,
        // The elements of this array need not all exist. With a texture that is indexed too, the driver is right.
        ObjectKind::Sampler { slot: HandleSlot::Array, .. } if b.as_constant(b[sampling.texture].args[0]).is_some() => {
            warnings.insert(ONE_SAMPLER_FOR_ALL.into());
            return Ok(vec![sampling.clone()]);
        }
        _ => return Ok(vec![sampling.clone()]),
    };
    let mut choices = Vec::new();
    for element in 0..count {
        let element = b.u32(element);
        let sampler = b.append(Op::Handle(object), b.ty(sampling.sampler), &[element]);
        choices.push(Sampling { sampler, ..sampling.clone() });
    }
    Ok(choices)
}

/// Keeps the level that `sampling` asks for within the texture. The driver minds only the sampler's limit.
pub fn clamp_chosen_level(b: &mut Builder, sampling: &Sampling, results: &mut Values) {
    if sampling.kind == Kind::ChosenLevel {
        let last = sampling.last_level(b);
        results[0] = b.fmin(results[0], last);
    }
}
