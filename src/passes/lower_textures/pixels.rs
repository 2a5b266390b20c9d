//! Samplers that take pixel coordinates.
//!
//! Vulkan's own allow only a plain sample of the first level of a 1D or 2D texture. So a `constexpr` sampler is made
//! with normalized coordinates, and the position is scaled. A sampler that the application binds is what it is, and the
//! operation is put in terms of such samples.

use super::sampling::{Kind, Sampling};
use crate::error::{Cause, Result};
use crate::ir::{Builder, Dimension, Type, Unary, Value, Values};
use crate::{Filter, SamplerState};
use smallvec::smallvec;

/// From a texel's corner to its centre.
const HALF_TEXEL: f64 = 0.5;
/// The centres of the texels that a gather takes, from the corner that they share.
const GATHERED: [[f64; 2]; 4] = [[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]];

/// Scales the position for a `constexpr` sampler with this `state`.
///
/// The division may round a position on the edge between two texels to the wrong side. So where only the choice of
/// texels counts, the position first moves to the middle of those that make the same choice.
pub fn normalize(b: &mut Builder, sampling: &mut Sampling, state: SamplerState) {
    let is_nearest = state.mag_filter == Filter::Nearest && state.min_filter == Filter::Nearest;
    let has_edges = sampling.shape.dimension != Dimension::Cube;
    for coordinate in &mut sampling.position {
        *coordinate = match sampling.kind {
            Kind::Sample(_) if has_edges && is_nearest => texel_centre(b, *coordinate),
            Kind::Gather(_) if has_edges => nearest_corner(b, *coordinate),
            _ => *coordinate,
        };
    }
    if sampling.has_varying_offset(b) {
        sampling.add_offset_to_pixels(b);
    }
    let base_level = b.u32(0);
    let extents = sampling.extents(b, base_level);
    for (coordinate, extent) in sampling.position.iter_mut().zip(extents) {
        *coordinate = b.fdiv(*coordinate, extent);
    }
}

/// Appends `sampling` for a sampler with `unnormalizedCoordinates`, and gives its results.
pub fn sample_unnormalized(b: &mut Builder, mut sampling: Sampling) -> Result<Values> {
    if sampling.reference.is_some() {
        return Err(Cause::unsupported("a bound sampler with pixel coordinates to compare depths"));
    }
    if sampling.shape.arrayed || !matches!(sampling.shape.dimension, Dimension::One | Dimension::Two) {
        return Err(Cause::unsupported("a bound sampler with pixel coordinates on an array, 3D or cube texture"));
    }
    let kind = sampling.kind;
    let base_level = b.float(Type::F32, 0.0);
    sampling.set_level(base_level);
    sampling.add_offset_to_pixels(b);
    Ok(match kind {
        Kind::Sample(_) => sampling.append(b),
        Kind::Gather(component) => gather_by_samples(b, sampling, component),
        Kind::ChosenLevel => smallvec![base_level; 2],
    })
}

/// Takes a `component` of one `sample` at the centre of each texel, where either filter gives that texel alone.
fn gather_by_samples(b: &mut Builder, mut sample: Sampling, component: Option<Value>) -> Values {
    let component = component.unwrap_or_else(|| b.u32(0));
    let x = nearest_corner(b, sample.position[0]);
    let y = nearest_corner(b, sample.position[1]);
    let mut gathered = Values::new();
    for [right, down] in GATHERED {
        sample.position = smallvec![b.fadd(x, right), b.fadd(y, down)];
        let texel = sample.append(b);
        gathered.push(b.select_by_index(component, &texel));
    }
    gathered
}

fn texel_centre(b: &mut Builder, coordinate: Value) -> Value {
    b.exactly(|b| {
        let corner = b.unary(Unary::Floor, coordinate);
        b.fadd(corner, HALF_TEXEL)
    })
}

/// The edge between the two texels whose centres lie around `coordinate`.
fn nearest_corner(b: &mut Builder, coordinate: Value) -> Value {
    b.exactly(|b| {
        let from_centres = b.fsub(coordinate, HALF_TEXEL);
        let lower = b.unary(Unary::Floor, from_centres);
        b.fadd(lower, 1.0)
    })
}
