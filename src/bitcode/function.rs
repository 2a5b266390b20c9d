//! A decoded function body: basic blocks of instructions, with the type of every value.
//!
//! `decoder` fills it and the importer reads it. Operands of varying number, such as a call's arguments, lie in lists
//! that the whole body shares, so an instruction allocates nothing. Index the body with such a list to get them.

use super::pointees::Pointee;
use super::{BinaryOp, CastOp, Constant, Predicate, Type, ValueId};
use std::ops::{Index, Range};

/// A basic block's position in its function. The entry block is 0.
pub type BlockId = u32;

/// What an instruction does. Operands have not been checked: they may be mistyped or undefined.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Binary {
        op: BinaryOp,
        left: ValueId,
        right: ValueId,
    },
    Negate(ValueId),
    Cast {
        op: CastOp,
        value: ValueId,
    },
    Compare {
        predicate: Predicate,
        left: ValueId,
        right: ValueId,
    },
    Select {
        condition: ValueId,
        if_true: ValueId,
        if_false: ValueId,
    },
    Freeze(ValueId),
    /// `getelementptr`. The first index steps over whole values of type `source`, and the others go into one.
    ElementPointer {
        source: Type,
        base: ValueId,
        indices: OperandList,
    },
    ExtractElement {
        vector: ValueId,
        index: ValueId,
    },
    InsertElement {
        vector: ValueId,
        element: ValueId,
        index: ValueId,
    },
    Shuffle {
        first: ValueId,
        second: ValueId,
        mask: ValueId,
    },
    /// `path` holds literal indices, and not values.
    ExtractValue {
        aggregate: ValueId,
        path: OperandList,
    },
    /// `path` holds literal indices, and not values.
    InsertValue {
        aggregate: ValueId,
        member: ValueId,
        path: OperandList,
    },
    Phi {
        incoming: EdgeList,
    },
    Alloca {
        content: Type,
        count: ValueId,
    },
    Load {
        pointer: ValueId,
        align: u32,
        is_volatile: bool,
    },
    Store {
        pointer: ValueId,
        value: ValueId,
        align: u32,
    },
    /// `attributes` is the id of an attribute list.
    Call {
        callee: ValueId,
        arguments: OperandList,
        attributes: u32,
    },
}

/// The instruction that leaves a block. Every block that it names exists.
#[derive(Clone, Copy, Debug)]
pub enum Terminator {
    Return(Option<ValueId>),
    Jump(BlockId),
    Branch { condition: ValueId, if_true: BlockId, if_false: BlockId },
    Switch { selector: ValueId, cases: EdgeList, default: BlockId },
    Unreachable,
}

/// A value that goes with an edge: a phi's operand and the block it comes from, or a switch's case and its target.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub value: ValueId,
    pub block: BlockId,
}

/// A run of the body's operands.
#[derive(Clone, Copy, Debug)]
pub struct OperandList {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// A run of the body's [`Edge`]s.
#[derive(Clone, Copy, Debug)]
pub struct EdgeList {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// An instruction that does not leave its block.
pub struct Instruction {
    pub operation: Operation,
    /// The type of its result.
    pub ty: Type,
    /// The number of its result, unless `ty` is void.
    pub result: ValueId,
    /// Its fast-math flags allow reordering.
    pub fast: bool,
}

pub(super) struct BasicBlock {
    /// Into [`FunctionBody::instructions`].
    pub instructions: Range<usize>,
    pub terminator: Terminator,
}

/// A function's *local* values are its parameters, then its constants, then the results of its instructions.
#[derive(Default)]
pub struct FunctionBody {
    pub(super) parameter_count: usize,
    pub(super) constants: Vec<Constant>,
    /// The type of each local value.
    pub value_types: Vec<Type>,
    /// What each local value points to.
    pub(super) pointees: Vec<Pointee>,
    pub(super) blocks: Vec<BasicBlock>,
    pub(super) instructions: Vec<Instruction>,
    pub(super) operands: Vec<u32>,
    pub(super) edges: Vec<Edge>,
}

impl FunctionBody {
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Terminators included.
    pub fn instruction_count(&self) -> usize {
        self.instructions.len() + self.blocks.len()
    }

    /// The local value `local`, if it is a constant.
    pub fn constant(&self, local: usize) -> Option<&Constant> {
        self.constants.get(local.checked_sub(self.parameter_count)?)
    }

    /// The instructions of `block`, without its terminator.
    pub fn instructions(&self, block: BlockId) -> &[Instruction] {
        &self.instructions[self.blocks[block as usize].instructions.clone()]
    }

    pub fn terminator(&self, block: BlockId) -> Terminator {
        self.blocks[block as usize].terminator
    }

    /// Whether `block` holds nothing but `unreachable`.
    pub fn is_unreachable(&self, block: BlockId) -> bool {
        self.instructions(block).is_empty() && matches!(self.terminator(block), Terminator::Unreachable)
    }

    /// The target of each edge out of `block`. A block that several edges lead to comes once for each.
    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let (targets, cases): (_, &[Edge]) = match self.terminator(block) {
            Terminator::Return(_) | Terminator::Unreachable => ([None, None], &[]),
            Terminator::Jump(target) => ([Some(target), None], &[]),
            Terminator::Branch { if_true, if_false, .. } => ([Some(if_true), Some(if_false)], &[]),
            Terminator::Switch { cases, default, .. } => ([Some(default), None], &self[cases]),
        };
        targets.into_iter().flatten().chain(cases.iter().map(|case| case.block))
    }

    /// Where the instructions of the block that is being decoded start.
    pub(super) fn open_block_start(&self) -> usize {
        match self.blocks.last() {
            Some(previous) => previous.instructions.end,
            None => 0,
        }
    }

    /// Makes room for about as many `instructions`.
    pub(super) fn reserve(&mut self, instructions: usize) {
        const INSTRUCTIONS_PER_BLOCK: usize = 4;
        self.value_types.reserve(instructions);
        self.pointees.reserve(instructions);
        self.instructions.reserve(instructions);
        self.operands.reserve(instructions);
        self.blocks.reserve(instructions / INSTRUCTIONS_PER_BLOCK);
    }

    /// Numbers the next local value.
    pub(super) fn define_value(&mut self, ty: Type, pointee: Pointee) {
        self.value_types.push(ty);
        self.pointees.push(pointee);
    }
}

impl Index<OperandList> for FunctionBody {
    type Output = [u32];

    fn index(&self, list: OperandList) -> &[u32] {
        &self.operands[list.start as usize..list.end as usize]
    }
}

impl Index<EdgeList> for FunctionBody {
    type Output = [Edge];

    fn index(&self, list: EdgeList) -> &[Edge] {
        &self.edges[list.start as usize..list.end as usize]
    }
}
