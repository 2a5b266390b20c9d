//! Makes every thread of a threadgroup reach every barrier, as Vulkan demands.
//!
//! Metal lets threads return ahead of a barrier. So wherever the way to a barrier is not the same for all threads, they
//! all go that way, and those that should not be there skip the code between the barriers. A loop then runs until
//! no thread wants another round, which takes a vote.

use super::uniformity::{Spread, Uniformity};
use crate::ir::{
    BarrierScope, Body, Builder, Code, If, Loop, Memory, ObjectKind, Op, Scopes, Stmt, Type, Value, Variable,
    VariableInfo, for_each_inst,
};
use std::slice;

const BALLOT_BOX_SIZE: u32 = 8;

/// `spare_memory`: the bytes of threadgroup memory that the function leaves unused.
pub fn run(b: &mut Builder, spare_memory: u32) {
    let uniformity = Uniformity::new(b, &Scopes::new(b));
    let borrowed = if spare_memory < BALLOT_BOX_SIZE { any_threadgroup_array(b) } else { None };
    let mut gather = Gather { uniformity, borrowed, ballot_box: None };
    let code = b.swap_code(Code::new());
    let (code, ()) = b.rebuild(code, |b, code| gather.together(b, code));
    if let Some((slots, round)) = gather.ballot_box {
        let zero = b.u32(0);
        for slot in [zero, b.u32(1)] {
            b.effect(Op::StoreElement(slots), &[slot, zero]);
        }
        b.set(round, zero);
        b.threadgroup_barrier();
    }
    b.extend(code);
}

pub fn is_needed(b: &Body) -> bool {
    b.code.iter().any(|stmt| !matches!(stmt, Stmt::Inst(_)) && has_barrier(b, stmt))
}

fn has_barrier(b: &Body, stmt: &Stmt) -> bool {
    b.any_op(slice::from_ref(stmt), &|op| matches!(op, Op::Barrier(BarrierScope::Threadgroup, _)))
}

/// A threadgroup object that the code uses, and the type of its elements.
fn any_threadgroup_array(b: &Builder) -> Option<(Memory, Type)> {
    let mut found = None;
    for_each_inst(&b.code, &mut |value| {
        let inst = &b[value];
        if b.accesses_threadgroup(inst.op) {
            let element = b.accessed_type(inst);
            found = inst.op.object().map(|object| (Memory::Object(object), element));
        }
    });
    found
}

struct Gather {
    uniformity: Uniformity,
    /// Where to vote, if there is no room for a ballot box.
    borrowed: Option<(Memory, Type)>,
    /// Two words, and the number of votes so far.
    ballot_box: Option<(Memory, Variable)>,
}

impl Gather {
    /// Appends code that all threads run.
    fn together(&mut self, b: &mut Builder, code: Code) {
        for stmt in code {
            let has_barrier = has_barrier(b, &stmt);
            match stmt {
                Stmt::If(branch) if has_barrier && self.uniformity.of(branch.condition) == Spread::Threadgroup => {
                    let [then, otherwise] =
                        [branch.then, branch.otherwise].map(|side| b.rebuild(side, |b, side| self.together(b, side)).0);
                    b.push_if(branch.condition, then, otherwise);
                }
                Stmt::Loop(repeated) if has_barrier && self.uniformity.of(repeated.repeat) == Spread::Threadgroup => {
                    let Loop { body, repeat, .. } = *repeated;
                    let (body, ()) = b.rebuild(body, |b, body| self.together(b, body));
                    b.push_loop(body, repeat);
                }
                _ if has_barrier => {
                    let everyone = b.bool(true);
                    self.with_barrier(b, stmt, everyone);
                }
                _ => b.code.push(stmt),
            }
        }
    }

    /// Appends code that is meant only for the threads where `active` holds.
    fn masked(&mut self, b: &mut Builder, code: Code, active: Value) {
        let mut run = Code::new();
        for stmt in code {
            if has_barrier(b, &stmt) {
                b.push_if(active, std::mem::take(&mut run), Code::new());
                self.with_barrier(b, stmt, active);
            } else {
                run.push(stmt);
            }
        }
        b.push_if(active, run, Code::new());
    }

    fn with_barrier(&mut self, b: &mut Builder, stmt: Stmt, active: Value) {
        match stmt {
            Stmt::Inst(_) => b.code.push(stmt),
            Stmt::If(branch) => {
                let If { condition, then, otherwise } = *branch;
                let opposite = b.not(condition);
                for (side, taken) in [(then, b.and(active, condition)), (otherwise, b.and(active, opposite))] {
                    self.masked(b, side, taken);
                }
            }
            Stmt::Loop(repeated) => {
                let Loop { body, repeat, .. } = *repeated;
                let remaining = b.variable_from(active);
                b.repeat(|b| {
                    let active = b.get(remaining);
                    self.masked(b, body, active);
                    let again = b.and(active, repeat);
                    b.set(remaining, again);
                    self.vote(b, again)
                });
            }
        }
    }

    /// Whether `wish` holds for any thread of the threadgroup.
    fn vote(&mut self, b: &mut Builder, wish: Value) -> Value {
        if let Some((array, element)) = self.borrowed {
            return vote_in_borrowed_element(b, array, element, wish);
        }
        let (slots, round) = *self.ballot_box.get_or_insert_with(|| {
            let slots = b.add_object("", ObjectKind::Threadgroup { size: BALLOT_BOX_SIZE });
            (Memory::Object(slots), b.declare(VariableInfo { ty: Type::I32, is_memory: true }))
        });
        // Votes take turns between the slots, so that one barrier is enough: nobody can be two votes ahead.
        let previous = b.get(round);
        let number = b.add(previous, 1);
        b.set(round, number);
        let slot = b.and(number, 1);
        b.if_then(wish, |b| _ = b.effect(Op::StoreElement(slots), &[slot, number]));
        b.threadgroup_barrier();
        let mark = b.append(Op::LoadElement(slots), Type::I32, &[slot]);
        b.eq(mark, number)
    }
}

/// Votes in the first element of `array`, and then puts its content back.
fn vote_in_borrowed_element(b: &mut Builder, array: Memory, element: Type, wish: Value) -> Value {
    let first = b.u32(0);
    b.threadgroup_barrier();
    let content = b.append(Op::LoadElement(array), element, &[first]);
    b.threadgroup_barrier();
    let other = b.not(content);
    b.if_then(wish, |b| _ = b.effect(Op::StoreElement(array), &[first, other]));
    b.threadgroup_barrier();
    let mark = b.append(Op::LoadElement(array), element, &[first]);
    b.threadgroup_barrier();
    b.effect(Op::StoreElement(array), &[first, content]);
    b.threadgroup_barrier();
    b.ne(mark, content)
}
