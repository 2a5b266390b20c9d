//! Operations on several values at once.
//!
//! The IR is scalar until its last passes, which make these where a driver would not. Each takes the components as
//! separate operands and gives a `Tuple`, so no variable ever holds a vector.

use super::{Binary, Memory, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vector {
    /// `(position)`: neighbouring elements. An index counts in whole vectors.
    Load(Memory, VectorType),
    /// `(position, components..)`
    Store(Memory, VectorType),
    /// `(x0, x1, y0, y1)`: on two pairs of `F16`.
    Binary(Binary),
    /// `(a0, a1, b0, b1, c0, c1)`: on three pairs of `F16`.
    Fma,
}

impl Vector {
    /// The type of its result, or of what it stores.
    pub fn ty(self) -> VectorType {
        match self {
            Self::Load(_, ty) | Self::Store(_, ty) => ty,
            Self::Binary(_) | Self::Fma => VectorType::HALF_PAIR,
        }
    }

    pub fn has_effect(self) -> bool {
        match self {
            Self::Store(..) => true,
            Self::Load(..) | Self::Binary(_) | Self::Fma => false,
        }
    }
}

/// With a `length` of 1, the scalar itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    pub component: Type,
    pub length: u8,
    /// In memory it lies at a multiple of its whole size. Only by address may it lie at that of a component.
    pub is_aligned: bool,
}

impl VectorType {
    pub const HALF_PAIR: Self = Self { component: Type::F16, length: 2, is_aligned: true };

    pub fn bytes(self) -> u32 {
        self.component.bytes() * u32::from(self.length)
    }

    pub fn alignment(self) -> u32 {
        if self.is_aligned { self.bytes() } else { self.component.bytes() }
    }
}

impl From<Type> for VectorType {
    fn from(component: Type) -> Self {
        Self { component, length: 1, is_aligned: true }
    }
}
