//! Breaks each invariant, and sees it caught.

use super::{Invariant, Phase};
use crate::ir::*;

fn broken(b: &Builder, phase: Phase) -> Option<Invariant> {
    b.find_violation(phase).err().map(|violation| violation.invariant)
}

/// A word that folding knows nothing of.
fn unknown(b: &mut Builder) -> Value {
    b.builtin(Builtin::LocalIndex, 0)
}

fn unknown_condition(b: &mut Builder) -> Value {
    let word = unknown(b);
    b.ult(word, 7)
}

const TEXTURE: TextureType = TextureType {
    shape: Shape { dimension: Dimension::Two, arrayed: false, multisampled: false },
    texel: NumericType::Float,
    storage: false,
};
const READ: ImageOp = ImageOp::new(TEXTURE.shape, Some(Type::F32), ImageAction::Read);

#[test]
fn well_formed_code_passes_in_every_phase() {
    let mut b = Builder::default();
    let word = unknown(&mut b);
    b.repeat(|b| {
        let condition = unknown_condition(b);
        b.if_then(condition, |b| _ = b.add(word, 1));
        condition
    });
    for phase in [Phase::Imported, Phase::PointersResolved, Phase::ThreadsLowered, Phase::SimdLowered, Phase::Dominated]
    {
        assert_eq!(broken(&b, phase), None);
    }
}

#[test]
fn handles_must_exist() {
    let missing_object = Op::LoadElement(Memory::Object(ObjectId(3)));
    for op in [Op::Get(Variable(3)), Op::Input(PortId(3), 0), Op::Handle(ObjectId(3)), missing_object] {
        let mut b = Builder::default();
        b.append(op, Type::I32, &[]);
        assert_eq!(broken(&b, Phase::Dominated), Some(Invariant::HandlesExist), "{op:?}");
    }
    let mut b = Builder::default();
    b.append(Op::Unary(Unary::Opaque), Type::I32, &[Value(9)]);
    assert!(b.verify(Phase::Imported).unwrap_err().to_string().contains("HandlesExist at `%0`"));
}

#[test]
fn an_instruction_stands_once() {
    let mut b = Builder::default();
    let word = unknown(&mut b);
    b.code.push(Stmt::Inst(word));
    assert_eq!(broken(&b, Phase::Imported), Some(Invariant::DefinedOnce));
}

#[test]
fn a_constant_stands_nowhere() {
    let mut b = Builder::default();
    let one = b.u32(1);
    b.code.push(Stmt::Inst(one));
    assert_eq!(broken(&b, Phase::Imported), Some(Invariant::ConstantsStandNowhere));
}

#[test]
fn a_dropped_or_late_definition_is_caught() {
    let mut b = Builder::default();
    let word = unknown(&mut b);
    b.add(word, 1);
    b.code.swap(0, 1);
    assert_eq!(broken(&b, Phase::Imported), Some(Invariant::DefinedBeforeUse));
    b.code.pop();
    assert_eq!(broken(&b, Phase::Imported), Some(Invariant::DefinedBeforeUse));
    assert!(b.check_order().is_err());
}

#[test]
fn a_dropped_condition_is_caught() {
    let mut b = Builder::default();
    let (_dropped, condition) = b.nested(unknown_condition);
    b.if_then(condition, |b| _ = unknown(b));
    assert_eq!(broken(&b, Phase::Imported), Some(Invariant::DefinedBeforeUse));
}

#[test]
fn one_side_of_a_branch_cannot_see_the_other() {
    let mut b = Builder::default();
    let condition = unknown_condition(&mut b);
    let (then, word) = b.nested(|b| {
        let mut word = None;
        b.repeat(|b| {
            word = Some(unknown(b));
            condition
        });
        word.unwrap()
    });
    let (otherwise, _) = b.nested(|b| b.add(word, 1));
    b.push_if(condition, then, otherwise);
    assert_eq!(broken(&b, Phase::Imported), Some(Invariant::InScope));
}

#[test]
fn a_value_leaves_its_branch_only_until_ssa_is_repaired() {
    let mut b = Builder::default();
    let condition = unknown_condition(&mut b);
    let (then, word) = b.nested(unknown);
    b.push_if(condition, then, Code::new());
    b.add(word, 1);
    assert_eq!(broken(&b, Phase::SimdLowered), None);
    assert_eq!(broken(&b, Phase::Dominated), Some(Invariant::InScope));
}

#[test]
fn operands_and_results_have_their_types() {
    use Type::*;
    let cases: &[(Op, Type, &[Type])] = &[
        (Op::Binary(Binary::Add), I32, &[I32, I64]),
        (Op::Binary(Binary::FAdd), I32, &[I32, I32]),
        (Op::Unary(Unary::Sqrt), F16, &[F16]),
        (Op::Compare(Compare::ULt), I32, &[I32, I32]),
        (Op::Cast(Cast::Signed), I16, &[I32]),
        (Op::Select, I32, &[I32, I32, I32]),
        (Op::Fma, F32, &[F32, F32]),
        (Op::Join, I64, &[I16, I16]),
        (Op::Extract(0), I32, &[I32]),
        (Op::Load { align: 4 }, Bool, &[Pointer]),
        (Op::Store { align: 3 }, Void, &[Pointer, I32]),
        (Op::Atomic(Atomic::CompareExchange), I32, &[Pointer, I32]),
        (Op::Simd(Simd::Shuffle), I64, &[I64, I32]),
        (Op::Simd(Simd::Reduce(Binary::FAdd)), I32, &[I32]),
        (Op::Simd(Simd::Ballot), I32, &[I32]),
        (Op::Image(READ), Tuple, &[Pointer, F32, F32, I32]),
        (Op::Image(READ), Tuple, &[Pointer, I32, I32]),
        (Op::Thread(Thread::PositionInGrid, 3), I32, &[]),
        (Op::Demote, Void, &[Bool]),
        (Op::LaunchMeshes, Void, &[I32, I32]),
    ];
    for &(op, ty, operand_types) in cases {
        let mut b = Builder::default();
        let operands: Values = operand_types.iter().map(|&ty| b.constant(ty, 0)).collect();
        b.append(op, ty, &operands);
        assert_eq!(broken(&b, Phase::Imported), Some(Invariant::OperandTypes), "{op:?}");
    }
}

#[test]
fn conditions_are_bools() {
    let mut b = Builder::default();
    b.repeat(unknown);
    assert_eq!(broken(&b, Phase::Imported), Some(Invariant::BoolConditions));
}

#[test]
fn operations_name_resources_of_their_kind() {
    let mut b = Builder::default();
    let zero = b.u32(0);
    let texture = b.add_object("", ObjectKind::Texture { slot: HandleSlot::Argument(0), count: 1, ty: TEXTURE });
    let sampler = b.add_object("", ObjectKind::Sampler { slot: HandleSlot::Argument(0), count: 1 });
    let array = b.add_object("", ObjectKind::Private { size: 4 });
    let input = b.port(Port::builtin(Builtin::LocalIndex));
    let not_a_texture = b.append(Op::Handle(sampler), Type::I32, &[zero]);
    let cases: [(Op, Type, &[Value]); 4] = [
        (Op::LoadElement(Memory::Object(texture)), Type::I32, &[zero]),
        (Op::Handle(array), Type::I32, &[zero]),
        (Op::Output(input), Type::Void, &[zero]),
        (Op::Image(READ), Type::Tuple, &[not_a_texture, zero, zero, zero]),
    ];
    for (op, ty, operands) in cases {
        b.append(op, ty, operands);
        assert_eq!(broken(&b, Phase::Dominated), Some(Invariant::RightResource), "{op:?}");
        b.code.pop();
    }
}

#[test]
fn operations_are_legal_only_in_their_phases() {
    use Phase::*;
    let cases: &[(Op, &[Type], Phase, Phase)] = &[
        (Op::Load { align: 4 }, &[Type::Pointer], Imported, PointersResolved),
        (Op::LoadElement(Memory::DeviceAddress), &[Type::I64], PointersResolved, Imported),
        (Op::Thread(Thread::PositionInGrid, 0), &[], PointersResolved, ThreadsLowered),
        (Op::Simd(Simd::Lane), &[], ThreadsLowered, SimdLowered),
        (Op::Subgroup(Subgroup::Shuffle), &[Type::I32, Type::I32], SimdLowered, ThreadsLowered),
    ];
    for &(op, operand_types, legal, illegal) in cases {
        let mut b = Builder::default();
        let operands: Values = operand_types.iter().map(|&ty| b.constant(ty, 0)).collect();
        b.append(op, Type::I32, &operands);
        assert_eq!(broken(&b, legal), None, "{op:?}");
        assert_eq!(broken(&b, illegal), Some(Invariant::LegalInPhase), "{op:?}");
    }
}
