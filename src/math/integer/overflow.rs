//! Integer arithmetic that reports an overflow, or saturates at the end of its type's range.

use super::{mul_hi, right_shift, sign_mask};
use crate::ir::{Builder, Signedness, Value};

/// The result of an operation that may overflow.
#[derive(Clone, Copy)]
pub struct Checked {
    pub wrapped: Value,
    /// A `Bool`.
    pub overflowed: Value,
}

impl Checked {
    /// The result, or after an overflow the end of the range that has the sign of `direction`.
    fn saturate(self, b: &mut Builder, direction: Value, signedness: Signedness) -> Value {
        let unsigned_max = b.ty(self.wrapped).mask();
        if !signedness.is_signed() {
            return b.replace_if(self.wrapped, self.overflowed, unsigned_max);
        }
        // The lowest signed integer is the complement of the highest.
        let signed_max = unsigned_max >> 1;
        let negative = sign_mask(b, direction);
        b.replace_if(self.wrapped, self.overflowed, negative ^ signed_max)
    }
}

/// A signed sum overflows if its sign differs from that of both operands.
pub fn checked_add(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Checked {
    let wrapped = b.add(x, y);
    let overflowed = match signedness {
        Signedness::Signed => b.has_sign_bit((wrapped ^ x) & (wrapped ^ y)),
        Signedness::Unsigned => b.ult(wrapped, x),
    };
    Checked { wrapped, overflowed }
}

/// A signed difference overflows if the sign of `x` differs from both its own and that of `y`.
pub fn checked_sub(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Checked {
    let wrapped = b.sub(x, y);
    let overflowed = match signedness {
        Signedness::Signed => b.has_sign_bit((x ^ y) & (x ^ wrapped)),
        Signedness::Unsigned => b.ult(x, y),
    };
    Checked { wrapped, overflowed }
}

pub fn checked_mul(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Checked {
    let low = b.mul(x, y);
    let high = mul_hi(b, x, y, signedness);
    truncate(b, low, high, signedness)
}

/// The word that `x` has above it once it is extended to two words.
fn extension(b: &mut Builder, x: Value, signedness: Signedness) -> Value {
    match signedness {
        Signedness::Signed => sign_mask(b, x),
        Signedness::Unsigned => b.value_like(x, 0),
    }
}

/// An integer of two words, as one.
fn truncate(b: &mut Builder, low: Value, high: Value, signedness: Signedness) -> Checked {
    let high_if_it_fits = extension(b, low, signedness);
    let overflowed = b.ne(high, high_if_it_fits);
    Checked { wrapped: low, overflowed }
}

pub fn add_sat(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    let sum = checked_add(b, x, y, signedness);
    sum.saturate(b, x, signedness)
}

pub fn sub_sat(b: &mut Builder, x: Value, y: Value, signedness: Signedness) -> Value {
    if !signedness.is_signed() {
        let taken = b.umin(x, y);
        return b.sub(x, taken);
    }
    let difference = checked_sub(b, x, y, signedness);
    difference.saturate(b, x, signedness)
}

/// A shift overflows if shifting back does not undo it.
pub fn shl_sat(b: &mut Builder, x: Value, count: Value, signedness: Signedness) -> Value {
    let wrapped = b.shl(x, count);
    let back = b.binary(right_shift(signedness), wrapped, count);
    let overflowed = b.ne(back, x);
    Checked { wrapped, overflowed }.saturate(b, x, signedness)
}

/// `x * y + z`, computed in two words and then saturated.
pub fn mad_sat(b: &mut Builder, x: Value, y: Value, z: Value, signedness: Signedness) -> Value {
    let product_low = b.mul(x, y);
    let low = checked_add(b, product_low, z, Signedness::Unsigned);
    let carry = b.resize_unsigned(low.overflowed, b.ty(x));
    let product_high = mul_hi(b, x, y, signedness);
    let z_high = extension(b, z, signedness);
    let high = b.eval(product_high + carry + z_high);
    let sum = truncate(b, low.wrapped, high, signedness);
    sum.saturate(b, high, signedness)
}
