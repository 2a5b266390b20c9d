//! Decodes the records that end a basic block into [`Terminator`]s.

use super::RecordDecoder;
use crate::bitcode::function::BasicBlock;
use crate::bitcode::{Edge, Terminator, ValueId};
use crate::error::Result;

impl RecordDecoder<'_> {
    fn end_block(&mut self, terminator: Terminator) -> Result<()> {
        let instructions = self.body.open_block_start()..self.body.instructions.len();
        self.body.blocks.push(BasicBlock { instructions, terminator });
        Ok(())
    }

    pub(super) fn return_(&mut self) -> Result<()> {
        let value = if self.fields.is_empty() { None } else { Some(self.typed_value()?.id) };
        self.end_block(Terminator::Return(value))
    }

    pub(super) fn branch(&mut self) -> Result<()> {
        let target = self.block()?;
        if self.fields.is_empty() {
            return self.end_block(Terminator::Jump(target));
        }
        let if_false = self.block()?;
        let condition = self.value()?;
        self.end_block(Terminator::Branch { condition, if_true: target, if_false })
    }

    pub(super) fn switch(&mut self) -> Result<()> {
        let _selector_type = self.ty()?;
        let selector = self.value()?;
        let default = self.block()?;
        let start = self.body.edges.len();
        while !self.fields.is_empty() {
            let value = self.field()? as ValueId;
            let block = self.block()?;
            self.body.edges.push(Edge { value, block });
        }
        self.end_block(Terminator::Switch { selector, cases: self.edges_since(start), default })
    }

    pub(super) fn unreachable(&mut self) -> Result<()> {
        self.end_block(Terminator::Unreachable)
    }
}
