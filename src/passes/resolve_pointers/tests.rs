//! Small functions before and after their pointers are resolved.

use super::run;
use crate::ir::{Builder, ObjectKind, Type, Value};
use crate::passes::testing::{assert_ir, buffer, divergent, output};
use crate::{ErrorKind, Features};

fn buffer_pointer(b: &mut Builder, index: u32) -> Value {
    let object = buffer(b, index);
    b.address(object)
}

#[test]
fn a_pointer_into_one_buffer_becomes_an_index() {
    let mut b = Builder::default();
    let start = buffer_pointer(&mut b, 0);
    let index = divergent(&mut b);
    let pair = b.offset(start, index, 8);
    let second = b.offset_by(pair, 4);
    let loaded = b.load(Type::F32, second);
    b.store(pair, loaded);
    assert_ir(
        &b,
        "
        %1: I32 = Input(PortId(0), 0)
        %2: Pointer = Offset { stride: 8 } @0 %1
        %4: Pointer = Offset { stride: 1 } %2 0x4
        %5: F32 = Load { align: 4 } %4
        Store { align: 4 } %2 %5
        ",
    );

    run(&mut b, Features::default()).unwrap();
    assert_ir(
        &b,
        "
        %1: I32 = Input(PortId(0), 0)
        %9: I32 = Binary(Mul) %1 0x2
        %11: I32 = Binary(Add) %9 0x1
        %12: I32 = LoadElement(Object(ObjectId(0))) %11
        %13: F32 = Cast(Bits) %12
        StoreElement(Object(ObjectId(0))) %9 %12
        ",
    );
}

#[test]
fn a_pointer_into_either_of_two_buffers_becomes_a_tagged_address() {
    let mut b = Builder::default();
    let first = buffer_pointer(&mut b, 0);
    let second = buffer_pointer(&mut b, 1);
    let index = divergent(&mut b);
    let element = b.offset(first, index, 4);
    let is_small = b.ult(index, 8);
    let either = b.select(is_small, element, second);
    b.store(either, index);
    assert_ir(
        &b,
        "
        %2: I32 = Input(PortId(0), 0)
        %3: Pointer = Offset { stride: 4 } @0 %2
        %5: Bool = Compare(ULt) %2 0x8
        %6: Pointer = Select %5 %3 @1
        Store { align: 4 } %6 %2
        ",
    );

    run(&mut b, Features::default()).unwrap();
    assert_ir(
        &b,
        "
        %2: I32 = Input(PortId(0), 0)
        %5: Bool = Compare(ULt) %2 0x8
        %10: I64 = Cast(Signed) %2
        %12: I64 = Binary(Shl) %10 0x2
        %14: I64 = Binary(Add) %12 0x4000008000000000
        %17: I64 = Select %5 %14 0x4000018000000000
        %19: I64 = Binary(LShr) %17 0x28
        %21: Bool = Compare(Eq) %19 0x400000
        if %21 {
          %22: I32 = Cast(Unsigned) %17
          %24: I32 = Binary(LShr) %22 0x2
          StoreElement(Object(ObjectId(0))) %24 %2
        } else {
          %26: I32 = Cast(Unsigned) %17
          %27: I32 = Binary(LShr) %26 0x2
          StoreElement(Object(ObjectId(1))) %27 %2
        }
        ",
    );
}

#[test]
fn a_byte_is_stored_with_atomics_where_buffers_have_only_words() {
    let mut b = Builder::default();
    let start = buffer_pointer(&mut b, 0);
    let place = b.offset_by(start, 5);
    let byte = b.constant(Type::I8, 0x7F);
    b.store(place, byte);
    assert_ir(
        &b,
        "
        %2: Pointer = Offset { stride: 1 } @0 0x5
        Store { align: 1 } %2 0x7f
        ",
    );

    run(&mut b, Features::default()).unwrap();
    assert_ir(
        &b,
        "
        %17: I32 = AtomicElement(Object(ObjectId(0)), Load) 0x1
        Set(Variable(0)) %17
        do {
          %19: I32 = Get(Variable(0))
          %20: I32 = Binary(And) %19 0xffff00ff
          %21: I32 = Binary(Or) %20 0x7f00
          %22: I32 = AtomicElement(Object(ObjectId(0)), CompareExchange) 0x1 %21 %19
          Set(Variable(0)) %22
          %24: Bool = Compare(Ne) %22 %19
        } while %24
        ",
    );
}

#[test]
fn two_buffers_are_unequal_and_the_comparison_is_reported() {
    let mut b = Builder::default();
    let first = buffer(&mut b, 0);
    let second = buffer(&mut b, 1);
    let first_start = b.address(first);
    let second_start = b.address(second);
    let is_same = b.eq(first_start, second_start);
    output(&mut b, is_same);
    assert_ir(
        &b,
        "
        %2: Bool = Compare(Eq) @0 @1
        StoreElement(Object(ObjectId(2))) 0x0 %2
        ",
    );

    assert_eq!(run(&mut b, Features::default()), Ok(vec![vec![first, second]]));
    assert_ir(
        &b,
        "
        StoreElement(Object(ObjectId(2))) 0x0 0x0
        ",
    );
}

#[test]
fn the_address_of_a_variable_may_not_be_stored_in_a_buffer() {
    let mut b = Builder::default();
    let destination = buffer_pointer(&mut b, 0);
    let variable = b.allocate(ObjectKind::Private { size: 4 });
    let address = b.bitcast(variable, Type::I64);
    b.store(destination, address);

    assert_eq!(run(&mut b, Features::default()).unwrap_err().kind(), ErrorKind::AddressEscapes);
}
