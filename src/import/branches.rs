//! Conditional branches and switches.
//!
//! Both go in as a list of [`Case`]s and a default, and come out as two-way branches, which is all that the
//! structurizer takes. A case whose condition folds is decided here, and its dead edge is never made.

use super::flow::Flow;
use super::structurize::Exit;
use super::{Frame, Importer, mistyped};
use crate::bitcode::{BlockId, Edge, Type as LlvmType, ValueId};
use crate::error::Result;
use crate::ir::{Scalar, Value};
use smallvec::SmallVec;

/// A longer chain of tests is halved first, since lavapipe miscompiles branches that nest past 80 levels.
const MAX_CHAIN_LENGTH: usize = 16;

/// One way out of a block. Of a block's cases, at most one holds.
#[derive(Clone, Copy)]
pub(super) struct Case {
    condition: Value,
    pub target: BlockId,
}

impl Importer<'_> {
    /// The one case of a conditional branch.
    pub(super) fn branch_case(&mut self, frame: &Frame, condition: ValueId, target: BlockId) -> Result<Case> {
        let mut condition = self.number_operand(frame, condition, Scalar::Int(1))?;
        if let Some(truth) = self.facts.decide(&self.b, condition) {
            condition = self.b.bool(truth);
        }
        Ok(Case { condition, target })
    }

    /// The cases of a switch: one for each block that it names, however many values lead there.
    pub(super) fn switch_cases(&mut self, frame: &Frame, selector: ValueId, edges: &[Edge]) -> Result<Vec<Case>> {
        let LlvmType::Number(scalar @ Scalar::Int(_)) = self.type_of(frame, selector)? else { return Err(mistyped()) };
        let selector = self.number_operand(frame, selector, scalar)?;
        let mut edges = edges.to_vec();
        edges.sort_by_key(|edge| edge.block);

        let mut cases = Vec::new();
        for same_target in edges.chunk_by(|a, b| a.block == b.block) {
            let mut condition = self.b.bool(false);
            for edge in same_target {
                let value = self.number_operand(frame, edge.value, scalar)?;
                let is_selected = self.b.eq(selector, value);
                condition = self.b.or(condition, is_selected);
            }
            cases.push(Case { condition, target: same_target[0].block });
        }
        Ok(cases)
    }

    /// The exit that leaves `block` for the target of the case that holds, or else for `default`.
    pub(super) fn select_target(&mut self, flow: &mut Flow, block: BlockId, cases: &[Case], default: BlockId) -> Exit {
        let mut undecided: SmallVec<[Case; 4]> = SmallVec::new();
        for &case in cases {
            if self.b.as_constant(case.condition) == Some(true.into()) {
                return flow.jump(block, case.target);
            }
            if case.target != default && !self.b[case.condition].op.is_constant() {
                undecided.push(case);
            }
        }
        self.decision_tree(flow, block, &undecided, default)
    }

    /// Tests whether any of the first few `cases` holds, and goes on to tell apart the cases on either side.
    fn decision_tree(&mut self, flow: &mut Flow, block: BlockId, cases: &[Case], default: BlockId) -> Exit {
        let [first, rest @ ..] = cases else { return flow.jump(block, default) };
        let tested_count = if cases.len() > MAX_CHAIN_LENGTH { cases.len() / 2 } else { 1 };
        let (also_tested, untested) = rest.split_at(tested_count - 1);

        let mut condition = first.condition;
        for case in also_tested {
            condition = self.b.or(condition, case.condition);
        }
        // Where one of the tested cases holds, the first holds unless another does.
        let if_true = self.decision_tree(flow, block, also_tested, first.target);
        let if_false = self.decision_tree(flow, block, untested, default);
        let targets = [flow.target_for(if_true), flow.target_for(if_false)];
        Exit::Branch { condition, targets }
    }
}
