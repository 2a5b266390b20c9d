//! One function body: its live blocks, its phis and its returns.

use super::ranges::Facts;
use super::structurize::{Block, Exit, structurize};
use super::{Frame, Importer, mistyped};
use crate::bitcode::{FunctionBody, Instruction, Opcode, Type};
use crate::error::Result;
use crate::ir::{Op, Scalar, Value, Values, Variable};
use crate::limits;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

type Variables = SmallVec<[Variable; 4]>;

/// The control-flow graph as far as it has been read.
struct Flow<'a> {
    body: &'a FunctionBody,
    /// LLVM's blocks, and after them those that switches need.
    blocks: Vec<Block>,
    /// For each block, how many edges to it are not yet known to be live or dead.
    undecided: Vec<u32>,
    is_live: Vec<bool>,
    live_edges: FxHashSet<(u32, u32)>,
    /// For each block, what holds on all the edges to it so far.
    facts: Vec<Option<Facts>>,
    /// Lowest first, which nearly always is after all the blocks that lead there.
    waiting: BinaryHeap<Reverse<u32>>,
    /// The phis that need variables, with their blocks.
    phis: Vec<(u32, &'a Instruction, Variables)>,
    returns: Vec<(u32, Values)>,
}

fn successors(body: &FunctionBody, block: u32) -> impl Iterator<Item = u32> {
    let last = body.block(block as usize).last();
    let (skip, step) = match last.map(|last| last.opcode) {
        Some(Opcode::Jump) => (0, 1),
        Some(Opcode::Branch) => (1, 1),
        Some(Opcode::Switch) => (1, 2),
        _ => (usize::MAX, 1),
    };
    last.map_or(&[][..], |last| body.operands(last)).iter().copied().skip(skip).step_by(step)
}

impl<'a> Flow<'a> {
    fn new(body: &'a FunctionBody) -> Self {
        let count = body.block_count();
        let mut undecided = vec![0; count];
        (0..count as u32).flat_map(|block| successors(body, block)).for_each(|target| undecided[target as usize] += 1);
        let mut is_live = vec![false; count];
        is_live[0] = true;
        let blocks = std::iter::repeat_with(Block::default).take(count).collect();
        let (live_edges, waiting) = (FxHashSet::default(), BinaryHeap::from([Reverse(0)]));
        Self {
            body,
            blocks,
            undecided,
            is_live,
            live_edges,
            facts: vec![None; count],
            waiting,
            phis: Vec::new(),
            returns: Vec::new(),
        }
    }

    fn edge(&mut self, from: u32, to: u32) -> usize {
        self.live_edges.insert((from, to));
        if !std::mem::replace(&mut self.is_live[to as usize], true) {
            self.waiting.push(Reverse(to));
        }
        to as usize
    }

    fn arrive(&mut self, block: u32, facts: Facts) {
        let known = &mut self.facts[block as usize];
        known.get_or_insert_with(|| facts.clone()).meet(&facts);
    }

    /// Notes that `block` has all the live edges that it will get, and likewise each block that this leaves dead.
    fn settle(&mut self, block: u32) {
        let mut settled: SmallVec<[u32; 4]> = SmallVec::from_slice(&[block]);
        while let Some(block) = settled.pop() {
            for target in successors(self.body, block) {
                self.undecided[target as usize] -= 1;
                if self.undecided[target as usize] == 0 && !self.is_live[target as usize] {
                    settled.push(target);
                }
            }
        }
    }

    /// The operands of `phi` in `block` that come along live edges, each with the block that it comes from.
    fn incoming(&self, block: u32, phi: &Instruction) -> impl Iterator<Item = (u32, u32)> {
        let pairs = self.body.operands(phi).chunks_exact(2).map(|pair| (pair[0], pair[1]));
        pairs.filter(move |&(_, from)| self.live_edges.contains(&(from, block)))
    }
}

impl Importer<'_> {
    /// Appends the body of function `index`, and gives the scalars that it returns.
    pub fn inline(&mut self, index: usize, arguments: &[Values]) -> Result<Values> {
        let body = match &self.bodies[index] {
            Some(body) => body.clone(),
            None => self.bodies[index].insert(Rc::new(self.module.body(index)?)).clone(),
        };
        self.call_depth += 1;
        limits::CALL_DEPTH.check(self.call_depth)?;
        self.step(body.instruction_count() + body.value_types.len())?;
        let mut frame = Frame { places: vec![None; body.value_types.len()], scalars: Vec::new(), body: body.clone() };
        arguments.iter().enumerate().for_each(|(local, values)| frame.define(local, values));
        let result_type = self.module.types.signature(self.module.functions[index].ty)?.result;

        let outer = self.b.swap_code(Vec::new());
        let mut flow = Flow::new(&body);
        let on_entry = self.facts.clone();
        while let Some(Reverse(block)) = flow.waiting.pop() {
            let known = flow.facts[block as usize].take().filter(|_| flow.undecided[block as usize] == 0 && block != 0);
            self.facts = known.unwrap_or_else(|| on_entry.clone());
            let exit = self.block(&mut frame, &mut flow, block, result_type)?;
            flow.blocks[block as usize] = Block { code: self.b.swap_code(Vec::new()), exit };
            self.pass_facts_on(&mut flow, block, exit);
            flow.settle(block);
        }
        self.facts = on_entry;
        self.feed_phis(&frame, &mut flow)?;
        let returned = (flow.returns.len() != 1).then(|| self.variables_for(result_type)).transpose()?;
        for (block, values) in returned.iter().flat_map(|_| &flow.returns) {
            self.set_at_end(&mut flow.blocks[*block as usize], returned.as_deref().unwrap_or_default(), |_| {
                Ok(values.clone())
            })?;
        }
        self.b.swap_code(outer);
        structurize(&mut self.b, flow.blocks)?;
        self.call_depth -= 1;
        Ok(match returned {
            Some(variables) => variables.iter().map(|&variable| self.b.get(variable)).collect(),
            None => flow.returns.swap_remove(0).1,
        })
    }

    fn block<'a>(&mut self, frame: &mut Frame, flow: &mut Flow<'a>, block: u32, result_type: Type) -> Result<Exit> {
        let body = flow.body;
        for instruction in body.block(block as usize) {
            let operands = body.operands(instruction);
            let values = match instruction.opcode {
                Opcode::Phi => self.phi(frame, flow, block, instruction)?,
                Opcode::Jump => return Ok(Exit::Jump(flow.edge(block, operands[0]))),
                Opcode::Branch => {
                    let condition = self.operand_of(frame, operands[0], Type::Number(Scalar::Int(1)))?[0];
                    let condition = self.facts.decide(&self.b, condition).map_or(condition, |truth| self.b.bool(truth));
                    return Ok(self.choose(flow, block, &[(condition, operands[1])], operands[2]));
                }
                Opcode::Switch => return self.switch(frame, flow, block, operands),
                Opcode::Return if operands.is_empty() != (result_type == Type::Void) => return Err(mistyped()),
                Opcode::Return => {
                    let values = operands.first().map(|&id| self.operand_of(frame, id, result_type)).transpose()?;
                    flow.returns.push((block, values.unwrap_or_default()));
                    break;
                }
                Opcode::Unreachable => break,
                opcode => {
                    self.b.fast = instruction.fast;
                    self.instruction(frame, opcode, instruction.ty, operands)?
                }
            };
            if let Some(local) = self.local(instruction.result).filter(|_| instruction.ty != Type::Void) {
                frame.define(local, &values);
                self.step(values.len().saturating_sub(1))?;
            }
        }
        Ok(Exit::Return)
    }

    fn pass_facts_on(&self, flow: &mut Flow, block: u32, exit: Exit) {
        let body = flow.body;
        let is_plain_branch = body.block(block as usize).last().is_some_and(|last| last.opcode == Opcode::Branch);
        for target in successors(body, block) {
            match exit {
                _ if !flow.live_edges.contains(&(block, target)) => {}
                Exit::Branch(condition, [then, _]) if is_plain_branch => {
                    flow.arrive(target, self.facts.with(&self.b, condition, then == target as usize));
                }
                _ => flow.arrive(target, self.facts.clone()),
            }
        }
    }

    fn switch(&mut self, frame: &Frame, flow: &mut Flow, block: u32, operands: &[u32]) -> Result<Exit> {
        let ty @ Type::Number(Scalar::Int(_)) = self.type_of(frame, operands[0])? else { return Err(mistyped()) };
        let selector = self.operand(frame, operands[0])?[0];
        let mut pairs: Vec<_> = operands[2..].chunks_exact(2).collect();
        pairs.sort_by_key(|pair| pair[1]);
        let mut cases = Vec::new();
        for same_target in pairs.chunk_by(|a, b| a[1] == b[1]) {
            let mut matches = self.b.bool(false);
            for pair in same_target {
                let case = self.operand_of(frame, pair[0], ty)?[0];
                let is_case = self.b.eq(selector, case);
                matches = self.b.or(matches, is_case);
            }
            cases.push((matches, same_target[0][1]));
        }
        let mut default = operands[1];
        if flow.body.block(default as usize)[0].opcode == Opcode::Unreachable {
            default = cases.pop().map_or(default, |last| last.1);
        }
        Ok(self.choose(flow, block, &cases, default))
    }

    /// Leaves `block` for the target of the one case that holds, or else for `default`.
    fn choose(&mut self, flow: &mut Flow, block: u32, cases: &[(Value, u32)], default: u32) -> Exit {
        if let Some(&(_, target)) = cases.iter().find(|case| self.b.as_constant(case.0) == Some(1)) {
            return Exit::Jump(flow.edge(block, target));
        }
        let is_open = |case: &(Value, u32)| case.1 != default && !self.b[case.0].op.is_constant();
        let open: SmallVec<[(Value, u32); 4]> = cases.iter().copied().filter(is_open).collect();
        self.decide(flow, block, &open, default)
    }

    /// A chain of tests. A long one is halved first, since lavapipe miscompiles branches that nest past 80 levels.
    fn decide(&mut self, flow: &mut Flow, block: u32, cases: &[(Value, u32)], default: u32) -> Exit {
        const LONGEST_CHAIN: usize = 16;
        let (tested, rest) = match cases.len() {
            0 => return Exit::Jump(flow.edge(block, default)),
            1..=LONGEST_CHAIN => cases.split_at(1),
            count => cases.split_at(count / 2),
        };
        let (first, others) = (tested[0], &tested[1..]);
        let condition = others.iter().fold(first.0, |any, case| self.b.or(any, case.0));
        let exits = [self.decide(flow, block, others, first.1), self.decide(flow, block, rest, default)];
        let targets = exits.map(|exit| match exit {
            Exit::Jump(target) => target,
            _ => {
                flow.blocks.push(Block { code: Vec::new(), exit });
                flow.blocks.len() - 1
            }
        });
        Exit::Branch(condition, targets)
    }

    fn phi<'a>(&mut self, frame: &Frame, flow: &mut Flow<'a>, block: u32, phi: &'a Instruction) -> Result<Values> {
        self.step(flow.body.operands(phi).len())?;
        if flow.undecided[block as usize] == 0 {
            let mut ids = flow.incoming(block, phi).map(|pair| pair.0);
            if let Some(only) = ids.next().filter(|&first| ids.all(|id| id == first)) {
                return self.operand_of(frame, only, phi.ty);
            }
        }
        let variables = self.variables_for(phi.ty)?;
        let values = variables.iter().map(|&variable| self.b.get(variable)).collect();
        flow.phis.push((block, phi, variables));
        Ok(values)
    }

    fn variables_for(&mut self, ty: Type) -> Result<Variables> {
        Ok(self.scalars_of(ty)?.iter().map(|scalar| self.b.variable(scalar.ty())).collect())
    }

    /// A phi is read only at the top of its block, so it can be set ahead of a branch whichever way that goes.
    fn feed_phis(&mut self, frame: &Frame, flow: &mut Flow) -> Result<()> {
        let mut blocks = std::mem::take(&mut flow.blocks);
        for (block, phi, variables) in &flow.phis {
            for (id, from) in flow.incoming(*block, phi) {
                self.set_at_end(&mut blocks[from as usize], variables, |this| this.operand_of(frame, id, phi.ty))?;
            }
        }
        flow.blocks = blocks;
        Ok(())
    }

    fn set_at_end(
        &mut self,
        block: &mut Block,
        variables: &[Variable],
        values: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<()> {
        let outer = self.b.swap_code(std::mem::take(&mut block.code));
        for (&variable, value) in variables.iter().zip(values(self)?) {
            if self.b[value].op != Op::Poison {
                self.b.set(variable, value);
            }
        }
        block.code = self.b.swap_code(outer);
        self.step(0)
    }
}
