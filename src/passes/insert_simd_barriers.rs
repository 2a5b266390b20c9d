//! Keeps the order of threadgroup accesses within a SIMD-group.
//!
//! Apple's lanes run in lockstep, and real kernels pass data between them through threadgroup memory with no barrier.
//! So a SIMD-group barrier goes between any two accesses that could conflict and have none between them.

use crate::ir::{BarrierScope, Builder, Code, MemoryKinds, ObjectId, Op, Stmt, for_each_inst};

/// Sets of objects, as bits. Objects that share a bit only cause spare barriers.
#[derive(Clone, Copy, Default)]
struct Pending {
    read: u64,
    written: u64,
    /// Written on a path that lanes have since come back from, so hardware may not have run it yet.
    written_apart: u64,
}

impl Pending {
    fn after_construct(self, inner: Pending) -> Self {
        Self {
            read: self.read | inner.read,
            written: self.written | inner.written,
            written_apart: self.written_apart | inner.written_apart | inner.written & !self.written,
        }
    }
}

/// `in_lockstep`: the device needs accesses ordered, but no lane made to wait.
pub fn run(b: &mut Builder, in_lockstep: bool) {
    let code = b.swap_code(Code::new());
    let scope = if in_lockstep { BarrierScope::SubgroupFence } else { BarrierScope::Simd };
    append(b, code, Pending::default(), scope);
}

fn bit(object: ObjectId) -> u64 {
    1 << (object.0 % 64)
}

fn append(b: &mut Builder, code: Code, mut pending: Pending, scope: BarrierScope) -> Pending {
    for mut stmt in code {
        match &mut stmt {
            &mut Stmt::Inst(value) => {
                let op = b[value].op;
                if let Op::Barrier(BarrierScope::Simd, kinds) = op {
                    b.insts[value.index()].op = Op::Barrier(scope, kinds);
                }
                if conflicts(b, op, pending) {
                    b.effect(Op::Barrier(scope, MemoryKinds::THREADGROUP), &[]);
                    pending = Pending::default();
                }
                pending = step(b, op, pending);
            }
            Stmt::If(branch) => {
                let [then, otherwise] = [&mut branch.then, &mut branch.otherwise].map(|side| {
                    let (code, after) = b.rebuild(std::mem::take(side), |b, code| append(b, code, pending, scope));
                    *side = code;
                    after
                });
                pending = pending.after_construct(then).after_construct(otherwise);
            }
            Stmt::Loop(repeated) => {
                // What the end of the body leaves pending meets its start in the next round.
                let carried = leaves(b, &repeated.body);
                let entering = Pending {
                    read: pending.read | carried.read,
                    written: pending.written | carried.written,
                    ..pending
                };
                let (body, after) =
                    b.rebuild(std::mem::take(&mut repeated.body), |b, code| append(b, code, entering, scope));
                repeated.body = body;
                pending = Pending::default().after_construct(after);
            }
        }
        b.code.push(stmt);
    }
    pending
}

/// What may be pending at the end of `code`, at most.
fn leaves(b: &Builder, code: &[Stmt]) -> Pending {
    let settles = |stmt: &Stmt| matches!(stmt, &Stmt::Inst(value) if is_settling(b[value].op));
    let mut pending = Pending::default();
    for_each_inst(&code[code.iter().rposition(settles).unwrap_or(0)..], &mut |value| {
        if !is_settling(b[value].op) {
            pending = step(b, b[value].op, pending);
        }
    });
    pending
}

fn is_settling(op: Op) -> bool {
    match op {
        Op::Barrier(BarrierScope::Threadgroup, _) => true,
        Op::Barrier(BarrierScope::Simd, kinds) => kinds.has(MemoryKinds::THREADGROUP),
        _ => false,
    }
}

fn conflicts(b: &Builder, op: Op, pending: Pending) -> bool {
    let Some(object) = op.object().filter(|_| b.accesses_threadgroup(op)) else { return false };
    let others = if let Op::LoadElement(_) = op { pending.written } else { pending.read | pending.written_apart };
    others & bit(object) != 0
}

fn step(b: &Builder, op: Op, pending: Pending) -> Pending {
    match op.object().filter(|_| b.accesses_threadgroup(op)) {
        _ if is_settling(op) => Pending::default(),
        Some(object) if matches!(op, Op::LoadElement(_)) => Pending { read: pending.read | bit(object), ..pending },
        Some(object) => Pending { written: pending.written | bit(object), ..pending },
        None => pending,
    }
}
