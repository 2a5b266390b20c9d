//! What the passes' tests share: inputs and outputs that nothing folds, and a comparison of the IR's text.

use crate::ir::{Body, BufferMemory, BufferSlot, Builder, Builtin, Memory, ObjectId, ObjectKind, Op, Type, Value};

/// Asserts that `body` prints as `expected`, which starts with a line break and may be indented as a whole.
#[track_caller]
pub fn assert_ir(body: &Body, expected: &str) {
    let expected = expected.trim_start_matches('\n');
    let margin = expected.len() - expected.trim_start().len();
    let expected: Vec<&str> = expected.trim_end().lines().map(|line| &line[margin..]).collect();
    let printed = body.to_string();
    assert!(printed.lines().eq(expected), "the IR is:\n{printed}");
}

/// An `I32` that differs between threads.
pub fn divergent(b: &mut Builder) -> Value {
    b.builtin(Builtin::LocalIndex, 0)
}

/// An `I32` that is the same in a whole threadgroup.
pub fn uniform(b: &mut Builder) -> Value {
    b.builtin(Builtin::WorkgroupId, 0)
}

pub fn buffer(b: &mut Builder, index: u32) -> ObjectId {
    b.add_object("", ObjectKind::Buffer { slot: BufferSlot::Argument(index), memory: BufferMemory::Storage })
}

pub fn load_element(b: &mut Builder, object: ObjectId, index: Value) -> Value {
    b.append(Op::LoadElement(Memory::Object(object)), Type::I32, &[index])
}

pub fn store_element(b: &mut Builder, object: ObjectId, index: Value, value: Value) {
    b.effect(Op::StoreElement(Memory::Object(object)), &[index, value]);
}

/// Gives `value` an effect, by storing it in a new buffer.
pub fn output(b: &mut Builder, value: Value) {
    let result = buffer(b, 0);
    let first = b.u32(0);
    store_element(b, result, first, value);
}
