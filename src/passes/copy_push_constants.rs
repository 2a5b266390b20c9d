//! Leaves only loads of whole words at constant indices from the buffers that are push constants.
//!
//! Vulkan allows only uniform indices into push constants, while Metal allows any. So a buffer that is read at an index
//! which is not constant is first copied to private memory:
//!
//! ```text
//!                                %1 = LoadElement(pushed) 0      and so on for each word
//!                                StoreElement(copy) 0 %1
//! %5 = LoadElement(pushed) %4    %6 = UMin %4 last
//!                                %5 = LoadElement(copy) %6
//! ```
//!
//! A buffer may also start within a word. Each of its words is then put together from two.

use crate::error::Result;
use crate::ir::{
    Body, BufferMemory, Builder, Memory, ObjectId, ObjectKind, Op, PushedWords, Type, Value, for_each_inst,
};

const WORD_SIZE: u32 = 4;

pub fn is_needed(body: &Body) -> bool {
    body.objects().any(|(object, _)| pushed_words(body, object).is_some())
}

pub fn run(b: &mut Builder) -> Result<()> {
    let mut copies: Vec<Option<ObjectId>> = vec![None; b.objects.len()];
    let indexed = indexed_buffers(b);
    let (prologue, ()) = b.nested(|b| {
        for (buffer, words) in indexed {
            copies[buffer.index()] = Some(copy(b, buffer, words));
        }
    });

    b.rewrite(|b, value| {
        let Some((buffer, words)) = pushed_load(b, value) else {
            return Ok(None);
        };
        let index = b[value].args[0];
        Ok(match (b.as_constant(index), copies[buffer.index()]) {
            (Some(index), _) => Some(load_word(b, buffer, words, index as u32)),
            (None, Some(copy)) => {
                // Metal leaves the value open for an index past the end, but the load must not leave the copy.
                let clamped = b.umin(index, words.end - 1);
                Some(b.append(Op::LoadElement(Memory::Object(copy)), Type::I32, &[clamped]))
            }
            (None, None) => None,
        })
    })?;
    let code = b.swap_code(prologue);
    b.extend(code);
    Ok(())
}

fn pushed_words(body: &Body, object: ObjectId) -> Option<PushedWords> {
    match body[object].kind {
        ObjectKind::Buffer { memory: BufferMemory::PushConstants(words), .. } => Some(words),
        _ => None,
    }
}

/// The buffer that `value` loads a word from, if that is in the push constants.
fn pushed_load(body: &Body, value: Value) -> Option<(ObjectId, PushedWords)> {
    let Op::LoadElement(Memory::Object(buffer)) = body[value].op else {
        return None;
    };
    // Only a buffer that is written has other elements, and it will be refused.
    if body[value].ty != Type::I32 {
        return None;
    }
    Some((buffer, pushed_words(body, buffer)?))
}

/// The buffers in the push constants that are read at an index which is not constant.
fn indexed_buffers(body: &Body) -> Vec<(ObjectId, PushedWords)> {
    let mut buffers = Vec::new();
    for_each_inst(&body.code, &mut |value| {
        if let Some(buffer) = pushed_load(body, value)
            && body.as_constant(body[value].args[0]).is_none()
            && !buffers.contains(&buffer)
        {
            buffers.push(buffer);
        }
    });
    buffers
}

/// Appends the copying of all of `buffer` that may be read, and returns the copy.
fn copy(b: &mut Builder, buffer: ObjectId, words: PushedWords) -> ObjectId {
    let copy = b.add_object("", ObjectKind::Private { size: words.end * WORD_SIZE });
    for index in words.start..words.end {
        let word = load_word(b, buffer, words, index);
        let index = b.u32(index);
        b.effect(Op::StoreElement(Memory::Object(copy)), &[index, word]);
    }
    copy
}

/// The buffer's own word number `index`.
fn load_word(b: &mut Builder, buffer: ObjectId, words: PushedWords, index: u32) -> Value {
    let load = |b: &mut Builder, index: u32| {
        let index = b.u32(index);
        b.append(Op::LoadElement(Memory::Object(buffer)), Type::I32, &[index])
    };
    let first = load(b, index);
    if words.skew == 0 {
        return first;
    }
    let skew_bits = words.skew * u8::BITS;
    let low = b.lshr(first, skew_bits);
    let next = index.saturating_add(1);
    if next >= words.end {
        return low;
    }
    let second = load(b, next);
    let high = b.shl(second, u32::BITS - skew_bits);
    b.or(low, high)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::BufferSlot;
    use crate::passes::testing::{assert_ir, divergent, load_element, output};

    #[test]
    fn an_index_that_varies_reads_a_copy() {
        let mut b = Builder::default();
        let memory = BufferMemory::PushConstants(PushedWords { skew: 0, start: 1, end: 3 });
        let pushed = b.add_object("", ObjectKind::Buffer { slot: BufferSlot::Argument(1), memory });
        let index = divergent(&mut b);
        let word = load_element(&mut b, pushed, index);
        output(&mut b, word);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %1: I32 = LoadElement(Object(ObjectId(0))) %0
            StoreElement(Object(ObjectId(1))) 0x0 %1
            ",
        );

        run(&mut b).unwrap();
        assert_ir(
            &b,
            "
            %5: I32 = LoadElement(Object(ObjectId(0))) 0x1
            StoreElement(Object(ObjectId(2))) 0x1 %5
            %8: I32 = LoadElement(Object(ObjectId(0))) 0x2
            StoreElement(Object(ObjectId(2))) 0x2 %8
            %0: I32 = Input(PortId(0), 0)
            %10: I32 = Binary(UMin) %0 0x2
            %11: I32 = LoadElement(Object(ObjectId(2))) %10
            StoreElement(Object(ObjectId(1))) 0x0 %11
            ",
        );
    }
}
