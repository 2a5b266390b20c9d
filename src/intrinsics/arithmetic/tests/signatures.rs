//! Names and signatures come from untrusted input.

use super::integers::Integer;
use super::{Fma, call, constants, functions, have_types, input, integers};
use crate::Cause;
use crate::intrinsics::Argument;
use crate::ir::{Builder, Phase, Scalar};
use fastrand::Rng;

#[test]
fn the_names_of_other_families_are_left_alone() {
    let names = ["air.simd_sum.f32", "air.sin.rtz.f32", "llvm.assume", "sin", "air.", "air.f32", "air.pack.ünorm4x8"];
    for name in names {
        let mut b = Builder::default();
        let x = constants(&mut b, Scalar::Float, &[0]);
        assert_eq!(call(&mut b, name, &[x], &[Scalar::Float], Fma::Fused), Ok(None), "{name}");
    }
}

#[test]
fn a_wrong_signature_is_an_unknown_intrinsic() {
    let names = ["air.pow.f32", "air.clz.f32", "air.convert.f.f32", "air.convert.f.f32.i.i32", "air.cross.v3f32"];
    for name in names {
        let mut b = Builder::default();
        let x = constants(&mut b, Scalar::Float, &[0]);
        assert_eq!(call(&mut b, name, &[x], &[Scalar::Float], Fma::Fused), Err(Cause::UnknownIntrinsic(name.into())));
    }
}

/// Draws types for one call. Most share one element type and one length, as those of a right signature do.
struct RandomTypes<'a> {
    rng: &'a mut Rng,
    usual_scalar: Scalar,
    usual_length: usize,
}

impl<'a> RandomTypes<'a> {
    fn new(rng: &'a mut Rng) -> Self {
        let usual_scalar = random_scalar(rng);
        let usual_length = rng.usize(..4);
        Self { rng, usual_scalar, usual_length }
    }

    /// An element type and a length.
    fn vector(&mut self) -> (Scalar, usize) {
        match self.rng.u8(..8) {
            0..2 => (random_scalar(self.rng), self.rng.usize(..3)),
            2 => (Scalar::Int(32), 1),
            _ => (self.usual_scalar, self.usual_length),
        }
    }

    /// Each element is zero or unknown.
    fn arguments(&mut self, b: &mut Builder) -> Vec<Argument> {
        let mut args = Vec::new();
        for _ in 0..self.rng.usize(..5) {
            let (scalar, length) = self.vector();
            let zero = b.constant(scalar.ty(), 0);
            let values = (0..length).map(|_| if self.rng.bool() { input(b, scalar) } else { zero }).collect();
            args.push(Argument { scalar, values });
        }
        args
    }

    /// A vector, or a struct of two.
    fn results(&mut self) -> Vec<Scalar> {
        let mut results = Vec::new();
        for _ in 0..self.rng.usize(1..3) {
            let (scalar, length) = self.vector();
            results.extend(vec![scalar; length]);
        }
        results
    }
}

fn random_scalar(rng: &mut Rng) -> Scalar {
    use Scalar::{BFloat, Double, Float, Half, Int, Pointer};
    rng.choice([Int(1), Int(5), Int(8), Int(32), Int(40), Int(64), Half, BFloat, Float, Double, Pointer]).unwrap()
}

/// Names for every kind of signature.
fn names() -> Vec<String> {
    let others = "\
        air.sincos air.fast_sincos air.frexp air.modf air.ldexp llvm.powi air.ilogb llvm.is.fpclass air.isnan \
        air.signbit air.nextafter air.fract air.fma llvm.fptosi.sat llvm.lround air.convert.s.i8.u.i8 air.dot \
        air.cross air.refract air.normalize air.any llvm.vector.reduce.smax llvm.vector.reduce.fadd \
        llvm.vector.reduce.fmaximum air.pack.snorm2x16 air.unpack.unorm1x8 air.extract_bits.s air.insert_bits \
        llvm.sadd.with.overflow air.fast_pow";
    let mut names: Vec<String> = others.split_whitespace().map(String::from).collect();
    names.extend(functions::FUNCTIONS.iter().map(|function| function.name.to_owned()));
    names.extend(integers::FUNCTIONS.iter().map(|function| function.name(Integer { width: 8, signed: true })));
    names
}

#[test]
fn random_signatures_are_refused_or_well_typed() {
    const MAX_TRIES: usize = 20_000;
    const ENOUGH_ACCEPTED: usize = 50;
    let mut rng = Rng::with_seed(1);
    for name in names() {
        let mut accepted = 0;
        for _ in 0..MAX_TRIES {
            let mut b = Builder::default();
            let mut types = RandomTypes::new(&mut rng);
            let args = types.arguments(&mut b);
            let results = types.results();
            let fma = if rng.bool() { Fma::Fused } else { Fma::Unfused };
            let Ok(Some(values)) = call(&mut b, &name, &args, &results, fma) else { continue };
            assert!(have_types(&b, &values, &results), "{name}: {args:?}");
            assert_eq!(b.verify(Phase::Imported), Ok(()), "{name}: {args:?}");
            accepted += 1;
            if accepted == ENOUGH_ACCEPTED {
                break;
            }
        }
        assert!(accepted > 0, "{name} was never tried with a right signature");
    }
}
