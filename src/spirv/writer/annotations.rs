//! What is said about the code: decorations, the entry point and its execution modes.

use super::section::string_words;
use super::{Id, MAX_LISTED_OPERANDS, TypeId, Writer, words};
use crate::error::{Cause, Result};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, Word};

impl Writer {
    pub fn decorate(&mut self, target: Id, decoration: Decoration) {
        self.decorations.push(Op::Decorate, &[target.word(), decoration as Word]);
    }

    /// For a decoration that takes a number.
    pub fn decorate_with(&mut self, target: Id, decoration: Decoration, literal: u32) {
        self.decorations.push(Op::Decorate, &[target.word(), decoration as Word, literal]);
    }

    pub fn decorate_builtin(&mut self, target: Id, builtin: BuiltIn) {
        self.decorate_with(target, Decoration::BuiltIn, builtin as Word);
    }

    /// Where the number of the last decoration stands, counted in words from the first decoration.
    pub fn last_literal_position(&self) -> usize {
        self.decorations.len() - 1
    }

    pub(super) fn member_offset(&mut self, block: TypeId, member: u32, offset: u32) {
        self.decorations.push(Op::MemberDecorate, &[block.word(), member, Decoration::Offset as Word, offset]);
    }

    pub(super) fn decorate_member(&mut self, block: TypeId, member: u32, decoration: Decoration) {
        self.decorations.push(Op::MemberDecorate, &[block.word(), member, decoration as Word]);
    }

    pub fn execution_mode(&mut self, function: Id, mode: ExecutionMode, literals: &[u32]) {
        self.execution_modes.push_list(Op::ExecutionMode, &[function.word(), mode as Word], literals.iter().copied());
    }

    /// Lists the variables that have been declared so far, so it must come after all of them.
    pub fn entry_point(&mut self, model: ExecutionModel, function: Id, name: &str) -> Result<()> {
        let mut list = string_words(name);
        list.extend(words(&self.interface));
        if list.len() > MAX_LISTED_OPERANDS {
            return Err(Cause::Limit { what: "the number of global variables", limit: MAX_LISTED_OPERANDS as u64 });
        }
        self.entry_point.push_list(Op::EntryPoint, &[model as Word, function.word()], list);
        Ok(())
    }
}
