//! Finds the pointers through which only memory of Metal's `constant` address space is read.
//!
//! Metal promises that nothing writes such memory while the shader runs, so a driver may read it through its faster
//! caches. A `device` buffer has no such promise, whatever access it declares: another argument may be the same memory.

use crate::ir::{Body, Cast, Op, Type, Value, space};
use crate::passes::analysis::{FlowGraph, Node, NodeMap};

/// Where a pointer at a device address may have come from.
#[derive(Clone, Copy, Default, PartialEq)]
struct Origins {
    constant: bool,
    other: bool,
}

impl Origins {
    const CONSTANT: Self = Self { constant: true, other: false };
    const OTHER: Self = Self { constant: false, other: true };

    fn union(self, more: Self) -> Self {
        Self { constant: self.constant || more.constant, other: self.other || more.other }
    }
}

/// `None` if there are no such pointers.
pub struct ConstantPointers(Option<NodeMap<Origins>>);

impl ConstantPointers {
    /// `insts` are those that take or give a pointer.
    pub fn find(body: &Body, insts: &[Value]) -> Self {
        if !insts.iter().any(|&value| matches!(body[value].op, Op::InSpace(space::CONSTANT))) {
            return Self(None);
        }
        let origins = trace(body, insts);
        // Code that writes through such a pointer, or hides it in memory or in a number, may break the promise.
        let breaks_promise = |&value: &Value| {
            let inst = &body[value];
            let may_write = matches!(inst.op, Op::Store { .. } | Op::Atomic(_) | Op::Cast(Cast::Bits));
            may_write && inst.args.iter().any(|&arg| origins[arg].constant)
        };
        if insts.iter().any(breaks_promise) { Self(None) } else { Self(Some(origins)) }
    }

    pub fn contains(&self, pointer: Value) -> bool {
        self.0.as_ref().and_then(|origins| origins.get(pointer)) == Some(&Origins::CONSTANT)
    }
}

fn trace(body: &Body, insts: &[Value]) -> NodeMap<Origins> {
    let is_source = |pointer: Value| matches!(body[pointer].op, Op::Load { .. } | Op::Cast(_));
    let mut origins = NodeMap::new(body);
    let mut graph = FlowGraph::new(body);
    let mut sources: Vec<Node> = Vec::new();
    for &value in insts {
        let inst = &body[value];
        match inst.op {
            Op::Set(variable) if body[inst.args[0]].ty == Type::Pointer => graph.add_edge(inst.args[0], variable),
            _ if inst.ty != Type::Pointer => {}
            Op::Get(variable) => graph.add_edge(variable, value),
            Op::InSpace(space::CONSTANT) if is_source(inst.args[0]) => {
                origins[value] = Origins::CONSTANT;
                sources.push(value.into());
            }
            _ if is_source(value) => {
                origins[value] = Origins::OTHER;
                sources.push(value.into());
            }
            _ => {
                for &arg in &inst.args {
                    graph.add_edge(arg, value);
                }
            }
        }
    }
    graph.propagate(sources, |from, to| {
        let old: Origins = origins[to];
        origins[to] = old.union(origins[from]);
        origins[to] != old
    });
    origins
}
