//! Sums, products, extremes and bitwise combinations over a group, and their prefix forms. Narrow types are combined
//! in 32 bits, and converted back once.

use super::group::{Group, Lanes};
use crate::error::Result;
use crate::intrinsics::{Call, combination};
use crate::ir::{Binary, Builder, Scalar, Values};
use crate::math::{Number, convert};

/// Which lanes a function combines.
#[derive(Clone, Copy)]
enum Extent {
    Whole,
    /// Those below this one.
    ExclusivePrefix,
    /// Those below this one, and this one.
    InclusivePrefix,
}

fn split_extent(function: &str) -> (Extent, &str) {
    if let Some(word) = function.strip_prefix("prefix_inclusive_") {
        (Extent::InclusivePrefix, word)
    } else if let Some(word) = function.strip_prefix("prefix_exclusive_") {
        (Extent::ExclusivePrefix, word)
    } else {
        (Extent::Whole, function)
    }
}

pub fn expand(b: &mut Builder, call: &Call, group: Group, function: &str) -> Result<Values> {
    let (extent, word) = split_extent(function);
    let operand = call.argument(0)?;
    let wide_scalar = match operand.scalar {
        Scalar::Int(..=32) => Scalar::Int(32),
        Scalar::Int(_) => Scalar::Int(64),
        Scalar::Half | Scalar::BFloat | Scalar::Float => Scalar::Float,
        Scalar::Double | Scalar::Pointer => return Err(call.unknown()),
    };
    let signedness = call.signedness();
    let narrow = Number::new(operand.scalar, signedness);
    let wide = Number::new(wide_scalar, signedness);
    let op = match word {
        "product" if wide_scalar == Scalar::Float => Binary::FMul,
        "product" => Binary::Mul,
        _ => combination::find(word, wide_scalar.ty(), signedness).ok_or_else(|| call.unknown())?,
    };

    let mut results = Values::new();
    for &element in &operand.values {
        let own = convert(b, element, narrow, wide);
        let combined = match extent {
            Extent::Whole => group.combine(b, op, own, Lanes::All),
            Extent::ExclusivePrefix => group.combine(b, op, own, Lanes::Below),
            Extent::InclusivePrefix => {
                let below = group.combine(b, op, own, Lanes::Below);
                b.binary(op, below, own)
            }
        };
        results.push(convert(b, combined, wide, narrow));
    }
    Ok(results)
}
