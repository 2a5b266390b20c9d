//! Turns any control-flow graph into nested branches and loops, without copying a block.
//!
//! Each strongly connected component becomes one loop, with one exit at its end. What remains has no cycles, and is
//! laid out along its dominator tree: a block with one way in goes inside the branch that leads to it, and a join goes
//! right after the branch of its dominator, which is as early as lanes can meet again. Where some lanes there are bound
//! for a later join, a flag guards it. A loop with several entries picks among them by a number.

use crate::error::Result;
use crate::ir::{self, Builder, Code, Type, Value, Variable};
use crate::limits;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, Default)]
pub enum Exit {
    #[default]
    Return,
    Jump(usize),
    /// To two different blocks.
    Branch(Value, [usize; 2]),
}

impl Exit {
    fn targets(&self) -> &[usize] {
        match self {
            Exit::Return => &[],
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
        }
    }
}

#[derive(Default)]
pub struct Block {
    pub code: Code,
    pub exit: Exit,
}

/// Below this depth in a dominator tree, blocks go to the top again, which bounds nesting and the search for dominators.
const MOST_DEPTH: usize = 40;
const NONE: usize = usize::MAX;
/// The node that stands for the ways into a region.
const START: usize = 0;

/// Appends the graph that starts at block 0.
pub fn structurize(b: &mut Builder, mut blocks: Vec<Block>) -> Result<()> {
    if let [Block { code, exit: Exit::Return }] = &mut blocks[..] {
        b.extend(std::mem::take(code));
        return Ok(());
    }
    let notes = vec![Note { region: 0, node: NONE, rank: NONE, low: 0, flag: None, selector: None }; blocks.len()];
    let mut graph = Graph { blocks, notes, regions: 0 };
    let (code, result) = b.nested(|b| graph.emit_region(b, 0, &[0], 0));
    result?;
    limits::CONTROL_NESTING.check(ir::nesting(&code))?;
    b.extend(code);
    Ok(())
}

#[derive(Clone, Copy)]
struct Note {
    /// The innermost region so far in which edges to the block lead forward.
    region: usize,
    node: usize,
    /// Tarjan's two numbers.
    rank: usize,
    low: usize,
    /// Set by an edge to the block: it enters a guarded node, or repeats a loop.
    flag: Option<Variable>,
    /// Told the block's number by an edge to it, if it is one of a loop's several entries.
    selector: Option<Variable>,
}

/// A block, or a whole loop, in the acyclic graph of one region.
#[derive(Default)]
struct Node {
    blocks: SmallVec<[usize; 2]>,
    is_loop: bool,
    /// The blocks that other nodes lead to.
    entries: SmallVec<[usize; 2]>,
    edges_in: usize,
    /// The edges out of the node and all that it hosts.
    edges_out: usize,
    /// The node that emits it, which is its dominator.
    host: usize,
    depth: usize,
    /// It goes inside its host's branch.
    is_inline: bool,
    /// What it emits after its own branch, in order.
    joins: SmallVec<[usize; 2]>,
    flag: Option<Variable>,
}

struct Graph {
    blocks: Vec<Block>,
    notes: Vec<Note>,
    regions: usize,
}

impl Graph {
    fn emit_region(&mut self, b: &mut Builder, region: usize, entries: &[usize], loop_depth: usize) -> Result<()> {
        limits::LOOP_NESTING.check(loop_depth)?;
        let mut nodes = self.components(region, entries);
        self.find_hosts(&mut nodes, region, entries);
        self.plan_guards(b, &mut nodes, entries.len() > 1);
        let selected = self.notes[entries[0]].selector.filter(|_| entries.len() > 1).map(|selector| b.get(selector));
        Emitter { graph: self, nodes: &nodes, region, loop_depth, selected }.node(b, START)
    }

    /// The node that an edge to `block` leads to, unless it leaves or repeats `region`.
    fn node_of(&self, block: usize, region: usize) -> Option<usize> {
        (self.notes[block].region == region).then(|| self.notes[block].node)
    }

    /// The strongly connected components that `entries` reach within `region`, in topological order after [`START`].
    fn components(&mut self, region: usize, entries: &[usize]) -> Vec<Node> {
        let (mut nodes, mut open, mut path, mut rank) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for &entry in entries {
            path.push((entry, 0));
            while let Some((block, visited)) = path.pop() {
                if visited == 0 {
                    (self.notes[block].rank, self.notes[block].low) = (rank, rank);
                    rank += 1;
                    open.push(block);
                }
                let targets = self.blocks[block].exit.targets();
                if let Some(&target) = targets.iter().rev().nth(visited) {
                    path.push((block, visited + 1));
                    let note = self.notes[target];
                    if note.region == region && note.rank == NONE {
                        path.push((target, 0));
                    } else if note.region == region && note.node == NONE {
                        self.notes[block].low = self.notes[block].low.min(note.rank);
                    }
                    continue;
                }
                let note = self.notes[block];
                if note.low == note.rank {
                    let first = open.iter().rposition(|&member| member == block).unwrap_or(0);
                    let blocks: SmallVec<[usize; 2]> = open.drain(first..).collect();
                    let is_loop = blocks.len() > 1 || note.region == region && targets.contains(&block);
                    blocks.iter().for_each(|&member| self.notes[member].node = 0);
                    nodes.push(Node { blocks, is_loop, host: NONE, ..Node::default() });
                } else if let Some(&(parent, _)) = path.last() {
                    self.notes[parent].low = self.notes[parent].low.min(note.low);
                }
            }
        }
        nodes.push(Node::default());
        nodes.reverse();
        for (index, node) in nodes.iter().enumerate() {
            node.blocks.iter().for_each(|&block| self.notes[block].node = index);
        }
        nodes
    }

    fn find_hosts(&mut self, nodes: &mut [Node], region: usize, entries: &[usize]) {
        for &entry in entries {
            let node = &mut nodes[self.notes[entry].node];
            (node.host, node.edges_in, node.entries) = (START, 1, smallvec![entry]);
        }
        nodes[START].edges_out = entries.len();
        let mut targets = Vec::new();
        for index in 1..nodes.len() {
            let mut host = nodes[index].host;
            nodes[index].is_inline = nodes[index].entries.len() == 1 && host != START && !nodes[host].is_loop;
            if nodes[host].depth >= MOST_DEPTH {
                (host, nodes[index].is_inline) = (START, false);
            }
            (nodes[index].host, nodes[index].depth) = (host, nodes[host].depth + 1);
            if !nodes[index].is_inline {
                nodes[host].joins.push(index);
            }

            targets.clear();
            let mut leaves = false;
            for &block in &nodes[index].blocks {
                leaves |= matches!(self.blocks[block].exit, Exit::Return);
                for &target in self.blocks[block].exit.targets() {
                    match self.node_of(target, region) {
                        Some(node) if node != index => targets.push((node, target)),
                        Some(_) => {}
                        None => leaves = true,
                    }
                }
            }
            targets.sort_unstable();
            nodes[index].edges_out = leaves.into();
            for edges in targets.chunk_by(|a, b| a.0 == b.0) {
                let target = edges[0].0;
                nodes[index].edges_out += 1;
                nodes[target].edges_in += 1;
                nodes[target].entries.extend(edges.iter().map(|edge| edge.1));
                nodes[target].host = common_host(nodes, nodes[target].host, index);
            }
        }
    }

    /// Gives a flag to each join that not all of its host's remaining edges lead to.
    fn plan_guards(&mut self, b: &mut Builder, nodes: &mut [Node], has_selector: bool) {
        for index in (0..nodes.len()).rev() {
            nodes[index].entries.sort_unstable();
            nodes[index].entries.dedup();
            if nodes[index].entries.len() > 1 {
                let selector = Some(b.variable(Type::I32));
                nodes[index].entries.iter().for_each(|&entry| self.notes[entry].selector = selector);
            }
            for position in 0..nodes[index].joins.len() {
                let join = nodes[index].joins[position];
                let is_selected = has_selector && index == START && self.is_loop_entry(&nodes[join]);
                if nodes[index].edges_out != nodes[join].edges_in && !is_selected {
                    let flag = Some(b.variable(Type::Bool));
                    nodes[join].flag = flag;
                    nodes[join].entries.iter().for_each(|&entry| self.notes[entry].flag = flag);
                }
                nodes[index].edges_out = nodes[index].edges_out - nodes[join].edges_in + nodes[join].edges_out;
            }
            if nodes[index].is_inline {
                let host = nodes[index].host;
                nodes[host].edges_out = nodes[host].edges_out - 1 + nodes[index].edges_out;
            }
        }
    }

    fn is_loop_entry(&self, node: &Node) -> bool {
        self.notes[node.blocks[0]].region == NONE
    }
}

fn common_host(nodes: &[Node], mut a: usize, mut b: usize) -> usize {
    if a == NONE {
        return b;
    }
    while a != b {
        if a > b { a = nodes[a].host } else { b = nodes[b].host }
    }
    a
}

struct Emitter<'a> {
    graph: &'a mut Graph,
    nodes: &'a [Node],
    region: usize,
    loop_depth: usize,
    /// The entry that this round of a loop with several starts at.
    selected: Option<Value>,
}

impl Emitter<'_> {
    fn node(&mut self, b: &mut Builder, index: usize) -> Result<()> {
        let nodes = self.nodes;
        let node = &nodes[index];
        let no = b.bool(false);
        node.joins.iter().filter_map(|&join| nodes[join].flag).for_each(|flag| b.set(flag, no));
        match node.blocks[..] {
            [] => {}
            [block] if !node.is_loop => self.block(b, block)?,
            _ => self.repeated(b, node)?,
        }
        for &join in &node.joins {
            let guard = match (nodes[join].flag, self.selected) {
                (Some(flag), _) => b.get(flag),
                (None, Some(selected)) if self.graph.is_loop_entry(&nodes[join]) => {
                    b.eq(selected, nodes[join].blocks[0] as u32)
                }
                (None, _) => {
                    self.node(b, join)?;
                    continue;
                }
            };
            let (then, result) = b.nested(|b| self.node(b, join));
            result?;
            b.push_if(guard, then, Code::new());
        }
        Ok(())
    }

    fn block(&mut self, b: &mut Builder, block: usize) -> Result<()> {
        let Block { code, exit } = std::mem::take(&mut self.graph.blocks[block]);
        b.extend(code);
        self.signal(b, exit);
        match exit {
            Exit::Return => Ok(()),
            Exit::Jump(target) => self.inline(b, target),
            Exit::Branch(condition, targets) => {
                let [then, otherwise] = targets.map(|target| b.nested(|b| self.inline(b, target)));
                then.1.and(otherwise.1)?;
                b.push_if(condition, then.0, otherwise.0);
                Ok(())
            }
        }
    }

    fn inline(&mut self, b: &mut Builder, target: usize) -> Result<()> {
        match self.graph.node_of(target, self.region) {
            Some(node) if self.nodes[node].is_inline => self.node(b, node),
            _ => Ok(()),
        }
    }

    /// Sets the flags and selectors of the edges in `exit`. Whichever edge is taken, its writes are the last ones.
    fn signal(&mut self, b: &mut Builder, exit: Exit) {
        let (condition, targets) = match exit {
            Exit::Return => return,
            Exit::Jump(target) => (b.bool(true), [target; 2]),
            Exit::Branch(condition, targets) => (condition, targets),
        };
        let [first, second] = targets.map(|target| self.graph.notes[target]);
        if let Some(flag) = first.flag {
            let taken = if second.flag == first.flag { b.bool(true) } else { condition };
            b.set(flag, taken);
        }
        if let Some(flag) = second.flag.filter(|_| second.flag != first.flag) {
            let taken = b.not(condition);
            b.set(flag, taken);
        }
        if let Some(selector) = first.selector {
            let own = b.u32(targets[0] as u32);
            let number =
                if second.selector == first.selector { b.select(condition, own, targets[1] as u32) } else { own };
            b.set(selector, number);
        }
        if let Some(selector) = second.selector.filter(|_| second.selector != first.selector) {
            let number = b.u32(targets[1] as u32);
            b.set(selector, number);
        }
    }

    fn repeated(&mut self, b: &mut Builder, node: &Node) -> Result<()> {
        self.graph.regions += 1;
        let (region, again) = (self.graph.regions, b.variable(Type::Bool));
        for &block in &node.blocks {
            let note = &mut self.graph.notes[block];
            (note.region, note.node, note.rank) = (region, NONE, NONE);
        }
        for &entry in &node.entries {
            let note = &mut self.graph.notes[entry];
            (note.region, note.flag) = (NONE, Some(again));
        }
        let (body, repeat) = b.nested(|b| {
            let no = b.bool(false);
            b.set(again, no);
            self.graph.emit_region(b, region, &node.entries, self.loop_depth + 1).map(|()| b.get(again))
        });
        b.push_loop(body, repeat?);
        Ok(())
    }
}
