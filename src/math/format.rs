//! Facts about the IEEE 754 formats `F16`, `F32` and `F64`, for the formulas that work on a float's bits.

use crate::ir::{Scalar, Type};

/// The bits of the significand that a float of type `ty` stores.
pub const fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    }
}

/// The digits of the significand, with the leading one that is not stored.
pub const fn precision(ty: Type) -> u32 {
    fraction_bits(ty) + 1
}

/// The largest exponent of a float of type `ty`, which is also its bias.
pub const fn max_exponent(ty: Type) -> i32 {
    let exponent_bits = ty.bits() - precision(ty);
    (1 << (exponent_bits - 1)) - 1
}

pub fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

pub fn infinity_bits(ty: Type) -> u64 {
    sign_bit(ty) - (1 << fraction_bits(ty))
}

/// How far apart the bits of two neighbouring floats lie. That is 1, except for a `bfloat` held in an `F32`.
pub fn encoding_step(scalar: Scalar) -> u64 {
    1 << (scalar.ty().bits() - scalar.bits())
}

/// The float type that is as wide as the integer type `ty`.
pub fn float_as_wide_as(ty: Type) -> Type {
    match ty {
        Type::I16 => Type::F16,
        Type::I32 => Type::F32,
        _ => Type::F64,
    }
}

/// The lowest `count` bits, of 1 to 64.
pub fn low_mask(count: u32) -> u64 {
    u64::MAX >> (u64::BITS - count)
}

/// `2^exponent`, exactly and without the host's libm.
pub const fn power_of_two(exponent: i32) -> f64 {
    let biased = exponent + f64::MAX_EXP - 1;
    f64::from_bits((biased as u64) << (f64::MANTISSA_DIGITS - 1))
}

/// The smallest normal `float`. Apple GPUs read anything below it as zero.
pub const MIN_NORMAL_FLOAT: f64 = f32::MIN_POSITIVE as f64;
