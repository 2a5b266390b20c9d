//! The control-flow graph of one call, as far as it has been read.
//!
//! This is the bookkeeping of sparse conditional constant propagation. An edge is *live* once a terminator that was
//! read may take it, and a block is live once a live edge reaches it. The importer reports live edges here, and gets
//! the next live block to read. A block is *settled* once each edge to it is known to be live or dead. Only then is it
//! known what its phis can hold, and what is true on the way there.

use super::ranges::Facts;
use super::structurize::{Block, Exit};
use crate::bitcode::{BlockId, FunctionBody};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::{SmallVec, smallvec};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const ENTRY: BlockId = 0;

#[derive(Clone, Default)]
struct BlockState {
    is_live: bool,
    /// How many edges to it are not yet known to be live or dead.
    undecided_edges: u32,
    /// What holds on all the live edges to it so far.
    facts: Option<Facts>,
}

pub(super) struct Flow<'a> {
    pub body: &'a FunctionBody,
    /// The IR of each of LLVM's blocks, and after them the blocks that switches need. Dead blocks stay empty.
    pub blocks: Vec<Block>,
    states: Vec<BlockState>,
    /// Each from a block to a block.
    live_edges: FxHashSet<(BlockId, BlockId)>,
    /// The live blocks that have not been read.
    worklist: BinaryHeap<Reverse<BlockId>>,
}

impl<'a> Flow<'a> {
    pub fn new(body: &'a FunctionBody) -> Self {
        let count = body.block_count();
        let mut states = vec![BlockState::default(); count];
        let mut edge_count = 0;
        for block in 0..count as BlockId {
            for target in body.successors(block) {
                states[target as usize].undecided_edges += 1;
                edge_count += 1;
            }
        }
        states[ENTRY as usize].is_live = true;
        Self {
            body,
            blocks: std::iter::repeat_with(Block::default).take(count).collect(),
            states,
            live_edges: FxHashSet::with_capacity_and_hasher(edge_count, FxBuildHasher),
            worklist: BinaryHeap::from([Reverse(ENTRY)]),
        }
    }

    /// The lowest live block that has not been read. That nearly always comes after all the blocks that lead to it.
    pub fn next_block(&mut self) -> Option<BlockId> {
        let Reverse(block) = self.worklist.pop()?;
        Some(block)
    }

    /// Makes an edge live, and gives the exit that takes it.
    pub fn jump(&mut self, from: BlockId, to: BlockId) -> Exit {
        self.live_edges.insert((from, to));
        let target = &mut self.states[to as usize];
        if !target.is_live {
            target.is_live = true;
            self.worklist.push(Reverse(to));
        }
        Exit::Jump(to as usize)
    }

    /// The block that a branch goes to in order to leave by `exit`. Unless `exit` is a jump, that is a new, empty one.
    pub fn target_for(&mut self, exit: Exit) -> usize {
        if let Exit::Jump(target) = exit {
            return target;
        }
        self.blocks.push(Block { code: Vec::new(), exit });
        self.blocks.len() - 1
    }

    pub fn is_live_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.live_edges.contains(&(from, to))
    }

    pub fn is_settled(&self, block: BlockId) -> bool {
        self.states[block as usize].undecided_edges == 0
    }

    /// Notes what holds on one live edge to `block`.
    pub fn add_facts(&mut self, block: BlockId, facts: Facts) {
        match &mut self.states[block as usize].facts {
            Some(known) => known.intersect(&facts),
            unset @ None => *unset = Some(facts),
        }
    }

    /// What holds at the top of `block`, if all the ways there are known.
    pub fn take_facts(&mut self, block: BlockId) -> Option<Facts> {
        if block == ENTRY || !self.is_settled(block) {
            return None;
        }
        self.states[block as usize].facts.take()
    }

    /// Records `block` as read. Its edges that are not live by now are dead, and so are the edges of each block that
    /// this leaves with no way in.
    pub fn finish_block(&mut self, block: BlockId, imported: Block) {
        self.blocks[block as usize] = imported;
        let mut decided: SmallVec<[BlockId; 4]> = smallvec![block];
        while let Some(block) = decided.pop() {
            for target in self.body.successors(block) {
                let state = &mut self.states[target as usize];
                state.undecided_edges -= 1;
                if state.undecided_edges == 0 && !state.is_live {
                    decided.push(target);
                }
            }
        }
    }
}
