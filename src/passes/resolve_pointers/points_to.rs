//! Points-to analysis: finds what each pointer may point into, whatever the order of the code.
//!
//! A pointer's set is the union of those of the pointers that it is computed from. Each object has a set too, of all
//! that is stored anywhere in it, and that comes back from each of its loads. An address may also travel as a number,
//! as it does in a copy of a struct, so where the code exposes any, numbers have sets as well.

use crate::error::Result;
use crate::ir::{Body, Cast, Inst, ObjectId, ObjectKind, Op, Type, Value, Variable, space};
use crate::limits;
use crate::passes::analysis::{FlowGraph, Node, NodeMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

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

/// An address among the bytes of a constant table.
pub struct StoredAddress {
    pub offset: u64,
    pub pointee: ObjectId,
}

/// The addresses that `object` holds from the start.
pub fn stored_addresses(body: &Body, object: ObjectId) -> impl Iterator<Item = StoredAddress> {
    let bytes: &[u8] = match &body[object].kind {
        ObjectKind::Table { bytes, .. } => bytes,
        _ => &[],
    };
    bytes.windows(size_of::<u64>()).zip(0..).filter_map(|(window, offset)| {
        let (pointee, _) = body.locate(u64::from_le_bytes(window.try_into().ok()?))?;
        body[pointee].in_table.then_some(StoredAddress { offset, pointee })
    })
}

/// The points-to set of each pointer, and of each number that may be made from one.
pub struct PointsTo {
    sets: NodeMap<PointsToSet>,
    /// Whether any pointer is in memory or becomes a number. If not, no number has a set.
    pub has_exposed_pointers: bool,
}

impl PointsTo {
    /// `insts` is every instruction of the code, and `pointer_insts` are those that take or give a pointer.
    pub fn analyze(body: &Body, insts: &[Value], pointer_insts: &[Value]) -> Result<Self> {
        let mut solver = Solver::new(body);
        solver.add_tables();
        for &value in pointer_insts {
            solver.add_pointer_flow(value);
        }
        if solver.has_exposed_pointers {
            for &value in insts {
                solver.add_number_flow(value);
            }
        }
        solver.solve()
    }

    /// Empty for poison, and for a number that is not made from a pointer.
    pub fn of(&self, pointer: Value) -> &[Pointee] {
        match self.sets.get(pointer) {
            Some(set) => set,
            None => &[],
        }
    }

    pub fn of_variable(&self, variable: Variable) -> &[Pointee] {
        &self.sets[variable]
    }
}

struct Solver<'a> {
    body: &'a Body,
    sets: NodeMap<PointsToSet>,
    /// The edge from an access's pointer to the access carries no set. It leads to [`Self::connect`].
    graph: FlowGraph,
    /// The nodes whose sets have grown since they last flowed on.
    worklist: Vec<Node>,
    /// Each access, with each object that it has edges to or from.
    connected: FxHashSet<(Value, ObjectId)>,
    has_exposed_pointers: bool,
}

impl<'a> Solver<'a> {
    fn new(body: &'a Body) -> Self {
        Self {
            body,
            sets: NodeMap::new(body),
            graph: FlowGraph::new(body),
            worklist: Vec::new(),
            connected: FxHashSet::default(),
            has_exposed_pointers: false,
        }
    }

    fn add_tables(&mut self) {
        self.has_exposed_pointers = self.body.objects.iter().any(|object| object.in_table);
        if !self.has_exposed_pointers {
            return;
        }
        for (table, _) in self.body.objects() {
            for address in stored_addresses(self.body, table) {
                self.include(table.into(), &[Pointee::Object(address.pointee)]);
            }
        }
    }

    fn add_pointer_flow(&mut self, value: Value) {
        let inst = &self.body[value];
        for (position, &arg) in inst.args.iter().enumerate() {
            if self.body[arg].ty != Type::Pointer {
                continue;
            }
            self.add_if_constant(arg);
            match inst.op {
                Op::Set(variable) => self.graph.add_edge(arg, variable),
                Op::Store { .. } if position == 0 => {}
                Op::Store { .. } | Op::Cast(Cast::Bits) => self.has_exposed_pointers = true,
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
            Op::Cast(Cast::Bits) => self.include(value.into(), &[Pointee::Device, Pointee::Null]),
            _ => {}
        }
    }

    /// Adds the edges by which an address may travel through memory, or as a number.
    fn add_number_flow(&mut self, value: Value) {
        let inst = &self.body[value];
        let gives_pointer = inst.ty == Type::Pointer;
        match inst.op {
            Op::Load { .. } | Op::Store { .. } | Op::Atomic(_) if !gives_pointer => {
                self.graph.add_edge(inst.args[0], value);
            }
            Op::Get(variable) if !gives_pointer => self.graph.add_edge(variable, value),
            Op::Set(variable) if self.body[inst.args[0]].ty != Type::Pointer => {
                self.graph.add_edge(inst.args[0], variable);
            }
            Op::Cast(Cast::Bits) => self.graph.add_edge(inst.args[0], value),
            _ if passes_on_bits(inst) => {
                for &arg in &inst.args {
                    self.graph.add_edge(arg, value);
                }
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
            self.include(pointer.into(), &[pointee]);
        }
    }

    /// Adds to the set of `node`. One that is past the limit stops growing, which bounds the work; any pointer that it
    /// reaches is past the limit too.
    fn include(&mut self, node: Node, pointees: &[Pointee]) {
        let set = &mut self.sets[node];
        let old_size = set.len();
        if old_size as u64 > limits::POINTER_TARGETS.most {
            return;
        }
        set.extend_from_slice(pointees);
        set.sort_unstable();
        set.dedup();
        if set.len() > old_size {
            self.worklist.push(node);
        }
    }

    fn solve(mut self) -> Result<PointsTo> {
        let mut successors = Vec::new();
        while let Some(from) = self.worklist.pop() {
            let set = PointsToSet::from_slice(&self.sets[from]);
            if matches!(from, Node::Value(value) if self.body[value].ty == Type::Pointer) {
                limits::POINTER_TARGETS.check(set.len())?;
            }
            successors.extend(self.graph.successors(from));
            for to in successors.drain(..) {
                self.transfer(from, &set, to);
            }
        }
        Ok(PointsTo { sets: self.sets, has_exposed_pointers: self.has_exposed_pointers })
    }

    /// Adds what `to` may point into because `from` has this `set`.
    fn transfer(&mut self, from: Node, set: &[Pointee], to: Node) {
        let body = self.body;
        let Node::Value(value) = to else { return self.include(to, set) };
        match body[value].op {
            Op::InSpace(address_space) => {
                let in_space = set.iter().copied().filter(|pointee| pointee.is_in_space(body, address_space));
                self.include(to, &in_space.collect::<PointsToSet>());
            }
            Op::Load { .. } | Op::Store { .. } | Op::Atomic(_) if !matches!(from, Node::Object(_)) => {
                for &place in set {
                    self.connect(value, place);
                }
            }
            _ => self.include(to, set),
        }
    }

    /// Lets sets flow between `access` and a `place` that it may touch.
    fn connect(&mut self, access: Value, place: Pointee) {
        let inst = &self.body[access];
        let is_external = place.is_external(self.body);
        if inst.ty == Type::Pointer {
            let unseen: &[Pointee] = match place {
                Pointee::Null => &[Pointee::Null],
                _ if is_external => &[Pointee::Device, Pointee::Null],
                _ => &[Pointee::PerhapsDevice, Pointee::Null],
            };
            self.include(access.into(), unseen);
        }

        let Some(object) = place.object() else { return };
        if is_external || !self.connected.insert((access, object)) {
            return;
        }
        if inst.ty != Type::Void {
            self.add_late_edge(object.into(), access.into());
        }
        if let Some(&stored) = inst.args.get(1) {
            self.add_late_edge(stored.into(), object.into());
        }
    }

    /// Adds an edge from a node whose set may have flowed on already.
    fn add_late_edge(&mut self, from: Node, to: Node) {
        self.graph.add_edge(from, to);
        let set = PointsToSet::from_slice(&self.sets[from]);
        self.include(to, &set);
    }
}

/// Whether `inst` gives a number that may hold bits of its operands.
fn passes_on_bits(inst: &Inst) -> bool {
    let gives_number = !matches!(inst.ty, Type::Bool | Type::Pointer);
    gives_number && (inst.op.is_arithmetic() || matches!(inst.op, Op::Simd(_)))
}
