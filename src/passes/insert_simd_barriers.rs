//! Keeps the order of a SIMD-group's accesses to threadgroup memory.
//!
//! Apple's lanes run in lockstep, and real kernels pass data between them through threadgroup memory with no barrier.
//! Vulkan promises no such order. So one walk tracks which objects have been read and written since the last barrier,
//! and puts a SIMD-group barrier ahead of each access that could conflict with one of those.

use crate::Target;
use crate::ir::op_groups::{pipeline_op, pointer_op, pure_op};
use crate::ir::{BarrierScope, Body, Builder, Code, MemoryKinds, ObjectId, Op, Stmt, Stmts, Value, for_each_inst};
use std::slice;

pub fn run(b: &mut Builder, target: &Target) {
    // Lanes that always advance together need their accesses ordered, but never have to wait.
    let scope = if target.lockstep_subgroups { BarrierScope::SubgroupFence } else { BarrierScope::Simd };
    let shares_memory = b.objects.iter().any(|object| object.kind.is_threadgroup());
    if !shares_memory && scope == BarrierScope::Simd {
        return;
    }
    b.rebuild_all(|b, code| Inserter { scope }.append(b, code, Pending::default()));
}

/// A set of objects, with a bit for each. Objects that share a bit only cause spare barriers.
type ObjectSet = u64;

fn only(object: ObjectId) -> ObjectSet {
    1 << (object.0 % ObjectSet::BITS)
}

/// What an operation does to threadgroup memory.
#[derive(Clone, Copy, PartialEq)]
enum Event {
    None,
    Read(ObjectId),
    Write(ObjectId),
    /// Orders all earlier accesses before all later ones.
    Barrier,
}

impl Event {
    #[inline(always)]
    fn of(body: &Body, op: Op) -> Self {
        let object = || op.object().filter(|&object| body[object].kind.is_threadgroup());
        match op {
            Op::Tile(_) if op.has_effect() => object().map_or(Self::None, Self::Write),
            Op::LoadElement(_) | Op::Tile(_) => object().map_or(Self::None, Self::Read),
            Op::StoreElement(_) | Op::AtomicElement(..) => object().map_or(Self::None, Self::Write),

            Op::Barrier(BarrierScope::Threadgroup, _) => Self::Barrier,
            Op::Barrier(BarrierScope::Simd, kinds) if kinds.has(MemoryKinds::THREADGROUP) => Self::Barrier,
            Op::Barrier(BarrierScope::Simd | BarrierScope::SubgroupFence | BarrierScope::Fence, _) => Self::None,

            pure_op!() | pointer_op!() | pipeline_op!() => Self::None,
            Op::Get(_)
            | Op::Set(_)
            | Op::Input(..)
            | Op::Interpolate(..)
            | Op::Thread(..)
            | Op::Simd(_)
            | Op::Subgroup(_) => Self::None,
            Op::Handle(_) | Op::Image(_) | Op::Residency | Op::Derivative(_) | Op::RayQuery(..) | Op::Vector(_) => {
                Self::None
            }
        }
    }
}

/// The accesses since the last barrier.
#[derive(Clone, Copy, Default)]
struct Pending {
    read: ObjectSet,
    written: ObjectSet,
    /// Those of them that were written since the innermost branch or loop began.
    written_here: ObjectSet,
    /// Written in a branch or a loop that has since ended. Its lanes may not have caught up, so even a write conflicts.
    written_divergently: ObjectSet,
}

impl Pending {
    fn conflicts_with(self, event: Event) -> bool {
        match event {
            Event::Read(object) => self.written & only(object) != 0,
            Event::Write(object) => (self.read | self.written_divergently) & only(object) != 0,
            Event::None | Event::Barrier => false,
        }
    }

    fn record(&mut self, event: Event) {
        match event {
            Event::None => {}
            Event::Read(object) => self.read |= only(object),
            Event::Write(object) => {
                self.written |= only(object);
                self.written_here |= only(object);
            }
            Event::Barrier => *self = Self::default(),
        }
    }

    /// Adds what is pending at the end of a loop, or of one side of a branch.
    fn join(&mut self, inner: Self) {
        self.read |= inner.read;
        self.written |= inner.written;
        self.written_here |= inner.written_here;
        self.written_divergently |= inner.written_divergently | inner.written_here;
    }

    /// Adds all that may be pending at the end of a loop's body, which meets its start in the next iteration.
    fn add_loop_carried(&mut self, body: &Body, code: &[Stmt]) {
        let event = |value: Value| Event::of(body, body[value].op);
        let is_barrier = |stmt: &Stmt| matches!(stmt, &Stmt::Inst(value) if event(value) == Event::Barrier);
        let last_barrier = code.iter().rposition(is_barrier).unwrap_or(0);
        for stmt in &code[last_barrier..] {
            let mut accesses = Self::default();
            for_each_inst(slice::from_ref(stmt), &mut |value| match event(value) {
                // A nested barrier may be skipped.
                Event::Barrier => {}
                access => accesses.record(access),
            });
            if let Stmt::Inst(_) = stmt {
                accesses.written_here = 0;
            }
            self.join(accesses);
        }
    }
}

struct Inserter {
    /// What a SIMD-group's barrier is on this device.
    scope: BarrierScope,
}

impl Inserter {
    /// Appends `code` with the barriers that it lacks, and gives what is pending at its end.
    fn append(&self, b: &mut Builder, code: Stmts, mut pending: Pending) -> Pending {
        for mut stmt in code {
            match &mut stmt {
                Stmt::Inst(value) => self.prepare_inst(b, *value, &mut pending),
                Stmt::If(branch) => {
                    let after_then = self.rewrite_nested(b, &mut branch.then, pending);
                    let after_otherwise = self.rewrite_nested(b, &mut branch.otherwise, pending);
                    pending.join(after_then);
                    pending.join(after_otherwise);
                }
                Stmt::Loop(repeated) => {
                    pending.add_loop_carried(b, &repeated.body);
                    let after_body = self.rewrite_nested(b, &mut repeated.body, pending);
                    // The body runs at least once, so a barrier in it settles what came before the loop.
                    pending = Pending::default();
                    pending.join(after_body);
                }
            }
            b.code.push(stmt);
        }
        pending
    }

    fn rewrite_nested(&self, b: &mut Builder, code: &mut Code, before: Pending) -> Pending {
        let before = Pending { written_here: 0, ..before };
        b.rebuild(code, |b, code| self.append(b, code, before))
    }

    /// Appends the barrier that has to come before `value`, if any, and records its access.
    fn prepare_inst(&self, b: &mut Builder, value: Value, pending: &mut Pending) {
        let op = b[value].op;
        if let Op::Barrier(BarrierScope::Simd, kinds) = op {
            b.insts[value.index()].op = Op::Barrier(self.scope, kinds);
        }
        let event = Event::of(b, op);
        if pending.conflicts_with(event) {
            b.effect(Op::Barrier(self.scope, MemoryKinds::THREADGROUP), &[]);
            pending.record(Event::Barrier);
        }
        pending.record(event);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::ObjectKind;
    use crate::passes::testing::{assert_ir, divergent, load_element, store_element};

    #[test]
    fn a_read_waits_only_for_an_unordered_write_to_its_own_object() {
        let mut b = Builder::default();
        let written = b.add_object("", ObjectKind::Threadgroup { size: 128 });
        let other = b.add_object("", ObjectKind::Threadgroup { size: 128 });
        let index = divergent(&mut b);
        store_element(&mut b, written, index, index);
        load_element(&mut b, other, index);
        load_element(&mut b, written, index);
        load_element(&mut b, written, index);
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            StoreElement(Object(ObjectId(0))) %0 %0
            %2: I32 = LoadElement(Object(ObjectId(1))) %0
            %3: I32 = LoadElement(Object(ObjectId(0))) %0
            %4: I32 = LoadElement(Object(ObjectId(0))) %0
            ",
        );

        run(&mut b, &Target::default());
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            StoreElement(Object(ObjectId(0))) %0 %0
            %2: I32 = LoadElement(Object(ObjectId(1))) %0
            Barrier(Simd, MemoryKinds(2))
            %3: I32 = LoadElement(Object(ObjectId(0))) %0
            %4: I32 = LoadElement(Object(ObjectId(0))) %0
            ",
        );
    }

    #[test]
    fn a_write_waits_for_one_in_a_branch_whatever_came_before() {
        type Write<'a> = &'a dyn Fn(&mut Builder);
        let count_barriers = |build: &dyn Fn(&mut Builder, Write, Value)| {
            let mut b = Builder::default();
            let shared = b.add_object("", ObjectKind::Threadgroup { size: 128 });
            let index = divergent(&mut b);
            let is_low = b.ult(index, 8);
            build(&mut b, &|b| store_element(b, shared, index, index), is_low);
            run(&mut b, &Target::default());
            b.to_string().matches("Barrier").count()
        };
        let between_writes = count_barriers(&|b, write, is_low| {
            write(b);
            b.if_then(is_low, write);
            write(b);
        });
        assert_eq!(between_writes, 1);
        let in_the_round_before = count_barriers(&|b, write, is_low| {
            b.repeat(|b| {
                write(b);
                b.if_then(is_low, write);
                is_low
            });
        });
        assert_eq!(in_the_round_before, 1);
    }

    #[test]
    fn the_end_of_a_loop_conflicts_with_its_start() {
        let mut b = Builder::default();
        let shared = b.add_object("", ObjectKind::Threadgroup { size: 128 });
        let index = divergent(&mut b);
        b.repeat(|b| {
            let loaded = load_element(b, shared, index);
            store_element(b, shared, loaded, index);
            b.ne(loaded, 0)
        });
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            do {
              %1: I32 = LoadElement(Object(ObjectId(0))) %0
              StoreElement(Object(ObjectId(0))) %1 %0
              %4: Bool = Compare(Ne) %1 0x0
            } while %4
            ",
        );

        run(&mut b, &Target { lockstep_subgroups: true, ..Target::default() });
        assert_ir(
            &b,
            "
            %0: I32 = Input(PortId(0), 0)
            do {
              Barrier(SubgroupFence, MemoryKinds(2))
              %1: I32 = LoadElement(Object(ObjectId(0))) %0
              Barrier(SubgroupFence, MemoryKinds(2))
              StoreElement(Object(ObjectId(0))) %1 %0
              %4: Bool = Compare(Ne) %1 0x0
            } while %4
            ",
        );
    }
}
