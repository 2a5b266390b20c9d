//! Float operations on constants, in software, so that the host's libm and rounding mode play no part.
//! Bits go in and come out. `None` is for an undefined result, and for an operator of integers.
//!
//! As on Apple GPUs, `float` arithmetic reads and writes denormals as zero, and `half` keeps them.

use crate::ir::{Binary, Compare, Signedness, Type, Unary};
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

/// Evaluates `$body` with `$format` as the software float for `$ty`.
macro_rules! in_format {
    ($ty:expr, $format:ident => $body:expr) => {
        in_format!($ty, $format => $body; F16 Half, F32 Single, F64 Double)
    };
    ($ty:expr, $format:ident => $body:expr; $($variant:ident $software:ty),*) => {
        match $ty {
            $(Type::$variant => {
                type $format = $software;
                $body
            })*
            _ => None,
        }
    };
}

fn flush_denormal<F: Float>(x: F) -> F {
    if F::BITS == Single::BITS && x.is_denormal() { F::ZERO.copy_sign(x) } else { x }
}

fn read<F: Float>(bits: u64) -> F {
    flush_denormal(F::from_bits(bits.into()))
}

fn write<F: Float>(x: F) -> u64 {
    flush_denormal(x).to_bits() as u64
}

/// The bits of the float of type `ty` nearest to `number`.
pub fn float_bits(ty: Type, number: f64) -> u64 {
    resize(Type::F64, ty, number.to_bits()).unwrap_or_default()
}

pub fn unary(op: Unary, ty: Type, x: u64) -> Option<u64> {
    let sign = 1 << (ty.bits() - 1);
    let direction = match op {
        Unary::FNeg => return Some(x ^ sign),
        Unary::FAbs => return Some(x & !sign),
        Unary::Sqrt => return sqrt(read(x)).map(write),
        Unary::InverseSqrt => return inverse_sqrt(read(x)).map(write),
        Unary::Floor => Round::TowardNegative,
        Unary::Ceil => Round::TowardPositive,
        Unary::Trunc => Round::TowardZero,
        Unary::RoundEven => Round::NearestTiesToEven,
        // These fold through their formulas in `math`.
        Unary::Exp2 | Unary::Log2 | Unary::Sin | Unary::Cos => return None,
        Unary::Opaque | Unary::BitCount | Unary::BitReverse | Unary::FindLsb | Unary::FindMsb => return None,
    };
    in_format!(ty, F => Some(write(read::<F>(x).round_to_integral(direction).value)))
}

/// The correctly rounded square root.
fn sqrt(x: Single) -> Option<Single> {
    /// The bits after the point that the root is computed to.
    const POINT: i32 = 50;
    if x.is_negative() && !x.is_zero() {
        return None;
    }
    if !x.is_finite_non_zero() {
        return Some(x);
    }
    let (significand, exponent) = split_base_four(x);
    Some(nearest_root(significand << (2 * POINT)).scalbn(exponent - POINT))
}

/// The correctly rounded reciprocal of the square root.
fn inverse_sqrt(x: Single) -> Option<Single> {
    /// The bits after the point that the root is computed to.
    const POINT: i32 = 63;
    if x.is_negative() && !x.is_zero() {
        return None;
    }
    if !x.is_finite_non_zero() {
        let one = Single::from_u128(1).value;
        return Some((one / x).value);
    }
    let (significand, exponent) = split_base_four(x);
    Some(nearest_root((1 << (2 * POINT)) / significand).scalbn(-exponent - POINT))
}

/// The integers for which a positive, finite `x` is `significand * 4^exponent`.
fn split_base_four(x: Single) -> (u128, i32) {
    let fraction_bits = Single::PRECISION as i32 - 1;
    let exponent = (x.ilogb() - fraction_bits) >> 1;
    let significand = x.scalbn(-2 * exponent).to_u128(Single::BITS).value;
    (significand, exponent)
}

/// The root of a `square` with far more digits than a `float`. No root is a tie, so a set last bit can stand for the
/// remainder.
fn nearest_root(square: u128) -> Single {
    Single::from_u128(square.isqrt() | 1).value
}

pub fn binary(op: Binary, ty: Type, x: u64, y: u64) -> Option<u64> {
    in_format!(ty, F => arithmetic::<F>(op, read(x), read(y)).map(write))
}

fn arithmetic<F: Float>(op: Binary, x: F, y: F) -> Option<F> {
    Some(match op {
        Binary::FAdd => (x + y).value,
        Binary::FSub => (x - y).value,
        Binary::FMul => (x * y).value,
        Binary::FDiv => (x / y).value,
        Binary::FMin | Binary::FMax if x.is_nan() => y,
        Binary::FMin | Binary::FMax if y.is_nan() => x,
        Binary::FMin => x.minimum(y),
        Binary::FMax => x.maximum(y),
        Binary::Add | Binary::Sub | Binary::Mul | Binary::UMulHigh => return None,
        Binary::UDiv | Binary::SDiv | Binary::URem | Binary::SRem => return None,
        Binary::And | Binary::Or | Binary::Xor | Binary::Shl | Binary::LShr | Binary::AShr => return None,
        Binary::UMin | Binary::UMax | Binary::SMin | Binary::SMax => return None,
    })
}

pub fn fma(ty: Type, x: u64, y: u64, z: u64) -> Option<u64> {
    in_format!(ty, F => Some(write(read::<F>(x).mul_add(read(y), read(z)).value)))
}

/// C's `fmod`, whose expansion is a loop and so cannot fold by itself.
pub fn remainder(ty: Type, x: u64, y: u64) -> Option<u64> {
    in_format!(ty, F => Some(write(read::<F>(x).c_fmod(read(y)).value)))
}

pub fn compare(op: Compare, ty: Type, x: u64, y: u64) -> Option<bool> {
    in_format!(ty, F => order::<F>(op, read(x), read(y)))
}

pub fn is_nan(ty: Type, x: u64) -> bool {
    compare(Compare::FNe, ty, x, x) == Some(true)
}

fn order<F: Float>(op: Compare, x: F, y: F) -> Option<bool> {
    match op {
        Compare::FEq => Some(x == y),
        Compare::FNe => Some(x != y),
        Compare::FLt => Some(x < y),
        Compare::FLe => Some(x <= y),
        Compare::Eq | Compare::Ne | Compare::ULt | Compare::ULe | Compare::SLt | Compare::SLe => None,
    }
}

/// The nearest float of the type `to`.
pub fn resize(from: Type, to: Type, x: u64) -> Option<u64> {
    let loses_information = &mut false;
    in_format!(from, From => in_format!(to, To => {
        let converted: To = read::<From>(x).convert(loses_information).value;
        Some(write(converted))
    }))
}

/// Truncates. It is undefined for NaN and out of range.
pub fn to_integer(from: Type, to: Type, x: u64, signedness: Signedness) -> Option<u64> {
    let width = to.bits() as usize;
    in_format!(from, F => {
        let x = read::<F>(x);
        let result = match signedness {
            Signedness::Signed => x.to_i128(width).map(|integer| integer as u64),
            Signedness::Unsigned => x.to_u128(width).map(|integer| integer as u64),
        };
        if result.status.contains(Status::INVALID_OP) { None } else { Some(result.value) }
    })
}

/// The nearest float of the type `to`.
pub fn from_integer(to: Type, x: i128) -> Option<u64> {
    in_format!(to, F => Some(write(F::from_i128(x).value)))
}
