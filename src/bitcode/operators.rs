//! LLVM's binary operators, casts and predicates.
//!
//! Instructions and constant expressions number them alike. The number goes into `decode`, and a name comes out.

use super::codes::codes;
use crate::error::{Cause, Result};

codes! {
    /// An operator on two values of one type. Floats share their codes with signed integers.
    enum BinaryOp {
        Add = 0,
        Sub = 1,
        Mul = 2,
        UDiv = 3,
        /// `sdiv` or `fdiv`.
        Div = 4,
        URem = 5,
        /// `srem` or `frem`.
        Rem = 6,
        Shl = 7,
        LShr = 8,
        AShr = 9,
        And = 10,
        Or = 11,
        Xor = 12,
    }

    /// A conversion from one type to another.
    enum CastOp {
        Truncate = 0,
        ZeroExtend = 1,
        SignExtend = 2,
        FloatToUnsigned = 3,
        FloatToSigned = 4,
        UnsignedToFloat = 5,
        SignedToFloat = 6,
        FloatTruncate = 7,
        FloatExtend = 8,
        PointerToInt = 9,
        IntToPointer = 10,
        Bitcast = 11,
        AddressSpace = 12,
    }

    /// The test of an `fcmp`. If either operand is NaN, an ordered test fails and an unordered one holds.
    enum FloatPredicate {
        False = 0,
        OrderedEq = 1,
        OrderedGt = 2,
        OrderedGe = 3,
        OrderedLt = 4,
        OrderedLe = 5,
        OrderedNe = 6,
        Ordered = 7,
        Unordered = 8,
        UnorderedEq = 9,
        UnorderedGt = 10,
        UnorderedGe = 11,
        UnorderedLt = 12,
        UnorderedLe = 13,
        UnorderedNe = 14,
        True = 15,
    }

    /// The test of an `icmp`, on integers or pointers.
    enum IntPredicate {
        Eq = 32,
        Ne = 33,
        UGt = 34,
        UGe = 35,
        ULt = 36,
        ULe = 37,
        SGt = 38,
        SGe = 39,
        SLt = 40,
        SLe = 41,
    }
}

/// The test of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Float(FloatPredicate),
    Int(IntPredicate),
}

impl BinaryOp {
    pub(super) fn decode(code: u64) -> Result<Self> {
        Self::from_code(code).ok_or_else(|| Cause::malformed("a binary operator is unknown"))
    }
}

impl CastOp {
    pub(super) fn decode(code: u64) -> Result<Self> {
        Self::from_code(code).ok_or_else(|| Cause::malformed("a cast is of an unknown kind"))
    }
}

impl Predicate {
    pub(super) fn decode(code: u64) -> Result<Self> {
        if let Some(predicate) = IntPredicate::from_code(code) {
            Ok(Self::Int(predicate))
        } else if let Some(predicate) = FloatPredicate::from_code(code) {
            Ok(Self::Float(predicate))
        } else {
            Err(Cause::malformed("a comparison has an unknown predicate"))
        }
    }
}
