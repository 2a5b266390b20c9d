//! Casts and joins that have a missing integer type on one side or on both.

use super::pair::Pair;
use super::{Legalizer, Lowered, floats, narrow};
use crate::ir::{Builder, Cast, Op, Signedness, Type, Unary, Value};

impl Legalizer {
    pub(super) fn cast(&self, b: &mut Builder, op: Cast, x: Value, to: Type) -> Lowered {
        let is_signed = matches!(op, Cast::Signed | Cast::FloatToSigned | Cast::SignedToFloat);
        let signedness = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
        if b.ty(x).is_float() {
            return Lowered::Integer(match op {
                Cast::Bits => float_to_words(b, x),
                _ if to == Type::I64 => b.exactly(|b| floats::to_pair(b, x, signedness)),
                _ => {
                    let word = b.cast(op, x, Type::I32);
                    truncate(b, word, to)
                }
            });
        }

        let from = b.ty(x);
        let mut words = self.words(b, x);
        if is_signed && from != Type::I64 {
            let word = narrow::sign_extend(b, words.low, from);
            words = Pair::sign_extended(b, word);
        }
        if to.is_float() {
            return Lowered::Other(match op {
                Cast::Bits => words_to_float(b, words, to),
                _ if from == Type::I64 => b.exactly(|b| floats::from_pair(b, words, signedness, to)),
                _ => b.cast(op, words.low, to),
            });
        }
        Lowered::Integer(match op {
            Cast::High => {
                let half = if from == Type::I64 { words.high } else { b.lshr(words.low, to.bits()) };
                Pair::zero_extended(b, half)
            }
            _ if to == Type::I64 => words,
            _ => truncate(b, words.low, to),
        })
    }

    pub(super) fn join(&self, b: &mut Builder, low: Value, high: Value) -> Pair {
        let half = b.ty(low);
        if half == Type::I32 {
            return Pair { low, high };
        }
        let low = self.words(b, low).low;
        let high = self.words(b, high).low;
        let raised = b.shl(high, half.bits());
        let word = b.or(low, raised);
        Pair::zero_extended(b, word)
    }
}

fn truncate(b: &mut Builder, word: Value, to: Type) -> Pair {
    let kept = b.and(word, to.mask());
    Pair::zero_extended(b, kept)
}

/// `words` as the missing type `ty`, for the next instruction alone. Nothing folds, since the type has no constants.
pub fn pack(b: &mut Builder, words: Pair, ty: Type) -> Value {
    match ty {
        Type::I64 => b.append(Op::Join, ty, &[words.low, words.high]),
        _ => b.append(Op::Cast(Cast::Unsigned), ty, &[words.low]),
    }
}

/// The half or the double that has these bits.
fn words_to_float(b: &mut Builder, words: Pair, to: Type) -> Value {
    let bits = pack(b, words, to.as_int());
    b.append(Op::Cast(Cast::Bits), to, &[bits])
}

/// The bits of a half or a double.
fn float_to_words(b: &mut Builder, x: Value) -> Pair {
    let ty = b.ty(x).as_int();
    let bits = b.append(Op::Cast(Cast::Bits), ty, &[x]);
    let low = unpack(b, Cast::Unsigned, bits);
    match ty {
        Type::I64 => Pair { low, high: unpack(b, Cast::High, bits) },
        _ => Pair::zero_extended(b, low),
    }
}

/// One word of `bits`. It is opaque, or later casts would fold into casts from the missing type.
fn unpack(b: &mut Builder, part: Cast, bits: Value) -> Value {
    let word = b.append(Op::Cast(part), Type::I32, &[bits]);
    b.unary(Unary::Opaque, word)
}
