//! Offsets that vary, on a device that takes only constant ones.
//!
//! The offset is added to the position instead. It counts the texels of whichever level is sampled, so that level has
//! to be found first, and a sample that blends two levels becomes two samples.

use super::Warnings;
use super::sampling::{Kind, Sampling};
use crate::ir::{Body, Builder, Cast, Level, Op, Type, Unary, Value, Values};
use crate::math::float::common::mix;
use crate::{Feature, Features, Filter};
use std::iter::zip;

pub fn must_emulate(body: &Body, sampling: &Sampling, features: Features) -> bool {
    let is_gather = matches!(sampling.kind, Kind::Gather(_));
    let is_native =
        features.contains(Feature::GatherExtended) && (is_gather || features.contains(Feature::Maintenance8));
    !is_native && sampling.has_varying_offset(body)
}

/// Appends `sampling` with no offset, and gives its results.
pub fn emulate(b: &mut Builder, mut sampling: Sampling, warnings: &mut Warnings) -> Values {
    let is_implicit = sampling.kind == Kind::Sample(Level::Implicit) && sampling.min_level.is_none();
    let queried_level = if is_implicit { Some(query_level(b, &sampling)) } else { None };
    make_gradients_explicit(b, &mut sampling);
    let level = match queried_level {
        _ if stays_on_base_level(b, &sampling) => b.float(Type::F32, 0.0),
        Some(level) => level,
        None => compute_level(b, &sampling, warnings),
    };

    let lower = b.unary(Unary::Floor, level);
    let single = moved(b, &sampling, lower).append(b);
    // Integers are never blended.
    if sampling.texel != Some(Type::F32) {
        return single;
    }
    let is_between_levels = b.flt(lower, level);
    b.if_else(is_between_levels, |b| blend_levels(b, &sampling, level, lower), &single)
}

fn stays_on_base_level(body: &Body, sampling: &Sampling) -> bool {
    match (sampling.kind, sampling.state) {
        (Kind::Gather(_), _) => true,
        (_, Some(state)) => state.mip_filter.is_none(),
        (Kind::Sample(Level::Explicit), None) => body.as_constant(sampling.level_operands[0]) == Some(0),
        _ => false,
    }
}

/// The level that the sampler takes at the position, with a fraction if it blends two.
fn query_level(b: &mut Builder, sampling: &Sampling) -> Value {
    let mut query = sampling.clone();
    query.kind = Kind::ChosenLevel;
    query.texel = None;
    query.layer = None;
    query.reference = None;
    query.offset.clear();
    query.append(b)[0]
}

/// Takes the derivatives of the position before it moves, since a neighbour may move by another offset.
fn make_gradients_explicit(b: &mut Builder, sampling: &mut Sampling) {
    const SCREEN_AXES: u8 = 2;
    let scale = match sampling.kind {
        Kind::Sample(Level::Implicit) => b.float(Type::F32, 1.0),
        Kind::Sample(Level::Bias) => b.unary(Unary::Exp2, sampling.level_operands[0]),
        _ => return,
    };
    sampling.kind = Kind::Sample(Level::Gradients);
    sampling.level_operands.clear();
    for axis in 0..SCREEN_AXES {
        for &coordinate in &sampling.position {
            let derivative = b.append(Op::Derivative(axis), Type::F32, &[coordinate]);
            sampling.level_operands.push(b.fmul(derivative, scale));
        }
    }
}

/// As [`query_level`], from an explicit level or from gradients. A bound sampler is taken to use the nearest level.
fn compute_level(b: &mut Builder, sampling: &Sampling, warnings: &mut Warnings) -> Value {
    let is_explicit = sampling.kind == Kind::Sample(Level::Explicit);
    let mut level = if is_explicit { sampling.level_operands[0] } else { level_of_gradients(b, sampling) };
    if let Some(min_level) = sampling.min_level {
        level = b.fmax(level, min_level);
    }
    if let Some(state) = sampling.state {
        level = b.fmax(level, f64::from(state.min_lod));
        level = b.fmin(level, f64::from(state.max_lod));
    } else {
        warnings.insert(format!(
            "it samples with an offset that varies and a level, a bias or gradients of its own, which is exact only \
             if the texture has one level or the bound sampler takes the nearest of all; use a device that has {}",
            Feature::Maintenance8
        ));
    }

    let last = sampling.last_level(b);
    level = b.fmin(level, last);
    level = b.fmax(level, 0.0);
    if sampling.state.is_some_and(|state| state.mip_filter == Some(Filter::Linear)) {
        return level;
    }
    // Vulkan prefers that a tie go to the lower level.
    let lowered = b.fsub(level, 0.5);
    b.unary(Unary::Ceil, lowered)
}

/// The logarithm of the longer gradient, in texels.
fn level_of_gradients(b: &mut Builder, sampling: &Sampling) -> Value {
    let base_level = b.u32(0);
    let extents = sampling.extents(b, base_level);
    // The logarithm of zero is undefined.
    let mut longest_squared = b.float(Type::F32, f32::MIN_POSITIVE.into());
    for gradient in sampling.level_operands.chunks(extents.len()) {
        let mut squared = b.float(Type::F32, 0.0);
        for (&derivative, &extent) in zip(gradient, &extents) {
            let texels = b.fmul(derivative, extent);
            let square = b.fmul(texels, texels);
            squared = b.fadd(squared, square);
        }
        longest_squared = b.fmax(longest_squared, squared);
    }
    let twice = b.unary(Unary::Log2, longest_squared);
    b.fmul(twice, 0.5)
}

/// `sampling` with its offset, in the texels of the whole `level`, added to its position.
fn moved(b: &mut Builder, sampling: &Sampling, level: Value) -> Sampling {
    let level = b.cast(Cast::FloatToSigned, level, Type::I32);
    let extents = sampling.extents(b, level);
    let mut moved = sampling.clone();
    for ((coordinate, offset), extent) in zip(zip(&mut moved.position, moved.offset.drain(..)), extents) {
        let texels = b.cast(Cast::SignedToFloat, offset, Type::F32);
        let distance = b.fdiv(texels, extent);
        *coordinate = b.fadd(*coordinate, distance);
    }
    moved
}

/// Samples the level `lower` and the next, and blends them as at `level`.
fn blend_levels(b: &mut Builder, sampling: &Sampling, level: Value, lower: Value) -> Values {
    let share = b.fsub(level, lower);
    let upper = b.fadd(lower, 1.0);
    let fine = sample_level(b, sampling, lower);
    let coarse = sample_level(b, sampling, upper);
    zip(fine, coarse).map(|(fine, coarse)| mix(b, fine, coarse, share)).collect()
}

fn sample_level(b: &mut Builder, sampling: &Sampling, level: Value) -> Values {
    // At 0 itself the sampler would magnify.
    const LOWEST_MINIFYING: f64 = 1.0 / 65536.0;
    let mut sample = moved(b, sampling, level);
    sample.set_level(b.fmax(level, LOWEST_MINIFYING));
    sample.append(b)
}
