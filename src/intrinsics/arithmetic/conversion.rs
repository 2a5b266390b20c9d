//! `air.convert`.

use super::lanes::Lanes;
use crate::ir::{Builder, Scalar, Signedness, Values};
use crate::math::{Number, convert};

/// `signs` says whether the result and the operand are signed.
pub fn expand(b: &mut Builder, signs: Option<[bool; 2]>, lanes: Lanes) -> Option<Values> {
    let ([to_signed, from_signed], from, to) = (signs?, lanes.scalar(0)?, *lanes.results.first()?);
    if from == Scalar::Pointer || to == Scalar::Pointer {
        return None;
    }
    lanes.map([from], to, |[x]| {
        convert(
            b,
            x,
            Number::new(from, Signedness::from_signed(from_signed)),
            Number::new(to, Signedness::from_signed(to_signed)),
        )
    })
}
