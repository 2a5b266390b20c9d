//! Turns any control-flow graph into nested branches and loops, without copying a block.
//!
//! [`Block`]s that jump to one another go in, and a tree of IR comes out. SPIR-V demands structured control flow, and
//! LLVM's need not be. Where the tree lets lanes meet again decides what SIMD operations see, so a block is never
//! copied, and a join comes as early as it can.
//!
//! # Method
//!
//! A *region* is the whole function, or the body of one loop without the back edges to the loop's *headers*. Each
//! region goes through three steps, a file each:
//!
//! 1. `components` collapses each strongly connected component into one [`Node`], which leaves an acyclic graph. A node
//!    with a cycle in it is a loop, and its blocks are a region of their own.
//! 2. `layout` places the nodes along the dominator tree. A node with one way in is *nested* in the branch that leads
//!    to it. Any other is a *join*, and follows the branch of its immediate dominator. If lanes that are bound for
//!    somewhere else pass that point too, the join gets a *guard*: a flag that the edges to it set.
//! 3. `emit` writes the tree. A loop has one exit, at its end, and repeats if a back edge has set its flag. An
//!    irreducible loop has several headers, and a *selector* variable says which one an iteration starts at.
//!
//! # Example
//!
//! ```text
//!     A             run_c = false
//!    / \            A; run_c = !a
//!   B   |           if a {
//!   |\  |             B; run_c = b
//!   | \ |           }
//!   |  C            if run_c { C }
//!   | /             do {
//!   D <-.             repeat = false
//!   |\__/             D; repeat = d
//!   E               } while repeat
//!                   E
//! ```
//!
//! `a`, `b` and `d` are the conditions of the branches. Only A leads to B, so B is nested in A's branch. C and D have
//! two ways in and A dominates both, so they follow that branch, in topological order. Lanes that go from B to D pass
//! C's place, so C has a guard. All lanes reach D, which needs none. D is a loop, and E follows it.

mod components;
mod emit;
mod layout;
#[cfg(test)]
mod tests;

use crate::error::Result;
use crate::ir::{self, Builder, Code, Value, Variable};
use crate::limits;
use smallvec::SmallVec;

/// An index into the blocks of the graph.
type BlockIndex = usize;
/// An index into the nodes of one region, which are in topological order.
type NodeIndex = usize;
/// Regions are numbered as they are entered.
type RegionId = usize;

const ENTRY_BLOCK: BlockIndex = 0;
/// The node that stands for the ways into a region. It has no blocks, and dominates all other nodes.
const START: NodeIndex = 0;
/// The region of the whole function.
const FUNCTION_REGION: RegionId = 0;

/// A basic block.
#[derive(Default)]
pub struct Block {
    pub code: Code,
    pub exit: Exit,
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default)]
pub enum Exit {
    #[default]
    Return,
    Jump(BlockIndex),
    /// To the first target if the condition holds, and else to the second. The two differ.
    Branch {
        condition: Value,
        targets: [BlockIndex; 2],
    },
}

impl Exit {
    fn targets(&self) -> &[BlockIndex] {
        match self {
            Exit::Return => &[],
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch { targets, .. } => targets,
        }
    }
}

/// Appends the graph that starts at the first of `blocks`. Blocks that it does not reach are dropped.
pub fn structurize(b: &mut Builder, mut blocks: Vec<Block>) -> Result<()> {
    // Most inlined functions are a single block.
    if let [Block { code, exit: Exit::Return }] = &mut blocks[..] {
        b.extend(std::mem::take(code));
        return Ok(());
    }
    let states = vec![BlockState { region: Some(FUNCTION_REGION), ..BlockState::default() }; blocks.len()];
    let region = Region { id: FUNCTION_REGION, entries: &[ENTRY_BLOCK], block_count: blocks.len(), loop_depth: 0 };
    let mut graph = Graph { blocks, states, last_region: FUNCTION_REGION };
    let (code, result) = b.nested(|b| graph.structurize_region(b, region));
    result?;
    limits::CONTROL_NESTING.check(ir::nesting(&code))?;
    b.extend(code);
    Ok(())
}

/// The graph of one function. A block is taken out of it when it is emitted.
struct Graph {
    blocks: Vec<Block>,
    /// One for each block.
    states: Vec<BlockState>,
    last_region: RegionId,
}

/// What is known of a block, in the innermost region around it that has been entered so far.
#[derive(Clone, Copy, Default)]
struct BlockState {
    /// That region. `None` for a header of a loop that has been entered, since all edges to it are now back edges.
    region: Option<RegionId>,
    /// The block's node in that region.
    node: NodeIndex,
    search: components::SearchState,
    /// Set by an edge to the block: the guard of its node, or for a header the flag that repeats its loop.
    flag: Option<Variable>,
    /// Set to the block's index by an edge to it, if it is one of a loop's several headers.
    selector: Option<Variable>,
}

#[derive(Clone, Copy)]
struct Region<'a> {
    id: RegionId,
    /// The function's entry block, or the loop's headers.
    entries: &'a [BlockIndex],
    block_count: usize,
    /// How many loops it is in.
    loop_depth: usize,
}

impl Region<'_> {
    fn is_irreducible(&self) -> bool {
        self.entries.len() > 1
    }
}

/// A block, or a whole loop, in the acyclic graph of one region.
#[derive(Default)]
struct Node {
    blocks: SmallVec<[BlockIndex; 2]>,
    is_loop: bool,
    /// Those of its blocks that other nodes lead to.
    entries: SmallVec<[BlockIndex; 2]>,
    /// How many nodes lead to it.
    edges_in: usize,
    /// How many nodes it leads to, plus one if it leaves the region. Once guards are placed, this counts the edges out
    /// of its whole subtree.
    edges_out: usize,
    /// The node that emits it: its immediate dominator, unless that lies too deep.
    parent: NodeIndex,
    /// How many parents lie above it.
    depth: usize,
    /// It goes inside its parent's branch. Otherwise it is one of its parent's `joins`.
    is_nested: bool,
    /// The children that follow its own branch, in order.
    joins: SmallVec<[NodeIndex; 2]>,
    /// The flag that says whether a lane runs it, for a join that other lanes pass by.
    guard: Option<Variable>,
}

impl Graph {
    fn structurize_region(&mut self, b: &mut Builder, region: Region) -> Result<()> {
        limits::LOOP_NESTING.check(region.loop_depth)?;
        let mut nodes = self.find_components(region);
        self.build_dominator_tree(&mut nodes, region);
        self.place_guards(b, &mut nodes, region);
        self.emit_region(b, &nodes, region)
    }

    /// The node that an edge to `block` leads to, unless that edge leaves `region` or repeats it.
    fn forward_target(&self, block: BlockIndex, region: Region) -> Option<NodeIndex> {
        let state = &self.states[block];
        if state.region == Some(region.id) { Some(state.node) } else { None }
    }

    /// Whether `node` is a header of the loop whose body it is in.
    fn is_header(&self, node: &Node) -> bool {
        // No edge in the body leads to a header, so it is a node by itself.
        self.states[node.blocks[0]].region.is_none()
    }
}
