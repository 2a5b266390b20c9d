//! Decides where in the tree each node of a region goes, and which nodes need guards.
//!
//! The region's nodes go in, in topological order. They come out linked into a dominator tree, with the variables that
//! edges to them must set.

use super::{BlockIndex, Exit, Graph, Node, NodeIndex, Region, START};
use crate::ir::{Builder, Type};

/// A node that would lie deeper in the tree becomes a join of [`START`]. That bounds both the nesting of the output and
/// the time to find a dominator.
const MAX_DEPTH: usize = 40;

/// An edge from one node to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ForwardEdge {
    node: NodeIndex,
    /// The block of that node that it leads to.
    block: BlockIndex,
}

impl Graph {
    /// Gives each node its parent, and counts its edges. All of a node's predecessors come before it, so one pass does.
    pub(super) fn build_dominator_tree(&self, nodes: &mut [Node], region: Region) {
        for &block in region.entries {
            let node = self.states[block].node;
            add_edges(nodes, START, &[ForwardEdge { node, block }]);
        }
        let mut edges = Vec::new();
        for index in START + 1..nodes.len() {
            attach_to_parent(nodes, index);

            edges.clear();
            let leaves_region = self.collect_edges(&nodes[index], index, region, &mut edges);
            if leaves_region {
                nodes[index].edges_out += 1;
            }
            edges.sort_unstable();
            for same_target in edges.chunk_by(|a, b| a.node == b.node) {
                add_edges(nodes, index, same_target);
            }
        }
    }

    /// Adds the edges from `node`, which is at `index`, to other nodes. Gives whether it also has a way out of the
    /// region: a return, a back edge or an exit from the loop.
    fn collect_edges(&self, node: &Node, index: NodeIndex, region: Region, edges: &mut Vec<ForwardEdge>) -> bool {
        let mut leaves_region = false;
        for &source in &node.blocks {
            let exit = &self.blocks[source].exit;
            leaves_region |= matches!(exit, Exit::Return);
            for &block in exit.targets() {
                match self.forward_target(block, region) {
                    Some(node) if node == index => {}
                    Some(node) => edges.push(ForwardEdge { node, block }),
                    None => leaves_region = true,
                }
            }
        }
        leaves_region
    }

    /// Makes the variables of the region's guards and selectors. Children come first, since a node's `edges_out` takes
    /// in theirs.
    pub(super) fn place_guards(&mut self, b: &mut Builder, nodes: &mut [Node], region: Region) {
        for index in (0..nodes.len()).rev() {
            self.place_selector(b, &mut nodes[index]);

            // The edges that have left the code so far, and whose targets are still to come.
            let mut open_edges = nodes[index].edges_out;
            for position in 0..nodes[index].joins.len() {
                let join = nodes[index].joins[position];
                let join = &mut nodes[join];
                let takes_all_lanes = open_edges == join.edges_in;
                let is_guarded_by_selector = region.is_irreducible() && index == START && self.is_header(join);
                if !takes_all_lanes && !is_guarded_by_selector {
                    self.place_guard(b, join);
                }
                open_edges = open_edges - join.edges_in + join.edges_out;
            }
            nodes[index].edges_out = open_edges;

            if nodes[index].is_nested {
                // The parent's edge to this node gives way to the edges out of it.
                let parent = nodes[index].parent;
                nodes[parent].edges_out = nodes[parent].edges_out - 1 + open_edges;
            }
        }
    }

    fn place_guard(&mut self, b: &mut Builder, join: &mut Node) {
        join.guard = Some(b.variable(Type::Bool));
        for &entry in &join.entries {
            self.states[entry].flag = join.guard;
        }
    }

    /// Gives `node` a selector if it is a loop with several headers.
    fn place_selector(&mut self, b: &mut Builder, node: &mut Node) {
        node.entries.sort_unstable();
        node.entries.dedup();
        if node.entries.len() > 1 {
            let selector = b.variable(Type::I32);
            for &header in &node.entries {
                self.states[header].selector = Some(selector);
            }
        }
    }
}

/// Records `edges`, which all lead from `source` to one node. They count as one, but each adds an entry.
fn add_edges(nodes: &mut [Node], source: NodeIndex, edges: &[ForwardEdge]) {
    let target = edges[0].node;
    let is_first_predecessor = nodes[target].edges_in == 0;
    nodes[target].parent =
        if is_first_predecessor { source } else { common_ancestor(nodes, nodes[target].parent, source) };
    nodes[target].entries.extend(edges.iter().map(|edge| edge.block));
    nodes[target].edges_in += 1;
    nodes[source].edges_out += 1;
}

/// Makes node `index` a child of its parent, once all edges to it are known.
fn attach_to_parent(nodes: &mut [Node], index: NodeIndex) {
    let dominator = nodes[index].parent;
    let parent = if nodes[dominator].depth >= MAX_DEPTH { START } else { dominator };
    // Neither `START` nor a loop has a branch to nest it in.
    let parent_is_block = parent != START && !nodes[parent].is_loop;
    let has_one_way_in = nodes[index].entries.len() == 1;

    nodes[index].parent = parent;
    nodes[index].depth = nodes[parent].depth + 1;
    if parent_is_block && has_one_way_in {
        nodes[index].is_nested = true;
    } else {
        nodes[parent].joins.push(index);
    }
}

/// The lowest node of the tree that has both `a` and `b` under it. A parent's index is below its children's.
fn common_ancestor(nodes: &[Node], mut a: NodeIndex, mut b: NodeIndex) -> NodeIndex {
    while a != b {
        if a > b {
            a = nodes[a].parent;
        } else {
            b = nodes[b].parent;
        }
    }
    a
}
