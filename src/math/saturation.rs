//! Fits integers into the components of a pixel format, as Metal does when it writes them.

use crate::ir::{Builder, Signedness, Value};

/// The integer of `bits` bits that is nearest to the `I32` `x`.
pub fn saturate_to_bits(b: &mut Builder, x: Value, bits: u32, signedness: Signedness) -> Value {
    let spare_bits = u32::BITS - bits;
    if spare_bits == 0 {
        return x;
    }
    match signedness {
        Signedness::Unsigned => b.umin(x, u32::MAX >> spare_bits),
        Signedness::Signed => {
            let raised = b.smax(x, i32::MIN >> spare_bits);
            b.smin(raised, i32::MAX >> spare_bits)
        }
    }
}
