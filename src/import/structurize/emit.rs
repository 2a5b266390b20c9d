//! Writes the tree of one region.
//!
//! The region's nodes go in, laid out, and IR comes out. An edge to a nested node becomes a side of a branch. Any other
//! edge becomes no jump at all: it sets the flag and the selector of its target, if that has any, and the lane falls
//! through to the end of each branch around it, past the joins whose guards are clear.

use super::components::SearchState;
use super::{Block, BlockIndex, Exit, Graph, Node, NodeIndex, Region, START};
use crate::error::Result;
use crate::ir::{Builder, Code, Type, Value};

impl Graph {
    pub(super) fn emit_region(&mut self, b: &mut Builder, nodes: &[Node], region: Region) -> Result<()> {
        // The selector is read at the top, since the back edges of this iteration set it for the next.
        let selected_header = match self.states[region.entries[0]].selector {
            Some(selector) if region.is_irreducible() => Some(b.get(selector)),
            _ => None,
        };
        Emitter { graph: self, nodes, region, selected_header }.emit_node(b, START)
    }
}

struct Emitter<'a> {
    graph: &'a mut Graph,
    nodes: &'a [Node],
    region: Region<'a>,
    /// In an irreducible loop, the index of the block that this iteration starts at.
    selected_header: Option<Value>,
}

impl Emitter<'_> {
    /// Emits node `index` and all that lies under it in the tree.
    fn emit_node(&mut self, b: &mut Builder, index: NodeIndex) -> Result<()> {
        let nodes = self.nodes;
        let node = &nodes[index];
        let clear = b.bool(false);
        for &join in &node.joins {
            if let Some(guard) = nodes[join].guard {
                b.set(guard, clear);
            }
        }

        if node.is_loop {
            self.emit_loop(b, node)?;
        } else if let [block] = node.blocks[..] {
            self.emit_block(b, block)?;
        }

        for &join in &node.joins {
            self.emit_join(b, join)?;
        }
        Ok(())
    }

    fn emit_join(&mut self, b: &mut Builder, index: NodeIndex) -> Result<()> {
        let Some(condition) = self.join_condition(b, &self.nodes[index]) else {
            return self.emit_node(b, index);
        };
        let then = collect(b, |b| self.emit_node(b, index))?;
        b.push_if(condition, then, Code::new());
        Ok(())
    }

    /// Whether a lane runs `join`. `None` if all do.
    fn join_condition(&self, b: &mut Builder, join: &Node) -> Option<Value> {
        if let Some(guard) = join.guard {
            return Some(b.get(guard));
        }
        match self.selected_header {
            Some(selected) if self.graph.is_header(join) => Some(b.eq(selected, join.blocks[0] as u32)),
            _ => None,
        }
    }

    fn emit_block(&mut self, b: &mut Builder, block: BlockIndex) -> Result<()> {
        let Block { code, exit } = std::mem::take(&mut self.graph.blocks[block]);
        b.extend(code);
        match exit {
            Exit::Return => {}
            Exit::Jump(target) => {
                let always = b.bool(true);
                self.record_edge(b, always, target, target);
                self.emit_if_nested(b, target)?;
            }
            Exit::Branch { condition, targets: [if_true, if_false] } => {
                self.record_edge(b, condition, if_true, if_false);
                let then = collect(b, |b| self.emit_if_nested(b, if_true))?;
                let otherwise = collect(b, |b| self.emit_if_nested(b, if_false))?;
                b.push_if(condition, then, otherwise);
            }
        }
        Ok(())
    }

    fn emit_if_nested(&mut self, b: &mut Builder, target: BlockIndex) -> Result<()> {
        match self.graph.forward_target(target, self.region) {
            Some(node) if self.nodes[node].is_nested => self.emit_node(b, node),
            _ => Ok(()),
        }
    }

    /// Sets the flags and selectors that tell which edge a branch takes. Doing that ahead of the branch leaves a side
    /// with no nested node empty. It may set the selector of the edge that is not taken, which is harmless: a lane that
    /// gets to that loop later sets it again on its way.
    fn record_edge(&self, b: &mut Builder, condition: Value, if_true: BlockIndex, if_false: BlockIndex) {
        self.set_flags(b, condition, if_true, if_false);
        self.set_selectors(b, condition, if_true, if_false);
    }

    fn set_flags(&self, b: &mut Builder, condition: Value, if_true: BlockIndex, if_false: BlockIndex) {
        let true_flag = self.graph.states[if_true].flag;
        let false_flag = self.graph.states[if_false].flag;
        if let Some(flag) = true_flag
            && true_flag == false_flag
        {
            let always = b.bool(true);
            b.set(flag, always);
            return;
        }
        if let Some(flag) = true_flag {
            b.set(flag, condition);
        }
        if let Some(flag) = false_flag {
            let is_taken = b.not(condition);
            b.set(flag, is_taken);
        }
    }

    fn set_selectors(&self, b: &mut Builder, condition: Value, if_true: BlockIndex, if_false: BlockIndex) {
        let true_selector = self.graph.states[if_true].selector;
        let false_selector = self.graph.states[if_false].selector;
        if let Some(selector) = true_selector
            && true_selector == false_selector
        {
            let true_header = b.u32(if_true as u32);
            let header = b.select(condition, true_header, if_false as u32);
            b.set(selector, header);
            return;
        }
        for (selector, target) in [(true_selector, if_true), (false_selector, if_false)] {
            if let Some(selector) = selector {
                let header = b.u32(target as u32);
                b.set(selector, header);
            }
        }
    }

    /// Makes the blocks of `node` a region, and emits that as the body of a loop.
    fn emit_loop(&mut self, b: &mut Builder, node: &Node) -> Result<()> {
        self.graph.last_region += 1;
        let region = Region {
            id: self.graph.last_region,
            entries: &node.entries,
            block_count: node.blocks.len(),
            loop_depth: self.region.loop_depth + 1,
        };
        let repeat = b.variable(Type::Bool);
        for &block in &node.blocks {
            let state = &mut self.graph.states[block];
            state.region = Some(region.id);
            state.search = SearchState::default();
        }
        for &header in &node.entries {
            let state = &mut self.graph.states[header];
            state.region = None;
            state.flag = Some(repeat);
        }

        let (body, repeats) = b.nested(|b| -> Result<Value> {
            let clear = b.bool(false);
            b.set(repeat, clear);
            self.graph.structurize_region(b, region)?;
            Ok(b.get(repeat))
        });
        b.push_loop(body, repeats?);
        Ok(())
    }
}

/// The code that `build` emits.
fn collect(b: &mut Builder, build: impl FnOnce(&mut Builder) -> Result<()>) -> Result<Code> {
    let (code, result) = b.nested(build);
    result?;
    Ok(code)
}
