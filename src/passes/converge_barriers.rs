//! Makes every thread of a threadgroup reach every threadgroup barrier, as Vulkan demands.
//!
//! Metal lets threads return ahead of a barrier. So each divergent branch or loop that holds a barrier is predicated:
//! all threads go through it, and only the code between the barriers is skipped by those that are not active.
//!
//! ```text
//! if %c {                  if %c { A }
//!   A                      Barrier
//!   Barrier        =>      if %c { B }
//!   B
//! }
//! ```
//!
//! A predicated loop runs until no thread wants another iteration, which takes a vote through threadgroup memory.
//!
//! Every definition must dominate its uses beforehand, for the divergence analysis. Afterwards some do not.

use super::analysis::{Divergence, has_threadgroup_barrier};
use crate::ir::{
    Body, Builder, Code, If, Loop, Memory, ObjectKind, Op, Stmt, Type, Value, Variable, VariableInfo, for_each_inst,
};
use std::mem;

/// The words that votes take turns between.
const VOTE_WORDS: u32 = 2;
const VOTE_BYTES: u32 = VOTE_WORDS * size_of::<u32>() as u32;

/// Whether any threadgroup barrier is inside a branch or a loop.
pub fn is_needed(body: &Body) -> bool {
    body.code.iter().any(|stmt| !matches!(stmt, Stmt::Inst(_)) && has_threadgroup_barrier(body, stmt))
}

/// `spare_memory` is the bytes of threadgroup memory that the function leaves unused.
pub fn run(b: &mut Builder, spare_memory: u32) {
    let borrowed = if spare_memory < VOTE_BYTES { BorrowedElement::find(b) } else { None };
    let mut predicator = Predicator { divergence: Divergence::new(b), borrowed, vote_words: None };
    let code = b.swap_code(Code::new());
    let code = predicator.rewrite_uniform(b, code);
    if let Some(words) = predicator.vote_words {
        words.initialize(b);
    }
    b.extend(code);
}

struct Predicator {
    divergence: Divergence,
    /// Where to vote, if there is no room for `vote_words`.
    borrowed: Option<BorrowedElement>,
    /// Declared by the first vote.
    vote_words: Option<VoteWords>,
}

impl Predicator {
    /// The new form of `code`, which all threads of the threadgroup reach.
    fn rewrite_uniform(&mut self, b: &mut Builder, mut code: Code) -> Code {
        b.rebuild(&mut code, |b, code| {
            for stmt in code {
                self.append_uniform(b, stmt);
            }
        });
        code
    }

    fn append_uniform(&mut self, b: &mut Builder, stmt: Stmt) {
        if !has_threadgroup_barrier(b, &stmt) {
            b.code.push(stmt);
            return;
        }
        match stmt {
            Stmt::If(branch) if self.divergence.is_threadgroup_uniform(branch.condition) => {
                let then = self.rewrite_uniform(b, branch.then);
                let otherwise = self.rewrite_uniform(b, branch.otherwise);
                b.push_if(branch.condition, then, otherwise);
            }
            Stmt::Loop(repeated) if self.divergence.is_threadgroup_uniform(repeated.repeat) => {
                let body = self.rewrite_uniform(b, repeated.body);
                b.push_loop(body, repeated.repeat);
            }
            Stmt::Inst(_) | Stmt::If(_) | Stmt::Loop(_) => {
                let all_threads = b.bool(true);
                self.predicate_stmt(b, stmt, all_threads);
            }
        }
    }

    /// Appends `code` for the threads where `active` holds, and its barriers for all.
    fn predicate_code(&mut self, b: &mut Builder, code: Code, active: Value) {
        let mut between_barriers = Code::new();
        for stmt in code {
            if has_threadgroup_barrier(b, &stmt) {
                b.push_if(active, mem::take(&mut between_barriers), Code::new());
                self.predicate_stmt(b, stmt, active);
            } else {
                between_barriers.push(stmt);
            }
        }
        b.push_if(active, between_barriers, Code::new());
    }

    /// `stmt` is a barrier, or holds one.
    fn predicate_stmt(&mut self, b: &mut Builder, stmt: Stmt, active: Value) {
        match stmt {
            Stmt::Inst(_) => b.code.push(stmt),
            Stmt::If(branch) => self.predicate_branch(b, *branch, active),
            Stmt::Loop(repeated) => self.predicate_loop(b, *repeated, active),
        }
    }

    fn predicate_branch(&mut self, b: &mut Builder, branch: If, active: Value) {
        let opposite = b.not(branch.condition);
        let takes_then = b.and(active, branch.condition);
        let takes_otherwise = b.and(active, opposite);
        self.predicate_code(b, branch.then, takes_then);
        self.predicate_code(b, branch.otherwise, takes_otherwise);
    }

    fn predicate_loop(&mut self, b: &mut Builder, repeated: Loop, active: Value) {
        let is_looping = b.variable_from(active);
        b.repeat(|b| {
            let active = b.get(is_looping);
            self.predicate_code(b, repeated.body, active);
            let repeats = b.and(active, repeated.repeat);
            b.set(is_looping, repeats);
            self.any_thread(b, repeats)
        });
    }

    /// Whether `condition` holds for any thread of the threadgroup.
    fn any_thread(&mut self, b: &mut Builder, condition: Value) -> Value {
        match self.borrowed {
            Some(element) => element.vote(b, condition),
            None => self.vote_words.get_or_insert_with(|| VoteWords::declare(b)).vote(b, condition),
        }
    }
}

/// Threadgroup memory for voting. A thread votes yes by writing the vote's number, so nothing is ever cleared.
#[derive(Clone, Copy)]
struct VoteWords {
    words: Memory,
    /// The number of votes so far.
    count: Variable,
}

impl VoteWords {
    fn declare(b: &mut Builder) -> Self {
        let words = b.add_object("", ObjectKind::Threadgroup { size: VOTE_BYTES });
        let count = b.declare(VariableInfo { ty: Type::I32, is_memory: true });
        Self { words: Memory::Object(words), count }
    }

    fn initialize(self, b: &mut Builder) {
        let zero = b.u32(0);
        let indices: Vec<Value> = (0..VOTE_WORDS).map(|index| b.u32(index)).collect();
        for index in indices {
            b.effect(Op::StoreElement(self.words), &[index, zero]);
        }
        b.set(self.count, zero);
        b.threadgroup_barrier();
    }

    fn vote(self, b: &mut Builder, condition: Value) -> Value {
        let previous = b.get(self.count);
        let number = b.add(previous, 1);
        b.set(self.count, number);
        // Votes take turns between the words, so that one barrier is enough: nobody can be two votes ahead.
        let index = b.and(number, VOTE_WORDS - 1);
        b.if_then(condition, |b| {
            b.effect(Op::StoreElement(self.words), &[index, number]);
        });
        b.threadgroup_barrier();
        let outcome = b.append(Op::LoadElement(self.words), Type::I32, &[index]);
        b.eq(outcome, number)
    }
}

/// The first element of one of the function's own threadgroup arrays, for voting when all memory is taken.
#[derive(Clone, Copy)]
struct BorrowedElement {
    array: Memory,
    ty: Type,
}

impl BorrowedElement {
    fn find(body: &Body) -> Option<Self> {
        let mut found = None;
        for_each_inst(&body.code, &mut |value| {
            let inst = &body[value];
            if let Some(object) = inst.op.object()
                && body[object].kind.is_threadgroup()
            {
                found = Some(Self { array: Memory::Object(object), ty: body.accessed_type(inst) });
            }
        });
        found
    }

    /// A thread votes yes by inverting the element, whose content is then put back.
    fn vote(self, b: &mut Builder, condition: Value) -> Value {
        let index = b.u32(0);
        b.threadgroup_barrier();
        let content = b.append(Op::LoadElement(self.array), self.ty, &[index]);
        b.threadgroup_barrier();
        let inverted = b.not(content);
        b.if_then(condition, |b| {
            b.effect(Op::StoreElement(self.array), &[index, inverted]);
        });
        b.threadgroup_barrier();
        let outcome = b.append(Op::LoadElement(self.array), self.ty, &[index]);
        b.threadgroup_barrier();
        b.effect(Op::StoreElement(self.array), &[index, content]);
        b.threadgroup_barrier();
        b.ne(outcome, content)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_ir, divergent, output, uniform};

    #[test]
    fn a_barrier_leaves_a_divergent_branch_and_stays_in_a_uniform_one() {
        let mut b = Builder::default();
        let group = uniform(&mut b);
        let thread = divergent(&mut b);
        let is_first_group = b.eq(group, 0);
        let is_first_thread = b.eq(thread, 0);
        b.if_then(is_first_group, |b| {
            b.if_then(is_first_thread, |b| {
                output(b, group);
                b.threadgroup_barrier();
                output(b, thread);
            });
        });
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %1: I32 = Input(PortId(1), 0)
            %3: Bool = Compare(Eq) %0 0x0
            %4: Bool = Compare(Eq) %1 0x0
            if %3 {
              if %4 {
                StoreElement(Object(ObjectId(0))) 0x0 %0
                Barrier(Threadgroup, MemoryKinds(2))
                StoreElement(Object(ObjectId(1))) 0x0 %1
              }
            }
            ",
        );

        assert!(is_needed(&b));
        run(&mut b, VOTE_BYTES);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %1: I32 = Input(PortId(1), 0)
            %3: Bool = Compare(Eq) %0 0x0
            %4: Bool = Compare(Eq) %1 0x0
            if %3 {
              %9: Bool = Binary(Xor) %4 0x1
              if %4 {
                StoreElement(Object(ObjectId(0))) 0x0 %0
              }
              Barrier(Threadgroup, MemoryKinds(2))
              if %4 {
                StoreElement(Object(ObjectId(1))) 0x0 %1
              }
            }
            ",
        );
    }

    #[test]
    fn a_divergent_loop_repeats_by_vote() {
        let mut b = Builder::default();
        let thread = divergent(&mut b);
        let is_first = b.eq(thread, 0);
        b.repeat(|b| {
            output(b, thread);
            b.threadgroup_barrier();
            is_first
        });
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            %2: Bool = Compare(Eq) %0 0x0
            do {
              StoreElement(Object(ObjectId(0))) 0x0 %0
              Barrier(Threadgroup, MemoryKinds(2))
            } while %2
            ",
        );

        run(&mut b, VOTE_BYTES);
        assert_ir(
            &b,
            "
            StoreElement(Object(ObjectId(1))) 0x0 0x0
            StoreElement(Object(ObjectId(1))) 0x1 0x0
            Set(Variable(1)) 0x0
            Barrier(Threadgroup, MemoryKinds(2))
            %0: I32 = Input(PortId(0), 0)
            %2: Bool = Compare(Eq) %0 0x0
            Set(Variable(0)) 0x1
            do {
              %7: Bool = Get(Variable(0))
              if %7 {
                StoreElement(Object(ObjectId(0))) 0x0 %0
              }
              Barrier(Threadgroup, MemoryKinds(2))
              %8: Bool = Binary(And) %7 %2
              Set(Variable(0)) %8
              %10: I32 = Get(Variable(1))
              %12: I32 = Binary(Add) %10 0x1
              Set(Variable(1)) %12
              %14: I32 = Binary(And) %12 0x1
              if %8 {
                StoreElement(Object(ObjectId(1))) %14 %12
              }
              Barrier(Threadgroup, MemoryKinds(2))
              %17: I32 = LoadElement(Object(ObjectId(1))) %14
              %18: Bool = Compare(Eq) %17 %12
            } while %18
            ",
        );
    }
}
