//! A function's body: blocks of instructions, with every value's type.

use super::pointees::Pointee;
use super::{Constant, Type, ValueId};
use std::ops::Range;

/// What an instruction does. Numbers are LLVM's own codes. Operands are values unless noted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opcode {
    Binary(u8),
    Negate,
    Cast(u8),
    Compare(u8),
    /// Condition, if true, if false.
    Select,
    Freeze,
    /// With the type that the first index steps over.
    ElementPointer(Type),
    ExtractElement,
    InsertElement,
    Shuffle,
    /// The aggregate, then literal indices.
    ExtractValue,
    /// The aggregate, the member, then literal indices.
    InsertValue,
    /// Pairs of a value and a block.
    Phi,
    Alloca(Type),
    Load {
        align: u32,
        volatile: bool,
    },
    /// Pointer, value.
    Store {
        align: u32,
    },
    /// The callee, then the arguments.
    Call {
        attributes: u32,
    },
    Return,
    /// A block.
    Jump,
    /// The condition, then two blocks.
    Branch,
    /// The selector, the default block, then pairs of a value and a block.
    Switch,
    Unreachable,
}

impl Opcode {
    pub(super) fn ends_block(self) -> bool {
        matches!(self, Opcode::Return | Opcode::Jump | Opcode::Branch | Opcode::Switch | Opcode::Unreachable)
    }
}

pub struct Instruction {
    pub opcode: Opcode,
    pub ty: Type,
    /// Its number, unless its type is void.
    pub result: ValueId,
    /// Its fast-math flags allow reordering.
    pub fast: bool,
    pub(super) operands: Range<u32>,
}

#[derive(Default)]
pub struct FunctionBody {
    pub parameter_count: usize,
    /// They are numbered after the parameters.
    pub constants: Vec<Constant>,
    /// Of parameters, constants and instructions.
    pub value_types: Vec<Type>,
    pub(super) pointees: Vec<Pointee>,
    pub(super) instructions: Vec<Instruction>,
    pub(super) block_ends: Vec<usize>,
    pub(super) operands: Vec<u32>,
}

impl FunctionBody {
    pub fn block_count(&self) -> usize {
        self.block_ends.len()
    }

    pub fn instruction_count(&self) -> usize {
        self.instructions.len()
    }

    /// Never empty: the last instruction is the one that leaves the block.
    pub fn block(&self, index: usize) -> &[Instruction] {
        let start = index.checked_sub(1).map_or(0, |previous| self.block_ends[previous]);
        &self.instructions[start..self.block_ends[index]]
    }

    pub fn operands(&self, instruction: &Instruction) -> &[u32] {
        &self.operands[instruction.operands.start as usize..instruction.operands.end as usize]
    }
}
