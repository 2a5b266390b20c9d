//! Operations on Vulkan's cooperative matrices, which all invocations of a subgroup hold between them.
//!
//! A tile of an input is a `Tuple` that nothing takes apart, and is used in the code that loads it. Sums live across
//! loops, so they are in numbered accumulators. All operands are the same in every lane of a SIMD-group.

use super::{Memory, Type};
use crate::{MatrixInput, MatrixShape};

/// A position is a pointer while `memory` is `None`, and then an index or an address. A stride counts elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tile {
    /// `(pointer)`: whether it is aligned, and into one memory from which tiles of such elements can be loaded.
    /// `passes::resolve_pointers` replaces it.
    CanLoad(Type),
    /// `(position, stride)`
    Load { shape: MatrixShape, input: TileInput, memory: Option<Memory> },
    /// Sets it to zeros.
    Clear(Accumulator),
    /// `(left, right)`
    MultiplyAdd(Accumulator),
    /// `(position, stride)`: row by row.
    Store { accumulator: Accumulator, memory: Option<Memory> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TileInput {
    pub is_right: bool,
    pub is_column_major: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Accumulator {
    pub shape: MatrixShape,
    pub number: u8,
}

impl Tile {
    /// In bytes. It is enough for the start and the stride of any tile.
    pub const ALIGNMENT: u32 = 16;

    pub fn memory(self) -> Option<Memory> {
        match self {
            Self::Load { memory, .. } | Self::Store { memory, .. } => memory,
            Self::CanLoad(_) | Self::Clear(_) | Self::MultiplyAdd(_) => None,
        }
    }

    pub fn has_effect(self) -> bool {
        match self {
            Self::Clear(_) | Self::MultiplyAdd(_) | Self::Store { .. } => true,
            Self::CanLoad(_) | Self::Load { .. } => false,
        }
    }

    /// The integer as which it accesses memory, if it does.
    pub fn element(self) -> Option<Type> {
        match self {
            Self::CanLoad(element) => Some(element),
            Self::Load { shape, .. } if shape.input == MatrixInput::Char => Some(Type::I8),
            Self::Load { .. } => Some(Type::I16),
            Self::Store { .. } => Some(Type::I32),
            Self::Clear(_) | Self::MultiplyAdd(_) => None,
        }
    }
}
