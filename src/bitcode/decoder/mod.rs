//! Decodes a function's body.
//!
//! The function's block goes in, and a [`FunctionBody`] comes out. A record names its operands by their distance from
//! itself and mostly leaves its type implied, so the decoder numbers every value and works out its type as it goes.
//! [`FunctionCode`] lists the operands of each record.

mod instructions;
mod operands;
mod terminators;

use super::bitstream::{Entry, Span};
use super::codes::{BlockKind, FunctionCode};
use super::module::Function;
use super::{FunctionBody, Module, constants};
use crate::error::{Cause, Result};
use crate::limits;

/// An instruction's record seldom takes fewer.
const USUAL_INSTRUCTION_BYTES: usize = 5;
/// The size of a block is only a guess at what it holds, and untrusted.
const MAX_RESERVED_INSTRUCTIONS: usize = 4096;

impl Module<'_> {
    /// Decodes the body of function `index`.
    pub fn body(&self, index: usize) -> Result<FunctionBody> {
        let function = &self.functions[index];
        let span = function.body.ok_or_else(|| Cause::malformed("the function has no body"))?;
        let mut body = self.body_with_parameters(function)?;
        body.reserve((span.size() / USUAL_INSTRUCTION_BYTES).min(MAX_RESERVED_INSTRUCTIONS));
        let mut block = self.stream.enter(span)?;
        let mut block_count = 0;
        while let Some(entry) = block.next(&self.stream)? {
            let is_at_start = body.instruction_count() == 0;
            match entry {
                Entry::Block(inner) if is_at_start && inner.kind() == Some(BlockKind::Constants) => {
                    self.read_local_constants(inner, &mut body)?;
                }
                Entry::Block(_) => {}
                Entry::Record(code) => match FunctionCode::from_code(code) {
                    Some(FunctionCode::DeclareBlocks) if is_at_start => [block_count] = block.fields()?,
                    Some(code) => {
                        let fields = &block.operands;
                        RecordDecoder { module: self, body: &mut body, fields, block_count }.decode(code)?;
                        limits::INSTRUCTIONS.check(body.instruction_count())?;
                    }
                    None => return Err(Cause::unsupported(format!("the LLVM instruction with record code {code}"))),
                },
            }
        }
        let has_open_block = body.open_block_start() != body.instructions.len();
        if block_count == 0 || block_count != body.block_count() as u64 || has_open_block {
            return Err(wrong_block_count());
        }
        Ok(body)
    }

    fn body_with_parameters(&self, function: &Function) -> Result<FunctionBody> {
        let parameters = &self.types.signature(function.ty)?.parameters;
        limits::PARAMETERS.check(parameters.len())?;
        let parts = &self.types.parts;
        Ok(FunctionBody {
            parameter_count: parameters.len(),
            value_types: parameters.clone(),
            pointees: parts.parameters(function.type_id).iter().map(|&id| parts.pointee(id)).collect(),
            ..FunctionBody::default()
        })
    }

    fn read_local_constants(&self, span: Span, body: &mut FunctionBody) -> Result<()> {
        let first = body.constants.len();
        let block = self.stream.enter(span)?;
        constants::read(block, &self.stream, &self.types, &mut body.constants)?;
        let added = &body.constants[first..];
        body.value_types.extend(added.iter().map(|constant| constant.ty));
        body.pointees.extend(added.iter().map(|constant| constant.pointee));
        Ok(())
    }
}

/// Decodes one record, and appends its instruction to the body.
struct RecordDecoder<'a> {
    module: &'a Module<'a>,
    body: &'a mut FunctionBody,
    /// The record's operands that have not been read yet.
    fields: &'a [u64],
    /// How many blocks the function has declared.
    block_count: u64,
}

impl RecordDecoder<'_> {
    fn decode(mut self, code: FunctionCode) -> Result<()> {
        match code {
            FunctionCode::Binary => self.binary(),
            FunctionCode::Unary => self.negate(),
            FunctionCode::Cast => self.cast(),
            FunctionCode::Compare => self.compare(),
            FunctionCode::Select => self.select(),
            FunctionCode::Freeze => self.freeze(),
            FunctionCode::ElementPointer => self.element_pointer(),
            FunctionCode::OldElementPointer => self.old_element_pointer(),
            FunctionCode::ExtractElement => self.extract_element(),
            FunctionCode::InsertElement => self.insert_element(),
            FunctionCode::Shuffle => self.shuffle(),
            FunctionCode::ExtractValue => self.extract_value(),
            FunctionCode::InsertValue => self.insert_value(),
            FunctionCode::Phi => self.phi(),
            FunctionCode::Alloca => self.alloca(),
            FunctionCode::Load => self.load(),
            FunctionCode::Store => self.store(),
            FunctionCode::OldStore => self.old_store(),
            FunctionCode::Call => self.call(),
            FunctionCode::Return => self.return_(),
            FunctionCode::Branch => self.branch(),
            FunctionCode::Switch => self.switch(),
            FunctionCode::Unreachable => self.unreachable(),
            FunctionCode::Annotation => Ok(()),
            FunctionCode::DeclareBlocks => Err(wrong_block_count()),
            FunctionCode::Atomic => {
                Err(Cause::unsupported("LLVM's atomic instructions in place of `air.atomic` calls"))
            }
        }
    }
}

fn wrong_block_count() -> Cause {
    Cause::malformed("a function has the wrong number of blocks")
}
