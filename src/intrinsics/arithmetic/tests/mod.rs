//! The expansions, folded and on a simulated device. `tests/arithmetic` runs them on a real one.

#[path = "../../../../tests/arithmetic/conversions.rs"]
mod conversions;
mod device;
mod examples;
#[path = "../../../../tests/arithmetic/formats.rs"]
mod formats;
#[path = "../../../../tests/arithmetic/functions.rs"]
mod functions;
#[path = "../../../../tests/arithmetic/integers.rs"]
mod integers;
mod properties;
mod signatures;

use super::expand;
use crate::Target;
use crate::error::Result;
use crate::intrinsics::{Argument, Call};
use crate::ir::Scalar;
use crate::ir::{Builder, Value, Values};
use formats::Format;

fn scalar_of(format: Format) -> Scalar {
    [Scalar::Half, Scalar::BFloat, Scalar::Float, Scalar::Double][format as usize]
}

/// How far up its holder the bits of a `scalar` lie.
fn padding(scalar: Scalar) -> u32 {
    if scalar == Scalar::BFloat { 16 } else { 0 }
}

fn call(b: &mut Builder, name: &str, args: &[Argument], results: &[Scalar], fused: bool) -> Result<Option<Values>> {
    b.fuses = fused;
    expand(b, &Call { name, args: args.into(), results }, &Target::default())
}

fn constants(b: &mut Builder, scalar: Scalar, elements: &[u64]) -> Argument {
    Argument { scalar, values: elements.iter().map(|&bits| b.constant(scalar.ty(), bits << padding(scalar))).collect() }
}

/// The bits of each result of a call on constant vectors, if all of them fold.
fn fold_vectors(name: &str, operands: &[(Scalar, &[u64])], results: &[Scalar]) -> Option<Vec<u64>> {
    let mut b = Builder::default();
    let args: Vec<Argument> = operands.iter().map(|&(scalar, elements)| constants(&mut b, scalar, elements)).collect();
    let values = call(&mut b, name, &args, results, true).unwrap().expect(name);
    assert!(values.iter().map(|&value| b.ty(value)).eq(results.iter().map(|result| result.ty())), "{name}");
    values.iter().zip(results).map(|(&value, &result)| Some(b.as_constant(value)? >> padding(result))).collect()
}

fn fold(name: &str, scalar: Scalar, operands: &[u64], result: Scalar) -> Option<u64> {
    let operands: Vec<(Scalar, &[u64])> = operands.chunks(1).map(|bits| (scalar, bits)).collect();
    Some(fold_vectors(name, &operands, &[result])?[0])
}

/// The result of a call for each tuple of operands, on the worst device.
fn execute(name: &str, types: &[Scalar], result: Scalar, tuples: &[Vec<u64>], fused: bool) -> Vec<u64> {
    let mut b = Builder::default();
    let mut input = |scalar: Scalar| {
        let variable = b.variable(scalar.ty());
        Argument { scalar, values: [b.get(variable)].into_iter().collect() }
    };
    let args: Vec<Argument> = types.iter().copied().map(&mut input).collect();
    let value: Value = call(&mut b, name, &args, &[result], fused).unwrap().expect(name)[0];
    let mut device = device::SloppyDevice::new(&b);
    let held = |tuple: &Vec<u64>| tuple.iter().zip(types).map(|(bits, &ty)| bits << padding(ty)).collect::<Vec<_>>();
    tuples.iter().map(|tuple| device.compute(&held(tuple), value) >> padding(result)).collect()
}
