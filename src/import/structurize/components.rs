//! Finds the strongly connected components of a region, with Tarjan's algorithm.
//!
//! A region's blocks go in, and its [`Node`]s come out in topological order. The search keeps its own stack, since a
//! chain of blocks may be far longer than the call stack allows.

use super::{BlockIndex, Graph, Node, Region};
use smallvec::SmallVec;

/// What the search knows of one block.
#[derive(Clone, Copy, Default)]
pub(super) struct SearchState {
    is_visited: bool,
    /// It is visited, and its component is not complete.
    is_on_stack: bool,
    /// How many blocks were visited before it.
    index: usize,
    /// The lowest index on the stack that it is known to reach.
    low_link: usize,
}

/// A block on the path from an entry to where the search is.
struct PathStep {
    block: BlockIndex,
    /// How many of its edges have been followed.
    edges_followed: usize,
}

struct Search<'a> {
    graph: &'a mut Graph,
    region: Region<'a>,
    path: Vec<PathStep>,
    /// The visited blocks whose components are not complete.
    stack: Vec<BlockIndex>,
    visited_count: usize,
    /// The complete components. Each comes after all that it leads to.
    nodes: Vec<Node>,
}

impl Graph {
    /// Gives [`START`](super::START) and then the components that the region's entries reach, and tells each block its
    /// node.
    pub(super) fn find_components(&mut self, region: Region) -> Vec<Node> {
        let mut search = Search {
            graph: self,
            region,
            path: Vec::with_capacity(region.block_count),
            stack: Vec::with_capacity(region.block_count),
            visited_count: 0,
            nodes: Vec::with_capacity(region.block_count + 1),
        };
        for &entry in region.entries {
            search.search_from(entry);
        }
        let mut nodes = search.nodes;
        nodes.push(Node::default());
        nodes.reverse();
        for (index, node) in nodes.iter().enumerate() {
            for &block in &node.blocks {
                self.states[block].node = index;
            }
        }
        nodes
    }
}

impl Search<'_> {
    fn search_from(&mut self, entry: BlockIndex) {
        self.enter(entry);
        while let Some(step) = self.path.last_mut() {
            let block = step.block;
            // Following the last edge first puts the first target first in the topological order.
            let next_target = self.graph.blocks[block].exit.targets().iter().nth_back(step.edges_followed);
            if let Some(&target) = next_target {
                step.edges_followed += 1;
                self.follow_edge(block, target);
            } else {
                self.path.pop();
                self.leave(block);
            }
        }
    }

    fn enter(&mut self, block: BlockIndex) {
        let index = self.visited_count;
        self.visited_count += 1;
        self.graph.states[block].search = SearchState { is_visited: true, is_on_stack: true, index, low_link: index };
        self.stack.push(block);
        self.path.push(PathStep { block, edges_followed: 0 });
    }

    fn follow_edge(&mut self, block: BlockIndex, target: BlockIndex) {
        if !self.stays_in_region(target) {
            return;
        }
        let state = self.graph.states[target].search;
        if !state.is_visited {
            self.enter(target);
        } else if state.is_on_stack {
            self.lower_low_link(block, state.index);
        }
    }

    /// All edges of `block` have been followed.
    fn leave(&mut self, block: BlockIndex) {
        let state = self.graph.states[block].search;
        if state.low_link == state.index {
            self.complete_component(block);
        } else if let Some(predecessor) = self.path.last() {
            self.lower_low_link(predecessor.block, state.low_link);
        }
    }

    /// Makes a node of `root` and all that lies above it on the stack.
    fn complete_component(&mut self, root: BlockIndex) {
        let above_root = self.stack.iter().rev().take_while(|&&block| block != root).count();
        let blocks: SmallVec<[BlockIndex; 2]> = self.stack.drain(self.stack.len() - above_root - 1..).collect();
        for &block in &blocks {
            self.graph.states[block].search.is_on_stack = false;
        }
        let leads_to_itself = self.stays_in_region(root) && self.graph.blocks[root].exit.targets().contains(&root);
        let is_loop = blocks.len() > 1 || leads_to_itself;
        self.nodes.push(Node { blocks, is_loop, ..Node::default() });
    }

    /// Whether an edge to `target` is part of the region: neither a back edge of its loop nor an exit from it.
    fn stays_in_region(&self, target: BlockIndex) -> bool {
        self.graph.states[target].region == Some(self.region.id)
    }

    fn lower_low_link(&mut self, block: BlockIndex, index: usize) {
        let state = &mut self.graph.states[block].search;
        state.low_link = state.low_link.min(index);
    }
}
