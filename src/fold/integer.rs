//! Integer operations on constants. Zero-extended bits go in, and bits come out that may have stray ones above the
//! width. `None` is for an undefined result, and for an operator of floats.

use crate::ir::{Binary, Compare, Type, Unary};

/// What the bit searches give for zero.
const NOT_FOUND: u32 = u32::MAX;

pub fn unary(op: Unary, x: u32) -> Option<u32> {
    Some(match op {
        Unary::BitCount => x.count_ones(),
        Unary::BitReverse => x.reverse_bits(),
        Unary::FindLsb if x == 0 => NOT_FOUND,
        Unary::FindLsb => x.trailing_zeros(),
        Unary::FindMsb => x.checked_ilog2().unwrap_or(NOT_FOUND),
        Unary::Opaque => return None,
        Unary::FNeg | Unary::FAbs | Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::RoundEven => return None,
        Unary::Sqrt | Unary::InverseSqrt | Unary::Exp2 | Unary::Log2 | Unary::Sin | Unary::Cos => return None,
    })
}

pub fn binary(op: Binary, ty: Type, x: u64, y: u64) -> Option<u64> {
    let signed_x = ty.signed(x);
    let signed_y = ty.signed(y);
    let lowest_signed = ty.mask() / 2 + 1;
    Some(match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::UDiv => x.checked_div(y)?,
        Binary::URem => x.checked_rem(y)?,
        Binary::SDiv | Binary::SRem if x == lowest_signed && signed_y == -1 => return None,
        Binary::SDiv => signed_x.checked_div(signed_y)? as u64,
        Binary::SRem => signed_x.checked_rem(signed_y)? as u64,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl | Binary::LShr | Binary::AShr if y >= ty.bits().into() => return None,
        Binary::Shl => x << y,
        Binary::LShr => x >> y,
        Binary::AShr => (signed_x >> y) as u64,
        Binary::UMin => x.min(y),
        Binary::UMax => x.max(y),
        Binary::SMin => signed_x.min(signed_y) as u64,
        Binary::SMax => signed_x.max(signed_y) as u64,
        Binary::UMulHigh => ((u128::from(x) * u128::from(y)) >> ty.bits()) as u64,
        Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv | Binary::FMin | Binary::FMax => return None,
    })
}

pub fn compare(op: Compare, ty: Type, x: u64, y: u64) -> Option<bool> {
    Some(match op {
        Compare::Eq => x == y,
        Compare::Ne => x != y,
        Compare::ULt => x < y,
        Compare::ULe => x <= y,
        Compare::SLt => ty.signed(x) < ty.signed(y),
        Compare::SLe => ty.signed(x) <= ty.signed(y),
        Compare::FEq | Compare::FNe | Compare::FLt | Compare::FLe => return None,
    })
}
