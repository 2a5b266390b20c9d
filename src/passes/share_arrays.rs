//! Lets private arrays whose lives do not overlap be one array.
//!
//! Each inlined call brings arrays of its own, where a stack would use the same memory again. An array lives from its
//! first access to its last, and throughout any loop around either, unless an [`Op::BeginLifetime`] shows that each
//! round starts afresh. A linear scan then hands the array of a life that has ended to one that begins.
//!
//! A driver keeps small arrays in registers more easily if they are apart, so a function with little memory is left so.

use crate::error::Result;
use crate::ir::{Body, Builder, Memory, ObjectId, ObjectKind, Op, ScopeId, Scopes, Type};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// The bytes of private arrays that a function may have with none shared.
const MAX_UNSHARED_SIZE: u64 = 16 << 10;

pub fn is_needed(body: &Body) -> bool {
    let has_markers = body.objects.iter().any(|object| object.kind.has_marked_lifetime());
    has_markers || is_too_much(body.objects.iter().filter_map(|object| object.kind.private_size()))
}

/// Pointers must be resolved.
pub fn run(b: &mut Builder) -> Result<()> {
    let lives = find_lives(b);
    let mut hosts: Vec<ObjectId> = b.objects().map(|(id, _)| id).collect();
    if is_too_much(lives.iter().map(|life| life.array.size)) {
        assign_hosts(b, lives, &mut hosts);
    }
    b.rewrite(|b, value| {
        match &mut b.insts[value.index()].op {
            // Its own value drops it from the code.
            Op::BeginLifetime(_) => return Ok(Some(value)),
            Op::LoadElement(Memory::Object(object)) | Op::StoreElement(Memory::Object(object)) => {
                *object = hosts[object.index()];
            }
            _ => {}
        }
        Ok(None)
    })
}

fn is_too_much(sizes: impl Iterator<Item = u32>) -> bool {
    sizes.map(u64::from).sum::<u64>() > MAX_UNSHARED_SIZE
}

/// Ordered so that a range of a set holds those of one type, by rising size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Array {
    element: Type,
    size: u32,
    object: ObjectId,
}

/// A run of instructions, by their positions in the order of the code. Both ends count.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    last: usize,
}

struct Life {
    array: Array,
    span: Span,
}

/// The lives of the private arrays that the code accesses, by their starts.
fn find_lives(body: &Body) -> Vec<Life> {
    let scopes = Scopes::new(body);
    let mut lives: Vec<Option<Life>> = body.objects.iter().map(|_| None).collect();
    // For each object, the scope of the last marker ahead of its first access.
    let mut marked_scopes = vec![ScopeId::ROOT; body.objects.len()];
    for (position, (value, scope)) in scopes.insts().enumerate() {
        let inst = &body[value];
        if let Op::BeginLifetime(object) = inst.op
            && lives[object.index()].is_none()
        {
            marked_scopes[object.index()] = scope;
        } else if let Some(object) = inst.op.object()
            && let Some(size) = body[object].kind.private_size()
        {
            let array = Array { element: body.accessed_type(inst), size, object };
            let span = Span { first: position, last: position };
            lives[object.index()].get_or_insert(Life { array, span }).span.last = position;
        }
    }

    let spans = scope_spans(&scopes);
    let mut lives: Vec<Life> = lives.into_iter().flatten().collect();
    for life in &mut lives {
        life.span = extend_over_loops(&scopes, &spans, life.span, marked_scopes[life.array.object.index()]);
    }
    lives.sort_by_key(|life| life.span.first);
    lives
}

/// The instructions within each scope, at any depth.
fn scope_spans(scopes: &Scopes) -> Vec<Span> {
    let mut spans = vec![Span { first: usize::MAX, last: 0 }; scopes.count()];
    for (position, (_, scope)) in scopes.insts().enumerate() {
        for outer in scopes.outward(scope) {
            let span = &mut spans[outer.index()];
            *span = Span { first: span.first.min(position), last: position };
        }
    }
    spans
}

/// `accesses` with each loop around either end in which the array may carry data from one round to the next.
fn extend_over_loops(scopes: &Scopes, spans: &[Span], accesses: Span, marked_scope: ScopeId) -> Span {
    // A marker counts only if every access has passed it.
    let is_passed = accesses.last <= spans[marked_scope.index()].last;
    let home = if is_passed { marked_scope } else { ScopeId::ROOT };
    let outermost_loop = |position: usize| {
        let scope = scopes.of(scopes.order[position])?;
        let within_home = scopes.outward(scope).take_while(|&outer| outer != home);
        let found = within_home.filter(|&outer| scopes[outer].is_loop).last()?;
        Some(spans[found.index()])
    };
    Span {
        first: outermost_loop(accesses.first).unwrap_or(accesses).first,
        last: outermost_loop(accesses.last).unwrap_or(accesses).last,
    }
}

/// Says in `hosts` which object holds each array, and enlarges those that have to hold a larger one.
fn assign_hosts(body: &mut Body, lives: Vec<Life>, hosts: &mut [ObjectId]) {
    // With the position at which each comes free.
    let mut taken: BinaryHeap<Reverse<(usize, Array)>> = BinaryHeap::new();
    let mut free = BTreeSet::new();
    for Life { array, span } in lives {
        while let Some(&Reverse((last, host))) = taken.peek()
            && last < span.first
        {
            taken.pop();
            free.insert(host);
        }
        let mut host = best_fit(&free, array).unwrap_or(array);
        free.remove(&host);
        host.size = host.size.max(array.size);
        body.objects[host.object.index()].kind = ObjectKind::Private { size: host.size };
        hosts[array.object.index()] = host.object;
        taken.push(Reverse((span.last, host)));
    }
}

/// Of the `free` arrays with the same elements, the smallest that holds `array`, or else the largest.
fn best_fit(free: &BTreeSet<Array>, array: Array) -> Option<Array> {
    let least = Array { object: ObjectId(0), ..array };
    let nearest = [free.range(least..).next(), free.range(..least).next_back()];
    nearest.into_iter().flatten().find(|host| host.element == array.element).copied()
}
