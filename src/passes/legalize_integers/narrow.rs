//! Operations on integers of 8 and 16 bits, each held zero-extended in a word.

use crate::ir::{Binary, Builder, Compare, Type, Value};

/// `x`, which has the type `ty`, with its sign in the rest of the word.
pub fn sign_extend(b: &mut Builder, x: Value, ty: Type) -> Value {
    let spare_bits = u32::BITS - ty.bits();
    let at_top = b.shl(x, spare_bits);
    b.ashr(at_top, spare_bits)
}

pub fn binary(b: &mut Builder, op: Binary, ty: Type, mut x: Value, mut y: Value) -> Value {
    use Binary::{AShr, And, LShr, Or, SDiv, SMax, SMin, SRem, UDiv, UMax, UMin, URem, Xor};
    if matches!(op, SDiv | SRem | SMin | SMax | AShr) {
        x = sign_extend(b, x, ty);
    }
    if matches!(op, SDiv | SRem | SMin | SMax) {
        y = sign_extend(b, y, ty);
    }
    let result = b.binary(op, x, y);
    let sets_no_spare_bit = matches!(op, And | Or | Xor | LShr | UDiv | URem | UMin | UMax);
    if sets_no_spare_bit { result } else { b.and(result, ty.mask()) }
}

pub fn compare(b: &mut Builder, op: Compare, ty: Type, mut x: Value, mut y: Value) -> Value {
    if matches!(op, Compare::SLt | Compare::SLe) {
        x = sign_extend(b, x, ty);
        y = sign_extend(b, y, ty);
    }
    b.compare(op, x, y)
}
