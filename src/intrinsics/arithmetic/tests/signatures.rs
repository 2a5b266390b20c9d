//! Names and signatures come from untrusted input.

use super::{call, constants, functions, integers};
use crate::Cause;
use crate::intrinsics::Argument;
use crate::ir::Scalar;
use crate::ir::{Builder, Cast, Op, Type};
use fastrand::Rng;

#[test]
fn the_names_of_other_families_are_left_alone() {
    let names = ["air.simd_sum.f32", "air.sin.rtz.f32", "llvm.assume", "sin", "air.", "air.f32", "air.pack.ünorm4x8"];
    for name in names {
        let mut b = Builder::default();
        let x = constants(&mut b, Scalar::Float, &[0]);
        assert_eq!(call(&mut b, name, &[x], &[Scalar::Float], true), Ok(None), "{name}");
    }
}

#[test]
fn a_wrong_signature_is_an_unknown_intrinsic() {
    let names = ["air.pow.f32", "air.clz.f32", "air.convert.f.f32", "air.convert.f.f32.i.i32", "air.cross.v3f32"];
    for name in names {
        let mut b = Builder::default();
        let x = constants(&mut b, Scalar::Float, &[0]);
        assert_eq!(call(&mut b, name, &[x], &[Scalar::Float], true), Err(Cause::UnknownIntrinsic(name.into())));
    }
}

fn assert_well_typed(b: &Builder, name: &str) {
    for inst in &b.insts {
        let types: Vec<Type> = inst.args.iter().map(|&arg| b.ty(arg)).collect();
        let on_floats = |op: &dyn std::fmt::Debug| format!("{op:?}").starts_with('F');
        let fits = match (inst.op, &types[..]) {
            (Op::Binary(op), &[x, y]) => x == inst.ty && y == x && on_floats(&op) == x.is_float(),
            (Op::Compare(op), &[x, y]) => x == y && on_floats(&op) == x.is_float(),
            (Op::Select, &[condition, x, y]) => condition == Type::Bool && x == y,
            (Op::Fma, &[x, y, z]) => x.is_float() && x == y && y == z,
            (Op::Cast(Cast::Bits), &[x]) => x.bits() == inst.ty.bits(),
            (Op::Cast(Cast::Float), &[x]) => x.is_float() && inst.ty.is_float(),
            (Op::Cast(Cast::Unsigned | Cast::Signed | Cast::High), &[x]) => x.is_int() && inst.ty.is_int(),
            (Op::Store { .. }, &[pointer, _]) => pointer == Type::Pointer,
            _ => true,
        };
        assert!(fits, "{name}: {inst:?} of {types:?}");
    }
}

#[test]
fn random_signatures_are_refused_or_well_typed() {
    use Scalar::{BFloat, Double, Float, Half, Int, Pointer};
    let scalars = [Int(1), Int(5), Int(8), Int(32), Int(40), Int(64), Half, BFloat, Float, Double, Pointer];
    let others = "air.sincos air.fast_sincos air.frexp air.modf air.ldexp llvm.powi air.ilogb llvm.is.fpclass air.isnan \
        air.signbit air.nextafter air.fract air.fma llvm.fptosi.sat llvm.lround air.convert.s.i8.u.i8 air.dot air.cross \
        air.refract air.normalize air.any llvm.vector.reduce.smax llvm.vector.reduce.fadd llvm.vector.reduce.fmaximum \
        air.pack.snorm2x16 air.unpack.unorm1x8 air.extract_bits.s air.insert_bits llvm.sadd.with.overflow air.fast_pow";
    let mut names: Vec<String> = others.split_whitespace().map(String::from).collect();
    names.extend(functions::FUNCTIONS.iter().map(|function| function.name.to_owned()));
    names
        .extend(integers::FUNCTIONS.iter().map(|function| function.name(integers::Integer { width: 8, signed: true })));
    let mut rng = Rng::with_seed(1);
    for name in names {
        let mut accepted = 0;
        for _ in 0..20_000 {
            let (mut b, usual, length) = (Builder::default(), rng.choice(scalars).unwrap(), rng.usize(..4));
            let shape = |rng: &mut Rng| match rng.u8(..8) {
                0..2 => (rng.choice(scalars).unwrap(), rng.usize(..3)),
                2 => (Int(32), 1),
                _ => (usual, length),
            };
            let arity = rng.usize(..5);
            let argument = |_| {
                let (scalar, length) = shape(&mut rng);
                let (variable, constant) = (b.variable(scalar.ty()), b.constant(scalar.ty(), 0));
                Argument {
                    scalar,
                    values: (0..length).map(|_| if rng.bool() { b.get(variable) } else { constant }).collect(),
                }
            };
            let args: Vec<Argument> = (0..arity).map(argument).collect();
            let fields = (0..rng.usize(1..3)).map(|_| shape(&mut rng));
            let results: Vec<Scalar> = fields.flat_map(|(scalar, length)| vec![scalar; length]).collect();
            if let Ok(Some(values)) = call(&mut b, &name, &args, &results, rng.bool()) {
                assert!(values.iter().map(|&x| b.ty(x)).eq(results.iter().map(|x| x.ty())), "{name}: {args:?}");
                assert_well_typed(&b, &name);
                accepted += 1;
            }
            if accepted == 50 {
                break;
            }
        }
        assert!(accepted > 0, "{name} was never tried with a right signature");
    }
}
