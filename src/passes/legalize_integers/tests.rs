use super::run;
use crate::ir::{Binary, Builder, Op, Type, Value, for_each_inst};
use crate::passes::remove_dead_code;
use crate::passes::testing::{assert_ir, divergent, output};
use crate::{Feature, Target};

/// Increments a byte, extends it to 64 bits and stores the square of that.
fn legalized_without(feature: Feature) -> Builder {
    let mut b = Builder::default();
    let input = divergent(&mut b);
    let byte = b.resize_unsigned(input, Type::I8);
    let next = b.add(byte, 1);
    let wide = b.resize_unsigned(next, Type::I64);
    let square = b.mul(wide, wide);
    output(&mut b, square);
    assert_ir(
        &b,
        "
        %0: I32 = Input(PortId(0), 0)
        %1: I8 = Cast(Unsigned) %0
        %3: I8 = Binary(Add) %1 0x1
        %4: I64 = Cast(Unsigned) %3
        %5: I64 = Binary(Mul) %4 %4
        StoreElement(Object(ObjectId(0))) 0x0 %5
        ",
    );

    let mut target = Target::default();
    target.features.remove(feature);
    run(&mut b, &target).unwrap();
    remove_dead_code::run(&mut b);
    b
}

#[test]
fn a_missing_byte_is_a_masked_word() {
    assert_ir(
        &legalized_without(Feature::Int8),
        "
        %0: I32 = Input(PortId(0), 0)
        %9: I32 = Binary(And) %0 0xff
        %11: I32 = Binary(Add) %9 0x1
        %12: I32 = Binary(And) %11 0xff
        %13: I64 = Join %12 0x0
        %5: I64 = Binary(Mul) %13 %13
        StoreElement(Object(ObjectId(0))) 0x0 %5
        ",
    );
}

#[test]
fn a_missing_long_is_two_words() {
    assert_ir(
        &legalized_without(Feature::Int64),
        "
        %0: I32 = Input(PortId(0), 0)
        %1: I8 = Cast(Unsigned) %0
        %3: I8 = Binary(Add) %1 0x1
        %8: I32 = Cast(Unsigned) %3
        %9: I32 = Binary(Mul) %8 %8
        %10: I32 = Binary(UMulHigh) %8 %8
        StoreElement(Object(ObjectId(0))) 0x0 %9
        StoreElement(Object(ObjectId(0))) 0x1 %10
        ",
    );
}

/// How many divisions there are once `build` has divided two 64-bit integers, and that is legalized.
fn count_divisions(build: impl FnOnce(&mut Builder, Value, Value)) -> usize {
    let mut b = Builder::default();
    let [x, y] = [(); 2].map(|()| {
        let word = divergent(&mut b);
        b.join(word, word)
    });
    build(&mut b, x, y);
    run(&mut b, &Target::default()).unwrap();
    let mut count = 0;
    for_each_inst(&b.code, &mut |value| count += usize::from(b[value].op == Op::Binary(Binary::UDiv)));
    count
}

fn output_binary(b: &mut Builder, op: Binary, x: Value, y: Value) {
    let result = b.binary(op, x, y);
    output(b, result);
}

#[test]
fn a_remainder_shares_the_division_that_has_run_before_it() {
    let count = count_divisions(|b, x, y| {
        output_binary(b, Binary::SDiv, x, y);
        let is_less = b.ult(x, y);
        b.if_then(is_less, |b| output_binary(b, Binary::SRem, x, y));
    });
    assert_eq!(count, 1);
}

#[test]
fn a_division_that_may_have_been_skipped_is_not_shared() {
    let count = count_divisions(|b, x, y| {
        let is_less = b.ult(x, y);
        b.if_then(is_less, |b| output_binary(b, Binary::SDiv, x, y));
        output_binary(b, Binary::SRem, x, y);
    });
    assert_eq!(count, 2);
}

#[test]
fn a_division_of_another_sign_or_order_is_not_shared() {
    let count = count_divisions(|b, x, y| {
        output_binary(b, Binary::SDiv, x, y);
        output_binary(b, Binary::URem, x, y);
        output_binary(b, Binary::SRem, y, x);
    });
    assert_eq!(count, 3);
}
