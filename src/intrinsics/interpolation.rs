//! `interpolant<T>`: varyings that a fragment function interpolates where it likes.
//!
//! The argument is a pointer, which the code may pass through memory or choose among others. So each is the address of
//! an object of its own, and a call takes the value of whichever varying its pointer equals.

use super::Call;
use crate::error::Result;
use crate::ir::{Builder, ObjectKind, Op, Port, Scalar, Site, Type, Value, Values};
use crate::math::round_to;
use smallvec::smallvec;

/// Metal counts an offset from the pixel's corner, and Vulkan from its centre.
const HALF_PIXEL: f64 = 0.5;

pub struct Interpolant {
    pub handle: Value,
    port: Port,
}

impl Interpolant {
    pub fn new(b: &mut Builder, port: Port) -> Self {
        Self { handle: b.allocate(ObjectKind::Private { size: 1 }), port }
    }
}

/// `form` is what follows `interpolate_`, such as `offset_no_perspective`.
pub fn expand(b: &mut Builder, call: &Call, form: &str, interpolants: &[Interpolant]) -> Result<Values> {
    let (place, correction) = form.split_once('_').ok_or_else(|| call.unknown())?;
    call.require(matches!(correction, "perspective" | "no_perspective"))?;
    let (site, operands): (_, Values) = match place {
        "center" => (None, Values::new()),
        "centroid" => (Some(Site::Centroid), Values::new()),
        "sample" => (Some(Site::Sample), smallvec![call.word(b, 1)?]),
        "offset" => {
            call.require(call.argument(1)?.scalar == Scalar::Float)?;
            (Some(Site::Offset), call.pair(1)?.iter().map(|&offset| b.fsub(offset, HALF_PIXEL)).collect())
        }
        _ => return Err(call.unknown()),
    };
    let handle = call.typed(0, Type::Pointer)?;
    let result = call.result()?;
    call.require(matches!(result, Scalar::Half | Scalar::Float))?;

    let fits = |candidate: &&Interpolant| {
        let Port { components, qualifiers, .. } = candidate.port;
        components as usize == call.results.len() && qualifiers.no_perspective == (correction == "no_perspective")
    };
    let mut values: Values = smallvec![b.float(Type::F32, 0.0); call.results.len()];
    for interpolant in interpolants.iter().filter(fits) {
        let is_chosen = b.eq(handle, interpolant.handle);
        let port = b.port(interpolant.port);
        for (value, component) in values.iter_mut().zip(0..) {
            let op = match site {
                Some(site) => Op::Interpolate(port, component, site),
                None => Op::Input(port, component),
            };
            let interpolated = b.append(op, Type::F32, &operands);
            *value = b.select(is_chosen, interpolated, *value);
        }
    }
    Ok(values.into_iter().map(|value| round_to(b, value, result)).collect())
}
