//! Does by other means what Metal's samplers and texel writes can do, and Vulkan's cannot.
//!
//! What that takes depends on the texture and the sampler, so the pass runs once each operation names its own. Image
//! operations go in, and those that Vulkan allows come out, with warnings of what still may differ.
//!
//! | File | Metal | Vulkan |
//! |---|---|---|
//! | [`roles`] | One sampler serves every kind of read | It compares or does not, and has one type of border |
//! | [`pixels`] | Any read may take pixel coordinates | Only a plain sample of the first level may |
//! | [`offsets`] | An offset may vary | It is constant, without `maintenance8` |
//! | [`writes`] | Integers saturate | One that the format cannot hold is undefined |
//!
//! [`swiftshader`] works round the faults of one driver.

mod offsets;
mod pixels;
mod roles;
mod sampling;
mod swiftshader;
mod writes;

use crate::Target;
use crate::error::Result;
use crate::ir::{Body, Builder, ImageAction, ImageOp, ObjectKind, Op, Type, Value, Values};
use roles::Roles;
use sampling::Sampling;
use std::collections::BTreeSet;

/// Each is given once, however many operations deserve it.
type Warnings = BTreeSet<String>;

pub fn is_needed(body: &Body) -> bool {
    body.objects.iter().any(|object| matches!(object.kind, ObjectKind::Texture { .. }))
}

/// Returns the warnings.
pub fn run(b: &mut Builder, target: &Target) -> Result<Vec<String>> {
    let mut lowering = Lowering { target, roles: Roles::default(), warnings: Warnings::new() };
    b.rewrite(|b, value| match b[value].op {
        Op::Image(op) if op.action.takes_sampler() => lowering.sampling(b, op, value).map(Some),
        Op::Image(op) if op.action == ImageAction::Write => {
            writes::saturate(b, value, &mut lowering.warnings)?;
            Ok(None)
        }
        _ => Ok(None),
    })?;
    Ok(lowering.warnings.into_iter().collect())
}

struct Lowering<'a> {
    target: &'a Target,
    roles: Roles,
    warnings: Warnings,
}

impl Lowering<'_> {
    /// Appends the new form of `op`, which defines `value`, and gives its result.
    fn sampling(&mut self, b: &mut Builder, op: ImageOp, value: Value) -> Result<Value> {
        let sampling = Sampling::read(b, op, value)?;
        let results = if self.target.faulty_samplers {
            self.results_with_faulty_samplers(b, sampling)?
        } else {
            self.sampling_results(b, sampling)?
        };
        Ok(if b.ty(value) == Type::Tuple { b.make_tuple(&results) } else { results[0] })
    }

    fn results_with_faulty_samplers(&mut self, b: &mut Builder, sampling: Sampling) -> Result<Values> {
        let index = b[sampling.sampler].args[0];
        let mut choices = Vec::new();
        for choice in swiftshader::for_each_sampler(b, &sampling, &mut self.warnings)? {
            choices.push(self.sampling_results(b, choice)?);
        }
        let mut results = Values::new();
        for component in 0..choices[0].len() {
            let values: Values = choices.iter().map(|choice| choice[component]).collect();
            results.push(b.select_by_index(index, &values));
        }
        swiftshader::clamp_chosen_level(b, &sampling, &mut results);
        Ok(results)
    }

    fn sampling_results(&mut self, b: &mut Builder, mut sampling: Sampling) -> Result<Values> {
        self.roles.assign(b, &mut sampling, &mut self.warnings)?;
        if b.stated(b.handle_object(sampling.sampler)?, b[sampling.sampler].args[0]).takes_pixels {
            return pixels::sample_unnormalized(b, sampling);
        }
        if let Some(state) = sampling.state
            && state.pixel_coordinates
        {
            pixels::normalize(b, &mut sampling, state);
        }
        if offsets::must_emulate(b, &sampling, self.target.features) {
            return Ok(offsets::emulate(b, sampling, &mut self.warnings));
        }
        Ok(sampling.append(b))
    }
}
