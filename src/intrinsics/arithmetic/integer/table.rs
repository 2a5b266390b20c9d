//! The names of the integer functions, in Metal's spelling and in LLVM's.

use super::Shape::{Binary, Checked, Counting, Extract, Insert, Ternary, ThreeWayCompare, Unary};
use super::{Function, Shape, Widths};
use crate::intrinsics::arithmetic::name::Name;
use crate::ir::Signedness;
use crate::math::integer::{self, bits, overflow};

/// `None` also for a name that lacks the sign that its function needs.
pub fn find(name: &Name) -> Option<Function> {
    // Metal puts the sign after the stem, and LLVM at its front.
    let suffix = name.signedness;
    let prefix = if name.stem.starts_with('s') { Signedness::Signed } else { Signedness::Unsigned };
    // For the functions that give the same bits with either sign.
    let either = Signedness::Unsigned;
    Some(match name.stem {
        "abs" => any_width(Unary(integer::abs), suffix.unwrap_or(Signedness::Signed)),
        "abs_diff" | "absdiff" => any_width(Binary(integer::abs_diff), suffix?),
        "add_sat" | "addsat" => any_width(Binary(overflow::add_sat), suffix?),
        "sub_sat" | "subsat" => any_width(Binary(overflow::sub_sat), suffix?),
        "mad_sat" | "madsat" => usual_widths(Ternary(overflow::mad_sat), suffix?),
        "hadd" => usual_widths(Binary(integer::hadd), suffix?),
        "rhadd" => usual_widths(Binary(integer::rhadd), suffix?),
        "mul_hi" | "mulhi" => usual_widths(Binary(integer::mul_hi), suffix?),
        "mad_hi" | "madhi" => usual_widths(Ternary(integer::mad_hi), suffix?),
        // Metal leaves these two undefined for operands past 24 bits.
        "mul24" => usual_widths(Binary(|b, x, y, _| b.mul(x, y)), either),
        "mad24" => usual_widths(Ternary(|b, x, y, z, _| integer::mad(b, x, y, z)), either),

        "min" => any_width(Binary(integer::min), suffix?),
        "max" => any_width(Binary(integer::max), suffix?),
        "min3" => any_width(Ternary(integer::min3), suffix?),
        "max3" => any_width(Ternary(integer::max3), suffix?),
        "median3" => any_width(Ternary(integer::median3), suffix?),
        "clamp" => any_width(Ternary(integer::clamp), suffix?),
        "smin" | "umin" => any_width(Binary(integer::min), prefix),
        "smax" | "umax" => any_width(Binary(integer::max), prefix),
        "scmp" | "ucmp" => usual_widths(ThreeWayCompare, prefix),

        "sadd.sat" | "uadd.sat" => any_width(Binary(overflow::add_sat), prefix),
        "ssub.sat" | "usub.sat" => any_width(Binary(overflow::sub_sat), prefix),
        "sshl.sat" | "ushl.sat" => usual_widths(Binary(overflow::shl_sat), prefix),
        "sadd.with.overflow" | "uadd.with.overflow" => any_width(Checked(overflow::checked_add), prefix),
        "ssub.with.overflow" | "usub.with.overflow" => any_width(Checked(overflow::checked_sub), prefix),
        "smul.with.overflow" | "umul.with.overflow" => usual_widths(Checked(overflow::checked_mul), prefix),

        "clz" | "ctlz" => any_width(Counting(bits::leading_zeros), either),
        "ctz" | "cttz" => any_width(Counting(bits::trailing_zeros), either),
        "popcount" | "ctpop" => any_width(Counting(bits::count_ones), either),
        "reverse_bits" | "bitreverse" => any_width(Counting(bits::reverse), either),
        "bswap" => usual_widths(Unary(|b, x, _| bits::swap_bytes(b, x)), either),
        "rotate" => usual_widths(Binary(|b, x, count, _| bits::rotate_left(b, x, count)), either),
        "fshl" => usual_widths(Ternary(|b, high, low, count, _| bits::funnel_left(b, high, low, count)), either),
        "fshr" => usual_widths(Ternary(|b, high, low, count, _| bits::funnel_right(b, high, low, count)), either),
        "extract_bits" => usual_widths(Extract, suffix?),
        "insert_bits" => usual_widths(Insert, either),

        // A hint of the likely value.
        "expect" => any_width(Binary(|_, x, _, _| x), either),
        _ => return None,
    })
}

fn any_width(shape: Shape, signedness: Signedness) -> Function {
    Function { shape, signedness, widths: Widths::Any }
}

fn usual_widths(shape: Shape, signedness: Signedness) -> Function {
    Function { shape, signedness, widths: Widths::Usual }
}
