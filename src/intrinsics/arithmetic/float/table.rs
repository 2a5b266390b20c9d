//! The names of the float functions, in Metal's spelling and in LLVM's.

use super::Shape::{
    Binary, FloatAndInteger, Fma, Fract, IsIn, IsInGivenClasses, NextAfter, Saturating, SignBit, Ternary, ToInteger,
    TwoResults, Unary, WithInteger,
};
use super::{Function, Mode, Shape};
use crate::intrinsics::arithmetic::name::Name;
use crate::ir::Builder;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::math::float::classify::Classes;
use crate::math::float::{
    Accuracy, common, division, error_function, exponent, exponential, fast, hyperbolic, inverse, logarithm, power,
    root, rounding, trigonometry,
};

pub fn find(name: &Name) -> Option<Function> {
    let fast = match name.accuracy {
        Accuracy::Fast => find_fast(name.stem),
        Accuracy::Precise => None,
    };
    if let Some(shape) = find_simple(name.stem) {
        return Some(Function { shape, mode: Mode::Native, fast });
    }
    let shape = find_precise(name.stem)?;
    Some(Function { shape, mode: Mode::Exact, fast })
}

/// The functions that a few operations compute in any type.
fn find_simple(stem: &str) -> Option<Shape> {
    Some(match stem {
        "fabs" | "abs" => Unary(common::abs),
        "floor" => Unary(rounding::floor),
        "ceil" => Unary(rounding::ceil),
        "trunc" => Unary(rounding::trunc),
        "rint" | "nearbyint" | "roundeven" => Unary(rounding::rint),
        "fract" => Fract,
        "fmin" | "min" | "minnum" | "minimumnum" => Binary(Builder::fmin),
        "fmax" | "max" | "maxnum" | "maximumnum" => Binary(Builder::fmax),
        "minimum" => Binary(common::minimum),
        "maximum" => Binary(common::maximum),
        "fmin3" | "min3" => Ternary(common::min3),
        "fmax3" | "max3" => Ternary(common::max3),
        "fmedian3" | "median3" => Ternary(common::median3),
        "clamp" => Ternary(common::clamp),
        "saturate" => Unary(common::saturate),
        "sign" => Unary(common::sign),
        "copysign" => Binary(common::copysign),
        "step" => Binary(common::step),
        "smoothstep" => Ternary(common::smoothstep),
        "mix" => Ternary(common::mix),
        "fdim" => Binary(common::fdim),
        "fmuladd" => Ternary(common::mul_add),
        "fma" => Fma,
        "nextafter" => NextAfter,
        "isnan" => IsIn(Classes::NAN),
        "isinf" => IsIn(Classes::INFINITE),
        "isfinite" => IsIn(Classes::FINITE),
        "isnormal" => IsIn(Classes::NORMAL),
        "is.fpclass" => IsInGivenClasses,
        "signbit" => SignBit,
        _ => return None,
    })
}

/// The functions whose formulas need `float` or `double`, and their operations kept in order.
fn find_precise(stem: &str) -> Option<Shape> {
    Some(match stem {
        "round" => Unary(rounding::round),
        "canonicalize" => Unary(common::canonicalize),
        "fptosi.sat" => Saturating(|_, x| x, Signed),
        "fptoui.sat" => Saturating(|_, x| x, Unsigned),
        "lround" | "llround" => Saturating(rounding::round, Signed),
        "lrint" | "llrint" => Saturating(rounding::rint, Signed),
        "modf" => TwoResults(rounding::modf),
        "frexp" => FloatAndInteger(exponent::frexp),
        "ilogb" => ToInteger(exponent::ilogb),
        "ldexp" => WithInteger(exponent::ldexp),
        "fmod" => Binary(division::remainder),
        "sqrt" => Unary(root::sqrt),
        "rsqrt" => Unary(root::rsqrt),
        "exp" => Unary(exponential::exp),
        "exp2" => Unary(exponential::exp2),
        "exp10" => Unary(exponential::exp10),
        "expm1" => Unary(exponential::expm1),
        "log" => Unary(logarithm::log),
        "log2" => Unary(logarithm::log2),
        "log10" => Unary(logarithm::log10),
        "log1p" => Unary(logarithm::log1p),
        "pow" => Binary(power::pow),
        "powr" => Binary(power::powr),
        "powi" => WithInteger(power::powi),
        "sin" => Unary(trigonometry::sin),
        "cos" => Unary(trigonometry::cos),
        "tan" => Unary(trigonometry::tan),
        "sincos" => TwoResults(trigonometry::sincos),
        "sinpi" => Unary(trigonometry::sinpi),
        "cospi" => Unary(trigonometry::cospi),
        "tanpi" => Unary(trigonometry::tanpi),
        "asin" => Unary(inverse::asin),
        "acos" => Unary(inverse::acos),
        "atan" => Unary(inverse::atan),
        "atan2" => Binary(inverse::atan2),
        "sinh" => Unary(hyperbolic::sinh),
        "cosh" => Unary(hyperbolic::cosh),
        "tanh" => Unary(hyperbolic::tanh),
        "asinh" => Unary(hyperbolic::asinh),
        "acosh" => Unary(hyperbolic::acosh),
        "atanh" => Unary(hyperbolic::atanh),
        "erf" => Unary(error_function::erf),
        "erfc" => Unary(error_function::erfc),
        _ => return None,
    })
}

/// The `fast_` forms that differ from the precise ones.
fn find_fast(stem: &str) -> Option<Shape> {
    Some(match stem {
        "fmedian3" | "median3" => Ternary(fast::median3),
        "fmod" => Binary(fast::fmod),
        "sqrt" => Unary(fast::sqrt),
        "rsqrt" => Unary(fast::rsqrt),
        "exp" => Unary(fast::exp),
        "exp2" => Unary(fast::exp2),
        "exp10" => Unary(fast::exp10),
        "log" => Unary(fast::log),
        "log2" => Unary(fast::log2),
        "log10" => Unary(fast::log10),
        "pow" => Binary(fast::pow),
        "powr" => Binary(fast::powr),
        "sin" => Unary(fast::sin),
        "cos" => Unary(fast::cos),
        "sincos" => TwoResults(fast::sincos),
        "tan" => Unary(fast::tan),
        "atan2" => Binary(fast::atan2),
        "sinh" => Unary(fast::sinh),
        "cosh" => Unary(fast::cosh),
        "tanh" => Unary(fast::tanh),
        "asinh" => Unary(fast::asinh),
        "acosh" => Unary(fast::acosh),
        "atanh" => Unary(fast::atanh),
        _ => return None,
    })
}
