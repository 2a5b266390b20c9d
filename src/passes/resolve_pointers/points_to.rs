//! Points-to analysis: finds what each pointer may point into, whatever the order of the code.
//!
//! A pointer's set is the union of those of the pointers that it is computed from. Memory counts as one place: a pointer
//! that is stored, or cast to an integer, is *exposed*, and may come back from any load or any cast to a pointer.

use crate::error::Result;
use crate::ir::{Body, Cast, ObjectId, ObjectKind, Op, Type, Value, Variable, space};
use crate::limits;
use crate::passes::analysis::{FlowGraph, Node, NodeMap};
use smallvec::{SmallVec, smallvec};

/// Something that a pointer may point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pointee {
    Object(ObjectId),
    /// Memory at a real device address.
    Device,
    /// The same, only because nothing rules it out for a pointer that the shader kept in its own memory.
    PerhapsDevice,
    Null,
}

impl Pointee {
    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(object) => Some(object),
            Self::Device | Self::PerhapsDevice | Self::Null => None,
        }
    }

    /// Whether code outside this shader can read and write it.
    pub fn is_external(self, body: &Body) -> bool {
        match self {
            Self::Object(id) => matches!(body[id].kind, ObjectKind::Buffer { .. } | ObjectKind::Payload { .. }),
            Self::Device | Self::PerhapsDevice => true,
            Self::Null => false,
        }
    }

    fn is_in_space(self, body: &Body, address_space: u32) -> bool {
        match self {
            Self::Object(id) => body[id].kind.is_in_space(address_space),
            Self::Device | Self::PerhapsDevice => address_space == space::DEVICE || address_space == space::CONSTANT,
            Self::Null => true,
        }
    }
}

/// Sorted, so the objects come first.
type PointsToSet = SmallVec<[Pointee; 2]>;

/// The object, if `set` holds one and nothing else.
pub fn sole_object(set: &[Pointee]) -> Option<ObjectId> {
    match set {
        [pointee] => pointee.object(),
        _ => None,
    }
}

/// The points-to set of each pointer. That of [`Node::Memory`] is what the exposed pointers point into.
pub struct PointsTo(NodeMap<PointsToSet>);

impl PointsTo {
    /// `insts` is every instruction of the code.
    pub fn analyze(body: &Body, insts: &[Value]) -> Result<Self> {
        let mut solver = Solver { body, sets: NodeMap::new(body), graph: FlowGraph::new(body), sources: Vec::new() };
        let objects = (0..body.objects.len() as u32).map(ObjectId);
        solver.add_source(Node::Memory, objects.filter(|&id| body[id].in_table).map(Pointee::Object).collect());
        for &value in insts {
            solver.add_inst(value);
        }
        solver.solve()
    }

    /// Empty for poison, and for a value that is no pointer.
    pub fn of(&self, pointer: Value) -> &[Pointee] {
        match self.0.get(pointer) {
            Some(set) => set,
            None => &[],
        }
    }

    pub fn of_variable(&self, variable: Variable) -> &[Pointee] {
        &self.0[variable]
    }
}

struct Solver<'a> {
    body: &'a Body,
    sets: NodeMap<PointsToSet>,
    graph: FlowGraph,
    /// The nodes that have a set before anything flows.
    sources: Vec<Node>,
}

impl Solver<'_> {
    fn add_source(&mut self, node: Node, set: PointsToSet) {
        self.sets[node] = set;
        self.sources.push(node);
    }

    fn add_inst(&mut self, value: Value) {
        let inst = &self.body[value];
        for (position, &arg) in inst.args.iter().enumerate() {
            if self.body[arg].ty != Type::Pointer {
                continue;
            }
            self.add_if_constant(arg);
            match inst.op {
                Op::Set(variable) => self.graph.add_edge(arg, variable),
                Op::Store { .. } if position == 0 => {}
                Op::Store { .. } | Op::Cast(Cast::Bits) => self.graph.add_edge(arg, Node::Memory),
                _ if inst.ty == Type::Pointer => self.graph.add_edge(arg, value),
                _ => {}
            }
        }

        if inst.ty != Type::Pointer {
            return;
        }
        // These give a pointer that is none of their operands.
        match inst.op {
            Op::Get(variable) => self.graph.add_edge(variable, value),
            Op::Load { .. } => self.graph.add_edge(Node::Memory, value),
            Op::Cast(Cast::Bits) => {
                self.graph.add_edge(Node::Memory, value);
                self.add_source(value.into(), smallvec![Pointee::Device, Pointee::Null]);
            }
            _ => {}
        }
    }

    /// Constants have no place in the code, so each gets its set at its first use.
    fn add_if_constant(&mut self, pointer: Value) {
        let pointee = match self.body[pointer].op {
            Op::Address(object) => Pointee::Object(object),
            Op::Const(_) => Pointee::Null,
            _ => return,
        };
        if self.sets[pointer].is_empty() {
            self.add_source(pointer.into(), smallvec![pointee]);
        }
    }

    fn solve(self) -> Result<PointsTo> {
        let Self { body, mut sets, graph, sources } = self;
        let mut within_limit = Ok(());
        graph.propagate(sources, |from, to| {
            // Stopping at the first set past the limit bounds the work.
            if within_limit.is_err() {
                return false;
            }
            let incoming = transfer(body, &sets, from, to);
            let set = &mut sets[to];
            let old_size = set.len();
            set.extend(incoming);
            set.sort_unstable();
            set.dedup();
            within_limit = limits::POINTER_TARGETS.check(set.len());
            set.len() > old_size
        });
        within_limit?;
        Ok(PointsTo(sets))
    }
}

/// What `to` may point into because of `from`.
fn transfer(body: &Body, sets: &NodeMap<PointsToSet>, from: Node, to: Node) -> PointsToSet {
    if let Node::Value(value) = to {
        let inst = &body[value];
        if let Op::InSpace(address_space) = inst.op {
            return sets[from].iter().copied().filter(|pointee| pointee.is_in_space(body, address_space)).collect();
        }
        if let Op::Load { .. } = inst.op {
            return loaded_from(body, &sets[inst.args[0]], &sets[Node::Memory]);
        }
    }
    PointsToSet::from_slice(&sets[from])
}

/// What a pointer may point into if it is loaded from any of `places`.
fn loaded_from(body: &Body, places: &[Pointee], exposed: &[Pointee]) -> PointsToSet {
    let mut set: PointsToSet = smallvec![Pointee::Null];
    if places.iter().any(|place| place.is_external(body)) {
        set.push(Pointee::Device);
    }
    if places.iter().any(|&place| place != Pointee::Null && !place.is_external(body)) {
        set.extend_from_slice(exposed);
        set.push(Pointee::PerhapsDevice);
    }
    set
}
