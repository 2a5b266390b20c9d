//! The names of the float functions, in Metal's spelling and in LLVM's.

use super::Shape::{Class, Converting, Fma, Fract, NextAfter, One, Pair, SignBit, Three, ToInteger, Two, WithInteger};
use super::{Function, Mode, Shape};
use crate::intrinsics::Scalar;
use crate::intrinsics::arithmetic::name::Name;
use crate::ir::{Builder, Unary};
use crate::math::float::encoding::{FINITE, INFINITE, NAN, NORMAL};
use crate::math::float::{
    common, encoding, error_function, exponential, fast, hyperbolic, inverse, logarithm, power, root, rounding,
    trigonometry,
};

pub fn find(name: &Name) -> Option<Function> {
    let (shape, mode) =
        plain(name.stem).map(|shape| (shape, Mode::Native)).or(precise(name.stem).zip(Some(Mode::Exact)))?;
    Some(Function { shape, mode, fast: if name.fast { cheaper(name.stem) } else { None } })
}

/// The functions that a few operations compute in any type.
fn plain(stem: &str) -> Option<Shape> {
    Some(match stem {
        "fabs" | "abs" => One(Builder::magnitude),
        "floor" => One(rounding::floor),
        "ceil" => One(rounding::ceil),
        "trunc" => One(rounding::trunc),
        "rint" | "nearbyint" | "roundeven" => One(rounding::rint),
        "fract" => Fract,
        "fmin" | "min" | "minnum" | "minimumnum" => Two(Builder::fmin),
        "fmax" | "max" | "maxnum" | "maximumnum" => Two(Builder::fmax),
        "minimum" => Two(common::minimum),
        "maximum" => Two(common::maximum),
        "fmin3" | "min3" => Three(common::min3),
        "fmax3" | "max3" => Three(common::max3),
        "fmedian3" | "median3" => Three(common::median3),
        "clamp" => Three(Builder::limit),
        "saturate" => One(|b, x| b.limit(x, 0.0, 1.0)),
        "sign" => One(common::sign),
        "copysign" => Two(common::copysign),
        "step" => Two(common::step),
        "smoothstep" => Three(common::smoothstep),
        "mix" => Three(|b, x, y, share| b.mul_add(y - x, share, x)),
        "fdim" => Two(common::fdim),
        "fmuladd" => Three(Builder::mul_add),
        "fma" => Fma,
        "nextafter" => NextAfter,
        "isnan" => Class(Some(NAN)),
        "isinf" => Class(Some(INFINITE)),
        "isfinite" => Class(Some(FINITE)),
        "isnormal" => Class(Some(NORMAL)),
        "is.fpclass" => Class(None),
        "signbit" => SignBit,
        _ => return None,
    })
}

fn precise(stem: &str) -> Option<Shape> {
    Some(match stem {
        "round" => One(rounding::round),
        "canonicalize" => One(|b, x| b.fmul(x, 1.0)),
        "fptosi.sat" => Converting(|_, x| x, true),
        "fptoui.sat" => Converting(|_, x| x, false),
        "lround" | "llround" => Converting(rounding::round, true),
        "lrint" | "llrint" => Converting(rounding::rint, true),
        "modf" => Pair(rounding::modf, None),
        "frexp" => Pair(encoding::frexp, Some(Scalar::Int(32))),
        "ilogb" => ToInteger(encoding::ilogb),
        "ldexp" => WithInteger(encoding::ldexp),
        "fmod" => Two(encoding::remainder),
        "sqrt" => One(root::sqrt),
        "rsqrt" => One(root::rsqrt),
        "exp" => One(exponential::exp),
        "exp2" => One(exponential::exp2),
        "exp10" => One(exponential::exp10),
        "expm1" => One(exponential::expm1),
        "log" => One(logarithm::log),
        "log2" => One(logarithm::log2),
        "log10" => One(logarithm::log10),
        "log1p" => One(logarithm::log1p),
        "pow" => Two(power::pow),
        "powr" => Two(power::powr),
        "powi" => WithInteger(power::powi),
        "sin" => One(trigonometry::sin),
        "cos" => One(trigonometry::cos),
        "tan" => One(trigonometry::tan),
        "sincos" => Pair(trigonometry::sincos, None),
        "sinpi" => One(trigonometry::sinpi),
        "cospi" => One(trigonometry::cospi),
        "tanpi" => One(trigonometry::tanpi),
        "asin" => One(inverse::asin),
        "acos" => One(inverse::acos),
        "atan" => One(inverse::atan),
        "atan2" => Two(inverse::atan2),
        "sinh" => One(hyperbolic::sinh),
        "cosh" => One(hyperbolic::cosh),
        "tanh" => One(hyperbolic::tanh),
        "asinh" => One(hyperbolic::asinh),
        "acosh" => One(hyperbolic::acosh),
        "atanh" => One(hyperbolic::atanh),
        "erf" => One(error_function::erf),
        "erfc" => One(error_function::erfc),
        _ => return None,
    })
}

/// The `fast_` forms that differ from the precise ones.
fn cheaper(stem: &str) -> Option<Shape> {
    Some(match stem {
        "fmedian3" | "median3" => Three(fast::median3),
        "fmod" => Two(fast::fmod),
        "sqrt" => One(|b, x| b.unary(Unary::Sqrt, x)),
        "rsqrt" => One(|b, x| b.unary(Unary::InverseSqrt, x)),
        "exp" => One(fast::exp),
        "exp2" => One(|b, x| b.unary(Unary::Exp2, x)),
        "exp10" => One(fast::exp10),
        "log" => One(fast::log),
        "log2" => One(|b, x| b.unary(Unary::Log2, x)),
        "log10" => One(fast::log10),
        "pow" => Two(fast::pow),
        "powr" => Two(fast::powr),
        "sin" => One(|b, x| fast::circular(b, x, [Unary::Sin])[0]),
        "cos" => One(|b, x| fast::circular(b, x, [Unary::Cos])[0]),
        "sincos" => Pair(|b, x| fast::circular(b, x, [Unary::Sin, Unary::Cos]), None),
        "tan" => One(fast::tan),
        "atan2" => Two(fast::atan2),
        "sinh" => One(|b, x| fast::mean_of_exps(b, x, -0.5)),
        "cosh" => One(|b, x| fast::mean_of_exps(b, x, 0.5)),
        "tanh" => One(fast::tanh),
        "asinh" => One(fast::asinh),
        "acosh" => One(|b, x| fast::log_with_root(b, x, -1.0)),
        "atanh" => One(fast::atanh),
        _ => return None,
    })
}
