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
use crate::ir::{Builder, Scalar, Value, Values};
use formats::Format;
use smallvec::smallvec;

fn scalar_of(format: Format) -> Scalar {
    match format {
        Format::Half => Scalar::Half,
        Format::BFloat => Scalar::BFloat,
        Format::Float => Scalar::Float,
        Format::Double => Scalar::Double,
    }
}

/// How far up its holder the bits of a `scalar` lie.
fn padding(scalar: Scalar) -> u32 {
    if scalar == Scalar::BFloat { 16 } else { 0 }
}

/// How a driver computes `Fma`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fma {
    Fused,
    Unfused,
}

impl Fma {
    const BOTH: [Self; 2] = [Self::Fused, Self::Unfused];
}

fn call(b: &mut Builder, name: &str, args: &[Argument], results: &[Scalar], fma: Fma) -> Result<Option<Values>> {
    b.fuses = fma == Fma::Fused;
    expand(b, &Call { name, args: args.into(), results }, &Target::default())
}

/// Whether `values` have the types of `results`.
fn have_types(b: &Builder, values: &[Value], results: &[Scalar]) -> bool {
    values.iter().map(|&value| b.ty(value)).eq(results.iter().map(|result| result.ty()))
}

/// The value of a new variable, which the simulated device takes as its next input.
fn input(b: &mut Builder, scalar: Scalar) -> Value {
    let variable = b.variable(scalar.ty());
    b.get(variable)
}

fn constants(b: &mut Builder, scalar: Scalar, elements: &[u64]) -> Argument {
    Argument { scalar, values: elements.iter().map(|&bits| b.constant(scalar.ty(), bits << padding(scalar))).collect() }
}

/// The bits of each result of a call on constant vectors, if all of them fold.
fn fold_vectors(name: &str, operands: &[(Scalar, &[u64])], results: &[Scalar]) -> Option<Vec<u64>> {
    let mut b = Builder::default();
    let args: Vec<Argument> = operands.iter().map(|&(scalar, elements)| constants(&mut b, scalar, elements)).collect();
    let values = call(&mut b, name, &args, results, Fma::Fused).unwrap().expect(name);
    assert!(have_types(&b, &values, results), "{name}");
    values.iter().zip(results).map(|(&value, &result)| Some(b.as_constant(value)? >> padding(result))).collect()
}

/// The same, for scalar operands of one type.
fn fold(name: &str, scalar: Scalar, operands: &[u64], result: Scalar) -> Option<u64> {
    let operands: Vec<(Scalar, &[u64])> = operands.chunks(1).map(|bits| (scalar, bits)).collect();
    Some(fold_vectors(name, &operands, &[result])?[0])
}

/// The result of a call for each tuple of operands, on the worst device.
fn execute(name: &str, types: &[Scalar], result: Scalar, tuples: &[Vec<u64>], fma: Fma) -> Vec<u64> {
    let mut b = Builder::default();
    let args: Vec<Argument> =
        types.iter().map(|&scalar| Argument { scalar, values: smallvec![input(&mut b, scalar)] }).collect();
    let values = call(&mut b, name, &args, &[result], fma).unwrap().expect(name);
    let mut device = device::SloppyDevice::new(&b);
    let mut results = Vec::new();
    for tuple in tuples {
        let held: Vec<u64> = tuple.iter().zip(types).map(|(bits, &scalar)| bits << padding(scalar)).collect();
        results.push(device.compute(&held, values[0]) >> padding(result));
    }
    results
}
