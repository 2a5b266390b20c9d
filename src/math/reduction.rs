//! Reductions: the elements of one vector go in, and their combination from first to last comes out.
//! No vector is empty.

use super::conversion::round_to;
use super::format::low_mask;
use super::integer::sign_extend;
use crate::ir::{Binary, Builder, Scalar, Type, Value, Values};

/// Combines `elements` in the type that holds them.
pub fn reduce(b: &mut Builder, elements: &[Value], combine: impl Fn(&mut Builder, Value, Value) -> Value) -> Value {
    let mut total = elements[0];
    for &element in &elements[1..] {
        total = combine(b, total, element);
    }
    total
}

/// Combines integers of the type `scalar`, which may have any width.
pub fn reduce_integers(b: &mut Builder, op: Binary, elements: &[Value], scalar: Scalar) -> Value {
    let combine = |b: &mut Builder, x, y| b.binary(op, x, y);
    if matches!(op, Binary::And | Binary::Or | Binary::Xor) {
        return reduce(b, elements, combine);
    }
    // A `Bool` has no arithmetic.
    let holder = scalar.ty().max(Type::I8);
    let is_signed = matches!(op, Binary::SMin | Binary::SMax);
    let mut extended = Values::new();
    for &element in elements {
        let held = b.resize_unsigned(element, holder);
        extended.push(if is_signed { sign_extend(b, held, scalar.bits()) } else { held });
    }
    let total = reduce(b, &extended, combine);
    let wrapped = b.and(total, low_mask(scalar.bits()));
    b.resize_unsigned(wrapped, scalar.ty())
}

/// Combines floats into `start`, and rounds to `scalar` after each step.
pub fn accumulate_floats(b: &mut Builder, op: Binary, start: Value, elements: &[Value], scalar: Scalar) -> Value {
    let mut total = start;
    for &element in elements {
        let combined = b.binary(op, total, element);
        total = round_to(b, combined, scalar);
    }
    total
}
