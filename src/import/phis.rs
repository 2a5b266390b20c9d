//! Turns phis into variables.
//!
//! A phi goes in, and one variable comes out for each of its scalars. The phi's block reads them at its top, and each
//! predecessor sets them at its end. That second half waits until all blocks have been read, since the operand on a
//! back edge is not defined before. A phi with only one live operand is that operand, and so goes on folding.

use super::flow::Flow;
use super::structurize::Block;
use super::{Frame, Importer};
use crate::bitcode::{BlockId, Edge, Type as LlvmType, ValueId};
use crate::error::Result;
use crate::ir::{Op, Values, Variable};
use smallvec::SmallVec;
use std::mem;

/// One variable for each scalar of a value.
pub(super) type Variables = SmallVec<[Variable; 4]>;

/// A phi whose predecessors have yet to set its variables.
pub(super) struct PendingPhi<'a> {
    block: BlockId,
    ty: LlvmType,
    incoming: &'a [Edge],
    variables: Variables,
}

impl<'a> PendingPhi<'a> {
    pub fn new(block: BlockId, ty: LlvmType, incoming: &'a [Edge]) -> Self {
        Self { block, ty, incoming, variables: Variables::new() }
    }

    /// The operand that comes along every live edge, if that is known to be one and the same.
    fn sole_operand(&self, flow: &Flow) -> Option<ValueId> {
        if !flow.is_settled(self.block) {
            return None;
        }
        let mut live = self.incoming.iter().filter(|edge| flow.is_live_edge(edge.block, self.block));
        let first = live.next()?.value;
        if live.all(|edge| edge.value == first) { Some(first) } else { None }
    }
}

impl Importer<'_> {
    /// Gives the scalars of `phi`, and adds it to `pending` if it needs variables.
    pub(super) fn phi<'a>(
        &mut self,
        frame: &Frame,
        flow: &Flow,
        mut phi: PendingPhi<'a>,
        pending: &mut Vec<PendingPhi<'a>>,
    ) -> Result<Values> {
        // Each edge is looked at now, and again when the variables are set.
        self.count_work(2 * phi.incoming.len())?;
        if let Some(operand) = phi.sole_operand(flow) {
            return self.typed_operand(frame, operand, phi.ty);
        }
        phi.variables = self.variables_for(phi.ty)?;
        let values = self.read_variables(&phi.variables);
        pending.push(phi);
        Ok(values)
    }

    /// Makes each live predecessor set the variables of `phis`. They are read only at the top of the phi's block, so a
    /// predecessor can set them ahead of its branch, whichever way that goes.
    pub(super) fn assign_phis(&mut self, frame: &Frame, flow: &mut Flow, phis: &[PendingPhi]) -> Result<()> {
        for phi in phis {
            for edge in phi.incoming {
                if flow.is_live_edge(edge.block, phi.block) {
                    let predecessor = &mut flow.blocks[edge.block as usize];
                    let operand = |importer: &mut Self| importer.typed_operand(frame, edge.value, phi.ty);
                    self.assign_at_end(predecessor, &phi.variables, operand)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn variables_for(&mut self, ty: LlvmType) -> Result<Variables> {
        let scalars = self.scalars_of(ty)?;
        Ok(scalars.iter().map(|scalar| self.b.variable(scalar.ty())).collect())
    }

    pub(super) fn read_variables(&mut self, variables: &[Variable]) -> Values {
        variables.iter().map(|&variable| self.b.get(variable)).collect()
    }

    /// Appends code to `block` that sets `variables` to what `build_values` gives. A constant expression may need code
    /// of its own, which goes there too.
    pub(super) fn assign_at_end(
        &mut self,
        block: &mut Block,
        variables: &[Variable],
        build_values: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<()> {
        let outer_code = self.b.swap_code(mem::take(&mut block.code));
        let values = build_values(self)?;
        for (&variable, value) in variables.iter().zip(values) {
            if self.b[value].op == Op::Poison {
                // Whatever the variable holds already will do. No write then shows where its life begins.
                self.b.variables[variable.index()].is_memory = true;
            } else {
                self.b.set(variable, value);
            }
        }
        block.code = self.b.swap_code(outer_code);
        self.check_size()
    }
}
