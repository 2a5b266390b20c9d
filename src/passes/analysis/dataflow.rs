//! A worklist solver for analyses that ignore the order of the code.
//!
//! An analysis keeps one fact for each [`Node`] in a [`NodeMap`], says in a [`FlowGraph`] which facts follow from
//! which, and propagates them until nothing changes.

use crate::ir::{Body, ObjectId, Value, Variable};
use std::ops::{Index, IndexMut};

/// Something that holds data, and so can have a fact about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Value(Value),
    Variable(Variable),
    /// All that an object holds, as one place.
    Object(ObjectId),
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<ObjectId> for Node {
    fn from(object: ObjectId) -> Self {
        Self::Object(object)
    }
}

impl From<Variable> for Node {
    fn from(variable: Variable) -> Self {
        Self::Variable(variable)
    }
}

/// A `T` for each node that a body had when the map was made.
pub struct NodeMap<T> {
    /// For each object, then for each variable, then for each value.
    items: Vec<T>,
    first_variable: usize,
    first_value: usize,
}

impl<T: Default> NodeMap<T> {
    pub fn new(body: &Body) -> Self {
        let first_variable = body.objects.len();
        let first_value = first_variable + body.variables.len();
        let mut items = Vec::new();
        items.resize_with(first_value + body.insts.len(), T::default);
        Self { items, first_variable, first_value }
    }
}

impl<T> NodeMap<T> {
    /// `None` for a value that is newer than the map.
    pub fn get(&self, value: Value) -> Option<&T> {
        self.items.get(self.position(value.into()))
    }

    fn position(&self, node: Node) -> usize {
        match node {
            Node::Object(object) => object.index(),
            Node::Variable(variable) => self.first_variable + variable.index(),
            Node::Value(value) => self.first_value + value.index(),
        }
    }
}

impl<T, N: Into<Node>> Index<N> for NodeMap<T> {
    type Output = T;

    fn index(&self, node: N) -> &T {
        &self.items[self.position(node.into())]
    }
}

impl<T, N: Into<Node>> IndexMut<N> for NodeMap<T> {
    fn index_mut(&mut self, node: N) -> &mut T {
        let position = self.position(node.into());
        &mut self.items[position]
    }
}

/// Directed edges between nodes. Each node's edges are a linked list in one vector, which saves an allocation a node.
pub struct FlowGraph {
    first_edge: NodeMap<EdgeId>,
    edges: Vec<Edge>,
}

struct Edge {
    to: Node,
    /// The next edge from the same node.
    next: EdgeId,
}

/// A position in [`FlowGraph::edges`]. The default is past any end, and ends a list.
#[derive(Clone, Copy)]
struct EdgeId(u32);

impl Default for EdgeId {
    fn default() -> Self {
        Self(u32::MAX)
    }
}

impl FlowGraph {
    pub fn new(body: &Body) -> Self {
        Self { first_edge: NodeMap::new(body), edges: Vec::with_capacity(body.insts.len()) }
    }

    /// Says that the fact about `to` depends on the fact about `from`.
    pub fn add_edge(&mut self, from: impl Into<Node>, to: impl Into<Node>) {
        let id = EdgeId(self.edges.len() as u32);
        let next = std::mem::replace(&mut self.first_edge[from], id);
        self.edges.push(Edge { to: to.into(), next });
    }

    /// Calls `transfer(from, to)` for each edge that leaves a node of `worklist`. Where it returns true, the fact about
    /// `to` has changed, and `to` joins the worklist.
    pub fn propagate(&self, mut worklist: Vec<Node>, mut transfer: impl FnMut(Node, Node) -> bool) {
        while let Some(from) = worklist.pop() {
            for to in self.successors(from) {
                if transfer(from, to) {
                    worklist.push(to);
                }
            }
        }
    }

    /// The nodes whose facts depend on the fact about `from`.
    pub fn successors(&self, from: Node) -> impl Iterator<Item = Node> {
        let edge = |id: EdgeId| self.edges.get(id.0 as usize);
        std::iter::successors(edge(self.first_edge[from]), move |last| edge(last.next)).map(|edge| edge.to)
    }
}
