//! Turns a choice between the words of `constexpr` samplers into a choice between those samplers.
//!
//! In old code a sampler is its word, cast to a pointer. Import sees that where the word is a constant. An optimiser
//! may move the cast behind a select or a phi, though, or pass the word through memory that has since been promoted.

use super::texture_types::assignments;
use crate::air::{IntegerSamplers, is_sampler_word};
use crate::error::Result;
use crate::ir::{Body, Builder, Cast, ObjectKind, Op, Type, Value, for_each_inst};
use rustc_hash::FxHashMap;

/// How many values are searched for the words of one cast. It keeps the time in proportion to the function's size.
const MAX_SOURCES: usize = 64;

pub fn resolve(b: &mut Builder) -> Result<()> {
    let binds_textures = b.objects.iter().any(|object| matches!(object.kind, ObjectKind::Texture { .. }));
    if !binds_textures && b.argument_buffers.texture_types.is_empty() {
        return Ok(());
    }
    let choices = find_choices(b);
    if choices.is_empty() {
        return Ok(());
    }
    let mut samplers = IntegerSamplers::default();
    b.rewrite(|b, value| {
        let Some(words) = choices.get(&value) else { return Ok(None) };
        let integer = b[value].args[0];
        let mut pointer = b.constant(Type::Pointer, 0);
        for &word in words {
            let is_chosen = b.eq(integer, word);
            let sampler = samplers.pointer(b, word)?;
            pointer = b.select(is_chosen, sampler, pointer);
        }
        Ok(Some(pointer))
    })
}

/// The words that each cast to a pointer chooses between, for the casts that take nothing else.
fn find_choices(body: &Body) -> FxHashMap<Value, Vec<u64>> {
    let mut casts = Vec::new();
    let assigned = assignments(body);
    for_each_inst(&body.code, &mut |value| {
        let inst = &body[value];
        if inst.op == Op::Cast(Cast::Bits) && inst.ty == Type::Pointer {
            casts.push(value);
        }
    });
    casts.into_iter().filter_map(|cast| Some((cast, words_of(body, &assigned, body[cast].args[0])?))).collect()
}

/// The words that `integer` may be, if it can only be a word or zero. `assigned` has the values of each variable.
fn words_of(body: &Body, assigned: &[Vec<Value>], integer: Value) -> Option<Vec<u64>> {
    let mut words = Vec::new();
    let mut sources = vec![integer];
    let mut searched = 0;
    while let Some(&value) = sources.get(searched) {
        searched += 1;
        let earlier: &[Value] = match body[value].op {
            Op::Const(word) if is_sampler_word(word) => {
                words.push(word);
                continue;
            }
            Op::Const(0) | Op::Poison => continue,
            Op::Select => &body[value].args[1..],
            Op::Get(variable) => &assigned[variable.index()],
            _ => return None,
        };
        if sources.len() + earlier.len() > MAX_SOURCES {
            return None;
        }
        for &source in earlier {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
    }
    if words.is_empty() { None } else { Some(words) }
}
