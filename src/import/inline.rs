//! Inlines one function.
//!
//! A function and the scalars of its arguments go in. Its live blocks are read into a control-flow graph, the graph is
//! structurized and appended to the builder, and the scalars of the result come out. Each call is read anew, since its
//! arguments decide what folds.

use super::flow::Flow;
use super::phis::{PendingPhi, Variables};
use super::structurize::{Block, Exit, structurize};
use super::{Frame, Importer, mistyped};
use crate::bitcode::{BlockId, FunctionBody, Operation, Terminator, Type as LlvmType, ValueId};
use crate::error::Result;
use crate::ir::{Code, Values};
use crate::limits;
use std::rc::Rc;

/// A block gets room for as many writes to the variables of its successors' phis.
const USUAL_PHI_WRITES: usize = 3;

/// A call whose blocks are being read.
struct Activation<'a> {
    frame: Frame,
    flow: Flow<'a>,
    result_type: LlvmType,
    phis: Vec<PendingPhi<'a>>,
    returns: Vec<Return>,
}

/// A live `ret`.
struct Return {
    block: BlockId,
    values: Values,
}

/// Where the caller finds the result of a call.
enum CallResult {
    /// There is one `ret`, so its operand is the result.
    Values(Values),
    /// Each `ret` sets these.
    Variables(Variables),
}

impl Importer<'_> {
    /// Appends the body of function `index`, and gives the scalars that it returns.
    pub fn inline(&mut self, index: usize, arguments: &[Values]) -> Result<Values> {
        let body = self.decoded_body(index)?;
        self.call_depth += 1;
        limits::CALL_DEPTH.check(self.call_depth)?;
        self.count_work(body.instruction_count() + body.value_types.len())?;
        let mut call = Activation {
            frame: Frame::new(body.clone(), arguments),
            flow: Flow::new(&body),
            result_type: self.module.types.signature(self.module.functions[index].ty)?.result,
            phis: Vec::new(),
            returns: Vec::new(),
        };

        self.read_live_blocks(&mut call)?;
        self.assign_phis(&call.frame, &mut call.flow, &call.phis)?;
        let result = self.merge_returns(&mut call)?;

        structurize(&mut self.b, call.flow.blocks)?;
        self.call_depth -= 1;
        Ok(match result {
            CallResult::Values(values) => values,
            CallResult::Variables(variables) => self.read_variables(&variables),
        })
    }

    fn decoded_body(&mut self, index: usize) -> Result<Rc<FunctionBody>> {
        if let Some(body) = &self.units[self.unit].bodies[index] {
            return Ok(body.clone());
        }
        let body = Rc::new(self.module.body(index)?);
        self.units[self.unit].bodies[index] = Some(body.clone());
        Ok(body)
    }

    fn read_live_blocks(&mut self, call: &mut Activation) -> Result<()> {
        // What holds at the call holds throughout it.
        let caller_facts = self.facts.clone();
        while let Some(block) = call.flow.next_block() {
            let outer = self.b.open_list();
            self.facts = call.flow.take_facts(block).unwrap_or_else(|| caller_facts.clone());
            self.read_instructions(call, block)?;
            let exit = self.read_terminator(call, block)?;
            self.propagate_facts(&mut call.flow, block, exit);
            let mut code = Code::with_capacity(self.b.code.len() + USUAL_PHI_WRITES);
            self.b.close_list(outer, &mut code);
            call.flow.finish_block(block, Block { code, exit });
        }
        self.facts = caller_facts;
        Ok(())
    }

    fn read_instructions(&mut self, call: &mut Activation, block: BlockId) -> Result<()> {
        let body = call.flow.body;
        for instruction in body.instructions(block) {
            let ty = instruction.ty;
            let values = if let Operation::Phi { incoming } = instruction.operation {
                let phi = PendingPhi::new(block, ty, &body[incoming]);
                self.phi(&call.frame, &call.flow, phi, &mut call.phis)?
            } else {
                self.instruction(&call.frame, instruction)?
            };
            if ty != LlvmType::Void
                && let Some(local) = self.module.local_index(instruction.result)
            {
                call.frame.define(local, &values);
                // The first scalar was counted with the body.
                self.count_work(values.len().saturating_sub(1))?;
            }
        }
        Ok(())
    }

    fn read_terminator(&mut self, call: &mut Activation, block: BlockId) -> Result<Exit> {
        let Activation { frame, flow, .. } = call;
        let body = flow.body;
        match body.terminator(block) {
            Terminator::Jump(target) => Ok(flow.jump(block, target)),
            Terminator::Branch { condition, if_true, if_false } => {
                let case = self.branch_case(frame, condition, if_true)?;
                Ok(self.select_target(flow, block, &[case], if_false))
            }
            Terminator::Switch { selector, cases, default } => {
                let mut cases = self.switch_cases(frame, selector, &body[cases])?;
                // If the default cannot be taken, the last case needs no test.
                if body.is_unreachable(default)
                    && let Some(last) = cases.pop()
                {
                    return Ok(self.select_target(flow, block, &cases, last.target));
                }
                Ok(self.select_target(flow, block, &cases, default))
            }
            Terminator::Return(value) => {
                let values = self.returned_values(&call.frame, value, call.result_type)?;
                call.returns.push(Return { block, values });
                Ok(Exit::Return)
            }
            Terminator::Unreachable => Ok(Exit::Return),
        }
    }

    fn returned_values(&mut self, frame: &Frame, value: Option<ValueId>, result_type: LlvmType) -> Result<Values> {
        match (value, result_type) {
            (None, LlvmType::Void) => Ok(Values::new()),
            (None, _) | (Some(_), LlvmType::Void) => Err(mistyped()),
            (Some(value), _) => self.typed_operand(frame, value, result_type),
        }
    }

    /// Tells each live successor of `block` what holds on the way to it.
    fn propagate_facts(&self, flow: &mut Flow, block: BlockId, exit: Exit) {
        let body = flow.body;
        for target in body.successors(block) {
            if !flow.is_live_edge(block, target) {
                continue;
            }
            let facts = match (body.terminator(block), exit) {
                (Terminator::Branch { if_true, .. }, Exit::Branch { condition, .. }) => {
                    self.facts.assuming(&self.b, condition, target == if_true)
                }
                _ => self.facts.clone(),
            };
            flow.add_facts(target, facts);
        }
    }

    fn merge_returns(&mut self, call: &mut Activation) -> Result<CallResult> {
        if let [only] = &mut call.returns[..] {
            return Ok(CallResult::Values(std::mem::take(&mut only.values)));
        }
        let variables = self.variables_for(call.result_type)?;
        for Return { block, values } in call.returns.drain(..) {
            self.assign_at_end(&mut call.flow.blocks[block as usize], &variables, |_| Ok(values))?;
        }
        Ok(CallResult::Variables(variables))
    }
}
