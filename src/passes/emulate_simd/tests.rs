//! Small functions before and after their lanes are emulated.

use super::*;
use crate::ir::{Binary, Type};
use crate::passes::remove_dead_code;
use crate::passes::testing::{assert_ir, buffer, output, store_element};

/// Runs the pass with two slots, and drops the masks that nothing uses.
fn emulate(b: &mut Builder) {
    run(b, 1, &Target { subgroup_size: 16, ..Target::default() }).unwrap();
    remove_dead_code::run(b);
}

#[test]
fn a_simd_operation_in_a_divergent_branch_runs_under_a_mask() {
    let mut b = Builder::default();
    let lane = b.lane();
    let is_low = b.ult(lane, 20);
    b.if_then(is_low, |b| {
        let sum = b.append(Op::Simd(Simd::Reduce(Binary::Add)), Type::I32, &[lane]);
        output(b, sum);
    });
    assert_ir(
        &b,
        "
        %0: I32 = Simd(Lane)
        %2: Bool = Compare(ULt) %0 0x14
        if %2 {
          %3: I32 = Simd(Reduce(Add)) %0
          StoreElement(Object(ObjectId(0))) 0x0 %3
        }
        ",
    );

    emulate(&mut b);
    assert_ir(
        &b,
        "
        %7: I32 = Input(PortId(0), 0)
        %9: I32 = Binary(Add) %7 0x10
        %10: Bool = Compare(ULt) %7 0x14
        %11: Bool = Compare(ULt) %9 0x14
        %14: Bool = Binary(Or) %10 %11
        %15: Bool = Subgroup(Any) %14
        if %15 {
          %16: I32 = Select %10 %7 0x0
          %17: I32 = Select %11 %9 0x0
          %18: I32 = Binary(Add) %16 %17
          %19: I32 = Subgroup(Reduce(Add)) %18
          StoreElement(Object(ObjectId(0))) 0x0 %19
        }
        ",
    );
}

#[test]
fn a_branch_whose_lanes_do_not_interact_is_copied_for_each_slot() {
    let mut b = Builder::default();
    let result = buffer(&mut b, 0);
    let lane = b.lane();
    let is_low = b.ult(lane, 20);
    b.if_then(is_low, |b| store_element(b, result, lane, lane));
    assert_ir(
        &b,
        "
        %0: I32 = Simd(Lane)
        %2: Bool = Compare(ULt) %0 0x14
        if %2 {
          StoreElement(Object(ObjectId(0))) %0 %0
        }
        ",
    );

    emulate(&mut b);
    assert_ir(
        &b,
        "
        %5: I32 = Input(PortId(0), 0)
        %8: I32 = Binary(Add) %5 0x10
        %9: Bool = Compare(ULt) %5 0x14
        %10: Bool = Compare(ULt) %8 0x14
        if %9 {
          StoreElement(Object(ObjectId(0))) %5 %5
        }
        if %10 {
          StoreElement(Object(ObjectId(0))) %8 %8
        }
        ",
    );
}

#[test]
fn lanes_that_have_left_a_loop_keep_their_variables_and_store_nothing() {
    let mut b = Builder::default();
    let lane = b.lane();
    let counter = b.variable_from(lane);
    b.repeat(|b| {
        let count = b.get(counter);
        let sum = b.append(Op::Simd(Simd::Reduce(Binary::Add)), Type::I32, &[count]);
        let next = b.add(count, sum);
        b.set(counter, next);
        output(b, next);
        b.ult(next, 1000)
    });
    let last = b.get(counter);
    output(&mut b, last);
    assert_ir(
        &b,
        "
        %0: I32 = Simd(Lane)
        Set(Variable(0)) %0
        do {
          %2: I32 = Get(Variable(0))
          %3: I32 = Simd(Reduce(Add)) %2
          %4: I32 = Binary(Add) %2 %3
          Set(Variable(0)) %4
          StoreElement(Object(ObjectId(0))) 0x0 %4
          %9: Bool = Compare(ULt) %4 0x3e8
        } while %9
        %10: I32 = Get(Variable(0))
        StoreElement(Object(ObjectId(1))) 0x0 %10
        ",
    );

    emulate(&mut b);
    assert_ir(
        &b,
        "
        %13: I32 = Input(PortId(0), 0)
        %15: I32 = Binary(Add) %13 0x10
        Set(Variable(0)) %13
        Set(Variable(1)) %15
        Set(Variable(2)) 0x1
        Set(Variable(3)) 0x1
        do {
          %20: Bool = Get(Variable(2))
          %21: Bool = Get(Variable(3))
          %22: I32 = Get(Variable(0))
          %23: I32 = Get(Variable(1))
          %24: I32 = Select %20 %22 0x0
          %25: I32 = Select %21 %23 0x0
          %26: I32 = Binary(Add) %24 %25
          %27: I32 = Subgroup(Reduce(Add)) %26
          %28: I32 = Binary(Add) %22 %27
          %29: I32 = Binary(Add) %23 %27
          %30: I32 = Get(Variable(0))
          %31: I32 = Select %20 %28 %30
          Set(Variable(0)) %31
          %33: I32 = Get(Variable(1))
          %34: I32 = Select %21 %29 %33
          Set(Variable(1)) %34
          if %20 {
            StoreElement(Object(ObjectId(0))) 0x0 %28
          }
          if %21 {
            StoreElement(Object(ObjectId(0))) 0x0 %29
          }
          %38: Bool = Compare(ULt) %28 0x3e8
          %39: Bool = Compare(ULt) %29 0x3e8
          %40: Bool = Binary(And) %20 %38
          Set(Variable(2)) %40
          %42: Bool = Binary(And) %21 %39
          Set(Variable(3)) %42
          %44: Bool = Binary(Or) %40 %42
          %45: Bool = Subgroup(Any) %44
        } while %45
        %46: I32 = Get(Variable(0))
        %47: I32 = Get(Variable(1))
        StoreElement(Object(ObjectId(1))) 0x0 %46
        StoreElement(Object(ObjectId(1))) 0x0 %47
        ",
    );
}
