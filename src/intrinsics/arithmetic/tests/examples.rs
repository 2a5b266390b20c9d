//! Worked examples of the functions that have no table of their own.

use super::formats::Format;
use super::{fold_vectors, scalar_of};
use crate::ir::Scalar;

const NAN: f64 = f64::NAN;

/// The name, the operands and the results.
type Example<'a, T> = (&'a str, &'a [&'a [T]], &'a [T]);

fn check_floats(format: Format, tolerance: f64, examples: &[Example<f64>]) {
    for &(name, operands, want) in examples {
        let scalar = scalar_of(format);
        let bits: Vec<Vec<u64>> = operands.iter().map(|arg| arg.iter().map(|&x| format.encode(x)).collect()).collect();
        let args: Vec<(Scalar, &[u64])> = bits.iter().map(|arg| (scalar, &arg[..])).collect();
        let got = fold_vectors(name, &args, &vec![scalar; want.len()]).expect(name);
        let close = got.iter().zip(want).all(|(&got, &want)| format.error(got, want) <= tolerance);
        assert!(close, "{name}{operands:?} in {format:?} gave {got:x?}");
    }
}

#[test]
fn common_and_geometric_functions_in_every_format() {
    let examples: &[Example<f64>] = &[
        ("air.clamp", &[&[-3.0, 0.5, 9.0, NAN], &[-1.0], &[2.0]], &[-1.0, 0.5, 2.0, -1.0]),
        ("air.saturate", &[&[-3.0, 0.5, 9.0, NAN]], &[0.0, 0.5, 1.0, 0.0]),
        ("air.fmin", &[&[1.0, NAN], &[2.0]], &[1.0, 2.0]),
        ("air.fmax3", &[&[1.0], &[NAN], &[-2.0]], &[1.0]),
        ("air.fmin3", &[&[1.0], &[NAN], &[-2.0]], &[-2.0]),
        ("air.fmedian3", &[&[3.0, NAN, 2.0], &[1.0, NAN, 1.0], &[2.0, 5.0, NAN]], &[2.0, 5.0, 1.0]),
        ("air.mix", &[&[2.0], &[6.0], &[0.25]], &[3.0]),
        ("air.step", &[&[1.0], &[0.5, 1.0]], &[0.0, 1.0]),
        ("air.smoothstep", &[&[1.0], &[5.0], &[0.0, 2.0, 7.0]], &[0.0, 0.156_25, 1.0]),
        ("air.fract", &[&[2.25, -2.25]], &[0.25, 0.75]),
        ("llvm.modf", &[&[-2.25, f64::INFINITY]], &[-0.25, 0.0, -2.0, f64::INFINITY]),
        ("llvm.sincos", &[&[1.0]], &[libm::sin(1.0), libm::cos(1.0)]),
        ("llvm.fmuladd", &[&[2.0], &[3.0], &[4.0]], &[10.0]),
        ("llvm.vector.reduce.fadd", &[&[1.0], &[2.0, 4.0]], &[7.0]),
        ("llvm.vector.reduce.fmax", &[&[2.0, NAN, 4.0]], &[4.0]),
        ("llvm.vector.reduce.fminimum", &[&[2.0, NAN, 4.0]], &[NAN]),
        ("air.dot", &[&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0]], &[32.0]),
        ("air.cross", &[&[1.0, 2.0, 3.0], &[4.0, 5.0, 7.0]], &[-1.0, 5.0, -3.0]),
        ("air.length", &[&[3.0, 4.0]], &[5.0]),
        ("air.fast_distance", &[&[4.0, 6.0], &[1.0, 2.0]], &[5.0]),
        ("air.distance_squared", &[&[4.0, 6.0], &[1.0, 2.0]], &[25.0]),
        ("air.normalize", &[&[3.0, -4.0]], &[0.6, -0.8]),
        ("air.reflect", &[&[1.0, -2.0], &[0.0, 1.0]], &[1.0, 2.0]),
        ("air.refract", &[&[0.5, -0.5], &[0.0, 1.0], &[1.0]], &[0.5, -0.5]),
        ("air.refract", &[&[0.5, -0.5], &[0.0, 1.0], &[2.0]], &[0.0, 0.0]),
        ("air.faceforward", &[&[1.0, 2.0], &[1.0, 0.0], &[1.0, 0.0]], &[-1.0, -2.0]),
    ];
    for format in Format::ALL {
        check_floats(format, 1.0, examples);
        let below_one = format.decode(format.encode(1.0) - 1);
        let tiny = if format == Format::Half { -1e-6 } else { -1e-20 };
        check_floats(format, 0.0, &[("air.fract", &[&[tiny]], &[below_one])]);
    }
}

#[test]
fn fast_functions_keep_the_quirks_of_apple_gpus() {
    let examples: &[Example<f64>] = &[
        ("air.fast_tanh", &[&[44.0, 45.0, -50.0]], &[1.0, NAN, -1.0]),
        ("air.fast_atan2", &[&[0.0, -0.0], &[0.0, -1.0]], &[NAN, std::f64::consts::PI]),
        ("air.fast_sin", &[&[7e6, f64::INFINITY, NAN]], &[0.0; 3]),
        ("air.fast_cos", &[&[-7e6]], &[0.0]),
        ("air.fast_pow", &[&[-2.0], &[3.0, 2.0, 0.5, 0.0]], &[-8.0, 4.0, NAN, 1.0]),
        ("air.fast_fmod", &[&[7.5, -7.5, 1.0], &[2.0, 2.0, f64::INFINITY]], &[1.5, -1.5, NAN]),
        ("air.fast_fmedian3", &[&[NAN], &[NAN], &[1.0]], &[NAN]),
    ];
    check_floats(Format::Float, 0.5, examples);
}

#[test]
fn fast_functions_stay_near_the_precise_ones() {
    for function in super::functions::FUNCTIONS.iter().filter(|function| function.name.starts_with("air.")) {
        let x = Format::Float.encode(if function.name == "air.acosh" { 1.3 } else { 0.7 });
        let operands = &[x, Format::Float.encode(0.3)][..function.arity];
        let fold = |name: &str| super::fold(name, Scalar::Float, operands, Scalar::Float).expect(name);
        let precise = fold(function.name);
        let fast = fold(&function.name.replace("air.", "air.fast_"));
        assert!(precise.abs_diff(fast) <= 4, "{}: {precise:x} and {fast:x}", function.name);
    }
}

#[test]
fn integers_of_odd_widths_other_spellings_and_reductions() {
    let examples: &[(u8, Example<u64>)] = &[
        (64, ("air.max.s64", &[&[u64::MAX], &[1]], &[1])),
        (32, ("air.min.v2u32", &[&[0xffff_ffff, 0], &[1, 1]], &[1, 0])),
        (24, ("llvm.smax.i24", &[&[0x80_0000], &[1]], &[1])),
        (4, ("llvm.uadd.sat.i4", &[&[9, 3], &[9]], &[15, 12])),
        (4, ("llvm.bitreverse.i4", &[&[0b0011]], &[0b1100])),
        (48, ("llvm.ctlz.i48", &[&[0, 1]], &[48, 47])),
        (1, ("llvm.smin.i1", &[&[0, 0], &[1, 0]], &[1, 0])),
        (8, ("llvm.sshl.sat.i8", &[&[3, 40, 0xd0], &[2]], &[12, 127, 0x80])),
        (32, ("air.mad24.u.i32", &[&[3], &[4], &[5]], &[17])),
        (1, ("air.any.v3i1", &[&[0, 1, 0]], &[1])),
        (1, ("air.all.v3i1", &[&[1, 1, 0]], &[0])),
        (1, ("llvm.vector.reduce.add.v3i1", &[&[1, 1, 0]], &[0])),
        (4, ("llvm.vector.reduce.smin.v3i4", &[&[1, 9, 15]], &[9])),
        (16, ("llvm.vector.reduce.mul.v2i16", &[&[300, 300]], &[24464])),
    ];
    for &(width, (name, operands, want)) in examples {
        let scalar = Scalar::Int(width);
        let args: Vec<(Scalar, &[u64])> = operands.iter().map(|&arg| (scalar, arg)).collect();
        assert_eq!(fold_vectors(name, &args, &vec![scalar; want.len()]).as_deref(), Some(want), "{name}");
    }
}

#[test]
fn the_first_element_is_packed_lowest() {
    let elements = [1.0, NAN, -2.0, 0.4].map(|x| Format::Half.encode(x));
    let packed = |name, width| fold_vectors(name, &[(Scalar::Half, &elements)], &[Scalar::Int(width)]).unwrap()[0];
    assert_eq!(packed("air.pack.unorm4x8.v4f16", 32), 0x6600_00ff);
    assert_eq!(packed("air.pack.snorm4x16.v4f16", 64), 0x3330_8001_0000_7fff);
    assert_eq!(packed("air.pack.unorm.rgb10a2.v4f16", 32), 0x4000_03ff);
}
