//! Two things that SwiftShader's samplers get wrong, for a target with `faulty_samplers`.

use super::sampling::{Kind, Sampling};
use crate::error::Result;
use crate::ir::{Builder, ObjectKind, Op, Values};

/// `sampling` once for each sampler that its index may choose. The driver would take a single sampler for all lanes.
pub fn for_each_sampler(b: &mut Builder, sampling: &Sampling) -> Result<Vec<Sampling>> {
    let object = b.handle_object(sampling.sampler)?;
    let index = b[sampling.sampler].args[0];
    let count = match b[object].kind {
        ObjectKind::Sampler { count, .. } if b.as_constant(index).is_none() => count,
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
