//! Constants fold as the host's arithmetic has them, and no identity changes a result.

use super::{binary_constant, cast_constant, compare_constants, float, unary_constant};
use crate::ir::{Binary, Builder, Cast, Compare, Op, Type, Unary, Value};
use fastrand::Rng;

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

/// The result of a pure operation whose first operand has the type `from`; `None` where it is undefined.
pub fn evaluate(op: Op, from: Type, ty: Type, operands: &[u64]) -> Option<u64> {
    let bits = match (op, operands) {
        (Op::Const(bits), _) | (Op::Unary(Unary::Opaque), &[bits]) => bits,
        (Op::Unary(op), &[x]) => unary_constant(op, ty, x)?,
        (Op::Binary(op), &[x, y]) => binary_constant(op, ty, x, y)?,
        (Op::Compare(op), &[x, y]) => compare_constants(op, from, x, y)?.into(),
        (Op::Cast(op), &[x]) => cast_constant(op, from, ty, x)?,
        (Op::Select, &[0, _, otherwise]) => otherwise,
        (Op::Select, &[_, then, _]) => then,
        (Op::Fma, &[x, y, z]) => float::fma(ty, x, y, z)?,
        (Op::Join, &[low, high]) => low | high << from.bits(),
        _ => panic!("{op:?} is not pure, or has the wrong operands"),
    };
    Some(bits & ty.mask())
}

fn unknown(b: &mut Builder, ty: Type) -> Value {
    let variable = b.variable(ty);
    b.get(variable)
}

fn folded(op: Op, ty: Type, operands: &[u64]) -> Option<u64> {
    let mut b = Builder::default();
    let operands: Vec<Value> = operands.iter().map(|&bits| b.constant(ty, bits)).collect();
    let result = b.emit(op, ty, &operands);
    b.as_constant(result)
}

/// One in eight is a denormal.
fn random_float_bits(rng: &mut Rng) -> u32 {
    let end_of_denormals = f32::MIN_POSITIVE.to_bits();
    if rng.u8(..8) == 0 { rng.u32(..end_of_denormals) } else { rng.u32(..) }
}

#[test]
fn floats_fold_as_the_host_computes_with_denormals_flushed() {
    let flush = |x: f32| if x.is_subnormal() { 0.0_f32.copysign(x) } else { x };
    type Host = fn(f32, f32, f32) -> f32;
    let cases: [(Op, usize, Host); 10] = [
        (Op::Binary(Binary::FAdd), 2, |x, y, _| x + y),
        (Op::Binary(Binary::FSub), 2, |x, y, _| x - y),
        (Op::Binary(Binary::FMul), 2, |x, y, _| x * y),
        (Op::Binary(Binary::FDiv), 2, |x, y, _| x / y),
        (Op::Fma, 3, f32::mul_add),
        (Op::Unary(Unary::Floor), 1, |x, _, _| x.floor()),
        (Op::Unary(Unary::Ceil), 1, |x, _, _| x.ceil()),
        (Op::Unary(Unary::RoundEven), 1, |x, _, _| x.round_ties_even()),
        (Op::Unary(Unary::Sqrt), 1, |x, _, _| x.sqrt()),
        (Op::Unary(Unary::InverseSqrt), 1, |x, _, _| (1.0 / f64::from(x).sqrt()) as f32),
    ];
    let mut rng = Rng::with_seed(1);
    for (op, arity, host) in cases {
        for _ in 0..5000 {
            let bits = std::array::from_fn::<_, 3, _>(|_| random_float_bits(&mut rng));
            let [x, y, z] = bits.map(|bits| flush(f32::from_bits(bits)));
            let got = folded(op, Type::F32, &bits.map(u64::from)[..arity]);
            let want = flush(host(x, y, z));
            let agrees = match got {
                Some(got) if want.is_nan() => f32::from_bits(got as u32).is_nan(),
                Some(got) => got == u64::from(want.to_bits()),
                None => want.is_nan(),
            };
            assert!(agrees, "{op:?} of {bits:x?} gave {got:x?}");
        }
    }
}

#[test]
fn denormals_pass_through_signs_and_live_in_half() {
    assert_eq!(folded(Op::Unary(Unary::FNeg), Type::F32, &[1]), Some(0x8000_0001));
    assert_eq!(folded(Op::Unary(Unary::FAbs), Type::F32, &[0x8000_0001]), Some(1));
    assert_eq!(folded(Op::Binary(Binary::FAdd), Type::F32, &[1, 1]), Some(0));
    assert_eq!(folded(Op::Binary(Binary::FAdd), Type::F16, &[1, 1]), Some(2));
}

#[test]
fn what_the_device_leaves_undefined_stays_unfolded() {
    for ty in INTEGERS {
        let lowest = ty.mask() / 2 + 1;
        for op in [Binary::UDiv, Binary::SDiv, Binary::URem, Binary::SRem] {
            assert_eq!(folded(Op::Binary(op), ty, &[7, 0]), None);
        }
        for op in [Binary::SDiv, Binary::SRem] {
            assert_eq!(folded(Op::Binary(op), ty, &[lowest, ty.mask()]), None);
        }
        for op in [Binary::Shl, Binary::LShr, Binary::AShr] {
            assert_eq!(folded(Op::Binary(op), ty, &[1, ty.bits().into()]), None);
        }
    }
    for op in [Unary::Sqrt, Unary::InverseSqrt, Unary::Log2] {
        assert_eq!(folded(Op::Unary(op), Type::F32, &[(-2.0_f32).to_bits().into()]), None);
    }
}

#[test]
fn poison_spreads_except_through_a_choice_or_a_join() {
    let mut b = Builder::default();
    let x = unknown(&mut b, Type::I32);
    let condition = unknown(&mut b, Type::Bool);
    let poison = b.poison(Type::I32);
    for result in [b.add(x, poison), b.ult(poison, x), b.resize_unsigned(poison, Type::I8), b.join(poison, poison)] {
        assert_eq!(b[result].op, Op::Poison);
    }
    assert_eq!([b.select(condition, poison, x), b.select(condition, x, poison)], [x, x]);
    let joined = b.join(x, poison);
    let zero = b.u32(0);
    assert_eq!(b.split_halves(joined), [x, zero]);
}

#[test]
fn round_trips_and_neutral_operands_vanish() {
    let mut b = Builder::default();
    let x = unknown(&mut b, Type::I32);
    let flag = unknown(&mut b, Type::Bool);
    let zero = b.u32(0);
    let wide = b.resize_signed(x, Type::I64);
    let float = b.bitcast(x, Type::F32);
    let [low, high] = b.split_halves(x);
    let raised = b.add(x, 5);
    let inverted = b.not(x);
    let same = [
        b.sub(raised, 5),
        b.not(inverted),
        b.add(zero, x),
        b.mul(x, 1),
        b.resize_unsigned(wide, Type::I32),
        b.bitcast(float, Type::I32),
        b.join(low, high),
    ];
    assert_eq!(same, [x; 7]);
    assert_eq!([b.mul(x, 0), b.sub(x, x), b.xor(x, x), b.and(zero, x), b.urem(x, 1)], [zero; 5]);
    let byte = b.resize_unsigned(flag, Type::I8);
    assert_eq!([b.resize_unsigned(byte, Type::Bool), b.ne(byte, 0)], [flag; 2]);
}

/// A random program that is built with folding, while the bits of each value are tracked without.
struct Program {
    b: Builder,
    rng: Rng,
    inputs: Vec<u64>,
    values: Vec<(Value, u64)>,
}

impl Program {
    /// A recent value, a constant or a new input, and its bits.
    fn operand(&mut self, ty: Type) -> (Value, u64) {
        let recent = self.values.iter().rev().filter(|&&(value, _)| self.b.ty(value) == ty).nth(self.rng.usize(..2));
        let bits = [0, 1, 2, 8, u64::MAX, self.rng.u64(..)][self.rng.usize(..6)] & ty.mask();
        match (self.rng.u8(..6), recent) {
            (0..3, Some(&recent)) => recent,
            (3..5, _) => (self.b.constant(ty, bits), bits),
            _ => {
                self.inputs.push(bits);
                (unknown(&mut self.b, ty), bits)
            }
        }
    }

    /// An operation, the types of its operands, and that of its result.
    fn signature(&mut self) -> (Op, Vec<Type>, Type) {
        use Binary::{AShr, Add, And, LShr, Mul, Or, SDiv, SMax, SMin, SRem, Shl, Sub, UDiv, UMax, UMin, URem, Xor};
        use Compare::{Eq, Ne, SLe, SLt, ULe, ULt};
        let binary = [And, Or, Xor, Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, UMin, UMax, SMin, SMax];
        let ty = self.rng.choice(INTEGERS).unwrap();
        let other = self.rng.choice(INTEGERS).unwrap();
        let half = Type::int(ty.bits() / 2);
        let compare = self.rng.choice([Eq, Ne, ULt, ULe, SLt, SLe]).unwrap();
        match self.rng.u8(..12) {
            0 => (Op::Compare(compare), vec![ty; 2], Type::Bool),
            1 => (Op::Select, vec![Type::Bool, ty, ty], ty),
            2 => (Op::Select, vec![Type::Bool; 3], Type::Bool),
            3 => (Op::Binary(self.rng.choice([And, Or, Xor]).unwrap()), vec![Type::Bool; 2], Type::Bool),
            4 if matches!(compare, Eq | Ne) => (Op::Compare(compare), vec![Type::Bool; 2], Type::Bool),
            4..7 if ty != other => (Op::Cast(Cast::Unsigned), vec![other], ty),
            7 if other < ty => (Op::Cast(Cast::Signed), vec![other], ty),
            8 if half < ty => (Op::Cast(Cast::High), vec![ty], half),
            9 if half < ty => (Op::Join, vec![half; 2], ty),
            _ => (Op::Binary(self.rng.choice(binary).unwrap()), vec![ty; 2], ty),
        }
    }

    /// The bits that the folded code computes for `value`.
    fn run(&self, value: Value) -> Option<u64> {
        let inst = &self.b[value];
        if let Op::Get(variable) = inst.op {
            return Some(self.inputs[variable.index()]);
        }
        let operands: Vec<u64> = inst.args.iter().map(|&arg| self.run(arg)).collect::<Option<_>>()?;
        evaluate(inst.op, inst.args.first().map_or(inst.ty, |&arg| self.b.ty(arg)), inst.ty, &operands)
    }
}

#[test]
fn identities_keep_the_result_of_random_programs() {
    for seed in 0..3000 {
        let mut program = Program { b: Builder::default(), rng: Rng::with_seed(seed), inputs: vec![], values: vec![] };
        for _ in 0..30 {
            let (op, types, ty) = program.signature();
            let (args, bits): (Vec<Value>, Vec<u64>) = types.iter().map(|&ty| program.operand(ty)).unzip();
            let Some(want) = evaluate(op, types[0], ty, &bits) else { continue };
            let value = program.b.emit(op, ty, &args);
            assert_eq!((program.b.ty(value), program.run(value)), (ty, Some(want)), "seed {seed}: {op:?} of {bits:x?}");
            program.values.push((value, want));
        }
    }
}
